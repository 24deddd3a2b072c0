"""A model that has been read, set on the features of one table."""

from typing import Any, NamedTuple, final

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.exact.factors import Factors, LinearFactors, TreeFactors
from limette.exact.structure import NotExactError, Structure, TooLargeError, Trees
from limette.exact.sums import Sum
from limette.neighborhoods.tabular.dense import DenseTable
from limette.sampling.sample import WeightedSample

# What was read must give the model's own outputs on so many drawn rows.
CHECKED_ROWS = 384
_BLOCK_NUMBERS = 1 << 22
# A wide one-hot encoding is worked out as a square. So many of its numbers cost as much as a tree's
# node, and so many come with each cell of the data at no cost that counts.
_NUMBERS_A_NODE, _NUMBERS_A_CELL = 100, 16


class Draws(NamedTuple):
    """Rows of independent draws from the data, with more than their share of rare and far values.

    Attributes:
        levels: (features, rows).
        weights: They undo that, and sum to 1.
        sums: (rows, sums), the model's.
    """

    levels: Ints
    weights: Floats
    sums: Floats


@final
class TableModel:
    """It holds what it needs of the model and the data, but calls `structure.encode` on new rows.

    Raises:
        NotExactError: If an input depends on several features, or the inputs cost more than
            `max_nodes` nodes would.
    """

    def __init__(self, structure: Structure, table: DenseTable, max_nodes: float) -> None:
        self.structure, self.table = structure, table
        self.marginals = [scale.marginal for scale in table.features.scales]
        owners = _input_owners(structure, table)
        self._inputs_of = [np.flatnonzero(owners == j) for j in range(len(self.marginals))]
        counts = [marginal.counts for marginal in self.marginals]
        sizes = np.array(list(map(len, counts)))
        # Every input is made at every level of the largest feature, and kept at those of its own.
        numbers = sizes[owners].max(initial=0) * len(owners) + 3 * sizes[owners].sum()
        free = _NUMBERS_A_CELL * self.marginals[0].total * table.header.width
        if numbers - free > _NUMBERS_A_NODE * max_nodes:
            raise TooLargeError("the pipeline makes too many columns of too many values")
        terms, by_level = structure.terms, self._by_level(sizes, len(owners))
        self.factors: Factors = (
            TreeFactors(terms, owners, by_level, counts)
            if isinstance(terms, Trees)
            else LinearFactors(terms, owners, by_level, counts)
        )
        self.offsets = structure.offsets + self.factors.constants
        self._sums: dict[int, Sum] = {}
        self._draws: dict[int, Draws] = {}

    def sum(self, column: int) -> Sum:
        """One of the model's sums, without its offset."""
        if column not in self._sums:
            self._sums[column] = Sum(self.factors, column)
        return self._sums[column]

    def inputs_of(self, table: Any) -> Floats:
        """(inputs, rows), of a table as the model takes it."""
        try:
            return np.ascontiguousarray(self.structure.encode(table).T)
        except NotExactError:
            raise
        except Exception as error:  # If it is the model's fault too, sampling will show it.
            raise NotExactError(f"the model's first steps failed with {error!r}") from error

    def levels_of(self, sample: WeightedSample) -> Ints:
        """As `DenseTable.levels_at`, for each row of a sample."""
        drawn = [block.perturbations.quantiles for block in sample.blocks]
        kept = np.full((1, len(self.marginals)), np.nan)
        return self.table.levels_at(np.vstack([kept, *(own for own in drawn if own is not None)]))

    def inputs_at(self, levels: Ints, own: Floats | None = None) -> Floats:
        """(inputs, rows). Level -1 stands for one row's own inputs."""
        inputs = np.empty((len(self.factors.input_owners), levels.shape[1]))
        for feature, (columns, some) in enumerate(zip(self._inputs_of, levels, strict=True)):
            drawn = self.factors.inputs_at(feature, some)
            inputs[columns] = (
                drawn if own is None else np.where(some < 0, own[columns, None], drawn)
            )
        return inputs

    def sums_at(self, inputs: Floats) -> Floats:
        """(rows, sums), with their offsets."""
        size = max(64, 4 * _BLOCK_NUMBERS // len(self.factors.owners))
        blocks = (inputs[:, start : start + size] for start in range(0, inputs.shape[1], size))
        return np.vstack([self.sums(self.factors.at(block)) for block in blocks])

    def sums(self, tested: NDArray[Any]) -> Floats:
        """Likewise, from what `Factors.at` gives."""
        sums = [self.sum(column).at(tested) for column in range(len(self.offsets))]
        return np.asarray(np.column_stack(sums) + self.offsets)

    def draws(self, count: int) -> Draws:
        """The same ones each time."""
        if count not in self._draws:
            quantiles, weights = self.table.features.designs.draws(count)
            levels = self.table.levels_at(quantiles)
            self._draws[count] = Draws(levels, weights, self.sums_at(self.inputs_at(levels)))
        return self._draws[count]

    def _by_level(self, sizes: Ints, inputs: int) -> list[Floats]:
        """Each feature's inputs at each of its levels. All features go through theirs together."""
        found = [
            np.empty((len(own), size)) for own, size in zip(self._inputs_of, sizes, strict=True)
        ]
        most = max(by_level.shape[1] if len(by_level) else 0 for by_level in found)
        step = max(256, _BLOCK_NUMBERS // max(inputs, len(sizes)))
        for start in range(0, most, step):
            rows = np.arange(start, min(start + step, most))
            encoded = self.inputs_of(self.table.at_levels(rows % sizes[:, None]))
            for own, by_level in zip(self._inputs_of, found, strict=True):
                part = by_level[:, start : start + len(rows)]
                part[:] = encoded[own, : part.shape[1]]
        return found


def _input_owners(structure: Structure, table: DenseTable) -> Ints:
    feature_of = {j: feature for feature, columns in enumerate(table.members) for j in columns}
    owners = []
    for columns in structure.sources:
        features = sorted({feature_of[column] for column in columns}) or [0]
        if len(features) > 1:
            first, second = (table.features.names[feature] for feature in features[:2])
            raise NotExactError(
                f"{structure.mixed_by or 'the model'} mixes {first!r} and {second!r} into one "
                "input, and they are not in one of the groups"
            )
        owners.append(features[0])
    return np.array(owners, np.intp)
