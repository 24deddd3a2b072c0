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
from limette.exact.additive import Decomposition
from limette.exact.factors import TreeFactors
from limette.exact.fitter import Fitter, Rows
from limette.sampling.cache import Cache
from limette.sampling.laws import MAX_MIXTURE_FEATURES, ClosedFormLaw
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
    """The `Guide` of one row. Its expansion is made from the first sample that it is shown."""

    def __init__(self, fitter: Fitter, inputs: Floats, places: Ints, draws: Cache) -> None:
        self._fitter, self._inputs, self._places, self.draws = fitter, inputs, places, draws
        self._expansion: _Expansion | None = None

    def control(
        self, sample: WeightedSample, outputs: Floats, column: int, unit: float
    ) -> "_TreeControl | None":
        if sample.training is None:
            return None
        levels = self._fitter.model.levels_of(sample)
        if (log_odds := self._log_odds(outputs[:, -1], levels)) is None:
            return None
        parts = self._parts
        index = parts.index_at(levels)
        rest = log_odds - parts.constant - index
        self._expansion = self._expansion or _Expansion.of(parts, sample, index, rest)
        if self._expansion is None:
            return None
        # The first of two classes is 1 less the second.
        scale = (1 if column == outputs.shape[1] - 1 else -1) / unit
        return _TreeControl(self._expansion, scale, *self._expansion.terms(sample, index, rest))

    @cached_property
    def _parts(self) -> Decomposition:
        inputs = self._inputs[:, None]
        row = Rows(inputs, self._fitter.model.factors.at(inputs), self._places[None])
        return Decomposition(self._fitter, row)

    def _log_odds(self, chances: Floats, levels: Ints) -> Floats | None:
        """The trees' sums at each row, if the model's outputs are their sigmoids."""
        model, clipped = self._fitter.model, chances.clip(_NEAR_ZERO, 1 - _NEAR_ONE)
        log_odds: Floats = np.log(clipped / (1 - clipped))
        asked = clipped != chances
        asked[:_CHECKED_ROWS] |= self._expansion is None
        if asked.any():
            log_odds[asked] = model.sums_at(model.inputs_at(levels[:, asked], self._inputs))[:, 0]
        agrees = np.allclose(sigmoid(log_odds[asked]), chances[asked], _AGREEMENT, _NEAR_ZERO)
        return log_odds if agrees else None


@dataclass(frozen=True, eq=False)
class _Expansion:
    """The second class's probability as curve(S) + Σ amplitude × wave(S) × R."""

    parts: Decomposition
    law: ClosedFormLaw
    curve: Curve
    amplitudes: NDArray[Any]

    @classmethod
    def of(
        cls, parts: Decomposition, sample: WeightedSample, index: Floats, rest: Floats
    ) -> "_Expansion | None":
        """`index` is S less its constant. None where the curve has no closed form."""
        assert sample.training is not None
        law, weights = sample.training.law, sample.weights * sample.exclusion
        # The rest blurs the sigmoid, which then is much like a flatter one.
        steepness = 1 / np.sqrt(1 + np.pi / 8 * np.average(rest**2, weights=weights))

        def flattened(sums: Floats, _: object = None) -> Floats:
            return sigmoid(steepness * (parts.constant + sums))

        seen = index[sample.weights > 0]
        curve = Curve.through(flattened, parts.effects, (seen.min(), seen.max()), law)
        slopes = steepness * flattened(index) * (1 - flattened(index))
        amplitudes = _follow(slopes, parts.waves_at(index), weights)
        return None if curve is None else cls(parts, law, curve, amplitudes)

    def terms(self, sample: WeightedSample, index: Floats, rest: Floats) -> tuple[Floats, Floats]:
        """The two at each row."""
        counts = sample.off.sum(axis=1) * (len(self.law.count_weights) > 1)
        slopes = (self.parts.waves_at(index) @ self.amplitudes).real
        return self.curve.at(index, counts), slopes * rest

    def moments(self, pairs: Ints) -> list[Any]:
        """Of their sum, as in `Control`."""
        first = self.curve.moments(self.law, self.parts.shares, pairs)
        both = zip(first, self.parts.moments(pairs), strict=True)
        return [one + (other @ self.amplitudes).real for one, other in both]

    @cached_property
    def single_moments(self) -> list[Any]:
        """Those without pairs, which every round needs."""
        return self.moments(NO_PAIRS)

    @cached_property
    def second_mean(self) -> float:
        """The mean of the second term."""
        return float((self.parts.moments(NO_PAIRS)[0] @ self.amplitudes).real)


@dataclass(frozen=True, slots=True, eq=False)
class _TreeControl:
    """The `Control` of one sample: the expansion times `scale`, with its terms at each row."""

    expansion: _Expansion
    scale: float
    first_term: Floats
    second_term: Floats

    def at_rows(self, sample: WeightedSample) -> Floats:
        return self.scale * (self.first_term + self.second_term)

    def moments(self, sample: WeightedSample, pairs: Ints) -> tuple[float, Floats, Floats]:
        found = self.expansion.moments(pairs) if len(pairs) else self.expansion.single_moments
        mean, singles, doubles = (self.scale * own for own in found)
        return float(mean), singles, doubles

    def mask_means(self, sample: WeightedSample, rows: slice) -> Floats:
        off, own = sample.off[rows], self.expansion
        first = own.curve.given_masks(off, off.sum(axis=1), own.parts.shares)
        return self.scale * (first + own.second_mean)

    def unaveraged(self) -> Floats:
        return self.scale * (self.second_term - self.expansion.second_mean)


def _follow(values: Floats, waves: NDArray[Any], weights: Floats) -> NDArray[Any]:
    """The amplitudes at which the waves' real parts come closest to the values."""
    columns = np.hstack([waves.real, -waves.imag]) * weights[:, None]
    real, imaginary = np.split(np.linalg.lstsq(columns, values * weights, rcond=1e-3)[0], 2)
    return np.asarray(real + 1j * imaginary)
