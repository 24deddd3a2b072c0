"""A language model's answer: the question, the answer, and the sources of each of its sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from limette.explanation.instances import PromptInstance
from limette.explanation.phrases import locate, matters, origin_without_sources, supporters
from limette.explanation.result import Attribution, Explanation, Label, Span
from limette.render import chart, parts, wording
from limette.render.formats import number, probability, short, visible
from limette.render.layout import Layout
from limette.render.parts.base import PartView
from limette.render.reasons import LONGEST_NAME
from limette.render.trust import within
from limette.render.wording import Phrase

_MOST_NAMED, _LONGEST_NAME = 2, 110
_BARS_A_SENTENCE = 5
# A terminal or a figure cuts the question and the answer to this length.
_LONGEST_LINE = 600
# A source that speaks against the answer is named if it weighs this share of the leader.
_AGAINST = 0.5


@dataclass(frozen=True, slots=True)
class Choice:
    """What a reader of the page may choose to see the sources of: the target, or one sentence.

    Attributes:
        span: In the answer.
        bars: Its largest weights.
        shaded: By feature, those of them that clearly matter.
        verdict: A sentence, where none speaks for it.
    """

    span: Span
    bars: list[chart.Bar]
    shaded: dict[int, chart.Bar]
    verdict: str

    @property
    def axis(self) -> chart.Axis:
        """The bars'."""
        return chart.weight_axis(self.bars)


