"""A rough fit, to tell in a fraction of the time whether a proper one is worth making."""

from dataclasses import dataclass

import numpy as np

from limette.arrays import Floats, sum_columns, sum_rows
from limette.sampling.sample import WeightedSample
from limette.surrogate.control.products import strongest_products
from limette.surrogate.noise import Noise
from limette.surrogate.selection import highest_weights
from limette.surrogate.solver import least_squares

# Pairs are looked for among so many features, in about so many rows.
_FEATURES, _ROWS = 96, 1024
# Past so many features, their count off says much of any two.
_MANY_FEATURES = 16
# Noise may be taken for all of the variance but this share.
_LEAST_SIGNAL = 0.02


@dataclass(frozen=True, slots=True, eq=False)
class Sketch:
    """Least squares on every feature, with no control variate and no sample held out.

    Attributes:
        sample: The rows.
        slopes: As in `Surrogate`.
        misses: At each row.
        variance: That of the values which masks could explain.
        share: How much of that the slopes do explain.
        at_instance: The fit there.
    """

    sample: WeightedSample
    slopes: Floats
    misses: Floats
    variance: float
    share: float
    at_instance: float

    @classmethod
    def of(cls, sample: WeightedSample, values: Floats, noise: Noise | None) -> "Sketch | None":
        """None where the values never change."""
        weights, law = sample.weights, sample.law
        mean = float(weights @ values)
        centred = values - mean
        if not (whole := float(weights @ centred**2)) > 0:
            return None
        variance = whole
        if (replicates := sample.replicate_weights) is not None and replicates.any():
            variance = float(np.average(centred * centred[sample.partners], weights=replicates))
        elif noise is not None:
            variance -= float(weights * (1 - sample.exclusion) @ noise.variances)
        variance = max(variance, _LEAST_SIGNAL * whole)
        moments = sum_rows(sample.off, weights * centred)
        slopes = law.covariance.solve(moments)
        at_instance = mean - float(slopes @ law.mean)
        misses = values - at_instance - sum_columns(sample.off, slopes)
        share = float(slopes @ moments) / variance
        return cls(sample, slopes, misses, variance, share, at_instance)

    def with_pairs(self, count: int) -> tuple[float, float]:
        """What the likeliest so many pairs add: to `share`, and to `at_instance`."""
        sample, law = self.sample, self.sample.law
        varying = np.flatnonzero(law.covariance.diagonal > 0)
        features = np.sort(varying[highest_weights(self.slopes[varying], _FEATURES)])
        weighted = sample.weights * (self.misses - sample.weights @ self.misses)
        # An odd step keeps out of time with partners. Every mask in order has other periods too.
        rows = slice(None, None, 1 if sample.exhaustive else len(weighted) // _ROWS | 1)
        off = sample.off[rows]
        columns = off[:, features].astype(np.float32)
        if len(law.count_weights) > 1 and len(features) > _MANY_FEATURES:
            columns -= off.mean(axis=1, dtype=np.float32)[:, None]
        else:
            columns -= law.mean[features].astype(np.float32)
        pairs = features[strongest_products(columns, features, weighted[rows], count, 0.0)]
        if not len(pairs):
            return 0.0, 0.0
        singles = sum_rows(sample.off, weighted)
        doubles = weighted @ (sample.off[:, pairs[:, 0]] * sample.off[:, pairs[:, 1]])
        paired = least_squares(law, law.covariance, (0.0, singles, doubles), pairs)
        slopes = law.covariance.solve(singles)
        gain = (paired.explained - slopes @ singles) / self.variance
        return float(gain), float(paired.at_instance + slopes @ law.mean)
