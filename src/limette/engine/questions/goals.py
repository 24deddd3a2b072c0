"""An outcome as a test of the model's outputs, with a score that says how near they are."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, final

import numpy as np

from limette.arrays import Bools, Floats
from limette.engine.targets import find_column, find_target
from limette.errors import LimetteError
from limette.explanation.outcome import Outcome
from limette.models.outputs import SUM_ROUNDING
from limette.models.protocol import Decision, Meaning, Target

_Decisions = Sequence[Decision | None]
_LEAST = 1e-30  # A probability of 0 is taken as this, so that its logarithm is finite.


class Goal(Protocol):
    """What a search is after. It is met at about those scores that lie within `bounds`."""

    @property
    def outcome(self) -> Outcome:
        """As plain data."""

    @property
    def bounds(self) -> tuple[float, float]:
        """Of the scores."""

    def scores(self, outputs: Floats) -> Floats:
        """On a scale where the effects of changes tend to add up."""

    def met(self, outputs: Floats, decisions: _Decisions | None = None) -> Bools:
        """By the model's own decisions where they are given, and else by its outputs."""

    def shown(self, outputs: Floats, decision: Decision | None) -> Target:
        """The output to report for one input."""


def gaps(goal: Goal, scores: Floats) -> Floats:
    """How far outside the bounds each is. It is negative within them."""
    low, high = goal.bounds
    return np.asarray(np.maximum(low - scores, scores - high))


@final
@dataclass(frozen=True, slots=True)
class RangeGoal:
    """One output within a range."""

    target: Target
    outcome: Outcome
    bounds: tuple[float, float]

    def scores(self, outputs: Floats) -> Floats:
        return self.target.values(outputs)

    def met(self, outputs: Floats, decisions: _Decisions | None = None) -> Bools:
        return gaps(self, self.scores(outputs)) <= 0

    def shown(self, outputs: Floats, decision: Decision | None) -> Target:
        return self.target


@final
@dataclass(frozen=True, slots=True)
class ClassGoal:
    """One class predicted, or not predicted.

    Attributes:
        meaning: Of the outputs.
        column: The class's.
        is_predicted: Which of the two.
        is_exclusive: Whether the model predicts one class, and not any number of labels.
        threshold: The second of two classes' output from which it is predicted, if that was set.
    """

    meaning: Meaning
    column: int
    is_predicted: bool
    is_exclusive: bool
    threshold: float | None

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.meaning.labels[self.column], self.meaning.unit, self.is_predicted)

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, math.inf

    def opposite(self) -> "ClassGoal":
        """Of two classes, the other one by its name."""
        if self.is_exclusive and len(self.meaning.labels) == 2:
            return replace(self, column=1 - self.column)
        return replace(self, is_predicted=not self.is_predicted)

    def scores(self, outputs: Floats) -> Floats:
        """Its lead over the next class, or over the threshold, in log-odds or in raw scores."""
        is_share = self.meaning.unit == "probability"
        logs = np.log(outputs.clip(min=_LEAST)) if is_share else outputs
        own = logs[:, self.column]
        if not self.is_exclusive:
            lead = own - np.log((1 - outputs[:, self.column]).clip(min=_LEAST)) if is_share else own
        elif (cut := self.threshold) is None:
            lead = own - np.delete(logs, self.column, axis=1).max(axis=1)
        else:
            second = logs[:, 1] - logs[:, 0] if is_share else logs[:, 1]
            cut = math.log(max(cut, _LEAST) / max(1 - cut, _LEAST)) if is_share else cut
            lead = second - cut if self.column else cut - second
        return np.asarray(lead if self.is_predicted else -lead)

    def met(self, outputs: Floats, decisions: _Decisions | None = None) -> Bools:
        if not self.is_exclusive:
            predicted = outputs[:, self.column] > (self.meaning.unit == "probability") / 2
        elif self.threshold is None:
            predicted = outputs.argmax(axis=1) == self.column
        else:
            predicted = (outputs[:, 1] >= self.threshold) == self.column
        for row, decision in enumerate(decisions or ()):
            if decision is not None:
                predicted[row] = self.column in decision.columns
        return np.asarray(predicted == self.is_predicted)

    def shown(self, outputs: Floats, decision: Decision | None) -> Target:
        if self.is_predicted or not self.is_exclusive:
            return self.meaning.target(self.column)
        others = [c for c in (decision.columns if decision else ()) if c != self.column]
        rivals = np.where(np.arange(len(outputs)) == self.column, -np.inf, outputs)
        return self.meaning.target(others[0] if others else int(rivals.argmax()))


