"""A model as a polynomial in factors, each a function of one feature."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, final

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from limette.arrays import Bools, Floats, Ints
from limette.exact.paths import Paths
from limette.exact.polynomial import Polynomial, times
from limette.exact.splits import Splits
from limette.exact.structure import Linear, Trees
from limette.exact.subtrees import Subtrees
from limette.exact.tabulation import Tabulation

# Where so many leaves share each test, as in symmetric trees, their paths' ends recur too.
_SYMMETRIC = 16
_BLOCK_ROWS = 256


class Factors(ABC):
    """Inputs are (inputs, rows), as the model's first steps give them. Factor 0 is always 1.

    Attributes:
        input_owners: Each input's feature.
        owners: Each factor's, ascending from -1.
        counts: For each feature, how often each of its levels is in the data.
        features: How many there are.
        constants: What each sum has beyond its polynomial and the model's own offset.
    """

    constants: Floats | float = 0.0

    def __init__(self, input_owners: Ints, owners: Ints, counts: Sequence[Ints]) -> None:
        self.input_owners, self.owners = input_owners, owners
        self.counts, self.features = counts, len(counts)

    @cached_property
    def means(self) -> Floats:
        """Each factor's, over the data."""
        totals = [self.totals(feature, slice(None)) for feature in range(self.features)]
        return np.append(1, np.concatenate(totals) / self.counts[0].sum())

    @abstractmethod
    def polynomial(self, column: int) -> Polynomial:
        """One of the model's sums."""

    def tabulation(self, column: int) -> Tabulation | None:
        """That sum for many rows at once, where there is a quicker way."""
        return None

    @abstractmethod
    def at(self, inputs: Floats) -> NDArray[Any]:
        """A column for each row: the factors, and then whatever else a tabulation needs."""

    @abstractmethod
    def inputs_at(self, feature: int, levels: Ints) -> Floats:
        """One feature's inputs at some of its levels."""

    @abstractmethod
    def totals(self, feature: int, levels: slice) -> Floats:
        """One feature's factors, summed over the data that has some of its levels."""


