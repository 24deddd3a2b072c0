"""Cut an image into segments."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from limette.errors import LimetteError, check_choice, check_count, check_feature_count
from limette.neighborhoods.image.colours import levelled
from limette.neighborhoods.image.picture import Picture, Pixels, as_array
from limette.neighborhoods.image.regions import Labels, Regions

Segments: TypeAlias = int | str | Labels | Callable[[Pixels], Any]

_DEFAULT_COUNT = 50
_WORKING_AREA = 256 * 256
_FEWER = "Ask for fewer segments."


def check_segments(segments: Any, axes: int = 2) -> Segments:
    """The `segments` option in its plain form. An array, which has so many `axes`, is copied."""
    if segments is None:
        return "slic"
    if isinstance(segments, str):
        check_choice("segments", segments, [*_METHODS, "grid"])
        return segments
    if callable(segments):
        function: Callable[[Pixels], Any] = segments
        return function
    if np.isscalar(segments):
        count = check_count("segments", segments)
        check_feature_count(count, _FEWER)
        return count
    return as_labels(segments, "segments", axes)


def segment(picture: Picture, segments: Segments) -> Regions:
    """The picture's segments, at its own size."""
    if isinstance(segments, str):
        # Below four pixels a segment, a tiny image would only be cut into its pixels.
        count = min(_DEFAULT_COUNT, max(4, math.prod(picture.size) // 4))
        labels = _found(picture, segments, count)
    elif isinstance(segments, int):
        labels = _found(picture, "slic", segments)
    elif callable(segments):
        returned = segments(picture.laid_out(picture.pixels).copy())
        labels = as_labels(returned, "What the segments function returned")
    else:
        labels = segments
    if labels.shape != picture.size:
        raise LimetteError(
            f"The segments have the shape {labels.shape}, but the image's height and width are "
            f"{picture.size}. Give one label for each pixel."
        )
    labels.setflags(write=False)  # explanations share it
    regions = Regions.of(labels)
    check_feature_count(len(regions), _FEWER)
    return regions


def as_labels(value: Any, what: str, axes: int = 2) -> Labels:
    """A checked copy. `what` names it in an error."""
    labels = as_array(value, what)
    if labels.ndim != axes:
        wanted = "(depth, height, width)" if axes == 3 else "(height, width)"
        raise LimetteError(
            f"{what} must be a {wanted} array of labels, but its shape is {labels.shape}."
            + " For a 3-D scan, set volume=True." * (labels.ndim == 3)
        )
    if (
        labels.dtype.kind == "f"
        and not ((abs(labels) < 2.0**53) & (labels == labels.round())).all()
    ):
        raise LimetteError(f"{what} must hold whole numbers: one label for each segment.")
    return labels.astype(labels.dtype if labels.dtype.kind in "iu" else np.int64, order="C")


def _found(picture: Picture, method: str, count: int) -> Labels:
    if method == "grid":
        return _grid(picture.size, count)
    # Outlines need little detail, so they are found on a small copy and scaled back up.
    small = _METHODS[method](levelled(picture, max(_WORKING_AREA, 64 * count)), count)
    ranks = np.unique(small, return_inverse=True)[1].reshape(small.shape)
    return enlarged(ranks, picture.size)


def enlarged(labels: Labels, size: tuple[int, ...]) -> Labels:
    """Each place takes the nearest label."""
    labels = labels.astype(np.int16 if labels.max() < 2**15 else np.int32)
    for axis, new in reversed(list(enumerate(size))):
        labels = labels.take((2 * np.arange(new) + 1) * labels.shape[axis] // (2 * new), axis)
    return labels


def _grid(size: tuple[int, int], count: int) -> Labels:
    height, width = size
    rows = min(height, count, max(1, round(math.sqrt(count * height / width))))
    columns = min(width, max(1, round(count / rows)))
    return enlarged(np.arange(rows * columns).reshape(rows, columns), size)


def _spacing(rgb: Pixels, count: int) -> float:
    """The side of a typical segment, in pixels."""
    return math.sqrt(rgb.shape[0] * rgb.shape[1] / count)


def _slic(rgb: Pixels, count: int) -> Labels:
    from skimage.segmentation import slic

    image = rgb / np.float32(255)
    smoothing = _spacing(rgb, count) / 30
    # On noise or fine texture, clusters fall to pieces that then merge into a few segments.
    # Rounder clusters hold together.
    for compactness in (16, 48, 240):
        labels: Labels = slic(
            image, count, compactness, max_num_iter=5, sigma=smoothing, start_label=0
        )
        if 0.7 * count <= labels.max() + 1 <= 1.4 * count:
            return labels
    # SLIC seeds a square lattice, which can't give every count on every shape.
    return _grid(rgb.shape[:2], count)


def _quickshift(rgb: Pixels, count: int) -> Labels:
    from skimage.segmentation import quickshift

    spacing = _spacing(rgb, count)
    labels: Labels = quickshift(
        rgb, ratio=0.2, kernel_size=max(1, spacing / 8), max_dist=6 * spacing, rng=0
    )
    return labels


def _felzenszwalb(rgb: Pixels, count: int) -> Labels:
    from skimage.segmentation import felzenszwalb

    area = _spacing(rgb, count) ** 2
    labels: Labels = felzenszwalb(rgb, scale=area / 20, sigma=0.8, min_size=max(1, int(area / 4)))
    return labels


_METHODS: dict[str, Callable[[Pixels, int], Labels]] = {
    "slic": _slic,
    "quickshift": _quickshift,
    "felzenszwalb": _felzenszwalb,
}
