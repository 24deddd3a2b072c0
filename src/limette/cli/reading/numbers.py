"""Numbers, with the decimal and thousands marks that the flags give or the column shows."""

import re
from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import pandas as pd

from limette import LimetteError
from limette.cli.messages import note, quoted
from limette.cli.reading.column import Cell, Column
from limette.cli.reading.sheet import Sheet

_PLAIN = re.compile(r"(?i)[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?)")
_DIGITS_AND_MARKS = re.compile(r"(?i)[-+]?[.,]?\d[\d.,'’\s]*(e[-+]?\d+)?")
_BEYOND_DOUBT = re.compile(r"(-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]?\d+)?)?", re.ASCII)
_OTHER_MARK = {".": ",", ",": "."}
_SWAP_MARKS = str.maketrans(_OTHER_MARK)
_EXACT_IN_FLOATS, _LARGEST_INTEGER = 2**53, 2**63 - 1


def plain_numbers(column: Column) -> Any:
    """The Series, in one conversion, if every cell is empty or as a program writes a number."""
    for sheet, rows in column.rows.items():
        flags = sheet.source.flags
        if sheet.typed or sheet.unit != "line" or flags.decimal == "," or flags.thousands:
            return None
        if not all(map(_BEYOND_DOUBT.fullmatch, rows)) or sheet.suggests_decimal_commas:
            return None
    texts = pd.Series([t or "nan" for rows in column.rows.values() for t in rows], dtype=object)
    return texts.astype(float if re.search("[.en]", "".join(texts.tolist())) else "int64")


def read_numbers(column: Column, missing: Sequence[str]) -> list[Any]:
    """An int for each cell, unless it is written with decimals or an exponent."""
    values: list[Any] = []
    for sheet, cells in column.by_file():
        written = iter(_read(column, sheet, [c for c in cells if isinstance(c.value, str)]))
        values += (next(written) if isinstance(c.value, str) else _stored(c.value) for c in cells)
    column.refuse(
        (cell for cell, value in zip(column.cells, values, strict=True) if value is None),
        "which is not a plain number. Mend it; or pass it to --missing if it marks a missing "
        "value, or the column to --as-text if it holds texts.",
    )
    # A column of floats holds the marker -999 as -999.0, or as -999,00.
    if marked := {_plain(re.sub(r",(?!\d{3}$)", ".", marker.strip())) for marker in missing}:
        column.cells = [c for c, v in zip(column.cells, values, strict=True) if v not in marked]
        values = [value for value in values if value not in marked]
    return values


def check_exact(column: Column, values: Sequence[Any], dtype: Any) -> None:
    """Refuse a whole number that the column's dtype cannot hold."""
    limit = _EXACT_IN_FLOATS if dtype.kind == "f" else _LARGEST_INTEGER
    column.refuse(
        (c for c, v in zip(column.cells, values, strict=True) if type(v) is int and abs(v) > limit),
        "which has too many digits to be kept exactly. If the column holds codes, use --as-text.",
    )


def _stored(value: Any) -> int | float | None:
    if not isinstance(value, Real | Decimal):
        return None
    return int(value) if isinstance(value, Integral) else float(value)


def _plain(text: str) -> int | float | None:
    """Not by `pd.to_numeric`, which drops digits: it reads 0.30000000000000004 as 0.3."""
    if not _PLAIN.fullmatch(text):
        return None
    return int(Decimal(text)) if text.lstrip("+-").isdecimal() else float(text)


def _read(column: Column, sheet: Sheet, cells: list[Cell]) -> list[Any]:
    """One file's strings, by the one decimal mark that fits them. None stands for no number."""
    source, thousands = sheet.source, sheet.source.flags.thousands
    given = source.flags.decimal or _OTHER_MARK.get(thousands or "")
    flags = f"{source.flag('decimal')} (',' or '.') and {source.flag('thousands')}"
    if given and given == thousands:
        raise LimetteError(f"Both marks are {given!r}. Give different ones as {flags}.")
    as_typed = [_plain(cell.text) for cell in cells]
    if not (given or thousands or None in as_typed or sheet.suggests_decimal_commas):
        return as_typed
    readings = {mark: _with_marks(cells, mark, thousands) for mark in given or ".,"}
    mark = min(readings, key=lambda mark: readings[mark].count(None))
    read = dict(zip(cells, readings[mark], strict=True))
    column.refuse(
        (cell for cell in cells if read[cell] is None and _DIGITS_AND_MARKS.fullmatch(cell.text)),
        f"which is not a number where the decimal mark is {mark!r}. Mend it; or say how the file "
        f"writes numbers, with {flags}; or pass the column to --as-text.",
    )
    if not given and None not in readings[mark]:
        column.refuse(
            _unsettled(read, readings[_OTHER_MARK[mark]]),
            f"whose mark may be for decimals or for thousands. Pass {flags}.",
        )
    for cell in () if thousands else cells:
        if read[cell] != _plain(cell.text.translate(_SWAP_MARKS) if given == "," else cell.text):
            note(f"In {quoted(column.name)}, {quoted(cell.value)} is read as {read[cell]}.")
            break
    return readings[mark]


def _unsettled(read: dict[Cell, Any], by_other_mark: list[Any]) -> list[Cell]:
    """The cells such as 1,234 that have two values, unless the other cells choose between them."""
    pairs = list(zip(read, by_other_mark, strict=True))
    doubtful = [cell for cell, other in pairs if other not in (None, read[cell])]
    clear = [cell.text for cell, other in pairs if other is None]
    sign = "," if any("," in cell.text for cell in doubtful) else "."
    # One slip such as 1,5 must not turn every 1.234 into a thousand.
    return [] if sign in "".join(clear) or len(clear) >= len(doubtful) else doubtful


def _with_marks(cells: list[Cell], decimal: str, thousands: str | None) -> list[Any]:
    # Spreadsheets group digits with several kinds of space, which look the same.
    gap = rf"[{_OTHER_MARK[decimal]}'’\s]"
    if thousands:
        gap = r"\s" if thousands.isspace() else re.escape(thousands)
    grouped = re.compile(rf"[-+]?(?!0)\d{{1,3}}(?:{gap}\d{{3}})+(?:[{decimal}]\d*)?")
    texts = (re.sub(gap, "", c.text) if grouped.fullmatch(c.text) else c.text for c in cells)
    return [_plain(text.translate(_SWAP_MARKS) if decimal == "," else text) for text in texts]
