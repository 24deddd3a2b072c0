"""Where a scan's segments lie, and the slices that show them best."""

from dataclasses import dataclass
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats
from limette.explanation.volume import VolumeInstance
from limette.neighborhoods.image.colours import scaled
from limette.neighborhoods.image.picture import Pixels
from limette.neighborhoods.image.regions import Labels, Regions
from limette.neighborhoods.tabular.digest import digest

_MOST_SLICES, _PREVIEW_SIDE = 64, 192
_AS_TELLING = 0.98


@final
@dataclass(frozen=True, slots=True, eq=False)
class Slices:
    """A scan, and how much hiding each segment changes each slice.

    Attributes:
        voxels: (D, H, W, C).
        labels: (D, H, W).
        names: The labels that occur, ascending.
        changes: (D, segments), the sum of squares. It is −1 where the segment is absent.
    """

    voxels: Pixels
    labels: Labels
    names: Labels
    changes: Floats

    @classmethod
    def of(cls, voxels: Pixels, fill: Pixels, labels: Labels, names: Labels) -> "Slices":
        """`fill` is the scan with every segment hidden."""
        changes = np.empty((len(labels), len(names)))
        for depth, own in enumerate(labels):
            owners = names.searchsorted(own.ravel())
            squares = np.square(voxels[depth].astype(float) - fill[depth]).sum(axis=2).ravel()
            present = np.bincount(owners, minlength=len(names)) > 0
            changes[depth] = np.where(present, np.bincount(owners, squares, len(names)), -1)
        return cls(voxels, labels, names, changes)

    def places(self) -> list[str]:
        """Of each segment: its slices, and where it is in the most telling one."""
        best, within = _telling(self.changes), {}
        for depth in set(best):
            regions = Regions.of(self.labels[depth])
            within[depth] = dict(zip(regions.names.tolist(), regions.places(), strict=True))
        found = []
        for name, depth, changes in zip(self.names.tolist(), best, self.changes.T, strict=True):
            first, last = np.flatnonzero(changes >= 0)[[0, -1]]
            slices = f"slice {first}" if first == last else f"slices {first}–{last}"
            found.append(f"{slices}, {within[depth][name]}")
        return found

    def instance(self) -> VolumeInstance:
        """With each segment's most telling slice, as far as there is room."""
        kept = sorted(set(_telling(self.changes)))
        kept = kept[:: -(-len(kept) // _MOST_SLICES)]
        telling = tuple(kept[place] for place in _telling(self.changes[kept]))
        previews = _previews(self.voxels, kept)
        return VolumeInstance(tuple(kept), previews, self.labels, telling, digest(self.voxels))


def _telling(changes: Floats) -> list[int]:
    """For each segment, the middle one of the slices that it changes most."""
    most = np.minimum(changes.max(axis=0), _AS_TELLING * changes.max(axis=0))
    ranks = np.cumsum(changes >= most, axis=0)
    return list((2 * ranks >= ranks[-1]).argmax(axis=0).tolist())


def _previews(voxels: Pixels, depths: list[int]) -> NDArray[np.uint8]:
    """On one scale of grey, so that slices can be compared."""
    from PIL import Image

    size = scaled(voxels.shape[1:3], _PREVIEW_SIDE / max(voxels.shape[1:3]))
    planes = (Image.fromarray(voxels[depth].mean(axis=2, dtype=np.float32)) for depth in depths)
    greys: NDArray[Any] = np.array([own.resize(size[::-1], Image.Resampling.BOX) for own in planes])
    greys -= greys.min()
    return np.asarray(greys / (greys.max() or 1) * 255 + 0.5, np.uint8)
