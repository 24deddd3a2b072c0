"""Sampling where a mask fixes the input, as for text and images."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Bools, Floats, Ints
from limette.sampling.cache import Cache
from limette.sampling.cells import BasisFunctions, CellShares, Coding, TrainingSet
from limette.sampling.design import CHECK_CALLS, FEW_SAMPLES, FIRST_ROUND, MOST_DRAWN
from limette.sampling.kernels import Kernel
from limette.sampling.laws import CountLaw, log_binomials
from limette.sampling.mask_sources import BalancedSource, MaskSource, Source, count_proposal
from limette.sampling.perturbations import Block, Perturbations
from limette.sampling.sample import Baseline, WeightedSample, balanced
from limette.sampling.shapley import ShapleyLaw

# When nearly every likely mask has been seen, stop looking for new ones.
_MAX_DRAWS_PER_CALL = 64
_TOO_FEW_TO_DRAW = 8
# Fair coins serve a law for which they are worth this share of as many masks drawn from it.
_CLOSE_TO_FAIR = 0.7
# Instances of one size share a law, and what has been worked out for it.
KEPT_DESIGNS = 16
# A text's distance is this many times the cosine distance.
TEXT_DISTANCE_UNIT = 100


def text_log_weights(features: int, kernel: Kernel) -> Floats:
    """Of a text with 0, 1, ... features removed."""
    return kernel.cosine_log_weights(features, 25, TEXT_DISTANCE_UNIT)


@lru_cache(KEPT_DESIGNS)
def text_design(features: int, kernel: Kernel) -> "MaskDesign":
    """Masks that remove a uniform number of features."""
    if kernel.is_shapley:
        return ShapleyMaskDesign(ShapleyLaw(features))
    return MaskDesign(CountLaw(text_log_weights(features, kernel)))


@lru_cache(KEPT_DESIGNS)
def image_design(features: int, kernel: Kernel) -> "MaskDesign":
    """Masks that keep each feature with probability one half."""
    if kernel.is_shapley:
        return ShapleyMaskDesign(ShapleyLaw(features))
    return MaskDesign(CountLaw(log_binomials(features) + kernel.cosine_log_weights(features, 0.25)))


@lru_cache(KEPT_DESIGNS)
def euclidean_design(features: int, kernel: Kernel) -> "MaskDesign":
    """Masks as those of a table's `"values"`, where no value is drawn."""
    design = ShapleyMaskDesign if kernel.is_shapley else MaskDesign
    return design(kernel.euclidean_law(features))


