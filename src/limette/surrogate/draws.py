"""Samples as a design hands them to a neighborhood, before they become model inputs."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Bools: TypeAlias = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Draws:
    """Some samples, one row each and one column a feature.

    Text and images need only `masks`, and tables only `quantiles` and `shifts`.

    Attributes:
        masks: True where the feature is kept.
        quantiles: Where in [0, 1) to read the feature's `Marginal`: with its N observations laid
            out in the marginal's order, number floor(quantile × N). NaN keeps the row's own value.
        shifts: `"slopes"` only: standard deviations to add to the row's own number.
    """

    masks: Bools | None = None
    quantiles: Floats | None = None
    shifts: Floats | None = None

    def _arrays(self) -> tuple[NDArray[Any] | None, ...]:
        return self.masks, self.quantiles, self.shifts

    def __len__(self) -> int:
        return next(len(array) for array in self._arrays() if array is not None)

    def __getitem__(self, rows: slice | Ints) -> "Draws":
        return Draws(*(None if array is None else array[rows] for array in self._arrays()))
