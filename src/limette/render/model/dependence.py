"""A column's weight against its value, or by level, as plain numbers."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC
from importlib import import_module
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from limette.arrays import Floats, Ints
from limette.render import formats
from limette.render.chart import Axis, axis_over
from limette.render.model import dots
from limette.render.model.values import Values, commonest, others

_MOST_LEVELS = 16
# So few distinct numbers are shown as levels.
_FEW_NUMBERS = 8
_TREND_POINTS, _LEAST_A_POINT = 20, 8
# A value this many times the bulk's range beyond it would squash the others.
_FAR = 3
_MOST_ASIDE = 3


class Level(NamedTuple):
    """One value, or all the rare ones, with the places of its dots and their mean weight."""

    label: str
    places: Ints
    mean: float


@dataclass(frozen=True, slots=True, eq=False)
class Scatter:
    """Weights against values on a line.

    Attributes:
        across: Each dot's value. Those that have no place on the line stand to its right.
        ticks: Places on the line and beside it, with their labels.
        trend: (k, 2), the mean value and the mean weight of each of equally full bins.
        axis: The range of all those places.
    """

    across: Floats
    ticks: list[tuple[float, str]]
    trend: Floats
    axis: Axis


def scatter_of(values: Values | None, weights: Floats) -> Scatter | None:
    """None where the values are better shown as levels."""
    if values is None:
        return None
    numbers = values.numbers.copy()
    known = ~np.isnan(numbers)
    if len(np.unique(numbers[known])) <= _FEW_NUMBERS:
        return None
    aside = _groups(values.labels(), np.flatnonzero(~known), _MOST_ASIDE)
    low, high = np.quantile(np.unique(numbers[known]), [0.05, 0.95])
    reach = _FAR * (high - low) or np.inf
    for label, far in (
        ("far lower", numbers < low - reach),
        ("far higher", numbers > high + reach),
    ):
        if far.any():
            aside[label], known = np.flatnonzero(far), known & ~far
    line = axis_over([numbers[known].min(), numbers[known].max()])
    ticks = _ticks(line, values.kind, 3 if len(aside) > 1 else 5)
    trend, step = _trend(numbers[known], weights[known]), (line.high - line.low) / 4
    for place, (label, own) in enumerate(aside.items(), 1):
        ticks.append((line.high + place * step, formats.short(label, 14)))
        numbers[own] = ticks[-1][0] + np.linspace(-1, 1, len(own) + 2)[1:-1] * step / 8
    end = line.high + (len(aside) + 1 / 4) * step if aside else line.high
    return Scatter(numbers, ticks, trend, Axis(line.low, end))


def levels_of(name: str, values: Values | None, weights: Floats) -> list[Level]:
    """Numbers in their order, and categories by their mean weight. A word is its only level."""
    labels = [name] * len(weights) if values is None else values.labels()
    groups = _groups(labels, np.arange(len(weights)), _MOST_LEVELS)
    levels = [Level(label, own, float(weights[own].mean())) for label, own in groups.items()]
    if values is not None and values.are_ordered:
        numbers = np.nan_to_num(values.numbers, nan=np.inf)
        return sorted(levels, key=lambda level: numbers[level.places].max())
    return sorted(levels, key=lambda level: (level.label != labels[level.places[0]], -level.mean))


def _groups(labels: list[str], places: Ints, most: int) -> dict[str, Ints]:
    """The places of each label. The rarest are joined."""
    groups: dict[str, list[int]] = defaultdict(list)
    for place in places.tolist():
        groups[labels[place]].append(place)
    counts = Counter({label: len(own) for label, own in groups.items()}).most_common()
    named = {label: groups[label] for label, _ in commonest(counts, most)}
    if rare := [own for label, own in groups.items() if label not in named]:
        named[others(len(rare), len(groups))] = list(chain.from_iterable(rare))
    return {label: np.array(own, np.intp) for label, own in named.items()}


def _trend(numbers: Floats, weights: Floats) -> Floats:
    count = min(_TREND_POINTS, len(numbers) // _LEAST_A_POINT)
    # A value that fills bins by itself, such as the zero of most rows, is one bin and has it alone.
    distinct, which, times = np.unique(numbers, return_inverse=True, return_counts=True)
    is_common = times * count >= len(numbers)
    rare = np.where(is_common, 0, times)
    size = max(rare.sum() / max(count, 1), _LEAST_A_POINT)
    starts = np.diff((rare.cumsum() - rare) // size, prepend=0) > 0
    bins = (starts | is_common | np.roll(is_common, 1)).cumsum()
    bins = np.unique(bins, return_inverse=True)[1][which]
    means = [np.bincount(bins, own) / np.bincount(bins) for own in (distinct[which], weights)]
    return np.column_stack(means)


def _ticks(line: Axis, kind: str, most: int) -> list[tuple[float, str]]:
    if kind != "dates":
        return [(at, label + " d" * (kind == "durations")) for at, label in dots.ticks(line, most)]
    dates: Any = import_module("matplotlib.dates")  # It has no types.

    locator = dates.AutoDateLocator(UTC, minticks=2, maxticks=most + 1)
    # Matplotlib's own numbers count from an epoch that the user may have moved.
    epoch = dates.date2num(np.datetime64("1970-01-01"))
    ends = (dates.num2date(end + epoch, UTC) for end in (line.low, line.high))
    days = [float(tick - epoch) for tick in locator.tick_values(*ends)]
    unit = "D" if line.high - line.low > 4 else "m"
    moments = (np.datetime64(round(day * 86_400), "s") for day in days)
    labels = (str(np.datetime_as_string(own, unit)).replace("T", " ") for own in moments)  # type: ignore[call-overload]
    return [tick for tick in zip(days, labels, strict=True) if line.low <= tick[0] <= line.high]
