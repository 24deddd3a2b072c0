"""From an explainer's options and one series to its neighborhood."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, final

import numpy as np

from limette.arrays import Bools
from limette.errors import LimetteError
from limette.explanation.series import SeriesInstance, outline
from limette.neighborhoods.series import fills
from limette.neighborhoods.series.donors import Donors, SeriesData
from limette.neighborhoods.series.forms import ArrayForm
from limette.neighborhoods.series.neighborhood import By, Filling, SeriesNeighborhood
from limette.neighborhoods.series.reading import Levels, Series, is_labelled, read_series, shape_of
from limette.neighborhoods.series.windows import Cuts, Windows, cut, stretch_name, time_names
from limette.neighborhoods.tabular.cells import to_cell, write
from limette.neighborhoods.tabular.digest import digest
from limette.neighborhoods.tabular.options import Header
from limette.sampling.kernels import Kernel

_TICKS, _FEW_STEPS = 5, 5


@final
@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class SeriesOptions:
    """Those of `SeriesExplainer`, checked. `channels_first` gives the model arrays that are so."""

    data: SeriesData | None
    windows: Cuts
    by: By
    fill: Any
    time_axis: int | None
    channel_names: Sequence[str] | None
    categorical: Sequence[Any]
    fixed: Sequence[Any]
    channels_first: bool

    def neighborhood(self, instance: Any, kernel: Kernel) -> SeriesNeighborhood:
        """Of one series, as the user gave it."""
        axis, doubts = self.axis_of(instance)
        series = read_series(instance, axis)
        header, (channels, steps) = self._header(series), series.numbers.shape
        categorical = np.array([levels is not None for levels in series.levels])
        categorical[header.positions("categorical", self.categorical)] = True
        fixed = tuple(sorted(set(header.positions("fixed", self.fixed))))
        if len(fixed) == channels:
            raise LimetteError("fixed names every channel, which leaves nothing to explain.")
        if np.isnan(series.numbers).all():
            raise LimetteError("There is nothing to explain: the series is one gap.")
        donors = None
        if self.data is not None and self.fill in fills.FROM_DATA:
            donors = self.data.donors(instance, series, axis, categorical)
            donors = donors.averaged(steps, categorical) if self.fill == "average" else donors
        windows = Windows(np.array([0, steps]), [""])
        if self.by != "channel":
            windows = cut(np.delete(series.numbers, fixed, axis=0), series.times, self.windows)

        edges = windows.edges.tolist()
        ticks = np.unique(np.linspace(0, steps - 1, _TICKS).round().astype(int)).tolist()
        lasts = [edge - 1 for edge in edges[1:]]
        times = time_names(series.times, [*edges[:-1], *lasts, *ticks, min(1, steps - 1)])
        names = [
            stretch_name(times[first], times[last], timed=series.times is not None)
            for first, last in zip(edges, lasts, strict=False)
        ]
        levels = tuple(tuple(write(to_cell(v)) for v in own or ()) for own in series.levels)
        shown = SeriesInstance(
            channels=tuple(map(header.name, range(channels))),
            lines=outline(series.numbers),
            levels=levels,
            edges=tuple(edges),
            ticks=tuple((step, times[step]) for step in ticks),
            fixed=fixed,
            checksum=digest([series.numbers]),
        )
        filling = self._filling(series, header, windows, categorical, donors)
        found = SeriesNeighborhood(shown, windows, names, self.by, filling, kernel)
        found.warnings = *doubts, *_on_columns(series, header, fixed), *windows.warnings
        found.holds_data = donors is not None
        return found

    def axis_of(self, instance: Any) -> tuple[int, tuple[str, ...]]:
        """That of time, with a warning if it is a close guess."""
        shape = shape_of(instance)
        if len(shape) == 1 or is_labelled(instance):
            return 0, ()
        if self.time_axis is not None:
            return self.time_axis, ()
        shapes = [own for own in (self.data.shapes if self.data else ()) if len(own) == 2]
        for fits in (
            [len(self.channel_names or ()) == length for length in shape],
            [_holds_channels(axis, length, shapes) for axis, length in enumerate(shape)],
        ):
            if sum(fits) == 1:
                return fits.index(False), ()
        cure = "time_axis=0 for (steps, channels), or time_axis=1 for (channels, steps)"
        if shape[0] == shape[1] > 1:
            raise LimetteError(f"Cannot tell which axis of the shape {shape} is time. Set {cure}.")
        guess = f"Of the shape {shape}, the longer axis was taken for time. To be sure, set {cure}."
        return int(np.argmax(shape)), (guess,) * (max(shape) < 2 * min(shape))

    def _header(self, series: Series) -> Header:
        channels, names = len(series.numbers), self.channel_names
        if names is not None and len(names) != channels:
            raise LimetteError(
                f"channel_names has {len(names):,} names, but the series has {channels:,} "
                "channel(s). Give one name a channel, and check time_axis."
            )
        if names is None and series.labels is None:
            names = [f"channel {j}" for j in range(channels)] if channels > 1 else ["series"]
        return Header(channels, series.labels, names)

    def _filling(
        self,
        series: Series,
        header: Header,
        windows: Windows,
        categorical: Bools,
        donors: Donors | None,
    ) -> Filling:
        numbers, levels = fills.shared_levels(series.numbers, series.levels, donors)
        steps = numbers.shape[1]
        fill: fills.Fill
        if self.fill in ("data", "average") and donors is not None:
            fill = fills.Borrowed(donors, steps)
        elif self.fill in ("blend", "interpolate"):
            fill = fills.Interpolated(numbers, windows.edges, categorical, donors)
        else:
            values = fills.usual_values(numbers, categorical)
            given = (
                {} if self.fill == "mean" else fills.given_values(self.fill, header, categorical)
            )
            for j, value in given.items():
                values[j] = fills.as_number(value, header.name(j), levels[j], series.limits[:, j])
            fill = fills.Constant(values, steps)
        form = _channels_first(series, levels) if self.channels_first else series.form(levels)
        return Filling(fill, donors is not None and donors.vary(steps), series.limits, form)


def _on_columns(series: Series, header: Header, fixed: Sequence[int]) -> Iterator[str]:
    for label in series.held:
        yield f"The column {label!r} holds times, and was not varied. To weigh it, make it numbers."
    for channel, levels in enumerate(series.levels):
        if channel not in fixed and _FEW_STEPS < len(levels or ()) == series.numbers.shape[1]:
            yield (
                f"The channel {header.name(channel)!r} has another category at every step. If it "
                "holds times or identifiers, make it the index or name it in fixed."
            )


def _holds_channels(axis: int, length: int, shapes: Sequence[tuple[int, ...]]) -> bool:
    """Whether the data agrees along it, while its other axis varies or is longer."""
    others = {shape[1 - axis] for shape in shapes}
    agrees = {shape[axis] for shape in shapes} == {length}
    return agrees and (len(others) > 1 or max(others) > length)


def _channels_first(series: Series, levels: Levels) -> ArrayForm:
    if any(own is not None for own in levels):
        raise LimetteError("This model takes numbers, and a channel holds others. Encode it.")
    return ArrayForm(series.numbers, 1)
