"""What is wrong with a surrogate, and whether one fitted with other options is clearly better."""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

import numpy as np

from limette.engine.options import MAX_INTERACTIONS, Options
from limette.explanation.instances import Cell
from limette.explanation.result import Explanation
from limette.surrogate.fit import Fit

# Options, with the values that they are to take.
Changes: TypeAlias = Mapping[str, Cell]

POOR_FIDELITY = 0.5
# Other options must add this much fidelity, or twice as much if the fit is still poor with them.
LEAST_GAIN = 0.1
# A rough estimate is worth following up if it shows this share of the gain that is needed.
PROMISING = 0.7
PAIRS_TRIED = 3
# A model and its surrogate that are closer than this agree, on whichever sides they are.
_SAME_PREDICTION = 0.1
# A sum passes 0 or 1 by less than this for many confident predictions, and misleads nobody.
_SLIGHT_OVERSHOOT = 0.05


class Outcome(NamedTuple):
    """What a surrogate is judged by. `Explanation` documents all but `has_weights`.

    Attributes:
        has_weights: Whether any is clear of zero.
    """

    fidelity: float
    fidelity_stderr: float
    local_prediction: float
    has_weights: bool


class Trial(NamedTuple):
    """What other options give. It is `rough` where a shorter way to them was taken."""

    changes: Changes
    outcome: Outcome
    rough: bool = False


class Trials(NamedTuple):
    """The single changes that were looked into, and the outcomes of any that showed promise."""

    considered: Sequence[Changes] = ()
    done: Sequence[Trial] = ()


class Faults(NamedTuple):
    """Those of one result.

    Attributes:
        own: Its outcome.
        prediction: The model's.
        opposed: Whether the two disagree on the target being the answer.
        border: If so, the output at which it becomes the answer.
        overshoots: Whether the surrogate's probability is well over 1, or under 0.
        allows_shapley: Whether that kernel goes with the result's other options.
    """

    own: Outcome
    prediction: float
    opposed: bool
    border: float
    overshoots: bool = False
    allows_shapley: bool = False

    @classmethod
    def of(cls, result: Explanation, has_weights: bool, threshold: float | None) -> "Faults | None":
        """None for a sound fit, or a constant output. `threshold` is as in `Decision`."""
        if result.fidelity is None:
            return None
        model, surrogate = result.prediction, result.local_prediction
        border = _border_between(result, threshold) if has_weights else math.nan
        opposed = (model - border) * (surrogate - border) < 0
        overshoots = (
            result.unit == "probability"
            and 0 <= model <= 1
            and not -_SLIGHT_OVERSHOOT <= surrogate <= 1 + _SLIGHT_OVERSHOOT
        )
        if has_weights and result.fidelity >= POOR_FIDELITY and not (opposed or overshoots):
            return None
        own = Outcome(result.fidelity, result.fidelity_stderr or 0, surrogate, has_weights)
        return cls(own, model, opposed, border, overshoots, _allows_shapley(result.options))

    @property
    def is_poor(self) -> bool:
        """Whether the surrogate follows too little of the model."""
        return self.own.fidelity < POOR_FIDELITY

    @property
    def gain_needed(self) -> float:
        """In fidelity, for other options to be worth naming."""
        to_cure = POOR_FIDELITY - max(self.own.fidelity, 0)
        return min(max(to_cure, LEAST_GAIN), 2 * LEAST_GAIN) - min(self.own.fidelity, 0)

    @property
    def gain_to_look_for(self) -> float:
        """What a rough estimate must gain for a trial to be made.

        Less may do to cross the border, but options that leave the fit as it was do so by luck.
        """
        if self.overshoots and self.own.has_weights and not (self.is_poor or self.opposed):
            return 1.0  # More than any can gain: the cures of an overshoot need no trial.
        to_cross = min(LEAST_GAIN, (1 - self.own.fidelity) / 4)
        return PROMISING * (to_cross if self.opposed else self.gain_needed)

    def fits_better(self, other: Outcome) -> bool:
        """Whether it gains that much, and more than the two scores' errors could account for."""
        error = math.hypot(self.own.fidelity_stderr, other.fidelity_stderr)
        return other.fidelity - self.own.fidelity >= max(self.gain_needed, 2 * error)

    def agrees(self, other: Outcome) -> bool:
        """Whether it lands on the model's side, and not by a hair or at the fit's cost."""
        model, surrogate = self.prediction, other.local_prediction
        return (
            (model - self.border) * (surrogate - self.border) > 0
            and abs(model - surrogate) < abs(model - self.own.local_prediction) / 2
            and other.fidelity > self.own.fidelity - LEAST_GAIN / 2
        )


def has_weights(fit: Fit, features: int) -> bool:
    """Those shown are the largest of many, so they must clear a wider mark (Bonferroni's)."""
    mark = NormalDist().inv_cdf(1 - 0.025 / features) / NormalDist().inv_cdf(0.975)
    return bool((np.abs(fit.weights) > mark * fit.widths).any())


def more_pairs(options: Options, result: Explanation) -> Changes | None:
    """Room for more pairs, unless there can be none, or some room is unused."""
    found = sum(len(item.features) > 1 for item in result.attributions)
    d, asked = result.feature_count, options.interactions
    if options.is_shapley or found < asked or asked >= min(MAX_INTERACTIONS, d * (d - 1) // 2):
        return None
    return {"interactions": min(asked + PAIRS_TRIED, MAX_INTERACTIONS)}


def no_selection(options: Options, result: Explanation) -> Changes | None:
    """Every feature in the fit, if some are left out."""
    if options.selection is None or (options.num_features or math.inf) >= result.feature_count:
        return None
    return {"selection": None}


def _allows_shapley(options: Mapping[str, Cell]) -> bool:
    return (
        options.get("neighborhood", "values") == "values"
        and not options.get("interactions")
        and options.get("kernel_width") is None
    )


def _border_between(result: Explanation, threshold: float | None) -> float:
    """The border, or NaN where it does not matter on which side of it the surrogate is."""
    model, surrogate = result.prediction, result.local_prediction
    close = result.unit != "score" and abs(model - surrogate) < _SAME_PREDICTION
    if result.unit == "value" or close:
        return math.nan
    border, predicted = _border(result, threshold), result.predicted_labels
    if predicted is not None and (result.target in predicted) != (model > border):
        return math.nan  # The model decides by some other rule, whose border is unknown.
    return border


def _border(result: Explanation, threshold: float | None) -> float:
    """The target's output at which it becomes the answer. NaN where that is unknown."""
    model, scores = result.prediction, result.unit == "score"
    if threshold is not None:
        if result.target == next(iter(result.outputs)):
            return -threshold if scores else 1 - threshold
        return threshold
    others = [output for label, output in result.outputs.items() if label != result.target]
    if scores:
        return 0 if others == [-model] else math.nan
    if sum(others) > 0 and abs(model + sum(others) - 1) < 1e-3:
        # The other classes share what the target leaves, so it wins once it passes their best.
        best = max(others) / sum(others)
        return best / (1 + best)
    return 0.5
