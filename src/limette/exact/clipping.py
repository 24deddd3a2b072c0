"""Whether a row's log-odds reach the bound at which sampling clips them."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from limette.arrays import Bools, Floats

# Clipping matters once it moves a weight by this share of the largest.
_MATTERS = 0.005


class Reach(NamedTuple):
    """Parts of some rows' neighborhoods.

    Attributes:
        means: (rows, parts), a sum's mean in each, without its offset.
        spreads: For each part, the share that it has of the sum's variance over the data.
        influences: How far a weight moves when the outputs in it move by 1.
    """

    means: Floats
    spreads: Floats
    influences: Floats


def is_clipped(
    reach: Reach, largest: Floats, offset: float, drawn: tuple[Floats, Floats], bound: float
) -> Bools:
    """For each row, by estimate. `drawn` has the log-odds at draws from the data, and weights."""
    sums, weights = drawn
    variance = weights @ (sums - weights @ sums) ** 2
    beyond, spreads = np.abs(reach.means + offset) - bound, np.sqrt(variance * reach.spreads)
    # The mean excess of a normal variable over the bound, and then that of the data's own tails.
    scores = (beyond / np.maximum(spreads, 1e-9)).clip(-30, 30)
    excess = beyond * ndtr(scores) + spreads * np.exp(-(scores**2) / 2) / np.sqrt(2 * np.pi)
    excess += reach.spreads * (weights @ np.maximum(np.abs(sums) - bound, 0))
    return np.asarray(excess @ reach.influences > _MATTERS * largest + 1e-12)
