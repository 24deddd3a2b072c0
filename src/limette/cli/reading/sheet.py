"""A table as its file has it: named columns of cells that have no type yet."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from statistics import median_high
from typing import Any, TypeAlias

from limette import LimetteError
from limette.cli.messages import listed, note
from limette.cli.reading.names import Names
from limette.cli.reading.source import Source
from limette.errors import check_count

# A row's number as an editor or a spreadsheet shows it, and its cells.
Row: TypeAlias = tuple[int, Sequence[Any]]

_HEADER_SEARCH = 30
_DECIMAL_COMMA = re.compile(r"\s*[-+]?([\d.]+,(\d{1,2}|\d{4,})|0,\d+)\s*")


@dataclass(frozen=True, eq=False)
class Sheet:
    """A file's columns.

    Attributes:
        source: The file.
        names: The header.
        columns: Sequences of cells, or for Parquet, pandas Series.
        numbers: Each row's number in the file.
        unit: What those numbers count.
        typed: Whether the format tells texts from numbers, so that a string is meant as one.
        semicolons: Whether they separate the cells, as is usual where commas are decimal.
    """

    source: Source
    names: list[str]
    columns: list[Any]
    numbers: Sequence[int]
    unit: str = "line"
    typed: bool = False
    semicolons: bool = False

    @cached_property
    def suggests_decimal_commas(self) -> bool:
        """Whether its semicolons or any of its cells do, so that 1.234 may be over a thousand."""
        cells = {str(cell) for cells in self.columns for cell in cells if "," in str(cell)}
        return self.semicolons or any(map(_DECIMAL_COMMA.fullmatch, cells))

    @property
    def may_have_footer(self) -> bool:
        """Whether its last row may be something other than data."""
        return not self.typed and self.source.flags.skip_footer != 0 and len(self.numbers) > 1

    def place(self, row: int) -> str:
        """Where a row is, for a message."""
        return f"{self.source}, {self.unit} {self.numbers[row]}"


def is_blank(cell: Any) -> bool:
    """Whether a cell shows nothing."""
    return cell is None or (isinstance(cell, str) and not cell.strip())


def is_number(cell: Any) -> bool:
    """Whether a cell is digits, with any sign and marks."""
    return bool(re.fullmatch(r"\s*-?[.,]?\d[\d.,]*\s*", str(cell)))


def from_rows(source: Source, given: Iterable[Row], wanted: Sequence[str], unit: str) -> Sheet:
    """The rows under the header: the first row that has the most of the `wanted` names."""
    skipped = check_count(source.flag("skip_rows"), source.flags.skip_rows, 0)
    rows = [row for row in given if row[0] > skipped and not all(map(is_blank, row[1]))]
    footer = check_count(source.flag("skip_footer"), source.flags.skip_footer or 0, 0)
    del rows[max(len(rows) - footer, 0) :]
    if not rows:
        return Sheet(source, [], [], [])
    if source.flags.no_header:
        width = len(rows[0][1])
        names = list(wanted) if len(wanted) == width else [f"x{j}" for j in range(width)]
    else:
        found = names_found((cells for _, cells in rows), wanted)
        at = found.index(max(found))
        names = _as_names(rows[at][1])
        if not found[at]:
            _check_header(source, unit, rows[:_HEADER_SEARCH])
        elif at:
            note(f"The header of {source} is on {unit} {rows[at][0]}. What is above is left out.")
        rows = rows[at + 1 :]
    while names and not names[-1].strip() and _is_empty(rows, len(names) - 1):
        names.pop()
    for number, cells in rows:
        if len(cells) < len(names) or not all(map(is_blank, cells[len(names) :])):
            raise LimetteError(
                f"{source}, {unit} {number}, has {len(cells)} cell{'s' * (len(cells) > 1)}, but "
                f"the header has {len(names)}. Mend or remove that {unit}, and quote a cell that "
                f"holds the delimiter; or pass {source.flag('delimiter')} or "
                f"{source.flag('skip_rows')} if the header, {listed(names, 3)}, was misread."
            )
    columns = [[cells[position] for _, cells in rows] for position in range(len(names))]
    return Sheet(source, names, columns, [number for number, _ in rows], unit)


def names_found(rows: Iterable[Sequence[Any]], wanted: Sequence[str]) -> list[int]:
    """How many of the names each of the first rows has, up to one that has them all."""
    found = []
    for cells in islice(rows, _HEADER_SEARCH):
        found.append(sum(map(bool, map(Names(_as_names(cells)).candidates, wanted))))
        if found[-1] == len(wanted):
            break
    return found


def _as_names(cells: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell) for cell in cells]


def _is_empty(rows: Sequence[Row], position: int) -> bool:
    return all(position >= len(cells) or is_blank(cells[position]) for _, cells in rows)


def _check_header(source: Source, unit: str, rows: Sequence[Row]) -> None:
    """Refuse a title or a row of data, where no known name vouches for the header."""
    place = f"{source}, {unit} {rows[0][0]},"
    filled = [[str(cell) for cell in cells if not is_blank(cell)] for _, cells in rows]
    names, usual = filled[0], median_high(map(len, filled[len(filled) // 2 :]))
    # pandas and R write the rows' index as a first column without a name.
    has_index = is_blank(rows[0][1][0]) and not is_blank(rows[-1][1][0])
    if len(names) + has_index < usual:
        full = next(j for j, cells in enumerate(filled) if len(cells) >= usual)
        if 2 * len(names) <= usual or not any(map(is_number, filled[full])):
            raise LimetteError(
                f"{place} has only {listed(names, 3)}, and looks like a title. If the header is on "
                f"{unit} {rows[full][0]}, pass {source.flag('skip_rows')} {rows[full][0] - 1}."
            )
    if 2 * sum(map(is_number, names)) >= len(names) and names != list(map(str, range(len(names)))):
        raise LimetteError(
            f"{place} has {listed(names, 3)}, and looks like data. Give the columns names, or pass "
            f"{source.flag('no_header')}; or {source.flag('skip_rows')} if it is a note."
        )
