"""An explanation as a Matplotlib figure, laid out in points so that nothing overlaps."""

from collections.abc import Sequence
from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from limette.explanation.result import Explanation
from limette.render import chart, palette, wording
from limette.render import figure_panels as panels
from limette.render.canvas import figure_of, finish, new_figure
from limette.render.figure_panels import ROW, WIDTH
from limette.render.figure_text import Typeface
from limette.render.fonts import lettering_for
from limette.render.formats import short, typeset, visible
from limette.render.layout import Layout
from limette.render.layouts import layout_of
from limette.render.parts.base import PartView
from limette.render.sheet import MARGIN, ROOM, Sheet

_AXIS_LABELS = 36.0


def plot(explanation: Explanation, ax: Axes | None) -> Figure:
    """The main panel on the user's axes, or everything on a new figure."""
    if ax is None:
        return whole_figure(explanation, pyplot=True)
    figure = figure_of(ax)
    layout, drawn = layout_of(explanation), chart.bars(explanation)
    caption = _axis_label(layout, drawn)
    first, *others = layout.views(drawn)
    if others or not first.draw_alone(ax, caption):
        names = [short(wording.bar_name(bar.item), 40) for bar in drawn]
        panels.draw_weights(ax, drawn, names, caption)
    finish(ax)
    return figure


def whole_figure(explanation: Explanation, *, pyplot: bool) -> Figure:
    """The opening sentence, the instance, the bars, the sum and the notes, from the top down."""
    layout, drawn = layout_of(explanation), chart.bars(explanation)
    views = layout.views(drawn)
    title = "\n".join(filter(None, [layout.owner(), layout.headline_text()]))
    notes = _notes(layout, drawn, views)
    names = [wording.bar_name(bar.item) for bar in drawn]
    preamble = "\n".join(f"{name}: {line}" for name, line in layout.preamble())
    texts = [preamble, *(text for view in views for text in view.figure_texts())]
    unit = _axis_label(layout, drawn)
    lettering = lettering_for([title, notes, unit, "▲▼−…", *names, *texts])
    heading, body, small = (Typeface(lettering, size) for size in (11, panels.SIZE, panels.SMALL))

    sheet = Sheet(new_figure(WIDTH / 72, 1, pyplot=pyplot))
    sheet.paragraph(title, heading, palette.INK)
    if preamble:
        sheet.paragraph(preamble, body, palette.INK)
    for view in views:
        view.draw(sheet, body)

    steps = [] if wording.vocabulary(explanation).slopes else layout.steps(drawn)
    steps = [replace(step, label=body.fitted(step.label, 0.42 * ROOM)) for step in steps]
    names = [body.fitted(name, 0.42 * ROOM) for name in names]
    left = MARGIN + 8 + max(map(body.width, [*names, *(s.label for s in steps)]), default=0)
    figures = [bar.weight for bar in drawn] + [step.figure for step in steps]
    width = WIDTH - MARGIN - 6 - panels.figures_width(figures) - left
    if drawn:
        label = small.wrapped(unit, width)
        panels.draw_weights(sheet.axes(left, width, ROW * len(drawn)), drawn, names, label)
        sheet.skip(_AXIS_LABELS + 10 * label.count("\n"))
    if steps:
        panels.draw_steps(sheet.axes(left, width, 0.9 * ROW * len(steps)), steps)
    sheet.paragraph(notes, small, palette.MUTED)
    lettering.apply(sheet.figure)
    return sheet.cut()


def _axis_label(layout: Layout, drawn: Sequence[chart.Bar]) -> str:
    total = len(layout.explanation.attributions)
    partial = f" (the {len(drawn)} largest of {total:,})" if len(drawn) < total else ""
    key = wording.sign_key(layout.explanation)
    return f"Weight, in {layout.quantity()}{partial}" + f"\n{key}" * bool(key)


def _notes(layout: Layout, drawn: Sequence[chart.Bar], views: Sequence[PartView]) -> str:
    explanation = layout.explanation
    measures = [f"{name} {typeset(note[0])}." for name, note in layout.trust().items()]
    if wording.vocabulary(explanation).slopes:
        measures += [f"{s.label} {typeset(s.figure)}." for s in layout.steps(drawn)]
    notes = layout.plain_notes(drawn, interval="A whisker")
    notes += dict.fromkeys(note for view in views for note in view.figure_notes())
    warnings = [f"Warning: {visible(warning)}" for warning in explanation.warnings]
    return "\n".join([" ".join(filter(None, [*measures, *notes])), *warnings])
