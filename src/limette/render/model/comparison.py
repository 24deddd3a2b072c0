"""A comparison of two sets of explanations, as a page, as text and as a file."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from markupsafe import Markup

from limette.explanation.comparison import Comparison, Shift
from limette.explanation.files import FilePath, check_suffix, replacing
from limette.explanation.result import Explanation
from limette.explanation.tidy import csv_cells
from limette.explanation.weight_matrix import cells_of
from limette.render import chart, formats, html, wording
from limette.render.formats import column_format, short, visible
from limette.render.layouts import layout_of
from limette.render.model import overview
from limette.render.model.lines import Lines, decision, outcome
from limette.render.model.report import rendered, stylesheet

SUFFIXES = (".html", ".csv")
_COLUMNS, _ROWS, _SHIFTS = 25, 25, 8
_PRINTED, _NAMED = 10, 3
# Of the largest mean weight. An instance that changed by less is the same, to rounding.
_UNCHANGED = 1e-6


class Column(NamedTuple):
    """A row of `Comparison.to_frame`."""

    name: str
    before: float
    after: float
    change: float
    low: float
    high: float
    clear: bool


class Row(NamedTuple):
    """An instance that both sets have."""

    id: str
    before: Explanation
    after: Explanation
    change: float
    shifts: list[Shift]


class _View:
    """What the page and the text both say."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison, before = comparison, comparison.before
        table = (column.tolist() for column in comparison._table().values())
        self.columns = [own for own in map(Column, *table) if own.before or own.after]
        self.noun = overview.ranked_noun(before[0])
        self.words = wording.vocabulary(before[0])
        self.largest = max((max(own.before, own.after) for own in self.columns), default=0.0)
        self.is_paired = comparison.paired == len(before) == len(comparison.after)

    def figures(self, column: Column) -> tuple[str, str, str, str]:
        """Before, after, their difference as printed, and its interval."""
        scale = [max(abs(self.columns[0].change), self.largest / 100)]
        plain, signed = column_format(scale, signed=False), signed_format(scale)
        before, after = plain(column.before), plain(column.after)
        change = float(after.replace(",", "")) - float(before.replace(",", ""))
        if math.isinf(column.high):
            return before, after, signed(change), "unknown"
        return before, after, signed(change), f"{signed(column.low)} to {signed(column.high)}"

    def count_of(self, count: int) -> str:
        return overview.count_of(count, self.comparison.before)

    def quantity(self) -> str:
        return overview.quantity(self.comparison.before)

    def headline(self) -> list[tuple[str, bool]]:
        """Its phrases, and whether each is a name."""
        sizes = [self.count_of(len(own)) for own in (self.comparison.before, self.comparison.after)]
        opening = (
            f"On the same {sizes[0]}"
            if self.is_paired
            else f"From a first group of {sizes[0]} to a second of {sizes[1]}"
        )
        phrases = [(f"{opening}, ", False)]
        clear = [own for own in self.columns if own.clear]
        for verb, sign in (("gained", 1), ("lost", -1)):
            names = [own.name for own in clear if sign * own.change > 0]
            if names:
                phrases += [(", and ", False)] * (len(phrases) > 1) + self._listed(names)
                phrases.append((f" {verb} influence", False))
        if not clear:
            phrases.append((f"no {self.noun} clearly gained or lost influence", False))
        if self.decisions:
            phrases.append((f". The prediction changed for {self.count_of(self.decisions)}", False))
        return [*phrases, (".", False)]

    @cached_property
    def decisions(self) -> int | None:
        """How many of the instances in both are decided otherwise, if that can be told."""
        comparison = self.comparison
        if not comparison.paired or not decision(comparison.before[0]):
            return None
        if comparison.before[0].outputs.keys() != comparison.after[0].outputs.keys():
            return None
        sides = zip((comparison.before, comparison.after), comparison._pairs, strict=True)
        both = (map(decision, many._take(places.tolist())) for many, places in sides)
        return sum(map(str.__ne__, *both))

    def rows(self, count: int) -> list[Row]:
        """Those that changed most."""
        comparison, rows = self.comparison, []
        is_named_after = comparison.before._ids is None and comparison.after._ids is not None
        lines = Lines(comparison.after if is_named_after else comparison.before)
        for own in comparison._changed(count):
            if own.change > _UNCHANGED * self.largest:
                both = comparison.before[own.before], comparison.after[own.after]
                name = lines.id_at(own.after if is_named_after else own.before)
                rows.append(Row(name, *both, own.change, comparison._shifts(own, _SHIFTS)))
        return rows

    def _listed(self, names: Sequence[str]) -> list[tuple[str, bool]]:
        marks = "“{}”" if self.comparison.before[0].instance.naming == "quoted" else "{}"
        each = [(marks.format(short(name, 60)), True) for name in names[:_NAMED]]
        if more := len(names) - _NAMED if names[_NAMED:] else 0:
            each.append((formats.counted(more, "other"), False))
        joints = ["", *[", "] * (len(each) - 2), " and "]
        return [
            own for joint, name in zip(joints, each, strict=False) for own in ((joint, False), name)
        ]


