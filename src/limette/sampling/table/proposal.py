"""The proposal for importance sampling of a table, whatever row is being explained."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Bools, Floats, Ints
from limette.sampling.table.marginal import OWN_CELL, Marginal
from limette.sampling.table.tails import TailHits, Tails

# The weight of a bin that holds this much of its column hangs on the few draws outside it.
_DOMINANT = 0.8
# So up to this share of all draws is pushed out of one such bin each.
_MAX_PUSHED = 0.4
# With those that go into a tail, they leave at least this share plain.
_LEAST_PLAIN = 0.5
_MAX_PUSHED_EACH = 0.15


@dataclass(frozen=True, slots=True, eq=False)
class ProposedRows:
    """Some rows.

    Attributes:
        observations: (n, d), each observation's number. A column of -1 keeps the row's own value.
        codes: (n, d), their cells.
        density: (n,), how much likelier the proposal is to draw each row than plain sampling is.
        hits: The far values among them.
    """

    observations: NDArray[np.int32]
    codes: NDArray[np.uint8]
    density: Floats
    hits: TailHits

    def __len__(self) -> int:
        return len(self.density)


class Proposal:
    """Draws every column independently, with extra rows in tails and outside dominant bins."""

    def __init__(self, marginals: Sequence[Marginal], tails: Tails) -> None:
        self._marginals, self._tails = marginals, tails
        self.totals: Ints = np.array([marginal.total for marginal in marginals])
        largest = np.array([m.bin_ends[np.diff(m.bin_ends).argmax() :][:2] for m in marginals])
        share = np.diff(largest)[:, 0] / self.totals
        self._pushed = np.flatnonzero((share > _DOMINANT) & (share < 1))
        self._starts, self._ends = largest[self._pushed].T
        self._outside = 1 - share[self._pushed]
        rates = _MAX_PUSHED_EACH * (1 - self._outside / (1 - _DOMINANT))
        room = min(_MAX_PUSHED, 1 - _LEAST_PLAIN - tails.share)
        self._rates = rates / max(1, rates.sum() / room)

    def draw(self, rows: int, seed: int) -> ProposedRows:
        """Its first rows."""
        points = np.random.default_rng([seed, 2]).random((rows, len(self.totals) + 1))
        self._tails.stratify(points[:, 1:], self._all_but(None), seed)
        observations = self._observations(points[:, 1:])
        pushed = np.cumsum(self._rates).searchsorted(points[:, 0])
        chosen = np.flatnonzero(pushed < len(self._pushed))
        which = pushed[chosen]
        columns, sizes = self._pushed[which], (self._ends - self._starts)[which]
        outside = (points[chosen, columns + 1] * (self.totals[columns] - sizes)).astype(np.int32)
        observations[chosen, columns] = outside + sizes * (outside >= self._starts[which])
        # From the other end of the range, so that no row is both pushed and in a tail.
        choices, places = 1 - points[:, 0], np.random.default_rng([seed, 5]).random(rows)
        self._tails.redraw(observations, self._all_but(None), choices, places)
        return self._describe(observations)

    def force(self, rows: int, seed: int, feature: int, start: int, end: int) -> ProposedRows:
        """Rows with one feature among the given observations, or its own value if none."""
        rng = np.random.default_rng([seed, 3, feature, start])
        points = rng.random((rows, len(self.totals)))
        observations = self._observations(points)
        choices, places = np.random.default_rng([seed, 6, feature, start]).random((rows, 2)).T
        self._tails.redraw(observations, self._all_but(feature), choices, places)
        inside = start + points[:, feature] * (end - start)
        observations[:, feature] = inside if end > start else -1
        return self._describe(observations)

    def forced_density(self, observations: NDArray[np.int32], feature: int) -> Floats:
        """How much likelier `force` is to give these rows' other features than plain draws are."""
        return 1 + self._tails.hits(observations, self._all_but(feature)).density

    def quantiles(self, proposed: ProposedRows) -> Floats:
        """The rows as a neighborhood reads them."""
        quantiles = np.add(proposed.observations, 0.5, dtype=float)
        quantiles *= 1 / self.totals
        quantiles[:, proposed.observations[0] < 0] = np.nan
        return np.asarray(quantiles)

    def _all_but(self, feature: int | None) -> Bools:
        return np.asarray(np.arange(len(self.totals)) != feature)[None]

    def _observations(self, points: Floats) -> NDArray[np.int32]:
        observations = np.empty(points.shape, np.int32)
        np.multiply(points, self.totals.astype(float), out=observations, casting="unsafe")
        return np.asfortranarray(observations)

    def _describe(self, observations: NDArray[np.int32]) -> ProposedRows:
        codes = np.empty(observations.shape, dtype=np.uint8, order="F")
        for feature, marginal in enumerate(self._marginals):
            codes[:, feature] = marginal.cells_at(observations[:, feature])
        codes[:, observations[0] < 0] = OWN_CELL
        pushable = observations[:, self._pushed]
        outside = (pushable < self._starts) | (pushable >= self._ends)
        density = 1 - self._rates.sum() + outside @ (self._rates / self._outside)
        hits = self._tails.hits(observations, self._all_but(None))
        return ProposedRows(observations, codes, density + hits.density, hits)
