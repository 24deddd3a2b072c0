"""What takes the place of a window that is off."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Protocol, final

import numpy as np

from limette.arrays import Bools, Floats, Ints
from limette.errors import LimetteError, check_choice
from limette.neighborhoods.series.donors import Donors
from limette.neighborhoods.series.reading import Levels, recoded
from limette.neighborhoods.tabular.cells import plain
from limette.neighborhoods.tabular.options import Header

FROM_DATA = ("blend", "data", "average")
_NAMES = (*FROM_DATA, "interpolate", "mean")


def check_fill(fill: Any, *, has_data: bool) -> Any:
    """The option as a name, a number, or a list or dict by channel."""
    if fill is None:
        return "blend" if has_data else "interpolate"
    if isinstance(fill, str):
        check_choice("fill", fill, _NAMES)
        if fill in FROM_DATA and not has_data:
            raise LimetteError(
                f"fill={fill!r} takes its values from data. Pass some series as data."
            )
        return fill
    if isinstance(fill, Mapping):
        return {channel: plain(value) for channel, value in fill.items()}
    if isinstance(fill, Real):
        return plain(fill)
    if not isinstance(fill, Iterable) or any(map(np.ndim, values := list(fill))):
        raise LimetteError(
            f"fill must be one of {', '.join(map(repr, _NAMES))}, a number, or one value for each "
            'channel. To fill from one reference series, pass data=[reference] and fill="data".'
        )
    return list(map(plain, values))


class Fill(Protocol):
    """The values of one series where it is off."""

    def __call__(self, off: Bools, points: Floats) -> Floats:
        """(n, channels, steps), from `off` by window and a point in [0, 1) for each variant."""


@final
@dataclass(frozen=True, slots=True, eq=False)
class Constant:
    """One value for each channel."""

    values: Floats
    steps: int

    def __call__(self, off: Bools, points: Floats) -> Floats:
        return np.broadcast_to(self.values[:, None], (len(off), len(self.values), self.steps))


@final
@dataclass(frozen=True, slots=True, eq=False)
class Borrowed:
    """A donor's values, as they are."""

    donors: Donors
    steps: int

    def __call__(self, off: Bools, points: Floats) -> Floats:
        return self.donors.take(points, self.steps)


@final
@dataclass(frozen=True, eq=False)
class Interpolated:
    """A straight line between the nearest values that are kept, and a level one past the last.

    With `donors`, it is their difference from the series that is interpolated. So a donor's shape
    is shifted and tilted until it meets both neighbours. A category is left as it is.
    """

    numbers: Floats
    edges: Ints
    categorical: Bools
    donors: Donors | None = None

    def __call__(self, off: Bools, points: Floats) -> Floats:
        if self.donors is None:
            return self._line(self.numbers[None], off, self._usual)
        drawn = self.donors.take(points, self.numbers.shape[1])
        differences = (self.numbers - drawn) * ~self.categorical[:, None]
        return drawn + self._line(differences, off, np.zeros(len(self.numbers)))

    @cached_property
    def _usual(self) -> Floats:
        return usual_values(self.numbers, self.categorical)

    @cached_property
    def _ends(self) -> tuple[Ints, Ints]:
        """(channels, windows): the first and last step that is no gap. Past the ends if none is."""
        known, steps = ~np.isnan(self.numbers), np.arange(self.numbers.shape[1])
        return (
            np.minimum.reduceat(np.where(known, steps, len(steps)), self.edges[:-1], axis=1),
            np.maximum.reduceat(np.where(known, steps, -1), self.edges[:-1], axis=1),
        )

    def _line(self, values: Floats, off: Bools, otherwise: Floats) -> Floats:
        """`otherwise` is for a channel of which nothing is kept."""
        (firsts, lasts), steps = self._ends, self.numbers.shape[1]
        left = np.maximum.accumulate(np.where(off, -1, lasts), axis=2)
        right = np.minimum.accumulate(np.where(off, steps, firsts)[..., ::-1], axis=2)[..., ::-1]
        left = np.where(left < 0, right, left)
        right = np.where((right == steps) | self.categorical[:, None], left, right)
        start, end = (
            np.where(
                left == steps,
                otherwise[:, None],
                np.take_along_axis(values, np.minimum(at, steps - 1), axis=2),
            )
            for at in (left, right)
        )
        slopes, lengths = (end - start) / np.maximum(right - left, 1), np.diff(self.edges)
        line: Floats = np.arange(steps, dtype=float) - left.repeat(lengths, axis=2)
        line *= slopes.repeat(lengths, axis=2)
        line += start.repeat(lengths, axis=2)
        return line


def usual_values(numbers: Floats, categorical: Bools) -> Floats:
    """Each channel's mean, or its commonest category."""
    found = np.full(len(numbers), np.nan)
    for channel, values in enumerate(numbers):
        if len(known := values[~np.isnan(values)]):
            levels, counts = np.unique(known, return_counts=True)
            is_level = categorical[channel] or len(levels) == 1
            found[channel] = levels[counts.argmax()] if is_level else known.mean()
    return found


def given_values(fill: Any, header: Header, categorical: Bools) -> dict[int, Any]:
    """A constant fill by channel. One number for all leaves out the categories, unless all are."""
    if isinstance(fill, Mapping):
        return dict(zip(header.positions("fill", fill), fill.values(), strict=True))
    if not isinstance(fill, Sequence):
        return dict.fromkeys(np.flatnonzero(~categorical | categorical.all()).tolist(), fill)
    if len(fill) != header.width:
        raise LimetteError(
            f"fill has {len(fill):,} values, but the series has {header.width:,} channel(s). Give "
            'one for each. To fill from a reference series, pass data=[reference] and fill="data".'
        )
    return dict(enumerate(fill))


def as_number(value: Any, name: str, levels: list[Any] | None, limits: Floats) -> float:
    """A channel's constant fill. A new level is added to `levels`."""
    if levels is not None:
        return float(recoded(np.zeros(1), [value], levels)[0])
    whole = not np.isnan(limits[0])
    if not isinstance(value, Real) or (whole and np.clip(np.round(float(value)), *limits) != value):
        held = f"whole numbers from {limits[0]:g} to {limits[1]:g}" if whole else "numbers"
        raise LimetteError(
            f"The channel {name!r} holds {held}, and cannot be filled with {value!r}. Give another "
            f"fill{', or the series as floats' * whole}."
        )
    return float(value)


def shared_levels(numbers: Floats, own: Levels, donors: Donors | None) -> tuple[Floats, Levels]:
    """The series in the donors' codes, and levels that hold both."""
    levels = [None if each is None else list(each) for each in (donors.levels if donors else own)]
    numbers = numbers.copy()
    for channel, (given, shared) in enumerate(zip(own, levels, strict=True)):
        if given is not None and shared is not None:
            numbers[channel] = recoded(numbers[channel], given, shared)
    return numbers, levels
