"""What the model report and its plot show of many explanations, as plain numbers and sentences."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from limette.explanation.concepts import Concepts
from limette.explanation.many import Explanations
from limette.explanation.packed import attribution_values_of, subset
from limette.explanation.result import Explanation, Label
from limette.render import chart, wording
from limette.render.formats import counted, short
from limette.render.layout import Breakdown
from limette.render.layouts import layout_of

_FIDELITY_BANDS = 20
_MAX_NEW_CONCEPTS = 3
_MAX_REASONS = 5
_MAX_POSITIONS = 10


class Spread(NamedTuple):
    """The 5th, 25th, 50th, 75th and 95th percentiles of some weights."""

    low: float
    lower: float
    median: float
    upper: float
    high: float


@dataclass(frozen=True, slots=True)
class Line:
    """One feature, with the share of the explanations that show it, and its weights in those."""

    name: str
    importance: float
    share: float
    spread: Spread


@dataclass(frozen=True, slots=True)
class Panel:
    """The most important features of some explanations.

    Attributes:
        lines: Those features.
        features: How many there are in all.
        explanations: How many explanations there are.
        example: One of them, where all have the same target. Only then do signs compare.
    """

    lines: list[Line]
    features: int
    explanations: int
    example: Explanation | None

    @property
    def axis(self) -> chart.Axis:
        """A range that holds zero and every spread."""
        return chart.axis_over([0.0, *(end for line in self.lines for end in line.spread)])


@dataclass(frozen=True, slots=True)
class Gain:
    """What a pick adds: the share of all importance covered before and after, and by what."""

    position: int
    before: float
    after: float
    concepts: list[str]


def whole_of(explanations: Explanations) -> Explanations:
    """The explanations that picks were picked from, and otherwise these themselves."""
    return explanations._picked_from[0] if explanations._picked_from else explanations


def count_of(count: int, explanations: Explanations) -> str:
    """So many of their instances: `3 rows`."""
    words = wording.vocabulary(explanations[0])
    return counted(count, words.instance, words.instances)


def are_comparable(explanations: Explanations) -> bool:
    """Whether they have features in common, and so an overall importance and picks."""
    concepts = attribution_values_of(explanations._items, "concept")
    return bool(explanations) and None not in concepts


def by_target(explanations: Explanations) -> list[Sequence[Explanation]]:
    """The explanations of each target, the most common first."""
    groups: dict[Label, list[int]] = defaultdict(list)
    for place, target in enumerate(explanations._values("target")):
        groups[target].append(place)
    ordered = sorted(groups.values(), key=len, reverse=True)
    return [subset(explanations._items, places) for places in ordered]


def panels(
    explanations: Explanations, *, lines: int, targets: int, lines_per_target: int
) -> tuple[Panel, list[Panel], int]:
    """The panel of them all; where targets differ, those of the most common; how many are left."""
    groups = by_target(explanations)
    if len(groups) == 1:
        return _panel(explanations._concepts, lines, explanations[0]), [], 0
    overall = _panel(explanations._concepts, (lines + lines_per_target) // 2, None)
    each = [_panel(Concepts.of(group), lines_per_target, group[0]) for group in groups[:targets]]
    return overall, each, len(groups) - len(each)


def _panel(concepts: Concepts, count: int, example: Explanation | None) -> Panel:
    lines = []
    for column in np.flatnonzero(concepts.importance[:count]).tolist():
        entries = concepts.columns == column
        share = len(np.unique(concepts.rows[entries])) / concepts.explanations
        spread = Spread(*np.percentile(concepts.weights[entries], [5, 25, 50, 75, 95]).tolist())
        lines.append(Line(concepts.names[column], concepts.importance.item(column), share, spread))
    features = int(np.count_nonzero(concepts.importance))
    return Panel(lines, features, concepts.explanations, example)


def breakdowns(explanations: Explanations) -> list[Breakdown]:
    """Those of their kind of data."""
    return layout_of(explanations[0]).breakdowns(explanations)


def gains(explanations: Explanations, places: Sequence[int]) -> list[Gain]:
    """The coverage after each of the picks at these places."""
    concepts = explanations._concepts
    total = float(concepts.importance.sum()) or 1.0
    covered = np.zeros(len(concepts.names), bool)
    found, before = [], 0.0
    for place in places:
        columns = concepts.covered_by(place)
        new = columns[~covered[columns]]
        covered[new] = True
        after = before + float(concepts.importance[new].sum()) / total
        names = [concepts.names[column] for column in new[:_MAX_NEW_CONCEPTS].tolist()]
        found.append(Gain(explanations.indices[place], before, after, names))
        before = after
    return found


def fidelities(explanations: Explanations) -> np.ndarray:
    """Each one's fidelity; NaN where there is none."""
    return np.array(list(explanations._values("fidelity")), float)


