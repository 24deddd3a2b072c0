"""What users know their instances by."""

import math
import reprlib
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from datetime import datetime
from typing import Any, TypeAlias

import numpy as np

from limette.errors import LimetteError, did_you_mean
from limette.optional import is_instance

PlainId: TypeAlias = "str | int | float | tuple[PlainId, ...] | None"


def ids_of(instances: Any, given: Any, count: int) -> Sequence[Hashable] | None:
    """From the argument `ids` of `explain_many`, or else a pandas index. None without either."""
    index = instances.index if is_instance(instances, "pandas", "DataFrame", "Series") else None
    if given is None:
        return None if index is None else list(index.tolist())
    if isinstance(given, str):
        given = _column(instances, given)
    elif index is not None:
        check_order("ids", given, index.tolist(), "ids.loc[instances.index]")
    ids = checked_ids(given, count, "instances")
    for own in ids:
        if type(own).__hash__ is None:
            raise LimetteError(f"{reprlib.repr(own)} cannot be an id. Use a number, text or tuple.")
    return ids


def checked_ids(given: Any, count: int, owners: str) -> list[Hashable]:
    """One for each of so many owners."""
    if isinstance(given, str | bytes | Mapping | Set) or not isinstance(given, Iterable):
        raise LimetteError(f"ids must be a list with an id for each, not {reprlib.repr(given)}.")
    if getattr(given, "ndim", 1) != 1:
        raise LimetteError("ids must be one column. For ids of several parts, give tuples.")
    ids = as_list(given)
    if len(ids) != count:
        raise LimetteError(
            f"There are {count:,} {owners} and {len(ids):,} ids. Give one id for each, in order."
        )
    return ids


def as_list(column: Iterable[Any]) -> list[Any]:
    """Any library's column as Python's own values."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "mM":
        return list(column)  # Nanoseconds would become bare integers.
    for name in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, name):
            return list(getattr(column, name)())
    return list(column)


def check_order(what: str, column: Any, labels: Sequence[Hashable], by_label: str) -> None:
    """Refuse a pandas Series that gives one result by its labels and another by its order."""
    if not is_instance(column, "pandas", "Series"):
        return
    own, wanted = list(map(plain_id, column.index.tolist())), list(map(plain_id, labels))
    if own != wanted and set(own) >= set(wanted):
        by_position = f", or {what}.to_numpy() to go by position" * (len(own) == len(wanted))
        raise LimetteError(
            f"The index of {what} has other rows, or another order. Pass {by_label} to go by "
            f"label{by_position}."
        )


def plain_id(value: object) -> PlainId:
    """As files hold it, and as ids are compared. A date is its text, and a missing id is None."""
    if type(value) is str or type(value) is int:
        return value
    if isinstance(value, tuple):
        return tuple(map(plain_id, value))
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or is_instance(value, "pandas.api.typing", "NAType", "NaTType"):
        return None
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, int | float):
        return value
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)


def id_text(value: object) -> str:
    """As people read it and type it."""
    plain = plain_id(value)
    if isinstance(plain, tuple):
        return ", ".join(map(id_text, plain))
    if isinstance(plain, float):  # One gap turns a column of integers into floats.
        return repr(plain).removesuffix(".0")
    return "(no id)" if plain is None else str(plain)


def _column(instances: Any, name: str) -> Any:
    import narwhals as nw

    frame = nw.from_native(instances, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        if name in frame.columns:
            return frame.get_column(name)
        raise LimetteError(
            f"ids names the column {name!r}, which the instances lack."
            f"{did_you_mean(name, frame.columns)} Name another, or give the ids as a list."
        )
    raise LimetteError(
        f"ids names the column {name!r}, but the instances are no frame. Give the ids as a list."
    )
