"""Shapley's kernel: the law of its masks, and the covariance that its constraint leaves.

The surrogate must meet the model at both ends: with no feature off, and with all of them off. That
fixes the sum of the weights, and least squares only decides how they differ from each other.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints, sum_columns
from limette.sampling.laws import CountLaw


class ShapleyLaw(CountLaw):
    """The masks with k of d features off weigh 1 / (k (d − k)) together.

    The two ends are constraints, so no weight of theirs changes the fit. Each gets that of the
    heaviest other mask, so that fidelity, the control variate and repeated calls count them too.
    """

    def __init__(self, features: int) -> None:
        counts = np.arange(features + 1.0)
        products = counts * (features - counts)
        products[[0, -1]] = max(features * (features - 1), 1)
        super().__init__(-np.log(products))

    def leverage(self) -> Floats:
        counts = np.arange(self.features + 1)
        return np.asarray(1 + counts * (1 - counts / self.features) / self.covariance.diagonal[0])


@dataclass(frozen=True, eq=False)
class ContrastCovariance:
    """A count law's covariance on the vectors that sum to zero, where it is a multiple of I.

    Attributes:
        diagonal: That multiple for the features in the fit, of which there is at least one, and
            zero for the others.
    """

    diagonal: Floats

    @cached_property
    def even_shares(self) -> Floats:
        """One unit, split evenly among the features in the fit."""
        return np.asarray((self.diagonal > 0) / np.count_nonzero(self.diagonal))

    @cached_property
    def _precision(self) -> Floats:
        return np.asarray((self.diagonal > 0) / self.diagonal.max())

    def times(self, vector: Floats) -> Floats:
        return np.asarray(self.diagonal * (vector - vector @ self.even_shares))

    def solve(self, vectors: Floats) -> Floats:
        means = np.asarray(vectors @ self.even_shares)[..., None]
        return np.asarray(self._precision * (vectors - means))

    def restrict(self, features: Ints) -> "ContrastCovariance":
        return ContrastCovariance(self.diagonal * np.isin(np.arange(len(self.diagonal)), features))

    def dense(self, features: Ints) -> Floats:
        variances = self.diagonal[features]
        return np.asarray(np.diag(variances) - np.outer(variances, self.even_shares[features]))

    def leverage(self, off: NDArray[Any], mean: Floats) -> Floats:
        share = sum_columns(off, self.even_shares)
        return np.asarray(1 + share * (1 - share) * self._precision.sum())

    def gains(self, off: NDArray[Any], mean: Floats, blocks: list[Ints]) -> Iterator[Floats]:
        share = sum_columns(off, self.even_shares)
        return ((off.T[some] - share) * self._precision[some, None] for some in blocks)

    def candidates(self, moments: Floats, reach: int) -> Ints:
        return np.flatnonzero(self.diagonal > 0)
