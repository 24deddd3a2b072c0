"""What an explanation keeps of a time series."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from limette.arrays import Floats
from limette.explanation import vocabulary
from limette.explanation.instances import Cell, Instance
from limette.explanation.vocabulary import Vocabulary

_MOST_POINTS = 512


@dataclass(frozen=True, slots=True, eq=False)
class SeriesInstance(Instance):
    """A series to draw. Attributions point into it with their `spans`, which count steps.

    Attributes:
        channels: Their names. An attribution's `value` is a position among these.
        lines: (channels, points), with NaN for a gap. Past 512 steps, it holds the lowest and the
            highest value of each of 256 equal stretches.
        levels: For each channel that holds no numbers, the values whose positions `lines` has.
        edges: Of the windows, from 0 to the number of steps.
        ticks: A few steps, each with its time.
        fixed: The positions of the channels that were never changed.
        checksum: Of all the values.

    Examples:
        >>> import limette
        >>> explainer = limette.SeriesExplainer(lambda batch: batch[:, 0], windows=2)
        >>> explainer.explain([3.0, 1.0, 4.0, 1.0]).instance.edges
        (0, 2, 4)
    """

    kind: ClassVar[str] = "series"
    channels: tuple[str, ...]
    lines: Floats
    levels: tuple[tuple[str, ...], ...]
    edges: tuple[int, ...]
    ticks: tuple[tuple[int, str], ...]
    fixed: tuple[int, ...]
    checksum: str

    @property
    def steps(self) -> int:
        """How many there are."""
        return self.edges[-1]

    def default_vocabulary(self, options: Mapping[str, Cell]) -> Vocabulary:
        return vocabulary.of_series(str(options.get("by")), str(options.get("fill")))

    def fingerprint(self) -> bytes:
        fields = self.channels, self.levels, self.edges, self.ticks, self.fixed, self.checksum
        return ascii(fields).encode()

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, SeriesInstance)
            and self.fingerprint() == other.fingerprint()
            and np.array_equal(self.lines, other.lines, equal_nan=True)
        )


def outline(numbers: Floats) -> Floats:
    """(channels, steps) as `lines`. Every nth step alone would lose the spikes."""
    steps, stretches = numbers.shape[1], _MOST_POINTS // 2
    if steps <= _MOST_POINTS:
        return numbers.copy()
    starts = np.arange(stretches) * steps // stretches
    low, high = (extreme.reduceat(numbers, starts, axis=1) for extreme in (np.fmin, np.fmax))
    falls = numbers[:, starts] > numbers[:, np.append(starts[1:], steps) - 1]
    ends = np.stack([np.where(falls, high, low), np.where(falls, low, high)], axis=2)
    return ends.reshape(len(numbers), -1)
