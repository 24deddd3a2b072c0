"""The sentences of every view, for readers who do not know what a weight is."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from limette.explanation.instances import Part
from limette.explanation.result import Attribution, Explanation, Label
from limette.explanation.vocabulary import Vocabulary
from limette.render.formats import counted, number, probability, short, visible

_MAX_DRIVERS = 3
# Those that `tolerance="ranking"` settles.
_LEADERS = 3
# A feature under this share of the largest weight did not "mostly" drive anything.
_DRIVER_SHARE = 0.25
# Half-widths of fidelity's interval, in points: worth a mention, and too wide for a grade.
_UNSURE, _UNGRADED = 5, 20
EXACT_NOTE = "Worked out from the model's own trees or coefficients, with no sampling error."


class Phrase(NamedTuple):
    """A piece of the opening sentence. A `feature` phrase carries its attribution."""

    text: str
    role: Literal["plain", "label", "number", "feature"] = "plain"
    item: Attribution | None = None


def vocabulary(explanation: Explanation) -> Vocabulary:
    """The neighborhood's own words, safe to show even if they came from a file."""
    return _visible(explanation._words)


def is_shapley(explanation: Explanation) -> bool:
    """Whether the weights are Shapley values."""
    return explanation.options.get("kernel") == "shapley"


def part_vocabulary(explanation: Explanation, part: Part) -> Vocabulary:
    """One of several parts goes by the words of its own kind."""
    if len(explanation.instance.parts) == 1:
        return vocabulary(explanation)
    return part.content.default_vocabulary(explanation.options)


@lru_cache
def _visible(words: Vocabulary) -> Vocabulary:
    texts: dict[str, Any] = {k: visible(v) for k, v in asdict(words).items() if isinstance(v, str)}
    return replace(words, **texts)


def output_format(explanation: Explanation) -> Callable[[float], str]:
    """How to write the model's outputs."""
    return probability if explanation.unit in ("probability", "log-odds") else number


def output_name(explanation: Explanation, label: Label) -> str:
    """A label on its own. A bare number would pass for an output."""
    if isinstance(label, str):
        return short(label, 60)
    return f"{'output' if explanation.unit == 'value' else 'class'} {label}"


def quantity(explanation: Explanation) -> str:
    """What the weights are in, such as `probability of “spam”`."""
    if explanation.unit == "value" and explanation.target == "output":
        return "predicted value"
    unit = "predicted value" if explanation.unit == "value" else explanation.unit
    return f"{unit} of {_target(explanation)}"


def headline(explanation: Explanation) -> list[Phrase]:
    """One sentence: what was predicted, and what mostly drove it."""
    return [*_outcome(explanation), *_causes(explanation), Phrase(".")]


def weight_note(explanation: Explanation) -> str:
    """What a weight is."""
    words = vocabulary(explanation)
    if not is_shapley(explanation):
        return words.weight
    note = (
        f"The weights are Shapley values: each is its {words.feature}'s share of the step from "
        f"the baseline, with every {words.feature} {words.off}, to the prediction."
    )
    if explanation.options.get("selection") and (
        len(explanation.attributions) < explanation.feature_count
    ):
        note += f" Each also holds an even share of the {words.feature}s that were not selected."
    return note


def reading_notes(
    explanation: Explanation, drawn: int, interval: str = "The ± figure"
) -> list[str]:
    """How to read the `drawn` bars, and what they leave out."""
    items = explanation.attributions[:drawn]
    notes = [weight_note(explanation)]
    if _overrules(explanation):
        notes.append(
            "The model decides by a threshold or rule of its own, not by its largest output."
        )
    if any(item.low != item.high for item in items):
        notes.append(
            f"{interval} gives the 95% interval: how far more sampling could move a weight."
        )
    if any(len(item.features) == 2 for item in items):
        notes.append(
            "A pair comes on top of its members' own weights. It applies only when both are "
            f"{vocabulary(explanation).off} at once, so it adds nothing to this prediction."
        )
    if drawn < len(explanation.attributions):
        notes.append(
            f"Only the {drawn} largest of {len(explanation.attributions):,} weights are drawn; "
            "to_frame() and the JSON form hold them all."
        )
    return notes


def bar_name(item: Attribution) -> str:
    """A bar's label, in views that have no other way to mark a pair."""
    return short(item.description) + (" (pair)" if len(item.features) == 2 else "")


def sum_note(explanation: Explanation) -> str:
    """What the surrogate and its baseline are."""
    surrogate = (
        "The weights come from a surrogate: a simple stand-in for the model near this input."
    )
    words = vocabulary(explanation)
    if is_shapley(explanation):
        return (
            "Shapley values add up to the model's prediction. The baseline is the model's "
            f"{explanation.unit} with every {words.feature} {words.off}."
        )
    if words.slopes:
        return f"{surrogate} Slopes are rates of change, so they do not add up to its prediction."
    if explanation.unit == "probability" and not -5e-4 < explanation.local_prediction < 1.0005:
        surrogate += " Being a plain sum, it can overshoot the range 0 to 1."
    paired = any(len(item.features) == 2 for item in explanation.attributions)
    return (
        f"{surrogate} The baseline is its {explanation.unit} with every "
        f"{words.feature} {words.off}{', pairs aside' if paired else ''}."
    )


