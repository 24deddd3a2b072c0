"""Choose the basis functions that the control variate is built from."""

import math

import numpy as np

from limette.arrays import Floats, Ints
from limette.sampling.cells import BasisFunctions, Coding, TrainingSet

# The most features that are fitted together.
MAX_FITTED = 2048
# Besides each feature's first function, the fit takes this many, or one a feature up to twice it.
_EXTRA_FUNCTIONS = 64
# Enough samples to tell which features deserve them.
_GLANCE = 1024
_SCREENING_ROUNDS = 6
_MAX_SCREENED = 512


def needs_screening(features: int, samples: int) -> bool:
    """Whether there are too many features to fit them all together."""
    return features > min(MAX_FITTED, 0.8 * samples)


def choose_basis(training: TrainingSet, values: Floats) -> BasisFunctions:
    """The functions worth fitting, given how many samples there are."""
    basis, coding = training.basis, training.coding
    if needs_screening(coding.codes.shape[1], len(values)):
        basis = basis[np.flatnonzero(np.isin(basis.owners, _screen(training, values)))]
    firsts = basis.firsts()
    room = len(firsts) + min(max(_EXTRA_FUNCTIONS, len(firsts)), 2 * _EXTRA_FUNCTIONS, len(values))
    if len(basis) <= room:
        return basis
    some = slice(_GLANCE)
    glance, weights = Coding(coding.codes[some], coding.counts[some]), training.weights[some]
    variances = glance.variances(basis, weights)
    scores = _scores(glance, basis, variances, weights, values[some])
    importance = 0.5 + np.bincount(basis.owners, np.maximum(scores**2 - 2, 0))[basis.owners]
    promise = importance * basis.priors * variances
    promise[firsts] = np.inf
    return basis[np.sort(np.argsort(-promise, kind="stable")[:room])]


def _scores(
    coding: Coding, basis: BasisFunctions, variances: Floats, weights: Floats, values: Floats
) -> Floats:
    """Each function's correlation with the values, as a z-score."""
    weighted = weights * (values - weights @ values / weights.sum())
    noise = np.maximum(variances, 1e-9) * (weighted @ weighted)
    return np.asarray(coding.correlate(basis, weighted) / np.sqrt(noise + 1e-300))


def _screen(training: TrainingSet, values: Floats) -> Ints:
    """Features that stand out of the noise, found stage by stage in what the others leave."""
    basis, coding, weights = training.basis, training.coding, training.weights
    threshold = math.sqrt(2 * math.log(len(basis) + 1))
    room = min(len(values) // 4, _MAX_SCREENED)
    variances, roots = coding.variances(basis, weights), np.sqrt(weights)
    chosen = np.zeros(0, dtype=np.intp)
    for _ in range(_SCREENING_ROUNDS):
        # The count goes in too: all switches move with it, which says nothing of any one of them.
        matrix = coding.matrix(basis[chosen], spare=2)
        matrix[:, -2], matrix[:, -1] = 1, coding.counts
        residuals = values - matrix @ np.linalg.lstsq(matrix * roots[:, None], values * roots)[0]
        if np.ptp(residuals) <= 1e-9 * np.ptp(values):
            break
        scores = np.abs(_scores(coding, basis, variances, weights, residuals))
        scores[chosen] = 0
        best = np.argsort(-scores, kind="stable")[: room - len(chosen)]
        best = best[scores[best] > threshold]
        if not len(best):
            break
        chosen = np.union1d(chosen, best)
    return basis.owners[chosen]
