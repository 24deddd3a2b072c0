"""What the model decided, and which features speak for that."""

from typing import NamedTuple

from limette.explanation.result import Attribution, Explanation, Label

# Under this share of the largest, a weight prints as zero. An exact one may be only rounding error.
_NEGLIGIBLE = 0.005


class Verdict(NamedTuple):
    """A classifier's decision, as far as an explanation shows it.

    Attributes:
        is_predicted: Whether the target is. None where the outputs do not say, as in a tie.
        instead: Where it is not, the labels that are. None where those are unknown.
    """

    is_predicted: bool | None
    instead: tuple[Label, ...] | None = None

    @property
    def sign(self) -> int:
        """That of the weights which speak for the decision."""
        return -1 if self.is_predicted is False else 1


def verdict_of(explanation: Explanation) -> Verdict:
    """By the model's own decision, or else by its outputs."""
    if (predicted := explanation.predicted_labels) is not None:
        return Verdict(True) if explanation.target in predicted else Verdict(False, predicted)
    outputs, own = explanation.outputs, explanation.prediction
    largest = max(outputs.values())
    leaders = tuple(label for label, output in outputs.items() if output == largest)
    if len(outputs) < 2 or not leaders:
        return Verdict(None)
    is_exclusive = has_one_winner(explanation)
    if own == largest:
        return Verdict(True if len(leaders) == 1 and (is_exclusive or own > 0.5) else None)
    if is_exclusive:
        return Verdict(False, leaders if len(leaders) == 1 else None)
    return Verdict(False if own < 0.5 else None)


def has_one_winner(explanation: Explanation) -> bool:
    """Among labels that do not exclude each other, the largest need not be predicted at all."""
    return explanation.unit == "score" or _sum_to_one(explanation)


def sole_rival(explanation: Explanation) -> Label | None:
    """The predicted label, if whatever speaks against the target speaks for that."""
    instead, outputs = verdict_of(explanation).instead, explanation.outputs
    if len(outputs) != 2 or instead is None or len(instead) != 1:
        return None
    is_mirrored = (
        sum(outputs.values()) == 0 if explanation.unit == "score" else _sum_to_one(explanation)
    )
    return instead[0] if is_mirrored else None


def clear_of_zero(explanation: Explanation) -> list[Attribution]:
    """The features and pairs whose sign is sure, largest first."""
    floor = _NEGLIGIBLE * max((abs(item.weight) for item in explanation.attributions), default=0)
    return [
        item
        for item in explanation.attributions
        if abs(item.weight) >= floor and (item.low > 0 or item.high < 0)
    ]


def singles(explanation: Explanation, sign: int = 0) -> list[Attribution]:
    """The single features among them: with a `sign`, only those whose weight has it."""
    clear = clear_of_zero(explanation)
    return [item for item in clear if len(item.features) == 1 and item.weight * sign >= 0]


def _sum_to_one(explanation: Explanation) -> bool:
    return abs(sum(explanation.outputs.values()) - 1) < 1e-3
