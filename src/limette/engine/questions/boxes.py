"""A rule as a search holds it, a range of bins for some attributes, and samples that meet it."""

from typing import NamedTuple, TypeAlias, final

import numpy as np

from limette.arrays import Bools, Floats, Ints
from limette.neighborhoods.space import KEPT, Levels, Space

# For each condition, in ascending order: its attribute's place, and its first and last bin.
Box: TypeAlias = tuple[tuple[int, int, int], ...]


@final
class Sampler:
    """Draws inputs, and draws a feature again among the levels that meet some conditions."""

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self.attributes, self._space, self._rng = space.attributes(), space, rng
        self._cells: dict[int, _Cells] = {}

    def samples(self, count: int) -> "Samples":
        """Fresh ones."""
        return Samples(self, self._space.draw(count, self._rng), int(self._rng.integers(2**62)))

    def meet(self, levels: Levels, place: int, first: int, last: int) -> Bools:
        """Which of a feature's levels meet a condition on it."""
        bins = self.attributes[place].bins[levels]
        return np.asarray((bins >= first) & (bins <= last))

    def redrawn(self, feature: int, conditions: Box, points: Floats) -> Ints | int:
        """The levels at those quantiles of the data that meets them. Or else the instance's."""
        if (counts := self._space.counts(feature)) is None:
            return KEPT
        if feature not in self._cells:
            own = [own.bins[:-1] for own in self.attributes if own.feature == feature]
            self._cells[feature] = _cells(np.array(own), counts)
        levels, ends, firsts, sizes = self._cells[feature]
        inside = np.all([self.meet(levels[firsts], *own) for own in conditions], axis=0)
        reached = (sizes * inside).cumsum()
        if not reached[-1]:
            return KEPT
        rows = (points * reached[-1]).astype(np.intp)
        skipped = (sizes.cumsum() - reached)[reached.searchsorted(rows, side="right")]
        return np.asarray(levels[ends.searchsorted(rows + skipped, side="right")])


class _Cells(NamedTuple):
    """A feature's levels, sorted into runs that no condition can part, as there may be millions.

    Attributes:
        levels: In that order.
        ends: How many of the data's rows have each, or one before it.
        firsts: Where each run begins.
        sizes: How many rows it has.
    """

    levels: Ints
    ends: Ints
    firsts: Ints
    sizes: Ints


def _cells(bins: Ints, counts: Ints) -> _Cells:
    levels = np.lexsort(bins)
    firsts = np.flatnonzero(np.append(True, np.diff(bins[:, levels]).any(axis=0)))
    return _Cells(levels, counts[levels].cumsum(), firsts, np.add.reduceat(counts[levels], firsts))


@final
class Samples:
    """Fixed random draws, from which samples under different rules differ only where they must."""

    def __init__(self, sampler: Sampler, levels: Levels, seed: int) -> None:
        self._sampler, self.levels, self._seed = sampler, levels, seed
        self._points: dict[int, Floats] = {}

    def under(self, box: Box) -> Levels:
        """Each with the features that fail the rule drawn again, among the levels that meet it."""
        levels, attributes = self.levels.copy(), self._sampler.attributes
        for feature in {attributes[place].feature for place, _, _ in box}:
            own = tuple(each for each in box if attributes[each[0]].feature == feature)
            failing = ~np.all([self.meet(*each) for each in own], axis=0)
            points = self._points_of(feature)[failing]
            levels[failing, feature] = self._sampler.redrawn(feature, own, points)
        return levels

    def meet(self, place: int, first: int, last: int) -> Bools:
        """Which of the draws meet a condition as they are."""
        levels = self.levels[:, self._sampler.attributes[place].feature]
        return self._sampler.meet(levels, place, first, last)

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
