"""The least-squares problem whose surrogate must meet the model at both ends."""

from dataclasses import dataclass

import numpy as np

from limette.arrays import Floats, Ints
from limette.errors import LimetteError
from limette.sampling.covariance import StructuredCovariance
from limette.sampling.laws import Law
from limette.sampling.shapley import ContrastCovariance
from limette.surrogate.ends import Ends
from limette.surrogate.estimator import Estimator
from limette.surrogate.selection import Selection, highest_weights
from limette.surrogate.solver import NO_PAIRS, Solution


@dataclass(frozen=True, eq=False)
class ConstrainedSolution(Solution):
    """Its `mean` is the surrogate's own, and `explained` the model's variance less the miss.

    Attributes:
        ends: In the estimator's units.
    """

    covariance: ContrastCovariance
    ends: Ends

    def errors(self, features: Ints) -> tuple[Floats, Floats]:
        """As for any solution, with each weight's even share of the error in the ends."""
        errors, widths = super().errors(features)
        shares = self.covariance.even_shares[features]
        return (
            np.hypot(errors, shares * self.ends.error),
            np.hypot(widths, shares * self.ends.width),
        )

    def select(self, moments: Floats, count: int, method: Selection | None) -> Ints:
        """The largest, by any method: no feature here can stand in for another."""
        return highest_weights(self.slopes, count)


def solve_between(
    ends: Ends,
    estimator: Estimator,
    moments: tuple[float, Floats, Floats],
    features: Ints | None = None,
    pairs: Ints = NO_PAIRS,
) -> Solution:
    """As `solve`, where the slopes must lead from one end to the other."""
    if len(pairs):
        raise no_pairs()
    law, constant = estimator.sample.law, estimator.sample.constant
    mean, singles, _ = moments
    covariance = ContrastCovariance(law.covariance.diagonal)
    if features is not None:
        covariance = covariance.restrict(features)
    # A random model's ends can differ though no feature varies, and some must make up for that.
    if constant is not None and covariance.diagonal[~constant].any():
        covariance = covariance.restrict(np.flatnonzero(~constant))
    slopes, explained = meet_ends(law, covariance, (mean, singles), ends.instance, ends.baseline)
    return ConstrainedSolution(
        law=law,
        estimator=estimator,
        covariance=covariance,
        mean=ends.instance + float(slopes @ law.mean),
        slopes=slopes,
        pairs=NO_PAIRS,
        strengths=np.zeros(0),
        through=np.zeros((0, law.features)),
        pair_inverse=np.zeros((0, 0)),
        explained=float(explained),
        ends=ends,
    )


def meet_ends(
    law: Law,
    contrasts: ContrastCovariance,
    moments: tuple[Floats | float, Floats],
    instance: Floats | float,
    baseline: float,
) -> tuple[Floats, Floats]:
    """The slopes, and `explained`. With a row of moments for each instance, it serves many."""
    (mean, singles), covariance = moments, law.covariance
    assert isinstance(covariance, StructuredCovariance)
    gaps = np.asarray(baseline - instance)[..., None]
    slopes = contrasts.solve(singles) + contrasts.even_shares * gaps
    # Unlike a free fit's, these misses neither average zero nor are uncorrelated with the fit.
    variance = slopes**2 @ covariance.diagonal + covariance.common * slopes.sum(axis=-1) ** 2
    bias = mean - instance - slopes @ law.mean
    return slopes, 2 * (slopes * singles).sum(axis=-1) - variance - bias**2


def no_pairs() -> LimetteError:
    """The error for pair terms under Shapley's kernel."""
    return LimetteError(
        'interactions does not go with kernel="shapley": a Shapley value already holds its share '
        "of every pair, so pairs would be counted twice. Leave out one of the two."
    )
