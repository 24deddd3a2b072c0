"""The pairs of features that act together in a model, with their exact moments."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.exact.sums import Sum

_STEP = 1e-3


def joint_variances(own: Sum, states: tuple[NDArray[Any], Floats], chances: Floats) -> Floats:
    """(features, rows): roughly, the variance of the pairs that each feature is in.

    A small step in every chance at once moves a feature's slope by all its pairs together.
    """
    d, count = chances.shape
    rng = np.random.default_rng(0)
    # Uneven, so that equal pairs do not cancel.
    direction = rng.choice([-_STEP, _STEP], (d, 1)) * rng.uniform(0.7, 1.3, (d, 1))
    spreads = np.sqrt(chances * (1 - chances))
    points = np.hstack([chances + direction * spreads, chances])
    moved, still = np.hsplit(own.slopes(*states, points, np.tile(np.arange(count), 2))[1], 2)
    return np.asarray((spreads * (moved - still) / _STEP) ** 2)


def joint_effects(
    own: Sum,
    states: tuple[NDArray[Any], Floats],
    coins: tuple[Floats, Floats],
    rounding: float,
    most: int,
    among: Ints | None = None,
) -> tuple[Ints, Floats]:
    """The strongest pairs around one row, and for each E[f × both are off].

    `states` and `coins` are as a `Fitter` gives them. `among` has the features that may come first.
    """
    (chances, weights), rows = coins, np.zeros(len(coins[1]), np.intp)
    slopes, variances = own.slopes(*states, chances, rows)[1], chances * (1 - chances)
    found: list[tuple[float, int, int, float]] = []
    for first in (own.joint_features if among is None else among).tolist():
        # With this feature off for certain, the others' slopes show what it changes.
        certain = chances.copy()
        certain[first] = 1
        means, given = own.slopes(*states, certain, rows)
        products = (chances * (means + (1 - chances) * given)) @ (weights * chances[first])
        joint = (variances * (given - slopes)) @ (weights * chances[first])
        spreads = np.sqrt(variances @ (weights * variances[first]))
        seconds = first + 1 + np.flatnonzero((np.abs(joint) > rounding * spreads**2)[first + 1 :])
        found += [(-abs(joint[j]) / spreads[j], first, j, products[j]) for j in seconds.tolist()]
    best = sorted(found)[:most]
    pairs = np.array([pair[1:3] for pair in best], np.intp).reshape(-1, 2)
    return pairs, np.array([pair[3] for pair in best])
