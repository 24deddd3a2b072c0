"""Many explanations as Matplotlib figures: the ranking with its beeswarm, and dependence plots."""

from collections.abc import Hashable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from limette.arrays import Floats, Ints
from limette.errors import LimetteError, check_choice
from limette.explanation.many import Explanations
from limette.render import palette, wording
from limette.render.canvas import figure_of, finish, new_figure
from limette.render.chart import Axis
from limette.render.figure_panels import ROW, SIZE, SMALL, WIDTH, draw_scale
from limette.render.figure_text import Typeface
from limette.render.fonts import lettering_for
from limette.render.formats import number, short, typeset
from limette.render.model import dots, overview
from limette.render.model.dependence import Level, Scatter, levels_of, scatter_of
from limette.render.model.importance_figure import (
    draw_bars,
    draw_importance,
    frame_rows,
    importance_figure,
)
from limette.render.model.ranking import SAMPLE, Column, Ranking
from limette.render.model.values import COLOURS, RAMP
from limette.render.sheet import GAP, MARGIN, ROOM, Sheet

_COLUMNS = 15
_MOST_DOTS = 2000
_SWARM_ROW = 1.6 * ROW
_AXIS_LABELS = 26.0
_SCATTER_HEIGHT = 190.0


def plot(
    explanations: Explanations,
    column: Hashable | None = None,
    kind: str | None = None,
    ax: Axes | None = None,
    *,
    pyplot: bool = True,
) -> Figure:
    """See `Explanations.plot`. Only with `pyplot` does `plt.show()` know of a new figure."""
    check_choice("kind", kind, (None, "beeswarm", "importance"))
    if column is not None and kind is not None:
        raise LimetteError("column draws a dependence plot, which has no kind. Leave out one.")
    if not (whole := overview.whole_of(explanations)):
        raise LimetteError("There are no explanations to plot. Give explain_many some instances.")
    figure = None if ax is None else figure_of(ax)
    if column is not None:
        ranking = Ranking.named(whole, [whole._matrix.checked_name(column)])
        if ax is None:
            return _dependence_figure(ranking, pyplot)
        _draw_dependence(ax, ranking)
    elif ax is None:
        if kind == "importance":
            return importance_figure(whole, pyplot=pyplot)
        return _ranking_figure(Ranking.of(whole, _COLUMNS), pyplot)
    elif kind == "beeswarm":
        ranking = Ranking.of(whole, _COLUMNS)
        _draw_swarms(ax, ranking, [short(own.name, 40) for own in ranking.columns])
    else:
        draw_importance(ax, whole)
    assert figure is not None
    finish(ax)
    return figure


def _ranking_figure(ranking: Ranking, pyplot: bool) -> Figure:
    many, columns = ranking.many, ranking.columns
    title = f"Which {ranking.noun}s matter across {overview.count_of(len(many), many)}"
    notes = ranking.note(_MOST_DOTS), overview.exact_note(many), many._matrix.caution()
    note, breakdowns = " ".join(filter(None, notes)), overview.breakdowns(many)
    names = [own.name for own in columns] + [name for own in breakdowns for name, _ in own.shares]
    keys = [label for own in columns for label, _ in own.colouring.key]
    lettering = lettering_for([note, _weight_label(ranking), "−…←→", *map(short, names + keys)])
    heading, body, small = (Typeface(lettering, size) for size in (11, SIZE, SMALL))
    fitted = {name: body.fitted(name, 0.3 * ROOM) for name in names}
    left = MARGIN + 8 + max(map(body.width, fitted.values()), default=0)
    room, height = WIDTH - MARGIN - left, _SWARM_ROW * max(len(columns), 1)

    sheet = Sheet(new_figure(WIDTH / 72, 1, pyplot=pyplot))
    sheet.paragraph(title, heading, palette.INK, gap=4)
    if ranking.has_ramp:
        _draw_ramp(sheet.axes(left + 0.56 * room, 0.16 * room, 5))
        sheet.skip(-GAP / 2)
    labels = [fitted[own.name] for own in columns]
    bars = sheet.axes(left, 0.22 * room, height)
    draw_bars(bars, [own.mean_abs for own in columns], labels, "Mean absolute weight", 0.4)
    sheet.skip(-height - GAP)
    swarms = sheet.axes(left + 0.28 * room, 0.7 * room, height)
    _draw_swarms(swarms, ranking, [""] * len(columns))
    swarms.set_xlabel(label := small.wrapped(_weight_label(ranking), 0.7 * room))
    sheet.skip(_AXIS_LABELS + 10 * label.count("\n"))
    for name, shares in breakdowns:
        sheet.paragraph(name, heading, palette.INK, gap=4)
        lengths, labels = [100 * part for _, part in shares], [fitted[own] for own, _ in shares]
        unit = f"{overview.BREAKDOWN_NOTE.capitalize()}, %"
        draw_bars(sheet.axes(left, room - 8, ROW * len(shares)), lengths, labels, unit)
        sheet.skip(_AXIS_LABELS)
    sheet.paragraph(note, small, palette.MUTED)
    lettering.apply(sheet.figure)
    return sheet.cut()


