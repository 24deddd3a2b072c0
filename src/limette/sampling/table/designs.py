"""The three designs of a table, and what all its rows have in common."""

import uuid
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property

import numpy as np

from limette.arrays import Bools, Floats, Ints
from limette.sampling.cells import BasisFunctions
from limette.sampling.design import Design
from limette.sampling.kernels import Kernel
from limette.sampling.laws import CountLaw
from limette.sampling.table.bins import BinsDesign
from limette.sampling.table.marginal import Marginal
from limette.sampling.table.proposal import Proposal
from limette.sampling.table.shapley import OneBackgroundDesign, ShapleyValuesDesign
from limette.sampling.table.slopes import SlopesDesign
from limette.sampling.table.tails import MAX_LEVELS, Tails
from limette.sampling.table.values import ValuesDesign


class TableDesigns:
    """Gives each row's design. Make it once an explainer: it keeps what all rows share."""

    def __init__(self, marginals: Sequence[Marginal], kernel: Kernel) -> None:
        self._marginals, self._kernel = marginals, kernel
        self._decay = kernel.euclidean_decay(len(marginals))
        # Unlike id(), this survives the trip to another process.
        self._family = uuid.uuid4().int

    @cached_property
    def _basis(self) -> BasisFunctions:
        tables, priors = zip(*(marginal.basis for marginal in self._marginals), strict=True)
        owners = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        return BasisFunctions(owners, np.concatenate(tables), np.concatenate(priors))

    @cached_property
    def _count_law(self) -> CountLaw:
        return self._kernel.euclidean_law(len(self._marginals))

    @cached_property
    def _is_one_row(self) -> bool:
        return all(len(marginal.counts) == 1 for marginal in self._marginals)

    @cached_property
    def _tails(self) -> Tails:
        rare = [marginal.rare_levels(with_numbers=True) for marginal in self._marginals]
        if sum(len(tail.counts) for tail in rare if tail) > MAX_LEVELS:
            rare = [marginal.rare_levels(with_numbers=False) for marginal in self._marginals]
        return Tails([marginal.tail for marginal in self._marginals], rare)

    @cached_property
    def _proposal(self) -> Proposal:
        return Proposal(self._marginals, self._tails)

    def draws(self, count: int) -> tuple[Floats, Floats]:
        """Quantiles for every feature, which meet rare and far values, and the rows' weights."""
        proposed = self._proposal.draw(count, seed=0)
        weights = 1 / proposed.density
        return self._proposal.quantiles(proposed), weights / weights.sum()

    def values_design(self, own: Ints, unseen: Mapping[int, Hashable], shifted: Bools) -> Design:
        """`own[j]`: position of the row's value in marginal j (a number's nearest; unseen -1)."""
        if self._kernel.is_shapley and self._is_one_row:
            return OneBackgroundDesign(self._count_law, constant=own == 0)
        return self.drawn_design(own)

    def drawn_design(self, own: Ints) -> ValuesDesign:
        """As `values_design`, but a mask is never taken to fix the input."""
        design = ShapleyValuesDesign if self._kernel.is_shapley else ValuesDesign
        return design(self._marginals, self._tails, self._count_law, self._basis, own, self._family)

    def bins_design(self, bins: Ints, unseen: Mapping[int, Hashable], shifted: Bools) -> BinsDesign:
        """`bins[j]`: the row's bin, or -1 where no value of the data is in it.

        For those, `unseen[j]` is the row's value, so that rows with an equal one share samples.
        """
        return BinsDesign(
            self._marginals,
            self._proposal,
            self._basis,
            self._decay,
            bins,
            unseen,
            self._family,
            shifted,
        )

    def slopes_design(self, bins: Ints, unseen: Mapping[int, Hashable], shifted: Bools) -> Design:
        """As `bins_design`, but the `shifted` features get `shifts` and NaN quantiles."""
        return SlopesDesign(self.bins_design(bins, unseen, shifted))
