"""The words that what-ifs and rules share."""

from collections.abc import Callable, Iterable

from limette.explanation.instances import Instance, by_kind
from limette.explanation.outcome import Outcome
from limette.explanation.result import Label
from limette.explanation.vocabulary import Vocabulary
from limette.render.formats import cell, number, probability, short
from limette.render.parts import VIEWS
from limette.render.wording import Phrase


def label_phrase(label: Label, outcome: Outcome) -> Phrase:
    """A label within a sentence. A bare number would pass for an output."""
    if isinstance(label, str):
        return Phrase(f"“{short(label, 60)}”", "label")
    return Phrase(f"{'output' if outcome.unit == 'value' else 'class'} {label}", "label")


def quantity(label: Label, outcome: Outcome) -> list[Phrase]:
    """Such as `probability of “spam”`."""
    if outcome.unit == "value":
        named = [] if label == "output" else [Phrase(" for "), label_phrase(label, outcome)]
        return [Phrase("prediction"), *named]
    return [Phrase(f"{outcome.unit} of "), label_phrase(label, outcome)]


def span(outcome: Outcome) -> Phrase:
    """A range, with its ends as they were given."""
    low, high = (end is not None and _grouped(end) for end in (outcome.low, outcome.high))
    if low and high:
        return Phrase(low if low == high else f"between {low} and {high}", "number")
    return Phrase(f"{low} or more" if low else f"{high} or less", "number")


def output_format(outcome: Outcome, values: Iterable[float]) -> Callable[[float], str]:
    """With enough digits that no output seems to lie on an end of the range, or on a tie."""
    plain = probability if outcome.unit == "probability" else number
    ends = [end for end in (outcome.low, outcome.high) if end is not None]
    ends = ends or ([0.5] if outcome.unit == "probability" else [])
    close = [(value, end) for value in values for end in ends if value != end]
    close = [(value, end) for value, end in close if plain(value) == plain(end)]
    if not close:
        return plain
    digits = next(n for n in range(4, 18) if all(f"{a:.{n}g}" != f"{b:.{n}g}" for a, b in close))
    return lambda value: f"{value:,.{digits}g}" if value in dict(close) else plain(value)


def spotlight(
    instance: Instance, words: Vocabulary, segments: dict[int, int], caption: str
) -> list[tuple[str, str]]:
    """A picture that shows these features by their segments' labels, if there are any."""
    if not segments:
        return []
    part = instance.part_of(min(segments))
    picture = by_kind(VIEWS, part.content, "view")(part, (), words).spotlight(segments)
    return [] if picture is None else [(caption, picture)]


def _grouped(end: float) -> str:
    return f"{end:,.0f}" if end.is_integer() and abs(end) < 1e15 else cell(end)