@final
class LinearFactors(Factors):
    """Each input is a factor, less a usual value, so that a large one costs no digits."""

    def __init__(
        self, linear: Linear, input_owners: Ints, by_level: Sequence[Floats], counts: Sequence[Ints]
    ) -> None:
        """`by_level` has each feature's inputs at each of its levels."""
        self._by_level, self._order = by_level, np.argsort(input_owners, kind="stable")
        self._coefficients = linear.coefficients[self._order]
        self._centres = [own[:, own.shape[1] // 2, None] for own in by_level]
        self._all_centres = np.concatenate(self._centres)
        self.constants = self._all_centres[:, 0] @ self._coefficients
        super().__init__(input_owners, np.append(-1, input_owners[self._order]), counts)

    def polynomial(self, column: int) -> Polynomial:
        terms = np.arange(1, len(self.owners))[:, None]
        return Polynomial(terms, self._coefficients[:, column], len(self.owners))

    def at(self, inputs: Floats) -> Floats:
        return np.vstack([np.ones(inputs.shape[1]), inputs[self._order] - self._all_centres])

    def inputs_at(self, feature: int, levels: Ints) -> Floats:
        return self._by_level[feature].take(levels, 1)

    def totals(self, feature: int, levels: slice) -> Floats:
        centred = self._by_level[feature][:, levels] - self._centres[feature]
        return centred @ self.counts[feature][levels]


@final
class TreeFactors(Factors):
    """Each condition is a factor. Levels that no test parts are one cell.

    In the cells' order a condition holds on a few runs, so it is kept as those runs' ends.

    Attributes:
        cells: For each feature, the cell of each level.
        starts: Where each feature's cells begin among them all, and where the last end.
    """

    def __init__(
        self, trees: Trees, input_owners: Ints, by_level: Sequence[Floats], counts: Sequence[Ints]
    ) -> None:
        self._splits = splits = Splits(trees)
        self._paths = paths = Paths.of(trees, splits, input_owners)
        super().__init__(input_owners, paths.owners, counts)
        self._trees, self._left = trees, paths.left.tocsr()
        self._lefts = self._left.maximum(0).sum(axis=1).astype(np.int16)[:, None]
        self._tail = 3 if len(trees.left) > 2 * _SYMMETRIC * len(splits) else 1

        self.cells: list[Ints] = []
        self._by_cell: list[Floats] = []
        steps, starts = [np.zeros((3, 0), np.intp)], [0]
        for feature, inputs in enumerate(by_level):
            columns = np.flatnonzero(input_owners == feature).tolist()
            cells = np.zeros(inputs.shape[1], np.intp)
            for places in map(splits.places, columns, inputs):
                cells = np.unique(cells * (places.max() + 1) + places, return_inverse=True)[1]
            examples = np.empty((len(inputs), cells.max() + 1))
            examples[:, cells] = inputs
            for tests, places, changes in map(splits.steps, columns, examples):
                steps.append(np.array([tests, starts[-1] + places, changes]))
            self.cells.append(cells)
            self._by_cell.append(examples)
            starts.append(starts[-1] + examples.shape[1])
        self.starts = np.array(starts)
        self._ends = self._run_ends(*np.hstack(steps))
        bounds = self.owners.searchsorted(np.arange(len(starts)))
        self._own_ends = [
            self._ends[first:last, start : stop + 1]
            for (first, last), (start, stop) in zip(pairwise(bounds), pairwise(starts), strict=True)
        ]

    def polynomial(self, column: int) -> Polynomial:
        values = self._trees.values[self._paths.leaves, column]
        kept = values != 0
        return Polynomial(self._paths.terms[kept], values[kept], len(self.owners), self._tail)

    def tabulation(self, column: int) -> Tabulation:
        values = self._trees.values[self._paths.leaves, column]
        return Tabulation(self._paths.terms, values, self._subtrees, self.owners, self.means)

    def at(self, inputs: Floats) -> Bools:
        """The conditions, and then whether each test sends the row left."""
        tested = np.empty((len(self.owners) + len(self._splits), inputs.shape[1]), bool)
        for start in range(0, inputs.shape[1], _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            tested[len(self.owners) :, rows] = left = self._splits.go_left(inputs[:, rows])
            tested[: len(self.owners), rows] = self._left @ left.astype(np.int16) == self._lefts
        return tested

    def inputs_at(self, feature: int, levels: Ints) -> Floats:
        return self._by_cell[feature].take(self.cells[feature][levels], 1)

    def totals(self, feature: int, levels: slice) -> Floats:
        before = np.append(0, self.cell_counts(feature, levels).cumsum())
        return np.asarray(self._own_ends[feature] @ -before)

    def cell_counts(self, feature: int, levels: slice) -> Floats:
        """How much of the data that has some of a feature's levels is in each of its cells."""
        cells, size = self.cells[feature][levels], self._by_cell[feature].shape[1]
        return np.bincount(cells, self.counts[feature][levels], size).astype(float)

    @cached_property
    def all_cell_counts(self) -> Floats:
        """How much of the data is in each cell."""
        return np.concatenate([self.cell_counts(j, slice(None)) for j in range(self.features)])

    @cached_property
    def _subtrees(self) -> Subtrees:
        return Subtrees.of(self._trees, self._splits, self._paths)

    def over_cells(self, weights: NDArray[Any]) -> NDArray[Any]:
        """For each condition but the first, the sum of (cells, k) weights where it holds."""
        before = np.zeros((len(weights) + 1, weights.shape[1]), weights.dtype)
        np.cumsum(weights, axis=0, out=before[1:])
        return -times(self._ends, before)

    def in_cells(self, weights: Floats) -> Floats:
        """For each cell, the sum of the weights of the conditions that hold in it."""
        return np.asarray(np.cumsum(self._ends.T @ weights)[:-1])

    def _run_ends(self, tests: Ints, places: Ints, changes: Ints) -> Any:
        """Condition by place: 1 where it begins to hold, and -1 where it stops."""
        width, left = self.starts[-1] + 1, self._left.astype(np.int32)
        steps = sparse.csr_array((changes, (tests, places)), (left.shape[1], width))
        # How many of a condition's turns are taken, less those to the right, steps along like this.
        taken = left @ steps
        # Over its own feature's cells, and only there, it falls short by the turns to the left.
        rows, own = np.arange(1, left.shape[0]), self.owners[1:]
        spans = np.tile(rows, 2), self.starts[np.append(own, own + 1)]
        lift = 1 - self._lefts[1:, 0].astype(np.intp)
        taken += sparse.csr_array((np.append(lift, -lift), spans), taken.shape)
        taken.sort_indices()
        # Each row sums to zero, so one running sum serves them all.
        holds = np.cumsum(taken.data) == 1
        taken.data = np.diff(holds.astype(float), prepend=0)
        taken.eliminate_zeros()
        return taken
