"""Read an image in whatever form the user has it."""

import os
import sys
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from limette.errors import LimetteError
from limette.optional import is_instance

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 100_000_000

Pixels: TypeAlias = NDArray[Any]


@dataclass(frozen=True, slots=True, eq=False)
class Picture:
    """An image's own values, and the form in which the model expects them.

    Attributes:
        pixels: (H, W, C), whatever the given layout. It may be a view of the user's array.
        channel_axis: Where the channels were: 0, -1, or None where there was no such axis.
        mode: Pillow's name for the channels, if it was a Pillow image.
    """

    pixels: Pixels
    channel_axis: int | None = -1
    mode: str | None = None

    @property
    def size(self) -> tuple[int, int]:
        """Height and width."""
        return self.pixels.shape[0], self.pixels.shape[1]

    def laid_out(self, pixels: Pixels) -> Pixels:
        """A view of (H, W, C) values in the layout that was given."""
        if self.channel_axis is None:
            return pixels[..., 0]
        return np.moveaxis(pixels, -1, self.channel_axis)


def is_tensor(value: object) -> bool:
    """Whether it is a PyTorch tensor."""
    return is_instance(value, "torch", "Tensor")


def is_pillow(value: object) -> bool:
    """Whether it is a Pillow image."""
    return is_instance(value, "PIL.Image", "Image")


def as_array(value: Any, what: str) -> Pixels:
    """The real numbers of an array, a tensor or nested lists."""
    if is_tensor(value):
        value = value.detach().cpu()
        if value.dtype == sys.modules["torch"].bfloat16:  # NumPy has no such type
            value = value.float()
        value = value.numpy()
    try:
        array = np.asarray(value)
    except ValueError:
        raise LimetteError(f"{what} has rows of different lengths. Pass one array.") from None
    if array.dtype.kind not in "biuf":
        raise LimetteError(
            f"{what} must hold real numbers, but this {type(value).__name__} holds "
            f"{array.dtype.name}. Pass a numeric array."
        )
    return array


def check_channel_axis(channel_axis: object, axes: int = 3) -> int | None:
    """The option as 0, -1 or None, for an array of so many `axes`."""
    if channel_axis is None:
        return None
    if not isinstance(channel_axis, int | np.integer) or channel_axis not in (
        0,
        -1,
        axes - 1,
        -axes,
    ):
        others = "depth, " * (axes == 4) + "height, width"
        raise LimetteError(
            f"channel_axis must be 0 for (channels, {others}) or -1 for ({others}, channels), "
            f"not {channel_axis!r}."
        )
    return 0 if channel_axis in (0, -axes) else -1


def upright(image: "Image") -> "Image":
    """A decoded copy of a Pillow image, turned as its EXIF tag says."""
    from PIL import ImageOps

    _check_size(image.height, image.width)  # a file's header is enough for this
    return ImageOps.exif_transpose(image)


def read_picture(image: Any, channel_axis: int | None = None) -> Picture:
    """Read an array, a tensor, a Pillow image or a path."""
    if isinstance(image, str | os.PathLike):
        return Picture(_read_file(image), 0 if channel_axis == 0 else -1)
    picture = _from_pillow(image) if is_pillow(image) else _from_array(image, channel_axis)
    pixels = picture.pixels
    if pixels.dtype.kind == "f" and not np.isfinite([pixels.min(), pixels.max()]).all():
        raise LimetteError(
            "The image holds NaN or infinite values. Replace them, with np.nan_to_num for one."
        )
    return picture


def to_pillow(pixels: Pixels, mode: str) -> "Image":
    """A new Pillow image of values that were read from one of this mode."""
    from PIL import Image

    if mode == "1":  # its bytes are packed bits
        return Image.fromarray(pixels.reshape(pixels.shape[:2]))
    return Image.frombytes(mode, (pixels.shape[1], pixels.shape[0]), pixels.tobytes())


def _check_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise _too_large(f"{width:,} × {height:,} pixels")
    if height * width == 0:
        raise LimetteError("The image has no pixels, so there is nothing to explain.")


def _too_large(size: str) -> LimetteError:
    return LimetteError(
        f"The image has {size}, and the limit is {MAX_PIXELS // 10**6} megapixels. "
        "Scale it down to the size that the model reads."
    )


def _read_file(path: str | os.PathLike[str]) -> Pixels:
    from PIL import Image

    try:
        with warnings.catch_warnings():
            # Pillow starts to warn a little below our own limit.
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            with Image.open(path) as opened:
                image = upright(opened)
    except Image.DecompressionBombError:
        raise _too_large("more pixels than Pillow will open") from None
    except (OSError, SyntaxError) as error:  # Pillow calls a damaged PNG a syntax error
        reason = getattr(error, "strerror", None) or error
        raise LimetteError(
            f"Cannot read {os.fspath(path)!r} as an image: {reason}. "
            "Pass the path of an image file, an array or a Pillow image."
        ) from error
    if image.mode.startswith("I;16"):  # Pillow would clip these to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    elif image.mode in ("I", "F"):
        raise LimetteError(
            f"{os.fspath(path)!r} holds 32-bit values, which have no one meaning as RGB bytes. "
            "Read it yourself and pass the array."
        )
    return np.asarray(_without_palette(image).convert("RGB"))


def _without_palette(image: "Image") -> "Image":
    """Positions in a palette can't be averaged or blurred."""
    if image.mode in ("P", "PA"):
        return image.convert("RGBA" if image.has_transparency_data else "RGB")
    return image


def _from_pillow(image: "Image") -> Picture:
    _check_size(image.height, image.width)
    image = _without_palette(image)
    pixels = np.asarray(image)
    if image.mode == "1":  # Pillow stores true as 255
        pixels = pixels.view(np.uint8) > 0
    return Picture(np.atleast_3d(pixels), None if pixels.ndim == 2 else -1, image.mode)


def _from_array(image: Any, channel_axis: int | None) -> Picture:
    array = as_array(image, "The image")
    if array.ndim == 2:
        _check_size(*array.shape)
        return Picture(array[..., None], None)
    if array.ndim != 3 or array.size == 0:
        cure = " For a batch, pass one of its images or call explain_many." * (array.ndim == 4)
        raise LimetteError(
            "An image has the shape (height, width), (height, width, channels) or "
            f"(channels, height, width), none of them 0, but this has {array.shape}.{cure}"
        )
    if channel_axis is None:
        channel_axis = find_channels(array.shape, (0, -1) if is_tensor(image) else (-1, 0))
    picture = Picture(np.moveaxis(array, channel_axis, -1), channel_axis)
    _check_size(*picture.size)
    return picture


def find_channels(shape: tuple[int, ...], axes: tuple[int, int]) -> int:
    """The first of these axes with a usual number of channels."""
    for usual_counts in ((1, 3), (2, 4)):
        for axis in axes:
            if shape[axis] in usual_counts:
                return axis
    raise LimetteError(
        f"Cannot tell which axis of the shape {shape} holds the channels. Set channel_axis to 0 "
        "or -1. For a 3-D scan set volume=True, and for several grey images call explain_many."
    )
