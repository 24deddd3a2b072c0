"""A cheap model of the model, richer than the surrogate.

Its own surrogate is known exactly, so sampling is left to estimate only what it misses.
"""

from dataclasses import dataclass

import numpy as np

from limette.arrays import Floats, Ints
from limette.sampling.cells import Coding, TrainingSet
from limette.sampling.sample import WeightedSample
from limette.surrogate.control.curve import Curve
from limette.surrogate.control.polynomial import CellPolynomial


@dataclass(frozen=True, slots=True, eq=False)
class ControlVariate:
    """polynomial + curve, and what it predicts for each training sample when that is left out."""

    polynomial: CellPolynomial
    curve: Curve | None
    held_out: Floats

    def predict(self, coding: Coding) -> Floats:
        """The value at samples that it was not trained on."""
        values = self.polynomial.predict(coding)
        return values if self.curve is None else values + self.curve.predict(coding)

    def at_rows(self, sample: WeightedSample) -> Floats:
        """See `Control`, as for the others. A row that has no weight may get 0."""
        training, values = _training(sample), np.zeros(len(sample.weights))
        values[training.rows] = self.held_out
        if training.later is not None:
            values[training.rows.stop :] = self.predict(training.later)
        return values

    def moments(self, sample: WeightedSample, pairs: Ints) -> tuple[float, Floats, Floats]:
        law, shares = _training(sample).law, _training(sample).shares
        mean, singles, doubles = self.polynomial.given_masks(shares).moments(law, pairs)
        if self.curve is None:
            return mean, singles, doubles
        more = self.curve.moments(law, shares, pairs)
        return mean + more[0], singles + more[1], doubles + more[2]

    def mask_means(self, sample: WeightedSample, rows: slice) -> Floats:
        off, shares = sample.off[rows], _training(sample).shares
        counts = off.sum(axis=1)
        values = self.polynomial.given_masks(shares).predict(off, counts)
        return values + self.curve.given_masks(off, counts, shares) if self.curve else values

    def unaveraged(self) -> float:
        return 0.0


def _training(sample: WeightedSample) -> TrainingSet:
    assert sample.training is not None
    return sample.training