def fidelity_bands(explanations: Explanations) -> list[int]:
    """How many fidelities lie in each of equal bands from 0 to 1. The first takes those below."""
    values = fidelities(explanations)
    bands = np.clip(values[~np.isnan(values)] * _FIDELITY_BANDS, 0, _FIDELITY_BANDS - 1)
    counts: list[int] = np.bincount(bands.astype(int), minlength=_FIDELITY_BANDS).tolist()
    return counts


def common_warnings(explanations: Explanations) -> list[tuple[str, int]]:
    """An example of each kind of warning, and how often the kind occurs, the most common first."""
    examples: dict[str, str] = {}
    counts: Counter[str] = Counter()
    warnings = Counter(w for own in explanations._values("warnings") for w in own)
    for warning, count in warnings.items():
        # Warnings of one kind begin alike, and then quote their own numbers.
        kind = " ".join(re.findall("[A-Za-z]+", warning)[:3])
        counts[examples.setdefault(kind, warning)] += count
    return counts.most_common()


def skip_lines(explanations: Explanations) -> list[str]:
    """A line for each of the commonest reasons for a skip, with the first of its positions."""
    by_reason: dict[str, list[int]] = defaultdict(list)
    for position, reason in explanations.skipped.items():
        by_reason[" ".join(reason.split())].append(position)
    groups = sorted(by_reason.items(), key=lambda group: -len(group[1]))
    lines = [f"{_positions(group)}: {short(why, 300)}" for why, group in groups[:_MAX_REASONS]]
    if others := sorted(position for _, group in groups[_MAX_REASONS:] for position in group):
        lines.append(f"{_positions(others)}: other reasons, which `skipped` and .jsonl files hold.")
    return lines


def _positions(positions: Sequence[int]) -> str:
    listed = ", ".join(map(str, positions[:_MAX_POSITIONS]))
    more = len(positions) - _MAX_POSITIONS
    noun = "Instance" if len(positions) == 1 else "Instances"
    return f"{noun} {listed}" + (f" and {more:,} more" if more > 0 else "")


def exact_note(explanations: Explanations) -> str:
    """How many have exact weights, if any have."""
    exact = sum(explanations._values("exact"))
    if not exact:
        return ""
    whose = "" if exact == len(explanations) else f" of {count_of(exact, explanations)}"
    return f"The weights{whose} are exact, with no sampling error."


def importance_note(panel: Panel, example: Explanation) -> str:
    """What importance is, and what the panel leaves out."""
    note = "Importance is the square root of the sum of a feature's absolute weights, over the "
    note += "explanations that show it."
    if wording.is_shapley(example):
        note += " The weights are Shapley values."
    words = wording.vocabulary(example)
    note = f"{note} {words.concepts}".strip()
    if panel.features > len(panel.lines):
        features = counted(panel.features, words.feature)
        note += f" These are the top {len(panel.lines)} of {features}; importance() gives them all."
    return note


BREAKDOWN_NOTE = "share of the absolute weights shown"
SPREAD_NOTE = (
    "A box holds the middle half of a feature's weights, with a mark at their median; "
    "its whiskers hold nine in ten."
)
