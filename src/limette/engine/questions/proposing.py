"""Search the emulator for the widest short rule that is precise enough: a beam, then widening."""

import math
import sys
from collections.abc import Iterator, Sequence
from typing import final

import numpy as np

from limette.arrays import Bools, Floats, Ints
from limette.engine.questions.boxes import Box, Samples, with_condition, without
from limette.engine.questions.emulator import Emulator
from limette.neighborhoods.space import Attribute

_BEAM = 3
# So many conditions are tried on each rule of the beam, for each reason to try one.
_TRIED = 3
# One more condition must add this share to a rule's worth.
_LENGTH_COST = 0.04
# To widen a rule, twice the errors that it aims at are worth this much of its worth's logarithm.
# Or it would shrink to a sliver around the instance, for what is only the emulator's noise.
_ERROR_COST = 3
# A share among few samples is drawn towards the rule's own, as by this many more.
_PRIOR_SAMPLES = 2


@final
class Proposer:
    """Tries rules on one emulator.

    Args:
        attributes: What rules may speak of.
        samples: Many.
        emulator: Judges them.
        aim: The precision that it must expect of a rule.
        length: The most conditions.
    """

    def __init__(
        self,
        attributes: Sequence[Attribute],
        samples: Samples,
        emulator: Emulator,
        aim: float,
        length: int,
    ) -> None:
        self._attributes, self._samples, self._emulator = attributes, samples, emulator
        self._aim, self._length = aim, length
        self._chances: dict[Box, Floats] = {(): emulator(samples.levels)}
        self._coverages: dict[Box, float] = {}

    def propose(self) -> Box:
        """The best that reaches the aim, or else the most precise."""
        beam: list[Box] = [()]
        for _ in range(2 * self._length):  # A number may get its two ends one after the other.
            best = self._best()
            floor = self._worth(best) if self.precision(best) >= self._aim else -np.inf
            grown = {own: None for box in beam for own in self._narrower(box, floor)}
            short = [own for own in grown if self.precision(own) < self._aim]
            if not short:
                break
            beam = self._beam(short)
        return self._widened(self._best())

    def precision(self, box: Box) -> float:
        """As the emulator expects it."""
        if box not in self._chances:
            chances, changed = self._chances[()].copy(), ~self._meets(box).all(axis=0)
            if changed.any():
                chances[changed] = self._emulator(self._samples.under(box)[changed])
            self._chances[box] = chances
        return float(self._chances[box].mean())

    def _best(self) -> Box:
        return max(self._chances, key=self._rank)

    def _rank(self, box: Box) -> tuple[bool, float]:
        precision = self.precision(box)
        if precision >= self._aim:
            return True, self._worth(box)
        return False, precision - len(box) * 1e-3 + self._coverage(box) * 1e-3

    def _merit(self, box: Box) -> float:
        excess = max(0, self._aim - self.precision(box)) / (1 - self._aim)
        return math.log(max(self._worth(box), sys.float_info.min)) - _ERROR_COST * excess

    def _worth(self, box: Box) -> float:
        """What it covers rightly less what it covers wrongly, so that an edge is the model's."""
        margin = max(2 * self.precision(box) - 1, self.precision(box) / 100)
        return self._coverage(box) * margin * (1 - _LENGTH_COST) ** len(box)

    def _coverage(self, box: Box) -> float:
        """Drawn a little towards that of independent conditions, so that it is never quite 0."""
        if box not in self._coverages:
            met, count = self._meets(box), len(self._samples.levels)
            independent = np.prod((met.sum(axis=1) + 0.5) / count)
            self._coverages[box] = float(met.all(axis=0).sum() + independent) / (count + 1)
        return self._coverages[box]

    def _meets(self, box: Box) -> Bools:
        """Condition by sample."""
        met = [self._samples.meet(*condition) for condition in box]
        return np.array(met, bool).reshape(len(box), len(self._samples.levels))

    def _beam(self, boxes: list[Box]) -> list[Box]:
        """The most precise, and those that have gained the most for the coverage they gave up."""
        errors = 1 - self.precision(())

        def yield_of(box: Box) -> float:
            gain = np.log(errors / (1 - self.precision(box)))
            return float(gain / (0.5 - np.log(self._coverage(box))))

        chosen = {frozenset(c[0] for c in box): box for box in sorted(boxes, key=yield_of)}
        efficient = sorted(chosen.values(), key=yield_of, reverse=True)[: _BEAM - 1]
        return list(dict.fromkeys([*efficient, max(boxes, key=self.precision)]))

    def _narrower(self, box: Box, floor: float) -> Iterator[Box]:
        """With one more condition, or one end moved in. The box's own samples tell which."""
        levels, chances = self._samples.under(box), self._chances[box]
        own, ranges = chances.mean(), {place: ends for place, *ends in box}
        sufficient: list[tuple[float, int, int, int]] = []
        helpful: list[tuple[float, int, int, int]] = []
        for place in self._emulator.places if len(box) < self._length else ranges:
            attribute = self._attributes[place]
            bins, size = attribute.bins[levels[:, attribute.feature]], attribute.bins.max() + 1
            counts = np.append(0, np.bincount(bins, minlength=size).cumsum())
            sums = np.append(0, np.bincount(bins, chances, size).cumsum())
            first, last = _ranges_within(attribute, ranges.get(place))
            if not len(first):
                continue
            count = counts[last + 1] - counts[first]
            expected = (sums[last + 1] - sums[first] + _PRIOR_SAMPLES * own) / (
                count + _PRIOR_SAMPLES
            )
            worth = np.where(expected >= self._aim, count * (2 * expected - 1), 0)
            for found, merits in ((sufficient, worth), (helpful, (expected - own) * count**0.5)):
                if merits[at := merits.argmax()] > 0:
                    found.append((merits[at], place, int(first[at]), int(last[at])))
        chosen = [own[1:] for found in (sufficient, helpful) for own in sorted(found)[-_TRIED:]]
        # Where the outcome is rare, no sample may show what a condition is good for.
        unused = [place for place in self._emulator.ranking if place not in ranges]
        for place in unused[:2] if len(box) < self._length else ():
            chosen += [(place, *ends) for ends in _tight(self._attributes[place])]
        narrower = (with_condition(box, *condition) for condition in chosen)
        return (own for own in narrower if own not in self._chances and self._coverage(own) > floor)

    def _widened(self, box: Box) -> Box:
        """Drop conditions and move their ends, for as long as that makes a better rule."""
        while True:
            best = max([box, *(without(box, place) for place, _, _ in box)], key=self._merit)
            for place, _, _ in best:
                best = self._with_best_end(self._with_best_end(best, place, 0), place, 1)
            if best == box:
                return box
            box = best

    def _with_best_end(self, box: Box, place: int, side: int) -> Box:
        attribute = self._attributes[place]
        if attribute.own >= attribute.ordered:
            return box
        ends = list(next(own[1:] for own in box if own[0] == place))
        low, high = (attribute.own, attribute.ordered - 1) if side else (0, attribute.own)

        def moved(end: int) -> Box:
            return with_condition(box, place, *((ends[0], end) if side else (end, ends[1])))

        # An open end reads better, so it wins a tie.
        best = max([high if side else low, ends[side]], key=lambda end: self._merit(moved(end)))
        stride = max(1, (high - low) // 8)
        while stride:
            near = [end for end in (best + stride, best - stride) if low <= end <= high]
            floor = math.exp(self._merit(moved(best))) / (1 - _LENGTH_COST) ** len(box)
            near = [end for end in near if self._coverage(moved(end)) > floor]
            better = max([best, *near], key=lambda end: self._merit(moved(end)))
            best, stride = better, stride // 2 if better == best else stride
        return moved(best)


def _ranges_within(attribute: Attribute, ends: list[int] | None) -> tuple[Ints, Ints]:
    """The first and last bins of each condition that moves one end in, and holds the instance."""
    own = attribute.own
    if own >= attribute.ordered:
        pairs = [] if ends else [(own, own)]
    else:
        low, high = ends or (0, attribute.ordered - 1)
        pairs = [(first, high) for first in range(low + bool(ends), own + 1)]
        pairs += [(low, last) for last in range(own, high)]
    first, last = np.array(pairs, np.intp).reshape(-1, 2).T
    return first, last


def _tight(attribute: Attribute) -> list[tuple[int, int]]:
    own = attribute.own
    if own >= attribute.ordered:
        return [(own, own)]
    return [(own, own), (0, own), (own, attribute.ordered - 1)]
