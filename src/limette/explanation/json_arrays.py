"""An image's two arrays as short strings, without loss. docs/file-format.md has the layout."""

import base64
import io
import math
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MAX_SEGMENT_PIXELS = 100_000_000
_MAX_PREVIEW_SIDE = 4096
_RUN = np.dtype([("label", "<i8"), ("length", "<i8")])
_LABEL_TYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def pack_preview(preview: NDArray[np.uint8]) -> str:
    """RGB bytes as a PNG in Base64."""
    from PIL import Image

    png = io.BytesIO()
    Image.fromarray(preview).save(png, "PNG")
    return base64.b64encode(png.getvalue()).decode()


def unpack_preview(packed: str) -> NDArray[np.uint8]:
    """The inverse of `pack_preview`. Raises ValueError for anything else."""
    from PIL.PngImagePlugin import PngImageFile

    try:
        with PngImageFile(io.BytesIO(base64.b64decode(packed, validate=True))) as image:
            if image.mode != "RGB" or max(image.size) > _MAX_PREVIEW_SIDE:
                raise ValueError("it has another mode or size")
            return np.array(image)
    except (OSError, SyntaxError, ValueError) as error:
        raise ValueError(f"'preview' is not a small RGB PNG in Base64 ({error})") from error


def pack_bytes(array: NDArray[np.uint8]) -> str:
    """Deflated, in Base64."""
    return base64.b64encode(zlib.compress(array.tobytes())).decode()


def unpack_previews(packed: str, shape: tuple[int, int, int]) -> NDArray[np.uint8]:
    """A volume's slices, from `pack_bytes`. Raises ValueError for anything else."""
    if not 0 < (size := math.prod(shape)) <= _MAX_PREVIEW_SIDE**2:
        raise ValueError(f"'previews' cannot have the shape {list(shape)}")
    try:
        raw = zlib.decompressobj().decompress(base64.b64decode(packed, validate=True), size + 1)
        return np.frombuffer(raw, np.uint8).reshape(shape)
    except (ValueError, zlib.error) as error:
        raise ValueError(f"'previews' is not deflated slices in Base64 ({error})") from error


def pack_segments(segments: NDArray[np.integer[Any]]) -> str:
    """Labels as deflated runs in Base64. The size follows the borders, not the pixel count."""
    flat = segments.ravel()
    starts = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1])
    runs = np.empty(len(starts), _RUN)
    runs["label"] = flat[starts]
    runs["length"] = np.diff(starts, append=flat.size)
    return pack_bytes(runs.view(np.uint8))


def unpack_segments(packed: str, height: int, width: int, dtype: str) -> NDArray[np.integer[Any]]:
    """The inverse of `pack_segments`. Raises ValueError for anything else."""
    pixels = height * width
    if not 0 < pixels <= _MAX_SEGMENT_PIXELS or dtype not in _LABEL_TYPES:
        raise ValueError(f"'segments' cannot be {height} × {width} labels of type {dtype!r}")
    inflater = zlib.decompressobj()
    try:
        deflated = base64.b64decode(packed, validate=True)
        runs = np.frombuffer(inflater.decompress(deflated, pixels * _RUN.itemsize + 1), _RUN)
    except (ValueError, zlib.error) as error:
        raise ValueError(f"'runs' is not deflated data in Base64 ({error})") from error
    lengths = runs["length"]
    if not inflater.eof or ((lengths < 1) | (lengths > pixels)).any() or lengths.sum() != pixels:
        raise ValueError(f"'runs' does not fill {height} × {width} pixels")
    return np.repeat(runs["label"].astype(dtype), lengths).reshape(height, width)
