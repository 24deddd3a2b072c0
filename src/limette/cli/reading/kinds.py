"""What a column holds, where neither the user nor the model has said."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from limette.cli.messages import note, quoted
from limette.cli.reading.column import MARKERS, Cell, Column
from limette.cli.reading.dates import LIKE_DATE
from limette.cli.reading.schema import Kind
from limette.cli.reading.sheet import Sheet

# Wider than what is read, so that $5 and 12% stop the command rather than become texts.
_LIKE_NUMBER = re.compile(
    rf"(?!{LIKE_DATE}$)(?i:['(]?[-+]?[$€£¥₹]?\s?-?[.,]?\d[\d.,'’\s]*(e[-+]?\d+)?\s?[%$€£¥]?[-)]?"
    r"|[-+]?inf(inity)?)"
)
_LOOKS: dict[Kind, re.Pattern[str]] = {
    "number": _LIKE_NUMBER,
    "date": re.compile(LIKE_DATE),
    "bool": re.compile("(?i)true|false"),
}
_INFERRED: dict[str, Kind] = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), "number"),
    **dict.fromkeys(("datetime", "datetime64", "date"), "date"),
    "boolean": "bool",
}


def kind_of_levels(levels: Sequence[Any]) -> Kind:
    """What categories with these levels hold. A string is a text, whatever it looks like."""
    return _INFERRED.get(pd.api.types.infer_dtype(levels), "text")


def infer_kind(column: Column) -> Kind:
    """The kind that half of its cells or values look like. Reading then refuses the others."""
    cells = [cell for cell in column.cells if cell.text not in MARKERS]
    codes = [cell for cell in cells if cell.text.isdecimal() and re.match(r"0\d", cell.text)]
    if declared := [sheet for sheet, own in column.by_file() if _has_strings(sheet, own)]:
        in_json = all(sheet.source.suffix != ".parquet" for sheet in declared)
        if in_json and not codes and all(_LIKE_NUMBER.fullmatch(cell.text) for cell in cells):
            column.refuse(
                (cell for cell in cells if cell.sheet in declared),
                "a number written as a string. Pass the column to --as-number or to --as-text.",
            )
        return "text"
    kind: Kind = next((kind for kind in _LOOKS if _half_look_like(kind, cells)), "text")
    if kind == "number":
        column.refuse(
            codes,
            "whose leading zero suggests a code. Pass the column to --as-text or to --as-number.",
        )
    if kind == "date" and all(isinstance(cell.value, str) for cell in cells):
        note(f"{quoted(column.name)} is read as dates. If the model takes texts, use --as-text.")
    return kind


def _half_look_like(kind: Kind, cells: list[Cell]) -> bool:
    """A few stray words must not turn a column into texts, whether they are rare or repeated."""
    alike = [cell.uses for cell in cells if _LOOKS[kind].fullmatch(cell.text)]
    return 2 * len(alike) >= len(cells) or 2 * sum(alike) >= sum(cell.uses for cell in cells)


def _has_strings(sheet: Sheet, cells: list[Cell]) -> bool:
    """Whether the file's format says that these are texts."""
    if not sheet.typed or not all(isinstance(cell.value, str) for cell in cells):
        return False
    # Parquet has dates of its own, while JSON writes them as strings.
    longest = max((cell.text for cell in cells), key=len)
    return sheet.source.suffix == ".parquet" or not _LOOKS["date"].fullmatch(longest)
