"""Draw far values and rare levels on purpose, and say how to weight them back.

Plain draws seldom meet the few values that make up much of a skewed column's mean, or the rare
level that a model makes much of. Until they do, nothing in the sample shows that they are missing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Bools, Floats, Ints, sum_columns

Observations: TypeAlias = NDArray[np.integer[Any]]

# A value is far beyond this many mean absolute deviations from the median. No normal one is.
_FAR = 8
# That mean is over the values that differ from the median, or this share of all if it is more.
_LEAST_DIFFERING = 0.25
# Only so much of a column counts as its tail: plain draws meet anything commoner.
_OUTERMOST = 0.02
# A tail that asks for less than this share of the draws is left to plain sampling.
_NEGLIGIBLE = 0.002
# One that asks for this much holds a sixth of the column's deviation, and must be met.
_HEAVY = 0.02
# A value may be a slip if it is this rare, and holds this much of the column's deviation.
_OUTLIER_SHARE, _OUTLIER_PART = 0.002, 0.1
# Rows in a tail tell little of anything else. The tails get twice what they ask for up to the
# first of these shares of all rows, and half of it up to the second.
_CHEAP_SHARE, _MAX_SHARE = 0.1, 0.3
_MAX_IN_A_ROW = 0.4
# Each level that is rarer than this gets this share of the rows, until together they have the next.
RARE_LEVEL, _MAX_FOR_LEVELS = 1 / 256, 0.04
# No budget would meet more of them.
MAX_LEVELS = 256
_GOLDEN = (5**0.5 - 1) / 2
_STRATA = 128
_BELOW_ONE = 1 - 1e-12


@dataclass(frozen=True, slots=True, eq=False)
class Tail:
    """The far values of one feature, or its rare levels.

    Attributes:
        starts: Each one's first observation, ascending.
        counts: How often it occurs.
        total: How many observations the feature has.
        density: How much likelier a draw from the tail is to give it than a plain draw is.
        need: The share of draws that leaves no value more influence than one at the tail's edge.
        are_levels: Whether these are rare levels, each of which must be met, and not far values.
        heavy: Whether a mean cannot be trusted before the tail has been met.
        outlier: The place among these of a lone value that dwarfs the others, if there is one.
    """

    starts: Ints
    counts: Ints
    total: int
    density: Floats
    need: float
    are_levels: bool = False
    heavy: bool = False
    outlier: int | None = None

    @classmethod
    def of(cls, counts: Ints, columns: Sequence[Floats]) -> "Tail | None":
        """From the counts of a feature's values, and each of its columns' numbers at them."""
        total = int(counts.sum())
        far, near_zero = np.zeros((2, len(counts)))
        for numbers in columns:
            numbers = np.where(np.isfinite(numbers), numbers, np.nan)
            far = np.maximum(far, _deviations(counts, numbers))
            # A model may divide by it, unless zeros are a usual part of it.
            has_few_zeros = counts @ (numbers == 0) < RARE_LEVEL * total
            if has_few_zeros and np.nanmin(numbers) >= 0 < np.nanmax(numbers):
                positive = np.where(numbers > 0, numbers, np.nan)
                inverses = np.nanmin(positive) / positive
                near_zero = np.maximum(near_zero, _deviations(counts, inverses))
        excess = np.maximum(far, near_zero / 2) / _FAR - 1
        levels = np.flatnonzero(excess > 0)
        levels = levels[np.argsort(-excess[levels], kind="stable")]
        levels = np.sort(levels[np.cumsum(counts[levels]) <= max(_OUTERMOST * total, 1)])
        sizes = counts[levels]
        need = float(sizes @ excess[levels]) / total
        if need < _NEGLIGIBLE:
            return None
        place = int(far[levels].argmax())
        share = sizes[place] / total
        lone = share <= max(_OUTLIER_SHARE, 1 / total)
        return cls(
            starts=np.cumsum(counts)[levels] - sizes,
            counts=sizes,
            total=total,
            density=excess[levels] / need,
            need=need,
            heavy=bool(sizes @ np.maximum(far[levels] / _FAR - 1, 0) >= _HEAVY * total),
            outlier=place if lone and share * far[levels[place]] >= _OUTLIER_PART else None,
        )

    @classmethod
    def of_levels(cls, counts: Ints, levels: Ints) -> "Tail":
        """Some of a feature's values, each as likely as the others."""
        sizes, total = counts[levels], int(counts.sum())
        starts, density = np.cumsum(counts)[levels] - sizes, total / len(levels) / sizes
        return cls(starts, sizes, total, density, need=len(levels) * RARE_LEVEL, are_levels=True)

    def draw(self, points: Floats) -> Ints:
        """An observation for each point in [0, 1)."""
        masses = self.counts * self.density
        ends = np.cumsum(masses)
        points = points * ends[-1]
        places = ends[:-1].searchsorted(points, side="right")
        within = ((ends[places] - points) / self.density[places]).astype(np.intp)
        return np.asarray(self.starts[places] + np.minimum(within, self.counts[places] - 1))

    def find(self, observations: Observations) -> Ints:
        """Each observation's place among the far values, or -1."""
        places = self.starts.searchsorted(observations, side="right") - 1
        return np.where(observations < (self.starts + self.counts)[places], places, -1)


def _deviations(counts: Ints, numbers: Floats) -> Floats:
    """Each value's distance from the median, over the mean distance. Zero where it is NaN."""
    known = np.flatnonzero(~np.isnan(numbers))
    known = known[np.argsort(numbers[known], kind="stable")]
    ranks = np.cumsum(counts[known])
    scaled = numbers / (np.abs(numbers[known]).max() or 1)  # So that no sum overflows.
    distances = np.nan_to_num(np.abs(scaled - scaled[known[ranks.searchsorted(ranks[-1] / 2)]]))
    # Where most values are the median, merely to differ from it is not yet to be far.
    among = max(counts @ (distances > 0), _LEAST_DIFFERING * counts.sum())
    return np.asarray(distances / (counts @ distances / among or 1))


