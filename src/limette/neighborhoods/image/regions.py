"""A label map as runs along its rows: all work on segments is then per run, not per pixel."""

from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.neighborhoods.image.picture import Pixels

Labels: TypeAlias = NDArray[np.integer[Any]]

_BLOCK_PIXELS = 1 << 16
_PLACES = (
    ("upper left", "top", "upper right"),
    ("left", "centre", "right"),
    ("lower left", "bottom", "lower right"),
)


@dataclass(frozen=True, slots=True, eq=False)
class Regions:
    """The segments of an image. A segment's position is its label's rank.

    Attributes:
        labels: The (H, W) label map.
        names: The labels that occur, ascending.
        starts: Where each run begins in the flattened map.
        lengths: How many pixels it has. No run passes the end of a row.
        owners: The position of its segment.
    """

    labels: Labels
    names: Labels
    starts: Ints
    lengths: Ints
    owners: Ints

    @classmethod
    def of(cls, labels: Labels) -> Self:
        """Find the runs of a label map, whose labels may be any integers."""
        begins = np.ones(labels.shape, dtype=bool)
        np.not_equal(labels[:, 1:], labels[:, :-1], out=begins[:, 1:])
        starts = np.flatnonzero(begins)
        names, owners = np.unique(labels.ravel()[starts], return_inverse=True)
        return cls(labels, names, starts, np.diff(starts, append=labels.size), owners)

    def __len__(self) -> int:
        return len(self.names)

    def means(self, pixels: Pixels) -> Floats:
        """(segments, C): the mean of (H, W, C) values over each segment."""
        height, width, channels = pixels.shape
        # Summing differences from one of its own pixels makes a flat segment's mean exact.
        anchors = np.empty(len(self), dtype=np.intp)
        anchors[self.owners] = self.starts
        base = pixels[np.divmod(anchors, width)].astype(np.float64)
        run_sums = np.empty((len(self.starts), channels))
        step = max(1, _BLOCK_PIXELS // width)
        for top in range(0, height, step):
            runs = slice(*np.searchsorted(self.starts, [top * width, (top + step) * width]))
            starts, lengths = self.starts[runs] - top * width, self.lengths[runs]
            for channel in range(channels):
                offsets = base[self.owners[runs], channel].repeat(lengths)
                block = pixels[top : top + step, :, channel].ravel() - offsets
                run_sums[runs, channel] = np.add.reduceat(block, starts)
        sums = np.stack([np.bincount(self.owners, column) for column in run_sums.T], axis=1)
        means: Floats = base + sums / np.bincount(self.owners, self.lengths)[:, None]
        return means

    def spread(self, values: Pixels) -> Pixels:
        """(H, W, C): each pixel gets its segment's row of `values`."""
        return values[self.owners].repeat(self.lengths, axis=0).reshape(*self.labels.shape, -1)

    def places(self) -> list[str]:
        """Where each segment is, in words: the ninth of the image that holds its centre."""
        height, width = self.labels.shape
        rows, columns = np.divmod(self.starts, width)
        down, across = (rows + 0.5) / height, (columns + self.lengths / 2) / width
        areas = np.bincount(self.owners, self.lengths)

        def mean(values: Floats) -> Floats:
            return np.bincount(self.owners, values * self.lengths) / areas

        y, x = mean(down), mean(across)
        # A background or a frame has its centre where it has no pixels.
        variance = np.minimum(
            mean(down**2) - y**2, mean(across**2 + (self.lengths / width) ** 2 / 12) - x**2
        )
        return [
            "all around" if wide else _PLACES[int(3 * row)][int(3 * column)]
            for row, column, wide in zip(y, x, variance > 1 / 16, strict=True)
        ]
