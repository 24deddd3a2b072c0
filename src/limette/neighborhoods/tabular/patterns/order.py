"""A number that never passes another: a house is not remodelled before it is built."""

from collections.abc import Iterator, Sequence

import numpy as np

from limette.arrays import Bools, Floats
from limette.neighborhoods.tabular.patterns.pattern import FLAG_DIRT, Pattern
from limette.neighborhoods.tabular.patterns.variable import Codes, Variable

_SCREENED_ROWS = 256
_FEW_VALUES = 10
_LEAST_SHARE = 0.05
_LEAST_ROWS = 200
_MOST_PAIRS = 2000


def orders(variables: Sequence[Variable], surprise: float) -> Iterator[Pattern]:
    """Only where rows crowd right up to the bound. Those of correlated columns thin out first."""
    numeric = [v for v in variables if v.ordered >= _FEW_VALUES and not v.is_serial]
    table = np.array([v.numbers[v.sample[:_SCREENED_ROWS]] for v in numeric])
    shuffled, pairs = np.roll(table, 1, axis=-1), []
    for low, values in zip(numeric, table, strict=True):
        passes, by_chance = (values > table).sum(axis=1), (values > shuffled).sum(axis=1)
        likely = (passes <= by_chance / 30) & (by_chance >= _LEAST_SHARE / 2 * len(values))
        pairs += [(low, numeric[place]) for place in np.flatnonzero(likely)]
        del pairs[_MOST_PAIRS:]
    for low, high in pairs:
        if low is not high and low.kind == high.kind and _has_hard_edge(low, high):
            pattern = _pattern(low, high)
            if pattern.share >= _LEAST_SHARE and pattern.holds(FLAG_DIRT, surprise):
                yield pattern


def _has_hard_edge(low: Variable, high: Variable) -> bool:
    lows, highs = low.numbers[low.sample], high.numbers[high.sample]
    kept = (lows <= highs) & (lows != 0)  # Two zeros are an absence, and no meeting at the bound.
    gaps = highs[kept] - lows[kept]
    if len(gaps) < _LEAST_ROWS or len(np.unique(gaps)) < _FEW_VALUES:
        return False
    # Skewed amounts have small gaps wherever both are small, so the relative gaps must agree.
    return _crowds_zero(gaps) and _crowds_zero(gaps / (np.abs(highs) + np.abs(lows))[kept])


def _crowds_zero(gaps: Floats) -> bool:
    """Whether the band next to zero holds about as many as the next one."""
    wider = gaps[gaps > np.quantile(gaps, 0.05)]
    if not len(wider):
        return False
    width = wider.min()
    nearest, both = (gaps < width).sum(), (gaps < 2 * width).sum()
    return bool(nearest - np.sqrt(both) >= 0.7 * (both - nearest))


def _pattern(low: Variable, high: Variable) -> Pattern:
    def breaks(codes: Sequence[Codes]) -> Bools:
        return np.asarray(low.numbers[codes[0]] > high.numbers[codes[1]])

    claim = f"{low.name} is {'no later than' if low.kind == 'time' else 'at most'} {high.name}"
    return Pattern("order", (low, high), claim, breaks)
