"""Find products of two features' functions that follow what an additive fit leaves."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.sampling.cells import BasisFunctions, Coding, TrainingSet
from limette.surrogate.control.screening import MAX_FITTED

_LEADING_FEATURES = 24
_MAX_PRODUCTS = 48


@dataclass(frozen=True, slots=True, eq=False)
class Products:
    """The two factors of each product."""

    left: BasisFunctions
    right: BasisFunctions

    def __len__(self) -> int:
        return len(self.left)

    def matrix(self, coding: Coding, dtype: type = float) -> NDArray[Any]:
        """Each product at each sample."""
        return np.asarray(coding.matrix(self.left, 0, dtype) * coding.matrix(self.right, 0, dtype))


def strongest_products(
    columns: NDArray[np.float32], owners: Ints, residuals: Floats, limit: int, threshold: float
) -> Ints:
    """(p, 2): the products of two features' centred columns that best follow `residuals`.

    `residuals` are weighted ones. A product counts when its z-score passes `threshold`.
    """
    scaled = columns * (residuals / (np.abs(residuals).max() or 1)).astype(np.float32)[:, None]
    sums = columns.T @ scaled
    spread = np.square(columns).T @ np.square(scaled, out=scaled)
    scores = np.abs(sums) / np.sqrt(spread + 1e-30)
    first, second = np.nonzero(np.triu((scores > threshold) & (owners[:, None] != owners), 1))
    best = np.argsort(-scores[first, second], kind="stable")[:limit]
    return np.column_stack([first[best], second[best]])


def find_products(
    training: TrainingSet, effects: Floats, residuals: Floats, *, everywhere: bool
) -> Products:
    """Products that are clear of the noise, among the leading features or `everywhere`."""
    coding, weights = training.coding, training.weights / training.weights.sum()
    fitted = BasisFunctions(np.arange(len(effects)), effects, np.ones(len(effects)))
    sizes = np.abs(effects[:, 1]) if coding.is_switches else coding.variances(fitted, weights)
    order = np.argsort(-sizes, kind="stable")
    leading = np.sort(order[:_LEADING_FEATURES])
    # A feature that acts only with another has no fitted effect to go by, so take its first.
    firsts = training.basis[training.basis.firsts()]
    factors = firsts[
        np.flatnonzero(np.isin(firsts.owners, order[:MAX_FITTED] if everywhere else leading))
    ]
    if not coding.is_switches:
        factors += fitted[leading]

    columns = coding.matrix(factors, dtype=np.float32)
    means = weights.astype(np.float32) @ columns
    columns -= means
    deviations = np.sqrt(weights.astype(np.float32) @ columns**2)
    deviations[deviations < 1e-6] = np.inf
    columns /= 2 * deviations
    table = (factors.table - means[:, None]) / (2 * deviations[:, None])
    factors = BasisFunctions(factors.owners, table, factors.priors)

    first, second = strongest_products(
        columns,
        factors.owners,
        weights * (residuals - weights @ residuals),
        min(_MAX_PRODUCTS, len(weights) // 16),
        math.sqrt(2 * math.log(len(factors) ** 2 / 2 + 1)),
    ).T
    return Products(factors[first], factors[second])
