"""Trees around one row, as an additive part S and a rest R, and R's moments under waves in S."""

from functools import cached_property
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.exact.factors import TreeFactors
from limette.exact.fitter import Fitter, Rows
from limette.sampling.cells import CellShares

# Per unit of S. These two follow a sigmoid's slope as closely as R lets it matter.
_FREQUENCIES = np.array([0.2, 0.7])
# A wave is no polynomial of low degree, so coins are added until it is integrated this well.
_QUADRATURE_ERROR = 1e-6


@final
class Decomposition:
    """S is `constant` plus an effect for each feature: the trees' mean, given that feature alone.

    Attributes:
        constant: The trees' mean, with their offset.
        effects: (features, cells). The last cell stands for the row's own value.
        shares: Of those cells.
    """

    def __init__(self, fitter: Fitter, row: Rows) -> None:
        factors = fitter.model.factors
        assert isinstance(factors, TreeFactors)
        self._fitter, self._places, self._factors = fitter, row.places[0], factors
        self._sum, self._owners = fitter.model.sum(0), factors.owners.clip(0)
        self._own = row.tested[: len(self._owners), 0].astype(float)
        sizes, d = np.diff(factors.starts), factors.features
        self._used = np.arange(sizes.max() + 1) < sizes[:, None]

        inside, everything = np.zeros((2, *self._used.shape))
        for feature, levels in enumerate(fitter.inside(self._places)):
            inside[feature, : sizes[feature]] = factors.cell_counts(feature, levels)
        everything[self._used] = factors.all_cell_counts
        outside = everything - inside
        inside[:, -1] = ~inside.any(axis=1)
        outside = np.where(outside.any(axis=1, keepdims=True), outside, inside)
        self.shares = CellShares(*(own / own.sum(1, keepdims=True) for own in (inside, outside)))

        chances, weights = fitter.coins(self._places, 1)
        on, off = (state[:, 0] for state in fitter.states(row))
        means = on + (chances @ weights)[self._owners] * (off - on)
        self._mean, derivatives = self._sum.gradient(means)
        derivatives[0] = 0
        self.effects = np.zeros(self._used.shape)
        self.effects[self._used] = factors.in_cells(derivatives)
        self.effects[:, -1] = np.bincount(self._owners, derivatives * self._own, d)
        self.effects -= np.bincount(self._owners, derivatives * means, d)[:, None]
        self.constant = self._mean + float(fitter.model.offsets[0])

    def index_at(self, levels: Ints) -> Floats:
        """The sum of the effects, at (features, rows) of levels. -1 is the row's own value."""
        pairs = zip(self.effects, self._factors.cells, levels, strict=True)
        effects = [own[np.where(at < 0, -1, cells[at])] for own, cells, at in pairs]
        return np.asarray(np.sum(effects, axis=0))

    def waves_at(self, index: Floats) -> NDArray[Any]:
        """(rows, waves), at sums of the effects."""
        return np.asarray(np.exp(1j * (self.constant + index)[:, None] * _FREQUENCIES))

    def moments(self, pairs: Ints) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """E[w R], E[w R × off] for each feature, and for each pair. The last axis is the wave w."""
        weights, chances = self._tilted_coins
        means, given = self._given_off
        doubles = np.zeros((len(pairs), len(_FREQUENCIES)), complex)
        for first in np.unique(pairs[:, 0]).tolist():
            certain, own = chances.copy(), pairs[:, 0] == first
            certain[first] = 1
            both = self._under(certain)[1][pairs[own, 1]] * chances[first]
            doubles[own] = (both * weights).sum(axis=-1)
        return (means * weights).sum(axis=-1), (given * weights).sum(axis=-1), doubles

    @cached_property
    def _given_off(self) -> tuple[NDArray[Any], NDArray[Any]]:
        return self._under(self._tilted_coins[1])

    def _under(self, chances: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """At (features, waves, coins) of tilted chances: E[R], and each E[R × off]."""
        (_, on, on_effects), (_, off, off_effects) = self._tilted
        d, waves, coins = chances.shape
        rows = np.arange(waves).repeat(coins)
        means, slopes = self._sum.slopes(on, off, chances.reshape(d, -1), rows)
        steps = (off_effects - on_effects)[..., None]
        additive = self._mean + (on_effects[..., None] + chances * steps).sum(axis=0)
        means, slopes = means.reshape(waves, coins) - additive, slopes.reshape(d, waves, -1) - steps
        return means, chances * (means + (1 - chances) * slopes)

    @cached_property
    def _tilted(self) -> list[tuple[NDArray[Any], NDArray[Any], NDArray[Any]]]:
        """When on and when off, by wave: each feature's mean phase, and means weighted by phase.

        Those are of each factor, and of each feature's effect.
        """
        phases, found = np.exp(1j * self.effects[..., None] * _FREQUENCIES), []
        for shares in (self.shares.on, self.shares.off):
            weighted = shares[..., None] * phases
            totals = weighted.sum(axis=1)
            weighted /= totals[:, None]
            means = self._factors.over_cells(weighted[self._used])
            means += self._own[:, None] * weighted[self._owners, -1]
            means[0] = 1
            found.append((totals, means, (weighted * self.effects[..., None]).sum(axis=1)))
        return found

    @cached_property
    def _tilted_coins(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """(waves, coins) of weights, and (features, waves, coins) of chances. Both are complex."""
        on, off = (totals[..., None] for totals, _, _ in self._tilted)
        start = np.exp(1j * self.constant * _FREQUENCIES)[:, None]

        def tilt(degree: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
            chances, weights = self._fitter.coins(self._places, degree)
            totals = on + chances[:, None] * (off - on)
            tilted = start * weights * totals.prod(axis=0)
            return tilted, chances[:, None] * off / totals, tilted @ chances[0] ** 3

        degree = self._sum.degree + 1
        coarse = tilt(degree)
        while np.abs((fine := tilt(degree := degree + 2))[2] - coarse[2]).max() > _QUADRATURE_ERROR:
            coarse = fine
        return coarse[:2]