@dataclass(frozen=True, eq=False)
class MaskDesign:
    """Draws distinct masks from a law, or tries them all where the calls allow.

    Attributes:
        paired: Whether each mask comes with its complement. None until a run has given its budget.
    """

    law: CountLaw
    rarest_share: float = 1.0
    paired: bool | None = None

    @property
    def features(self) -> int:
        return self.law.features

    @property
    def distinct_inputs(self) -> int:
        return 1 << self.features

    def within(self, budget: int) -> Self:
        """See `Budgeted`."""
        return replace(self, paired=self._pairs_up(budget)) if self.paired is None else self

    def sample(self, calls: int, seed: int, cache: Cache) -> WeightedSample:
        d, paired = self.features, bool(self.within(calls).paired)
        if exhaustive := calls >= self.distinct_inputs:
            off, paired = self._every_mask(seed, paired), False
            counts, included = off.sum(axis=1), np.zeros(d + 1)
        else:
            off, counts, included = self._draw(calls, seed, paired)

        # Horvitz and Thompson: a mask's weight, over the chance that it is in the sample.
        weights = self.law.count_weights[counts] * np.exp(-(log_binomials(d) + included)[counts])
        weights /= weights.sum()
        exclusion = -np.expm1(included[counts])
        rows = np.arange(len(off))
        partners = rows ^ 1 if paired else rows
        training = TrainingSet(
            law=self.law,
            shares=CellShares.switches(d),
            basis=BasisFunctions.switches(d),
            coding=Coding(off, counts),
            weights=balanced(weights),
            partners=partners,
            exclusion=exclusion,
        )
        return WeightedSample(
            off=off,
            weights=weights,
            partners=partners,
            exclusion=exclusion,
            law=self.law,
            blocks=(Block("masks", Perturbations(masks=~off[1:])),),
            exhaustive=exhaustive,
            training=None if exhaustive else training,
            # A few calls count for no more than their number, however likely their masks were.
            max_effective=calls if calls < FEW_SAMPLES else math.inf,
        )

    def perturbations(self, masks: NDArray[Any], seed: int) -> Perturbations:
        return Perturbations(masks=masks != 0)

    def _fair_coins(self) -> Floats:
        return np.exp(log_binomials(self.features) - self.features * math.log(2))

    def _every_mask(self, seed: int, paired: bool) -> Bools:
        """Those that a smaller sample has come first, so that a run can go on from one to all."""
        bits, numbers = np.arange(self.features), np.arange(self.distinct_inputs)
        if self.distinct_inputs > _TOO_FEW_TO_DRAW:
            drawn = self._draw(int(MOST_DRAWN * len(numbers)), seed, paired)[0] @ (1 << bits)
            numbers = np.concatenate([drawn, np.delete(numbers, drawn)])
        return np.asarray(numbers[:, None] >> bits & 1, dtype=bool)

    def _pairs_up(self, calls: int) -> bool:
        """Whether to draw balanced masks, each with its complement.

        Such a pair is one equation for the weights, and twice d are needed.
        """
        if 4 * self.features > min(calls, FIRST_ROUND - CHECK_CALLS):
            return False
        return bool(self.law.count_weights**2 @ (1 / self._fair_coins()) < 1 / _CLOSE_TO_FAIR)

    def _source(self, seed: int, paired: bool) -> tuple[Floats, Source]:
        """The chance of drawing each count, and the masks."""
        if paired:
            return self._fair_coins(), BalancedSource(self.features, seed)
        proposal = count_proposal(self.law)
        return proposal, MaskSource(proposal, seed)

    def _draw(self, calls: int, seed: int, paired: bool) -> tuple[Bools, Ints, Floats]:
        """The instance and other distinct masks, their counts, and log inclusion by count."""
        d = self.features
        proposal, source = self._source(seed, paired)
        off, counts, draws = self._distinct(source, calls // 2 if paired else calls, paired)

        with np.errstate(divide="ignore"):
            per_draw = np.log(proposal * (2 if paired else 1)) - log_binomials(d)
            missed = draws * np.log1p(-np.exp(np.minimum(per_draw, 0)))
            # The chance of any one long mask underflows, but then repeats cannot happen.
            included = np.where(
                per_draw < -40, per_draw + math.log(draws), np.log(-np.expm1(missed))
            )
        included[0] = 0
        if paired:
            # The empty mask is the instance's own complement, so it is always there.
            included[d] = 0
            off = np.stack([off, ~off], axis=1).reshape(-1, d)
            counts = np.column_stack([counts, d - counts]).ravel()
        return off, counts, included

    def _distinct(self, source: Source, wanted: int, paired: bool) -> tuple[Bools, Ints, int]:
        """The instance and the source's first distinct masks, and how many draws they took."""
        seen = {bytes(-(-self.features // 8))}
        masks, counts = [np.zeros((1, self.features), dtype=bool)], [np.zeros(1, dtype=np.intp)]
        draws = 0
        while len(seen) < wanted and draws < _MAX_DRAWS_PER_CALL * wanted:
            missing = wanted - len(seen)
            rows = min(missing + draws // 4 + wanted // 16, _MAX_DRAWS_PER_CALL * wanted - draws)
            off, count = source.take(rows)
            packed = np.packbits(off ^ off[:, :1] if paired else off, axis=1)
            keys = packed.view(f"V{packed.shape[1]}").ravel().tolist()
            fresh = []
            for row, key in enumerate(keys):
                if key not in seen:
                    seen.add(key)
                    fresh.append(row)
            kept = np.array(fresh[:missing], dtype=np.intp)
            draws += int(kept[-1]) + 1 if len(kept) == missing else rows
            masks.append(off.take(kept, axis=0))
            counts.append(count[kept])
        return np.concatenate(masks), np.concatenate(counts), draws


@dataclass(frozen=True, eq=False)
class ShapleyMaskDesign(MaskDesign):
    """Draws each mask with its complement, which takes every two-way effect out of the error."""

    def sample(self, calls: int, seed: int, cache: Cache) -> WeightedSample:
        sample = super().sample(calls, seed, cache)
        empty = int(sample.off.all(axis=1).argmax())
        return replace(sample, baseline=Baseline(slice(empty, empty + 1)))

    def _pairs_up(self, calls: int) -> bool:
        return True

    def _source(self, seed: int, paired: bool) -> tuple[Floats, Source]:
        # A mask is as likely as its complement, and the two ends are there already.
        proposal = self.law.count_weights * np.sqrt(self.law.leverage())
        proposal[[0, -1]] = 0
        proposal /= proposal.sum()
        return proposal, MaskSource(proposal, seed)
