"""A time series, with its windows shaded."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from limette.arrays import Floats
from limette.explanation.series import SeriesInstance
from limette.render import palette
from limette.render.chart import Bar
from limette.render.formats import counted, number, short, typeset
from limette.render.parts.base import PartView

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from rich.text import Text

    from limette.render.figure_text import Typeface
    from limette.render.sheet import Sheet

_MOST_CHANNELS = 8
_LEVELS_NAMED = 6
# Of a page's drawing, in its own units.
_WIDTH, _HEIGHT = 1000, 100
_CELLS, _BLOCKS = 60, "▁▂▃▄▅▆▇█"
_LONG_TICK = 10


@dataclass(frozen=True, slots=True, eq=False)
class Channel:
    """One that is drawn.

    Attributes:
        name: Safe to show.
        scale: Its range or its levels, in words.
        heights: Of its points, from 0 to 1. NaN in a gap.
        is_stepped: Whether it holds categories, between which no value lies.
        shades: The bars that cover it, each with its start and end as shares of the series.
    """

    name: str
    scale: str
    heights: Floats
    is_stepped: bool
    shades: list[tuple[Bar, float, float]]

    @property
    def points(self) -> tuple[Floats, Floats]:
        """The corners of its line, each from 0 to 1."""
        count = len(self.heights)
        if self.is_stepped:
            return np.arange(count + 1).repeat(2)[1:-1] / count, self.heights.repeat(2)
        return (np.arange(count) + 0.5) / count, self.heights

    @property
    def path(self) -> str:
        """For SVG. A point between two gaps is a dot."""
        across, up = self.points
        points = zip((across * _WIDTH).tolist(), ((1 - up) * _HEIGHT).tolist(), strict=True)
        runs = (run for is_gap, run in groupby(points, lambda at: at[1] != at[1]) if not is_gap)
        return "".join(f"M{' '.join(f'{x:.0f} {y:.0f}' for x, y in run)}h0" for run in runs)


class SeriesView(PartView):
    """Of many channels, only those with the most weight are drawn."""

    content: SeriesInstance
    styles = ("parts/image.css",)

    @property
    def is_long(self) -> bool:
        return True

    @cached_property
    def channels(self) -> list[Channel]:
        """In their own order."""
        weights = np.zeros(len(self.content.channels))
        for position in range(len(weights)):
            weights[position] = sum(abs(bar.item.weight) for bar in self._bars_on(position))
        shown = np.sort(np.argsort(-weights, kind="stable")[:_MOST_CHANNELS])
        return list(map(self._channel, shown.tolist()))

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Shares of the series, each with its time."""
        ticks = [
            ((at + 0.5) / self.content.steps, short(time, 26)) for at, time in self.content.ticks
        ]
        is_crowded = len(ticks) > 3 and any(len(time) > _LONG_TICK for _, time in ticks)
        return [ticks[0], ticks[len(ticks) // 2], ticks[-1]] if is_crowded else ticks

    @property
    def note(self) -> str:
        """What is left out, if anything is."""
        total = len(self.content.channels)
        if total <= _MOST_CHANNELS:
            return ""
        return f"Only {_MOST_CHANNELS} of {counted(total, 'channel')} are drawn."

    def terminal(self, coloured: bool) -> "Iterator[Text]":
        """A line of blocks for each channel, above the signs of its weights."""
        from rich.text import Text

        cells = min(_CELLS, self.content.lines.shape[1])
        cells *= _CELLS // cells
        yield Text()
        for channel in self.channels:
            yield Text.assemble((channel.name, "bold"), (f"  {channel.scale}", "dim"))
            yield Text(f"  {_sparkline(channel.heights, cells)}")
            signs = [Text(" ")] * cells
            for bar, start, end in reversed(
                [own for own in channel.shades if own[0].strength >= 0.1]
            ):
                first, weight = int(start * cells), bar.item.weight
                for cell in range(first, min(max(int(end * cells), first + 1), cells)):
                    signs[cell] = Text("+" if weight > 0 else "-", palette.sign_colour(weight))
            if any(sign.plain != " " for sign in signs):
                yield Text.assemble("  ", *signs)
        begins, ends = self.ticks[0][1], self.ticks[-1][1]
        yield Text(f"  {begins} {ends:>{max(cells - len(begins) - 1, 0)}}", "dim")
        if self.note:
            yield Text(self.note, "dim")

    def figure_texts(self) -> list[str]:
        titles = [f"{channel.name} {channel.scale}" for channel in self.channels]
        return [*titles, *(time for _, time in self.ticks)]

    def figure_notes(self) -> list[str]:
        return [self.note]

    def draw(self, sheet: "Sheet", typeface: "Typeface") -> None:
        from limette.render.sheet import GAP, MARGIN, ROOM

        height = max(110 / len(self.channels), 34)
        for channel in self.channels:
            title = f"{channel.name}  ({channel.scale})"
            sheet.paragraph(typeface.fitted(title, ROOM), typeface, palette.MUTED, gap=0)
            ax = sheet.axes(MARGIN, ROOM, height)
            self._draw_on(ax, [channel], timed=channel is self.channels[-1])
            sheet.skip(4 - GAP)
        sheet.skip(2 * GAP)

    def draw_alone(self, ax: "Axes", caption: str) -> bool:
        from limette.render.figure_panels import SIZE

        self._draw_on(ax, self.channels, timed=True)
        rows = np.arange(len(self.channels))
        ax.set_yticks(0.5 - 1.3 * rows, [channel.name for channel in self.channels], size=SIZE)
        ax.set_title(f"{caption}\n▲ is +, ▼ is −", size=SIZE, color=palette.INK)
        return True

    def _draw_on(self, ax: "Axes", channels: list[Channel], *, timed: bool) -> None:
        from limette.render.figure_panels import SMALL

        for row, channel in enumerate(channels):
            foot, (across, up) = -1.3 * row, channel.points
            for bar, start, end in channel.shades:
                colour, opacity = palette.sign_colour(bar.item.weight), palette.shade(bar.strength)
                ax.barh(foot + 0.5, end - start, 1.2, start, fc=colour, ec="white", alpha=opacity)
                if mark := self.mark(bar, end - start):
                    ax.text(start + 0.004, foot + 1.07, mark, size=6, color=palette.INK, va="top")
            ax.plot(across, foot + up, color=palette.INK, lw=0.9, marker=".", ms=0.6)
        ax.set(xlim=(0, 1), ylim=(1.15 - 1.3 * len(channels), 1.15), yticks=[])
        ax.grid(False)
        ax.spines[:].set_visible(False)
        ax.spines["bottom"].set(visible=timed, color=palette.NEUTRAL, linewidth=0.8)
        ticks = self.ticks if timed else []
        ax.set_xticks([at for at, _ in ticks], [time for _, time in ticks])
        ax.tick_params(labelsize=SMALL, color=palette.NEUTRAL, labelcolor=palette.MUTED)
        for label, side in zip(ax.get_xticklabels()[:: max(len(ticks) - 1, 1)], "lr", strict=False):
            label.set_horizontalalignment("left" if side == "l" else "right")

    @staticmethod
    def mark(bar: Bar, width: float) -> str:
        """The sign as a shape, where there is room and the weight is not slight."""
        return palette.sign_mark(bar.item.weight) if width > 0.025 and bar.strength >= 0.1 else ""

    def _bars_on(self, position: int) -> list[Bar]:
        if position in self.content.fixed:
            return []
        return [bar for bar in self.bars if bar.item.weight and bar.item.value in (None, position)]

    def _channel(self, position: int) -> Channel:
        series = self.content
        line, levels = series.lines[position], series.levels[position]
        low, high = np.fmin.reduce(line), np.fmax.reduce(line)
        scale = "no values" if np.isnan(low) else typeset(f"{number(low)} to {number(high)}")
        if levels:
            named = ", ".join(short(level, 14) for level in levels[:_LEVELS_NAMED])
            scale = f"upwards: {named}{', …' * (len(levels) > _LEVELS_NAMED)}"
        scale += ", not varied" * (position in series.fixed)
        heights = (line / 2 - low / 2) / (high / 2 - low / 2) if high > low else line * 0 + 0.5
        shades = [
            (bar, start / series.steps, end / series.steps)
            for bar in self._bars_on(position)
            for start, end in bar.item.spans
        ]
        return Channel(short(series.channels[position], 40), scale, heights, bool(levels), shades)


def _sparkline(heights: Floats, cells: int) -> str:
    """Each cell has the point that lies furthest from the median, so that a spike shows."""
    middle = 0 if np.isnan(heights).all() else np.nanmedian(heights)
    starts = np.arange(cells) * len(heights) // cells
    low, high = np.fmin.reduceat(heights, starts), np.fmax.reduceat(heights, starts)
    levels = np.where(high - middle >= middle - low, high, low) * (len(_BLOCKS) - 1)
    return "".join(" " if level != level else _BLOCKS[round(level)] for level in levels.tolist())
