"""Where to cut a column of numbers, and how to write the cuts."""

from typing import Any

import numpy as np

from limette.arrays import Ints

_READABLE_DIGITS = 4


def quantile_cuts(counts: Ints, bin_count: int) -> Ints:
    """The ascending levels that end each bin but the last. No bin is empty.

    Ties stay together, so there may be fewer bins than were asked for. A value so common that it
    fills a whole bin gets one to itself, so a column that varies always has two or more.
    """
    ends = np.cumsum(counts)
    bin_count = min(bin_count, int(ends[-1]))
    ranks = (ends[-1] - 1) * np.arange(1, bin_count) // bin_count
    last = len(counts) - 1
    cuts = np.append(np.searchsorted(ends, ranks, side="right"), last)
    filling = cuts[1:][cuts[1:] == cuts[:-1]]
    cuts = np.union1d(cuts, filling - 1)
    return cuts[(cuts >= 0) & (cuts < last)]


def short_edge(last: float, following: float, precision: type[Any]) -> tuple[float, float]:
    """An edge with few digits that parts two neighboring values: to write, and to compare with.

    The two differ for narrow floats only, where the column's own 0.1 is not Python's.
    """
    for digits in range(_READABLE_DIGITS, 17):
        for near in (last, last / 2 + following / 2):
            written = float(f"{near:.{digits}g}")
            if last <= (compared := float(precision(written))) < following:
                return written, compared
    return last, last


def interval(name: str, edges: list[str], position: int) -> str:
    """`Age <= 28`, `28 < Age <= 38` or `Age > 38`."""
    if position == 0:
        return f"{name} <= {edges[0]}"
    if position == len(edges):
        return f"{name} > {edges[-1]}"
    return f"{edges[position - 1]} < {name} <= {edges[position]}"
