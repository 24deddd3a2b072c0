"""A reader for each format of table."""

import csv
import io
import json
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from statistics import median_low
from typing import Any

from limette import LimetteError
from limette.cli.extras import require
from limette.cli.messages import first_line, listed, quoted
from limette.cli.reading.sheet import Row, Sheet, from_rows, is_number, names_found
from limette.cli.reading.source import Source

LAYOUT_FLAGS = ("delimiter", "skip_rows", "skip_footer", "no_header", "sheet")
_LONGEST_CELL = 2**31 - 1
_SNIFFED_ROWS = 60


def read_sheet(source: Source, wanted: Sequence[str]) -> Sheet:
    """The file's table. `wanted` are the names that its header is expected to have."""
    reader = READERS.get(source.suffix)
    if reader is None:
        raise LimetteError(
            f"Cannot tell the format of {source}: a table's name must end in one of "
            f"{', '.join(READERS)}."
        )
    sheet = reader(source, wanted)
    if not sheet.numbers:
        raise LimetteError(f"{source} has no rows of data. Check the file.")
    return sheet


def _delimited(source: Source, wanted: Sequence[str]) -> Sheet:
    source.refuse_flags("sheet")
    lines = source.read_lines()
    if lines and re.fullmatch(r"sep=.\n", lines[0]):  # Excel's hint, which is no row.
        lines[0] = "\n"
    csv.field_size_limit(_LONGEST_CELL)
    given = source.flags.delimiter
    delimiter = "\t" if given in ("tab", r"\t") else given
    if not delimiter:
        head = lines[max(source.flags.skip_rows, 0) :]
        delimiter = max(",;\t|", key=lambda one: _suits(one, head, wanted))
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise LimetteError(
            f"{source.flag('delimiter')} takes one character, or tab, not {quoted(delimiter)}."
        )
    sheet = from_rows(source, _rows(source, lines, delimiter), wanted, "line")
    return replace(sheet, semicolons=delimiter == ";")


def _suits(delimiter: str, lines: list[str], wanted: Sequence[str]) -> tuple[int, int, float]:
    """The names that it finds; then the rows that it makes equally wide; then the numbers."""
    rows = list(islice(filter(None, csv.reader(lines, delimiter=delimiter)), _SNIFFED_ROWS))
    found, widths = names_found(rows, wanted), Counter(map(len, rows))
    if any(found):
        return max(found), widths[len(rows[found.index(max(found))])], 0
    if not rows:
        return 0, 0, 0
    # The later rows are below any title. A lone column may hold decimal commas.
    width = median_low(map(len, rows[len(rows) // 2 :]))
    if width == 1 or all(is_number(delimiter.join(row)) for row in rows[1:]):
        width = len(rows[0])
    if width == 1:
        return 0, 0, widths[1]
    cells = [cell for row in rows for cell in row]
    return 0, widths[width], sum(map(is_number, cells)) / len(cells)


def _rows(source: Source, lines: list[str], delimiter: str) -> Iterator[Row]:
    """By the standard reader. `pd.read_csv` pads a short row in silence, and knows no lines."""
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    number = 1
    seen: dict[str, str] = {}  # Equal cells share their memory.
    try:
        for cells in reader:
            yield number, tuple(map(seen.setdefault, cells, cells))
            number = reader.line_num + 1
    except csv.Error as error:
        raise LimetteError(
            f"{source}, line {number}, has a quote that does not close at the end of its cell. "
            f"Write a quote inside quotes twice, or check {source.flag('delimiter')}."
        ) from error


def _json_lines(source: Source, wanted: Sequence[str]) -> Sheet:
    source.refuse_flags(*LAYOUT_FLAGS)
    records: dict[int, dict[str, Any]] = {}
    for number, line in enumerate(source.read_lines(), 1):
        if not line.strip():
            continue
        cure = 'Write one object a line, such as {"name": 1}.'
        try:
            records[number] = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", first_line(error))
            raise LimetteError(f"{source}, line {number}, is not JSON: {cause}. {cure}") from error
        if not isinstance(records[number], dict):
            raise LimetteError(f"{source}, line {number}, is not an object. {cure}")
    names = list(dict.fromkeys(name for record in records.values() for name in record))
    columns = [[record.get(name) for record in records.values()] for name in names]
    return Sheet(source, names, columns, list(records), typed=True)


def _parquet(source: Source, wanted: Sequence[str]) -> Sheet:
    source.refuse_flags("encoding", *LAYOUT_FLAGS)
    require("Reading a Parquet file", "files", "pandas", "pyarrow")
    import pandas as pd

    frame = _opened(source, pd.read_parquet)
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    columns = [column for _, column in frame.items()]
    return Sheet(source, list(map(str, frame.columns)), columns, range(len(frame)), "row", True)


def _workbook(source: Source, wanted: Sequence[str]) -> Sheet:
    """By openpyxl. `pd.read_excel` turns errors, formulas and merged cells into silent gaps."""
    source.refuse_flags("encoding", "delimiter")
    require("Reading an .xlsx file", "files", "openpyxl")
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # They are about styles that it cannot keep.
        results = _opened(source, lambda file: load_workbook(file, data_only=True))
        formulas = _opened(source, load_workbook)
    fewest = 2 if any(page.max_row > 1 for page in results.worksheets) else 1
    filled = [page.title for page in results.worksheets if page.max_row >= fewest]
    fitting = [t for t in filled if len(wanted) in names_found(results[t].values, wanted)] or filled
    title = source.flags.sheet or (fitting[0] if len(fitting) == 1 else None)
    if title not in filled:
        raise LimetteError(
            f"{source} has the sheets {listed(filled)}. Choose one with {source.flag('sheet')}."
        )
    page = results[title]
    for row in formulas[title].iter_rows():
        for cell in row:
            result = page.cell(cell.row, cell.column)
            if cell.data_type == "f" and result.value is None and result.data_type == "n":
                raise LimetteError(
                    f"{source}, cell {cell.coordinate}, is a formula that was never calculated. "
                    "Open the file in a spreadsheet, and save it."
                )
    rows = [list(cells) for cells in page.iter_rows(min_row=1, values_only=True)]
    for merged in page.merged_cells.ranges:  # A value merged down a column is every row's.
        for number in range(merged.min_row, merged.max_row):
            rows[number][merged.min_col - 1] = rows[number - 1][merged.min_col - 1]
    return from_rows(source, enumerate(rows, 1), wanted, "row")


def _opened(source: Source, parse: Callable[[io.BytesIO], Any]) -> Any:
    file = io.BytesIO(source.read_bytes())
    try:
        return parse(file)
    except Exception as error:  # A damaged file can raise anything.
        raise LimetteError(
            f"Cannot read {source}: {first_line(error)}. Check that it is a whole "
            f"{source.suffix} file."
        ) from error


READERS: dict[str, Callable[[Source, Sequence[str]], Sheet]] = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".parquet": _parquet,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".xlsx": _workbook,
}
