"""The kernel-weighted distribution of the masks, and its moments.

Everything is written in terms of `off` = 1 − mask, so the instance is the origin.
"""

import math
from functools import cached_property
from typing import TypeAlias

import numpy as np

from limette.arrays import Bools, Floats, Ints, row_blocks
from limette.errors import LimetteError
from limette.sampling.covariance import SampleCovariance, StructuredCovariance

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


def too_narrow() -> LimetteError:
    """The error for a kernel that leaves no neighborhood."""
    return LimetteError(
        "kernel_width is so small that only the instance itself has any weight. "
        "Raise it, or leave it out."
    )


def join_sets(left: Ints, right: Ints) -> Ints:
    """(l, r, members): the features of each left set together with each right set."""
    shape = (len(left), len(right))
    parts = (
        np.broadcast_to(left[:, None], (*shape, left.shape[1])),
        np.broadcast_to(right[None], (*shape, right.shape[1])),
    )
    return np.concatenate(parts, axis=-1)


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
        self.count_weights: Floats = weights / weights.sum()
        self.features = d = len(weights) - 1
        # Row r: the chance that r given features are all off, for each count.
        self._inclusion = np.ones((_HIGHEST_ORDER + 1, d + 1))
        for order in range(_HIGHEST_ORDER):
            next_off = np.maximum(np.arange(d + 1) - order, 0) / max(d - order, 1)
            self._inclusion[order + 1] = self._inclusion[order] * next_off
        _, one, two = self._inclusion[:3] @ self.count_weights
        if one < 1e-100:
            raise too_narrow()
        self.mean: Floats = np.full(d, one)
        self.covariance = StructuredCovariance(np.full(d, one - two), float(two - one * one))

    def moment(self, sets: Ints, by_count: Floats | None = None) -> Floats:
        """E[product of `off` over each set], times a function of the count if one is given."""
        weights = self.count_weights if by_count is None else self.count_weights * by_count
        distinct = (_repeats(sets)[1] == 0).sum(axis=-1)
        return np.asarray((self._inclusion @ weights)[distinct])

    def leverage(self) -> Floats:
        """The influence on the fit of a mask with each count."""
        d, counts = self.features, np.arange(self.features + 1)
        centred = counts - self.count_weights @ counts
        within = counts * (1 - counts / d) / self.covariance.diagonal[0]
        return np.asarray(1 + within + centred**2 / (self.count_weights @ centred**2))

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
        scales = np.sqrt(self.count_weights + self._weightless)
        scaled = binomials / scales[:, None]
        sizes = np.linalg.norm(scaled, axis=0)
        inverse = np.linalg.pinv(scaled / sizes, rcond=1e-10) / sizes[:, None] / scales
        return chances, binomials, inverse

    @property
    def _weightless(self) -> float:
        return _WEIGHTLESS * float(self.count_weights[1:].sum())

    def as_coins(self, by_count: Floats) -> tuple[Floats, Floats, Floats]:
        """Write the law, times functions of the count, as signed mixtures of independent coins.

        Returns each coin's chance of off (q, 1), the mixtures (q, t), and the functions
        (d + 1, t) for which those mixtures are exact: close to the given ones, if smooth.
        """
        chances, binomials, inverse = self._coins
        weights = self.count_weights[:, None]
        mixtures = inverse @ (weights * by_count)
        # Counts of next to no weight change no moment, and dividing by theirs would magnify noise.
        counted = weights > self._weightless
        exact = np.divide(binomials @ mixtures, weights, out=by_count.copy(), where=counted)
        return chances[:, None], mixtures, exact

    def mixes(self, by_count: Floats, spread: float) -> bool:
        """Whether `as_coins` is true to these functions. Under a narrow kernel no coins are."""
        _, mixtures, exact = self.as_coins(by_count)
        counts = np.arange(self.features + 1)
        shares = counts / (self.count_weights @ counts)
        distortion = np.sqrt((self.count_weights * shares) @ ((exact - by_count) ** 2).sum(axis=1))
        strays = self._coins[1] @ mixtures - self.count_weights[:, None] * exact
        leak = shares @ np.abs(strays).sum(axis=1)
        return bool(distortion <= _MAX_DISTORTION * spread and leak <= _MAX_LEAK * spread)


class ProductLaw:
    """Independent features: coins, or normal shifts of a number."""

    count_weights: Floats = np.ones(1)

    def __init__(self, mean: Floats, variance: Floats, *, normal: Bools | None = None) -> None:
        """`normal` marks the features that are shifts, whose mean must be 0."""
        self.features = len(mean)
        self.mean = mean
        self.covariance = StructuredCovariance(variance, 0.0)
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


class EmpiricalLaw:
    """The weighted rows themselves, where nothing else is known of how they were drawn."""

    count_weights: Floats = np.ones(1)

    def __init__(self, off: Floats, weights: Floats) -> None:
        self._off, self._weights = off, weights
        self.features = off.shape[1]
        # From a row that has weight, so that a column that is constant in those has no variance.
        origin = off[weights.argmax()]
        scaled = off - origin
        offsets = weights @ scaled
        scaled -= offsets
        scaled *= np.sqrt(weights)[:, None]
        self.mean: Floats = origin + offsets
        self.covariance = SampleCovariance(scaled, np.einsum("ij,ij->j", scaled, scaled))

    def moment(self, sets: Ints) -> Floats:
        """E[product of `off` over each set]."""
        flat, moments = sets.reshape(-1, sets.shape[-1]), np.empty(sets.shape[:-1])
        for block in row_blocks(len(flat), len(self._off)):
            moments.flat[block] = self._weights @ self._off[:, flat[block]].prod(axis=-1)
        return moments


ClosedFormLaw: TypeAlias = CountLaw | ProductLaw
# `count_weights` are by the number of features off, or a single 1 where that plays no part.
Law: TypeAlias = ClosedFormLaw | EmpiricalLaw
