"""What the views need from a kind of part."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from limette.explanation.instances import Part
from limette.explanation.vocabulary import Vocabulary
from limette.render.chart import Bar
from limette.render.formats import short

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from rich.text import Text

    from limette.render.figure_text import Typeface
    from limette.render.sheet import Sheet


class PartView:
    """One part with its bars. A page shows it by the macro `show` of `parts/<kind>.html`.

    A terminal and a figure show nothing of it beyond the bars, unless a subclass says otherwise.

    Attributes:
        styles: The sheets in `templates/parts/` that its macro needs.
    """

    styles: tuple[str, ...] = ()

    def __init__(
        self, part: Part, bars: Sequence[Bar], words: Vocabulary, *, is_varied: bool = True
    ) -> None:
        self.content: Any = part.content
        self.is_varied = is_varied
        self.name, self.start, self.bars, self.words = part.name, part.start, bars, words
        self.heading = short(part.name) if part.name else words.heading

    @property
    def is_long(self) -> bool:
        """Whether it wants the wider half of a page."""
        return False

    def own_words(self) -> str:
        """Some of the user's text in it, by which its language is told."""
        return ""

    def terminal(self, coloured: bool) -> "Iterator[Text]":
        """The lines that end a printed explanation."""
        return iter(())

    def spotlight(self, segments: Mapping[int, int]) -> str | None:
        """A picture in which some features stand out, given with their labels, if it has one."""
        return None

    def figure_texts(self) -> list[str]:
        """What `draw` will write, so that fonts can be found for it."""
        return []

    def figure_notes(self) -> list[str]:
        """Sentences for the foot of a figure."""
        return []

    def draw(self, sheet: "Sheet", typeface: "Typeface") -> None:
        """Add it to a whole figure, above the bars."""

    def draw_alone(self, ax: "Axes", caption: str) -> bool:
        """Draw it on the user's axes in place of the bars, and say whether it did."""
        return False