class Start(NamedTuple):
    """What the model says of the instance, and whether its labels seem to exclude each other."""

    meaning: Meaning
    outputs: Floats
    decision: Decision | None
    is_exclusive: bool

    def meets(self, goal: Goal) -> bool:
        return bool(goal.met(self.outputs[np.newaxis], [self.decision])[0])

    def value(self, target: Target) -> float:
        return float(target.values(self.outputs[np.newaxis])[0])

    def shown_value(self, goal: Goal) -> float:
        return self.value(goal.shown(self.outputs, None))


def are_exclusive(meaning: Meaning, outputs: Floats, decisions: _Decisions) -> bool:
    """Whether each input may have exactly one class. A multi-label model's few answers can, too."""
    if outputs.shape[1] == 1 or any(own and len(own.columns) != 1 for own in decisions):
        return False
    return meaning.unit == "score" or bool((abs(outputs.sum(axis=1) - 1) <= SUM_ROUNDING).all())


def current_class(start: Start) -> ClassGoal:
    """The decision that the model gives."""
    meaning, outputs, decision, is_exclusive = start
    threshold = None if decision is None else decision.threshold
    if threshold is not None and not math.isnan(threshold):
        is_exclusive = True
    else:
        threshold = None
    column = max((decision and decision.columns) or range(len(outputs)), key=outputs.item)
    goal = ClassGoal(meaning, column, True, is_exclusive, threshold)
    return replace(goal, is_predicted=start.meets(goal))


def named_goal(target: Any, start: Start) -> RangeGoal | ClassGoal:
    """What the option `target` asks for. None stands for the current decision."""
    meaning = start.meaning
    if isinstance(target, Mapping) and len(target) == 1:
        ((label, ends),) = target.items()
        return _range_goal(find_target(label, meaning), meaning, ends)
    is_range = isinstance(target, tuple | list)
    if not meaning.classifies:
        if is_range and len(meaning.labels) == 1:
            return _range_goal(meaning.target(0), meaning, target)
        example = "(low, high)"
        if len(meaning.labels) > 1:
            example = f"{{{meaning.labels[0]!r}: {example}}}"
        raise LimetteError(
            f"This model gives numbers, such as {start.outputs[0]:.4g} here, and no decision. Name "
            f"the range that you ask about: target={example}, with None for an open end. If the "
            'numbers are probabilities, give the explainer task="classification" instead.'
        )
    if is_range:
        raise LimetteError(
            f"This model decides among classes, so say which one's {meaning.unit} the range is "
            f"of: target={{{meaning.labels[-1]!r}: {tuple(target)!r}}}. Or give a label alone."
        )
    current = current_class(start)
    if target is None:
        return current
    return replace(current, column=find_column(target, meaning.labels), is_predicted=True)


def _range_goal(target: Target, meaning: Meaning, ends: Any) -> RangeGoal:
    given = list(ends) if isinstance(ends, tuple | list) else []
    if len(given) != 2 or not all(end is None or isinstance(end, numbers.Real) for end in given):
        raise LimetteError(f"A target's range is (low, high), numbers or None, not {ends!r}.")
    low = -math.inf if given[0] is None else float(given[0])
    high = math.inf if given[1] is None else float(given[1])
    if not (low <= high and (math.isfinite(low) or math.isfinite(high))):
        raise LimetteError(
            f"A target's range needs a finite end, and its low end first, but this is {ends!r}."
        )
    shown = (end if math.isfinite(end) else None for end in (low, high))
    return RangeGoal(target, Outcome(target.label, meaning.unit, True, *shown), (low, high))