def trust(explanation: Explanation) -> dict[str, tuple[str, str]]:
    """Each measure of trust by its name: a figure, and what it means."""
    if explanation.exact:
        return {"Fidelity": _fidelity(explanation), "Weights": ("exact", EXACT_NOTE)}
    return {"Fidelity": _fidelity(explanation), "Model calls": _sampling(explanation)}


def method_note(explanation: Explanation) -> str:
    """What it takes to name the method and to repeat the run."""
    names = ("neighborhood", "fill", "selection", *(() if explanation.exact else ("seed",)))
    settings = [(name, explanation.options.get(name)) for name in names]
    listed = "".join(
        f" · {name}:\xa0{short(value, 30)}" for name, value in settings if value is not None
    )
    features = counted(explanation.feature_count, vocabulary(explanation).feature)
    method = "Shapley values of" if is_shapley(explanation) else "LIME on"
    return f"{method} {features}{listed}"


def more(count: int, noun: str) -> str:
    """What was left out of a list."""
    return f"and {counted(count, f'more {noun}')}"


def _fidelity(explanation: Explanation) -> tuple[str, str]:
    fidelity = explanation.fidelity
    if fidelity is None or math.isnan(fidelity):
        return "n/a", "The model's output never changed, so there was nothing to fit."
    # Rounded down, so that only a perfect fit reads as one.
    percent = math.floor(min(max(fidelity, 0), 1) * 100 + 1e-6)
    if fidelity <= 0:
        # Shapley values are what they are, however poorly their sum predicts.
        warning = (
            "The weights share out effects that are mostly joint."
            if is_shapley(explanation)
            else "Do not rely on these weights."
        )
        return f"{fidelity:z.2f}", (
            f"No fit: the surrogate follows the model no better than a constant would. {warning}"
        )
    grade = "close" if percent >= 90 else "fair" if percent >= 70 else "loose"
    verdict = f"A {grade if percent >= 50 else 'poor'} fit"
    reach = round(196 * (explanation.fidelity_stderr or 0))
    doubt = f", give or take {min(reach, 100)} points" if reach >= _UNSURE else ""
    return f"{percent / 100:.2f}", (
        f"{'An uncertain fit' if reach >= _UNGRADED else verdict}: the surrogate accounts for "
        f"{percent}% of how the model's output varies near this input{doubt}."
    )


def _sampling(explanation: Explanation) -> tuple[str, str]:
    calls = f"{explanation.model_calls:,}"
    items = explanation.attributions
    widest = max(((item.high - item.low) / 2 for item in items), default=0.0)
    largest = max((abs(item.weight) for item in items), default=0.0)
    if not (explanation.converged or widest):  # As for weights from the user's own regressor.
        return calls, "Not settled: the weights have no intervals."
    tolerance = explanation.options.get("tolerance")
    if tolerance == "ranking" and widest:
        return calls, _ranking(explanation, widest / largest if largest else math.inf)
    if not explanation.converged:
        if isinstance(tolerance, float) and widest <= tolerance * largest:
            return calls, "Not settled: the intervals look narrow, but see the warnings."
        return calls, "Not settled: more calls would narrow the intervals."
    if widest == 0:
        return calls, "Settled: the weights show no sampling error."
    if widest < largest < math.inf:
        settled = f"Settled: every weight shown is known to {_within(widest / largest)}."
    else:
        settled = "Settled: the intervals are as narrow as was asked."
    return calls, settled + _unseen(explanation.effective_samples)


def _ranking(explanation: Explanation, relative_width: float) -> str:
    """What a quick look has settled, and what it has not."""
    noun = vocabulary(explanation).feature
    singles = [item for item in explanation.attributions if len(item.features) == 1]
    leaders, others = singles[:_LEADERS], singles[_LEADERS:]
    which = (
        f"which {counted(len(leaders), noun)} lead" if len(leaders) > 1 else f"which {noun} leads"
    )
    if not explanation.converged:
        return f"Not settled: more calls could change {which}."
    sentences = [f"Settled as a ranking: more calls would hardly change {which}, or which way."]
    if unsure := [item for item in leaders if item.low < 0 < item.high]:
        names = "".join(phrase.text for phrase in _listed(explanation, unsure))
        sentences.append(f"Of those, {names} may have no effect.")
    elif others and _may_swap(leaders[-1], others[0]):
        names = "".join(phrase.text for phrase in _listed(explanation, [leaders[-1], others[0]]))
        sentences.append(f"It is close between {names}.")
    sizes = f"known to {_within(relative_width)}" if relative_width < 1 else "hardly known"
    sentences.append(f"Sizes are {sizes}, so where intervals overlap, the order is not settled.")
    return " ".join(sentences)


