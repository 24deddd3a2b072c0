"""Every explanation of a report as compact data, from which its script makes the list."""

import base64
import json
import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from limette.explanation.result import Explanation
from limette.render import chart, html, wording
from limette.render.cautions import split_warning
from limette.render.formats import short, visible
from limette.render.language import language_within
from limette.render.layouts import layout_of
from limette.render.model import overview
from limette.render.model.lines import Lines

_LONGEST_WARNING = 400


class Detail(NamedTuple):
    """How many weights a short view holds, how many characters of a text, and whether its notes."""

    weights: int
    characters: int
    has_notes: bool


# The first that lets every row fit is taken.
_DETAILS = (
    Detail(10, 600, True),
    Detail(10, 200, True),
    Detail(5, 80, True),
    Detail(3, 0, False),
)


@dataclass(frozen=True, slots=True)
class Listing:
    """What the list holds.

    Attributes:
        data: JSON that is safe within a script element.
        rows: How many explanations it has, from the first on.
        views: How many of those open to their whole view. The others have a short one.
        detail: Of the short views.
    """

    data: Markup
    rows: int
    views: int
    detail: Detail

    @classmethod
    def of(cls, lines: Lines, most_rows: int, most_views: int, size: int) -> "Listing":
        """As much as fits in so many bytes. Every row comes first, and whole views last."""
        many = lines.many[:most_rows]
        language = overview.language(many)
        rows = [_row(lines, place, explanation, language) for place, explanation in enumerate(many)]
        ids = [row.pop("id") for row in rows]
        for count, detail in _ever_less(len(rows)):
            packed = _packed([_trimmed(row, detail) for row in rows[:count]])
            # Ids stay as they are, so that a search of the file itself finds them too.
            data: dict[str, Any] = {"ids": ids[:count], "rows": packed, "views": {}}
            if (left := size - len(htmlsafe_json_dumps(data))) >= 0:
                break
        for place in overview.by_fidelity(many[:count])[:most_views].tolist():
            view = _packed(html.fragment(many[place]))
            if (left := left - len(view) - len(f'"{place}": "", ')) < 0:
                break
            data["views"][place] = view
        return cls(htmlsafe_json_dumps(data), count, len(data["views"]), detail)


def _ever_less(count: int) -> Iterator[tuple[int, Detail]]:
    for detail in _DETAILS:
        yield count, detail
    while count:
        count = count * 3 // 4
        yield count, _DETAILS[-1]


def _packed(data: object) -> str:
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode(errors="backslashreplace"))).decode()


def _row(
    lines: Lines, place: int, explanation: Explanation, language: str | None
) -> dict[str, Any]:
    line, layout = lines.at(place, explanation), layout_of(explanation)
    bars = chart.bars(explanation)[: _DETAILS[0].weights]
    text = " · ".join(f"{name}: {own}" for name, own in layout.preamble()) or _text(explanation)
    # Its leading features are the first of its weights.
    row = {name: value for name, value in line._asdict().items() if name != "leading"}
    return row | {
        "order": [_sortable(explanation.prediction), _sortable(explanation.fidelity)],
        "weights": [
            [wording.bar_name(bar.item), int(np.sign(bar.item.weight)), bar.weight, bar.margin]
            for bar in bars
        ],
        "unlisted": explanation.feature_count - sum(not bar.is_pair for bar in bars),
        "quantity": layout.quantity(),
        "headline": layout.headline_text(),
        "warnings": [
            short(split_warning(own)[0], _LONGEST_WARNING) for own in explanation.warnings
        ],
        "settled": explanation.converged,
        "text": visible(text),
        "language": language_within(
            " ".join([text, *(bar.item.description for bar in bars)]), language
        ),
    }


def _trimmed(row: dict[str, Any], detail: Detail) -> dict[str, Any]:
    text, cut = row["text"], row["weights"][detail.weights :]
    if len(text) > detail.characters:
        text = f"{text[: detail.characters]}…" if detail.characters else ""
    less = {"weights": row["weights"][: detail.weights], "unlisted": row["unlisted"] + len(cut)}
    return (
        row | less | {"text": text} | ({} if detail.has_notes else {"headline": "", "warnings": []})
    )


def _text(explanation: Explanation) -> str:
    """The start of its texts, by which a reader knows it."""
    texts = (getattr(part.content, "text", "") for part in explanation.instance.parts)
    most = _DETAILS[0].characters
    return " · ".join(" ".join(text[: 4 * most].split()) for text in texts if text)[: most + 1]


def _sortable(number: float | None) -> float | None:
    return float(f"{number:.6g}") if number is not None and math.isfinite(number) else None
