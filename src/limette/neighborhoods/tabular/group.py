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
_FLAG_LEVELS = 3
# The characters that views have for a row's value, for a label, and for a label in a figure.
_CELL_ROOM, _LABEL_ROOM, _FIGURE_ROOM = 80, 60, 40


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
        labels = Labels(name, members, self.member_levels, self.marginal.counts)
        usual = self._text(self.value_at(int(self.marginal.counts.argmax())))
        is_short = labels.is_plain and len(self.equation(usual)) <= _LABEL_ROOM
        is_named = any(member.name == name for member in members)
        if not (is_short or (self._is_one_hot and not is_named)):
            self._labels = labels
        are_few = len(rows) <= _FEW_COMBINATIONS or self._is_one_hot
        is_category = labels.is_one_category and 2 * len(rows) <= len(codes)
        are_many = not (are_few or is_category)
        self._is_continuous = any(quantities) and (are_many or 2 * len(rows) > len(codes))
        is_whole = self._is_continuous or (are_many and are_flags and not labels.has_blocks)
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
        """As `equation`: a combination is a bin. A long one is shortened."""
        if self._labels is not None and self.concept is not None:
            cell = self._labels.brief(value, _FIGURE_ROOM - len(self.equation("x")) + 1)
        elif self._labels is not None and level >= 0:
            cell = self._labels.within(level)
        return self.equation(cell)

    def contents(self) -> tuple[Any, ...]:
        """What tells this feature from another, beyond its marginal."""
        members = [member.contents() for member in self._members]
        # So that a checkpoint whose concepts are worded otherwise is not mixed with these.
        wording = ["brief"] if self._labels is not None and self.concept is None else []
        return self.name, members, list(self._index), *wording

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
    if len(member.levels) > _FLAG_LEVELS:
        return np.full(len(member.levels), np.nan)
    return np.array([measure(value, "number") for value in member.levels.values()])


def _is_one_hot(values: tuple[Any, ...]) -> bool:
    """Whether all are 0 but at most one 1: encoders may drop the first level's column."""
    return all(isinstance(v, int | float) and v in (0, 1) for v in values) and sum(values) <= 1
