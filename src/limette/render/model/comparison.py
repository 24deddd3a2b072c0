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
from limette.render import chart, formats, wording
from limette.render.formats import column_format, short, visible
from limette.render.layouts import layout_of
from limette.render.model import overview
from limette.render.model.lines import Lines, decision, outcome
from limette.render.model.report import embedded, page, rendered
from limette.render.wording import Phrase, joined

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

    def headline(self) -> list[Phrase]:
        """The opening sentence."""
        sizes = [self.count_of(len(own)) for own in (self.comparison.before, self.comparison.after)]
        opening = (
            f"On the same {sizes[0]}"
            if self.is_paired
            else f"From a first group of {sizes[0]} to a second of {sizes[1]}"
        )
        phrases = [Phrase(f"{opening}, ")]
        clear = [own for own in self.columns if own.clear]
        for verb, sign in (("gained", 1), ("lost", -1)):
            names = [own.name for own in clear if sign * own.change > 0]
            if names:
                phrases += [Phrase(", and ")] * (len(phrases) > 1) + self._listed(names)
                phrases.append(Phrase(f" {verb} influence"))
        if not clear:
            phrases.append(Phrase(f"no {self.noun} clearly gained or lost influence"))
        if self.decisions:
            phrases.append(Phrase(f". The prediction changed for {self.count_of(self.decisions)}"))
        return [*phrases, Phrase(".")]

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
        lines = Lines(comparison._named)
        for own in comparison._changed(count):
            if own.change > _UNCHANGED * self.largest:
                both = comparison.before[own.before], comparison.after[own.after]
                name = lines.id_at(comparison._named_place(own))
                rows.append(Row(name, *both, own.change, comparison._shifts(own, _SHIFTS)))
        return rows

    def _listed(self, names: Sequence[str]) -> list[Phrase]:
        marks = "“{}”" if self.comparison.before[0].instance.naming == "quoted" else "{}"
        each = [Phrase(marks.format(short(name, 60)), "label") for name in names[:_NAMED]]
        if others := names[_NAMED:]:
            each.append(Phrase(formats.counted(len(others), "other")))
        return joined(each)


def to_html(comparison: Comparison, names: tuple[str, str] | None = None) -> str:
    """A whole document. `names` say what came before and after."""
    view = _View(comparison)
    title = "".join(phrase.text for phrase in view.headline())
    return page(title, _card(view, "h1", names))


def to_embedded_html(comparison: Comparison) -> str:
    """The same with its styles, to stand inside another page such as a notebook."""
    return embedded(_card(_View(comparison), "p", None))


def to_text(comparison: Comparison) -> str:
    """The headline, and the columns and instances that changed most."""
    view = _View(comparison)
    lines = ["".join(phrase.text for phrase in view.headline())]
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
