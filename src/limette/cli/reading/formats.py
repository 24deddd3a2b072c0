"""Each format of table as one frame of cells, whose index is the line or row in the file."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from statistics import median_low
from typing import Any

import pandas as pd

from limette import LimetteError
from limette.cli.extras import require
from limette.cli.messages import listed, quoted
from limette.cli.reading.layout import is_number, names_found, under_header
from limette.cli.reading.source import JSON_LINES, LAYOUT_FLAGS, TABLES, Source

# Cells stay as they are, since a column's type depends on the model and on the other file.
_AS_TYPED = {"header": None, "dtype": object, "na_filter": False}
_LONGEST_CELL = 2**31 - 1
_SNIFFED_ROWS = 60


@dataclass(frozen=True, eq=False)
class Sheet:
    """A file's cells. `typed` is whether its format tells texts from numbers."""

    source: Source
    cells: Any
    typed: bool = False
    semicolons: bool = False


def read_sheet(source: Source, wanted: Sequence[str]) -> Sheet:
    """The file's table. `wanted` are the names that its header is expected to have."""
    if source.suffix not in TABLES:
        raise LimetteError(f"{source} is no table: its name must end in one of {listed(TABLES)}.")
    if source.suffix in JSON_LINES:
        records = source.read_records()
        sheet = Sheet(source, pd.DataFrame(records.values(), list(records), dtype=object), True)
    elif source.suffix == ".parquet":
        source.refuse_flags("encoding", *LAYOUT_FLAGS)
        require("Reading a Parquet file", "files", "pyarrow")
        frame = source.read(pd.read_parquet)
        frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
        sheet = Sheet(source, frame.rename(columns=str), True)
    else:
        sheet = (_workbook if source.suffix == ".xlsx" else _delimited)(source, wanted)
    if sheet.cells.empty:
        raise LimetteError(f"{source} has no rows of data. Check the file.")
    return sheet


def _delimited(source: Source, wanted: Sequence[str]) -> Sheet:
    source.refuse_flags("sheet")
    lines = source.read_lines()
    if lines and re.fullmatch(r"sep=.\n", lines[0]):  # Excel's hint, which is no row.
        lines[0] = "\n"
    csv.field_size_limit(_LONGEST_CELL)
    given, flag = source.flags.delimiter, source.flag("delimiter")
    sep = "\t" if given in ("tab", r"\t") else given
    sep = sep or max(",;\t|", key=lambda one: _fit(one, lines[source.flags.skip_rows :], wanted))
    if len(sep) != 1 or sep in '"\r\n':
        raise LimetteError(f"{flag} takes one character, or tab, not {quoted(sep)}.")
    # pandas needs the widest row's width to read below a title, and counts no lines.
    rows, starts, width = csv.reader(lines, delimiter=sep, strict=True), [1], 1
    try:
        for row in rows:
            starts.append(rows.line_num + 1)
            width = max(width, len(row))
    except csv.Error as error:
        cause = f"has a quote that does not close at the end of its cell. Mend it, or check {flag}."
        raise source.error(starts[-1], cause) from error
    # Only this engine tells a row that is short, by None, from one that ends in empty cells.
    every_row = {"engine": "python", "skip_blank_lines": False, "index_col": False}
    file = io.BytesIO("".join(lines).encode())
    cells = pd.read_csv(file, sep=sep, names=range(width), **every_row, **_AS_TYPED)
    cells = under_header(source, cells.set_axis(starts[:-1]), wanted)
    return Sheet(source, cells, semicolons=sep == ";")


def _fit(delimiter: str, lines: list[str], wanted: Sequence[str]) -> tuple[int, int, float]:
    """The names that it finds; then the rows that it makes equally wide; then the numbers."""
    rows = list(islice(filter(None, csv.reader(lines, delimiter=delimiter)), _SNIFFED_ROWS))
    rows = rows or [[""]]
    found, widths = names_found(rows, wanted), Counter(map(len, rows))
    if any(found):
        return max(found), widths[len(rows[found.index(max(found))])], 0
    # The later rows are below any title. A lone column may hold decimal commas.
    width = median_low(map(len, rows[len(rows) // 2 :]))
    if width == 1 or all(is_number(delimiter.join(row)) for row in rows[1:]):
        width = len(rows[0])
    if width == 1:
        return 0, 0, widths[1]
    cells = [cell for row in rows for cell in row]
    return 0, widths[width], sum(map(is_number, cells)) / len(cells)


def _workbook(source: Source, wanted: Sequence[str]) -> Sheet:
    source.refuse_flags("encoding", "delimiter")
    require("Reading an .xlsx file", "files", "openpyxl")
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # They are about styles that it cannot keep.
        book = source.read(lambda file: load_workbook(file, data_only=True))
        formulas = source.read(load_workbook)
    filled = [page.title for page in book.worksheets if page.max_row > 1] or book.sheetnames[:1]
    fitting = [t for t in filled if len(wanted) in names_found(book[t].values, wanted)] or filled
    title = source.flags.sheet or (fitting[0] if len(fitting) == 1 else None)
    if title not in book.sheetnames:
        cure = f"Choose one with {source.flag('sheet')}."
        raise LimetteError(f"{source} has the sheets {listed(filled)}. {cure}")
    _fill_false_gaps(source, book[title], formulas[title])
    cells = pd.read_excel(book, title, engine="openpyxl", **_AS_TYPED)
    return Sheet(source, under_header(source, cells.set_axis(cells.index + 1), wanted))


def _fill_false_gaps(source: Source, page: Any, formulas: Any) -> None:
    """pandas would take an error, a formula without a result, or a merged cell as missing."""
    for cell in chain.from_iterable(page):
        is_empty = cell.value is None and cell.data_type == "n"
        if is_empty and formulas[cell.coordinate].data_type == "f":
            cause = f"has a formula in {cell.coordinate} that was never calculated"
            raise source.error(cell.row, f"{cause}. Save the file from a spreadsheet.")
        if cell.data_type == "e":
            cell.data_type = "s"
    for area in list(page.merged_cells.ranges):  # A value merged down a column is every row's.
        page.unmerge_cells(area.coord)
        for row, column in area.left[1:]:
            filled = page.cell(row, column, area.start_cell.value)
            filled.data_type = area.start_cell.data_type