def _fewest_levels(rare: Sequence[Tail | None]) -> dict[int, Tail]:
    """The features whose rare levels can all be met, beginning with those that have fewest."""
    found = [(feature, tail) for feature, tail in enumerate(rare) if tail is not None]
    found.sort(key=lambda pair: len(pair[1].counts))
    fitting = np.cumsum([len(tail.counts) for _, tail in found]) <= MAX_LEVELS
    return dict(found[: fitting.sum()])


@dataclass(frozen=True, slots=True, eq=False)
class TailHits:
    """What some rows met of the tails.

    Attributes:
        density: (n,), what the tails add to the chance of drawing each row, as a share of it.
        unsampled: (d,), the features whose tail is heavy, and is in none of the rows.
        undrawn_shares: (d,), each feature's share that is in rare levels which none of them has.
        outliers: For each feature whose outlier is among them: those rows, and its plain chance.
    """

    density: Floats
    unsampled: Bools
    undrawn_shares: Floats
    outliers: dict[int, tuple[Ints, float]]


class Tails:
    """A table's tails. A share of all rows takes one feature each from that feature's tail.

    `drawn` says which features each row takes from the data, and may be one row for all.
    """

    def __init__(self, far: Sequence[Tail | None], rare: Sequence[Tail | None] = ()) -> None:
        self._far = {feature: tail for feature, tail in enumerate(far) if tail is not None}
        levels = _fewest_levels(rare)
        self._tails = [*self._far.items(), *levels.items()]
        self._features = np.array([feature for feature, _ in self._tails], np.intp)
        needs = np.array([tail.need for tail in self._far.values()])
        need = float(needs.sum())
        share = max(min(2 * need, _CHEAP_SHARE), min(need / 2, _MAX_SHARE))
        for_levels = np.array([tail.need for tail in levels.values()])
        for_levels /= max(for_levels.sum() / _MAX_FOR_LEVELS, 1)
        self._rates = np.concatenate([needs * (share / (need or 1)), for_levels])
        self.share = float(self._rates.sum())
        counts = [len(tail.counts) for tail in levels.values()]
        # The share of the rows that each rare level gets; 1 where there are none.
        self.least_level_rate = float((for_levels / counts).min(initial=1))

    def stratify(self, points: Floats, drawn: Bools, seed: int) -> None:
        """Spread the uniform points that are `drawn` evenly, in each column that has a tail.

        Just short of the tail, values are still large and rare, and chance would give too many
        or too few of them. Each point stays uniform, and independent of the other columns'.
        """
        for feature in self._far:
            rows = np.flatnonzero(np.broadcast_to(drawn[:, feature], len(points)))
            blocks = np.tile(np.arange(_STRATA), (-(-len(rows) // _STRATA), 1))
            strata = np.random.default_rng([seed, 7, feature]).permuted(blocks, axis=1).ravel()
            spread = (strata[: len(rows)] + points[rows, feature]) / _STRATA
            points[rows, feature] = np.minimum(spread, _BELOW_ONE)

    def redraw(
        self, observations: Observations, drawn: Bools, choices: Floats, points: Floats
    ) -> tuple[Ints, Ints]:
        """Send the rows with the lowest `choices` into a tail, and give the cells that changed.

        `choices` and `points` have a uniform number for each row.
        """
        chosen = np.full(len(observations), -1)
        for feature, tail, rates in self._each(drawn):
            rows = np.flatnonzero((choices >= 0) & (choices < rates))
            places = points[rows]
            if tail.are_levels:  # In turns, so that all are soon met.
                places = (places[:1] + _GOLDEN * np.arange(len(rows))) % 1
            observations[rows, feature], chosen[rows] = tail.draw(places), feature
            choices = choices - rates
        return np.flatnonzero(chosen >= 0), chosen[chosen >= 0]

    def hits(self, observations: Observations, drawn: Bools) -> TailHits:
        """What these rows met."""
        density, unsampled = np.zeros(len(observations)), np.zeros(observations.shape[1], bool)
        undrawn_shares, outliers = np.zeros(observations.shape[1]), {}
        for feature, tail, rates in self._each(drawn):
            places = np.where(drawn[:, feature], tail.find(observations[:, feature]), -1)
            density += rates * (np.where(places < 0, 0, tail.density[places]) - 1)
            unsampled[feature] |= tail.heavy and places.max() < 0
            if tail.are_levels:
                undrawn_shares[feature] = (
                    np.delete(tail.counts, places[places >= 0]).sum() / tail.total
                )
            if tail.outlier is not None and len(rows := np.flatnonzero(places == tail.outlier)):
                outliers[feature] = rows, tail.counts[tail.outlier] / tail.total
        return TailHits(density, unsampled, undrawn_shares, outliers)

    def _each(self, drawn: Bools) -> Iterator[tuple[int, Tail, Floats]]:
        """Each tail, with its chance in each row: larger in a row that draws few features."""
        if not self._tails:
            return
        totals = sum_columns(drawn[:, self._features], self._rates)
        shares = np.maximum(drawn.mean(axis=1), totals / _MAX_IN_A_ROW)
        for rate, (feature, tail) in zip(self._rates, self._tails, strict=True):
            yield feature, tail, rate * drawn[:, feature] / np.maximum(shares, 1e-9)
