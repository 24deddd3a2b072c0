"""From a sample and the model's values at it, to the weights that are shown."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from limette.arrays import Bools, Floats
from limette.errors import LimetteError
from limette.sampling.cache import Cache
from limette.sampling.sample import WeightedSample
from limette.surrogate.constrained import solve_between
from limette.surrogate.control.learning import learn_control
from limette.surrogate.control.screening import needs_screening
from limette.surrogate.ends import Ends
from limette.surrogate.estimator import Control, Estimator
from limette.surrogate.fidelity import held_out_fidelity
from limette.surrogate.intervals import Z
from limette.surrogate.noise import Noise
from limette.surrogate.pairs import choose_pairs
from limette.surrogate.selection import Selection
from limette.surrogate.solver import NO_PAIRS, Solution, solve

# Weights below this share of the values' range are rounding error, unless a few values make
# that range so many times their typical deviation.
_ROUNDING, _LONG_RANGE = 1e-7, 100
# No switch moves the output by more than its range. A weight of this many ranges is far beyond
# what the outputs that were not seen could explain.
_IMPLAUSIBLE = 4
# Residuals below this share of the values' typical deviation are rounding error too.
_EXACT = 1e-3
# A known control variate that has let a sample grow so large may be worse than a learned one.
_WORTH_LEARNING_TOO = 6000
# With more features than samples, the largest weights owe their place partly to their errors.
_SELECTED = 1.2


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
        solution: The fit in standard units; None where the values never change, or the weights
            were fitted elsewhere.
        plausible: Whether the weights are of a size that the outputs allow.
        unseen: The most by which rare levels that were never drawn could move a weight.
        score: The R² of weights that were fitted elsewhere.
        unselected: The `solution` with every feature in it, where a selection left some out.
        unit: The size of a standard unit.
        all_weights: Every feature's, shown or not. None where they were fitted elsewhere.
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
    score: float | None = None
    unselected: Solution | None = None
    unit: float = 1.0
    all_weights: Floats | None = None

    def relative_width(self) -> float:
        """The widest half-width over the largest weight."""
        widest, largest = self.widths.max(initial=0), np.abs(self.weights).max(initial=0)
        return float(widest / largest) if largest else (np.inf if widest else 0.0)

    def leaders(self, count: int) -> list[tuple[tuple[int, ...], float]]:
        """The terms with the largest weights, and those weights."""
        first = np.argsort(-np.abs(self.weights), kind="stable")[:count]
        return [(self.terms[place], float(self.weights[place])) for place in first]

    def may_miss_levels(self, tolerance: float) -> bool:
        """Whether rare levels that were never drawn could move a weight past the tolerance."""
        return bool(self.unseen > tolerance * np.abs(self.weights).max(initial=0))

    def fidelity(self) -> tuple[float | None, float | None]:
        """See `held_out_fidelity`."""
        return (self.score, None) if self.solution is None else held_out_fidelity(self.solution)

    def is_exact(self) -> bool:
        """Whether the rows that were drawn left no residual."""
        if self.solution is None:
            return False
        estimator = self.solution.estimator
        left = np.abs(self.solution.residuals[estimator.sample.weights > 0]).max()
        return bool(left < _EXACT * estimator.typical_deviation)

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
                if leads(chance * abs(jump), slopes, feature):
                    found.append(feature)
        return found


def leads(pull: Floats | float, sizes: Floats, feature: int) -> Bools:
    """Whether one value's pull is most of a large weight. `sizes` has all, on its last axis."""
    return np.asarray(pull > np.maximum(sizes[..., feature] / 2, sizes.max(axis=-1) / 4))


def is_screened(sample: WeightedSample) -> bool:
    """Whether the sample is too small for all its features to be fitted together."""
    training = sample.training
    return training is not None and needs_screening(sample.law.features, len(training.weights))


