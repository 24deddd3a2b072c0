"""How well the surrogate follows the model on samples that it was not fitted to."""

import math

from limette.arrays import Floats, sum_rows
from limette.surrogate.solver import Solution

# Enough masks to average a smooth function over.
_MASKS = 768


def held_out_fidelity(solution: Solution) -> tuple[float, float]:
    """Weighted R², with each row's own influence on the surrogate taken back out; and its error."""
    replicates = solution.estimator.sample.replicate_weights
    unexplained, total, error = (
        _against_outputs(solution)
        if replicates is None
        else _against_mask_means(solution, replicates)
    )
    if total <= 0:
        return 0.0, 1.0
    # Rounded, so that an exact fit scores exactly 1.
    return round(1 - unexplained / total, 9), round(min(error / total, 1.0), 9)


def _against_outputs(solution: Solution) -> tuple[float, float, float]:
    """The unexplained and the total variance, and the total times their ratio's standard error."""
    estimator = solution.estimator
    sample, values = estimator.sample, estimator.values
    misses = values - solution.predict()
    if sample.exclusion.any():
        misses += solution.leverage * solution.residuals
    deviations = values - sample.weights @ values
    unexplained, total = float(sample.weights @ misses**2), float(sample.weights @ deviations**2)
    ratio = unexplained / total if total else 0.0
    variance = (sample.weights * (misses**2 - ratio * deviations**2)) ** 2 @ sample.exclusion
    if estimator.noise is not None:
        # Noise that repeats have measured is no part of the mean output.
        noises = sample.weights * (1 - sample.exclusion) * estimator.noise.variances
        variance += 4 * (sample.weights * (misses - ratio * deviations) ** 2) @ noises
        unexplained, total = max(unexplained - noises.sum(), 0.0), total - noises.sum()
    return float(unexplained), float(total), math.sqrt(variance)


def _against_mask_means(
    solution: Solution, replicate_weights: Floats
) -> tuple[float, float, float]:
    """As above, for the model's mean at each mask, as no mask can predict the values drawn.

    The miss is the control variate's, which is known, plus the mean residual at the mask. The
    product of two independent draws' residuals has the square of that mean as its expectation.
    """
    estimator = solution.estimator
    sample, residuals, some = estimator.sample, estimator.beyond_mask_means, slice(_MASKS)
    surrogate = solution.predict(some)
    known = estimator.mask_means(some) - surrogate

    def average(terms: Floats, weights: Floats) -> tuple[float, float]:
        """With its variance. The instance's share is exact; the other rows stand for the rest."""
        rest, shares = sample.weights[1:].sum(), weights[1:] / weights[1:].sum()
        mean = float(shares @ terms[1:])
        variance = rest**2 * (shares**2 @ (terms[1:] - mean) ** 2)
        return float(sample.weights[0] * terms[0] + rest * mean), float(variance)

    main, main_variance = average(known * (known + 2 * residuals[some]), sample.weights[some])
    rest, rest_variance = average(residuals * residuals[sample.partners], replicate_weights)

    # The weights' own noise is in both parts, and is no part of the model's variance.
    weighted = sample.weights * estimator.residuals
    noise = float(weighted @ (solution.leverage * estimator.residuals))
    correction = sum_rows(sample.off, weighted)
    own_influence = min(float(correction @ solution.covariance.solve(correction)), noise)
    unexplained = max(main + max(rest, 0.0) + 2 * own_influence, 0.0)
    total = solution.explained + unexplained - 2 * noise
    # Each pair of replicates gave its product twice. Noise also moves what the surrogate explains.
    variance = main_variance + 2 * rest_variance
    if total > 0:
        share = min(unexplained / total, 1.0)
        explained_variance = 4 * solution.explained * noise / (sample.law.features + 1)
        # Not scaled by 1 − share, which would trust a score more for having come out too low.
        variance += share**2 * max(explained_variance, 0.0)
    return unexplained, total, math.sqrt(variance)
