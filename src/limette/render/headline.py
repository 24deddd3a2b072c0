"""The sentence that opens every view of a prediction."""

from limette.explanation.result import Explanation
from limette.render.formats import probability
from limette.render.wording import Phrase, listed, output_format, overrules, quoted, vocabulary

MAX_DRIVERS = 3
# A feature under this share of the largest weight did not "mostly" drive anything.
DRIVER_SHARE = 0.25


def headline(explanation: Explanation) -> list[Phrase]:
    """One sentence: what was predicted, and what mostly drove it."""
    return [*_outcome(explanation), *_causes(explanation), Phrase(".")]


def _outcome(explanation: Explanation) -> list[Phrase]:
    target = Phrase(quoted(explanation, explanation.target), "label")
    figure = Phrase(output_format(explanation)(explanation.prediction), "number")
    if explanation.unit == "value":
        named = [] if explanation.target == "output" else [Phrase(" for "), target]
        return [Phrase("The model predicts "), figure, *named]
    noun = "score" if explanation.unit == "score" else "probability"
    predicted = explanation.predicted_labels
    if _wins(explanation) if predicted is None else explanation.target in predicted:
        return [Phrase("The model predicts "), target, Phrase(f" with {noun} "), figure]
    gives = [Phrase("The model gives ")]
    if predicted and overrules(explanation):  # Or the reader would assume the largest.
        chosen = Phrase(quoted(explanation, predicted[0]), "label")
        gives = [Phrase("The model predicts "), chosen, Phrase(", and gives ")]
    return [*gives, target, Phrase(f" a {noun} of "), figure]


def _wins(explanation: Explanation) -> bool:
    """Whether the outputs alone make the target the prediction."""
    outputs, own = list(explanation.outputs.values()), explanation.prediction
    largest = len(outputs) > 1 and sum(other >= own for other in outputs) == 1
    # Among labels that do not exclude each other, the largest need not be predicted at all.
    return largest and (explanation.unit == "score" or own > 0.5 or abs(sum(outputs) - 1) < 1e-3)


def _causes(explanation: Explanation) -> list[Phrase]:
    floor = DRIVER_SHARE * max((abs(item.weight) for item in explanation.attributions), default=0)
    clear = [
        item
        for item in explanation.attributions
        if abs(item.weight) >= floor and (item.low > 0 or item.high < 0)
    ]
    singles = [item for item in clear if len(item.features) == 1]
    pairs = [item for item in clear[:MAX_DRIVERS] if len(item.features) == 2][:1]
    together = [Phrase("; "), *listed(explanation, pairs), Phrase(" act together")] if pairs else []
    if not singles:
        return together or [Phrase(f"; no {vocabulary(explanation).feature} clearly moves it")]
    if vocabulary(explanation).slopes:
        named = listed(explanation, singles[:MAX_DRIVERS])
        return [Phrase(", and responds most to "), *named, *together]
    leads_up = singles[0].weight > 0
    # The other side always gets a word, or a prediction would seem to stand against all evidence.
    opposing = [item for item in singles if (item.weight > 0) != leads_up][:1]
    leading = [item for item in singles if (item.weight > 0) == leads_up]
    leading = leading[: MAX_DRIVERS - len(opposing)]
    first, second = ("up", "down") if leads_up else ("down", "up")
    # With nothing in its favour, a high probability is there only because it started higher.
    fell = not (leads_up or opposing) and 0.5 < explanation.prediction < explanation.intercept <= 1
    if fell and explanation.unit == "probability":
        first += f" from a baseline of {probability(explanation.intercept)}"
    phrases = [Phrase(f", pushed {first} mostly by "), *listed(explanation, leading)]
    if opposing:
        phrases += [Phrase(f", and {second} by "), *listed(explanation, opposing)]
    return phrases + together
