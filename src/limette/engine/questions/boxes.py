"""A rule as a search holds it, a range of bins for some attributes, and samples that meet it."""

from collections.abc import Sequence
from typing import TypeAlias, final

import numpy as np

from limette.arrays import Bools, Floats
from limette.neighborhoods.space import KEPT, Attribute, Levels, Space

# For each condition, in ascending order: its attribute's place, and its first and last bin.
Box: TypeAlias = tuple[tuple[int, int, int], ...]


@final
class Samples:
    """Fixed random draws, from which samples under different rules differ only where they must."""

    def __init__(
        self, space: Space, attributes: Sequence[Attribute], count: int, rng: np.random.Generator
    ) -> None:
        self._space, self._attributes = space, attributes
        self.levels = space.draw(count, rng)
        self._seed = int(rng.integers(2**62))
        self._points: dict[int, Floats] = {}

    def under(self, box: Box) -> Levels:
        """Each with the features that fail the rule drawn again, among the levels that meet it."""
        allowed: dict[int, Bools] = {}
        for place, first, last in box:
            attribute = self._attributes[place]
            inside = (attribute.bins >= first) & (attribute.bins <= last)
            allowed[attribute.feature] = inside & allowed.get(attribute.feature, True)
        levels = self.levels.copy()
        for feature, inside in allowed.items():
            failing = np.flatnonzero(~inside[levels[:, feature]])
            counts = self._space.counts(feature)
            ends = np.zeros(1) if counts is None else (counts * inside[:-1]).cumsum()
            drawn = ends.searchsorted(self._points_of(feature)[failing] * ends[-1], side="right")
            levels[failing, feature] = drawn if ends[-1] else KEPT
        return levels

    def meet(self, place: int, first: int, last: int) -> Bools:
        """Which of the draws meet a condition as they are."""
        attribute = self._attributes[place]
        bins = attribute.bins[self.levels[:, attribute.feature]]
        return np.asarray((bins >= first) & (bins <= last))

    def _points_of(self, feature: int) -> Floats:
        if feature not in self._points:
            rng = np.random.default_rng([self._seed, feature])
            self._points[feature] = rng.random(len(self.levels))
        return self._points[feature]


def with_condition(box: Box, place: int, first: int, last: int) -> Box:
    """In place of any that it has on that attribute."""
    return tuple(sorted([*without(box, place), (place, first, last)]))


def without(box: Box, place: int) -> Box:
    """Its condition on that attribute."""
    return tuple(own for own in box if own[0] != place)
