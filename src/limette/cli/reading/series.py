"""A column of all the files as one pandas Series, with the model's own type and levels."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import Any

import numpy as np
import pandas as pd

from limette.cli.messages import listed, note, quoted
from limette.cli.reading.column import MARKERS, Column, each
from limette.cli.reading.dates import as_timestamps, read_dates
from limette.cli.reading.kinds import infer_kind, kind_of_levels
from limette.cli.reading.names import loosely
from limette.cli.reading.numbers import plain_numbers, read_numbers
from limette.cli.reading.schema import Expectation, Kind

_TRUTHS = {"true": True, "false": False, "1": True, "0": False}
_EXACT_IN_FLOATS = 2**53


def typed(files: list[Column], expected: Expectation, forced: Kind | None) -> Any:
    """All the files' rows, end to end. The user's word counts first, then the model's."""
    stored = [column.rows for column in files if column.source.suffix == ".parquet"]
    dtype, flags = stored[0].dtype if stored else None, files[0].flags
    untouched = not (forced or len(expected.levels) or flags.strip or flags.missing)
    agree = sum(rows.dtype == dtype for rows in stored) == len(files)
    if untouched and agree and (expected.kind != "number" or stored[0].dtype.kind in "biuf"):
        return pd.concat(stored, ignore_index=True)
    if untouched and expected.kind != "text" and (numbers := plain_numbers(files)) is not None:
        return numbers
    for column in files if stored and not forced else ():
        odd = column.cells.value.map(lambda value: isinstance(value, timedelta | time | bytes))
        column.refuse(odd, "a type that only Parquet can hold. Give every file as Parquet.")
    if isinstance(dtype, pd.CategoricalDtype) and not expected.levels and not expected.kind:
        expected = Expectation(None, list(dtype.categories), as_category=True)
    levels = pd.Series(expected.levels).dropna().tolist() if len(expected.levels) else []
    kind = forced or (kind_of_levels(levels) if levels else expected.kind) or infer_kind(files)
    if kind == "number" and not levels and _are_truths(files):
        kind = "bool"
    if kind != "text" or levels:
        for column in files:
            column.take_as_missing(MARKERS - set(levels) if kind == "text" else MARKERS)
    elif not forced and not expected.unread:
        _check_texts(files)
    read = {column: _read(column, kind).astype(object) for column in files}
    rows = [row for column in files for row in read[column].reindex(column.rows.index).tolist()]
    if kind == "date":
        rows = as_timestamps(read, rows)
    if levels:
        rows = _as_levels(files[0], rows, levels, kind)
    if expected.as_category:
        categories = list(filter(pd.notna, dict.fromkeys([*levels, *rows])))
        return pd.Series(pd.Categorical(rows, categories, getattr(dtype, "ordered", False)))
    if any(level is None for level in expected.levels):  # An encoder tells None from NaN.
        return pd.Series([None if pd.isna(row) else row for row in rows], dtype=object)
    no_texts = kind == "text" and all(values.empty for values in read.values())
    series = pd.Series(rows, dtype=object if no_texts else None)
    for column in files if kind == "number" and series.dtype.kind == "f" else ():
        large = read[column].index[read[column].abs() >= _EXACT_IN_FLOATS]
        rounded = column.cells.text.loc[large].str.fullmatch(r"[-+]?\d+")
        column.refuse(rounded, "which has too many digits to keep. If it is a code, use --as-text.")
    return series if forced or dtype is None else _like_parquet(series, dtype)


def _are_truths(files: list[Column]) -> bool:
    texts = pd.concat([column.cells.text for column in files])
    return not texts.empty and all(text.lower() in ("true", "false") for text in texts)


def _check_texts(files: list[Column]) -> None:
    """Refuse what may or may not be meant as typed."""
    texts = {value for column in files for value in column.cells.value if isinstance(value, str)}
    spellings = Counter(text.strip() for text in texts)
    padded = {text for text in texts if text != text.strip()}
    if 2 * len(padded) < len(texts):  # Then it is no habit, and matters only beside its like.
        padded = {text for text in padded if spellings[text.strip()] > 1}
    for column in files:
        values, otherwise = column.cells.value, "or the column to --as-text."
        if not (column.flags.missing or column.sheet.typed):
            doubt = "which may be a text or a missing value"
            column.refuse(values.isin(MARKERS), f"{doubt}. Pass it to --missing, {otherwise}")
        column.refuse(values.isin(padded), f"with spaces around it. Pass --strip, {otherwise}")


def _read(column: Column, kind: Kind) -> Any:
    """A value of this kind for each cell that is no gap."""
    flag = column.source.flag
    if kind == "text":
        return each(_shown, column.cells.value)
    if kind == "number":
        values = read_numbers(column)
        wanted = f"a plain number, with the marks of {flag('decimal')} and {flag('thousands')}"
    elif kind == "date":
        values = read_dates(column)
        wanted = f"a date with one reading, or as {flag('date_format')} spells it"
    else:
        values = each(lambda text: _TRUTHS.get(text.lower()), column.cells.text)
        wanted = "true or false"
    cure = "Mend it; or pass it to --missing if it marks a gap, or the column to --as-text."
    column.refuse(values.isna(), f"which is not {wanted}. {cure}")
    return values


def _shown(cell: Any) -> str:
    """As typed, or as a spreadsheet shows it."""
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _as_levels(column: Column, rows: list[Any], levels: Sequence[Any], kind: Kind) -> list[Any]:
    """The rows as the model's own levels, which it would not know in another spelling."""
    known = {str(level) if kind == "text" else level: level for level in levels}
    strange = [value for value in dict.fromkeys(rows) if value not in known and pd.notna(value)]
    if kind == "text":
        uses = Counter(map(loosely, known))
        by_key = {loosely(text): level for text, level in known.items() if uses[loosely(text)] == 1}
        respelled = {value: by_key[loosely(value)] for value in strange if loosely(value) in by_key}
        column.note(list(respelled), f"the model's {listed(list(respelled.values()), 3)}")
        known |= respelled
    if unseen := [value for value in strange if value not in known]:
        cause = f"the model was not trained on {listed(unseen, 3)}"
        note(f"In {quoted(column.name)}, {cause}. It knows {listed(levels, 5)}.")
    return [known.get(value, value) for value in rows]


def _like_parquet(series: Any, dtype: Any) -> Any:
    """In a Parquet file's own dtype, if that is of the same kind and holds every value."""
    if getattr(dtype, "tz", None) and getattr(series.dtype, "tz", None):
        return series.dt.tz_convert(dtype.tz)
    if series.dtype.kind in "iuf" and dtype.kind in "iuf":
        with suppress(ValueError, TypeError), np.errstate(all="ignore"):
            cast, rounding = series.astype(dtype), 1e-6 if dtype.kind == "f" else 0
            if np.allclose(cast.astype(float), series, rtol=rounding, atol=0, equal_nan=True):
                return cast
    return series