def _may_swap(ahead: Attribution, behind: Attribution) -> bool:
    reach = math.hypot(ahead.high - ahead.low, behind.high - behind.low) / 2
    return abs(ahead.weight) - abs(behind.weight) < reach


def _within(share: float) -> str:
    return f"within {math.ceil(share * 100 - 1e-9) or 1}% of the largest"


def _unseen(samples: int | None) -> str:
    """By the rule of three: what n draws all missed has a chance under 3 / n, at 95%."""
    if samples is None:
        return ""
    rarity = int(float(f"{max(samples / 3, 2):.2g}"))
    return f" An effect in fewer than 1 of {rarity:,} variants may have been missed."


def _target(explanation: Explanation) -> str:
    return _quoted(explanation, explanation.target)


def _quoted(explanation: Explanation, label: Label) -> str:
    name = output_name(explanation, label)
    return f"“{name}”" if isinstance(label, str) else name


def _outcome(explanation: Explanation) -> list[Phrase]:
    target = Phrase(_target(explanation), "label")
    figure = Phrase(output_format(explanation)(explanation.prediction), "number")
    if explanation.unit == "value":
        named = [] if explanation.target == "output" else [Phrase(" for "), target]
        return [Phrase("The model predicts "), figure, *named]
    noun = "score" if explanation.unit == "score" else "probability"
    predicted = explanation.predicted_labels
    if _wins(explanation) if predicted is None else explanation.target in predicted:
        return [Phrase("The model predicts "), target, Phrase(f" with {noun} "), figure]
    gives = [Phrase("The model gives ")]
    if predicted and _overrules(explanation):  # Or the reader would assume the largest.
        chosen = Phrase(_quoted(explanation, predicted[0]), "label")
        gives = [Phrase("The model predicts "), chosen, Phrase(", and gives ")]
    return [*gives, target, Phrase(f" a {noun} of "), figure]


def _wins(explanation: Explanation) -> bool:
    """Whether the outputs alone make the target the prediction."""
    outputs, own = list(explanation.outputs.values()), explanation.prediction
    largest = len(outputs) > 1 and sum(other >= own for other in outputs) == 1
    # Among labels that do not exclude each other, the largest need not be predicted at all.
    return largest and (explanation.unit == "score" or own > 0.5 or abs(sum(outputs) - 1) < 1e-3)


def _overrules(explanation: Explanation) -> bool:
    """Whether the model predicts one label, and gives another a larger output."""
    predicted, outputs = explanation.predicted_labels or (), explanation.outputs
    return len(predicted) == 1 and outputs[predicted[0]] < max(outputs.values())


def _causes(explanation: Explanation) -> list[Phrase]:
    floor = _DRIVER_SHARE * max((abs(item.weight) for item in explanation.attributions), default=0)
    clear = [
        item
        for item in explanation.attributions
        if abs(item.weight) >= floor and (item.low > 0 or item.high < 0)
    ]
    singles = [item for item in clear if len(item.features) == 1]
    pairs = [item for item in clear[:_MAX_DRIVERS] if len(item.features) == 2][:1]
    together = (
        [Phrase("; "), *_listed(explanation, pairs), Phrase(" act together")] if pairs else []
    )
    if not singles:
        return together or [Phrase(f"; no {vocabulary(explanation).feature} clearly moves it")]
    if vocabulary(explanation).slopes:
        named = _listed(explanation, singles[:_MAX_DRIVERS])
        return [Phrase(", and responds most to "), *named, *together]
    leads_up = singles[0].weight > 0
    # The other side always gets a word, or a prediction would seem to stand against all evidence.
    opposing = [item for item in singles if (item.weight > 0) != leads_up][:1]
    leading = [item for item in singles if (item.weight > 0) == leads_up]
    leading = leading[: _MAX_DRIVERS - len(opposing)]
    first, second = ("up", "down") if leads_up else ("down", "up")
    # With nothing in its favour, a high probability is there only because it started higher.
    fell = not (leads_up or opposing) and 0.5 < explanation.prediction < explanation.intercept <= 1
    if fell and explanation.unit == "probability":
        first += f" from a baseline of {probability(explanation.intercept)}"
    phrases = [Phrase(f", pushed {first} mostly by "), *_listed(explanation, leading)]
    if opposing:
        phrases += [Phrase(f", and {second} by "), *_listed(explanation, opposing)]
    return phrases + together


def _listed(explanation: Explanation, items: Sequence[Attribution]) -> list[Phrase]:
    phrases = []
    for position, item in enumerate(items):
        if position:
            phrases.append(Phrase(" and " if position == len(items) - 1 else ", "))
        phrases.append(Phrase(_mention(explanation, item), "feature", item))
    return phrases


def _mention(explanation: Explanation, item: Attribution) -> str:
    parts = [explanation.instance.part_of(at) for at in item.features]
    namings = {part.content.naming for part in parts}
    if namings == {"numbered"}:
        plural = "s" if len(item.features) == 2 else ""
        return f"{part_vocabulary(explanation, parts[0]).feature}{plural} {short(item.name)}"
    name = short(item.description, 60)
    return f"“{name}”" if namings == {"quoted"} else name
