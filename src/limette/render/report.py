"""The model report: many explanations as HTML that needs no script, no network and no ids."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from markupsafe import Markup

from limette.explanation.many import Explanations
from limette.explanation.result import Explanation
from limette.render import formats, html, overview, wording
from limette.render.layouts import layout_of

_DEFAULT_PICKS = 5
_MAX_GAINS = 10
_MAX_WARNINGS = 3


@dataclass(frozen=True, slots=True)
class _Room:
    """How many explanations a list may hold, and how many bytes the lists may take together."""

    entries: int
    size: int


_PAGE_ROOM = _Room(200, 4_000_000)
# A notebook keeps every output in its own file.
_NOTEBOOK_ROOM = _Room(30, 600_000)


@dataclass(frozen=True, slots=True)
class _Entry:
    """An explanation in a list, with its view, and its rank by fidelity from the lowest."""

    position: int
    explanation: Explanation
    view: Markup
    rank: int


def to_html(explanations: Explanations) -> str:
    """A whole document."""
    count = formats.counted(len(overview.whole_of(explanations)), "explanation")
    body = Markup("<style>{}</style>{}").format(_stylesheet(), _report(explanations, _PAGE_ROOM))
    return html.page(f"Model report: {count}", body, _styles(explanations))


def to_embedded_html(explanations: Explanations) -> str:
    """A shorter report with its styles, to stand inside another page such as a notebook."""
    report = _report(explanations, _NOTEBOOK_ROOM)
    usual = html.stylesheet(_styles(explanations))
    return str(Markup("<style>{}{}</style>{}").format(usual, _stylesheet(), report))


def _styles(explanations: Explanations) -> tuple[str, ...]:
    return layout_of(explanations[0]).styles if explanations else ()


@cache
def _stylesheet() -> Markup:
    css = html.environment().get_template("report.css").render()
    # As in the single view: an id's specificity, so that a notebook's own rules lose to ours.
    return Markup(css.replace("&", ".limette-report:not(#_)"))


def _report(explanations: Explanations, room: _Room) -> Markup:
    whole = overview.whole_of(explanations)
    if not whole:
        return Markup('<div class="limette-report limette-theme">There are no explanations.</div>')
    fidelities = overview.fidelities(whole)
    unknown = np.count_nonzero(np.isnan(fidelities))
    # No fidelity sorts as the lowest: it too needs a look.
    by_fidelity = np.argsort(np.nan_to_num(fidelities, nan=-np.inf), kind="stable")
    ranks = np.argsort(by_fidelity)
    compare = overview.are_comparable(whole)

    def entries(places: Sequence[int]) -> list[_Entry]:
        return _entries(whole, places[: room.entries], ranks, room.size // (2 if compare else 1))

    summary: dict[str, Any] = {"overall": None, "picks": []}
    if compare:
        picked = explanations._picked_from
        places = picked[1] if picked else whole._concepts.pick(_DEFAULT_PICKS)
        overall, each, unshown = overview.panels(whole, lines=20, targets=10, lines_per_target=8)
        summary = {
            "overall": overall,
            "by_target": each,
            "unshown_targets": unshown,
            "gains": overview.gains(whole, places),
            "picks": entries(places),
        }
    listed = entries(by_fidelity[_spread_out(len(whole), room.entries)].tolist())
    template = html.environment().get_template("report.html")
    return Markup(
        template.render(
            whole=whole,
            words=wording.vocabulary(whole[0]),
            count_of=lambda count: overview.count_of(count, whole),
            median=whole[by_fidelity.item((unknown + len(whole) - 1) // 2)],
            bands=overview.fidelity_bands(whole),
            settled=sum(whole._values("converged")),
            exact=sum(whole._values("exact")),
            warned=sum(map(bool, whole._values("warnings"))),
            warnings=overview.common_warnings(whole)[:_MAX_WARNINGS],
            listed=sorted(listed, key=lambda entry: entry.position),
            max_gains=_MAX_GAINS,
            share=_share,
            formats=formats,
            overview=overview,
            wording=wording,
            **summary,
        )
    )


def _entries(
    whole: Explanations, places: Iterable[int], ranks: np.ndarray, size: int
) -> list[_Entry]:
    """Those at the first of the places, as many as fit in so many bytes."""
    entries: list[_Entry] = []
    for place in places:
        view = html.fragment(whole[place])
        size -= len(view.encode())
        if size < 0 and entries:
            break
        entries.append(_Entry(whole.indices[place], whole[place], view, int(ranks[place])))
    return entries


def _spread_out(count: int, most: int) -> list[int]:
    """Ranks to list, in an order that can be cut anywhere: half the lowest, half from all over."""
    chosen = {0: None, count - 1: None}
    # Multiples of the golden ratio fall evenly, however many are taken.
    for step in range(1, most):
        chosen[min(step, count - 1)] = None
        chosen[int(step * (5**0.5 - 1) / 2 % 1 * count)] = None
    return list(chosen)[:most]


def _share(part: float) -> str:
    """A whole percentage, with no rounding to none or to all."""
    if 0 < part < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= part < 1 - 1e-9 else f"{part:.0%}"
