"""Painters for a network, which hold the image on its device."""

from collections.abc import Callable
from typing import Any

import numpy as np

from limette.neighborhoods.image.colours import rgb_bytes
from limette.neighborhoods.image.framing import Crop, find_framing
from limette.neighborhoods.image.painters import (
    ArrayPainter,
    BlendingPainter,
    Painter,
    PillowPainter,
    TensorPainter,
)
from limette.neighborhoods.image.picture import Picture, Pixels
from limette.neighborhoods.image.regions import Regions


def device_painter(
    picture: Picture, fill: Pixels, regions: Regions, place: Callable[[Pixels], Any]
) -> Painter:
    """A painter of tensors in the picture's own layout. `place` puts an array on the device."""
    image, hidden = (place(picture.laid_out(pixels)) for pixels in (picture.pixels, fill))
    return TensorPainter(image, hidden, picture.channel_axis, regions.labels, regions.names)


def prepared_painter(
    picture: Picture,
    fill: Pixels,
    regions: Regions,
    prepare: Callable[[Pixels], Pixels | None],
    place: Callable[[Pixels], Any],
) -> tuple[Painter, Crop | None]:
    """A painter that hides segments after resizing and normalising, which then run only once.

    It knows only the segments that the model sees.
    Where the preparation is more than framing, it paints (H, W, 3) bytes, each to be prepared.

    Args:
        picture: The photograph.
        fill: It, with every segment hidden.
        regions: Its segments.
        prepare: From (H, W, 3) bytes to the (C, h, w) values that the model reads.
        place: From those values to a tensor on the model's device.

    Returns:
        The painter, and the part of the photograph that the model sees, if that is not all.
    """
    photo, hidden = _as_photos(picture, fill)
    framing = find_framing(prepare, picture.size)
    if framing is None or (image := prepare(photo)) is None or (blank := prepare(hidden)) is None:
        return ArrayPainter(Picture(photo), hidden, regions), None
    return BlendingPainter(place(image), place(blank), framing.seen(regions.labels)), framing.crop


def photo_painter(picture: Picture, fill: Pixels, regions: Regions) -> Painter:
    """A painter of RGB Pillow images, as a pipeline takes them."""
    photo, hidden = _as_photos(picture, fill)
    return PillowPainter(ArrayPainter(Picture(photo), hidden, regions), "RGB", {})


def _as_photos(picture: Picture, fill: Pixels) -> list[Pixels]:
    return [np.ascontiguousarray(rgb_bytes(picture, pixels)) for pixels in (picture.pixels, fill)]
