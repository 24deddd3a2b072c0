"""A law of masks as a mixture of independent coins, of which a few give its moments exactly.

Under one set of coins a model's mean is a polynomial in their chances, so this is quadrature.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import roots_legendre

from limette.arrays import Floats


class Coins(NamedTuple):
    """Each coin's chance of turning a feature off, and its weight in the mixture."""

    chances: Floats
    weights: Floats

    def of_slopes(self) -> Floats:
        """Cov(off, f) is the slope of f's mean by that feature's chance, summed with these ..."""
        return self.weights * self.chances * (1 - self.chances)

    def of_means(self) -> Floats:
        """... plus f's means, summed with the second row of these. The first gives E[f]."""
        centred = self.chances - self.weights @ self.chances
        return np.array([self.weights, self.weights * centred])


def kernel_coins(features: int, decay: float, degree: int) -> Coins:
    """Exact up to this degree, for a uniform count off under the kernel exp(−decay × count).

    A uniform count comes of a uniform chance. The kernel tilts each coin, and gives it a weight.
    """
    plain, kept = _uniform_coins(features), np.exp(-decay)
    totals = 1 - plain.chances + kept * plain.chances
    logs = features * np.log(totals)
    weights = plain.weights * np.exp(logs - logs.max())
    coins = Coins(kept * plain.chances / totals, weights / weights.sum())
    return coins if degree // 2 >= features // 2 else _gauss_rule(coins, degree // 2 + 1)


def shapley_coins(variance: float, degree: int) -> Coins:
    """Likewise for Shapley's law, whose mean of t (1 − t) is `variance`.

    Its density is in proportion to 1 / t (1 − t), and two coins that never vary make it finite.
    """
    chances, weights = _uniform_coins(max(degree - 2, 0))
    weights = variance * weights / (chances * (1 - chances))
    ends = np.full(2, (1 - weights.sum()) / 2)
    return Coins(np.append(chances, [0.0, 1.0]), np.append(weights, ends))


def _uniform_coins(degree: int) -> Coins:
    nodes, weights = roots_legendre(degree // 2 + 1)
    return Coins((nodes + 1) / 2, weights / 2)


def _gauss_rule(coins: Coins, count: int) -> Coins:
    """Fewer coins with the same first 2 × count moments, by Lanczos' method."""
    unit = coins.weights @ coins.chances
    places, basis = coins.chances / unit, np.sqrt(coins.weights)[None]
    while len(basis) < count:
        vector = places * basis[-1]
        for _ in range(2):  # Once more, for what rounding leaves.
            vector -= basis @ vector @ basis
        basis = np.vstack([basis, vector / np.linalg.norm(vector)])
    nodes, vectors = np.linalg.eigh(basis * places @ basis.T)
    return Coins(unit * nodes, vectors[0] ** 2)
