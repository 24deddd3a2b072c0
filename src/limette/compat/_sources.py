"""The distributions that `lime` draws a column from, as the engine's marginals."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from limette.arrays import Floats, Ints
from limette.errors import LimetteError
from limette.neighborhoods.tabular.cells import loose_key
from limette.sampling.table.marginal import Marginal

# A numeric column is drawn from a table of about this many equally likely values.
_NUMBERS = 1 << 12
# A category's share is kept to one part in this many.
_CATEGORY_GRAIN = 1 << 24


def truncated_normal(quantiles: Floats, low: Any, high: Any, mean: Any, deviation: Any) -> Floats:
    """Values of a normal that is cut off at `low` and `high`. With no spread it is its mean."""
    from scipy.special import ndtr, ndtri

    unit = np.where(deviation > 0, deviation, 1)
    first, last = ndtr((low - mean) / unit), ndtr((high - mean) / unit)
    shares = np.clip(first + quantiles * (last - first), 1e-300, 1 - 1e-16)
    return np.asarray(np.clip(mean + deviation * ndtri(shares), low, high))


def normals_of(statistics: Sequence[Any], bins: Floats) -> Floats:
    """A row for each of the bins, from the lists of all bins' lows, highs, means and deviations."""
    if any(len(numbers) <= bins.max(initial=-1) for numbers in statistics):
        raise LimetteError(
            f"A column has a bin number {bins.max():g} with no statistics. Give mins, maxs, means "
            "and stds an entry for every bin of every column."
        )
    places = bins.astype(np.intp)
    return np.stack([np.asarray(numbers, dtype=float)[places] for numbers in statistics], axis=-1)


@dataclass(frozen=True, eq=False)
class Source:
    """One column's distribution.

    Attributes:
        marginal: For the designs.
        levels: The category, or the discretizer's number, of each of its bins. NaN comes last.
        values: What the model is sent for each of its distinct values.
    """

    marginal: Marginal
    levels: Floats
    values: Floats

    @classmethod
    def of_categories(cls, levels: Floats, shares: Floats) -> Self:
        """Each level is sent as it is."""
        counts = _counts(shares, _CATEGORY_GRAIN)
        bins = np.arange(len(levels))
        return cls(Marginal(counts, np.full(len(levels), np.nan), bins), levels, levels)

    @classmethod
    def of_normals(cls, levels: Floats, shares: Floats, normals: Floats) -> Self:
        """`normals` has a row of low, high, mean and deviation for each level that is not NaN."""
        sizes = _counts(shares, _NUMBERS)
        finite, missing = sizes[: len(normals)], sizes[len(normals) :]
        bins = np.repeat(np.arange(len(finite)), finite)
        ranks = np.arange(len(bins)) - (np.cumsum(finite) - finite)[bins]
        values = truncated_normal((ranks + 0.5) / finite[bins], *normals[bins].T)
        # A marginal lists each value once, and a bin without spread has only one.
        firsts = np.flatnonzero((ranks == 0) | (np.diff(values, prepend=0) != 0))
        repeats, values, bins = np.diff(firsts, append=len(bins)), values[firsts], bins[firsts]
        gap = np.full(len(missing), np.nan)
        marginal = Marginal(
            np.concatenate([repeats, missing]),
            np.concatenate([np.maximum.accumulate(values), gap]),
            np.concatenate([bins, np.full(len(missing), len(finite))]),
        )
        return cls(marginal, levels, np.concatenate([values, gap]))

    @cached_property
    def _table(self) -> Ints:
        return np.repeat(np.arange(len(self.values)), self.marginal.counts)

    @cached_property
    def _bins(self) -> dict[Hashable, int]:
        return {loose_key(level): place for place, level in enumerate(self.levels.tolist())}

    def bin_of(self, level: float) -> int:
        """-1 for a level that is never drawn."""
        return self._bins.get(loose_key(float(level)), -1)

    def positions(self, quantiles: Floats) -> Ints:
        """Among the distinct values."""
        observations = (quantiles * self.marginal.total).astype(np.intp)
        if self.marginal.total == len(self.values):
            return observations
        if self.marginal.total <= 2 * _NUMBERS:
            return self._table[observations]
        return np.cumsum(self.marginal.counts).searchsorted(observations, side="right")


def _counts(shares: Floats, total: int) -> Ints:
    return np.asarray(np.maximum(np.rint(shares / shares.sum() * total), 1), np.intp)


# For features that are not drawn from a distribution, but shifted.
UNUSED = Source.of_categories(np.zeros(1), np.ones(1))
