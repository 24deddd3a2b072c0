"""Where to compare a surrogate with the model's mean, to tell how much it leaves unexplained.

Both are linear in each feature's `off`. So under one coin their mean squared gap depends only on
the mean and variance of `off`, and any two values with those may stand in for 0 and 1. Values that
are equally far from the mean show every joint effect at every point, where masks may all miss it.
"""

from typing import NamedTuple

import numpy as np

from limette.arrays import Floats
from limette.exact.coins import Coins
from limette.sampling.cache import Cache
from limette.sampling.laws import CountLaw
from limette.sampling.masks import MaskDesign


class Points(NamedTuple):
    """The first is the instance.

    Attributes:
        off: (points, features).
        weights: With these, the squared gaps add up to their mean.
        exhaustive: Whether they are all the masks.
    """

    off: Floats
    weights: Floats
    exhaustive: bool

    def mean_squares(self, gaps: Floats) -> tuple[Floats, Floats]:
        """Of (rows, points) of gaps, and their standard errors."""
        terms = gaps**2 * self.weights
        # Squares are skewed, so a few that happen to be alike do not show that all are.
        spreads = np.maximum(terms[:, 1:].std(axis=1), terms.mean(axis=1))
        return terms.sum(axis=1), spreads * np.sqrt(len(self.weights)) * (not self.exhaustive)


def every_mask(law: CountLaw) -> Points:
    """For few features."""
    sample = MaskDesign(law).sample(1 << law.features, 0, Cache())
    return Points(sample.off.astype(float), sample.weights, exhaustive=True)


def drawn_points(coins: Coins, features: int, count: int) -> Points:
    """The same ones each time."""
    variances = coins.chances * (1 - coins.chances)
    # Gaps come of joint effects, so they grow faster than one feature's variance.
    proposal = np.abs(coins.weights) * (variances / variances.max()) ** 1.5
    proposal /= proposal.sum()
    chosen = proposal.cumsum().searchsorted((np.arange(count - 1) + 0.5) / (count - 1))
    signs = np.random.default_rng(count).choice([-1, 1], (count - 1, features))
    off = coins.chances[chosen, None] + signs * np.sqrt(variances[chosen, None])
    weights = coins.weights[chosen] / proposal[chosen] / (count - 1)
    return Points(np.vstack([np.zeros(features), off]), np.append(0, weights), exhaustive=False)
