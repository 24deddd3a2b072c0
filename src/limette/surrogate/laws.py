"""The kernel-weighted distribution of the masks, whose moments are known in closed form.

Everything is written in terms of `off` = 1 − mask, so the instance is the origin.
"""

import math
from functools import cached_property
from typing import TypeAlias

import numpy as np

from limette.errors import LimetteError
from limette.surrogate.covariance import Covariance
from limette.surrogate.draws import Bools, Floats, Ints

# Beyond this, a count law is not worth writing as a mixture of coins.
MAX_MIXTURE_FEATURES = 1024
# The product of a pair of features with another pair.
_HIGHEST_ORDER = 4
# A count has next to no weight below this share of that of all masks but the instance.
_WEIGHTLESS = 1e-9
# How far a mixture may depart from a function, as a share of its spread: on the counts that have
# weight, where it only adds noise, and on the others, where it would be a bias.
_MAX_DISTORTION, _MAX_LEAK = 0.1, 1e-4


def log_binomials(features: int) -> Floats:
    """log C(d, k) for k = 0..d."""
    steps = np.log(np.arange(features, 0, -1)) - np.log(np.arange(1, features + 1))
    return np.concatenate([[0.0], np.cumsum(steps)])


def _too_narrow() -> LimetteError:
    return LimetteError(
        "kernel_width is so small that only the instance itself has any weight. "
        "Raise it, or leave it out."
    )


def _repeats(sets: Ints) -> tuple[Ints, Ints]:
    """Each set sorted, and how often each member has come before."""
    members = np.sort(sets, axis=-1)
    before = np.zeros_like(members)
    for place in range(1, members.shape[-1]):
        same = members[..., place] == members[..., place - 1]
        before[..., place] = same * (before[..., place - 1] + 1)
    return members, before


class CountLaw:
    """Masks whose weight depends only on how many features are off."""

    def __init__(self, log_weights: Floats) -> None:
        """`log_weights[k]`: the total weight of the masks with k features off, on any scale."""
        weights = np.exp(log_weights - log_weights.max())
        self.weights: Floats = weights / weights.sum()
        self.features = d = len(weights) - 1
        # Row r: the chance that r given features are all off, for each count.
        self._inclusion = np.ones((_HIGHEST_ORDER + 1, d + 1))
        for order in range(_HIGHEST_ORDER):
            next_off = np.maximum(np.arange(d + 1) - order, 0) / max(d - order, 1)
            self._inclusion[order + 1] = self._inclusion[order] * next_off
        _, one, two = self._inclusion[:3] @ self.weights
        if one < 1e-100:
            raise _too_narrow()
        self.mean: Floats = np.full(d, one)
        self.covariance = Covariance(np.full(d, one - two), float(two - one * one))

    def moment(self, sets: Ints, by_count: Floats | None = None) -> Floats:
        """E[product of `off` over each set], times a function of the count if one is given."""
        weights = self.weights if by_count is None else self.weights * by_count
        distinct = (_repeats(sets)[1] == 0).sum(axis=-1)
        return np.asarray((self._inclusion @ weights)[distinct])

    def leverage(self) -> Floats:
        """How much a mask with each count pulls on the fit."""
        d, counts = self.features, np.arange(self.features + 1)
        centred = counts - self.weights @ counts
        within = counts * (1 - counts / d) / self.covariance.diagonal[0]
        return np.asarray(1 + within + centred**2 / (self.weights @ centred**2))

    @cached_property
    def _coins(self) -> tuple[Floats, Floats, Floats]:
        d = self.features
        # A count's spread is even on the arcsine scale, at 1 / (2√d).
        nodes = min(d + 1, math.ceil(3 * math.sqrt(d)) + 4)
        chances = np.sin((np.arange(nodes) + 0.5) / nodes * np.pi / 2) ** 2
        counts = np.arange(d + 1)[:, None]
        logs = counts * np.log(chances) + (d - counts) * np.log1p(-chances)
        binomials = np.exp(log_binomials(d)[:, None] + logs)
        # A miss counts in proportion to the count's own weight, as the curve is divided by that.
        scales = np.sqrt(self.weights + self._weightless)
        scaled = binomials / scales[:, None]
        sizes = np.linalg.norm(scaled, axis=0)
        inverse = np.linalg.pinv(scaled / sizes, rcond=1e-10) / sizes[:, None] / scales
        return chances, binomials, inverse

    @property
    def _weightless(self) -> float:
        return _WEIGHTLESS * float(self.weights[1:].sum())

    def as_coins(self, by_count: Floats) -> tuple[Floats, Floats, Floats]:
        """Write the law, times functions of the count, as signed mixtures of independent coins.

        Returns each coin's chance of off (q, 1), the mixtures (q, t), and the functions
        (d + 1, t) for which those mixtures are exact: close to the given ones, if smooth.
        """
        chances, binomials, inverse = self._coins
        weights = self.weights[:, None]
        mixtures = inverse @ (weights * by_count)
        # Counts of next to no weight change no moment, and dividing by theirs would magnify noise.
        counted = weights > self._weightless
        exact = np.divide(binomials @ mixtures, weights, out=by_count.copy(), where=counted)
        return chances[:, None], mixtures, exact

    def mixes(self, by_count: Floats, spread: float) -> bool:
        """Whether `as_coins` is true to these functions. Under a narrow kernel no coins are."""
        _, mixtures, exact = self.as_coins(by_count)
        counts = np.arange(self.features + 1)
        shares = counts / (self.weights @ counts)
        distortion = np.sqrt((self.weights * shares) @ ((exact - by_count) ** 2).sum(axis=1))
        strays = self._coins[1] @ mixtures - self.weights[:, None] * exact
        leak = shares @ np.abs(strays).sum(axis=1)
        return bool(distortion <= _MAX_DISTORTION * spread and leak <= _MAX_LEAK * spread)