def _dependence_figure(ranking: Ranking, pyplot: bool) -> Figure:
    many, (column,) = ranking.many, ranking.columns
    count = overview.count_of(len(many), many)
    title = f"The weight of {short(column.name, 60)} across {count}"
    is_scatter = scatter_of(column.values, column.weights) is not None
    levels = [] if is_scatter else levels_of(column.name, column.values, column.weights)
    note = f"Each dot is one {wording.vocabulary(ranking.example).instance}"
    note += f", among a random {SAMPLE:,}." if len(many) > SAMPLE else "."
    if ranking.has_one_target:
        note += f" The {'line follows' if is_scatter else 'mark is'} the mean weight."
    note = f"{note} {many._matrix.caution()}".strip()
    labels = [_level_label(level) for level in levels]
    lettering = lettering_for([title, _weight_label(ranking), "−…←→", *labels])
    heading, body, small = (Typeface(lettering, size) for size in (11, SIZE, SMALL))
    left = MARGIN + 8 + min(max(map(body.width, labels), default=56), 0.6 * ROOM)

    sheet = Sheet(new_figure(WIDTH / 72, 1, pyplot=pyplot))
    sheet.paragraph(title, heading, palette.INK, gap=GAP + 10 * bool(column.targets))
    height, width = _SWARM_ROW * len(levels) or _SCATTER_HEIGHT, WIDTH - 2 * MARGIN - left
    _draw_dependence(ax := sheet.axes(left, width, height), ranking)
    ax.set_xlabel(label := small.wrapped(ax.get_xlabel(), width))
    ax.set_ylabel(small.wrapped(ax.get_ylabel(), height))
    sheet.skip(_AXIS_LABELS + 10 * label.count("\n"))
    sheet.paragraph(note, small, palette.MUTED)
    finish(sheet.figure)
    return sheet.cut()


def _draw_swarms(ax: Axes, ranking: Ranking, names: Sequence[str]) -> None:
    for row, column in enumerate(ranking.columns):
        has_key = bool(key := column.colouring.key)
        reach, middle = (0.24, row - 0.14) if has_key else (0.38, row)
        _draw_swarm(ax, column.weights, column.colouring.codes, ranking.axis, middle, reach)
        if row:
            ax.axhline(row - 0.5, color=palette.RULE, lw=0.5, zorder=0)
        if has_key:
            _draw_key(ax, key, (0.5, 1 - (row + 0.82) / len(names)), 5.5)
    _frame_swarms(ax, names, ranking)


def _draw_swarm(
    ax: Axes, weights: Floats, codes: Ints, axis: Axis, row: float, reach: float
) -> None:
    drawn = dots.thinned(_MOST_DOTS, weights)
    _draw_dots(ax, weights[drawn], row + reach * dots.swarm(weights[drawn], axis), codes[drawn])


