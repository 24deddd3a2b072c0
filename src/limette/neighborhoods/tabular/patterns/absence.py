"""Values that mark the same rows in several columns, as "no garage" does."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from limette.arrays import Bools
from limette.neighborhoods.space import in_brief
from limette.neighborhoods.tabular.patterns.pattern import (
    DIRT,
    FLAG_DIRT,
    Pattern,
    PatternKind,
)
from limette.neighborhoods.tabular.patterns.states import Crosstab, State
from limette.neighborhoods.tabular.patterns.variable import Codes

# Gaps are untidy: a garage is there, and nobody wrote down its year.
_ABSENCE_DIRT = 0.03
_MOST_DIRTY_ROWS = 0.01
_ROWS_OF_FLAGS, _ROWS_OF_VALUES = 10, 50


def shared_states(crosstab: Crosstab, surprise: float) -> Iterator[Pattern]:
    """Each is one state with all that match it, so that small differences cannot add up."""
    states = crosstab.states
    partners = [_partners(crosstab, place, surprise) for place in range(len(states))]
    taken: set[int] = set()

    def rank(place: int) -> tuple[bool, int, bool]:
        state = states[place]
        return not state.is_absent, -len(partners[place]), state.variable.kind != "category"

    for seed in sorted((place for place, own in enumerate(partners) if own), key=rank):
        if seed not in taken and not taken.issuperset(partners[seed]):
            taken.update([seed, *partners[seed]])
            yield _pattern([states[place] for place in (seed, *partners[seed])])


def _partners(crosstab: Crosstab, place: int, surprise: float) -> list[int]:
    """Of each other variable, the state that holds in the same rows, if there is one."""
    state, rows, counts = crosstab.states[place], crosstab.rows, crosstab.counts
    count = counts[place]
    rarer = min(count, rows - count)
    if state.is_rest or rarer * np.log(rows / rarer) < surprise:
        return []
    mismatches = count + counts - 2 * crosstab.together[place]
    by_chance = count + counts - 2 * count * counts / rows
    allowed = np.minimum(_ABSENCE_DIRT * by_chance, _MOST_DIRTY_ROWS * rows)
    close = np.flatnonzero((mismatches <= allowed) & (crosstab.owners != crosstab.owners[place]))
    found: dict[int, int] = {}
    for other in close[mismatches[close].argsort(kind="stable")].tolist():
        partner = crosstab.states[other]
        if rarer < _least_rows(state, partner):
            continue
        if state.variable.is_flag and partner.variable.is_flag:
            dirt = FLAG_DIRT
        else:
            dirt = _ABSENCE_DIRT if state.is_absent and partner.is_absent else DIRT
        if mismatches[other] <= dirt * by_chance[other] and not partner.is_rest:
            found.setdefault(int(crosstab.owners[other]), other)
    return sorted(found.values())


def _least_rows(state: State, partner: State) -> int:
    """The ends of two correlated scales coincide in a few rows, as gaps and words do not."""
    for own in (state, partner):
        if own.is_absent and own.value() not in ("0", "False"):
            return 0
    return _ROWS_OF_FLAGS if state.variable.is_flag or partner.variable.is_flag else _ROWS_OF_VALUES


def _pattern(states: list[State]) -> Pattern:
    def breaks(codes: Sequence[Codes]) -> Bools:
        first, broken = states[0].mask[codes[0]], np.zeros(len(codes[0]), np.bool_)
        for state, own in zip(states[1:], codes[1:], strict=True):
            broken |= state.mask[own] != first
        return broken

    kind: PatternKind = "exclusion"
    if all(state.variable.is_flag for state in states):
        kind = "one-to-one"
    elif any(state.is_absent for state in states):
        kind = "shared absence"
    alike: dict[str, list[str]] = defaultdict(list)
    for state in states[1:]:
        alike[state.value()].append(state.variable.name)
    clauses = [
        f"{in_brief(names)} {'are' if names[1:] else 'is'} {v}" for v, names in alike.items()
    ]
    count = int(states[0].mask[states[0].variable.codes].sum())
    claim = f"{states[0].phrase()} ({count:,} times) exactly where {', and '.join(clauses[:6])}"
    claim += ", and so on" * (len(clauses) > 6)
    return Pattern(kind, tuple(state.variable for state in states), claim, breaks)
