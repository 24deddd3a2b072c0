"""From patterns to groups, of a size that still tells which column matters."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import final, get_args

import numpy as np

from limette.neighborhoods.tabular.patterns.pattern import LEAST_SHARE, Pattern, PatternKind
from limette.neighborhoods.tabular.patterns.variable import Variable

# Counted in variables, so that a one-hot block is one. Between the two, it is half of the table.
_SMALL_GROUP, _LARGE_GROUP = 4, 12
_BLANK_ROWS = 0.05
_MOST_PATTERNS = 12


@final
@dataclass(eq=False)
class Cluster:
    """Variables that patterns have joined, with those of the surest pattern first."""

    variables: list[Variable]
    patterns: list[Pattern] = field(default_factory=list)


def join(
    variables: Sequence[Variable], patterns: Iterable[Pattern]
) -> tuple[list[Cluster], list[Pattern]]:
    """A cluster for every variable, and the patterns that would have made one too large."""
    clusters = {variable: Cluster([variable]) for variable in variables}
    half, refused = len(variables) // 2, list[Pattern]()
    ranked = sorted(patterns, key=_rank)
    for pattern in ranked:
        touched = list(dict.fromkeys(clusters[variable] for variable in pattern.variables))
        known = sorted((p for cluster in touched for p in cluster.patterns), key=_rank)
        if len(touched) == 1 and _repeats(pattern, known):
            continue
        size = sum(len(cluster.variables) for cluster in touched)
        # One pattern cannot be had in part, so it may be larger than a chain of them.
        is_single = size == len(pattern.variables)
        limit = max(_LARGE_GROUP, half) if is_single else np.clip(half, _SMALL_GROUP, _LARGE_GROUP)
        if len(touched) > 1 and (size > limit or _is_of_blank_rows(pattern, len(variables))):
            refused.append(pattern)
            continue
        known.append(pattern)
        joined = Cluster(list(dict.fromkeys(v for p in known for v in p.variables)), known)
        clusters |= dict.fromkeys(joined.variables, joined)
    return list(dict.fromkeys(clusters.values())), refused


def _rank(pattern: Pattern) -> tuple[int, int, float]:
    kind = get_args(PatternKind).index(pattern.kind)
    size = len(pattern.variables) if pattern.kind in ("many-to-one", "shared absence") else 0
    return kind, -size, -pattern.share


def _repeats(pattern: Pattern, known: Sequence[Pattern]) -> bool:
    """Whether it adds nothing to the evidence: hardly a draw breaks it and no known one."""
    if len(known) >= _MOST_PATTERNS:
        return True
    # Totals are broken by nearly every draw, and would hide each other.
    if pattern.kind in ("sum", "product"):
        known = [other for other in known if pattern.columns <= other.columns]
    new = pattern.broken_draws()
    for other in known:
        new = new & ~other.broken_draws()
    return bool(new.mean() < LEAST_SHARE)


def _is_of_blank_rows(pattern: Pattern, variables: int) -> bool:
    """A few rows that lack nearly everything do not make the whole table one thing."""
    if pattern.kind != "shared absence" or len(pattern.variables) <= max(variables / 2, 3):
        return False
    gaps = [v.counts[v.missing] / len(v.distinct) for v in pattern.variables if v.missing >= 0]
    is_all = len(pattern.variables) == variables
    return len(gaps) == len(pattern.variables) and (is_all or min(gaps) < _BLANK_ROWS)
