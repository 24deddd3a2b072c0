"""One output of a model, averaged over features that are each turned off by a coin."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.exact.coins import Coins
from limette.exact.factors import Factors
from limette.exact.polynomial import summing, times
from limette.exact.tabulation import Tabulation

# So many numbers stay in the cache, and fewer points than this waste the work on indices.
_BLOCK_NUMBERS, _LEAST_POINTS = 1 << 17, 12
_VERTICES = 512
# From so many rows on, enough are alike that tables of them pay.
_TABULATED_ROWS = 24


@final
class Sum:
    """Without its constant. A *point* gives each factor a mean for on and for off, and coins.

    Attributes:
        degree: The most features that act together.
    """

    def __init__(self, factors: Factors, column: int) -> None:
        self._factors, self._column = factors, column
        self._polynomial = factors.polynomial(column)
        self.degree = self._polynomial.degree
        self._owners = factors.owners.clip(0)  # The constant factor has no step, so any will do.
        self._by_feature = summing(self._owners, factors.features)

    @property
    def mean(self) -> float:
        """Where every feature is drawn from the data."""
        return self._at_means[0]

    def pull(self, feature: int, level: int) -> float:
        """How far one level of a feature moves that mean."""
        factors = self._factors
        own, counts = factors.owners == feature, factors.counts[feature]
        excess = (
            factors.totals(feature, slice(level, level + 1)) - counts[level] * factors.means[own]
        )
        return float(self._at_means[1][own] @ excess / counts.sum())

    @property
    def joint_features(self) -> Ints:
        """Those that may act together with another."""
        return np.unique(self._factors.owners[1:]) if self.degree > 1 else np.zeros(0, np.intp)

    def at(self, tested: NDArray[Any]) -> Floats:
        """At some rows, given as `Factors.at` gives them."""
        own = tested[: len(self._owners)]
        evaluate = self._polynomial.at_vertices if own.dtype == bool else self._polynomial.values
        blocks = range(0, own.shape[1], _VERTICES)
        return np.concatenate([evaluate(own[:, start : start + _VERTICES]) for start in blocks])

    def gradient(self, factors: Floats) -> tuple[float, Floats]:
        """The value where the factors have these means, and its derivative by each."""
        values, derivatives = self._polynomial.gradient(factors[:, None])
        return float(values[0]), derivatives[:, 0]

    def slopes(
        self, on: NDArray[Any], off: NDArray[Any], chances: NDArray[Any], rows: Ints
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """The mean at some points, and (features, points): its slope by each feature's chance.

        `on` and `off` are (factors, rows), or one column for all. `chances` are (features, points),
        and `rows` has each point's row.
        """
        means, slopes = [], []
        for factors, steps in self._points(on, off, chances, rows):
            values, derivatives = self._polynomial.gradient(factors)
            steps *= derivatives
            means.append(values)
            slopes.append(times(self._by_feature, steps))
        return np.concatenate(means), np.hstack(slopes)

    def around_rows(
        self, tested: NDArray[Any], coins: Callable[[int], Coins] | None, off: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Under `"values"`, for each row: E[f], Cov(off, f), and the means at (points, features).

        `coins` gives the law for each degree. Without it, the first two are zero.
        """
        count, d = tested.shape[1], off.shape[1]
        if count >= _TABULATED_ROWS and self._tabulation is not None:
            return self._tabulation.around_rows(tested, coins, off)
        on, drawn = tested[: len(self._owners)], self._factors.means[:, None]
        points = self._points(on, drawn, np.tile(off.T, count), np.arange(count).repeat(len(off)))
        at_points = np.concatenate([self._polynomial.values(factors) for factors, _ in points])
        if coins is None:
            return np.zeros(count), np.zeros((count, d)), at_points.reshape(count, -1)
        rule = coins(self.degree + 1)
        chances = np.tile(rule.chances, (d, count))
        means, slopes = self.slopes(on, drawn, chances, np.arange(count).repeat(len(rule.chances)))
        mean, shared = rule.of_means() @ means.reshape(count, -1).T
        singles = (slopes.reshape(d, count, -1) * rule.of_slopes()).sum(axis=-1) + shared
        return mean, singles.T, at_points.reshape(count, -1)

    @cached_property
    def _at_means(self) -> tuple[float, Floats]:
        return self.gradient(self._factors.means)

    @cached_property
    def _tabulation(self) -> Tabulation | None:
        return self._factors.tabulation(self._column)

    def _points(
        self, on: NDArray[Any], off: NDArray[Any], chances: NDArray[Any], rows: Ints
    ) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
        """In blocks: the factors' means, and what turning each off adds."""
        size = max(_LEAST_POINTS, _BLOCK_NUMBERS // self._polynomial.size)
        for start in range(0, len(rows), size):
            some = rows[start : start + size]
            kept = on.take(some, 1)
            steps = (off if off.shape[1] == 1 else off.take(some, 1)) - kept
            factors = steps * chances[:, start : start + size].take(self._owners, 0)
            factors += kept
            yield factors, steps
