"""Numbers, with the decimal and thousands marks that the flags give or the column shows."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from limette import LimetteError
from limette.cli.reading.column import Column, each

_OTHER_MARK = {".": ",", ",": "."}
_PLAIN = re.compile(r"(-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]?\d{1,3})?)?", re.ASCII)
_DECIMAL_COMMA = re.compile(r"[-+]?([\d.]+,(\d{1,2}|\d{4,})|0,\d+)")
_FALSE_EXPONENT = re.compile(r"[eE](\s|[-+]?\d{5})")


def plain_numbers(files: Sequence[Column]) -> Any:
    """The Series, if every cell is empty or as programs write numbers: a fast way."""
    for column in files:
        marks = column.source.flags.decimal == "," or column.source.flags.thousands
        if marks or column.sheet.typed or column.sheet.semicolons:
            return None
        if not all(map(_PLAIN.fullmatch, map(str, column.rows.tolist()))):
            return None
    return _converted(pd.concat([column.rows for column in files], ignore_index=True))


def read_numbers(column: Column, beside_commas: bool = False) -> Any:
    """Integers if all are written so, and else floats, with NaN for what is no number."""
    source, thousands = column.source, column.source.flags.thousands
    given = source.flags.decimal or _OTHER_MARK.get(thousands or "")
    flags = f"{source.flag('decimal')} (',' or '.') and {source.flag('thousands')}"
    if given and given == thousands:
        raise LimetteError(f"Both marks are {given!r}. Give different ones as {flags}.")
    in_doubt = beside_commas or column.sheet.semicolons or "," in "".join(column.cells.text)
    marks = given or (".," if in_doubt else ".")
    readings = [as_numbers(_respelled(column.cells, mark, thousands)) for mark in marks]
    numbers = column.choose(readings, f"whose mark may be for decimals or thousands. Pass {flags}.")
    # A column of floats holds the marker -999 as -999.00, or as -999,00.
    markers = [re.sub(r",(?!\d{3}$)", ".", marker) for marker in column.flags.missing]
    return numbers[~numbers.isin(as_numbers(pd.Series(markers, dtype=object)).dropna())]


def check_dots(columns: Sequence[Column]) -> None:
    """Refuse 1.234 where another of a file's columns of numbers has decimal commas."""
    with_commas = [column for column in columns if _has(",", column)]
    if any(column.cells.text.str.fullmatch(_DECIMAL_COMMA).any() for column in with_commas):
        for column in columns:
            if column not in with_commas and _has(".", column):
                read_numbers(column, beside_commas=True)


def _has(mark: str, column: Column) -> bool:
    return column.rows.dtype.kind == "O" and any(mark in str(cell) for cell in column.rows.tolist())


def _respelled(cells: Any, decimal: str, thousands: str | None) -> Any:
    """As Python writes numbers. pandas' own `thousands` takes any grouping, and reads 1,5 as 15."""
    gap = rf"[{_OTHER_MARK[decimal]}'’\s]"
    if thousands:  # Spreadsheets group digits with several kinds of space, which look the same.
        gap = r"\s" if thousands.isspace() else re.escape(thousands)
    grouped = cells.text.str.fullmatch(rf"[-+]?(?!0\D)\d{{1,3}}({gap}\d{{3}})+([{decimal}]\d*)?")
    texts = cells.text.mask(grouped, cells.text[grouped].str.replace(gap, "", regex=True))
    texts = texts.str.translate(str.maketrans(_OTHER_MARK)) if decimal == "," else texts
    return texts.where(cells.is_string, cells.value)


def as_numbers(cells: Any) -> Any:
    """NaN for what is no number. pandas would crash on a hash such as 4e492493924924."""
    return _converted(cells.mask(each(_FALSE_EXPONENT.search, each(str, cells)).notna()))


def _converted(cells: Any) -> Any:
    numbers = pd.to_numeric(cells, errors="coerce")
    if numbers.dtype.kind == "i":
        return numbers
    # Its floats are not exact: it reads 0.30000000000000004 as 0.3.
    return cells.where(numbers.notna()).astype(float)
