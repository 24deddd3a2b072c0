"""Sampling for tables, where a feature that is off takes a value drawn from its column."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Bools, Floats, Ints, row_blocks
from limette.sampling.cache import Cache
from limette.sampling.cells import BasisFunctions, CellShares, Coding, TrainingSet
from limette.sampling.laws import CountLaw
from limette.sampling.mask_sources import MaskSource, count_proposal
from limette.sampling.perturbations import Block, Perturbations
from limette.sampling.sample import WeightedSample, balanced
from limette.sampling.table.base import MarginalDesign
from limette.sampling.table.marginal import OWN_CELL
from limette.sampling.table.tails import TailHits, Tails

# In every run of this many samples the first two are replicates, which share a mask.
# Fidelity needs them.
_REPLICATE_PERIOD = 4


@dataclass(frozen=True, eq=False)
class ValuesDesign(MarginalDesign):
    """The `"values"` neighborhood of one row.

    Attributes:
        tails: Draws their far values.
        law: The masks' weights.
        basis: The marginals' basis functions.
        own: The position of the row's value in each marginal; -1 where it has none.
        family: Tells this table's shared work from another's.
    """

    tails: Tails
    law: CountLaw
    basis: BasisFunctions
    own: Ints
    family: Hashable

    def sample(self, calls: int, seed: int, cache: Cache) -> WeightedSample:
        # Rows differ only in what they keep, so the draws serve every row.
        perturbations, coding, weights, partners, hits = cache.get(
            (self.family, "values", calls), lambda: self._draw(calls, seed)
        )
        exclusion = np.ones(calls)
        exclusion[0] = 0
        on = np.zeros((self.features, OWN_CELL + 1))
        on[:, OWN_CELL] = 1
        shares = self._cell_shares()
        pairs = zip(self.marginals, self.own.tolist(), strict=True)
        cells = np.array([m.cells[own] if own >= 0 else OWN_CELL for m, own in pairs], np.uint8)
        # The share of the data that differs from the row, as far as cells can tell.
        differing = 1 - shares[np.arange(self.features), cells]
        off = coding.codes != OWN_CELL
        unchanged = (differing > 0) & ~(off & (coding.codes != cells)).any(axis=0)
        # A miss costs the weights more at a mask of higher leverage.
        influence = np.sqrt(self.law.leverage())[coding.counts]
        training = TrainingSet(
            law=self.law,
            shares=CellShares(on, shares),
            basis=self._own_basis(cells),
            coding=coding,
            weights=balanced(weights * influence),
            partners=partners,
            exclusion=exclusion,
        )
        density = np.concatenate([[1], 1 + hits.density])
        return WeightedSample(
            off=off,
            weights=weights,
            partners=partners,
            exclusion=exclusion,
            law=self.law,
            blocks=(Block("values", perturbations),),
            training=training,
            constant=differing == 0,
            replicate_weights=weights * (partners != np.arange(calls)) / density[partners],
            outliers={j: (1 + rows, share) for j, (rows, share) in hits.outliers.items()},
            unsampled=int((unchanged | hits.unsampled).sum()),
            undrawn_share=float(hits.undrawn_shares.max()),
        )

    def perturbations(self, masks: NDArray[Any], seed: int) -> Perturbations:
        quantiles = np.random.default_rng(seed).random(masks.shape)
        return Perturbations(quantiles=np.where(masks, np.nan, quantiles))

    def _draw(self, calls: int, seed: int) -> tuple[Perturbations, Coding, Floats, Ints, TailHits]:
        drawn = calls - 1
        place = np.arange(drawn) % _REPLICATE_PERIOD
        mask_of = np.cumsum(place != 1) - 1
        proposal = count_proposal(self.law)
        masks, mask_counts = MaskSource(proposal, seed).take(mask_of[-1] + 1)
        off, counts = masks.take(mask_of, axis=0), mask_counts[mask_of]

        quantiles, codes, hits = self._draw_values(off, seed)

        weights = self.law.count_weights[counts] / proposal[counts] / (1 + hits.density)
        weights *= self.law.count_weights[1:].sum() / weights.sum()
        partners = np.arange(calls)
        second = 1 + np.flatnonzero(place == 1)
        partners[second], partners[second - 1] = second - 1, second
        return (
            Perturbations(quantiles=quantiles),
            Coding(codes, np.concatenate([[0], counts])),
            np.concatenate([self.law.count_weights[:1], weights]),
            partners,
            hits,
        )

    def _draw_values(self, off: Bools, seed: int) -> tuple[Floats, NDArray[np.uint8], TailHits]:
        """For the features that are off: quantiles, cells after the instance's, and tails met."""
        drawn, d = off.shape
        quantiles = np.random.default_rng([seed, 1]).random((drawn, d))
        self.tails.stratify(quantiles, off, seed)
        totals = np.array([marginal.total for marginal in self.marginals], dtype=float)
        observations = np.empty((drawn, d), np.min_scalar_type(int(totals.max())))
        np.multiply(quantiles, totals, out=observations, casting="unsafe")
        choices, points = np.random.default_rng([seed, 5]).random((drawn, 2)).T
        rows, columns = self.tails.redraw(observations, off, choices, points)
        quantiles[rows, columns] = (observations[rows, columns] + 0.5) / totals[columns]
        hits = self.tails.hits(observations, off)
        codes = np.full((1 + drawn, d), OWN_CELL, dtype=np.uint8, order="F")
        for feature, marginal in enumerate(self.marginals):
            codes[1:, feature] = marginal.cells_at(observations[:, feature])
        # Arithmetic, as a masked write mispredicts half its branches. `OWN_CELL` is the last.
        np.maximum(codes[1:], np.asfortranarray(~off) * np.uint8(OWN_CELL), out=codes[1:])
        with np.errstate(invalid="ignore"):
            for block in row_blocks(drawn, 2 * d):
                quantiles[block] *= np.divide(off[block], off[block], dtype=np.float32)
        return quantiles, codes, hits

    def _cell_shares(self) -> Floats:
        return np.array([marginal.cell_counts / marginal.total for marginal in self.marginals])

    def _own_basis(self, cells: NDArray[np.uint8]) -> BasisFunctions:
        """Each feature's functions, with the row's value put in its cell, then its switch."""
        d = self.features
        table = self.basis.table.copy()
        table[:, OWN_CELL] = table[np.arange(len(table)), cells[self.basis.owners]]
        switches = np.full((d, OWN_CELL + 1), -0.5)
        switches[:, OWN_CELL] = 0.5
        basis = replace(self.basis, table=table) + BasisFunctions(
            np.arange(d), switches, np.ones(d)
        )
        return basis[np.argsort(basis.owners, kind="stable")]
