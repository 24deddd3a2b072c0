"""SP-LIME's importance as a Matplotlib figure, with the spread of each feature's weights."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from limette.explanation.many import Explanations
from limette.render import palette, wording
from limette.render.canvas import new_figure
from limette.render.figure_panels import ROW, SIZE, SMALL, THICKNESS, WIDTH, draw_scale
from limette.render.figure_text import Typeface
from limette.render.fonts import lettering_for
from limette.render.formats import counted, short
from limette.render.model import overview

_PANEL_MARGINS = 62.0
_NOTE_LINE = 12.0


def draw_importance(ax: Axes, whole: Explanations) -> None:
    """The bars alone."""
    overall, _, _ = _panels(whole)
    _draw_importance(ax, overall, [short(line.name, 40) for line in overall.lines])


def importance_figure(whole: Explanations, *, pyplot: bool) -> Figure:
    """A row for all the explanations, and where their targets differ, one for each target."""
    overall, each, unshown = _panels(whole)
    shown = [overall, *each]
    titles = [f"What matters across {overview.count_of(len(whole), whole)}"] + [
        f"For {wording.output_name(p.example, p.example.target)}: "
        + overview.count_of(p.explanations, whole)
        for p in each
        if p.example
    ]
    units = [f"Weight, in {wording.quantity(p.example)}" if p.example else "" for p in shown]
    note = f"{overview.importance_note(overall, whole[0])} {overview.SPREAD_NOTE}"
    note = f"{note} {overview.exact_note(whole)}".strip()
    if unshown:
        note += f" Not shown: {counted(unshown, 'less common label')}."
    names = [line.name for panel in shown for line in panel.lines]
    breakdowns = overview.breakdowns(whole)
    names += [name for breakdown in breakdowns for name, _ in breakdown.shares]
    lettering = lettering_for([*titles, *units, note, "−…", *map(short, names)])
    heading, body, small = (Typeface(lettering, size) for size in (11, SIZE, SMALL))
    note = small.wrapped(note, WIDTH - 24)

    rows = [ROW * max(len(panel.lines), 1) for panel in shown]
    rows += [ROW * len(breakdown.shares) for breakdown in breakdowns]
    height = sum(rows) + _PANEL_MARGINS * len(rows) + _NOTE_LINE * (note.count("\n") + 2)
    figure = new_figure(WIDTH / 72, height / 72, pyplot=pyplot)
    fitted = {name: body.fitted(name, 0.36 * WIDTH) for name in names}
    left = 20 + max(map(body.width, fitted.values()), default=0)
    room, top = WIDTH - left - 20, height

    def axes(start: float, width: float, tall: float) -> Axes:
        box = left + start * room, top - 30 - tall, width * room, tall
        return figure.add_axes((box[0] / WIDTH, box[1] / height, box[2] / WIDTH, tall / height))

    for panel, tall, title, unit in zip(shown, rows[: len(shown)], titles, units, strict=True):
        title = heading.fitted(title, WIDTH - 24)
        figure.text(12 / WIDTH, (top - 21) / height, title, size=11, color=palette.INK)
        labels = [fitted[line.name] for line in panel.lines]
        _draw_importance(axes(0, 0.36 if unit else 1, tall), panel, labels)
        if unit:
            _draw_spreads(axes(0.43, 0.57, tall), panel, small.fitted(unit, 0.6 * room))
        top -= tall + _PANEL_MARGINS
    for (title, shares), tall in zip(breakdowns, rows[len(shown) :], strict=True):
        figure.text(12 / WIDTH, (top - 21) / height, title, size=11, color=palette.INK)
        lengths, labels = [100 * part for _, part in shares], [fitted[name] for name, _ in shares]
        draw_bars(axes(0, 1, tall), lengths, labels, f"{overview.BREAKDOWN_NOTE.capitalize()}, %")
        top -= tall + _PANEL_MARGINS
    figure.text(12 / WIDTH, (top - 4) / height, note, size=SMALL, color=palette.MUTED, va="top")
    lettering.apply(figure)
    return figure


def _panels(whole: Explanations) -> tuple[overview.Panel, list[overview.Panel], int]:
    return overview.panels(whole, lines=15, targets=4, lines_per_target=6)


def _draw_importance(ax: Axes, panel: overview.Panel, names: Sequence[str]) -> None:
    draw_bars(ax, [line.importance for line in panel.lines], names, "Importance")


def draw_bars(
    ax: Axes,
    lengths: Sequence[float],
    names: Sequence[str],
    label: str,
    thickness: float = THICKNESS,
) -> None:
    """Grey ones, from the top down."""
    ax.barh(range(len(names)), lengths, thickness, color=palette.NEUTRAL)
    ax.set_xlim(0, max(lengths, default=1))
    ax.set_yticks(range(len(names)), names, size=SIZE, color=palette.INK)
    frame_rows(ax, len(names), label)


def _draw_spreads(ax: Axes, panel: overview.Panel, unit: str) -> None:
    ax.axvline(0, color=palette.NEUTRAL, lw=0.8, zorder=0)
    for row, line in enumerate(panel.lines):
        low, lower, median, upper, high = line.spread
        ax.plot([low, high], [row, row], color=palette.INK, lw=0.8, zorder=1)
        for start, end in ((lower, min(upper, 0)), (max(lower, 0), upper)):
            if start <= end and (start or end):
                colour = palette.sign_colour(start + end)
                ax.barh(row, end - start, THICKNESS, start, color=colour, ec=colour, zorder=2)
        ax.plot(median, row, "|", color=palette.INK, ms=5, mew=1.2, zorder=3)
    ax.use_sticky_edges = False
    ax.set_yticks([])
    frame_rows(ax, len(panel.lines), unit)


def frame_rows(ax: Axes, rows: int, label: str) -> None:
    """Rows from the top down, above a scale."""
    ax.set_ylim(max(rows, 1) - 0.5, -0.5)
    ax.spines[["left", "top", "right"]].set_visible(False)
    ax.tick_params(axis="y", length=0)
    draw_scale(ax, label, ticks=4)
