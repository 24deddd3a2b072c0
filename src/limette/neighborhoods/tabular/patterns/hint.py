"""A glance for the plainest patterns, so that a warning can lead to the search.

It costs little beside making the table, as two values can only mark the same rows if they have the
same count, and the counts are known.
"""

from collections import defaultdict
from collections.abc import Iterator, Set

import numpy as np

from limette.explanation.groups import SuggestedGroups
from limette.neighborhoods.tabular.dense import DenseTable

_LEAST_ROWS, _LEAST_OF_ROWS = 30, 0.02
_LARGE_SHARE = 0.25
_NAMED = 2

_Found = Iterator[tuple[tuple[int, ...], float]]


def warning_on_patterns(table: DenseTable, still: Set[int]) -> str | None:
    """If many mixed rows break one. `still` has the columns that are not drawn."""
    features = [place for place, members in enumerate(table.members) if members[0] not in still]
    found = sorted([*_matches(table, features), *_one_hot(table, features)], key=lambda x: -x[1])
    # Patterns that share a column are far from independent, so one of them counts.
    counted: dict[tuple[int, ...], float] = {}
    seen: set[int] = set()
    for own, share in found:
        if seen.isdisjoint(own):
            counted[own] = share
            seen.update(own)
    if 1 - np.prod([1 - share for share in counted.values()]) < _LARGE_SHARE:
        return None
    names = table.features.names
    examples = [f"{names[own[0]]!r} with {names[own[1]]!r}" for own in list(counted)[:_NAMED]]
    return (
        f"Some columns only occur in certain combinations, such as {', or '.join(examples)}. Each "
        "is varied on its own, so the weights rest on many rows that cannot exist. Try "
        'groups="auto", which moves them together.'
    )


def warning_on_left_out(found: SuggestedGroups) -> str | None:
    """If many mixed rows still break a firm pattern."""
    for own in found.left_out:
        if own.share >= _LARGE_SHARE and own.kind not in ("exclusion", "order"):
            return f"{own.sentence} Many samples break this, since {own.left_out}."
    return None


def _matches(table: DenseTable, features: list[int]) -> _Found:
    """Features with values that mark the same rows, and the share of mixed rows that differ."""
    rows = len(table.rows[0])
    least = max(_LEAST_ROWS, _LEAST_OF_ROWS * rows)
    by_count: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for feature in features:
        counts = table.features.scales[feature].marginal.counts
        for level in np.flatnonzero(counts >= least).tolist():
            if counts[level] <= rows - least:
                by_count[int(counts[level])].append((feature, level))
    rivals: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for count, values in by_count.items():
        for feature, level in values if values[0][0] != values[-1][0] else ():
            rivals[feature].append((level, count))
    if not rivals:
        return
    # Sums of whole numbers are exact, and equal only for the same rows.
    weights = np.random.default_rng(0).integers(2**52 // rows, size=rows).astype(np.float64)
    by_rows: dict[tuple[int, float], list[int]] = defaultdict(list)
    for feature, levels in sorted(rivals.items()):
        sums = np.bincount(table.rows[feature], weights)
        for level, count in levels:
            by_rows[count, sums[level]].append(feature)
    shares: dict[tuple[int, ...], list[float]] = defaultdict(list)
    for (count, _), own in by_rows.items():
        if len(own) > 1:
            shares[tuple(own)].append(count / rows)
    for together, parts in shares.items():
        yield together, 1 - sum(part ** len(together) for part in (*parts, 1 - sum(parts)))


def _one_hot(table: DenseTable, features: list[int]) -> _Found:
    """Runs of flags that never meet, and the share of mixed rows in which some would."""
    rows, run = len(table.rows[0]), list[int]()
    covered = np.zeros(rows, np.bool_)
    for feature in (*features, None):
        is_flag = feature is not None and len(table.features.scales[feature].marginal.counts) == 2
        on = table.rows[feature] > 0 if feature is not None and is_flag else None
        if run and (on is None or (covered & on).any()):
            shares = np.array([table.features.scales[j].marginal.counts[1] / rows for j in run])
            none = np.prod(1 - shares)
            broken = 1 - none * (shares / (1 - shares)).sum() - (0 if covered.all() else none)
            if len(run) > 1 and broken * rows >= _LEAST_ROWS:
                yield tuple(run), float(broken)
            run, covered[:] = [], False
        if feature is not None and on is not None:
            run.append(feature)
            covered |= on
