"""Sampling for tables, where a feature that is off takes a value drawn from its column."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from limette.surrogate.coding import Coding, Shapes, States, row_blocks
from limette.surrogate.draws import Draws, Floats, Ints
from limette.surrogate.laws import CountLaw
from limette.surrogate.marginal import OWN_CELL, Marginal
from limette.surrogate.mask_sources import MaskSource, count_proposal
from limette.surrogate.sample import Sample, Series, Shared, Training, balanced, once
from limette.surrogate.tails import TailHits, Tails

# In every run of this many samples the first two share a mask, for the sake of fidelity.
_TWIN_PERIOD = 4


@dataclass(frozen=True, eq=False)
class ValuesDesign:
    """The `"values"` neighborhood of one row.

    Attributes:
        marginals: The features' distributions.
        tails: Draws their far values.
        law: The masks' weights.
        shapes: The marginals' shapes.
        own: The position of the row's value in each marginal; -1 where it has none.
        family: Tells this table's shared work from another's.
    """

    marginals: Sequence[Marginal]
    tails: Tails
    law: CountLaw
    shapes: Shapes
    own: Ints
    family: Hashable
    distinct_inputs: None = None

    @property
    def features(self) -> int:
        return len(self.marginals)

    @property
    def rarest_share(self) -> float:
        return min(marginal.rarest_share for marginal in self.marginals)

    def sample(self, calls: int, seed: int, shared: Shared) -> Sample:
        # Rows differ only in what they keep, so the draws serve every row.
        draws, coding, weights, partners, hits = once(
            shared, (self.family, "values", calls), lambda: self._draw(calls, seed)
        )
        chance = np.ones(calls)
        chance[0] = 0
        on = np.zeros((self.features, OWN_CELL + 1))
        on[:, OWN_CELL] = 1
        shares = np.array([marginal.cell_counts / marginal.total for marginal in self.marginals])
        pairs = zip(self.marginals, self.own.tolist(), strict=True)
        cells = np.array([m.cells[own] if own >= 0 else OWN_CELL for m, own in pairs], np.uint8)
        # The share of the data that differs from the row, as far as cells can tell.
        differing = 1 - shares[np.arange(self.features), cells]
        off = coding.codes != OWN_CELL
        unchanged = (differing > 0) & ~(off & (coding.codes != cells)).any(axis=0)
        shapes = self._own_shapes(cells)
        # A miss costs the weights more at a mask that pulls harder on them.
        pulls = np.sqrt(self.law.leverage())[coding.counts]
        return Sample(
            series=(Series("values", draws),),
            off=off,
            weights=weights,
            partners=partners,
            chance=chance,
            law=self.law,
            states=States(on, shares),
            training=Training(0, coding, shapes, balanced(weights * pulls), partners, chance),
            twins=True,
            unmet=int((unchanged | hits.unmet).sum()),
            missed=float(hits.missed.max()),
            constant=differing == 0,
            density=np.concatenate([[1], 1 + hits.density]),
            outliers={j: (1 + rows, share) for j, (rows, share) in hits.outliers.items()},
        )

    def _draw(self, calls: int, seed: int) -> tuple[Draws, Coding, Floats, Ints, TailHits]:
        d, drawn = self.features, calls - 1
        place = np.arange(drawn) % _TWIN_PERIOD
        mask_of = np.cumsum(place != 1) - 1
        proposal = count_proposal(self.law)
        masks, mask_counts = MaskSource(proposal, seed).take(mask_of[-1] + 1)
        off, counts = masks.take(mask_of, axis=0), mask_counts[mask_of]

        quantiles = np.random.default_rng([seed, 1]).random((drawn, d))
        self.tails.stratify(quantiles, off, seed)
        totals = np.array([marginal.total for marginal in self.marginals], dtype=float)
        observations = np.empty((drawn, d), np.min_scalar_type(int(totals.max())))
        np.multiply(quantiles, totals, out=observations, casting="unsafe")
        choices, points = np.random.default_rng([seed, 5]).random((drawn, 2)).T
        rows, columns = self.tails.redraw(observations, off, choices, points)
        quantiles[rows, columns] = (observations[rows, columns] + 0.5) / totals[columns]
        hits = self.tails.hits(observations, off)
        codes = np.full((calls, d), OWN_CELL, dtype=np.uint8, order="F")
        for feature, marginal in enumerate(self.marginals):
            codes[1:, feature] = marginal.cells_at(observations[:, feature])
        # Arithmetic, as a masked write mispredicts half its branches. `OWN_CELL` is the last.
        np.maximum(codes[1:], np.asfortranarray(~off) * np.uint8(OWN_CELL), out=codes[1:])
        with np.errstate(invalid="ignore"):
            for block in row_blocks(drawn, 2 * d):
                quantiles[block] *= np.divide(off[block], off[block], dtype=np.float32)

        weights = self.law.weights[counts] / proposal[counts] / (1 + hits.density)
        weights *= self.law.weights[1:].sum() / weights.sum()
        partners = np.arange(calls)
        second = 1 + np.flatnonzero(place == 1)
        partners[second], partners[second - 1] = second - 1, second
        return (
            Draws(quantiles=quantiles),
            Coding(codes, np.concatenate([[0], counts])),
            np.concatenate([self.law.weights[:1], weights]),
            partners,
            hits,
        )

    def _own_shapes(self, cells: NDArray[np.uint8]) -> Shapes:
        """Each feature's shapes, with the row's value taken to be in its cell, then its switch."""
        d = self.features
        table = self.shapes.table.copy()
        table[:, OWN_CELL] = table[np.arange(len(table)), cells[self.shapes.owners]]
        switches = np.full((d, OWN_CELL + 1), -0.5)
        switches[:, OWN_CELL] = 0.5
        shapes = replace(self.shapes, table=table) + Shapes(np.arange(d), switches, np.ones(d))
        return shapes[np.argsort(shapes.owners, kind="stable")]
