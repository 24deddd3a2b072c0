"""One column's cells across the files that have it, so that all get one type."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import filterfalse, groupby
from typing import Any, NamedTuple, final

import pandas as pd

from limette import LimetteError
from limette.cli.flags import TableFlags
from limette.cli.messages import listed, note, quoted
from limette.cli.reading.sheet import Sheet

# What pandas, R, SQL and spreadsheets write for a missing value.
MARKERS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None"})

# Full-width forms and the minus sign, as ASCII. NFKC would also turn 10² into 102.
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}


class Cell(NamedTuple):
    """What a file has in `uses` rows, and its `text` for converters: stripped, in ASCII signs."""

    sheet: Sheet
    value: Any
    text: str
    uses: int


@final
class Column:
    """A column, by the name that the model knows it by.

    `rows` has each file's cells, and `stored` the pandas Series of those files that are Parquet.
    """

    def __init__(
        self, name: str, sheets: Sequence[Sheet], given: Sequence[Any], flags: TableFlags
    ) -> None:
        self.name, self._missing = name, flags.missing
        self.stored = [values for values in given if isinstance(values, pd.Series)]
        self.rows = {sheet: _as_list(values) for sheet, values in zip(sheets, given, strict=True)}
        for sheet, values in self.rows.items():
            nested = filterfalse(pd.api.types.is_scalar, values if sheet.typed else ())
            self.refuse(
                (Cell(sheet, value, "", 1) for value in nested),
                "which is not one value. Flatten the column, or pass it to --drop.",
            )

    @cached_property
    def cells(self) -> list[Cell]:
        """Each file's distinct cells, so that each is converted once. None is missing."""
        marked = {marker.strip() + end for marker in self._missing for end in ("", ".0")}
        cells = []
        for sheet, values in self.rows.items():
            # With their types, as True would otherwise count as 1.
            for (_, value), uses in Counter(zip(map(type, values), values, strict=True)).items():
                text = str(value).strip()
                if not (pd.isna(value) or text in marked or not (text or sheet.typed)):
                    cells.append(Cell(sheet, value, text.translate(_NARROW), uses))
        return cells

    def by_file(self) -> Iterator[tuple[Sheet, list[Cell]]]:
        """Each sheet that has any cells, with them."""
        return ((sheet, list(own)) for sheet, own in groupby(self.cells, lambda cell: cell.sheet))

    def take_as_missing(self, markers: Collection[str]) -> None:
        """Take these words as missing values, which they cannot but be."""
        if found := {cell.value for cell in self.cells if cell.text in markers}:
            note(f"In {quoted(self.name)}, {listed(sorted(found))} is read as a missing value.")
            self.cells = [cell for cell in self.cells if cell.text not in markers]

    def refusal(self, cell: Cell, cause: str) -> LimetteError:
        """An error that says where a cell is. `cause` ends the sentence, and gives the cure."""
        row = next(row for row, value in enumerate(self.rows[cell.sheet]) if value is cell.value)
        place, value = cell.sheet.place(row), quoted(cell.value)
        return LimetteError(f"{place}, has {value} in column {quoted(self.name)}, {cause}")

    def refuse(self, bad: Iterable[Cell], cause: str) -> None:
        """Raise for the first bad cell, if there is any."""
        for cell in bad:
            raise self.refusal(cell, cause)

    def spread(self, values: Sequence[Any], gap: Any) -> list[Any]:
        """From a value for each of `cells`, one for each row of the files laid end to end."""
        read = {
            (cell.sheet, type(cell.value), cell.value): value
            for cell, value in zip(self.cells, values, strict=True)
        }
        files = self.rows.items()
        return [read.get((sheet, type(one), one), gap) for sheet, rows in files for one in rows]


def _as_list(values: Any) -> list[Any]:
    """Of Python's own scalars, which iterating over a nullable Series would not give."""
    return list(values.astype(object) if isinstance(values, pd.Series) else values)
