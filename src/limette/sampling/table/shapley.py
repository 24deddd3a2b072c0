"""Sampling for tables under Shapley's kernel, where the output with every feature off is a mean."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Bools
from limette.sampling.cache import Cache
from limette.sampling.cells import CellShares, Coding, TrainingSet
from limette.sampling.laws import ProductLaw
from limette.sampling.masks import ShapleyMaskDesign
from limette.sampling.perturbations import Block, Perturbations
from limette.sampling.sample import Baseline, WeightedSample
from limette.sampling.table.values import ValuesDesign

_USUAL_DRAWS = 1024
# The baseline takes at most one call in this many.
_BUDGET_PARTS = 4
# Draws that should meet a rare level so many times seldom miss it.
_MEETINGS = 6
# Fewer draws than this teach a control variate nothing.
_ENOUGH_TO_LEARN = 64


@dataclass(frozen=True, eq=False)
class ShapleyValuesDesign(ValuesDesign):
    """The `"values"` sample, then the draws of the baseline, which all rows of a table share.

    Attributes:
        baseline_calls: How many those are. It never grows, or rows would differ in their baseline.
            0 until a run has given its budget.
    """

    baseline_calls: int = 0

    def within(self, budget: int) -> "ShapleyValuesDesign":
        """See `Budgeted`."""
        most = max(budget // _BUDGET_PARTS, 2)
        # Each weight takes 1 / d of the baseline's error, so few features need more draws.
        wanted = max(_USUAL_DRAWS, most / self.features, _MEETINGS / self.tails.least_level_rate)
        return replace(self, baseline_calls=min(math.ceil(wanted), most))

    def sample(self, calls: int, seed: int, cache: Cache) -> WeightedSample:
        if not self.baseline_calls:
            return self.within(calls).sample(calls, seed, cache)
        count, key = self.baseline_calls, (self.family, "baseline", self.baseline_calls)
        draws = cache.get(key, lambda: self._draw_baseline(seed))
        own = super().sample(calls - count, seed, cache)
        assert own.replicate_weights is not None
        start = len(own.weights)
        return replace(
            own,
            off=np.concatenate([own.off, draws.off]),
            weights=np.append(own.weights, np.zeros(count)),
            partners=np.append(own.partners, start + draws.partners),
            exclusion=np.append(own.exclusion, draws.exclusion),
            blocks=own.blocks + draws.blocks,
            replicate_weights=np.append(own.replicate_weights, np.zeros(count)),
            unsampled=max(own.unsampled, draws.unsampled),
            undrawn_share=max(own.undrawn_share, draws.undrawn_share),
            baseline=Baseline(slice(start, start + count), draws),
        )

    def _draw_baseline(self, seed: int) -> WeightedSample:
        d, count = self.features, self.baseline_calls
        off = np.ones((count, d), dtype=bool)
        # A stream of their own makes their error independent of the other rows'.
        own_seed = int(np.random.default_rng([seed, 11]).integers(1 << 62))
        quantiles, codes, hits = self._draw_values(off, own_seed)
        weights = 1 / (1 + hits.density)
        weights /= weights.sum()
        law, shares = ProductLaw(np.ones(d), np.zeros(d)), self._cell_shares()
        partners, exclusion = np.arange(count), np.ones(count)
        training = TrainingSet(
            law=law,
            shares=CellShares(shares, shares),
            basis=self.basis,
            coding=Coding(codes[1:], np.zeros(count, np.intp)),
            weights=weights,
            partners=partners,
            exclusion=exclusion,
        )
        key = (self.family, "baseline")
        return WeightedSample(
            off=off,
            weights=weights,
            partners=partners,
            exclusion=exclusion,
            law=law,
            blocks=(Block(key, Perturbations(quantiles=quantiles), shared=True),),
            training=training if count >= _ENOUGH_TO_LEARN else None,
            unsampled=int(hits.unsampled.sum()),
            undrawn_share=float(hits.undrawn_shares.max()),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class OneBackgroundDesign(ShapleyMaskDesign):
    """Where each column of the data has one value, a mask fixes the input, as it does a text.

    Attributes:
        constant: The features in which the row has that same value.
    """

    constant: Bools

    def sample(self, calls: int, seed: int, cache: Cache) -> WeightedSample:
        sample = super().sample(calls, seed, cache)
        block = Block("values", self.perturbations(~sample.off[1:], seed))
        return replace(sample, blocks=(block,), constant=self.constant)

    def perturbations(self, masks: NDArray[Any], seed: int) -> Perturbations:
        return Perturbations(quantiles=np.where(masks, np.nan, 0.5))
