"""What the model report and its plot show of many explanations, as plain numbers and sentences."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from limette.explanation.concepts import Concepts
from limette.explanation.ids import id_text
from limette.explanation.many import Explanations
from limette.explanation.packed import attribution_values_of
from limette.explanation.result import Explanation, Label
from limette.render import chart, wording
from limette.render.formats import counted, short
from limette.render.language import language_within
from limette.render.layout import Breakdown
from limette.render.layouts import layout_of

_FIDELITY_BANDS = 20
_MAX_NEW_CONCEPTS = 3
_MAX_REASONS = 5
_MAX_IDS = 10
_LANGUAGE_SAMPLE = 40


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

    place: int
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


def ranked_noun(example: Explanation) -> str:
    """What a summary ranks: columns, where a row has nothing else."""
    return "column" if example.instance.kind == "table" else wording.vocabulary(example).feature


def quantity(explanations: Explanations) -> str:
    """What all their weights are in."""
    first, other = (layout_of(own).quantity() for own in _of_two_targets(explanations))
    return first if first == other else f"{explanations[0].unit} of the label explained"


def language(explanations: Explanations) -> str | None:
    """That of their Japanese, Korean or Chinese, by the first few. One word may be in several."""
    first = explanations[:_LANGUAGE_SAMPLE]
    names = (item.description for own in first for item in own.attributions[:_LANGUAGE_SAMPLE])
    return language_within(" ".join([*map(str, explanations[0].outputs), *names]))


def directions(explanations: Explanations) -> tuple[str, str]:
    """The words for a positive and a negative weight, which are true of them all."""
    first, other = map(wording.directions, _of_two_targets(explanations))
    return first if first == other else ("for the label explained", first[1])


def _of_two_targets(explanations: Explanations) -> tuple[Explanation, Explanation]:
    """The first, and one of another target if there is any."""
    first = explanations[0]
    if explanations._has_one_target:
        return first, first
    targets = enumerate(explanations._values("target"))
    return first, explanations[next(place for place, own in targets if own != first.target)]


def by_target(explanations: Explanations) -> list[Explanations]:
    """The explanations of each target, the most common first."""
    groups: dict[Label, list[int]] = defaultdict(list)
    for place, target in enumerate(explanations._values("target")):
        groups[target].append(place)
    ordered = sorted(groups.values(), key=len, reverse=True)
    return [explanations._take(places) for places in ordered] if ordered[1:] else [explanations]


def panels(
    explanations: Explanations,
    groups: Sequence[Explanations] = (),
    *,
    lines: int,
    targets: int,
    lines_per_target: int,
) -> tuple[Panel, list[Panel], int]:
    """The panel of them all; where targets differ, those of the most common; how many are left.

    `groups` is `by_target` of them, if that is at hand.
    """
    groups = groups or by_target(explanations)
    if len(groups) == 1:
        return _panel(explanations._concepts, lines, explanations[0]), [], 0
    overall = _panel(explanations._concepts, (lines + lines_per_target) // 2, None)
    each = [_panel(group._concepts, lines_per_target, group[0]) for group in groups[:targets]]
    return overall, each, len(groups) - len(each)


def _panel(concepts: Concepts, count: int, example: Explanation | None) -> Panel:
    lines = []
    for column in np.flatnonzero(concepts.importance[:count]).tolist():
        entries = concepts.columns == column
        shown = len(np.unique(concepts.rows[entries])) / concepts.explanations
        spread = Spread(*np.percentile(concepts.weights[entries], [5, 25, 50, 75, 95]).tolist())
        lines.append(Line(concepts.names[column], concepts.importance.item(column), shown, spread))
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
        found.append(Gain(place, before, after, names))
        before = after
    return found


def fidelities(explanations: Explanations) -> np.ndarray:
    """Each one's fidelity; NaN where there is none."""
    return np.array(list(explanations._values("fidelity")), float)


def by_fidelity(explanations: Explanations) -> np.ndarray:
    """Their places, from the lowest. No fidelity sorts first: it too needs a look."""
    return np.argsort(np.nan_to_num(fidelities(explanations), nan=-np.inf), kind="stable")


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
    """A line for each of the commonest reasons for a skip, with the first of its instances."""
    by_reason: dict[str, list[str]] = defaultdict(list)
    for position, reason in explanations.skipped.items():
        own = explanations._skipped_ids.get(position, position)
        by_reason[" ".join(reason.split())].append(short(id_text(own), 60))
    groups = sorted(by_reason.items(), key=lambda group: -len(group[1]))
    lines = [f"{_instances(group)}: {short(why, 300)}" for why, group in groups[:_MAX_REASONS]]
    if others := [own for _, group in groups[_MAX_REASONS:] for own in group]:
        lines.append(f"{_instances(others)}: other reasons, which `skipped` and .jsonl files hold.")
    return lines


def _instances(ids: Sequence[str]) -> str:
    listed = ", ".join(ids[:_MAX_IDS])
    more = len(ids) - _MAX_IDS
    noun = "Instance" if len(ids) == 1 else "Instances"
    return f"{noun} {listed}" + (f" and {more:,} more" if more > 0 else "")


def share(part: float) -> str:
    """A whole percentage, with no rounding to none or to all."""
    if 0 < part < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= part < 1 - 1e-9 else f"{part:.0%}"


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
        note += f" These are the top {len(panel.lines)} of {features}."
    return note


BREAKDOWN_NOTE = "share of the absolute weights shown"
SPREAD_NOTE = (
    "A box holds the middle half of a feature's weights, with a mark at their median; "
    "its whiskers hold nine in ten."
)
