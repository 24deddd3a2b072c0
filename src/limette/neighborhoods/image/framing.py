"""Find which part of a photograph a model's resizing and cropping leave, and where it lands.

Each model family has its own rules, so they are measured and not restated: a brightness ramp goes
through the preparation, and each pixel that comes out tells by its brightness where it came from.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from limette.arrays import Bools, Floats, Ints
from limette.neighborhoods.image.picture import Pixels
from limette.neighborhoods.image.regions import Labels

Crop: TypeAlias = tuple[int, int, int, int]

# Clear of black and white, where resampling clips.
_DARK, _LIGHT = 10, 243
# How far rounding to bytes, before and after a resize, can move a share of that range.
_ROUNDING = 2.5 / (_LIGHT - _DARK)
# A shorter ramp is too coarse to read.
_LEAST_SIDE = 16
_POINTS = np.array([-3, -1, 1, 3]) / 8


@dataclass(frozen=True, slots=True, eq=False)
class Framing:
    """How the model's input lies on the photograph.

    Attributes:
        rows: (k, h): the photograph's row under k points spread over each row of the input.
        columns: The same for columns.
        crop: (top, left, bottom, right) of what the input covers. None where it covers all.
    """

    rows: Ints
    columns: Ints
    crop: Crop | None

    def seen(self, labels: Labels) -> Labels:
        """(k², h, w): the photograph's labels at a lattice of points in each pixel of the input."""
        return np.stack([labels[np.ix_(r, c)] for r in self.rows for c in self.columns])


def find_framing(
    prepare: Callable[[Pixels], Pixels | None], size: tuple[int, int]
) -> Framing | None:
    """Measure a function from (H, W, 3) bytes to (C, h, w) numbers.

    Returns:
        None unless it only scales, crops, pads and maps brightness linearly. Only then does
        hiding a segment after it come to the same as hiding it before.
    """
    if min(size) < _LEAST_SIDE:
        return None
    height, width = size
    planes = []
    for grey in (_DARK, _LIGHT, _ramp(height)[:, None], _ramp(width), (_ramp(width) + _DARK) // 2):
        probe = np.empty((*size, 3), dtype=np.uint8)
        probe[...] = np.asarray(grey)[..., None]
        prepared = prepare(probe)
        if prepared is None or not np.isfinite(prepared).all():
            return None
        planes.append(prepared[0].astype(np.float64))
    dark, light, down, across, faint = planes
    span = light - dark
    inside = abs(span) > 0.99 * abs(span).max()  # the rest is padding
    span[~inside] = np.nan
    # Automatic contrast would make the faint ramp as steep as the other.
    if (abs((faint - (dark + across) / 2) / span) > _ROUNDING).any():
        return None
    vertical = _read_ramp((down - dark) / span, inside, height)
    horizontal = _read_ramp(((across - dark) / span).T, inside.T, width)
    if vertical is None or horizontal is None:
        return None
    (rows, top, bottom), (columns, left, right) = vertical, horizontal
    crop = (top, left, bottom, right)
    return Framing(rows, columns, None if crop == (0, 0, height, width) else crop)


def _ramp(length: int) -> Floats:
    return np.round(_DARK + (_LIGHT - _DARK) * (np.arange(length) + 0.5) / length)


def _read_ramp(shares: Floats, inside: Bools, length: int) -> tuple[Ints, int, int] | None:
    """The source of each row of a prepared ramp, and where the covered part begins and ends."""
    rows = np.flatnonzero(inside.any(axis=1))
    if len(rows) < 4:
        return None
    # Resampling bends a ramp at its ends.
    middle = rows[len(rows) // 8 : len(rows) - len(rows) // 8]
    step, start = np.polyfit(middle + 0.5, np.nanmean(shares[middle], axis=1) * length, 1)
    centres = start + step * (np.arange(len(shares)) + 0.5)
    misfit = np.nanmax(abs(shares * length - centres[:, None]))
    if misfit > _ROUNDING * length + 0.5:
        return None
    first, last = sorted(start + step * np.array([0, len(shares)]))
    # Less than a pixel of the input is within this measurement's error.
    slack = max(abs(step), 0.5)
    # A pixel of an enlargement still draws on a whole pixel's width of the photograph.
    points = centres + _POINTS[:, None] * max(abs(step), 1)
    return (
        points.clip(0, length - 1).astype(np.intp),
        0 if first < slack else round(first),
        length if last > length - slack else round(last),
    )
