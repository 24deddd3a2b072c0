"""What frames the bars in every view: of a prediction, unless a kind of instance has its own."""

from collections.abc import Sequence
from typing import NamedTuple

from limette.explanation.ids import id_text
from limette.explanation.result import Explanation, Label
from limette.render import chart, parts, wording
from limette.render.formats import short, typeset
from limette.render.headline import headline
from limette.render.parts.base import PartView
from limette.render.reasons import reasons
from limette.render.sections import section_of
from limette.render.sections.base import Section
from limette.render.trust import trust


class Breakdown(NamedTuple):
    """How the absolute weights that many explanations show are shared out, such as by channel."""

    title: str
    shares: list[tuple[str, float]]


class Layout:
    """The words and lists that a page, a terminal and a figure have in common.

    Attributes:
        template: The page's.
        styles: The stylesheets that it needs besides the usual one.
    """

    template = "explanation.html"
    styles: tuple[str, ...] = ()

    def __init__(self, explanation: Explanation) -> None:
        self.explanation = explanation

    def headline(self) -> list[wording.Phrase]:
        """The opening sentence."""
        return headline(self.explanation)

    def headline_text(self) -> str:
        """The opening sentence as one string, with true minus signs."""
        return "".join(
            typeset(phrase.text) if phrase.role == "number" else phrase.text
            for phrase in self.headline()
        )

    def reasons(self) -> list[str]:
        """A sentence for each feature that clearly speaks for the outcome, strongest first."""
        return reasons(self.explanation)

    def owner(self) -> str:
        """Whose explanation it is, such as `Row 512`. Empty without an id."""
        if self.explanation.id is None:
            return ""
        noun = wording.vocabulary(self.explanation).instance
        return f"{noun.capitalize()} {short(id_text(self.explanation.id), 200)}"

    def preamble(self) -> list[tuple[str, str]]:
        """Lines, each with its name, that follow it in a terminal and a figure."""
        return []

    def outputs(self) -> list[tuple[Label, float]]:
        """Those worth listing beside the target's."""
        return chart.top_outputs(self.explanation) if len(self.explanation.outputs) > 1 else []

    def quantity(self) -> str:
        """What the weights are in."""
        return wording.quantity(self.explanation)

    def reading_notes(self, drawn: int, interval: str = "The ± figure") -> list[str]:
        """How to read so many bars."""
        return wording.reading_notes(self.explanation, drawn, interval)

    def steps(self, drawn: Sequence[chart.Bar]) -> list[chart.Step]:
        """The sum."""
        return chart.steps(self.explanation, drawn)

    def plain_notes(self, drawn: Sequence[chart.Bar], interval: str = "The ± figure") -> list[str]:
        """All the notes on the bars and the sum, for a view that has one place for them."""
        explanation, notes = self.explanation, self.reading_notes(len(drawn), interval)
        notes += wording.notes_on_code(explanation, len(drawn))
        if any(step.role == "baseline" for step in self.steps(drawn)):
            notes.append(wording.baseline_note(explanation))
        return notes + [wording.withheld_note(explanation)] * explanation.instance.is_withheld

    def trust(self) -> dict[str, tuple[str, str]]:
        """Each measure of it, with a figure and its meaning."""
        return trust(self.explanation)

    def views(self, drawn: Sequence[chart.Bar]) -> list[PartView]:
        """Of the instance's parts."""
        return parts.views(self.explanation, drawn)

    def sections(self) -> list[Section]:
        """Of the what-ifs and the rule that were added."""
        added = self.explanation.what_ifs, self.explanation.rule
        return [section_of(own) for own in added if own is not None]

    def linked(self, drawn: Sequence[chart.Bar]) -> list[int]:
        """The features that light up on a page when they are pointed at."""
        return [bar.item.features[0] for bar in drawn if not bar.is_pair]

    @staticmethod
    def breakdowns(explanations: Sequence[Explanation]) -> list[Breakdown]:
        """What a model report shows of many, beyond their most important features."""
        return []
