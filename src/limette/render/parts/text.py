"""A text, with its words shaded."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from rich.cells import cell_len

from limette.explanation.instances import TextInstance
from limette.render import palette
from limette.render.chart import Bar
from limette.render.excerpt import Excerpt, excerpt
from limette.render.parts.base import PartView

if TYPE_CHECKING:
    from rich.text import Text

    from limette.render.figure_text import Typeface
    from limette.render.sheet import Sheet

# The most characters that each medium shows.
_ON_PAGE, _IN_TERMINAL, _IN_FIGURE = 6000, 1200, 900
_LONG = 400
# The longest text that a page holds whole, folded away.
MOST_FOLDED = 200_000
# Roughly the characters to a line, and the lines, of the box on a page.
_BOX_WIDTH, _BOX_HEIGHT = 70, 26


class TextView(PartView):
    """A long text is cut down to the passages that matter."""

    content: TextInstance
    styles = ("parts/text.css",)

    @property
    def is_long(self) -> bool:
        return len(self.content.text) > _LONG

    @property
    def is_tall(self) -> bool:
        """Whether a page puts it in a box that scrolls."""
        lines = "".join(piece.text for piece in self.on_page.pieces).split("\n")
        return sum(cell_len(line) // _BOX_WIDTH + 1 for line in lines) > _BOX_HEIGHT

    @cached_property
    def on_page(self) -> Excerpt:
        """What a page shows of it, and what that unfolds to."""
        return self.excerpt(_ON_PAGE, folding=len(self.content.text) <= MOST_FOLDED)

    def excerpt(self, limit: int, *, folding: bool = False) -> Excerpt:
        """What is shown of it in so many characters."""
        return excerpt(self.content.text, self.bars, limit, folding=folding)

    def own_words(self) -> str:
        return self.content.text

    def terminal(self, coloured: bool) -> "Iterator[Text]":
        """Without colour, the words are bracketed with their signs."""
        from rich.text import Text

        shown, passage = self.excerpt(_IN_TERMINAL), Text()
        if self.name:
            passage.append(f"{self.heading}: ", "bold")
        for piece in shown.pieces:
            if piece.bar is None:
                passage.append(piece.text, "dim" if piece.is_gap else "")
            elif coloured:
                passage.append(piece.text, _shading(piece.bar))
            else:
                passage.append(f"[{'+' if piece.bar.item.weight > 0 else '-'}{piece.text}]")
        yield from (Text(), passage)
        if shown.note:
            yield Text(shown.note, "dim")

    @cached_property
    def _in_figure(self) -> Excerpt:
        return self.excerpt(_IN_FIGURE)

    def figure_texts(self) -> list[str]:
        return [self.heading, *(piece.text for piece in self._in_figure.pieces)]

    def figure_notes(self) -> list[str]:
        return ["A solid underline is +, and a dotted one is −.", self._in_figure.note]

    def draw(self, sheet: "Sheet", typeface: "Typeface") -> None:
        from limette.render.figure_text import passage
        from limette.render.sheet import MARGIN, ROOM

        if self.name:
            sheet.paragraph(self.heading, typeface, palette.MUTED, gap=2)
        if self._in_figure.pieces:
            shaded = passage(self._in_figure.pieces, typeface, ROOM)
            shaded.draw(sheet.axes(MARGIN, ROOM, shaded.height))


def _shading(bar: Bar) -> str:
    """Black on a tint, which reads on any background. A negative weight is underlined too."""
    opacity = 0.15 + palette.shade(bar.strength)
    channels = palette.channels(palette.sign_colour(bar.item.weight))
    tint = bytes(round(255 + (channel - 255) * opacity) for channel in channels)
    return f"{'underline ' if bar.item.weight < 0 else ''}#000000 on #{tint.hex()}"