def _draw_dependence(ax: Axes, ranking: Ranking) -> None:
    (column,) = ranking.columns
    if scatter := scatter_of(column.values, column.weights):
        _draw_scatter(ax, ranking, column, scatter)
    else:
        levels = levels_of(column.name, column.values, column.weights)
        for row, level in enumerate(levels):
            weights, codes = column.weights[level.places], column.dependence_colouring.codes
            _draw_swarm(ax, weights, codes[level.places], column.axis, row, 0.36)
            if ranking.has_one_target:
                ax.plot(level.mean, row, "|", color=palette.INK, ms=14, mew=1.2)
        _frame_swarms(ax, [_level_label(level) for level in levels], ranking)
    if column.targets:
        _draw_key(ax, column.dependence_colouring.key, (0.5, 1), SMALL, "lower center")


def _draw_scatter(ax: Axes, ranking: Ranking, column: Column, scatter: Scatter) -> None:
    ax.axhline(0, color=palette.NEUTRAL, lw=0.8, zorder=0)
    drawn = dots.thinned(SAMPLE, column.weights)
    codes = column.dependence_colouring.codes
    _draw_dots(ax, scatter.across[drawn], column.weights[drawn], codes[drawn])
    if ranking.has_one_target:
        ax.plot(*scatter.trend.T, color=palette.INK, lw=1.2)
    draw_scale(ax, short(column.name, 60), ticks=5)
    ax.set_xticks([at for at, _ in scatter.ticks], [label for _, label in scatter.ticks])
    ax.yaxis.set_major_formatter(lambda value, _: typeset(number(round(value, 15))))
    ax.tick_params(axis="y", labelsize=SMALL, color=palette.NEUTRAL, labelcolor=palette.MUTED)
    label = f"Weight, in {ranking.quantity()}\nAbove 0: {ranking.directions()[0]}"
    ax.set_ylabel(label, size=SMALL, color=palette.MUTED)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines["left"].set(color=palette.NEUTRAL, linewidth=0.8)


def _draw_dots(ax: Axes, across: Floats, up: Floats, codes: Ints) -> None:
    # As a picture, since thousands of dots would make a PDF slow to open.
    colours = np.array(COLOURS)[codes]
    ax.scatter(across, up, s=7, c=colours, alpha=0.8, lw=0, rasterized=len(codes) > 500)


def _frame_swarms(ax: Axes, names: Sequence[str], ranking: Ranking) -> None:
    ax.axvline(0, color=palette.NEUTRAL, lw=0.8, zorder=0)
    ax.set_yticks(range(len(names)), names, size=SIZE, color=palette.INK)
    frame_rows(ax, len(names), _weight_label(ranking))


def _draw_key(
    ax: Axes, key: list[tuple[str, str]], at: tuple[float, float], size: float, side: str = "center"
) -> None:
    marks = [Line2D([], [], ls="", marker="o", ms=size / 2, color=colour) for _, colour in key]
    labels = [short(label, 72 // len(key)) for label, _ in key]
    spacing = {"handlelength": 0.5, "handletextpad": 0.4, "columnspacing": 1.0, "borderpad": 0.0}
    legend = Legend(ax, marks, labels, loc=side, ncols=len(key), fontsize=size, **spacing)  # type: ignore[arg-type]
    legend.set_bbox_to_anchor(at)
    legend.get_frame().set(facecolor=ax.get_facecolor(), linewidth=0, alpha=1)
    for text in legend.get_texts():
        text.set_color(palette.MUTED)
    ax.add_artist(legend).set_clip_on(False)


def _draw_ramp(ax: Axes) -> None:
    ax.imshow([range(len(RAMP))], ListedColormap(RAMP), aspect="auto")
    ax.set_axis_off()
    for place, words, side in ((-0.05, "low value", "right"), (1.05, "high", "left")):
        where = {"ha": side, "va": "center", "transform": ax.transAxes}
        ax.text(place, 0.5, words, where, size=SMALL, color=palette.MUTED)


def _weight_label(ranking: Ranking) -> str:
    positive, negative = ranking.directions()
    return f"← {negative}   |   {positive} →\nWeight, in {ranking.quantity()}"


def _level_label(level: Level) -> str:
    return f"{short(level.label, 32)} ({len(level.places):,})"
