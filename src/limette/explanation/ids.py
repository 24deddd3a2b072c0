"""What users know their instances by."""

import math
import reprlib
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from datetime import datetime
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from limette.errors import LimetteError, did_you_mean
from limette.optional import is_instance

PlainId: TypeAlias = "str | int | float | tuple[PlainId, ...] | None"


class Identities(NamedTuple):
    """Of some instances, by position.

    Attributes:
        ids: What they are known by.
        labels: Their pandas index, if they have one. A mask is held to it.
    """

    ids: Sequence[Hashable]
    labels: Sequence[Hashable] | None


def identities_of(instances: Any, given: Any, count: int) -> Identities | None:
    """From the argument `ids` of `explain_many`, or else a pandas index. None without either."""
    index = instances.index if is_instance(instances, "pandas", "DataFrame", "Series") else None
    labels = None if index is None else index.tolist()
    if given is None:
        return None if labels is None else Identities(labels, labels)
    if isinstance(given, str):
        is_level = (
            index is not None
            and given in index.names
            and given not in getattr(instances, "columns", ())
        )
        given = instances.index.get_level_values(given) if is_level else _column(instances, given)
    elif is_instance(given, "pandas", "Series"):
        if labels is not None and not is_in_order(given.index.tolist(), labels):
            raise LimetteError(
                "The index of ids is not that of the instances. Pass ids.loc[instances.index] to "
                "go by label, or ids.to_numpy() if it is in their order."
            )
        labels = given.index.tolist() if labels is None else labels
    ids = checked_ids(given, count, "instances")
    for own in ids:
        if type(own).__hash__ is None:
            raise LimetteError(f"{reprlib.repr(own)} cannot be an id. Use a number, text or tuple.")
    return Identities(ids, labels)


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


def is_in_order(index: Sequence[Hashable], labels: Sequence[Hashable]) -> bool:
    """Whether a Series with this index is of these rows, or is numbered and could be no other's."""
    own, wanted = list(map(plain_id, index)), list(map(plain_id, labels))
    return own == wanted or (own == list(range(len(own))) and not set(own) >= set(wanted))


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


def write_id(plain: PlainId) -> Any:
    """In JSON's own types."""
    return list(map(write_id, plain)) if isinstance(plain, tuple) else plain


def read_id(written: Any) -> PlainId:
    """The inverse of `write_id`."""
    return tuple(map(read_id, written)) if isinstance(written, list) else plain_id(written)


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
