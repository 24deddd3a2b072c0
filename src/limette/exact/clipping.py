"""Whether a row's log-odds reach the bound at which sampling clips them."""

import numpy as np
from scipy.special import ndtr

from limette.arrays import Bools, Floats
from limette.exact.fitter import Fits

# Clipping matters once it moves the mean output by this share of the largest weight.
_MATTERS = 1e-3


def is_clipped(fits: Fits, offset: float, sums: Floats, weights: Floats, bound: float) -> Bools:
    """For each row, by estimate. `sums` are the log-odds at draws from the data, with `weights`."""
    variance = weights @ (sums - weights @ sums) ** 2
    beyond, spreads = np.abs(fits.probes + offset) - bound, np.sqrt(variance * fits.probe_spreads)
    # The mean excess of a normal variable over the bound, and then that of the data's own tails.
    scores = (beyond / np.maximum(spreads, 1e-9)).clip(-30, 30)
    excess = beyond * ndtr(scores) + spreads * np.exp(-(scores**2) / 2) / np.sqrt(2 * np.pi)
    excess += fits.probe_spreads * (weights @ np.maximum(np.abs(sums) - bound, 0))
    return np.asarray(
        excess @ fits.probe_shares > _MATTERS * np.abs(fits.slopes).max(axis=1) + 1e-12
    )
