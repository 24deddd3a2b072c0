"""A Matplotlib figure that is filled from the top down, in points."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from limette.render.figure_panels import WIDTH
from limette.render.figure_text import Typeface

MARGIN = 12.0
ROOM = WIDTH - 2 * MARGIN
GAP = 14.0
_LINE_SPACING = 1.45


class Sheet:
    """Its height is known only at the end."""

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self._used = MARGIN
        self._boxes: dict[Axes, tuple[float, float, float, float]] = {}

    def axes(self, left: float, width: float, height: float) -> Axes:
        ax = self.figure.add_axes((0, 0, 1, 1))
        self._boxes[ax] = (left, self._used + height, width, height)
        self.skip(height + GAP)
        return ax

    def paragraph(self, text: str, typeface: Typeface, colour: str, gap: float = GAP) -> None:
        wrapped = typeface.wrapped(text, ROOM)
        ax = self.axes(MARGIN, ROOM, (wrapped.count("\n") + 1) * typeface.size * _LINE_SPACING)
        ax.set_axis_off()
        ax.text(
            0, 1, wrapped, size=typeface.size, color=colour, va="top", linespacing=_LINE_SPACING
        )
        self.skip(gap - GAP)

    def skip(self, height: float) -> None:
        self._used += height

    def cut(self) -> Figure:
        total = self._used - GAP + MARGIN
        self.figure.set_size_inches(WIDTH / 72, total / 72)
        for ax, (left, bottom, width, height) in self._boxes.items():
            ax.set_position((left / WIDTH, 1 - bottom / total, width / WIDTH, height / total))
        return self.figure
