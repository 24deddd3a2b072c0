"""A prompt's documents, with their sources shaded."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from limette.explanation.instances import Document, Part, PromptInstance, TextInstance
from limette.render import palette
from limette.render.chart import Bar
from limette.render.excerpt import Excerpt
from limette.render.formats import counted
from limette.render.parts.base import PartView
from limette.render.parts.text import MOST_FOLDED, TextView

if TYPE_CHECKING:
    from rich.text import Text

    from limette.render.figure_text import Typeface
    from limette.render.sheet import Sheet

# On a page: the characters that the open documents share, the least for each, and those of a
# folded one. So short a context is not folded at all.
_ON_PAGE, _LEAST, _FOLDED, _SHORT = 12_000, 2000, 1500, 2500
_MOST_CLOSED = 60
# A terminal and a figure show only so many, those with the largest weights.
_MOST_PRINTED = 4


class Shown(NamedTuple):
    """A document on a page, with what is shown of it."""

    view: TextView
    is_open: bool
    excerpt: Excerpt


class PromptView(PartView):
    """Each document is a text of its own, and those with nothing shaded make room."""

    content: PromptInstance
    styles = ("parts/text.css",)

    @cached_property
    def documents(self) -> list[TextView]:
        """All that have any text."""
        listed = enumerate(self.content.documents)
        return [self._view(place, own) for place, own in listed if own.end > own.start]

    def on_page(self) -> tuple[list[Shown], str]:
        """The open ones and then the folded, with a sentence on any that are left out."""
        is_short = len(self.content.text) <= _SHORT or len(self.documents) == 1
        opened = [view for view in self.documents if is_short or view.bars]
        folded = [view for view in self.documents if not (is_short or view.bars)][:_MOST_CLOSED]
        folding = len(self.content.text) <= MOST_FOLDED
        each = max(_ON_PAGE // max(len(opened), 1), _LEAST)
        shown = [Shown(view, True, view.excerpt(each, folding=folding)) for view in opened]
        shown += [Shown(view, False, view.excerpt(_FOLDED, folding=folding)) for view in folded]
        return shown, self._left_out(len(shown))

    def own_words(self) -> str:
        return f"{self.content.question} {self.content.text}"

    def terminal(self, coloured: bool) -> "Iterator[Text]":
        from rich.text import Text

        for view in self._printed:
            yield from view.terminal(coloured)
        if self._printed and (note := self._left_out(len(self._printed))):
            yield Text(note, "dim")

    def figure_texts(self) -> list[str]:
        return [text for view in self._printed for text in view.figure_texts()]

    def figure_notes(self) -> list[str]:
        notes = [note for view in self._printed for note in view.figure_notes()]
        return [*notes, self._left_out(len(self._printed))] if notes else []

    def draw(self, sheet: "Sheet", typeface: "Typeface") -> None:
        for view in self._printed:
            if not view.name:
                sheet.paragraph(self.heading, typeface, palette.MUTED, gap=2)
            view.draw(sheet, typeface)

    @cached_property
    def _printed(self) -> list[TextView]:
        shaded = [view for view in self.documents if view.bars]
        best = sorted(shaded, key=lambda view: -view.bars[0].strength)[:_MOST_PRINTED]
        return [view for view in shaded if view in best]

    def _left_out(self, shown: int) -> str:
        count = len(self.documents) - shown
        return f"Not shown: {counted(count, 'other part')} of the prompt." if count else ""

    def _view(self, place: int, document: Document) -> TextView:
        title, start, end = document

        def moved(bar: Bar) -> Bar:
            spans = [(max(a, start) - start, min(b, end) - start) for a, b in bar.item.spans]
            within = tuple((a, b) for a, b in spans if a < b)
            return replace(bar, item=replace(bar.item, spans=within))

        name = title or (f"Document {place + 1}" if len(self.content.documents) > 1 else "")
        bars = [bar for bar in map(moved, self.bars) if bar.item.spans]
        return TextView(Part(name, TextInstance(self.content.text[start:end]), 0), bars, self.words)
