"""A column as one pandas Series, with the model's own type and levels."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from typing import Any

import numpy as np
import pandas as pd

from limette.cli.flags import TableFlags
from limette.cli.messages import listed, note, quoted
from limette.cli.reading.column import MARKERS, Column
from limette.cli.reading.dates import as_timestamps, read_dates
from limette.cli.reading.kinds import infer_kind, kind_of_levels
from limette.cli.reading.names import loosely
from limette.cli.reading.numbers import check_exact, plain_numbers, read_numbers
from limette.cli.reading.schema import Expectation, Kind

_TRUTHS = {"true": True, "false": False, "1": True, "0": False}


def typed(column: Column, expected: Expectation, forced: Kind | None, flags: TableFlags) -> Any:
    """All the files' cells, end to end. The user's word counts first, then the model's."""
    dtype = column.stored[0].dtype if column.stored else None
    as_stored = not (forced or flags.missing or flags.strip or len(expected.levels))
    if as_stored and _agree(column, expected.kind):
        return pd.concat(column.stored, ignore_index=True)
    if as_stored and expected.kind != "text" and (numbers := plain_numbers(column)) is not None:
        return numbers
    if column.stored and not forced:
        column.refuse(
            (cell for cell in column.cells if isinstance(cell.value, timedelta | time | bytes)),
            "a type that only Parquet can hold. Give every file as Parquet, with the same types.",
        )
    if isinstance(dtype, pd.CategoricalDtype) and not expected.levels and not expected.kind:
        expected = Expectation(None, list(dtype.categories), as_category=True)
    levels = pd.Series(expected.levels).dropna().tolist() if len(expected.levels) else []
    kind = forced or (kind_of_levels(levels) if levels else expected.kind) or infer_kind(column)
    if kind == "number" and not levels and _are_truths(column):
        kind = "bool"
    if kind != "text":
        column.take_as_missing(MARKERS)
    elif levels:
        column.take_as_missing(MARKERS - set(levels))
    elif not forced and not expected.unread:
        _check_texts(column, flags)
    values = _read(column, kind, flags)
    if levels:
        values = _as_levels(column, values, levels, kind)
    if expected.as_category:
        categories = list(dict.fromkeys([*levels, *values]))
        ordered = bool(getattr(dtype, "ordered", False))
        return pd.Series(pd.Categorical(column.spread(values, None), categories, ordered=ordered))
    if any(level is None for level in expected.levels):  # An encoder tells None from NaN.
        return pd.Series(column.spread(values, None), dtype=object)
    rows = column.spread(values, np.nan)
    if kind == "date":
        rows = as_timestamps(column, values, rows)
    series = pd.Series(rows, dtype=object if kind == "text" and not values else None)
    if kind == "number":
        check_exact(column, values, series.dtype)
    return series if forced or dtype is None else _like_parquet(series, dtype)


def _agree(column: Column, kind: Kind | None) -> bool:
    """Whether every file is Parquet, with one dtype that suits the model."""
    dtypes = [series.dtype for series in column.stored]
    if len(dtypes) < len(column.rows) or any(dtype != dtypes[0] for dtype in dtypes):
        return False
    return kind != "number" or dtypes[0].kind in "biuf"


def _are_truths(column: Column) -> bool:
    words = (cell.text.lower() for cell in column.cells)
    return bool(column.cells) and all(word in ("true", "false") for word in words)


def _check_texts(column: Column, flags: TableFlags) -> None:
    """Refuse what may or may not be meant as typed."""
    if not flags.missing:
        column.refuse(
            (
                c
                for c in column.cells
                if (c.text if flags.strip else c.value) in MARKERS and not c.sheet.typed
            ),
            "which may be a text or a missing value. Pass it to --missing, or the column to "
            "--as-text.",
        )
    texts = {cell.value for cell in column.cells if isinstance(cell.value, str)}
    spellings = Counter(text.strip() for text in texts)
    padded = {text for text in texts if text != text.strip() and not flags.strip}
    if 2 * len(padded) < len(texts):  # Then it is no habit, and matters only beside its like.
        padded = {text for text in padded if spellings[text.strip()] > 1}
    column.refuse(
        (cell for cell in column.cells if cell.value in padded),
        "with spaces around it. Pass --strip to take them off, or the column to --as-text.",
    )


def _read(column: Column, kind: Kind, flags: TableFlags) -> list[Any]:
    if kind == "text":
        texts = [_shown(cell.value) for cell in column.cells]
        return [text.strip() for text in texts] if flags.strip else texts
    if kind == "date":
        return read_dates(column)
    if kind == "number":
        return read_numbers(column, flags.missing)
    column.refuse(
        (cell for cell in column.cells if cell.text.lower() not in _TRUTHS),
        "which is neither true nor false. Mend it; or pass it to --missing, or the column to "
        "--as-text.",
    )
    return [_TRUTHS[cell.text.lower()] for cell in column.cells]


def _shown(cell: Any) -> str:
    """As typed, or as a spreadsheet shows it."""
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _as_levels(column: Column, values: list[Any], levels: Sequence[Any], kind: Kind) -> list[Any]:
    """The values as the model's own levels, which it would not know in another spelling."""
    known = {str(level) if kind == "text" else level: level for level in levels}
    strange = [value for value in dict.fromkeys(values) if value not in known]
    if kind == "text":
        uses = Counter(map(loosely, known))
        by_key = {loosely(text): level for text, level in known.items() if uses[loosely(text)] == 1}
        respelled = {value: by_key[loosely(value)] for value in strange if loosely(value) in by_key}
        if respelled:
            note(
                f"In {quoted(column.name)}, {listed(list(respelled), 3)} is read as the model's "
                f"{listed(list(respelled.values()), 3)}."
            )
        known |= respelled
    if unseen := [value for value in strange if value not in known]:
        note(
            f"In {quoted(column.name)}, the model was not trained on {listed(unseen, 3)}. "
            f"It knows {listed(levels, 5)}."
        )
    return [known.get(value, value) for value in values]


def _like_parquet(series: Any, dtype: Any) -> Any:
    """In a Parquet file's own dtype, if that is of the same kind and holds every value."""
    if getattr(dtype, "tz", None) and getattr(series.dtype, "tz", None):
        return series.dt.tz_convert(dtype.tz)
    if series.dtype.kind not in "iuf" or dtype.kind not in "iuf":
        return series
    try:
        with np.errstate(all="ignore"):
            cast = series.astype(dtype)
    except (ValueError, TypeError):
        return series
    same = np.allclose(
        cast.astype(float), series, rtol=1e-6 * (dtype.kind == "f"), atol=0, equal_nan=True
    )
    return cast if same else series
