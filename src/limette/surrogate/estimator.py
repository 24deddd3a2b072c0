"""Estimate the model's moments: exactly for any control variate, by sampling for the rest."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from limette.arrays import Floats, Ints, sum_rows
from limette.sampling.laws import Law, join_sets
from limette.sampling.sample import WeightedSample
from limette.surrogate.noise import Noise


class Control(Protocol):
    """A control variate h: a function near the model, whose moments are known."""

    def at_rows(self, sample: WeightedSample) -> Floats:
        """At each row, as it would be had it not learned from that row."""

    def moments(self, sample: WeightedSample, pairs: Ints) -> tuple[float, Floats, Floats]:
        """E[h], E[h × off] for each feature, and E[h × off × off] for each pair."""

    def mask_means(self, sample: WeightedSample, rows: slice) -> Floats:
        """At these rows' masks, the mean over the values drawn of h less its `unaveraged` part."""

    def unaveraged(self) -> Floats | float:
        """At each row, any part of h whose mean at a mask is not known. Its own mean is 0."""


def cross_covariance(law: Law, pairs: Ints) -> Floats:
    """(p, d): of each pair's product with each feature."""
    joint = law.moment(join_sets(pairs, np.arange(law.features)[:, None]))
    return np.asarray(joint - np.outer(law.moment(pairs), law.mean))


@dataclass(frozen=True, eq=False)
class Estimator:
    """The model as control + level + Σ offsets × (on − its mean) + residuals.

    Attributes:
        sample: The rows.
        values: The model's output at each.
        control: None where the design offers none.
        level: The mean of what the control variate misses.
        offsets: (d,), its mean miss at each forced level, which it has hardly seen.
        residuals: What is left, with weighted mean 0. Under a known law, all sampling error
            comes from them, and from `noise`.
        noise: A random model's, in the values.
    """

    sample: WeightedSample
    values: Floats
    control: Control | None
    level: float
    offsets: Floats
    residuals: Floats
    noise: Noise | None = None

    @classmethod
    def of(
        cls,
        sample: WeightedSample,
        values: Floats,
        control: Control | None,
        noise: Noise | None,
    ) -> "Estimator":
        """Split the values into those parts."""
        residuals, weights = values - (control.at_rows(sample) if control else 0), sample.weights
        offsets = np.zeros(sample.law.features)
        for feature in sample.forced:
            on = sample.off[:, feature] == 0
            inside, outside = weights * on, weights * ~on
            if inside.any() and outside.any():
                offsets[feature] = (inside / inside.sum() - outside / outside.sum()) @ residuals
                residuals -= offsets[feature] * (on - 1 + sample.law.mean[feature])
        level = float(weights @ residuals)
        return cls(sample, values, control, level, offsets, residuals - level, noise)

    @property
    def is_sampled(self) -> bool:
        """Whether another run could give other weights."""
        return self.noise is not None or not self.sample.exhaustive

    @cached_property
    def typical_deviation(self) -> float:
        """The mean distance of the values from their mean, away from the instance."""
        weights = self.sample.weights
        distances = np.abs(self.values[1:] - weights @ self.values)
        return float(weights[1:] @ distances / weights[1:].sum())

    def covariances(self, pairs: Ints) -> tuple[float, Floats, Floats]:
        """E[f], and f's covariance with each feature's `off` and with each pair's product."""
        law, off = self.sample.law, self.sample.off
        weighted = self.sample.weights * self.residuals
        mean, doubles = self.level, np.zeros(0)
        singles = sum_rows(off, weighted) - law.covariance.times(self.offsets)
        if len(pairs):
            doubles = weighted @ (off[:, pairs[:, 0]] * off[:, pairs[:, 1]])
            doubles -= cross_covariance(law, pairs) @ self.offsets
        if self.control is not None:
            level, first, second = self.control.moments(self.sample, pairs)
            mean += level
            singles += first - level * law.mean
            if len(pairs):
                doubles += second - level * law.moment(pairs)
        return mean, singles, doubles

    def mask_means(self, rows: slice) -> Floats:
        """At these rows, the control variate's mean over the values that each mask could draw."""
        assert self.control is not None
        return self.level + self.control.mask_means(self.sample, rows)

    @property
    def beyond_mask_means(self) -> Floats:
        """At each row, the value less its `mask_means` and what is known to average 0 there."""
        assert self.control is not None
        return self.residuals + self.control.unaveraged()
