"""The curved part of the control variate: a single-index model on a basis of sigmoids."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.sampling.cells import TrainingSet
from limette.surrogate.control.curve import Curve
from limette.surrogate.control.ridge import Ridge, precision_for
from limette.surrogate.control.variate import ControlVariate
from limette.surrogate.links import sigmoid

# The quantiles of the index at which the curve may step.
_KNOTS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])


class SigmoidBasis:
    """Smooth functions of an additive index and of the count, for a curve to be made of."""

    def __init__(
        self, training: TrainingSet, index: ControlVariate, stretch: Floats, *, log_odds: bool
    ) -> None:
        self._training, self._law = training, training.law
        self._stretch, self._log_odds = stretch, log_odds
        self._effects, self._by_count = index.polynomial.effects, index.polynomial.by_count
        counts = training.coding.counts
        self._sums = index.held_out - self._by_count[counts]
        ordered = np.sort(index.held_out * stretch[counts])
        self._knots, self._ends = ordered[(_KNOTS * len(counts)).astype(int)], ordered[[0, -1]]
        self.vary = bool(
            np.ptp(self._knots) > 1e-6 * np.ptp(index.held_out) > 0 and self._effects.any()
        )

    def _rows(self, sums: Floats, counts: Ints) -> NDArray[Any]:
        """One function a row, at given sums of the effects and counts."""
        index = (sums + self._by_count[counts]) * self._stretch[counts]
        rows = list(np.tanh((index - self._knots[:, None]) * (3 / np.ptp(self._knots))) / 4)
        if self._log_odds:
            # From −½ to ½ over the samples, however deep in a tail they lie.
            side = -1 if self._ends.sum() > 0 else 1
            for steepness in (side, side / 2):
                first, last = sigmoid(steepness * self._ends)
                rows.append((sigmoid(steepness * index) - first) / (last - first) - 0.5)
        if len(self._law.count_weights) > 1:
            share = counts / self._law.features - self._law.mean[0]
            rows += [row * share for row in rows[::2]] + [share, share**2]
        return np.array(rows)

    def blend(self, direct: ControlVariate, values: Floats) -> ControlVariate:
        """The best sum of the direct fit and these functions, by their left-out predictions."""
        training, counts = self._training, self._training.coding.counts
        sigmoids = self._rows(self._sums, counts)
        matrix = np.vstack([np.ones(len(values)), direct.held_out, sigmoids])
        dtype = precision_for(len(values), 4 * len(matrix))
        groups = np.arange(len(matrix)) - 1
        fit = Ridge(matrix.astype(dtype).T, groups, np.ones(len(groups)), training).fit(values)
        (constant, scale), coefficients = fit.coefficients[:2], fit.coefficients[2:]

        typical = self._sums[training.weights > 1e-3 * training.weights.mean()]
        curve = Curve.through(
            lambda sums, counts: coefficients @ self._rows(sums, counts),
            self._effects,
            (float(typical.min()), float(typical.max())),
            self._law,
        )
        if curve is None:
            return direct
        old = direct.polynomial
        polynomial = replace(
            old,
            by_count=constant + scale * old.by_count,
            effects=scale * old.effects,
            strengths=scale * old.strengths,
        )
        held_out = fit.held_out + curve.at(self._sums, counts) - coefficients @ sigmoids
        return ControlVariate(polynomial, curve, held_out)