class AnswerLayout(Layout):
    """It has no sum: nobody reads a baseline of −40 in log-odds."""

    template = "answer.html"
    styles = ("answer.css",)

    def __init__(self, explanation: Explanation) -> None:
        super().__init__(explanation)
        assert isinstance(explanation.instance, PromptInstance)
        self.instance, self._phrase = explanation.instance, str(explanation.target)
        self._noun = wording.vocabulary(explanation).feature
        self._is_whole = self._phrase == self.instance.answer.strip()
        self._span = locate(self._phrase, self.instance.answer)

    def headline(self) -> list[Phrase]:
        explanation, kind = self.explanation, "answer" if self._is_whole else "phrase"
        target = Phrase(f"“{short(_one_line(self._phrase), 90)}”", "label")
        if not (leading := supporters(explanation.attributions, explanation.unit)):
            return _stopped(self._unsupported(kind, target))
        phrases = [Phrase(f"The {kind} "), target, Phrase(" comes mostly from ")]
        for place, item in enumerate(leading[:_MOST_NAMED]):
            phrases += [Phrase(" and ")] * (place > 0) + [_mention(item)]
        if len(leading) > _MOST_NAMED:
            phrases.append(Phrase(f", {wording.more(len(leading) - _MOST_NAMED, 'source')}"))
        if explanation.from_memory:
            phrases.append(Phrase(", though the model gives it with no source too"))
        return _stopped(phrases + self._against(leading[0].weight))

    def reasons(self) -> list[str]:
        explanation = self.explanation
        claim = f"speaks {wording.directions(explanation)[0]}"
        return [
            f"{_mention(item, LONGEST_NAME).text} {claim}."
            for item in explanation.attributions
            if item.weight > 0 and matters(item, explanation.unit)
        ]

    def preamble(self) -> list[tuple[str, str]]:
        lines = [("Question", self.instance.question), (self.answer_name, self.instance.answer)]
        lines = [(name, short(_one_line(text), _LONGEST_LINE)) for name, text in lines if text]
        for place, choice in enumerate(self.choices[1:], 1):
            sentence = short(_one_line(self.instance.answer[slice(*choice.span)]), 70)
            found = [bar for bar in choice.shaded.values() if bar.item.weight > 0]
            source = choice.verdict or f"From {_mention(found[0].item).text} ({found[0].weight})"
            lines.append((f"Sentence {place}", f"“{sentence}” {source}"))
        return lines

    def outputs(self) -> list[tuple[Label, float]]:
        return []

    def quantity(self) -> str:
        kind = "answer" if self._is_whole else "phrase"
        if self.explanation.unit != "score":
            return f"{self.explanation.unit} of the {kind}"
        return "similarity to the answer" if self._is_whole else "share of the phrase's words"

    def reading_notes(self, drawn: int, interval: str = "The ± figure") -> list[str]:
        return [self._scoring(), *super().reading_notes(drawn, interval), *self._narrowing()]

    def steps(self, drawn: Sequence[chart.Bar]) -> list[chart.Step]:
        return []

    def trust(self) -> dict[str, tuple[str, str]]:
        measures, explanation = super().trust(), self.explanation
        if explanation.options.get("tolerance") != "ranking" or not explanation.converged:
            return measures
        items = explanation.attributions
        if widest := max(((item.high - item.low) / 2 for item in items), default=0):
            largest = abs(items[0].weight)
            sizes = f"known to {within(widest / largest)}" if widest < largest else "hardly known"
            measures["Model calls"] = (
                measures["Model calls"][0],
                (
                    f"Settled as a ranking: more calls would hardly bring out a {self._noun} that "
                    f"matters much more than those that lead. Sizes are {sizes}, so where "
                    "intervals overlap, the order is not settled."
                ),
            )
        return measures

    def views(self, drawn: Sequence[chart.Bar]) -> list[PartView]:
        return parts.views(self.explanation, list(self.choices[0].shaded.values()))

    def linked(self, drawn: Sequence[chart.Bar]) -> list[int]:
        features = dict.fromkeys(at for own in self.choices for at in own.shaded)
        return list(features)[: chart.MAX_BARS]

    @property
    def answer_name(self) -> str:
        """What it is headed."""
        return "Given answer" if self.instance.is_given else "Answer"

    @cached_property
    def choices(self) -> list[Choice]:
        """The target, and then each of its sentences."""
        whole = self.explanation
        found = [self._choice(self._span or (0, 0), whole)]
        for sentence in whole.sentences:
            items = sentence.attributions[:_BARS_A_SENTENCE]
            own = replace(whole, attributions=items, from_memory=sentence.from_memory)
            found.append(self._choice(sentence.span, own))
        return found

    def answer_pieces(self) -> list[tuple[str, int | None]]:
        """The answer for a page, with the number of each piece's choice, if it is one."""
        answer, marked = self.instance.answer, list(enumerate(self.choices))[self._is_whole :]
        pieces: list[tuple[str, int | None]] = []
        done = len(answer) - len(answer.lstrip())
        for place, choice in marked:
            pieces += (answer[done : choice.span[0]], None), (answer[slice(*choice.span)], place)
            done = choice.span[1]
        pieces.append((answer[done:], None))
        return [(visible(text.replace("\r", ""), "\n\t"), place) for text, place in pieces if text]

    def every_shaded(self) -> PartView:
        """The sources, cut for whichever choice is made."""
        bars = {at: bar for own in reversed(self.choices) for at, bar in own.shaded.items()}
        return parts.views(self.explanation, sorted(bars.values(), key=lambda b: -b.strength))[0]

    def _choice(self, span: Span, own: Explanation) -> Choice:
        bars, verdict = chart.bars(own), ""
        shaded = {bar.item.features[0]: bar for bar in bars if matters(bar.item, own.unit)}
        if not supporters([bar.item for bar in bars], own.unit):
            verdict = "It needs no source." if own.from_memory else "No source stands out."
            if own.from_memory and own.unit != "score" and self.instance.answer[: span[0]].strip():
                verdict = "It needs no source, given the answer before it."
        return Choice(span, bars, shaded, verdict)

    def _unsupported(self, kind: str, target: Phrase) -> list[Phrase]:
        if against := next(iter(self.choices[0].shaded.values()), None):
            phrases = [_mention(against.item), Phrase(f" speaks against the {kind} "), target]
            too = Phrase(", which the model gives with no source too")
            return [*phrases, too] if self.explanation.from_memory else phrases
        if not self.explanation.from_memory:
            return [Phrase(f"No single {self._noun} clearly speaks for the {kind} "), target]
        origin = Phrase(f": {origin_without_sources(self.explanation)}")
        return [Phrase(f"No source matters to the {kind} "), target, origin]

    def _against(self, leader: float) -> list[Phrase]:
        shaded = (bar.item for bar in self.choices[0].shaded.values())
        item = next((item for item in shaded if -item.weight > _AGAINST * leader), None)
        return [Phrase("; "), _mention(item), Phrase(" speaks against it")] if item else []

    def _scoring(self) -> str:
        explanation, kind = self.explanation, "answer" if self._is_whole else "phrase"
        if explanation.unit != "score":
            return (
                f"With every source, the model gives the {kind} a probability of "
                f"{probability(explanation.prediction)}."
            )
        name = short(explanation.options.get("similarity"), 40)
        score = f"its similarity to this one, by {name}"
        if not self._is_whole:
            score = "the share of the phrase's words that recur in it"
        note = (
            "The model gives only text, so it answered each shortened prompt anew. Each answer was "
            f"scored by {score}. With every source that is {number(explanation.prediction)}."
        )
        by_words = " A sentence is scored by the share of its words that recur."
        return note + by_words * bool(explanation.sentences)

    def _narrowing(self) -> list[str]:
        if self.instance.focus is None:
            return []
        return [
            f"Whole documents or passages were weighed first. Only the {self._noun}s of those "
            "that stood out have weights of their own."
        ]


def _stopped(phrases: list[Phrase]) -> list[Phrase]:
    """With a full stop, unless a quotation brings its own."""
    return phrases if phrases[-1].text.endswith((".”", "。”")) else [*phrases, Phrase(".")]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _mention(item: Attribution, limit: int = _LONGEST_NAME) -> Phrase:
    """Quoted, unless it stands for all the sources that were weighed together."""
    name, is_source = short(item.description, limit), item.spans or item.name == item.concept
    return Phrase(f"“{name}”" if is_source else name, "feature", item)
