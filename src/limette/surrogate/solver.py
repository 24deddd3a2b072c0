"""The weighted least-squares problem on chosen features and pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints, row_blocks, sum_columns
from limette.sampling.covariance import Covariance
from limette.sampling.laws import EmpiricalLaw, Law, join_sets
from limette.surrogate.estimator import Estimator, cross_covariance
from limette.surrogate.intervals import intervals
from limette.surrogate.selection import Selection, along_path, highest_weights

NO_PAIRS: Ints = np.zeros((0, 2), dtype=np.intp)
# A row with less slack than this is fitted by itself alone.
_NO_SLACK = 1e-9


@dataclass(frozen=True, eq=False)
class Surrogate:
    """mean + Σ slopes × (off − its mean) + Σ strengths × (product − its mean).

    Attributes:
        law: Of the masks.
        covariance: Of the features, with zeros for those that are left out.
        mean: The model's mean.
        slopes: (d,), what switching each feature off adds: the negative of its weight.
        pairs: (p, 2).
        strengths: (p,), the pairs' weights.
        through: (p, d), the regression of each pair's product on the features.
        pair_inverse: (p, p), the inverse covariance of what that leaves.
        explained: The surrogate's variance.
    """

    law: Law
    covariance: Covariance
    mean: float
    slopes: Floats
    pairs: Ints
    strengths: Floats
    through: Floats
    pair_inverse: Floats
    explained: float

    @property
    def at_instance(self) -> float:
        """The surrogate where nothing is off."""
        paired = self.strengths @ self.law.moment(self.pairs) if len(self.pairs) else 0
        return float(self.mean - self.slopes @ self.law.mean - paired)


@dataclass(frozen=True, eq=False)
class Solution(Surrogate):
    """A surrogate whose moments came from `estimator`, and so have errors."""

    estimator: Estimator

    def products(self, off: NDArray[Any]) -> NDArray[Any]:
        """Each pair's column."""
        return np.asarray(off[:, self.pairs[:, 0]] * off[:, self.pairs[:, 1]])

    def predict(self, rows: slice = slice(None)) -> Floats:
        """The surrogate at rows of the sample."""
        off = self.estimator.sample.off[rows]
        predictions = self.at_instance + sum_columns(off, self.slopes)
        return predictions + self.products(off) @ self.strengths if len(self.pairs) else predictions

    @cached_property
    def leverage(self) -> Floats:
        """How much of each row's own residual the surrogate has taken up."""
        sample = self.estimator.sample
        distances = self.covariance.leverage(sample.off, sample.law.mean) + len(self.pairs)
        return np.asarray(sample.weights * sample.exclusion * distances)

    @cached_property
    def residuals(self) -> Floats:
        """At each row, what its having been drawn puts into the weights."""
        estimator = self.estimator
        if not isinstance(estimator.sample.law, EmpiricalLaw):
            return estimator.residuals
        # The sample's own covariance makes the linear part exact, so only the misses count: each
        # as if its row were left out. Where the others say nothing of a row, take their mean.
        misses, slack = estimator.values - self.predict(), 1 - self.leverage
        return np.where(
            slack > _NO_SLACK, misses / np.maximum(slack, _NO_SLACK), estimator.residuals
        )

    def _gains(self, features: Ints) -> Iterator[Floats]:
        """In blocks, what a unit of weighted output at each row adds to each feature's slope.

        The pairs' strengths come last.
        """
        sample = self.estimator.sample
        off, mean = sample.off, sample.law.mean
        paired = np.zeros((0, len(off)))
        if len(self.pairs):
            left = self.products(off) - sample.law.moment(self.pairs)
            left -= sum_columns(off, self.through.T) - self.through @ mean
            paired = self.pair_inverse @ left.T
        blocks = [features[block] for block in row_blocks(len(features), len(off))]
        for some, gains in zip(blocks, self.covariance.gains(off, mean, blocks), strict=True):
            if len(self.pairs):
                gains -= self.through.T[some] @ paired
            yield gains
        if len(self.pairs):
            yield paired

    def errors(self, features: Ints) -> tuple[Floats, Floats]:
        """Standard errors and 95% half-widths: of these features' weights, then of the pairs'."""
        count = len(features) + len(self.pairs)
        if not (count and self.estimator.is_sampled):
            return np.zeros(count), np.zeros(count)
        return intervals(self.estimator, self.residuals, self._gains(features))

    def select(self, moments: Floats, count: int, method: Selection | None) -> Ints:
        """The features to show, given the model's covariance with each."""
        if method is None or method == "highest_weights" or count == len(moments):
            return highest_weights(self.slopes, count)
        return along_path(self.covariance, moments, count, method)


def solve(
    estimator: Estimator,
    moments: tuple[float, Floats, Floats],
    features: Ints | None = None,
    pairs: Ints = NO_PAIRS,
) -> Solution:
    """Minimise the weighted squared error over these features (None for all) and pairs."""
    law = estimator.sample.law
    covariance: Covariance = (
        law.covariance if features is None else law.covariance.restrict(features)
    )
    constant = estimator.sample.constant
    if constant is not None and constant.any():
        covariance = covariance.restrict(np.flatnonzero(~constant))
    return Solution(**vars(least_squares(law, covariance, moments, pairs)), estimator=estimator)


def least_squares(
    law: Law, covariance: Covariance, moments: tuple[float, Floats, Floats], pairs: Ints
) -> Surrogate:
    """From the model's mean, and its covariances with the features and with the pairs."""
    mean, singles, doubles = moments
    slopes = covariance.solve(singles)
    through, strengths = np.zeros((0, law.features)), np.zeros(0)
    inverse: NDArray[Any] = np.zeros((0, 0))
    if len(pairs):
        cross, means = cross_covariance(law, pairs), law.moment(pairs)
        through = covariance.solve(cross)
        among = law.moment(join_sets(pairs, pairs)) - np.outer(means, means)
        inverse = np.linalg.pinv(among - through @ cross.T, hermitian=True)
        strengths = inverse @ (doubles - through @ singles)
        slopes -= strengths @ through
    explained = float(slopes @ singles + strengths @ doubles)
    return Surrogate(law, covariance, mean, slopes, pairs, strengths, through, inverse, explained)
