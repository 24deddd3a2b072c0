"""One explanation as a line in a list: whose it is, what was predicted, and what led."""

from collections import Counter
from typing import NamedTuple, final

from limette.explanation.ids import id_text
from limette.explanation.many import Explanations
from limette.explanation.result import Explanation
from limette.render import wording
from limette.render.formats import short, typeset
from limette.render.layouts import layout_of
from limette.render.model import overview
from limette.render.trust import trust
from limette.render.verdict import has_one_winner, verdict_of

_LEADING = 3
_LONGEST_ID = 200


class Line(NamedTuple):
    """Its texts are ready to show.

    Attributes:
        predicted: The model's decision. Empty where it makes none, as in a regression.
        target: The label explained, where neither the list's title nor `predicted` names it.
        leading: The largest weights' signs and features.
    """

    id: str
    predicted: str
    target: str
    output: str
    leading: list[tuple[int, str]]
    fidelity: str
    warned: bool


@final
class Lines:
    """The lines of some explanations, and the titles above them."""

    def __init__(self, many: Explanations) -> None:
        self.many, example = many, many[0]
        self._times = Counter(map(id_text, many._ids or ()))
        self.has_decisions = bool(decision(example))
        self.are_positions = many.ids == many.indices
        quantity = overview.quantity(many)
        if example.unit == "log-odds":  # That is of the weights, and the output stays as it is.
            quantity = quantity.replace("log-odds", "probability", 1)
        self.output_title = quantity[:1].upper() + quantity[1:]

    def id_at(self, place: int) -> str:
        """With its position, if others share it."""
        own = id_text(self.many.ids[place])
        position = f" (at {self.many.indices[place]})" if self._times[own] > 1 else ""
        return short(own, _LONGEST_ID) + position

    def at(self, place: int, explanation: Explanation) -> Line:
        """Of the explanation at that place."""
        predicted, target = decision(explanation), ""
        if not self.many._has_one_target:
            target = wording.output_name(explanation, explanation.target)
        leading = [item for item in explanation.attributions[:_LEADING] if item.weight]
        return Line(
            id=self.id_at(place),
            predicted=predicted,
            target="" if target == predicted else target,
            output=typeset(wording.output_format(explanation)(explanation.prediction)),
            leading=[
                (1 if item.weight > 0 else -1, short(item.description, 40)) for item in leading
            ],
            fidelity=typeset(trust(explanation)["Fidelity"][0]),
            warned=bool(explanation.warnings),
        )


def decision(explanation: Explanation) -> str:
    """The model's own, or else what its outputs say. Empty where they are no classes."""
    labels, outputs = explanation.predicted_labels, explanation.outputs
    if labels is None:
        if explanation.unit == "value" or not layout_of(explanation).outputs():
            return ""
        verdict = verdict_of(explanation)
        if not has_one_winner(explanation):
            labels = tuple(label for label, output in outputs.items() if output > 0.5)
        elif (labels := (explanation.target,) if verdict.is_predicted else verdict.instead) is None:
            return "a tie"
    return ", ".join(wording.output_name(explanation, label) for label in labels) or "no label"


def outcome(explanation: Explanation) -> str:
    """The decision, with the output that was explained, and whose that is if it is another's."""
    output = wording.output_format(explanation)(explanation.prediction)
    target = wording.output_name(explanation, explanation.target)
    if not (predicted := decision(explanation)):
        return output
    return f"{target} at {output}" if predicted == target else f"{predicted} ({target} at {output})"
