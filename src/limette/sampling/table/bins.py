"""Sampling for tables, where a feature is on when its draw falls in the row's bin."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Bools, Floats, Ints
from limette.sampling.cache import Cache
from limette.sampling.cells import BasisFunctions, CellShares, Coding, TrainingSet
from limette.sampling.laws import ProductLaw
from limette.sampling.perturbations import Block, Perturbations
from limette.sampling.sample import WeightedSample
from limette.sampling.table.base import MarginalDesign
from limette.sampling.table.marginal import OWN_CELL, Marginal
from limette.sampling.table.proposal import Proposal, ProposedRows

# A level with less than this share of its column gets samples of its own.
_RARE = 0.01
# An unseen level's weight is the limit of a rare one's.
UNSEEN_SHARE = 1e-8
# Each rare level gets this part of the budget, until together they take half.
_FORCED_PART = 16


@dataclass(frozen=True, eq=False)
class BinsDesign(MarginalDesign):
    """The `"bins"` neighborhood of one row. All rows of a table share its proposal.

    Attributes:
        proposal: Draws rows from them.
        basis: Their basis functions.
        decay: The kernel is exp(−decay × number off).
        bins: The row's bin of each feature; -1 where no value of the data is in it.
        unseen: The row's value, for those features.
        family: Tells this table's shared work from another's.
        numeric: Features that `SlopesDesign` shifts, which are always on here.
    """

    proposal: Proposal
    basis: BasisFunctions
    decay: float
    bins: Ints
    unseen: Mapping[int, Hashable]
    family: Hashable
    numeric: Bools

    def sample(self, calls: int, seed: int, cache: Cache) -> WeightedSample:
        starts, ends, shares = self._locate(cache)
        share = np.maximum((ends - starts) / self.proposal.totals, UNSEEN_SHARE)
        rare = np.flatnonzero(share < _RARE)
        each = (calls - 1) // max(_FORCED_PART, 2 * len(rare))
        forced = rare.tolist() if each else []
        # Few lengths of the first block, so that rows can share what is learned from it.
        length = calls - 1 - min(len(forced), _FORCED_PART // 2) * ((calls - 1) // _FORCED_PART)
        length = min(length, calls - 1 - each * len(forced))

        name = (self.family, "proposal")
        common, perturbations = cache.get(
            (name, length), lambda: self._sent(self.proposal.draw(length, seed))
        )
        parts, blocks = [common], [Block(name, perturbations, shared=True)]
        for feature in forced:
            start, end = int(starts[feature]), int(ends[feature])
            level = (self.family, feature, int(self.bins[feature]), self.unseen.get(feature))
            extra, perturbations = self._sent(self.proposal.force(each, seed, feature, start, end))
            parts.append(extra)
            blocks.append(Block(level, perturbations, shared=True))

        rows = 1 + length + each * len(forced)
        off = np.zeros((rows, self.features), dtype=bool, order="F")
        row, pieces = 1, []
        for part in parts:
            drawn, outside = part.observations, off[row : row + len(part)]
            np.logical_or(drawn < starts, drawn >= ends, out=outside)
            outside[:, drawn[0] < 0] = False
            pieces.append((part, outside))
            row += len(part)
        # Every row counts as a draw from the mixture of all the blocks.
        density = length * np.concatenate([part.density for part in parts])
        for feature in forced:
            on = np.concatenate([part.observations[~some[:, feature]] for part, some in pieces])
            likelier = self.proposal.forced_density(on, feature) / share[feature]
            density[~off[1:, feature]] += each * likelier
        counts = off[1:].view(np.uint8).sum(axis=1, dtype=np.int16)
        weights = np.concatenate([[0], np.exp(-self.decay * (counts - counts.min())) / density])

        zeros, alone, unsure = np.zeros(rows, dtype=np.intp), np.arange(rows), np.ones(rows)
        kept = np.exp(-self.decay)
        law, later = ProductLaw.of_coins(share, (1 - share) * kept), [p.codes for p in parts[1:]]
        training = TrainingSet(
            law=law,
            shares=shares,
            basis=self.basis,
            coding=Coding(common.codes, zeros[:length]),
            # Rows that were pushed count for little, but their misses move a weight the most.
            weights=1 / np.sqrt(common.density),
            partners=alone[:length],
            exclusion=unsure[:length],
            start=1,
            later=Coding(np.concatenate(later), zeros[1 + length :]) if later else None,
            key=(name, length),
        )
        unchanged = (share < 1) & (off[1:].all(axis=0) | ~off.any(axis=0))
        return WeightedSample(
            off=off,
            weights=weights / weights.sum(),
            partners=alone,
            exclusion=unsure,
            law=law,
            blocks=tuple(blocks),
            training=training,
            forced=tuple(forced),
            outliers={
                j: (1 + met, chance / (1 - share[j] if off[1 + met[0], j] else share[j]))
                for j, (met, chance) in common.hits.outliers.items()
                if share[j] < 1
            },
            unsampled=int((unchanged | (common.hits.unsampled & (share < 1))).sum()),
            undrawn_share=float((common.hits.undrawn_shares * (share < 1)).max()),
            max_effective=rows * float(usable_share(share, kept)),
        )

    def perturbations(self, masks: NDArray[Any], seed: int) -> Perturbations:
        starts, ends, _ = self._locate(Cache())
        points, totals = np.random.default_rng(seed).random(masks.shape), self.proposal.totals
        sizes = ends - starts
        outside = np.floor(points * (totals - sizes))
        outside += sizes * (outside >= starts)
        observations = np.where(masks, starts + np.floor(points * sizes), outside)
        # A bin that holds none of the column, or all of it, leaves nothing to draw on one side.
        nothing = np.where(masks, sizes == 0, sizes == totals)
        return Perturbations(quantiles=np.where(nothing, np.nan, (observations + 0.5) / totals))

    def _sent(self, proposed: ProposedRows) -> tuple[ProposedRows, Perturbations]:
        return proposed, Perturbations(quantiles=self.proposal.quantiles(proposed))

    def _locate(self, cache: Cache) -> tuple[Ints, Ints, CellShares]:
        """The observations in each of the row's bins, and the cells inside and outside them."""
        pairs = zip(self.bins.tolist(), self.numeric.tolist(), strict=True)
        bins = [None if whole else bin_ for bin_, whole in pairs]
        known: dict[tuple[int, int | None], Floats] = cache.get((self.family, "bins"), dict)
        for key in enumerate(bins):
            if key not in known:
                known[key] = _locate_bin(self.marginals[key[0]], key[1])
        found = np.array([known[key] for key in enumerate(bins)])
        starts, ends = found[:, :2].T.astype(np.int32)
        return starts, ends, CellShares(found[:, 2 : OWN_CELL + 3], found[:, OWN_CELL + 3 :])


def usable_share(shares: Floats, kept: float) -> Floats:
    """What a plain draw is worth under the kernel, given each bin's share along the last axis.

    A narrow kernel may put its weight on rows that are never drawn, so that none can show it.
    """
    usable = (shares + (1 - shares) * kept) ** 2 / (shares + (1 - shares) * kept**2)
    return np.asarray(usable.prod(axis=-1))


def _locate_bin(marginal: Marginal, bin_number: int | None) -> Floats:
    """A bin's first observation and its end, then its cells' shares when on and when off."""
    everything = marginal.cell_counts
    if bin_number is None:
        ends, on, off = [0, marginal.total], everything, everything
    elif bin_number < 0:
        ends, on, off = [0, 0], (np.arange(OWN_CELL + 1) == OWN_CELL) * 1.0, everything
    else:
        ends = marginal.bin_ends[bin_number : bin_number + 2].tolist()
        on = marginal.cell_counts_in(bin_number)
        off = everything - on
    return np.concatenate([ends, on / on.sum(), off / max(off.sum(), 1)])
