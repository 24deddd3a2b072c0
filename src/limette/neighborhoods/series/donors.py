"""The series of `data`, whose values take the place of a window that is off."""

import copy
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any, final

import numpy as np

from limette.arrays import Bools, Floats, row_blocks
from limette.errors import LimetteError
from limette.neighborhoods.series.reading import (
    Levels,
    Series,
    as_array,
    is_labelled,
    read_series,
    recoded,
    shape_of,
)
from limette.neighborhoods.tabular.digest import digest

# More would change a weight by less than its usual interval.
_MOST_SERIES = 2048
_MOST_VALUES = 1 << 24
# Of a history, for its average.
_STRETCHES = 256


@final
@dataclass(frozen=True, slots=True, eq=False)
class Donors:
    """Series without gaps, each (channels, steps), and the levels that their codes stand for."""

    series: Sequence[Floats]
    levels: Levels

    def vary(self, steps: int) -> bool:
        """Whether there is more than one way to fill a series of so many."""
        return len(self.series) > 1 or self.series[0].shape[1] > steps

    def take(self, points: Floats, steps: int) -> Floats:
        """(n, channels, steps): one for each point in [0, 1).

        A long series gives a stretch of itself. One of about that length is squeezed or stretched.
        """
        places, chosen = np.modf(points * len(self.series))
        found = np.empty((len(points), len(self.series[0]), steps))
        for row, own in enumerate(map(self.series.__getitem__, chosen.astype(np.intp).tolist())):
            length = own.shape[1]
            if length == steps or length >= (steps if len(self.series) == 1 else 2 * steps):
                start = int(places[row] * (length - steps + 1))
                found[row] = own[:, start : start + steps]
            else:
                found[row] = own[:, (2 * np.arange(steps) + 1) * length // (2 * steps)]
        return found

    def averaged(self, steps: int, categorical: Bools) -> "Donors":
        """One series: their mean at each step, or a channel's commonest category."""
        count = len(self.series) * -(-_STRETCHES // len(self.series))
        points = (np.arange(count) + 0.5) / count
        mean = np.zeros((len(categorical), steps))
        for some in row_blocks(count, mean.size):
            mean += self.take(points[some], steps).sum(axis=0) / count
        for channel in np.flatnonzero(categorical):
            values = np.concatenate([own[channel] for own in self.series])
            levels, counts = np.unique(values, return_counts=True)
            mean[channel] = levels[counts.argmax()]
        return Donors([mean], self.levels)


@final
class SeriesData:
    """A copy of `data`. Whether a table is one series or many shows only beside an instance."""

    def __init__(self, data: Any) -> None:
        self._lone: Any = None
        self._many: list[Any] = []
        if isinstance(data, Iterator) or _is_column_of_series(data):
            data = list(data)
        is_list = isinstance(data, list | tuple) and any(
            isinstance(own, Sized) and not isinstance(own, str) for own in data[:1]
        )
        if is_labelled(data):
            self._lone = copy.deepcopy(data)
        elif isinstance(data, str | Mapping) or not isinstance(data, Iterable):
            raise LimetteError(
                f"data must be several series or one long one, not a {type(data).__name__}."
            )
        elif is_list or (data := as_array(data)).ndim == 3:
            self._many = [copy.deepcopy(own) for own in _some_of(data)]
        else:
            self._lone = np.array(data)
        kept = self._many or [self._lone]
        self.shapes = [own.shape if own is self._lone else shape_of(own) for own in kept]
        if len(self.shapes[0]) not in (1, 2) or 0 in self.shapes[0]:
            raise LimetteError(f"data has the shape {np.shape(data)}, which holds no series.")
        self.description = f"{len(kept)} × {self.shapes[0]}, checksum {digest(map(_content, kept))}"
        self._read: dict[Hashable, Donors] = {}

    def donors(self, instance: Any, like: Series, time_axis: int, categorical: Bools) -> Donors:
        """With the channels of an instance, which was read as `like`, in its order."""
        coded, rows = [levels is not None for levels in like.levels], self._as_rows(instance, like)
        key = rows, time_axis, tuple(like.labels or ()), tuple(coded), categorical.tobytes()
        if key not in self._read:
            levels: Levels = [[] if own else None for own in coded]
            pieces = self._many or [self._lone]
            if rows is not None:
                pieces = _some_of(np.asarray(self._lone[list(rows)] if rows else self._lone))
            each = (_matched(own, like, time_axis, levels) for own in pieces)
            found = [closed for own in each if (closed := _closed(own, categorical)) is not None]
            if not found:
                raise LimetteError("Every series of data has a channel with no value. Mend it.")
            self._read[key] = Donors(found, levels)
        steps, donors = like.numbers.shape[1], self._read[key]
        if not (long_enough := [own for own in donors.series if 2 * own.shape[1] >= steps]):
            longest = max(own.shape[1] for own in donors.series)
            raise LimetteError(
                f"The series has {steps:,} steps, and those of data at most {longest:,}. Give data "
                "of about its length or longer, with the same channels."
            )
        return Donors(long_enough, donors.levels)

    def _as_rows(self, instance: Any, like: Series) -> tuple[Hashable, ...] | None:
        """Where data is a table with a series in each row: the columns to take, if not all."""
        if self._many or len(shape_of(instance)) == 2 or self._lone.shape[1:] in ((), (1,)):
            return None
        if not is_labelled(self._lone):
            return ()
        columns = list(getattr(self._lone, "column_names", self._lone.columns))
        steps = tuple(instance.index) if hasattr(instance, "iloc") else ()
        if like.labels and like.labels[0] in columns and list(steps) != columns:
            return None
        if steps and hasattr(self._lone, "iloc") and set(steps) <= set(columns):
            return steps
        if len(columns) != like.numbers.shape[1]:
            raise LimetteError(
                f"The series has one channel, and data is a frame of {len(columns):,} columns. "
                "Pass only the column that is its history, or a frame with a column for each step."
            )
        return ()


def _is_column_of_series(data: Any) -> bool:
    is_column = len(getattr(data, "shape", ())) == 1 and str(data.dtype) == "object"
    return is_column and bool(np.ndim(next(iter(data), 0)))


def _some_of(many: Any) -> list[Any]:
    """At random, as the series may be in the order of their classes."""
    if not len(many):
        raise LimetteError("data is empty. Pass series like those that the model was trained on.")
    count = max(min(_MOST_SERIES, _MOST_VALUES // int(np.prod(shape_of(many[0])))), 1)
    return [many[at] for at in np.sort(np.random.default_rng(0).permutation(len(many))[:count])]


def _content(series: Any) -> object:
    array = np.asarray(series if is_labelled(series) else as_array(series))
    return array.tolist() if array.dtype == object else array


def _matched(value: Any, like: Series, time_axis: int, levels: Levels) -> Floats:
    """Its numbers. New values are added to `levels`."""
    channels, shape = len(like.numbers), shape_of(value)
    if len(shape) == 2 and shape[1 - time_axis] != channels:
        time_axis = 1 - time_axis
    own = read_series(value, time_axis)
    order = list(range(len(own.numbers)))
    if own.labels and like.labels and own.labels != like.labels:
        if lacking := [label for label in like.labels if label not in own.labels]:
            raise LimetteError(f"data lacks the channel {lacking[0]!r}. Give it the series' own.")
        order = list(map(own.labels.index, like.labels))
    if len(order) != channels:
        raise LimetteError(
            f"The series has {channels:,} channel(s), but data has a series of the shape {shape}. "
            "Give both the same channels."
        )
    numbers = own.numbers[order]
    for place, (channel, shared) in enumerate(zip(order, levels, strict=True)):
        found = own.levels[channel]
        if (found is None) != (shared is None):
            raise LimetteError(
                f"Channel {place} holds numbers in only one of the series and data. Give both the "
                "same dtypes."
            )
        if found is not None and shared is not None:
            numbers[place] = recoded(numbers[place], found, shared)
    return numbers


def _closed(numbers: Floats, categorical: Bools) -> Floats | None:
    """With its gaps closed, as the model may take none. None if a channel is one gap."""
    steps = np.arange(numbers.shape[1])
    for channel in np.flatnonzero(np.isnan(numbers).any(axis=1)):
        values, known = numbers[channel], np.flatnonzero(~np.isnan(numbers[channel]))
        if not len(known):
            return None
        before = known[np.maximum(known.searchsorted(steps, side="right") - 1, 0)]
        line = np.interp(steps, known, values[known])
        numbers[channel] = values[before] if categorical[channel] else line
    return numbers
