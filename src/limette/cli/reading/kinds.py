"""What a column holds, where neither the user nor the model has said."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from limette.cli.messages import note, quoted
from limette.cli.reading.column import MARKERS, Column
from limette.cli.reading.schema import Kind

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_LIKE_DATE = (
    r"(?i:(\w{3,9},? )?(\d{1,4} ?[-/.年년] ?\d{1,2} ?[-/.月월] ?\d{1,4}[日일.]?"
    rf"|\d{{1,2}}(st|nd|rd|th|\.)?[- /]{_MONTH}[- /,]+\d{{2,4}}"
    rf"|{_MONTH} \d{{1,2}}(st|nd|rd|th)?,? \d{{4}})(,?[ T]\d{{1,2}}:\d\d.{{0,24}})?)"
)
# Wider than what is read, so that $5 and 1/2/24 stop the command rather than become texts.
_LOOKS: dict[Kind, str] = {
    "number": rf"(?!{_LIKE_DATE}$)(?i:['(]?[-+]?[$€£¥₹]?\s?-?[.,]?\d[\d.,'’\s]*(e[-+]?\d+)?"
    r"\s?[%$€£¥]?[-)]?|[-+]?inf(inity)?)",
    "date": _LIKE_DATE,
    "bool": "(?i)true|false",
}
_INFERRED: dict[str, Kind] = {
    **dict.fromkeys(("integer", "floating", "mixed-integer-float", "decimal"), "number"),
    **dict.fromkeys(("datetime", "datetime64", "date"), "date"),
    "boolean": "bool",
}


def kind_of_levels(levels: Sequence[Any]) -> Kind:
    """What categories with these levels hold. A string is a text, whatever it looks like."""
    return _INFERRED.get(pd.api.types.infer_dtype(levels), "text")


def infer_kind(files: Sequence[Column]) -> Kind:
    """The kind that half of the cells or values look like. Reading then refuses the others."""
    texts = pd.concat([column.cells.text for column in files])
    uses = texts[~texts.isin(MARKERS)].value_counts(sort=False)
    code, either = r"0\d+", "Pass the column to --as-text or to --as-number."
    if declared := list(filter(_has_strings, files)):
        in_json = all(column.source.suffix != ".parquet" for column in declared)
        numbers = in_json and _look_like(rf"(?!{code}$){_LOOKS['number']}", uses).all()
        for column in declared if numbers else ():
            column.refuse(~column.cells.text.isin(MARKERS), f"a number in quotes. {either}")
        return "text"
    for kind, pattern in _LOOKS.items():
        # A few stray words must not turn a column into texts, whether they are rare or repeated.
        alike = uses[_look_like(pattern, uses)]
        if 2 * len(alike) < len(uses) and 2 * alike.sum() < uses.sum():
            continue
        for column in files if kind == "number" else ():
            codes = column.cells.text.str.fullmatch(code)
            column.refuse(codes, f"whose leading zero suggests a code. {either}")
        if kind == "date" and all(column.cells.is_string.all() for column in files):
            note(f"{quoted(files[0].name)} is read as dates. For texts, use --as-text.")
        return kind
    return "text"


def _look_like(pattern: str, uses: Any) -> Any:
    return uses.index.astype(object).str.fullmatch(pattern).astype(bool)


def _has_strings(column: Column) -> bool:
    """Whether the file's format says that these are texts."""
    if not column.sheet.typed or column.cells.empty or not column.cells.is_string.all():
        return False
    # Parquet has dates of its own, while JSON writes them as strings.
    longest = max(column.cells.text, key=len)
    return column.source.suffix == ".parquet" or not re.fullmatch(_LIKE_DATE, longest)
