"""One column of one file, before it has a type."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from limette.cli.flags import TableFlags
from limette.cli.messages import listed, note, quoted
from limette.cli.reading.formats import Sheet

# What pandas, R, SQL and spreadsheets write for a missing value.
MARKERS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None"})

# Full-width forms, the minus sign and every script's digits. NFKC would turn 10² into 102.
_TO_ASCII = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}
_TO_ASCII |= {code: ord("0") + int(chr(code)) for code in range(2**16) if chr(code).isdecimal()}


def each(convert: Callable[[Any], Any], cells: Any) -> Any:
    """As `Series.map`, without its choice of a dtype, which differs between releases."""
    return pd.Series(list(map(convert, cells.tolist())), cells.index, dtype=object)


class Column:
    """A file's `rows` of the column that the model knows by `name`."""

    def __init__(self, sheet: Sheet, name: str, flags: TableFlags) -> None:
        self.sheet, self.source, self.name, self.flags = sheet, sheet.source, name, flags
        self.rows = sheet.cells[name]

    @cached_property
    def cells(self) -> Any:
        """A frame of the rows that are no gaps: each `value`, its bare `text`, and `is_string`."""
        values = self.rows.dropna().astype(object)
        texts = each(str.strip, each(str, values))
        is_string = each(type, values).isin([str])
        values = values.mask(is_string, texts) if self.flags.strip else values
        gaps = [marker.strip() + end for marker in self.flags.missing for end in ("", ".0")]
        kept = ~texts.isin(gaps if self.sheet.typed else ["", *gaps])
        texts = texts if "".join(texts.tolist()).isascii() else texts.str.translate(_TO_ASCII)
        return pd.DataFrame({"value": values, "text": texts, "is_string": is_string})[kept]

    def note(self, cells: Sequence[Any], meaning: object) -> None:
        """Say how these cells are read, if there are any."""
        if len(cells):
            note(f"In {quoted(self.name)}, {listed(cells, 3)} is read as {meaning}.")

    def take_as_missing(self, markers: Collection[str]) -> None:
        """Take these words as missing values, which they cannot but be."""
        found = self.cells.text.isin(markers)
        self.note(sorted(set(self.cells.text[found])), "a missing value")
        self.cells = self.cells[~found]

    def refuse(self, bad: Any, cause: str) -> None:
        """Raise for the first cell of this mask. `cause` ends the sentence, and gives the cure."""
        if bad.any():
            cell = f"{quoted(self.rows.loc[bad.idxmax()])} in column {quoted(self.name)}"
            raise self.source.error(bad.idxmax(), f"has {cell}, {cause}")

    def choose(self, readings: Sequence[Any], doubt: str) -> Any:
        """The reading that fits the most cells. Refuse with `doubt` if two fit all, and differ."""
        best, *others = sorted(readings, key=pd.Series.count, reverse=True)
        for other in others:
            disputed = other.notna() & (other != best)
            self.refuse(disputed & other.notna().all(), doubt)
            for line in disputed.index[disputed][:1]:
                self.note([self.rows.loc[line]], best.loc[line])
        return best
