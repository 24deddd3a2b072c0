"""Masks for a model so costly that it gets about as many calls as it has features."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from limette.arrays import Bools, Floats, Ints
from limette.sampling.kernels import Kernel
from limette.sampling.laws import CountLaw, log_binomials
from limette.sampling.mask_sources import MaskSource, Source
from limette.sampling.masks import KEPT_DESIGNS, MaskDesign, image_design

# With more features, or after this many rows a feature, independent coins do as well.
_MOST_FEATURES, _ROWS_A_FEATURE = 128, 8
_STARTS = 8


@lru_cache(KEPT_DESIGNS)
def prompt_design(features: int, kernel: Kernel) -> MaskDesign:
    """Fair coins, weighted only if the kernel has been given a width."""
    if kernel.is_shapley:
        return image_design(features, kernel)
    nearness = 0 if kernel.width is None else kernel.cosine_log_weights(features, kernel.width)
    return OrthogonalDesign(CountLaw(log_binomials(features) + nearness), paired=False)


@dataclass(frozen=True, eq=False)
class OrthogonalDesign(MaskDesign):
    """No mask comes with its complement, which would halve the equations for the weights.

    But the instance's is always there, second: it shows what the model does with no feature.
    """

    def _draw(self, calls: int, seed: int, paired: bool) -> tuple[Bools, Ints, Floats]:
        d, (off, counts, _) = self.features, super()._draw(calls, seed, paired)
        off = np.insert(off[counts < d], 1, True, axis=0)[:calls]
        # The other masks are all alike in their chance of being among those drawn.
        included = np.full(d + 1, math.log(len(off) - 2) - math.log(2**d - 2))
        included[[0, -1]] = 0
        return off, off.sum(axis=1), included

    def _source(self, seed: int, paired: bool) -> tuple[Floats, Source]:
        coins = self._fair_coins()
        if self.features > _MOST_FEATURES:
            return coins, MaskSource(coins, seed)
        return coins, OrthogonalSource(self.features, seed)


class OrthogonalSource:
    """Each row is fair coins by itself, and undoes the correlations among the rows before it.

    So any number of first rows is near an orthogonal design, or an E(s²)-optimal one.
    """

    def __init__(self, features: int, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        # The first column is the intercept's.
        self._products = np.zeros((features + 1, features + 1))
        self._rows = 0

    def take(self, rows: int) -> tuple[Bools, Ints]:
        """The next rows of `off`, and their counts."""
        off = np.array([self._next() for _ in range(rows)])
        return off, off.sum(axis=1)

    def _next(self) -> Bools:
        size, self._rows = len(self._products), self._rows + 1
        if self._rows > _ROWS_A_FEATURE * size:
            return self._rng.random(size - 1) < 0.5
        signs = self._rng.choice([-1.0, 1.0], (_STARTS, size))
        starts, jitter = np.arange(_STARTS), self._rng.random((_STARTS, size))
        while True:
            # What flipping each sign would take off the sum of squared products.
            gains = signs * (signs @ self._products)
            best = (gains + jitter).argmax(axis=1)
            if not (helps := gains[starts, best] > 0).any():
                break
            signs[starts[helps], best[helps]] *= -1
        row = signs[gains.sum(axis=1).argmin()]
        self._products += np.outer(row, row) - np.eye(size)
        return np.asarray(row[1:] != row[0])
