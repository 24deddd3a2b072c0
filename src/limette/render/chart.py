"""What the bars show: the weights, the largest outputs, and the sum that joins them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from limette.explanation.result import Attribution, Explanation, Label
from limette.render import palette, wording
from limette.render.formats import column_format, counted
from limette.render.rounding import Column, shortfall, total

MAX_BARS = 40
_MAX_OUTPUTS = 5


@dataclass(frozen=True, slots=True)
class Bar:
    """One attribution, ready to draw.

    Attributes:
        item: The attribution.
        weight: Its weight in writing.
        margin: Half its interval in writing, with a ±. Empty where the weight is exact.
        strength: Its size against the largest weight, from 0 to 1.
    """

    item: Attribution
    weight: str
    margin: str
    strength: float

    @property
    def is_pair(self) -> bool:
        return len(self.item.features) == 2


@dataclass(frozen=True, slots=True)
class Step:
    """One line of the sum. A change runs from `start` to `end`; the others stand at `end`."""

    role: Literal["baseline", "change", "rest", "surrogate", "model"]
    label: str
    figure: str
    start: float
    end: float

    @property
    def is_level(self) -> bool:
        return self.role not in ("change", "rest")

    @property
    def colour(self) -> str:
        return palette.sign_colour(self.end - self.start if self.role == "change" else 0)


@dataclass(frozen=True, slots=True)
class Axis:
    """A range of numbers, mapped onto 0 to 1."""

    low: float
    high: float

    def place(self, value: float) -> float:
        """Where a value lies. What is out of range lies at the nearer end."""
        if self.high == self.low or math.isnan(value):
            return 0.5
        return min(1.0, max(0.0, (value - self.low) / (self.high - self.low)))


def axis_over(values: Sequence[float]) -> Axis:
    """The least range that holds all the finite values."""
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    return Axis(min(finite), max(finite))


def bars(explanation: Explanation) -> list[Bar]:
    """The largest attributions, as many as a reader can take in."""
    items = explanation.attributions[:MAX_BARS]
    signed = column_format(item.weight for item in items)
    plain = column_format((item.weight for item in items), signed=False)
    sizes = axis_over([0.0, *(abs(item.weight) for item in items)])
    return [
        Bar(
            item,
            signed(item.weight),
            "" if item.low == item.high else f"±{plain((item.high - item.low) / 2)}",
            sizes.place(abs(item.weight)) if item.weight else 0.0,
        )
        for item in items
    ]


def weight_axis(drawn: Sequence[Bar]) -> Axis:
    """The range of the bars and their intervals. A huge interval may not squash the bars."""
    weights = axis_over([0.0, *(bar.item.weight for bar in drawn)])
    ends = axis_over([0.0, *(end for bar in drawn for end in (bar.item.low, bar.item.high))])
    reach = weights.high - weights.low or math.inf
    return Axis(
        min(weights.low, max(ends.low, weights.low - reach)),
        max(weights.high, min(ends.high, weights.high + reach)),
    )


def step_axis(lines: Sequence[Step]) -> Axis:
    """The range that the sum passes through."""
    return axis_over([end for step in lines for end in (step.start, step.end)])


def top_outputs(explanation: Explanation) -> list[tuple[Label, float]]:
    """The largest outputs, the target always among them. Regression keeps the model's order."""
    outputs = list(explanation.outputs.items())
    if explanation.unit != "value":
        outputs.sort(key=lambda pair: -pair[1])
    top = outputs[:_MAX_OUTPUTS]
    if explanation.target not in dict(top):
        top[-1] = (explanation.target, explanation.prediction)
    return top


def steps(explanation: Explanation, drawn: Sequence[Bar]) -> list[Step]:
    """From the intercept to the surrogate's prediction, then the model's. Slopes have no sum.

    As they are printed, the bars add up to the changes, and those to the total.
    """
    column, write = Column(bar.item.weight for bar in drawn), wording.output_format(explanation)
    figure, estimate = write(explanation.prediction), write(explanation.local_prediction)
    # The model's is written like the sum, unless a probability would lose digits by that.
    is_fine = max((abs(bar.item.weight) for bar in drawn), default=0) < 0.1
    if explanation.unit in ("score", "value") or (explanation.unit == "probability" and is_fine):
        figure = column.written(column.rounded(explanation.prediction))
        estimate = column.written(column.rounded(explanation.local_prediction))
    at = in_unit(explanation, explanation.prediction)
    model = Step("model", "Model's prediction", figure, at, at)
    if wording.vocabulary(explanation).slopes:
        at = in_unit(explanation, explanation.local_prediction)
        return [Step("surrogate", "Surrogate's prediction", estimate, at, at), model]

    *lines, whole = _sum(explanation, drawn, column)
    if explanation.unit != "log-odds":
        return [*lines, whole, model]
    return [
        *lines,
        replace(whole, role="baseline", label="Sum, in log-odds"),
        replace(whole, label="Surrogate's probability", figure=estimate),
        replace(model, label="Model's probability"),
    ]


def _sum(explanation: Explanation, drawn: Sequence[Bar], column: Column) -> list[Step]:
    level = explanation.intercept
    printed = [column.rounded(level)]
    lines = [Step("baseline", "Baseline", column.written(printed[0]), level, level)]
    for role, label, weights in _changes(explanation, drawn):
        if change := sum(weights):
            printed.append(total(map(column.rounded, weights)).copy_sign(Decimal(float(change))))
            figure = column.written(printed[-1], signed=True)
            lines.append(Step(role, label, figure, level, level + change))
            level += change
    # What is equal but for the order of its terms must not round to another last digit.
    known = (explanation.prediction, explanation.local_prediction)
    level = next((own for own in known if math.isclose(own, level, rel_tol=1e-12)), level)
    whole = column.rounded(level)
    # Every other figure stays the nearest to its number, so the difference gets a line of its own.
    if (lost := shortfall(whole, printed)) and lost.is_finite():
        lines.append(Step("rest", "Rounding", column.written(lost, signed=True), level, level))
    return [
        *lines,
        Step("surrogate", "Surrogate's prediction", column.written(whole), level, level),
    ]


def _changes(
    explanation: Explanation, drawn: Sequence[Bar]
) -> list[tuple[Literal["change", "rest"], str, list[float]]]:
    """The lines between the baseline and the total, each with the weights that it adds up."""
    noun = wording.vocabulary(explanation).feature
    weights = [bar.item.weight for bar in drawn if not bar.is_pair]
    undrawn = [item for item in explanation.attributions[len(drawn) :] if len(item.features) == 1]
    others = explanation.feature_count - len(weights)
    rest = explanation.rest + sum(item.weight for item in undrawn)
    ups, downs = [w for w in weights if w > 0], [w for w in weights if w < 0]
    up, down = wording.directions(explanation)
    if explanation.unit == "value":
        up, down = "raising it", "lowering it"
    return [
        ("change", f"{counted(len(ups), noun)} {up}", ups),
        ("change", f"{counted(len(downs), noun)} {down}", downs),
        ("rest", counted(others, f"other {noun}") if others > 0 else "The rest", [rest]),
    ]


def in_unit(explanation: Explanation, output: float) -> float:
    """An output in the unit of the weights."""
    if explanation.unit != "log-odds":
        return output
    # The bound that the fit itself clips to.
    clipped = min(max(output, 1e-6), 1 - 1e-6)
    return math.log(clipped / (1 - clipped))
