"""The names and notes of every view, for readers who do not know what a weight is."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from limette.explanation.instances import Part
from limette.explanation.result import Attribution, Explanation, Label
from limette.explanation.vocabulary import Vocabulary
from limette.render.formats import counted, number, probability, short, visible


class Phrase(NamedTuple):
    """A piece of the opening sentence.

    A `feature` phrase carries its attribution. A `name` is a label that is not stressed again.
    """

    text: str
    role: Literal["plain", "label", "name", "number", "feature"] = "plain"
    item: Attribution | None = None


def vocabulary(explanation: Explanation) -> Vocabulary:
    """The neighborhood's own words, safe to show even if they came from a file."""
    return _visible(explanation._words)


def is_shapley(explanation: Explanation) -> bool:
    """Whether the weights are Shapley values."""
    return explanation.options.get("kernel") == "shapley"


def part_vocabulary(explanation: Explanation, part: Part) -> Vocabulary:
    """A named part goes by the words of its own kind."""
    if not part.name:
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


def quoted(explanation: Explanation, label: Label) -> str:
    """A label within a sentence."""
    name = output_name(explanation, label)
    return f"“{name}”" if isinstance(label, str) else name


def quantity(explanation: Explanation) -> str:
    """What the weights are in, such as `probability of “spam”`."""
    if explanation.unit == "value" and explanation.target == "output":
        return "predicted value"
    unit = "predicted value" if explanation.unit == "value" else explanation.unit
    return f"{unit} of {quoted(explanation, explanation.target)}"


def directions(explanation: Explanation) -> tuple[str, str]:
    """The words for a positive and a negative weight, such as `for “spam”` and `against`."""
    if vocabulary(explanation).slopes:  # The sign is of a change in the value, not of the value.
        return "positive weight", "negative"
    if explanation.unit == "value":
        return "raises it", "lowers it"
    target = explanation.instance.name_of(explanation.target)
    return f"for {target or quoted(explanation, explanation.target)}", "against"


def sign_key(explanation: Explanation) -> str:
    """What the signs mean, as a line of text. Slopes have no word beyond their sign."""
    up, down = directions(explanation)
    return "" if vocabulary(explanation).slopes else f"+ {up}, − {down}"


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
    if overrules(explanation):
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
            f"Only the {drawn} largest of {len(explanation.attributions):,} weights are drawn."
        )
    return notes


def notes_on_code(explanation: Explanation, drawn: int) -> list[str]:
    """Where the analyst finds what the `drawn` bars leave out."""
    is_cut = drawn < len(explanation.attributions)
    return ["to_frame() and the JSON form hold all the weights."] * is_cut


def withheld_note(explanation: Explanation) -> str:
    """What an explanation without its instance still tells of it."""
    words = vocabulary(explanation)
    return (
        f"The {words.instance} was left out. The {words.feature}s named here are still taken from "
        "it, since they are the explanation."
    )


def bar_name(item: Attribution) -> str:
    """A bar's label, in views that have no other way to mark a pair."""
    return short(item.description) + (" (pair)" if len(item.features) == 2 else "")


def sum_note(explanation: Explanation) -> str:
    """What the surrogate and its baseline are."""
    surrogate = (
        "The weights come from a surrogate: a simple stand-in for the model near this input."
    )
    if is_shapley(explanation):
        return f"Shapley values add up to the model's prediction. {baseline_note(explanation)}"
    if vocabulary(explanation).slopes:
        return f"{surrogate} Slopes are rates of change, so they do not add up to its prediction."
    if explanation.unit == "probability" and not -5e-4 < explanation.local_prediction < 1.0005:
        surrogate += " Being a plain sum, it can overshoot the range 0 to 1."
    return f"{surrogate} {baseline_note(explanation)}"


def baseline_note(explanation: Explanation) -> str:
    """Where the sum starts. Readers take that for the average, as other tools have it."""
    words, whose = vocabulary(explanation), "model" if is_shapley(explanation) else "surrogate"
    paired = any(len(item.features) == 2 for item in explanation.attributions)
    return (
        f"The baseline is the {whose}'s {explanation.unit} with every {words.feature} {words.off}"
        f"{', pairs aside' * paired}. In general, it is not the model's mean prediction."
    )


def method_note(explanation: Explanation) -> str:
    """What it takes to name the method and to repeat the run."""
    names = ("neighborhood", "fill", "selection", *(() if explanation.exact else ("seed",)))
    settings = [(name, explanation.options.get(name)) for name in names]
    given = "".join(
        f" · {name}:\xa0{short(value, 30)}" for name, value in settings if value is not None
    )
    features = counted(explanation.feature_count, vocabulary(explanation).feature)
    method = "Shapley values of" if is_shapley(explanation) else "LIME on"
    return f"{method} {features}{given}"


def more(count: int, noun: str) -> str:
    """What was left out of a list."""
    return f"and {counted(count, f'more {noun}')}"


def overrules(explanation: Explanation) -> bool:
    """Whether the model predicts one label, and gives another a larger output."""
    predicted, outputs = explanation.predicted_labels or (), explanation.outputs
    return len(predicted) == 1 and outputs[predicted[0]] < max(outputs.values())


def joined(phrases: Sequence[Phrase]) -> list[Phrase]:
    """As `a, b and c`."""
    found = []
    for position, phrase in enumerate(phrases):
        if position:
            found.append(Phrase(" and " if position == len(phrases) - 1 else ", "))
        found.append(phrase)
    return found


def listed(explanation: Explanation, items: Sequence[Attribution]) -> list[Phrase]:
    """Features within a sentence."""
    return joined([Phrase(mention(explanation, item), "feature", item) for item in items])


def mention(explanation: Explanation, item: Attribution, limit: int = 60) -> str:
    """One feature within a sentence, its description cut to `limit` characters."""
    parts = [explanation.instance.part_of(at) for at in item.features]
    if any(part.name for part in parts):  # Then the description names the part too.
        return short(item.description, limit)
    namings = {part.content.naming for part in parts}
    if namings == {"numbered"}:
        plural = "s" if len(item.features) == 2 else ""
        return f"{part_vocabulary(explanation, parts[0]).feature}{plural} {short(item.name)}"
    name = short(item.description, limit)
    return f"“{name}”" if namings == {"quoted"} else name
