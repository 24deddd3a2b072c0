"""A 3-D scan, as the slices that show its leading segments best."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from limette.explanation.instances import Part
from limette.explanation.volume import VolumeInstance
from limette.render import palette
from limette.render.parts.base import PartView
from limette.render.parts.image import ImageView

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from rich.text import Text

    from limette.render.figure_text import Typeface
    from limette.render.sheet import Sheet

_SLICES = 3
_MAX_HEIGHT = 200.0


class VolumeView(PartView):
    """A slice is shown as a picture is."""

    content: VolumeInstance
    styles = ("parts/image.css",)
    note = (
        "Each slice is the one that changes most when a leading segment is hidden. Segments with "
        "under a tenth of the largest weight are not shaded."
    )

    @property
    def is_long(self) -> bool:
        return True

    @cached_property
    def slices(self) -> list[ImageView]:
        """That of the largest weight first."""
        scan = self.content
        telling = dict(enumerate(scan.telling, self.start))
        largest = max((bar.strength for bar in self.bars), default=0)
        bars = [bar for bar in self.bars if bar.item.weight and bar.strength >= largest / 10]
        leading = [telling.get(bar.item.features[0]) for bar in bars]
        depths = [depth for depth in dict.fromkeys(leading) if depth is not None]
        return [
            ImageView(Part(f"Slice {depth}", scan.slice_at(depth), 0), bars, self.words)
            for depth in depths[:_SLICES] or [scan.slices[len(scan.slices) // 2]]
        ]

    def spotlight(self, segments: Mapping[int, int]) -> str:
        """In the slice that shows the first of them best."""
        picture = self.content.slice_at(self.content.telling[min(segments) - self.start])
        return ImageView(Part("", picture, 0), (), self.words).spotlight(segments)

    def terminal(self, coloured: bool) -> "Iterator[Text]":
        return self.slices[0].terminal(coloured)

    def figure_notes(self) -> list[str]:
        return [self.note]

    def draw(self, sheet: "Sheet", typeface: "Typeface") -> None:
        """Side by side."""
        from limette.render.figure_panels import SMALL, WIDTH, draw_picture
        from limette.render.sheet import GAP, ROOM

        count, (rows, columns) = len(self.slices), self.content.previews.shape[1:]
        height = min(((ROOM + GAP) / count - GAP) * rows / columns, _MAX_HEIGHT)
        width = height * columns / rows
        left = (WIDTH + GAP - count * (width + GAP)) / 2
        sheet.skip(SMALL)
        for place, view in enumerate(self.slices):
            sheet.skip(-height - GAP if place else 0)
            ax = sheet.axes(left + place * (width + GAP), width, height)
            draw_picture(ax, view.content, view.bars, weighted=False)
            ax.set_title(view.heading, size=SMALL, color=palette.MUTED, pad=3)

    def draw_alone(self, ax: "Axes", caption: str) -> bool:
        return self.slices[0].draw_alone(ax, f"{caption}\n{self.slices[0].heading}")