def to_html(comparison: Comparison, names: tuple[str, str] | None = None) -> str:
    """A whole document. `names` say what came before and after."""
    view = _View(comparison)
    body = Markup("<style>{}</style><main>{}</main>").format(stylesheet(), _card(view, "h1", names))
    return html.page("".join(text for text, _ in view.headline()), body)


def to_embedded_html(comparison: Comparison) -> str:
    """The same with its styles, to stand inside another page such as a notebook."""
    styles = html.stylesheet(()) + stylesheet()
    return str(Markup("<style>{}</style>{}").format(styles, _card(_View(comparison), "p", None)))


def to_text(comparison: Comparison) -> str:
    """The headline, and the columns and instances that changed most."""
    view = _View(comparison)
    lines = ["".join(text for text, _ in view.headline())]
    lines += [f"Warning: {visible(warning)}" for warning in comparison.warnings]
    lines += ["", f"Mean absolute weight, in {view.quantity()}; * marks a clear change"]
    lines.append(f"{'before':>10}{'after':>10}{'change':>10}   95% interval")
    for own in view.columns[:_PRINTED]:
        *numbers, interval = view.figures(own)
        figures = "".join(f"{number:>10}" for number in numbers)
        lines.append(f"{figures}{' *'[own.clear]}  {interval:<20}  {short(own.name)}")
    if rows := view.rows(_PRINTED // 2):
        lines += ["", f"Changed most, of {view.count_of(comparison.paired)} in both"]
    for row in rows:
        shift = row.shifts[0]
        weight = signed_format([shift.before, shift.after])
        lines.append(
            f"{row.id:>10}  {outcome(row.before)} to {outcome(row.after)}: the weight of "
            f"{short(shift.name, 40)} went from {weight(shift.before)} to {weight(shift.after)}"
        )
    return "\n".join(lines)


def save(comparison: Comparison, path: FilePath, names: tuple[str, str] | None = None) -> None:
    """See `Comparison.save`."""
    suffix = check_suffix(path, SUFFIXES)
    with replacing(path) as file:
        if suffix == ".html":
            file.write(to_html(comparison, names).encode())
            return
        table, text = comparison._table(), io.StringIO()
        csv.writer(text).writerows([table, *zip(*map(csv_cells, table.values()), strict=True)])
        file.write(text.getvalue().encode("utf-8-sig"))


def signed_format(scale: Iterable[float]) -> Callable[[float], str]:
    """As `column_format`, with no sign on what rounds to zero."""
    signed = column_format(scale)
    return lambda value: signed(value if float(signed(value).replace(",", "")) else 0)


def _card(view: _View, heading: str, names: tuple[str, str] | None) -> Markup:
    shown = view.columns[:_COLUMNS]
    return rendered(
        "model/comparison.html",
        view=view,
        heading=heading,
        names=names,
        language=overview.language(view.comparison.before),
        shown=shown,
        rows=view.rows(_ROWS),
        outcome=outcome,
        signed_format=signed_format,
        cells_of=cells_of,
        layout_of=layout_of,
        axis=chart.axis_over([0.0, *(end for c in shown for end in (c.change, c.low, c.high))]),
    )
