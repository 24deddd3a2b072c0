"""A booster's trees as the control variate of its probability, which has no closed form itself.

With log-odds S + R, of which S is additive, the probability is near sigmoid(S) + sigmoid′(S) R.
Written as waves in S, each term is a product over the features. That only tilts their laws, and
the trees' moments are known under any such law.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.exact.additive import FREQUENCIES, Decomposition
from limette.exact.factors import TreeFactors
from limette.exact.fitter import Fitter, Rows
from limette.sampling.cache import Cache
from limette.sampling.laws import MAX_MIXTURE_FEATURES
from limette.sampling.sample import WeightedSample
from limette.surrogate.control.curve import Curve
from limette.surrogate.links import sigmoid
from limette.surrogate.solver import NO_PAIRS

# The curve keeps a table of features by cells by waves.
_MAX_CELLS = 1 << 17
# Closer than this to 0 or 1, a probability may have lost too many digits to give its log-odds.
_NEAR_ZERO, _NEAR_ONE = 1e-12, 4e-6
# The trees must give the model's outputs at so many of the sample's first rows, this closely.
_CHECKED_ROWS, _AGREEMENT = 8, 1e-3


def has_tree_control(fitter: Fitter) -> bool:
    """Whether the model is trees, and not too wide for a curve."""
    factors = fitter.model.factors
    if not isinstance(factors, TreeFactors) or factors.features > MAX_MIXTURE_FEATURES:
        return False
    return bool(factors.features * np.diff(factors.starts).max() <= _MAX_CELLS)


@final
class TreeGuide:
    """The `Guide` of one row. Nothing is worked out until it is needed."""

    def __init__(self, fitter: Fitter, inputs: Floats, places: Ints, draws: Cache) -> None:
        self._fitter, self._inputs, self._places, self.draws = fitter, inputs, places, draws

    @cached_property
    def _parts(self) -> Decomposition:
        inputs = self._inputs[:, None]
        row = Rows(inputs, self._fitter.model.factors.at(inputs), self._places[None])
        return Decomposition(self._fitter, row)

    def control(
        self, sample: WeightedSample, outputs: Floats, column: int, unit: float
    ) -> "_TreeControl | None":
        if sample.training is None:
            return None
        law, parts, levels = sample.training.law, self._parts, self._fitter.model.levels_of(sample)
        if (log_odds := self._log_odds(outputs[:, -1], levels)) is None:
            return None
        index, weights = parts.index_at(levels), sample.weights * sample.exclusion
        additive = parts.constant + index
        rest = log_odds - additive
        # The rest blurs the sigmoid, which then is much like a flatter one.
        steepness = 1 / np.sqrt(1 + np.pi / 8 * np.average(rest**2, weights=weights))
        seen = index[sample.weights > 0]
        curve = Curve.through(
            lambda sums, _: sigmoid(steepness * (parts.constant + sums)),
            parts.effects,
            (float(seen.min()), float(seen.max())),
            law,
        )
        if curve is None:
            return None
        chances, waves = sigmoid(steepness * additive), np.exp(1j * additive[:, None] * FREQUENCIES)
        amplitudes = _follow(steepness * chances * (1 - chances), waves, weights)
        counts = sample.off.sum(axis=1) * (len(law.count_weights) > 1)
        # The first of two classes is 1 less the second.
        scale = (1 if column == outputs.shape[1] - 1 else -1) / unit
        return _TreeControl(
            scale,
            curve,
            parts,
            amplitudes,
            curve.at(index, counts),
            (waves @ amplitudes).real * rest,
        )

    def _log_odds(self, chances: Floats, levels: Ints) -> Floats | None:
        """The trees' sums at each row, if the model's outputs are their sigmoids."""
        model, clipped = self._fitter.model, chances.clip(_NEAR_ZERO, 1 - _NEAR_ONE)
        asked = np.flatnonzero((clipped != chances) | (np.arange(len(chances)) < _CHECKED_ROWS))
        sums = model.sums_at(model.inputs_at(levels[:, asked], self._inputs))[:, 0]
        if not np.allclose(sigmoid(sums), chances[asked], rtol=_AGREEMENT, atol=_NEAR_ZERO):
            return None
        log_odds: Floats = np.log(clipped / (1 - clipped))
        log_odds[asked] = sums
        return log_odds


@dataclass(frozen=True, slots=True, eq=False)
class _TreeControl:
    """scale × (curve + Σ amplitude × wave × R), with those two terms at each row of a sample."""

    scale: float
    curve: Curve
    parts: Decomposition
    amplitudes: NDArray[Any]
    first_term: Floats
    second_term: Floats

    def at_rows(self, sample: WeightedSample) -> Floats:
        return self.scale * (self.first_term + self.second_term)

    def moments(self, sample: WeightedSample, pairs: Ints) -> tuple[float, Floats, Floats]:
        assert sample.training is not None
        first = self.curve.moments(sample.training.law, self.parts.shares, pairs)
        mean, singles, doubles = (
            self.scale * (one + (other @ self.amplitudes).real)
            for one, other in zip(first, self.parts.moments(pairs), strict=True)
        )
        return float(mean), singles, doubles

    def mask_means(self, sample: WeightedSample, rows: slice) -> Floats:
        off = sample.off[rows]
        first = self.curve.given_masks(off, off.sum(axis=1), self.parts.shares)
        return self.scale * (first + self._second_mean())

    def unaveraged(self) -> Floats:
        return self.scale * (self.second_term - self._second_mean())

    def _second_mean(self) -> float:
        return float((self.parts.moments(NO_PAIRS)[0] @ self.amplitudes).real)


def _follow(values: Floats, waves: NDArray[Any], weights: Floats) -> NDArray[Any]:
    """The amplitudes at which the waves' real parts come closest to the values."""
    columns = np.hstack([waves.real, -waves.imag]) * weights[:, None]
    real, imaginary = np.split(np.linalg.lstsq(columns, values * weights, rcond=1e-3)[0], 2)
    return np.asarray(real + 1j * imaginary)
