"""Between probabilities and log-odds."""

import numpy as np

from limette.arrays import Floats


def sigmoid(log_odds: Floats | float) -> Floats:
    """The probabilities of given log-odds."""
    return np.asarray(1 / (1 + np.exp(-np.maximum(log_odds, -700))))


def logit(probabilities: Floats, margin: float) -> Floats:
    """Log-odds of probabilities that are first moved `margin` away from 0 and 1."""
    clipped = np.clip(probabilities, margin, 1 - margin)
    return np.asarray(np.log(clipped / (1 - clipped)))
