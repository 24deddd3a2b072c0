"""Columns of NumPy arrays, and those of pandas frames that have a NumPy dtype."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Bools, Floats, Ints
from limette.neighborhoods.tabular.cells import is_missing, kind_of, plain
from limette.neighborhoods.tabular.storage.protocol import Column


@final
@dataclass(frozen=True, slots=True, eq=False)
class NumpyColumn:
    """A `Column` over a one-dimensional array."""

    native: NDArray[Any]

    @property
    def is_categorical(self) -> bool:
        return False

    def __len__(self) -> int:
        return len(self.native)

    def values(self) -> list[Any]:
        if self.native.dtype.kind in "OmM":
            return [plain(value) for value in self.native]
        return list(self.native.tolist())

    def ordered(self) -> tuple[NDArray[Any], Bools] | None:
        return (self.native, np.isnan(self.native)) if self.native.dtype.kind in "iufmM" else None

    def ranking(self) -> list[Any]:
        return []

    def take(self, positions: Ints) -> Column:
        return NumpyColumn(self.native.take(positions))

    def matches(self, other: Column) -> bool:
        return isinstance(other, NumpyColumn) and other.native.dtype == self.native.dtype

    def followed_by(self, other: Column) -> Column:
        return NumpyColumn(np.concatenate([self.native, other.native]))

    def holding(self, values: Sequence[Any]) -> Column:
        dtype = self.native.dtype
        if dtype.kind == "O":
            return NumpyColumn(np.fromiter(values, dtype, len(values)))
        return NumpyColumn(np.array([None if is_missing(v) else v for v in values], dtype))

    def widened(self, value: Any) -> Column:
        kind, needed = self.native.dtype.kind, np.dtype(object)
        if kind in "iuf" and (is_missing(value) or kind_of(value) == "number"):
            needed = np.dtype(np.int64 if isinstance(value, int) else np.float64)
        elif kind == "U" and isinstance(value, str):
            needed = np.array(value).dtype
        return NumpyColumn(self.native.astype(np.promote_types(self.native.dtype, needed)))

    def as_floats(self) -> Column:
        if self.native.dtype.kind == "O":
            return self.holding([float(v) if kind_of(v) == "number" else v for v in self.values()])
        return self if self.native.dtype.kind == "f" else NumpyColumn(self.native.astype(float))

    def shifted(self, amounts: Floats) -> Column:
        # Only where asked: an object column may hold None elsewhere.
        moved = self.native.copy()
        np.add(moved, amounts, out=moved, where=amounts != 0)
        return NumpyColumn(moved)
