"""Find the pairs of features that add most to the surrogate."""

from collections.abc import Callable
from statistics import NormalDist
from typing import TypeVar

import numpy as np

from limette.arrays import Ints
from limette.surrogate.control.products import strongest_products
from limette.surrogate.control.screening import MAX_FITTED
from limette.surrogate.intervals import Z
from limette.surrogate.selection import highest_weights
from limette.surrogate.solver import NO_PAIRS, Solution, Surrogate, solve

_S = TypeVar("_S", bound=Surrogate)

# A pair must be this many half-widths from zero: it is the best of many.
_CLEAR = 1.5
# For a random model, the chance that its noise alone passes for any pair.
_FALSE_PAIR = 0.005
# And it must explain this share of the outputs' variance.
_NEGLIGIBLE = 1e-9


def choose_pairs(singles: Solution, count: int) -> Ints:
    """Up to `count` pairs, added one at a time while each is clear of the noise."""
    estimator = singles.estimator
    candidates = _candidates(singles, candidates_for(count))
    if not len(candidates):
        return NO_PAIRS
    mean, first, second = estimator.covariances(candidates)
    floor = _NEGLIGIBLE * estimator.values.var()
    clear = _CLEAR
    if estimator.noise is not None:
        d = estimator.sample.law.features
        clear = max(clear, NormalDist().inv_cdf(1 - _FALSE_PAIR / (d * (d - 1))) / Z)

    def fit(chosen: list[int]) -> Solution:
        return solve(estimator, (mean, first, second[chosen]), None, candidates[chosen])

    def is_clear(trial: Solution) -> bool:
        return bool(abs(trial.strengths[-1]) > clear * trial.errors(NO_PAIRS[:, 0])[1][-1])

    return candidates[add_pairs(fit, len(candidates), count, floor, is_clear)]


def candidates_for(count: int) -> int:
    """Among how many pairs to choose so many."""
    return 24 + 2 * count


def add_pairs(
    fit: Callable[[list[int]], _S],
    candidates: int,
    count: int,
    floor: float,
    is_clear: Callable[[_S], bool],
) -> list[int]:
    """Forward selection. `fit` gives the surrogate with some candidates, the newest last."""
    chosen: list[int] = []
    best = fit(chosen)
    for _ in range(min(count, candidates)):
        trials = {
            index: fit([*chosen, index]) for index in range(candidates) if index not in chosen
        }
        for index in sorted(trials, key=lambda index: -trials[index].explained):
            if trials[index].explained - best.explained <= floor:
                return chosen
            if is_clear(trials[index]):
                best, chosen = trials[index], [*chosen, index]
                break
        else:
            break
    return chosen


def _candidates(singles: Solution, limit: int) -> Ints:
    """The pairs whose products best follow what the single features leave."""
    estimator = singles.estimator
    sample = estimator.sample
    varying = np.flatnonzero(singles.covariance.diagonal > 0)
    features = np.sort(varying[highest_weights(singles.slopes[varying], MAX_FITTED)])
    columns = sample.off[:, features].astype(np.float32)
    if len(sample.law.count_weights) > 1 and len(features) > 16:
        # Any two features are off together when the count is high, which makes them no pair.
        columns -= sample.off.mean(axis=1, dtype=np.float32)[:, None]
    else:
        columns -= sample.law.mean[features].astype(np.float32)
    # Where values are drawn, the control variate can take out much of their noise.
    values = (
        estimator.mask_means(slice(None)) + estimator.beyond_mask_means
        if sample.replicate_weights is not None
        else estimator.values
    )
    misses = values - singles.predict()
    found = strongest_products(columns, features, sample.weights * misses, limit, 0.0)
    return features[found]
