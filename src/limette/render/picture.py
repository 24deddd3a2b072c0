"""A photograph with its segments shaded, and their outlines, for pages and figures alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from contourpy import contour_generator
from numpy.typing import NDArray
from scipy.ndimage import binary_dilation, distance_transform_edt
from skimage.measure import approximate_polygon

from limette.arrays import Floats, Ints
from limette.explanation.instances import ImageInstance
from limette.render import palette
from limette.render.chart import Bar

_SIDE = 640
_MAX_BADGES = 12
# A label array may be as ragged as noise. The shading stays exact; the outline is bounded.
_MAX_LOOPS = 24
_MAX_LOOP_POINTS = 2000


@dataclass(frozen=True, slots=True, eq=False)
class Region:
    """One shaded segment, in the picture's pixels, from its top left corner.

    Attributes:
        bar: Its weight.
        loops: Its outlines, each (n, 2) as x and y.
        badge: Where its name fits best, as x and y. None for the lesser segments.
    """

    bar: Bar
    loops: list[NDArray[np.float64]]
    badge: tuple[float, float] | None

    @property
    def opacity(self) -> float:
        """Of the outline, so that the lesser segments do not crowd the picture."""
        return 0.5 + 0.5 * self.bar.strength


@dataclass(frozen=True, slots=True, eq=False)
class ShadedPicture:
    """RGB bytes before and after shading, enlarged where small, and the shaded segments."""

    original: NDArray[np.uint8]
    pixels: NDArray[np.uint8]
    regions: list[Region]


def shaded_picture(instance: ImageInstance, drawn: Sequence[Bar]) -> ShadedPicture:
    """Shade the drawn segments on a faded copy, where the photograph's colours cannot mislead."""
    original, rows, columns = _enlarged(instance)
    canvas = _faded(original)
    labels = instance.segments[np.ix_(rows, columns)]
    top, left, bottom, right = instance.crop or (0, 0, *instance.segments.shape)
    seen = ((top <= rows) & (rows < bottom))[:, None] & (left <= columns) & (columns < right)
    regions: list[Region] = []
    for bar in (bar for bar in drawn if not bar.is_pair):
        mask = seen & (labels == bar.item.name)
        if not (bar.item.weight and mask.any()):
            continue
        tint = palette.channels(palette.sign_colour(bar.item.weight))
        canvas[mask] += (np.array(tint) - canvas[mask]) * 1.15 * palette.shade(bar.strength)
        regions.append(_region(bar, mask, badged=len(regions) < _MAX_BADGES))
    stripes = np.add.outer(np.arange(len(rows)), np.arange(len(columns))) % 12 < 2
    canvas[~seen] *= 0.55
    canvas[~seen & stripes] += 60
    return ShadedPicture(original, canvas.round().astype(np.uint8), regions)


def spotlit(instance: ImageInstance, labels: Sequence[int]) -> NDArray[np.uint8]:
    """These segments as they are and outlined, on a faded copy."""
    original, rows, columns = _enlarged(instance)
    lit = np.isin(instance.segments[np.ix_(rows, columns)], labels)
    canvas = np.where(lit[..., None], original, 0.5 * _faded(original) + 120)
    canvas[binary_dilation(lit, iterations=4) & ~lit] = palette.channels(palette.INK)
    return np.asarray(canvas.round(), np.uint8)


def _enlarged(instance: ImageInstance) -> tuple[NDArray[np.uint8], Ints, Ints]:
    """The preview, and the row and column of the segments at each of its own."""
    zoom = max(1, _SIDE // max(instance.preview.shape))
    original = instance.preview.repeat(zoom, axis=0).repeat(zoom, axis=1)
    rows, columns = (
        ((np.arange(size) + 0.5) * full / size).astype(np.intp)
        for size, full in zip(original.shape[:2], instance.segments.shape, strict=True)
    )
    return original, rows, columns


def _faded(pixels: NDArray[np.uint8]) -> Floats:
    colour = pixels.astype(np.float32)
    return np.asarray(0.15 * colour + 0.68 * (colour @ np.array([0.3, 0.59, 0.11]))[..., None] + 38)


def _region(bar: Bar, mask: NDArray[np.bool_], *, badged: bool) -> Region:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    # A border of empty pixels closes the outlines at the picture's edge.
    inside = np.pad(mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], 1)
    corner = np.array([columns[0], rows[0]]) - 0.5
    traced = map(np.asarray, contour_generator(z=inside.astype(np.float64)).lines(0.5))
    loops = [
        approximate_polygon(loop[:: len(loop) // _MAX_LOOP_POINTS + 1], 1.5) + corner
        for loop in sorted(traced, key=len, reverse=True)[:_MAX_LOOPS]
    ]
    if not badged:
        return Region(bar, loops, None)
    depth = distance_transform_edt(inside)
    # Of the deepest points, the one nearest their middle, which in a ring is not among them.
    deepest = np.argwhere(depth >= 0.95 * depth.max())[:, ::-1]
    x, y = deepest[np.abs(deepest - deepest.mean(axis=0)).sum(axis=1).argmin()] + corner
    return Region(bar, loops, (float(x), float(y)))
