"""What a hidden segment is replaced with."""

import math
import os
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from limette.errors import LimetteError, did_you_mean
from limette.neighborhoods.image.colours import OTHER_COLOUR_SPACES, rgb_bytes, scaled, white_level
from limette.neighborhoods.image.picture import (
    Picture,
    Pixels,
    as_array,
    is_pillow,
    read_picture,
    to_pillow,
)
from limette.neighborhoods.image.regions import Regions

# A name; numbers in the image's own range; or a photograph, whose colours are put in that range.
Fill: TypeAlias = str | Pixels | Picture

_RECIPES = ("mean", "blur")
_BLUR_SIDE = 112
_BLUR_SHARE = 1 / 28  # the Gaussian's sd over the image's side: a quarter of a default segment


def check_fill(fill: Any) -> Fill:
    """The `fill` option in its plain form. An array is copied and a file is read."""
    if isinstance(fill, str):
        if fill in _RECIPES or _named_colour(fill) is not None:
            return fill
        if not Path(fill).suffix:
            raise LimetteError(
                f"fill must be 'mean', 'blur', a colour or an image, not {fill!r}."
                + did_you_mean(fill, _RECIPES)
            )
    if isinstance(fill, str | os.PathLike) or is_pillow(fill):
        return read_picture(fill)
    values = as_array(fill, "fill, unless it is 'mean', 'blur' or a colour's name,")
    if not np.isfinite(values).all():
        raise LimetteError("fill holds NaN or infinite values. Give it finite ones.")
    return values.copy()


def filled(picture: Picture, regions: Regions, fill: Fill) -> Pixels:
    """The picture with every segment hidden: (H, W, C), in its own dtype."""
    pixels = picture.pixels
    if isinstance(fill, Picture):
        values = _from_photograph(picture, fill)
    elif not isinstance(fill, str):
        values = _from_numbers(picture, fill)
    elif fill == "mean":
        return regions.spread(cast(regions.means(pixels), pixels.dtype))
    elif fill == "blur":
        return np.stack([_blurred(plane) for plane in np.moveaxis(pixels, 2, 0)], axis=2)
    else:
        values = _from_rgb(picture, np.array([[_named_colour(fill)]], dtype=np.uint8))
    return np.broadcast_to(cast(values, pixels.dtype), pixels.shape)


def _named_colour(name: str) -> tuple[int, ...] | None:
    from PIL import ImageColor

    try:
        return ImageColor.getrgb(name)[:3]
    except ValueError:
        return None


def cast(values: Pixels, dtype: np.dtype[Any]) -> Pixels:
    """Rounded, where the dtype has no fractions."""
    rounds = values.dtype.kind == "f" and dtype.kind != "f"
    return (values.round() if rounds else values).astype(dtype, copy=False)


def _blurred(plane: Pixels) -> Pixels:
    from PIL import Image
    from scipy.ndimage import gaussian_filter

    # So wide a blur leaves no detail that a small copy lacks.
    size = scaled(plane.shape, _BLUR_SIDE / math.sqrt(plane.size))
    small = Image.fromarray(plane.astype(np.float32)).resize(size[::-1], Image.Resampling.BOX)
    soft = gaussian_filter(np.asarray(small), _BLUR_SHARE * math.sqrt(math.prod(size)))
    large = Image.fromarray(soft).resize(plane.shape[::-1], Image.Resampling.BILINEAR)
    blurred: Pixels = cast(np.asarray(large), plane.dtype).clip(plane.min(), plane.max())
    return blurred


def _from_photograph(picture: Picture, fill: Picture) -> Pixels:
    if fill.size != picture.size:
        raise LimetteError(
            f"The fill's height and width are {fill.size}, but the image's are {picture.size}. "
            "Resize the fill to match."
        )
    if fill.mode is not None and fill.mode == picture.mode:
        return fill.pixels
    return _from_rgb(picture, rgb_bytes(fill, fill.pixels))


def _from_rgb(picture: Picture, rgb: Pixels) -> Pixels:
    """RGB bytes in the picture's channels and range."""
    image = to_pillow(rgb, "RGB")
    if picture.mode in OTHER_COLOUR_SPACES:
        return np.asarray(image.convert(picture.mode))
    white = white_level(picture.pixels)
    mode = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}.get(picture.pixels.shape[2])
    if white is None or mode is None:
        raise LimetteError(
            "The image is normalised or has many channels, so a colour's name or a photograph "
            "has no known values in it. Give fill as numbers in the image's own range."
        )
    values: Pixels = np.atleast_3d(np.asarray(image.convert(mode))) / np.float32(255) * white
    return values


def _from_numbers(picture: Picture, values: Pixels) -> Pixels:
    pixels = picture.pixels
    channels = pixels.shape[2]
    given_shape = picture.laid_out(pixels).shape
    if values.ndim == 3 and values.shape == given_shape:
        values = np.moveaxis(values, 0, -1) if picture.channel_axis == 0 else values
    elif values.shape == picture.size:
        values = values[..., None]
    elif values.shape not in ((), (1,), (channels,)) and (values.shape, channels) != ((3,), 4):
        raise LimetteError(
            f"fill has the shape {values.shape}. Give one number, one for each of the image's "
            f"{channels} channels, or an array of the image's shape, {given_shape}."
        )
    _check_range(values, pixels)
    if values.shape == (3,) and channels == 4:
        return np.append(values, pixels[..., 3].max())  # as opaque as the image gets
    return values


def _check_range(values: Pixels, pixels: Pixels) -> None:
    low, high = float(values.min()), float(values.max())
    if pixels.dtype.kind == "f":
        # Bytes given for an image of 0 to 1, or for a normalised one.
        wrong = high > 16 and values.dtype.kind != "f" and float(abs(pixels).max()) < 3
    else:
        limits = None if pixels.dtype.kind == "b" else np.iinfo(pixels.dtype)
        fits = limits.min <= low and high <= limits.max if limits else low >= 0 and high <= 1
        wrong = not fits or (low >= 0 and high <= 1 and not np.array_equal(values, values.round()))
    if wrong:
        raise LimetteError(
            f"fill has values from {low:g} to {high:g}, but the image holds {pixels.dtype.name} "
            f"from {pixels.min():g} to {pixels.max():g}. Give fill in the image's own range."
        )
