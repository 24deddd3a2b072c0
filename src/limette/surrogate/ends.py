"""The model's output at the two ends that Shapley's surrogate must meet, and the error in them."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from limette.arrays import Floats
from limette.sampling.cache import Cache
from limette.sampling.sample import Baseline, WeightedSample
from limette.surrogate.control.learning import learn_control
from limette.surrogate.estimator import Estimator
from limette.surrogate.intervals import intervals, student_quantile
from limette.surrogate.noise import Noise
from limette.surrogate.solver import NO_PAIRS


@dataclass(frozen=True, slots=True)
class Ends:
    """The two outputs, whose difference the weights must add up to.

    Attributes:
        instance: With no feature off.
        baseline: With every feature off.
        error: The standard error of their difference.
        width: Half the width of its 95% interval.
    """

    instance: float
    baseline: float
    error: float
    width: float

    @classmethod
    def of(
        cls,
        baseline: Baseline,
        values: Floats,
        *,
        probabilities: bool,
        noise: Noise | None,
        cache: Cache | None,
        key: Hashable,
    ) -> "Ends":
        """From the values at a sample's rows. The options are those of `fit_surrogate`."""
        own, draws = values[baseline.rows], baseline.draws
        if draws is None:
            mean, error, width = float(own[0]), 0.0, 0.0
            repeated = [0, baseline.rows.start]
        else:
            estimate = partial(_mean_of, draws, own, probabilities)
            shared_as = (draws.blocks[0].key, key, probabilities)
            mean, error, width = estimate() if cache is None else cache.get(shared_as, estimate)
            repeated = [0]  # The draws show their noise in their own spread.
        ends = cls(float(values[0]), mean, error, width)
        if noise is None:
            return ends
        # By Satterthwaite's rule, in shares of the variance so that no unit overflows.
        variance = float(noise.variances[repeated].sum())
        shares = noise.variances[repeated] / (variance or 1)
        freedom = 1 / (shares**2 @ (1 / noise.calls[repeated]) + 1 / noise.freedom)
        reach = float(student_quantile(np.maximum(freedom, 2))) * variance**0.5
        return replace(
            ends, error=float(np.hypot(error, variance**0.5)), width=float(np.hypot(width, reach))
        )

    def in_units(self, origin: float, unit: float) -> "Ends":
        """As (value − origin) / unit."""
        instance, baseline = (self.instance - origin) / unit, (self.baseline - origin) / unit
        return Ends(instance, baseline, self.error / unit, self.width / unit)

    def close(self, weights: Floats) -> Floats:
        """The weights, with what rounding has left of the difference added to the largest."""
        closed = weights.copy()
        closed[np.abs(weights).argmax()] += self.instance - self.baseline - weights.sum()
        return closed


def _mean_of(
    draws: WeightedSample, values: Floats, probabilities: bool
) -> tuple[float, float, float]:
    """The model's mean, its standard error and its half-width, from nothing but these draws."""
    if not (unit := float(np.ptp(values))):
        return float(values[0]), 0.0, 0.0
    origin = float(draws.weights @ values)
    standard, control = (values - origin) / unit, None
    if draws.training is not None:
        given = values if probabilities else None
        control = learn_control(draws.training, standard, probabilities=given, all_pairs=False)
    estimator = Estimator.of(draws, standard, control, None)
    errors, widths = intervals(estimator, estimator.residuals, [np.ones((1, len(values)))])
    mean = origin + unit * float(estimator.covariances(NO_PAIRS)[0])
    if probabilities:  # A control variate knows no bounds.
        mean = min(max(mean, 0.0), 1.0)
    return mean, unit * float(errors[0]), unit * float(widths[0])
