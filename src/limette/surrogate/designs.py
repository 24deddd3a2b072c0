"""The sampling designs that neighborhoods choose from. A kernel width of None is the default."""

import uuid
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property

import numpy as np

from limette.surrogate.bins_design import BinsDesign, SlopesDesign
from limette.surrogate.coding import Shapes
from limette.surrogate.draws import Bools, Floats, Ints
from limette.surrogate.laws import CountLaw, decay_per_feature, log_binomials
from limette.surrogate.marginal import Marginal
from limette.surrogate.mask_design import MaskDesign
from limette.surrogate.sample import Design
from limette.surrogate.stream import Stream
from limette.surrogate.tails import MAX_LEVELS, Tails
from limette.surrogate.values_design import ValuesDesign

__all__ = ["Columns", "Design", "cosine_distances", "image_design", "text_design"]


def cosine_distances(features: int) -> Floats:
    """From the instance to a mask with 0, 1, ... features off."""
    return np.asarray(1 - np.sqrt(1 - np.arange(features + 1) / features))


def text_design(features: int, kernel_width: float | None) -> Design:
    """Masks that remove a uniform number of features."""
    scaled = 100 * cosine_distances(features) / (kernel_width or 25)
    return MaskDesign(CountLaw(-(scaled**2) / 2))


def image_design(features: int, kernel_width: float | None) -> Design:
    """Masks that keep each feature with probability one half."""
    scaled = cosine_distances(features) / (kernel_width or 0.25)
    return MaskDesign(CountLaw(log_binomials(features) - scaled**2 / 2))


class Columns:
    """The features of a table. Make it once an explainer: it keeps what all rows share."""

    def __init__(self, marginals: Sequence[Marginal], kernel_width: float | None) -> None:
        self._marginals = marginals
        self._decay = decay_per_feature(len(marginals), kernel_width)
        # Unlike id(), this survives the trip to another process.
        self._family = uuid.uuid4().int

    @cached_property
    def _shapes(self) -> Shapes:
        tables, priors = zip(*(marginal.shapes for marginal in self._marginals), strict=True)
        owners = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        return Shapes(owners, np.concatenate(tables), np.concatenate(priors))

    @cached_property
    def _count_law(self) -> CountLaw:
        return CountLaw(-self._decay * np.arange(len(self._marginals) + 1, dtype=float))

    @cached_property
    def _tails(self) -> Tails:
        rare = [marginal.rare_levels(with_numbers=True) for marginal in self._marginals]
        if sum(len(tail.counts) for tail in rare if tail) > MAX_LEVELS:
            rare = [marginal.rare_levels(with_numbers=False) for marginal in self._marginals]
        return Tails([marginal.tail for marginal in self._marginals], rare)

    @cached_property
    def _stream(self) -> Stream:
        return Stream(self._marginals, self._tails)

    def values_design(self, own: Ints) -> Design:
        """`own[j]`: position of the row's value in marginal j (a number's nearest; unseen -1)."""
        return ValuesDesign(
            self._marginals, self._tails, self._count_law, self._shapes, own, self._family
        )

    def bins_design(self, bins: Ints, unseen: Mapping[int, Hashable]) -> Design:
        """`bins[j]`: the row's bin, or -1 where no value of the data is in it.

        For those, `unseen[j]` is the row's value, so that rows with an equal one share samples.
        """
        return self._bins_design(bins, unseen, None)

    def slopes_design(self, bins: Ints, unseen: Mapping[int, Hashable], numeric: Bools) -> Design:
        """As `bins_design`, but the `numeric` features get `shifts` and NaN quantiles."""
        return SlopesDesign(self._bins_design(bins, unseen, numeric), numeric)

    def _bins_design(
        self, bins: Ints, unseen: Mapping[int, Hashable], numeric: Bools | None
    ) -> BinsDesign:
        return BinsDesign(
            self._marginals,
            self._stream,
            self._shapes,
            self._decay,
            bins,
            unseen,
            self._family,
            numeric,
        )
