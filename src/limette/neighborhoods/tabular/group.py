"""Several columns that move together, as one feature."""

from collections.abc import Sequence, Set
from functools import cached_property
from typing import Any, final

import numpy as np

from limette.arrays import Floats, Ints
from limette.explanation.instances import Cell
from limette.neighborhoods.tabular.cells import equation, measure
from limette.neighborhoods.tabular.group_labels import Labels
from limette.neighborhoods.tabular.names import without_prefix
from limette.neighborhoods.tabular.scale import Scale
from limette.neighborhoods.tabular.tally import representatives
from limette.sampling.table.marginal import Marginal

# Up to this many combinations, if they repeat, are all that there are: shops, or codes.
_FEW_COMBINATIONS = 20
# Two values, and the missing one.
FLAG_LEVELS = 3
# The characters that views have for a row's value, and for a label in a figure.
_CELL_ROOM, _FIGURE_ROOM = 80, 40


def combine(member_codes: Sequence[Ints]) -> Ints:
    """Each row's combination of levels, numbered from 0."""
    codes = np.zeros_like(member_codes[0])
    for more in member_codes:
        codes = np.unique(codes * (more.max() + 1) + more, return_inverse=True)[1]
    return codes


@final
class Group:
    """A category whose levels are the combinations in the data. Its values are tuples.

    `members` has every column as a category. `quantities` has those of numbers or dates once more,
    as they would be outside a group, and None for the others. `codes` combines `member_codes`.

    Only a suggested group has the shorter `Labels`. One that the user named is worded as in the
    first release, since a checkpoint resumes only if its rows and features still read the same.

    Attributes:
        concept: What `importance()` counts every value under, where combinations are too many to
            count apart. Otherwise None.
    """

    kind = "category"
    spread = 0.0
    concept: str | None = None
    # Empty unless it is continuous, and in the pickles of the first release.
    _categories: Set[tuple[int, ...]] = frozenset()
    # None where a value is written as all its columns' equations, or as its one hot column.
    _labels: Labels | None = None

    def __init__(
        self,
        name: str,
        members: Sequence[Scale],
        quantities: Sequence[Scale | None],
        member_codes: Sequence[Ints],
        codes: Ints,
        *,
        is_suggested: bool,
    ) -> None:
        self.name = name
        self._members, self._quantities = members, quantities
        rows = representatives(codes)
        self.member_levels = np.array([more[rows] for more in member_codes])
        combinations = map(tuple, self.member_levels.T.tolist())
        self._index = {combination: level for level, combination in enumerate(combinations)}
        levels = np.arange(len(rows))
        measured = map(_numbers, members, quantities)
        pairs = zip(measured, self.member_levels, strict=True)
        numbers = tuple(each[at] for each, at in pairs if np.isfinite(each).any())
        self.marginal = Marginal(np.bincount(codes), np.full(len(rows), np.nan), levels, numbers)
        are_flags = all(len(member.levels) <= 2 for member in members)
        self._is_one_hot = are_flags and all(
            _is_one_hot(values) for values in zip(*self._level_values(), strict=True)
        )
        are_rare = 2 * len(rows) > len(codes)
        are_many = len(rows) > _FEW_COMBINATIONS and not self._is_one_hot
        if is_suggested and (not self._is_one_hot or any(own.name == name for own in members)):
            self._labels = Labels(name, members, self.member_levels, self.marginal.counts)
            are_many = are_many and (are_rare or not self._labels.is_one_category)
            are_flags = are_flags and not self._labels.has_blocks
        self._are_many = are_many
        self._is_continuous = any(quantities) and (are_many or are_rare)
        is_whole = self._is_continuous or (are_many and are_flags)
        self.concept = name if is_whole else None
        if self._is_continuous:
            categories = self.member_levels[[quantity is None for quantity in quantities]]
            self._categories = set(map(tuple, categories.T.tolist()))

    def locate(self, values: Sequence[tuple[Any, ...]]) -> tuple[Ints, Ints]:
        """Each value's level and bin, which are the same."""
        found = [tuple(map(Scale.find, self._members, value)) for value in values]
        levels = np.array([self._index.get(combination, -1) for combination in found], np.intp)
        return levels, levels

    def value_at(self, level: int) -> tuple[Any, ...]:
        """One combination, as the data has it."""
        return tuple(map(Scale.value_at, self._members, self.member_levels[:, level].tolist()))

    def is_ordinary(self, values: tuple[Any, ...]) -> bool:
        """Whether a combination that the data lacks is new in its numbers alone, as most are."""
        if not self._categories:
            return False
        categories = []
        for member, quantity, value in zip(self._members, self._quantities, values, strict=True):
            if quantity is None:
                categories.append(member.find(value))
            elif quantity.locate([value])[0][0] < 0:  # Such as a gap, where the data has none.
                return False
        return tuple(categories) in self._categories

    def cells(self, values: Sequence[tuple[Any, ...]], levels: Ints) -> list[Cell]:
        """Each value as text. Those of one level share it."""
        known = dict(zip(levels.tolist(), values, strict=True))
        texts = {level: self._cell(value, level) for level, value in known.items()}
        return [
            texts[level] if level >= 0 else self._cell(value, level)
            for value, level in zip(values, levels.tolist(), strict=True)
        ]

    def equation(self, cell: Cell) -> str:
        """`color = red`, or `place = (lat = 52.5, lon = 13.4)`."""
        return equation(self.name, cell)

    @cached_property
    def outlier(self) -> str | None:
        """The combination that holds the data's lone extreme value, if it has one."""
        level = self.marginal.outlier
        if level is None:
            return None
        return self.equation(self._cell(self.value_at(level), level))

    def rule(self, value: Any, cell: Cell, level: int, bin_: int) -> str:
        """As `equation`, but shorter among many combinations. What reads alike is a bin."""
        room = _FIGURE_ROOM - len(self.equation("x")) + 1
        if self._labels is not None and self.concept is not None:
            cell = self._labels.brief(value, room)
        elif self._labels is not None and self._are_many:
            cell = self._labels.heading(value, cell, room)
        return self.equation(cell)

    def contents(self) -> tuple[Any, ...]:
        """What tells this feature from another, beyond its marginal."""
        return self.name, [member.contents() for member in self._members], list(self._index)

    def _cell(self, values: tuple[Any, ...], level: int) -> Cell:
        if self._labels is None:
            return self._text(values)
        if self.concept is None:
            return self._labels.exact(values, level)
        return self._labels.brief(values, _CELL_ROOM)

    def _level_values(self) -> list[list[Any]]:
        pairs = zip(self._members, self.member_levels, strict=True)
        return [member.levels.take(levels).values() for member, levels in pairs]

    def _text(self, values: tuple[Any, ...]) -> str:
        pairs = list(zip(self._members, values, strict=True))
        if self._is_one_hot and _is_one_hot(values):
            hot = next((member.name for member, value in pairs if value), "none of these")
            return without_prefix(hot, self.name)
        return f"({', '.join(equation(m.name, m.cell(value), 6) for m, value in pairs)})"


def _numbers(member: Scale, quantity: Scale | None) -> Floats:
    """A column's levels as numbers, or NaN. Of two numbers, one may still be an extreme."""
    if quantity is not None:
        return quantity.measure(member.levels.values())
    if len(member.levels) > FLAG_LEVELS:
        return np.full(len(member.levels), np.nan)
    return np.array([measure(value, "number") for value in member.levels.values()])


def _is_one_hot(values: tuple[Any, ...]) -> bool:
    """Whether all are 0 but at most one 1: encoders may drop the first level's column."""
    return all(isinstance(v, int | float) and v in (0, 1) for v in values) and sum(values) <= 1
