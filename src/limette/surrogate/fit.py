"""From a sample and the model's values at it, to the weights that are shown."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from limette.errors import LimetteError
from limette.surrogate import selection
from limette.surrogate.control import Control
from limette.surrogate.draws import Floats, Ints
from limette.surrogate.estimator import Estimator
from limette.surrogate.fidelity import held_out_fidelity
from limette.surrogate.intervals import Z
from limette.surrogate.learning import learn_control
from limette.surrogate.noise import Noise
from limette.surrogate.pairs import choose_pairs
from limette.surrogate.sample import Sample, Shared, once
from limette.surrogate.screening import needs_screening
from limette.surrogate.solver import NO_PAIRS, Solution, solve

# Weights below this share of the values' range are rounding error, unless a few values make
# that range so many times their typical deviation.
_ROUNDING, _LONG_RANGE = 1e-7, 100
# No switch moves the output by more than its range. A weight of this many ranges is far beyond
# what the outputs that were not seen could explain.
_IMPLAUSIBLE = 4
# Residuals below this share of the values' typical deviation are rounding error too.
_EXACT = 1e-3
# Selections look at this many more features than they need, from each end of the full ranking.
_SPARE_CANDIDATES = 256


@dataclass(frozen=True, slots=True)
class Request:
    """What to fit.

    Attributes:
        shown: How many features to report; None for all.
        selection: One of `SELECTIONS`, or None to keep every feature in the fit.
        pairs: At most this many pair terms are added.
    """

    shown: int | None
    selection: str | None
    pairs: int


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    """A fitted surrogate.

    Attributes:
        terms: The features shown, then the pairs.
        weights: Their weights.
        errors: Their standard errors.
        widths: Half the widths of their 95% intervals.
        rest: The sum of the switches' weights that are not shown.
        intercept: The surrogate with every switch off.
        at_instance: The surrogate at the instance.
        solution: The fit in standard units; None where the values never change.
        plausible: Whether the weights are of a size that the outputs allow.
        unseen: The most by which rare levels that were never drawn could move a weight.
    """

    terms: tuple[tuple[int, ...], ...]
    weights: Floats
    errors: Floats
    widths: Floats
    rest: float
    intercept: float
    at_instance: float
    solution: Solution | None
    plausible: bool = True
    unseen: float = 0.0

    def relative_width(self) -> float:
        """The widest half-width over the largest weight."""
        widest, largest = self.widths.max(initial=0), np.abs(self.weights).max(initial=0)
        return float(widest / largest) if largest else (np.inf if widest else 0.0)

    def may_miss_levels(self, tolerance: float) -> bool:
        """Whether rare levels that were never drawn could move a weight past the tolerance."""
        return bool(self.unseen > tolerance * np.abs(self.weights).max(initial=0))

    def fidelity(self) -> tuple[float, float] | tuple[None, None]:
        """See `held_out_fidelity`."""
        return (None, None) if self.solution is None else held_out_fidelity(self.solution)

    def is_exact(self) -> bool:
        """Whether the control variate left nothing of the rows that were drawn."""
        if self.solution is None:
            return False
        estimator = self.solution.estimator
        left = np.abs(estimator.residuals[estimator.sample.weights > 0]).max()
        return bool(left < _EXACT * estimator.typical_deviation())

    def led_by_outliers(self) -> list[int]:
        """The features shown whose weight is large, and mostly due to one value in the data."""
        if self.solution is None or not (outliers := self.solution.estimator.sample.outliers):
            return []
        sample, values = self.solution.estimator.sample, self.solution.estimator.values
        slopes, found = np.abs(self.solution.slopes), []
        for feature in (term[0] for term in self.terms if len(term) == 1 and term[0] in outliers):
            rows, chance = outliers[feature]
            # Against the other rows that have the feature in the same state.
            alike = sample.weights * (sample.off[:, feature] == sample.off[rows[0], feature])
            own, alike[rows] = alike[rows], 0
            if own.any() and alike.any():
                jump = np.average(values[rows], weights=own) - np.average(values, weights=alike)
                if chance * abs(jump) > max(slopes[feature] / 2, slopes.max() / 4):
                    found.append(feature)
        return found


def is_screened(sample: Sample) -> bool:
    """Whether the sample is too small for all its features to be fitted together."""
    training = sample.training
    return training is not None and needs_screening(sample.law.features, len(training.weights))


def fit_surrogate(
    sample: Sample,
    values: Floats,
    request: Request,
    *,
    probabilities: bool,
    shared: Shared,
    name: Hashable,
    noise: Noise | None = None,
) -> Fit:
    """Fit the values. `name` tells them from others that the same sample may have."""
    d = sample.law.features
    count = d if request.shown is None else min(request.shown, d)
    seen = values[sample.weights > 0]
    if np.ptp(seen) <= 4 * np.finfo(float).eps * np.abs(seen).max():
        zeros, level = np.zeros(count), float(seen[0])
        terms = tuple((feature,) for feature in range(count))
        return Fit(terms, zeros, zeros, zeros, 0.0, level, level, None)

    # Standard units, taken from the rows that instances may share, keep rounding out of the way.
    training = sample.training
    common = values if training is None else values[training.rows]
    origin = float(np.average(common, weights=None if training is None else training.weights))
    unit = float(np.ptp(common) or np.ptp(seen))
    given, values = values if probabilities else None, (values - origin) / unit
    control = _control(sample, values, request, given, shared, name)
    if noise is not None:
        noise = replace(noise, variances=noise.variances / unit / unit)
    estimator = Estimator.of(sample, values, control, noise)
    moments = estimator.covariances(NO_PAIRS)
    solution = solve(estimator, moments)

    pairs = choose_pairs(solution, request.pairs) if request.pairs else NO_PAIRS
    if len(pairs):
        moments = estimator.covariances(pairs)
        solution = solve(estimator, moments, None, pairs)
    shown = _select(solution, moments[1], count, request.selection)
    if len(pairs):
        shown = np.union1d(shown, pairs)
    if request.selection is not None:
        solution = solve(estimator, moments, shown, pairs)

    floor = _ROUNDING * min(np.ptp(seen), _LONG_RANGE * unit * estimator.typical_deviation())

    def tidy(numbers: Floats) -> Floats:
        return np.where(np.abs(numbers) * unit <= floor, 0.0, numbers * unit)

    weights = tidy(-solution.slopes)
    switches = weights if sample.shifts is None else weights * ~sample.shifts
    at_instance = origin + unit * solution.at_instance
    errors, widths = solution.errors(shown)
    if not np.isfinite([at_instance, *widths]).all():
        raise LimetteError(
            "The fit overflowed. Check for extreme model outputs, and try a larger kernel_width."
        )
    # A sampled weight is no surer than its rounding, but a feature that cannot vary has none.
    varies = np.append(solution.covariance.diagonal[shown] > 0, np.ones(len(pairs), bool))
    least = floor * (varies & estimator.is_sampled)
    # A shift of one standard deviation may be many times those that were made.
    spreads = np.sqrt(sample.law.covariance.diagonal)
    steps = 1 if sample.shifts is None else np.where(sample.shifts, spreads, 1)
    largest = np.abs(weights * steps).max()
    return Fit(
        terms=(*((feature,) for feature in shown.tolist()), *map(tuple, pairs.tolist())),
        weights=np.concatenate([weights[shown], tidy(solution.strengths)]),
        errors=np.maximum(errors * unit, least / Z),
        widths=np.maximum(widths * unit, least),
        rest=float(np.delete(switches, shown).sum()),
        intercept=at_instance - float(switches.sum()),
        at_instance=at_instance,
        solution=solution,
        plausible=bool(largest <= _IMPLAUSIBLE * np.ptp(seen)),
        # Only a probability has a bound on how far one level can move it.
        unseen=sample.missed if probabilities or not sample.missed else np.inf,
    )


def _control(
    sample: Sample,
    values: Floats,
    request: Request,
    probabilities: Floats | None,
    shared: Shared,
    name: Hashable,
) -> Control | None:
    training = sample.training
    if training is None:
        return None

    def learn() -> Control:
        return learn_control(
            training,
            sample.law,
            values[training.rows],
            probabilities=None if probabilities is None else probabilities[training.rows],
            curved=sample.shifts is None,
            all_pairs=request.pairs > 0,
        )

    if training.key is None:
        return learn()
    return once(shared, (training.key, name, probabilities is None), learn)


def _select(full: Solution, moments: Floats, count: int, method: str | None) -> Ints:
    """The features to show."""
    if method in (None, "highest_weights") or count == len(moments):
        return selection.highest_weights(full.slopes, count)
    covariance = full.covariance
    # Features differ only in their own moment and variance, so the choice lies at the extremes.
    reach = count + _SPARE_CANDIDATES
    ranks = np.argsort(moments * np.sqrt(covariance.precision), kind="stable")
    ranks = ranks[covariance.diagonal[ranks] > 0]
    candidates = np.union1d(ranks[:reach], ranks[-reach:])
    choose = selection.forward if method == "forward" else selection.lasso_path
    return candidates[choose(covariance.dense(candidates), moments[candidates], count)]
