"""The values that one feature of a row may take under a what-if's limits, or why it has none."""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

import numpy as np

from limette.arrays import Bools, Ints
from limette.neighborhoods.space import Moves, in_brief
from limette.neighborhoods.tabular import cells
from limette.neighborhoods.tabular.field import Field
from limette.neighborhoods.tabular.group import Group
from limette.neighborhoods.tabular.ranges import Range
from limette.neighborhoods.tabular.scale import Scale

# A value explains a gap in another column if at least so many rows have it, and this share the gap.
_ROWS, _SHARE = 10, 0.95


class Limited(NamedTuple):
    """A feature with its limits.

    Attributes:
        scale: The feature.
        fields: Its columns.
        closed: The positions of those that may not change.
        within: By position. None stands for a whole group.
    """

    scale: Scale | Group
    fields: Sequence[Field]
    closed: Set[int]
    within: Mapping[int | None, Range]

    def moves(self, feature: int) -> Moves:
        """There may be none."""
        scale, levels = self.scale, np.flatnonzero(self._is_open())
        steps = np.sum([field.steps for field in self.fields], axis=0)
        if isinstance(scale, Scale) and scale.kind != "category":
            return Moves(feature, levels, steps[levels], is_ordered=True)
        if is_encoded(scale, self.fields):
            steps = np.ceil(steps / 2)  # One category's flag goes off, and another's on.
        levels = levels[np.lexsort((-scale.marginal.counts[levels], steps[levels]))]
        return Moves(feature, levels, steps[levels])

    def why_stuck(self) -> str:
        """A warning, for one that has no moves."""
        free, held = (
            in_brief([own.scale.name for own in self.fields if (own.position in self.closed) == it])
            for it in (False, True)
        )
        if self._replace(closed=set())._is_open().any():
            return f"{free} cannot change without {held}, which may not. Let them change together."
        if not self.within:
            return f"{free} cannot change, as the data has no other value for it."
        limits = in_brief([own.words for own in self.within.values()])
        if any(own.position in self.within and cells.is_missing(own.own) for own in self.fields):
            limits += ", and the row's own is missing"
        return f"{free} cannot change, as the data has no value within its limits ({limits})."

    def _is_open(self) -> Bools:
        fields, within = self.fields, self.within
        is_open: Bools = ~np.logical_and.reduce([field.is_own for field in fields])
        if None in within:
            is_open &= within[None].inside
        for field in fields:
            if field.position in self.closed:
                is_open &= field.is_own
            elif field.position in within:
                is_open &= field.is_own | within[field.position].inside
            elif None not in within:
                is_open &= field.is_own | ~_lone_gaps(field, fields, self.scale.marginal.counts)
        return is_open


def is_encoded(scale: Scale | Group, fields: Sequence[Field]) -> bool:
    """Whether it is a group of flags that stand for a category."""
    are_flags = all(len(field.scale.levels) <= 2 for field in fields)
    return isinstance(scale, Group) and scale.concept is None and are_flags


def _lone_gaps(field: Field, fields: Sequence[Field], counts: Ints) -> Bools:
    """Where it has no value, and no other column says why, as "no garage" does of its year."""
    is_void = _is_void(field)
    is_lone = is_void.copy()
    for other in fields if is_void.any() else ():
        rows, gaps = np.bincount(other.codes, counts), np.bincount(other.codes, counts * is_void)
        explains = (rows >= _ROWS) & (gaps >= _SHARE * rows)
        is_lone &= _is_void(other) | ~explains[other.codes]
    return is_lone


def _is_void(field: Field) -> Bools:
    return field.is_missing if field.scale.kind == "category" else np.isnan(field.numbers)
