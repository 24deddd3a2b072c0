"""Counting the distinct values of a column."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Bools, Floats, Ints
from limette.neighborhoods.tabular.cells import Kind, exact_key, is_missing, kind_of, measure
from limette.neighborhoods.tabular.storage.numpy_column import NumpyColumn
from limette.neighborhoods.tabular.storage.protocol import Column


@dataclass(frozen=True, slots=True)
class Tally:
    """A column as levels, in an order that depends on neither the library nor the rows' order.

    Attributes:
        kind: How the values are ordered.
        levels: The distinct values: finite numbers or times ascending, then all others.
        numbers: The finite ones, measured.
        codes: Each row's level.
    """

    kind: Kind
    levels: Column
    numbers: Floats
    codes: Ints


def tally(column: Column, categorical: bool) -> Tally:
    """Sort a column into levels, which share no memory with it."""
    ordered = column.ordered()
    kind, codes, numbers = _of_objects(column) if ordered is None else _of_array(*ordered)
    if categorical or column.is_categorical:
        numbers = np.full(len(numbers), np.nan)
    rows = representatives(codes)
    finite, others = np.flatnonzero(np.isfinite(numbers)), np.flatnonzero(~np.isfinite(numbers))
    finite = finite[np.argsort(numbers[finite], kind="stable")]
    if len(others) > 1:
        others = others[_sorting(column.take(rows[others]).values())]
    order = np.concatenate([finite, others])
    levels, numbers = column.take(rows[order]), numbers[finite]
    if isinstance(levels, NumpyColumn) and levels.native.dtype == numbers.dtype:
        numbers = levels.native[: len(finite)]  # One copy serves as both.
    codes = np.argsort(order, kind="stable")[codes]
    return Tally(kind if len(finite) else "category", levels, numbers, codes)


def representatives(codes: Ints) -> Ints:
    """For each level, a row that has it."""
    rows = np.empty(codes.max() + 1, np.intp)
    rows[codes] = np.arange(len(codes))
    return rows


def _of_array(array: NDArray[Any], null: Bools) -> tuple[Kind, Ints, Floats]:
    distinct, inverse = np.unique(array[~null], return_inverse=True)
    codes = np.full(len(array), len(distinct))
    codes[~null] = inverse
    kind: Kind = "time" if array.dtype.kind in "mM" else "number"
    if kind == "time":
        distinct = distinct.astype(f"{array.dtype.kind}8[us]").view(np.int64)
    numbers = distinct.astype(np.float64)
    return kind, codes, np.append(numbers, np.nan) if null.any() else numbers


def _of_objects(column: Column) -> tuple[Kind, Ints, Floats]:
    values = column.values()
    # These never equal each other, so they are their own keys, which is many times faster.
    are_keys = set(map(type, values)) <= {str, bool, type(None)}
    keys: list[Hashable] = values if are_keys else list(map(exact_key, values))
    places = {key: place for place, key in enumerate(dict.fromkeys(keys))}
    codes = np.fromiter(map(places.__getitem__, keys), np.intp, len(keys))
    distinct = [values[row] for row in representatives(codes)]
    kinds = {kind_of(value) for value in distinct if not is_missing(value)}
    kind = kinds.pop() if len(kinds) == 1 else "category"
    return kind, codes, np.array([measure(value, kind) for value in distinct])


def _sorting(values: list[Any]) -> list[int]:
    """Positions that put any mix of values in one order, with the missing ones last."""

    def rank(position: int) -> tuple[bool, float, str, str]:
        value = values[position]
        missing = is_missing(value)
        size = value if kind_of(value) == "number" and not missing else 0
        return missing, size, str(value), type(value).__name__

    return sorted(range(len(values)), key=rank)
