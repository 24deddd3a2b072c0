"""The model report: its summary and picks are whole without a script, and its list needs one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from limette.explanation.many import Explanations
from limette.render import formats, html, wording
from limette.render.layouts import layout_of
from limette.render.model import dependence, dots, overview
from limette.render.model.lines import Line, Lines
from limette.render.model.listing import Listing
from limette.render.model.ranking import Ranking
from limette.render.model.values import RAMP

_DEFAULT_PICKS = 5
_MAX_GAINS = 10
_MAX_WARNINGS = 3
# For what stands around the summary and the list's data.
_FRAME_BYTES = 60_000


@dataclass(frozen=True, slots=True)
class _Room:
    """How much a report may hold.

    Attributes:
        size: Bytes in all.
        rows: In the list.
        views: Whole views among those.
        picks: Whole views outside the list.
        columns: In the ranking of all the explanations, folded or not.
        targets: Labels that have a ranking of their own.
        dots: In the plots of a column that is not folded away.
    """

    size: int
    rows: int
    views: int
    picks: int
    columns: int
    targets: int
    dots: int


_PAGE_ROOM = _Room(5_000_000, rows=10_000, views=500, picks=200, columns=100, targets=6, dots=1000)
# A notebook keeps every output in its own file.
_NOTEBOOK_ROOM = _Room(900_000, rows=1000, views=30, picks=30, columns=30, targets=3, dots=300)


class _Entry(NamedTuple):
    line: Line
    view: Markup


def to_html(explanations: Explanations) -> str:
    """A whole document."""
    count = formats.counted(len(overview.whole_of(explanations)), "explanation")
    report = _report(explanations, _PAGE_ROOM, is_page=True)
    return page(f"Model report: {count}", report, _styles(explanations), _scripts())


def to_embedded_html(explanations: Explanations) -> str:
    """A shorter report with its styles, to stand inside another page such as a notebook."""
    report = _report(explanations, _NOTEBOOK_ROOM, is_page=False)
    return embedded(report, _styles(explanations), _scripts())


def page(
    title: str, body: Markup, styles: tuple[str, ...] = (), scripts: Sequence[Markup] = ()
) -> str:
    """As `html.page`, around a report or a comparison."""
    main = Markup("<style>{}</style>{}").format(_stylesheet(), html.as_main(body))
    return html.page(title, main, styles, scripts)


def embedded(body: Markup, styles: tuple[str, ...] = (), scripts: Sequence[Markup] = ()) -> str:
    """A report or a comparison with all that it needs inside another page."""
    sheets = html.stylesheet(styles) + _stylesheet()
    tags = Markup().join(map(Markup("<script>{}</script>").format, scripts))
    return str(Markup("<style>{}</style>{}{}").format(sheets, body, tags))


@cache
def _stylesheet() -> Markup:
    """Of a report, and of a comparison. It needs the colours of an explanation's."""
    names = "model/frame.css", "model/report.css", "model/comparison.css"
    sheets = map(html.environment().get_template, names)
    css = "".join(sheet.render(ramp=RAMP) for sheet in sheets)
    # As in the single view: an id's specificity, so that a notebook's own rules lose to ours.
    return Markup(css.replace("&", ".limette-report:not(#_)"))


def _styles(explanations: Explanations) -> tuple[str, ...]:
    return layout_of(explanations[0]).styles if explanations else ()


@cache
def _scripts() -> tuple[Markup, Markup]:
    return html.script(), Markup(html.environment().get_template("model/list.js").render())


def _report(explanations: Explanations, room: _Room, *, is_page: bool) -> Markup:
    whole = overview.whole_of(explanations)
    heading = "h1" if is_page else "p"
    if not whole:
        return rendered("model/report.html", heading=heading, summary=None)
    lines = Lines(whole)
    shared = {
        "whole": whole,
        "lines": lines,
        "words": wording.vocabulary(whole[0]),
        "count_of": lambda count: overview.count_of(count, whole),
        "heading": heading,
        "language": overview.language(whole),
    }
    by_fidelity = overview.by_fidelity(whole)
    if overview.are_comparable(whole):
        picked = explanations._picked_from
        places = list(picked[1] if picked else whole._concepts.pick(_DEFAULT_PICKS))
        shared |= _rankings(whole, room) | {"gains": overview.gains(whole, places)}
    else:
        steps = np.linspace(0, len(whole) - 1, _DEFAULT_PICKS).astype(int)
        places = by_fidelity[np.unique(steps)].tolist()
        shared |= {"ranking": None, "gains": []}
    unknown = np.count_nonzero(np.isnan(overview.fidelities(whole)))
    summary = rendered(
        "model/summary.html",
        median=whole[by_fidelity.item((unknown + len(whole) - 1) // 2)],
        bands=overview.fidelity_bands(whole),
        settled=sum(whole._values("converged")),
        exact=sum(whole._values("exact")),
        warned=sum(map(bool, whole._values("warnings"))),
        warnings=overview.common_warnings(whole)[:_MAX_WARNINGS],
        max_gains=_MAX_GAINS,
        **shared,
    )
    left = room.size - _FRAME_BYTES - len(summary.encode())
    picks = _entries(lines, places[: room.picks], left // 4)
    left -= sum(len(entry.view.encode()) + len(str(entry.line).encode()) + 500 for entry in picks)
    listing = Listing.of(lines, room.rows, room.views, left)
    return rendered("model/report.html", summary=summary, picks=picks, listing=listing, **shared)


def _rankings(whole: Explanations, room: _Room) -> dict[str, Any]:
    groups = overview.by_target(whole)
    # One explanation is no summary of its label.
    own = [group for group in groups if len(group) > 1][: room.targets] if groups[1:] else []
    overall, each, unshown = overview.panels(
        whole, groups, lines=20, targets=10, lines_per_target=8
    )
    return {
        "ranking": Ranking.of(whole, room.columns),
        "rankings": [Ranking.of(group, 6) for group in own],
        "unranked_targets": len(groups) - len(own) if groups[1:] else 0,
        "most_dots": room.dots,
        "overall": overall,
        "by_target": each,
        "unshown_targets": unshown,
    }


def rendered(template: str, **values: Any) -> Markup:
    """One of the templates of a whole model."""
    modules = {
        "dependence": dependence,
        "dots": dots,
        "formats": formats,
        "overview": overview,
        "wording": wording,
    }
    loaded = html.environment().get_template(template)
    return Markup(loaded.render(share=overview.share, **modules, **values))


def _entries(lines: Lines, places: Iterable[int], size: int) -> list[_Entry]:
    """Those at the first of the places, as many as fit in so many bytes."""
    entries: list[_Entry] = []
    for place in places:
        explanation = lines.many[place]
        view = html.fragment(explanation)
        size -= len(view.encode())
        if size < 0 and entries:
            break
        entries.append(_Entry(lines.at(place, explanation), view))
    return entries
