"""The sentence that opens every view of a prediction."""

from collections.abc import Sequence

from limette.explanation.result import Attribution, Explanation, Label
from limette.render.chart import in_unit
from limette.render.formats import counted, probability
from limette.render.verdict import Verdict, clear_of_zero, singles, verdict_of
from limette.render.wording import Phrase, joined, listed, output_format, quoted, vocabulary

MAX_DRIVERS = 3
# A feature under this share of the largest weight did not "mostly" drive anything.
DRIVER_SHARE = 0.25
_MOST_LABELS = 3


def headline(explanation: Explanation) -> list[Phrase]:
    """One sentence: what was predicted, what speaks for that, and then what speaks against it."""
    return [*_outcome(explanation), *_causes(explanation), Phrase(".")]


def _outcome(explanation: Explanation) -> list[Phrase]:
    target = _label(explanation, explanation.target)
    figure = Phrase(output_format(explanation)(explanation.prediction), "number")
    if explanation.unit == "value":
        named = [] if explanation.target == "output" else [Phrase(" for "), target]
        return [Phrase("The model predicts "), figure, *named]
    noun = "score" if explanation.unit == "score" else "probability"
    is_predicted, instead = verdict_of(explanation)
    if is_predicted:
        return [Phrase("The model predicts "), target, Phrase(f" with {noun} "), figure]
    output = [target, Phrase(f" a {noun} of "), figure]
    if not instead:
        none = [] if instead is None else [Phrase(", and predicts no label")]
        return [Phrase("The model gives "), *output, *none]
    chosen = joined([_label(explanation, label) for label in instead])
    if len(instead) > _MOST_LABELS:
        chosen = [Phrase(counted(len(instead), "other label"))]
    return [Phrase("The model predicts "), *chosen, Phrase(", and gives "), *output]


def _label(explanation: Explanation, label: Label) -> Phrase:
    return Phrase(quoted(explanation, label), "label")


def _causes(explanation: Explanation) -> list[Phrase]:
    floor = DRIVER_SHARE * max((abs(item.weight) for item in explanation.attributions), default=0)
    large = [item for item in clear_of_zero(explanation) if abs(item.weight) >= floor]
    alone = [item for item in large if len(item.features) == 1]
    pairs = [item for item in large[:MAX_DRIVERS] if len(item.features) == 2][:1]
    together = [Phrase("; "), *listed(explanation, pairs), Phrase(" act together")] if pairs else []
    if not alone:
        return together or [Phrase(f"; no {vocabulary(explanation).feature} clearly moves it")]
    if vocabulary(explanation).slopes:
        named = listed(explanation, alone[:MAX_DRIVERS])
        return [Phrase(", and responds most to "), *named, *together]
    if explanation.unit == "value":
        return _raised_and_lowered(explanation, alone) + together
    return _for_and_against(explanation, alone) + together


def _sides(
    leading: Sequence[Attribution], opposing: Sequence[Attribution]
) -> tuple[Sequence[Attribution], Sequence[Attribution]]:
    """Those to name. The other side always gets a word, or the first would seem unopposed."""
    opposing = opposing[: 1 if leading else MAX_DRIVERS]
    return leading[: MAX_DRIVERS - len(opposing)], opposing


def _raised_and_lowered(explanation: Explanation, large: Sequence[Attribution]) -> list[Phrase]:
    raises = large[0].weight > 0
    leading, opposing = _sides(
        [item for item in large if (item.weight > 0) == raises],
        [item for item in large if (item.weight > 0) != raises],
    )
    first, second = ("raised", "lowered") if raises else ("lowered", "raised")
    phrases = [Phrase(f", {first} mostly by "), *listed(explanation, leading)]
    if opposing:
        phrases += [Phrase(f", and {second} by "), *listed(explanation, opposing)]
    return phrases


def _for_and_against(explanation: Explanation, large: Sequence[Attribution]) -> list[Phrase]:
    """Both words are always of the target, as the bars are. The decision says which comes first."""
    verdict, target = verdict_of(explanation), quoted(explanation, explanation.target)
    # They are measured against each other, since a larger weight on the other side is no reason.
    reasons = singles(explanation, verdict.sign)
    leading, opposing = _sides(
        [item for item in reasons if abs(item.weight) >= DRIVER_SHARE * abs(reasons[0].weight)],
        [item for item in large if item.weight * verdict.sign < 0],
    )
    first, second = ("for", "against")[:: verdict.sign]
    phrases = _head_start(explanation, verdict) if large[0].weight * verdict.sign < 0 else []
    phrases.append(Phrase(": "))
    if leading:
        phrases += [*listed(explanation, leading), Phrase(f" {_speak(leading)} most {first} ")]
    else:
        shown = sum(len(item.features) == 1 for item in explanation.attributions)
        noun = vocabulary(explanation).feature + " shown" * (shown < explanation.feature_count)
        phrases.append(Phrase(f"no {noun} clearly speaks {first} "))
    phrases.append(Phrase(target, "name"))
    if opposing:
        against = Phrase(f" {_speak(opposing)} {second} it")
        phrases += [Phrase(", while "), *listed(explanation, opposing), against]
    return phrases


def _speak(items: Sequence[Attribution]) -> str:
    return "speaks" if len(items) == 1 else "speak"


def _head_start(explanation: Explanation, verdict: Verdict) -> list[Phrase]:
    """Where the weights run against a decision, it stands only because of where they began."""
    baseline = explanation.intercept
    ends = (explanation.prediction, explanation.local_prediction)
    if verdict.is_predicted is None or not all(
        (baseline - in_unit(explanation, end)) * verdict.sign > 0 for end in ends
    ):
        return []
    if explanation.unit == "probability" and 0 <= baseline <= 1:
        return [Phrase(f", from a baseline of {probability(baseline)}")]
    return [Phrase(f", from a baseline that is {'higher' if verdict.sign > 0 else 'lower'} still")]
