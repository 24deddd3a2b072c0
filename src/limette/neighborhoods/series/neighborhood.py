"""The surroundings of one series: the series with some of its windows or channels filled in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, final

import numpy as np

from limette.arrays import Bools, Floats
from limette.errors import check_feature_count
from limette.explanation.series import SeriesInstance
from limette.neighborhoods.base import Feature, Neighborhood
from limette.neighborhoods.series.fills import Fill
from limette.neighborhoods.series.forms import Form
from limette.neighborhoods.series.windows import Windows
from limette.sampling.kernels import Kernel
from limette.sampling.masks import euclidean_design
from limette.sampling.perturbations import Perturbations
from limette.sampling.table.designs import TableDesigns
from limette.sampling.table.marginal import Marginal

By: TypeAlias = Literal["window", "channel", "both"]

# A variant is worked out in a few arrays of doubles.
_BYTES_A_VALUE = 32


@dataclass(frozen=True, slots=True, eq=False)
class Filling:
    """How variants are made.

    Attributes:
        fill: Gives the values that are off.
        is_random: Whether it draws them, so that a mask does not fix the input.
        limits: (2, channels), the range of each that holds whole numbers. NaN for the others.
        form: Puts them into the series.
    """

    fill: Fill
    is_random: bool
    limits: Floats
    form: Form


@final
class SeriesNeighborhood(Neighborhood):
    """Its features are windows across the channels, whole channels, or each channel's windows.

    Args:
        instance: It says which channels are fixed.
        windows: For whole channels, a single one.
        names: Of the windows.
        by: What a feature is.
        filling: Makes the variants.
        kernel: Weights the masks.
    """

    instance: SeriesInstance
    constant_output_cure = (
        "Try another fill, since this one may leave what the model looks at unchanged: "
        'fill="data" with other series as data, or a number.'
    )

    def __init__(
        self,
        instance: SeriesInstance,
        windows: Windows,
        names: Sequence[str],
        by: By,
        filling: Filling,
        kernel: Kernel,
    ) -> None:
        self.instance, self._windows, self._names = instance, windows, names
        self._by, self._filling = by, filling
        channels = len(instance.channels)
        self._varied = [channel for channel in range(channels) if channel not in instance.fixed]
        self.held = tuple((instance.channels[channel], None) for channel in instance.fixed)
        count = len(names) * (1 if by == "window" else len(self._varied))
        check_feature_count(count, "Ask for fewer windows.")
        if filling.is_random:
            switches = TableDesigns([Marginal.of_switch(1)] * count, kernel)
            self.design = switches.drawn_design(np.full(count, -1))
        else:
            self.design = euclidean_design(count, kernel)
        self.input_bytes = _BYTES_A_VALUE * channels * instance.steps
        self.batch_key = filling.form.key

    def feature(self, position: int) -> Feature:
        row, window = divmod(position, len(self._names))
        start, end = self._windows.edges[window : window + 2].tolist()
        name, concept, spans = self._names[window], self._windows.concepts[window], ((start, end),)
        if self._by == "window":
            return Feature(name, name, concept, spans=spans)
        channel = self._varied[row]
        own = self.instance.channels[channel]
        if self._by == "channel":
            return Feature(own, own, own, channel, spans)
        return Feature(own, f"{own} ({name})", f"{own} ({concept})", channel, spans)

    def original(self) -> Any:
        shape = 1, len(self.instance.channels), self.instance.steps
        return self._filling.form.build(np.zeros(shape, bool), np.zeros(shape))

    def perturb(self, perturbations: Perturbations) -> Any:
        masks, count = perturbations.of(slice(None)).masks, len(perturbations)
        assert masks is not None
        points = np.zeros(count)
        if perturbations.quantiles is not None:
            # One donor for the whole variant, so that its windows and channels fit each other.
            points = np.nan_to_num(perturbations.quantiles[np.arange(count), masks.argmin(axis=1)])
        off: Bools = np.zeros((count, len(self.instance.channels), len(self._names)), bool)
        off[:, self._varied] = ~masks.reshape(count, -1, len(self._names))
        fills, (lowest, highest) = self._filling.fill(off, points), self._filling.limits[..., None]
        if not np.isnan(lowest).all():
            fills = np.where(np.isnan(lowest), fills, fills.round().clip(lowest, highest))
        return self._filling.form.build(off.repeat(np.diff(self._windows.edges), axis=2), fills)

    def collate(self, inputs: Sequence[Any]) -> Any:
        return self._filling.form.join(inputs)
