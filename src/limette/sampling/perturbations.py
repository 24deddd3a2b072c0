"""What a design hands to a neighborhood, which makes model inputs of it."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from limette.arrays import Bools, Floats, Ints


@dataclass(frozen=True, slots=True)
class Perturbations:
    """Some variants of an instance, one row each and one column a feature.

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

    def keep_any(self, start: int = 0) -> bool:
        """Whether the variants from `start` on take anything from the instance."""
        return self.quantiles is None or bool(np.isnan(self.quantiles[start:].sum()))

    def equals(self, other: "Perturbations") -> bool:
        """Whether they are the same variants, in the same order."""
        own, others = ((each.masks, each.quantiles, each.shifts) for each in (self, other))
        return all(
            a is b if a is None or b is None else np.array_equal(a, b, equal_nan=True)
            for a, b in zip(own, others, strict=True)
        )

    def of(self, features: slice) -> "Perturbations":
        """For some of the features. It has `masks` too where values are drawn."""
        quantiles = None if self.quantiles is None else self.quantiles[:, features]
        shifts = None if self.shifts is None else self.shifts[:, features]
        if self.masks is not None:
            return Perturbations(self.masks[:, features], quantiles, shifts)
        assert quantiles is not None
        return Perturbations(np.isnan(quantiles), quantiles, shifts)

    def __len__(self) -> int:
        array = self.quantiles if self.masks is None else self.masks
        assert array is not None
        return len(array)

    def __getitem__(self, rows: slice | Ints | Bools) -> "Perturbations":
        return Perturbations(
            None if self.masks is None else self.masks[rows],
            None if self.quantiles is None else self.quantiles[rows],
            None if self.shifts is None else self.shifts[rows],
        )


@dataclass(frozen=True, slots=True)
class Block:
    """Rows of a sample that a larger budget only ever extends, so that earlier outputs stay valid.

    Attributes:
        key: Names the block within its sample.
        perturbations: All of it so far.
        shared: Whether it gives the same inputs for every instance that has this key.
    """

    key: Hashable
    perturbations: Perturbations
    shared: bool = False

    def __len__(self) -> int:
        return len(self.perturbations)

    def first(self, rows: float) -> "Block":
        """Its start."""
        return Block(self.key, self.perturbations[: math.ceil(rows)], self.shared)
