"""Draw the far values of skewed columns on purpose, and say how to weight them back.

Plain draws seldom meet the few values that make up much of such a column's mean. Until they do,
nothing in the sample shows that they are missing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from limette.surrogate.coding import sum_columns
from limette.surrogate.draws import Bools, Floats, Ints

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
_STRATA = 128
_BELOW_ONE = 1 - 1e-12


@dataclass(frozen=True, slots=True, eq=False)
class Tail:
    """The far values of one feature.

    Attributes:
        starts: Each one's first observation, ascending.
        counts: How often it occurs.
        total: How many observations the feature has.
        density: How much likelier a draw from the tail is to give it than a plain draw is.
        need: The share of draws that would leave no value more pull than one at the tail's edge.
        heavy: Whether a mean cannot be trusted before the tail has been met.
        outlier: The place among these of a lone value that dwarfs the others, if there is one.
    """

    starts: Ints
    counts: Ints
    total: int
    density: Floats
    need: float
    heavy: bool
    outlier: int | None

    @classmethod
    def of(cls, counts: Ints, columns: Sequence[Floats]) -> "Tail | None":
        """From the counts of a feature's values, and each of its columns' numbers at them."""
        total = int(counts.sum())
        far, near_zero = np.zeros((2, len(counts)))
        for numbers in columns:
            numbers = np.where(np.isfinite(numbers), numbers, np.nan)
            far = np.maximum(far, _deviations(counts, numbers))
            if np.nanmin(numbers) > 0:  # A model may divide by it.
                inverses = np.nanmin(numbers) / numbers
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


@dataclass(frozen=True, slots=True, eq=False)
class TailHits:
    """What some rows met of the tails.

    Attributes:
        density: (n,), what the tails add to the chance of drawing each row, as a share of it.
        unmet: (d,), the features whose tail is heavy, and is in none of the rows.
        outliers: For each feature whose outlier is among them: those rows, and its plain chance.
    """

    density: Floats
    unmet: Bools
    outliers: dict[int, tuple[Ints, float]]


class Tails:
    """A table's tails. A share of all rows takes one feature each from that feature's tail.

    `drawn` says which features each row takes from the data, and may be one row for all.
    """

    def __init__(self, tails: Sequence[Tail | None]) -> None:
        self._tails = {feature: tail for feature, tail in enumerate(tails) if tail is not None}
        self._features = np.array(list(self._tails), np.intp)
        needs = np.array([tail.need for tail in self._tails.values()])
        need = float(needs.sum())
        self.share = max(min(2 * need, _CHEAP_SHARE), min(need / 2, _MAX_SHARE))
        self._rates = needs * (self.share / (need or 1))

    def stratify(self, points: Floats, drawn: Bools, seed: int) -> None:
        """Spread the uniform points that are `drawn` evenly, in each column that has a tail.

        Just short of the tail, values are still large and rare, and chance would give too many
        or too few of them. Each point stays uniform, and independent of the other columns'.
        """
        for feature in self._tails:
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
            observations[rows, feature], chosen[rows] = tail.draw(points[rows]), feature
            choices = choices - rates
        return np.flatnonzero(chosen >= 0), chosen[chosen >= 0]

    def hits(self, observations: Observations, drawn: Bools) -> TailHits:
        """What these rows met."""
        density, unmet = np.zeros(len(observations)), np.zeros(observations.shape[1], bool)
        outliers = {}
        for feature, tail, rates in self._each(drawn):
            places = np.where(drawn[:, feature], tail.find(observations[:, feature]), -1)
            density += rates * (np.where(places < 0, 0, tail.density[places]) - 1)
            unmet[feature] = tail.heavy and places.max() < 0
            if tail.outlier is not None and len(rows := np.flatnonzero(places == tail.outlier)):
                outliers[feature] = rows, tail.counts[tail.outlier] / tail.total
        return TailHits(density, unmet, outliers)

    def _each(self, drawn: Bools) -> Iterator[tuple[int, Tail, Floats]]:
        """Each tail, with its chance in each row: larger in a row that draws few features."""
        if not self._tails:
            return
        totals = sum_columns(drawn[:, self._features], self._rates)
        shares = np.maximum(drawn.mean(axis=1), totals / _MAX_IN_A_ROW)
        for rate, (feature, tail) in zip(self._rates, self._tails.items(), strict=True):
            yield feature, tail, rate * drawn[:, feature] / np.maximum(shares, 1e-9)
