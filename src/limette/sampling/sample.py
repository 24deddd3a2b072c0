"""A weighted sample of masks: what a design draws, and what the surrogate is fitted to."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Bools, Floats, Ints
from limette.errors import LimetteError
from limette.sampling.cells import TrainingSet
from limette.sampling.laws import EmpiricalLaw, Law
from limette.sampling.perturbations import Block, Perturbations


@dataclass(frozen=True, slots=True, eq=False)
class Baseline:
    """The rows that give the output with every feature off.

    Attributes:
        rows: Where they stand in the sample. Just one, where a mask fixes the input.
        draws: Otherwise, those rows as a sample of their own, whose mean output is wanted.
    """

    rows: slice
    draws: "WeightedSample | None" = None


@dataclass(frozen=True, eq=False, kw_only=True)
class WeightedSample:
    """Row 0 is the instance. The first five fields are enough for a fit; a design may know more.

    Attributes:
        off: (n, d), 1 − mask. A number's shift counts as its negative.
        weights: (n,), each row's share of the kernel-weighted neighborhood.
        partners: (n,), the neighbouring row that was drawn together with each, or the row itself.
        exclusion: (n,), 1 − the probability that each row was bound to be drawn. A row with 0
            adds no sampling error.
        law: The distribution that the weighted rows stand for.
        blocks: The rows after the instance, as the neighborhood reads them.
        exhaustive: Whether every mask is here, so that nothing is left to estimate.
        training: What a control variate can learn from, if the design offers one.
        shifts: Which features are shifts of a number, not switches. None where none can be.
        constant: Which features have no other value to take, where the law cannot say so.
        replicate_weights: Where partners share a mask and differ only in the values drawn: the
            weight of each row's pair.
        forced: Rare features that were switched on in the rows after the training set.
        outliers: For each feature whose outlier was drawn: the rows, and its chance given the
            feature's state in them.
        unsampled: How many features could have been changed but never were, or never to a far
            value.
        undrawn_share: The largest share of one feature that is in rare levels which no row has.
        max_effective: The most plain draws from `law` that the rows can stand for.
        baseline: If there is one, the surrogate must meet the model there and at the instance.
    """

    off: NDArray[Any]
    weights: Floats
    partners: Ints
    exclusion: Floats
    law: Law
    blocks: tuple[Block, ...] = ()
    exhaustive: bool = False
    training: TrainingSet | None = None
    shifts: Bools | None = None
    constant: Bools | None = None
    replicate_weights: Floats | None = None
    forced: tuple[int, ...] = ()
    outliers: Mapping[int, tuple[Ints, float]] = field(default_factory=dict)
    unsampled: int = 0
    undrawn_share: float = 0.0
    max_effective: float = math.inf
    baseline: Baseline | None = None

    @classmethod
    def of(
        cls, masks: NDArray[Any], weights: Floats, partners: Ints | None = None
    ) -> "WeightedSample":
        """Masks that were drawn in any way at all, with weights on any scale.

        The first is the instance's own. A run can ask about the rest if that keeps every feature.
        """
        off, shares = np.subtract(masks[0], masks, dtype=float), weights / weights.sum()
        rows = np.arange(len(off))
        partners = rows if partners is None else partners
        if (np.abs(partners - rows) > 1).any() or (partners[partners] != rows).any():
            raise LimetteError(
                "Masks that were drawn together must stand in neighbouring rows, and each must "
                "name the other in partners. Interleave the pairs."
            )
        block = Block("masks", Perturbations(masks=masks[1:] != 0))
        return cls(
            off=off,
            weights=shares,
            partners=partners,
            exclusion=np.ones(len(off)),
            law=EmpiricalLaw(off, shares),
            blocks=(block,) if (masks[0] == 1).all() else (),
        )

    @cached_property
    def effective(self) -> float:
        """How many equally weighted draws the rows are worth; endless if all were tried."""
        if not (total := self.weights[1:].sum()):
            return 0
        unsure = float((self.weights[1:] / total) ** 2 @ self.exclusion[1:])
        return min(1 / unsure, self.max_effective) if unsure else math.inf

    def masks(self) -> NDArray[Any]:
        """The rows as users see them: true where a switch is on, and a number's shift."""
        return np.asarray(self.off == 0 if self.shifts is None else ~self.shifts - self.off)


def balanced(weights: Floats) -> Floats:
    """The rows' weights, with at most half on the instance.

    A narrow kernel gives it nearly all, and yet a weight rests as much on the other rows.
    """
    capped = np.concatenate([[min(weights[0], weights[1:].sum())], weights[1:]])
    return np.asarray(capped / capped.sum())
