"""Cut a scan into 3-D segments."""

import math
from collections.abc import Callable

import numpy as np

from limette.errors import LimetteError
from limette.neighborhoods.image.picture import Pixels
from limette.neighborhoods.image.regions import Labels
from limette.neighborhoods.image.segmentation import Segments, as_labels, enlarged

_DEFAULT_COUNT = 64
_WORKING_VOXELS = 64**3


def segment(voxels: Pixels, segments: Segments, as_given: Callable[[], Pixels]) -> Labels:
    """(D, H, W) labels for (D, H, W, C) values. `as_given` is a copy for the user's function."""
    size = voxels.shape[:3]
    count = segments if isinstance(segments, int) else min(_DEFAULT_COUNT, math.prod(size) // 8 + 1)
    if callable(segments):
        labels = as_labels(segments(as_given()), "What the segments function returned", 3)
    elif isinstance(segments, np.ndarray):
        labels = segments
    elif segments == "grid":
        labels = _grid(size, count)
    elif segments == "slic" or isinstance(segments, int):
        labels = _slic(voxels, count)
    else:
        raise LimetteError(f"segments={segments!r} is for flat images. Use 'slic' or 'grid'.")
    if labels.shape != size:
        raise LimetteError(
            f"The segments have the shape {labels.shape}, but the scan's is {size}. Give one label "
            "for each voxel."
        )
    labels.setflags(write=False)  # explanations share it
    return labels


def _grid(size: tuple[int, ...], count: int) -> Labels:
    """The shortest axis goes first, so that the others make up for what it cannot hold."""
    cuts = [1, 1, 1]
    order = np.argsort(size, kind="stable").tolist()
    for done, axis in enumerate(order):
        room = math.prod(size[other] for other in order[done:]) * math.prod(cuts) / count
        cuts[axis] = min(size[axis], max(1, round(size[axis] / room ** (1 / (3 - done)))))
    return enlarged(np.arange(math.prod(cuts)).reshape(cuts), size)


def _slic(voxels: Pixels, count: int) -> Labels:
    from skimage.segmentation import slic

    size = voxels.shape[:3]
    step = math.ceil((math.prod(size) / max(_WORKING_VOXELS, 64 * count)) ** (1 / 3))
    small = voxels[::step, ::step, ::step].astype(np.float32)
    small -= small.min(axis=(0, 1, 2))
    small /= np.maximum(small.max(axis=(0, 1, 2)), np.finfo(np.float32).tiny)
    # On noise, clusters fall to pieces that then merge. Rounder ones hold together.
    for compactness in (0.2, 1, 5):
        labels = slic(small, count, compactness, 5, sigma=1, convert2lab=False, start_label=0)
        if count / 2 <= labels.max() + 1 <= 2 * count:
            return enlarged(labels, size)
    return _grid(size, count)
