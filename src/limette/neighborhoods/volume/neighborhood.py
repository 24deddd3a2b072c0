"""The surroundings of one scan: the scan with some of its 3-D segments hidden."""

import math
from collections.abc import Sequence
from typing import Any, final

import numpy as np

from limette.arrays import Bools
from limette.errors import LimetteError, check_feature_count
from limette.explanation.vocabulary import OF_VOLUME
from limette.neighborhoods.image.fills import Fill, cast, filled
from limette.neighborhoods.image.neighborhood import ImageNeighborhood
from limette.neighborhoods.image.painters import Painter, painter_for
from limette.neighborhoods.image.picture import (
    MAX_PIXELS,
    Picture,
    Pixels,
    as_array,
    find_channels,
    is_tensor,
    read_picture,
)
from limette.neighborhoods.image.regions import Regions
from limette.neighborhoods.image.segmentation import Segments
from limette.neighborhoods.volume.segmentation import segment
from limette.neighborhoods.volume.slices import Slices
from limette.sampling.kernels import Kernel

# The Gaussian's standard deviation over an axis' length: a quarter of a default segment.
_BLUR_SHARE = 1 / 16


@final
class _VolumePainter:
    """Gives the batches of a painter of flat images their depth back."""

    def __init__(self, flat: Painter, shape: tuple[int, ...]) -> None:
        self._flat, self._shape = flat, shape
        self.names, self.image_bytes, self.form = flat.names, flat.image_bytes, (flat.form, shape)

    def paint(self, masks: Bools) -> Any:
        return self._flat.paint(masks).reshape(len(masks), *self._shape)

    def join(self, batches: Sequence[Any]) -> Any:
        return self._flat.join(batches)


def volume_neighborhood(
    scan: Any, segments: Segments, fill: Fill, channel_axis: int | None, kernel: Kernel
) -> ImageNeighborhood:
    """Of an array or a tensor, under the options of `ImageExplainer`."""
    array = as_array(scan, "The scan")
    axis, size = _layout(array.shape, channel_axis, is_tensor(scan))
    flat = (scan if is_tensor(scan) else array).reshape(_flat(array.shape, axis))
    picture = read_picture(flat, axis)
    voxels = picture.pixels.reshape(*size, -1)
    labels = segment(voxels, segments, array.copy)
    regions = Regions.of(labels.reshape(picture.size))
    check_feature_count(len(regions), "Ask for fewer segments.")
    if isinstance(fill, str) and fill == "blur":
        hidden = _blurred(voxels).reshape(picture.pixels.shape)
    else:
        hidden = filled(picture, regions, _flat_fill(fill, array.shape, axis, size))
    slices = Slices.of(voxels, hidden.reshape(voxels.shape), labels, regions.names)
    painter = _VolumePainter(painter_for(flat, picture, hidden, regions), array.shape)
    neighborhood = ImageNeighborhood(slices.instance(), slices, painter, kernel)
    neighborhood.vocabulary = OF_VOLUME
    return neighborhood


def _layout(
    shape: tuple[int, ...], axis: int | None, first_by_custom: bool
) -> tuple[int | None, tuple[int, ...]]:
    """The axis of the channels, if there is one, and the depth, height and width."""
    if len(shape) not in (3, 4) or 0 in shape:
        raise LimetteError(
            "A volume has the shape (depth, height, width), with any channels before or after, "
            f"but this has {shape}. For a flat image, leave out volume and give flat segments."
        )
    if len(shape) == 3:
        axis = None
    elif axis is None:
        axis = find_channels(shape, (0, -1) if first_by_custom else (-1, 0))
    size = shape[1:] if axis == 0 else shape[:3]
    if math.prod(size) > MAX_PIXELS:
        raise LimetteError(
            f"The scan has {math.prod(size):,} voxels, and the limit is {MAX_PIXELS:,}. Scale it "
            "down to the size that the model reads."
        )
    return axis, size


def _flat(shape: tuple[int, ...], axis: int | None) -> tuple[int, ...]:
    depth = int(axis == 0)
    return *shape[:depth], shape[depth] * shape[depth + 1], *shape[depth + 2 :]


def _flat_fill(fill: Fill, shape: tuple[int, ...], axis: int | None, size: tuple[int, ...]) -> Fill:
    if isinstance(fill, str) or (isinstance(fill, np.ndarray) and fill.ndim < 2):
        return fill
    if isinstance(fill, Picture) or fill.shape not in (shape, size):
        raise LimetteError(
            f"A scan's fill is 'mean', 'blur', a number, one a channel, or an array of {shape}."
        )
    return fill.reshape(_flat(fill.shape, axis if fill.ndim == 4 else None))


def _blurred(voxels: Pixels) -> Pixels:
    from scipy.ndimage import gaussian_filter

    spreads = [_BLUR_SHARE * length for length in voxels.shape[:3]]
    return cast(gaussian_filter(voxels.astype(np.float32), [*spreads, 0]), voxels.dtype)
