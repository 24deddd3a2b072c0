"""An explanation as text, for `print`."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from limette.explanation.result import Explanation, Label
from limette.render import chart, palette, wording
from limette.render.formats import runs_leftward, short, visible
from limette.render.layouts import layout_of
from limette.render.sections.base import Section

_MAX_WIDTH = 100
_MIN_WIDTH = 40
_ASCII = str.maketrans("█▌▐│“”…–−▁▂▃▄▅▆▇", '###|""~--_.,-=*^') | {
    ord("±"): "+/-",
    ord("→"): "->",
}


def to_text(explanation: Explanation) -> str:
    """For `print`."""
    return printed(partial(_blocks, explanation))


def printed(blocks: Callable[[int, bool], Iterable[Text | Table]]) -> str:
    """As standard output can show them, given its width and whether it is a colour terminal."""
    stdout = Console(force_jupyter=False)
    coloured = sys.stdout is not None and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    coloured = coloured and stdout.color_system is not None and not stdout.legacy_windows
    width = max(_MIN_WIDTH, min(stdout.width, _MAX_WIDTH)) if stdout.is_terminal else 88
    buffer = io.StringIO()
    console = Console(
        file=buffer,
        width=width,
        color_system=stdout.color_system if coloured else None,  # type: ignore[arg-type]
        force_jupyter=False,
        legacy_windows=False,
    )
    for block in blocks(width, coloured):
        console.print(block)
    text = "\n".join(line.rstrip() for line in buffer.getvalue().rstrip().split("\n"))
    if stdout.options.ascii_only:
        # `print` would raise on what a legacy encoding lacks.
        encoded = text.translate(_ASCII).encode(stdout.encoding, "backslashreplace")
        return encoded.decode(stdout.encoding)
    return text


def _blocks(explanation: Explanation, width: int, coloured: bool) -> Iterator[Text | Table]:
    """Paragraphs and lines. They are `Text`, never `str`, so nothing is read as markup."""
    layout, drawn = layout_of(explanation), chart.bars(explanation)
    if owner := layout.owner():
        yield Text(owner, "bold")
    yield Text.assemble(*map(_phrase, layout.headline()))
    if outputs := layout.outputs():
        yield _outputs(explanation, outputs)
    if preamble := layout.preamble():
        yield Text()
        yield from (Text.assemble((f"{name}:", "bold"), f" {line}") for name, line in preamble)
    yield Text()
    yield Text(f"Weights, in {layout.quantity()}", "bold")
    if key := wording.sign_key(explanation):
        yield Text(key.replace("−", "-"), "dim")
    yield from _chart(drawn, layout.steps(drawn), width)
    yield Text()
    yield Text(" ".join(layout.plain_notes(drawn)), "dim")
    yield Text()
    for title, (figure, words) in layout.trust().items():
        yield Text.assemble((f"{title}: {figure}.", "bold"), f" {words}")
    yield from map(_warning, explanation.warnings)
    for view in layout.views(drawn):
        yield from view.terminal(coloured)
    for section in layout.sections():
        yield from (Text(), Text(section.title, "bold"), *section_blocks(section))


def section_blocks(section: Section) -> Iterator[Text | Table]:
    """A finding's sentences and table."""
    yield Text.assemble(*map(_phrase, section.lead))
    if section.rows:
        table = Table(box=None, header_style="dim", padding=(0, 0, 0, 2))
        for place, name in enumerate(section.head, 1):
            is_figure = place > len(section.head) - section.figures
            table.add_column(Text(name), justify="right" if is_figure else "left", overflow="fold")
        for row in section.rows:
            table.add_row(*map(Text, row))
        yield from (Text(), table)
    if section.notes:
        yield from (Text(), Text(" ".join(section.notes), "dim"))
    yield from map(_warning, section.warnings)


def _warning(warning: str) -> Text:
    return Text.assemble(("Warning:", "bold yellow"), f" {visible(warning)}")


def _phrase(phrase: wording.Phrase) -> tuple[str, str]:
    if phrase.item is not None:
        return phrase.text, f"bold {palette.sign_colour(phrase.item.weight)}"
    return phrase.text, "" if phrase.role in ("plain", "name") else "bold"


def _outputs(explanation: Explanation, top: Sequence[tuple[Label, float]]) -> Text:
    write = wording.output_format(explanation)
    parts = [
        f"{wording.output_name(explanation, label)} ({write(output)})" for label, output in top
    ]
    if len(top) < len(explanation.outputs):
        parts.append(wording.more(len(explanation.outputs) - len(top), "label"))
    return Text(f"Outputs: {', '.join(parts)}", "dim")


def _chart(drawn: Sequence[chart.Bar], steps: Sequence[chart.Step], width: int) -> Iterator[Text]:
    """The bars, then the sum, with all their figures in one column."""
    names = [wording.bar_name(bar.item) for bar in drawn]
    figures = max(map(len, [bar.weight for bar in drawn] + [step.figure for step in steps]))
    margins = max((len(bar.margin) + 1 for bar in drawn if bar.margin), default=0)
    room = width - figures - margins - 7
    labels = max(map(cell_len, names + [step.label for step in steps]))
    labels = min(labels, max(room * 2 // 3, 12))
    track = max(4, min(room - labels, 36))
    axis = chart.axis_over([0.0, *(bar.item.weight for bar in drawn)])
    for name, bar in zip(names, drawn, strict=True):
        line = Text(f"  {_fitted(name, labels)}  {bar.weight:>{figures}}")
        line.append(f"{bar.margin:>{margins}}  ", "dim")
        yield line + _bar(bar.item.weight, axis, track)
    if steps:
        yield Text()
    for step in steps:
        style = "bold" if step.role in ("surrogate", "model") else ""
        yield Text(f"  {_fitted(step.label, labels)}  {step.figure:>{figures}}", style)


def _fitted(name: str, cells: int) -> str:
    """The name cut or padded to a width on screen, where a wide character takes two cells."""
    cuts = (short(name, limit) for limit in range(min(len(name), cells), 3, -1))
    fits = name if cell_len(name) <= cells else next(c for c in cuts if cell_len(c) <= cells)
    # The mark keeps a terminal from turning the figures round with a right-to-left name.
    return set_cell_size(fits, cells) + ("\u200e" if runs_leftward(fits) else "")


def _bar(weight: float, axis: chart.Axis, track: int) -> Text:
    """A bar to the left or right of the zero line, in half cells."""
    zero = round(axis.place(0) * track)
    room = zero if weight < 0 else track - zero
    halves = min(2 * room, round(abs(axis.place(weight) - axis.place(0)) * track * 2))
    whole, half = divmod(halves, 2)
    left = "▐" * half + "█" * whole if weight < 0 else ""
    right = "█" * whole + "▌" * half if weight > 0 else ""
    return Text.assemble(
        (left.rjust(zero), palette.NEGATIVE), ("│", "dim"), (right, palette.POSITIVE)
    )