def fit_surrogate(
    sample: WeightedSample,
    values: Floats,
    *,
    num_features: int | None = None,
    selection: Selection | None = None,
    interactions: int = 0,
    probabilities: bool = False,
    noise: Noise | None = None,
    widening: float = 1.0,
    known_control: Callable[[float], Control | None] | None = None,
    cache: Cache | None = None,
    key: Hashable = None,
) -> Fit:
    """The weighted least-squares fit of the values, one for each row of the sample.

    Args:
        sample: The rows. A control variate is used if they offer one, and a baseline is met.
        values: What to explain.
        num_features: As in `explain`, like the next two.
        selection: None keeps every feature in the fit.
        interactions: At most this many pair terms are added.
        probabilities: Whether the values are such.
        noise: A random model's, in the values.
        widening: The least factor by which intervals allow for the choice of the largest weights.
        known_control: Gives a control variate for the values over some unit, if it can, so that
            none need be learned.
        cache: Keeps the control variate for other instances, where the design allows that.
        key: Tells these values from others in that cache.
    """
    d = sample.law.features
    count = d if num_features is None else min(num_features, d)
    seen, ends = values[sample.weights > 0], None
    if (baseline := sample.baseline) is not None:
        seen = np.append(values[baseline.rows], seen)
        ends = Ends.of(
            baseline, values, probabilities=probabilities, noise=noise, cache=cache, key=key
        )
    if np.ptp(seen) <= 4 * np.finfo(float).eps * np.abs(seen).max():
        zeros, level = np.zeros(count), float(seen[0])
        terms = tuple((feature,) for feature in range(count))
        return Fit(terms, zeros, zeros, zeros, 0.0, level, level, None, all_weights=np.zeros(d))

    # Standard units, taken from the rows that instances may share, keep rounding out of the way.
    training = sample.training
    common = values if training is None else values[training.rows]
    origin = float(np.average(common, weights=None if training is None else training.weights))
    unit = float(np.ptp(common) or np.ptp(seen))
    values = (values - origin) / unit
    if noise is not None:
        noise = replace(noise, variances=noise.variances / unit / unit)
    known = known_control(unit) if known_control else None
    controls: list[Control | None] = [known] if known or training is None else []
    if training is not None and (known is None or len(values) >= _WORTH_LEARNING_TOO):
        learn = partial(
            learn_control,
            training,
            values[training.rows],
            probabilities=common if probabilities else None,
            all_pairs=interactions > 0,
        )
        if cache is None or training.key is None:
            controls.append(learn())
        else:
            controls.append(cache.get((training.key, key, probabilities), learn))
    estimator = min(
        (Estimator.of(sample, values, control, noise) for control in controls),
        key=lambda own: (sample.weights * own.residuals) ** 2 @ sample.exclusion,
    )
    moments = estimator.covariances(NO_PAIRS)
    solver = solve if ends is None else partial(solve_between, ends.in_units(origin, unit))
    solution = solver(estimator, moments)

    pairs = choose_pairs(solution, interactions) if interactions else NO_PAIRS
    if len(pairs):
        moments = estimator.covariances(pairs)
        solution = solver(estimator, moments, None, pairs)
    shown = solution.select(moments[1], count, selection)
    if len(pairs):
        shown = np.union1d(shown, pairs)
    unselected = None
    if selection is not None:
        unselected, solution = solution, solver(estimator, moments, shown, pairs)

    floor = _ROUNDING * min(np.ptp(seen), _LONG_RANGE * unit * estimator.typical_deviation)

    def tidy(numbers: Floats) -> Floats:
        return np.where(np.abs(numbers) * unit <= floor, 0.0, numbers * unit)

    weights = tidy(-solution.slopes)
    switches = weights if sample.shifts is None else weights * ~sample.shifts
    at_instance = origin + unit * solution.at_instance
    intercept = at_instance - float(switches.sum())
    if ends is not None:  # To the last digit, which a trip through standard units does not keep.
        weights = switches = ends.close(weights)
        at_instance, intercept = ends.instance, ends.baseline
    errors, widths = solution.errors(shown)
    widths = widths * max(widening, _SELECTED if d > len(values) else 1)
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
        intercept=intercept,
        at_instance=at_instance,
        solution=solution,
        plausible=bool(largest <= _IMPLAUSIBLE * np.ptp(seen)),
        # Only a probability has a bound on how far one level can move it.
        unseen=sample.undrawn_share if probabilities or not sample.undrawn_share else np.inf,
        unselected=unselected,
        unit=unit,
        all_weights=weights,
    )
