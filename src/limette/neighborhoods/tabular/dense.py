"""Frames and arrays as the data that rows are compared with."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints, row_blocks
from limette.errors import check_feature_count
from limette.neighborhoods.tabular.cells import is_missing
from limette.neighborhoods.tabular.conform import held, make_room, needs
from limette.neighborhoods.tabular.digest import digest
from limette.neighborhoods.tabular.group import Group, combine
from limette.neighborhoods.tabular.methods import Method
from limette.neighborhoods.tabular.neighborhood import (
    BinnedRows,
    Features,
    RowInputs,
    RowNeighborhood,
)
from limette.neighborhoods.tabular.options import TableOptions
from limette.neighborhoods.tabular.rows import Given, Rows
from limette.neighborhoods.tabular.scale import Scale
from limette.neighborhoods.tabular.storage.frames import Frame
from limette.neighborhoods.tabular.storage.protocol import Column
from limette.neighborhoods.tabular.tally import Tally, tally
from limette.sampling.kernels import Kernel

# A cell costs its draw, its position, its value and the table's copy of it.
BYTES_PER_CELL = 32
# Each batch takes a fixed time a column. Were batches to shrink on and on as a table widens, the
# time would grow with the square of its width. Their draws, which are kept anyway, are as large.
_MOST_COLUMNS_COUNTED = 1024
_EXAMPLE_ROWS = 8


@dataclass(frozen=True, slots=True)
class _Layout:
    """How features become the table's columns.

    Attributes:
        members: Each feature's columns.
        levels: Each column's value at each level of its feature.
        level_at: For each feature, the level of each of its sorted observations, and then one
            past the last level, which stands for the row's own value.
        assemble: Makes the table.
    """

    members: list[list[int]]
    levels: list[Column]
    level_at: list[NDArray[np.unsignedinteger[Any]]]
    assemble: Callable[[Sequence[Column]], Any]


@final
class DenseTable:
    """All that is kept of the data: each feature's distinct values, and which each row has.

    Attributes:
        rows: Each feature's level in each row. Empty in the pickles of earlier releases.
    """

    rows: Sequence[NDArray[np.unsignedinteger[Any]]] = ()

    def __init__(
        self,
        frame: Frame,
        options: TableOptions,
        method: Method,
        kernel: Kernel,
        tallies: Mapping[int, Tally] | None = None,
    ) -> None:
        """`tallies` has the columns that were already counted, as if none were categorical."""
        self.header = options.header
        named_members = _named_members(options)
        check_feature_count(len(named_members), "Drop columns, or join some with groups=.")
        scales: dict[int, Scale] = {}
        quantities: dict[int, Scale] = {}
        levels: dict[int, Column] = {}
        features: list[Scale | Group] = []
        rows = []
        for group_name, members in named_members:
            codes = []
            for j in members:
                counted, quantity = _counted(frame.columns[j], options, j, (tallies or {}).get(j))
                if quantity is not None:
                    quantities[j] = quantity
                scales[j] = Scale(options.column(j), counted, np.bincount(counted.codes))
                levels[j] = counted.levels
                codes.append(counted.codes)
            joint = combine(codes) if group_name is not None else codes[0]
            rows.append(joint.astype(np.min_scalar_type(joint.max())))
            if group_name is None:
                features.append(scales[members[0]])
                continue
            found = [quantities.get(j) for j in members]
            own = [scales[j] for j in members]
            group = Group(group_name, own, found, codes, joint, is_suggested=options.is_suggested)
            features.append(group)
            for j, member_levels in zip(members, group.member_levels, strict=True):
                levels[j] = levels[j].take(member_levels)
        positions = range(self.header.width)
        self._scales = [quantities.get(j, scales[j]) for j in positions]  # They read rows' values.
        self._as_floats = [method.shifts and scales[j].kind == "number" for j in positions]
        self.rows = rows
        self.features = Features.of(method, features, kernel)
        self._layout = _Layout(
            [members for _, members in named_members],
            self._for_model([levels[j] for j in positions]),
            [_level_at(feature.marginal.counts) for feature in features],
            frame.assemble,
        )
        self.digest = digest(
            part for f in features for part in (f.contents(), f.marginal.counts, f.marginal.numbers)
        )

    def neighborhoods(self, rows: Rows) -> list[RowNeighborhood]:
        """Read the rows together, but for those whose values need other dtypes."""
        if not len(rows):
            return []
        given = [self._conformed(j, column) for j, column in enumerate(rows.columns(self.header))]
        marks = [
            needs(self._layout.levels[j], c) for j, c in enumerate(given) if isinstance(c, list)
        ]
        alike: dict[Hashable, list[int]] = defaultdict(list)
        for row in range(len(rows)):
            alike[tuple(column[row] for column in marks)].append(row)
        found: dict[int, RowNeighborhood] = {}
        for positions in alike.values():
            binned = self._locate(given, np.array(positions))
            found |= {row: RowNeighborhood(binned, i) for i, row in enumerate(positions)}
        return [found[row] for row in range(len(rows))]

    @property
    def members(self) -> list[list[int]]:
        """Each feature's columns."""
        return self._layout.members

    def column(self, position: int) -> tuple[Scale, Column]:
        """The scale that reads a column's values, and its value at each level of its feature."""
        return self._scales[position], self._layout.levels[position]

    def example(self) -> Any:
        """A few rows for the model."""
        sizes = np.array([len(scale.marginal.counts) for scale in self.features.scales])
        return self.at_levels(np.arange(_EXAMPLE_ROWS) * sizes[:, None] // _EXAMPLE_ROWS)

    def levels_at(self, quantiles: Floats) -> Ints:
        """(features, rows), of `Perturbations.quantiles`. A value that is kept gets -1."""
        level_at = self._layout.level_at
        ranks = _ranks(quantiles, len(level_at[0]) - 1).astype(np.intp)
        levels = np.array([at.take(own) for at, own in zip(level_at, ranks, strict=True)], np.intp)
        levels[np.isnan(quantiles.T)] = -1
        return levels

    def at_levels(self, levels: Ints) -> Any:
        """A table for the model, from (features, rows) of levels."""
        pairs = zip(self.members, levels, strict=True)
        columns = {j: self._layout.levels[j].take(own) for members, own in pairs for j in members}
        return self._layout.assemble([columns[j] for j in range(len(columns))])

    def _conformed(self, position: int, given: Given) -> Given:
        """In the data's dtype, or as loose values if some do not fit it."""
        levels, scale = self._layout.levels[position], self._scales[position]
        if not isinstance(given, list):
            if levels.matches(given):
                return given
            given = given.values()
        values = list(map(scale.accept, given))
        if self._as_floats[position]:
            values = [value if is_missing(value) else float(value) for value in values]
        return held(levels, values) or values

    def _locate(self, given: list[Given], rows: Ints) -> BinnedRows:
        levels, own = list(self._layout.levels), []
        for j, column in enumerate(given):
            if not isinstance(column, list):
                own.append(column.take(rows))
                continue
            loose = [column[row] for row in rows]
            if (fitted := held(levels[j], loose)) is None:
                levels[j], fitted = make_room(self._scales[j], levels[j], loose)
            own.append(fitted)
        values: list[Sequence[Any]] = []
        for scale, members in zip(self.features.scales, self._layout.members, strict=True):
            columns = [own[j].values() for j in members]
            values.append(
                list(zip(*columns, strict=True)) if isinstance(scale, Group) else columns[0]
            )
        return BinnedRows(
            self.features, values, _Builder(self._layout, levels, self._for_model(own))
        )

    def _for_model(self, columns: list[Column]) -> list[Column]:
        pairs = zip(columns, self._as_floats, strict=True)
        return [column.as_floats() if as_floats else column for column, as_floats in pairs]


@final
@dataclass(frozen=True, slots=True, eq=False)
class _Builder:
    """Gathers each column from the data's levels and the rows' own values."""

    layout: _Layout
    levels: list[Column]
    own: list[Column]

    @property
    def input_bytes(self) -> int:
        return BYTES_PER_CELL * min(len(self.levels), _MOST_COLUMNS_COUNTED)

    @property
    def batch_key(self) -> Hashable:
        return self

    def build(self, inputs: Sequence[RowInputs]) -> Any:
        sizes = [1 if some.perturbations is None else len(some.perturbations) for some in inputs]
        rows = np.repeat([some.row for some in inputs], sizes)
        if all(some.perturbations is None for some in inputs):
            return self.layout.assemble([column.take(rows) for column in self.own])
        ranks, amounts = self._ranks_and_amounts(inputs, sizes)
        several, method = len(self.own[0]) > 1, inputs[0].rows.features.method
        columns: dict[int, Column] = {}
        for feature, members in enumerate(self.layout.members):
            level_at = self.layout.level_at[feature]
            codes = level_at.take(ranks[feature]).astype(np.intp)
            kept = codes == level_at[-1]
            if several:
                codes += kept * rows
            # Such samples serve other rows too, so they must not have this one's wider dtypes.
            shared = method.by_bin and not method.shifts and not kept.any()
            for j in members:
                if shared:
                    columns[j] = self.layout.levels[j].take(codes)
                    continue
                columns[j] = _gather(self.levels[j], self.own[j], codes)
                if amounts is not None and amounts[feature].any():
                    columns[j] = columns[j].shifted(amounts[feature])
        return self.layout.assemble([columns[j] for j in range(len(columns))])

    def _ranks_and_amounts(
        self, inputs: Sequence[RowInputs], sizes: list[int]
    ) -> tuple[NDArray[np.unsignedinteger[Any]], Floats | None]:
        """Feature by input: which sorted observation to take, and what to add to it."""
        observations = len(self.layout.level_at[0]) - 1
        shape = len(self.layout.members), sum(sizes)
        ranks = np.full(shape, observations, np.min_scalar_type(observations))
        features = inputs[0].rows.features
        amounts = np.zeros(ranks.shape) if features.method.shifts else None
        start = 0
        for some, size in zip(inputs, sizes, strict=True):
            span, start = slice(start, start + size), start + size
            if some.perturbations is not None and some.perturbations.quantiles is not None:
                for rows in row_blocks(size, len(ranks)):
                    ranks[:, span][:, rows] = _ranks(
                        some.perturbations.quantiles[rows], observations
                    )
            if amounts is not None:
                amounts[:, span] = some.amounts().T
        return ranks, amounts


def _counted(
    column: Column, options: TableOptions, position: int, known: Tally | None
) -> tuple[Tally, Scale | None]:
    """A column's levels. For a group's numbers or dates, also the scale they would have alone."""
    if position in options.codes:
        return tally(column, True), None
    # Counting is most of the time that a large table takes, so it is not done twice for nothing.
    alone = replace(known, codes=known.codes.astype(np.intp)) if known else tally(column, False)
    own = options.column(position)
    if not (own.categorical and len(alone.numbers)):
        return alone, None
    is_flag = alone.kind != "time" and len(alone.numbers) <= 2
    return tally(column, True), None if is_flag else Scale(own, alone, np.bincount(alone.codes))


def _gather(levels: Column, own: Column, codes: Ints) -> Column:
    """Take from the levels followed by the rows' own values."""
    if len(levels) > 8 * len(codes):  # Do not copy a long column for a short batch.
        drawn, count = codes < len(levels), len(codes)
        picked = levels.take(np.where(drawn, codes, 0))
        levels, codes = picked, np.where(drawn, np.arange(count), codes - len(levels) + count)
    return levels.followed_by(own).take(codes)


def _ranks(quantiles: Floats, observations: int) -> Floats:
    """Feature by input, yet to be rounded down. fmin turns NaN into the rank past the last."""
    scaled = quantiles * observations
    return np.asarray(np.fmin(scaled, observations, out=scaled).T)


def _level_at(counts: Ints) -> NDArray[np.unsignedinteger[Any]]:
    levels = np.arange(len(counts) + 1, dtype=np.min_scalar_type(len(counts)))
    return np.repeat(levels, np.append(counts, 1))


def _named_members(options: TableOptions) -> list[tuple[str | None, list[int]]]:
    """Each feature's group name, if any, and columns. A group stands where its first one does."""
    grouped = {j for members in options.groups.values() for j in members}
    found: list[tuple[str | None, list[int]]] = list(options.groups.items())
    found += [(None, [j]) for j in range(options.header.width) if j not in grouped]
    return sorted(found, key=lambda feature: min(feature[1]))
