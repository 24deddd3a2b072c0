"""Cut a series into windows, and name them: by their times, and by their place in any series."""

from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from limette.arrays import Floats, Ints
from limette.errors import LimetteError, check_choice, check_count
from limette.neighborhoods.series.change_points import change_points
from limette.neighborhoods.series.reading import rises
from limette.neighborhoods.tabular.cells import as_time, plain, to_cell, write
from limette.neighborhoods.tabular.storage.protocol import Column
from limette.optional import is_instance

Cuts: TypeAlias = int | str | list[Any]

# It divides a day, a week of hours and a year, and all 4,096 masks fit in the default budget.
DEFAULT_COUNT = 12
_NO_CHANGE = "No change point was found, so the series was cut into equal windows."


@dataclass(frozen=True, slots=True, eq=False)
class Windows:
    """Their edges, from 0 to the end, and what stands for each in other series."""

    edges: Ints
    concepts: list[str]
    warnings: tuple[str, ...] = ()


def check_windows(windows: Any) -> Cuts:
    """The option as a count, a name or a list of edges."""
    if windows is None:
        return DEFAULT_COUNT
    if isinstance(windows, str):
        check_choice("windows", windows, ["changes"])
        return windows
    if isinstance(windows, Iterable):
        return list(map(plain, windows))
    return check_count("windows", windows)


def cut(numbers: Floats, times: Column | None, cuts: Cuts) -> Windows:
    """Of (channels, steps)."""
    steps = numbers.shape[1]
    if isinstance(cuts, list):
        return _at_edges(cuts, steps, times)
    if isinstance(cuts, int):
        count = min(cuts, steps)
        shares = [_share(place, count) for place in range(count)]
        return Windows(np.arange(count + 1) * steps // count, shares)
    edges = change_points(numbers)
    if len(edges) == 2:
        equal = cut(numbers, times, DEFAULT_COUNT)
        return Windows(equal.edges, equal.concepts, (_NO_CHANGE,))
    middles = (edges[:-1] + edges[1:]) * DEFAULT_COUNT // (2 * steps)
    return Windows(edges, [_share(place, DEFAULT_COUNT) for place in middles.tolist()])


def _share(place: int, count: int) -> str:
    digits = max(len(str(count - 1)) - 2, 0)
    return f"window at {100 * place / count:.{digits}f}–{100 * (place + 1) / count:.{digits}f}%"


def _at_edges(given: list[Any], steps: int, times: Column | None) -> Windows:
    """An edge past the end is left out, since series may differ in length."""
    if all(isinstance(edge, Integral) and not isinstance(edge, bool) for edge in given):
        ordered, places, names = given, given, [f"step {edge}" for edge in given]
    else:
        moments = [] if times is None else times.values()
        if not (moments and rises(moments)):
            raise LimetteError(
                f"windows has the edge {given[0]!r}, but the series has no times that increase. "
                "Give the edges as steps, counted from 0."
            )
        ordered = [_like(edge, moments[0]) for edge in given]
        places, names = [bisect_left(moments, edge) for edge in ordered], list(map(str, given))
    inside = {place: name for place, name in zip(places, names, strict=True) if 0 < place < steps}
    if not inside or places[0] < 0 or any(later <= first for first, later in pairwise(ordered)):
        raise LimetteError(
            "The edges in windows must increase, and some must lie inside the series, which has "
            f"{steps:,} steps. Whole numbers count steps from 0. They are {given!r}."
        )
    concepts = ["first window", *(f"window from {name}" for name in inside.values())]
    return Windows(np.array([0, *inside, steps]), concepts)


def _like(edge: Any, first: Any) -> Any:
    found = None
    if isinstance(first, date | timedelta):
        found = as_time(edge, first)
    elif is_instance(first, "pandas", "Period"):
        with suppress(TypeError, ValueError):
            found = type(first)(edge, first.freq)
    elif isinstance(edge, str if isinstance(first, str) else Real):
        found = edge
    if found is None:
        zone = ", with their time zone" * bool(getattr(first, "tzinfo", None))
        raise LimetteError(
            f"windows has the edge {edge!r}, which is no time like {first}. Give all edges as "
            f"such times{zone}, or all as steps."
        )
    return found


def time_names(times: Column | None, steps: Iterable[int]) -> dict[int, str]:
    """Of some steps, with as much of the clock as any of them needs."""
    places = sorted(set(steps))
    if times is None:
        return {place: str(place) for place in places}
    values = times.take(np.array(places)).values()
    moments = [value for value in values if isinstance(value, datetime)]
    spelling = "%Y-%m-%d" + " %H:%M" * any(own.time() != time() for own in moments)
    spelling += ":%S" * any(own.second or own.microsecond for own in moments)
    spelling += ".%f" * any(own.microsecond for own in moments)
    names = [
        v.strftime(spelling) if isinstance(v, datetime) else write(to_cell(v), 8) for v in values
    ]
    if "%f" in spelling and not any(own.microsecond % 1000 for own in moments):
        names = [name.removesuffix("000") for name in names]
    return dict(zip(places, names, strict=True))


def stretch_name(first: str, last: str, *, timed: bool) -> str:
    """`steps 10–19`, or `2024-03-01 06:00 to 11:00`."""
    if not timed:
        return f"step {first}" if first == last else f"steps {first}–{last}"
    day, _, clock = last.partition(" ")
    if first == last:
        return first
    return f"{first} to {clock if clock[2:3] == ':' and first.startswith(f'{day} ') else last}"
