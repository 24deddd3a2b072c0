"""Sampling for tables, where numbers get normal noise and their weights are slopes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Bools, Floats
from limette.sampling.cache import Cache
from limette.sampling.cells import BasisFunctions, CellShares, Coding
from limette.sampling.laws import ProductLaw
from limette.sampling.perturbations import Block, Perturbations
from limette.sampling.sample import WeightedSample
from limette.sampling.table.bins import BinsDesign

# This share of the shifts is made wider, to meet steps and steep growth that lie far out.
_WIDE_SHARE = 0.15
# In this share one number is put further still, evenly between so many standard deviations.
_FAR_SHARE, _NEAREST, _FURTHEST = 0.075, 2.5, 5.0


@dataclass(frozen=True, eq=False)
class SlopesDesign:
    """The `"slopes"` neighborhood of one row: normal noise on numbers, and bins for the rest."""

    categories: BinsDesign
    distinct_inputs = None

    @property
    def numeric(self) -> Bools:
        return self.categories.numeric

    @property
    def features(self) -> int:
        return self.categories.features

    @property
    def rarest_share(self) -> float:
        return self.categories.rarest_share

    def sample(self, calls: int, seed: int, cache: Cache) -> WeightedSample:
        # Nothing is shared: each row's draws are its own to overwrite, and are freed with it.
        sample = self.categories.sample(calls, seed, Cache())
        # Unit noise under a normal kernel is narrower noise under none.
        variance = 1 / (1 + 2 * self.categories.decay)
        blocks, off, row = [], sample.off.astype(float), 1
        density = np.ones(len(off))
        for number, block in enumerate(sample.blocks):
            shifts, likelier = self._shifts(len(block.perturbations), [seed, 4, number])
            shifts *= np.sqrt(variance)
            density[row : row + len(shifts)] = likelier
            off[row : row + len(shifts)] -= shifts
            row += len(shifts)
            blocks.append(Block(block.key, self._shifted(block.perturbations, shifts)))

        variances = np.where(self.numeric, variance, sample.law.covariance.diagonal)
        law = ProductLaw(sample.law.mean, variances, normal=self.numeric)
        assert sample.training is not None
        end, zeros = sample.training.rows.stop, np.zeros(len(off), dtype=np.intp)
        training = replace(
            sample.training,
            law=law,
            shares=CellShares.switches(self.features),
            basis=BasisFunctions.switches(self.features),
            coding=Coding(off[1:end], zeros[1:end]),
            weights=sample.training.weights / density[1:end],
            later=Coding(off[end:], zeros[end:]) if sample.forced else None,
            curved=False,
            key=None,
        )
        return replace(
            sample,
            off=off,
            weights=sample.weights / density / (sample.weights @ (1 / density)),
            law=law,
            blocks=tuple(blocks),
            training=training,
            shifts=self.numeric,
        )

    def perturbations(self, masks: NDArray[Any], seed: int) -> Perturbations:
        drawn = self.categories.perturbations(masks, seed)
        return self._shifted(drawn, np.where(self.numeric, masks, 0.0))

    def _shifted(self, drawn: Perturbations, shifts: Floats) -> Perturbations:
        """The drawn categories, with the row's own numbers moved. It overwrites `drawn`."""
        assert drawn.quantiles is not None
        drawn.quantiles[:, self.numeric] = np.nan
        return Perturbations(quantiles=drawn.quantiles, shifts=shifts)

    def _shifts(self, rows: int, seed: list[int]) -> tuple[Floats, Floats]:
        """Standard normal shifts, some of them wider, and how much likelier that made each row."""
        rng, count = np.random.default_rng(seed), int(self.numeric.sum())
        shifts = rng.standard_normal((rows, self.features))
        if not count:
            return 0 * shifts, np.ones(rows)
        # With many numbers, rows that were much wider would all have next to no weight.
        variance = 1 + 4 / np.sqrt(count)
        shifts *= self.numeric
        choices, which, places = rng.spawn(1)[0].random((rows, 3)).T
        shifts[choices < _WIDE_SHARE] *= np.sqrt(variance)
        moved = np.flatnonzero(choices >= 1 - _FAR_SHARE)
        cells = moved, np.flatnonzero(self.numeric)[(which[moved] * count).astype(np.intp)]
        shifts[cells] = np.copysign(
            _NEAREST + (_FURTHEST - _NEAREST) * places[moved], shifts[cells]
        )

        out = np.nonzero((shifts > _NEAREST) | (shifts < -_NEAREST))
        sizes = np.abs(shifts[out])
        normal = np.exp(-(np.minimum(sizes, _FURTHEST) ** 2) / 2) / np.sqrt(2 * np.pi)
        even = (sizes < _FURTHEST) / (2 * (_FURTHEST - _NEAREST))
        far = np.bincount(out[0], even / normal, rows) / count
        squares = np.einsum("ij,ij->i", shifts, shifts)
        wide = np.exp((squares * (1 - 1 / variance) - count * np.log(variance)) / 2)
        return shifts, 1 - _WIDE_SHARE - _FAR_SHARE + _WIDE_SHARE * wide + _FAR_SHARE * far
