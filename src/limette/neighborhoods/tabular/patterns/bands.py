"""Columns that follow from a number that seldom repeats: its band, or its logarithm."""

from collections.abc import Iterator, Sequence

import numpy as np

from limette.arrays import Bools, Ints
from limette.neighborhoods.tabular.patterns.pattern import Pattern
from limette.neighborhoods.tabular.patterns.variable import Codes, Variable

_SCREENED_ROWS = 192
_FEW_VALUES = 10
_MOST_BANDS = 32
# In fewer, correlated columns often have no overlap to give them away.
_LEAST_ROWS = 100
# For each column, so that thousands of rare flags cost no more than a few.
_MOST_TRIED = 16


def bands(variables: Sequence[Variable], surprise: float) -> Iterator[Pattern]:
    """Sorted by one number, the other column only rises, only falls, or has one run a level."""
    table = np.array([v.sample[:_SCREENED_ROWS] for v in variables], np.int32).T.copy()
    levels = 1 + np.count_nonzero(np.diff(np.sort(table, axis=0), axis=0), axis=0)
    for place, key in enumerate(variables):
        if key.ordered < _FEW_VALUES or key.is_serial:
            continue
        order = table[:, place].argsort(kind="stable")
        steps = np.diff(table[order[table[order, place] < key.ordered]], axis=0)
        rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
        has_runs = (rises + falls < levels) & (levels <= _MOST_BANDS)
        is_likely = (has_runs | (rises * falls == 0)) & (rises + falls > 0)
        others = [variables[j] for j in np.flatnonzero(is_likely).tolist() if j != place]
        others = [other for other in others if other.size <= key.size and not other.is_serial]
        for other in sorted(others, key=lambda own: own.counts.max())[:_MOST_TRIED]:
            if (pattern := _band(key, other, surprise)) is not None:
                yield pattern


def _band(key: Variable, other: Variable, surprise: float) -> Pattern | None:
    known = key.distinct < key.ordered
    keys, levels = key.distinct[known], other.distinct[known].astype(np.intp)
    lowest, highest = np.full(other.size, key.size), np.full(other.size, -1)
    np.minimum.at(lowest, levels, keys.astype(np.intp))
    np.maximum.at(highest, levels, keys.astype(np.intp))
    counts = np.bincount(levels, minlength=other.size)
    used: Ints = np.flatnonzero(counts)
    used = used[lowest[used].argsort(kind="stable")]
    # No dirt is allowed, as a little overlap at the edges is just what correlation looks like.
    if len(used) < 2 or (highest[used[:-1]] >= lowest[used[1:]]).any():
        return None
    if len(keys) < _LEAST_ROWS and len(keys) > 2 * len(used):
        return None
    is_monotone = abs(np.sign(np.diff(used)).sum()) == len(used) - 1
    if other.size > _MOST_BANDS and not (is_monotone and other.ordered):
        return None
    # Rare levels lie in runs by chance, and two running totals rise together without a cause.
    counts = counts[used]
    if -((counts - 1) @ np.log(counts / len(keys))) < 2 * surprise and len(keys) > 2 * len(used):
        return None
    if len(keys) <= 2 * len(used) and not _is_smooth(key, other, lowest[used], used):
        return None

    def breaks(codes: Sequence[Codes]) -> Bools:
        outside = (codes[0] < lowest[codes[1]]) | (codes[0] > highest[codes[1]])
        return np.asarray(outside & (codes[0] < key.ordered))

    if len(used) > _MOST_BANDS:
        claim = f"{other.name} {'rises' if used[0] < used[-1] else 'falls'} as {key.name} rises"
    else:
        claim = f"each of the {len(used)} values of {other.name} has its own range of {key.name}"
    return Pattern("many-to-one", (key, other), claim, breaks)


def _is_smooth(key: Variable, other: Variable, keys: Ints, levels: Ints) -> bool:
    """Whether a wide step in one is a wide step in the other, as under any formula."""
    steps = np.abs(np.diff([key.numbers[keys], other.numbers[levels]]))
    if steps.shape[1] < _MOST_BANDS or not (steps > 0).all():
        return False
    slopes = np.log(steps[1]) - np.log(steps[0])
    return bool(np.median(np.abs(np.diff(slopes))) < 0.2)