class ProductLaw:
    """Independent features: coins, or normal shifts of a number."""

    def __init__(self, mean: Floats, variance: Floats, *, normal: Bools | None = None) -> None:
        """`normal` marks the features that are shifts, whose mean must be 0."""
        self.features = len(mean)
        self.mean = mean
        self.covariance = Covariance(variance, 0.0)
        self._normal = normal

    @classmethod
    def of_coins(cls, on: Floats, off: Floats) -> "ProductLaw":
        """From the weight of each feature's two states."""
        total = on + off
        return cls(off / total, on * off / total**2)

    def moment(self, sets: Ints, by_count: Floats | None = None) -> Floats:
        """E[product of `off` over each set]. These laws use no function of the count."""
        members, before = _repeats(sets)
        factors = np.where(before == 0, self.mean[members], 1.0)
        if self._normal is not None:
            power = (members[..., None] == members[..., None, :]).sum(axis=-1)
            variance = self.covariance.diagonal[members]
            raw = np.select([before > 0, power == 2, power == 4], [1, variance, 3 * variance**2])
            factors = np.where(self._normal[members], raw, factors)
        return np.asarray(factors.prod(axis=-1))

    def as_coins(self, by_count: Floats) -> tuple[Floats, Floats, Floats]:
        """As `CountLaw.as_coins`: this law is one set of coins already."""
        return self.mean[None], by_count, by_count

    def mixes(self, by_count: Floats, spread: float) -> bool:
        """As `CountLaw.mixes`."""
        return True


Law: TypeAlias = CountLaw | ProductLaw


def decay_per_feature(features: int, kernel_width: float | None) -> float:
    """A table's kernel is exp(−decay × squared distance)."""
    width = 0.75 * math.sqrt(features) if kernel_width is None else kernel_width
    decay = 0.5 / width / width
    if decay > 200:
        raise _too_narrow()
    return decay
