"""The error in a weight: from which rows were drawn, and from a random model's noise."""

from collections.abc import Iterable

import numpy as np

from limette.arrays import Floats
from limette.surrogate.estimator import Estimator

Z = 1.959964
# By Edgeworth's expansion, skewness moves a studentised mean's 97.5% point by this many times it.
_PER_SKEWNESS = (2 * Z**2 + 1) / 6


def student_quantile(freedom: Floats) -> Floats:
    """The 97.5% point of Student's t, by its expansion in 1 / freedom."""
    return np.asarray(np.polyval([1.590, 2.556, 2.822, 2.372, Z], 1 / freedom))


def intervals(
    estimator: Estimator, residuals: Floats, blocks: Iterable[Floats]
) -> tuple[Floats, Floats]:
    """The standard error and 95% half-width of Σ weight × gain × value, for each row of gains."""
    weights = estimator.sample.weights
    typical = float(weights[1:] @ residuals[1:] ** 2 / weights[1:].sum())
    variances, unsteadiness, cubes, usual_influence = np.concatenate(
        [_spread(estimator, residuals, gains * weights, typical) for gains in blocks], axis=1
    )
    freedom = np.maximum(2 * variances**2 / (unsteadiness + 1e-300), 2)
    errors = np.sqrt(variances)
    # A perfect fit to the rows that were drawn does not show that the next would have fitted.
    least = usual_influence * estimator.typical_deviation
    lean = _PER_SKEWNESS * np.abs(cubes) / (variances + 1e-300)
    widths = errors * student_quantile(freedom) + lean
    return np.maximum(errors, least / Z), np.maximum(widths, least)


def _spread(estimator: Estimator, residuals: Floats, influence: Floats, typical: float) -> Floats:
    """For each weight: the variance, its variance, the third moment, and the usual influence."""
    sample, noise = estimator.sample, estimator.noise
    variances, unsteadiness = np.zeros((2, len(influence)))
    if noise is not None:
        # A row that was drawn by chance shows its noise in its residual. The others do not.
        terms = influence**2 * ((1 - sample.exclusion) * noise.variances)
        variances = terms.sum(axis=1)
        unsteadiness = 2 * (terms**2 @ (1 / noise.calls) + variances**2 / noise.freedom)
    influence *= np.sqrt(sample.exclusion)
    terms = influence * residuals
    second = np.flatnonzero(sample.partners < np.arange(len(sample.partners)))
    if len(second):
        terms[:, second - 1] += terms[:, second]
        terms[:, second] = 0
    cubes = np.einsum("ij,ij,ij->i", terms, terms, terms)
    terms *= terms
    influence *= influence
    # One more row guards a weight that rests on a few: as large as the largest, or with a typical
    # residual at the most influential row, where those seen happen to be small.
    guard = np.maximum(terms.max(axis=1), influence.max(axis=1) * typical)
    variances += terms.sum(axis=1) + guard
    unsteadiness += np.einsum("ij,ij->i", terms, terms) + guard**2
    return np.stack([variances, unsteadiness, cubes, np.sqrt(influence.mean(axis=1))])
