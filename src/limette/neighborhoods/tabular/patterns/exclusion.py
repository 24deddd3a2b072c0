"""Common values that never meet: the structural zeros of a contingency table.

Correlation empties a table's corners too. But it thins the cells next to them, and it leaves no
value tied to a single other one, so a pair must show a cliff and not a slope.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from limette.arrays import Bools, Floats, Ints
from limette.neighborhoods.tabular.patterns.association import is_polychoric, is_quasi_independent
from limette.neighborhoods.tabular.patterns.pattern import LEAST_SHARE, Pattern
from limette.neighborhoods.tabular.patterns.states import Crosstab, State
from limette.neighborhoods.tabular.patterns.variable import Codes

# Rows in a cell, as a share of those that independence would put there.
_EMPTY, _THIN = 0.01, 0.25
# The empty cells should hold so many rows, or in a small or large table such a share of them.
_LEAST_ROWS, _SHARES = 150, (0.01, 0.1)
_TREND = 0.7
_MOST_PAIRS = 2000


def exclusions(crosstab: Crosstab, surprise: float) -> Iterator[Pattern]:
    """One for each pair of variables whose table has such cells."""
    places = np.flatnonzero([not state.is_union for state in crosstab.states])
    own_places = np.split(places, np.flatnonzero(np.diff(crosstab.owners[places])) + 1)
    if len(own_places) < 2:
        return
    starts = np.cumsum([0, *map(len, own_places[:-1])])
    masses = np.zeros((len(starts), len(starts)))
    for first, own in enumerate(own_places):
        observed, expected = _cells(crosstab, own, places)
        empty = np.where(_is_empty(observed, expected, surprise), expected, 0)
        masses[first, first + 1 :] = np.add.reduceat(empty.sum(axis=0), starts)[first + 1 :]
    pairs = np.argwhere(masses >= LEAST_SHARE * crosstab.rows)
    for first, second in pairs[np.argsort(-masses[*pairs.T], kind="stable")[:_MOST_PAIRS]]:
        if pattern := _exclusion(crosstab, own_places[first], own_places[second], surprise):
            yield pattern


def _cells(crosstab: Crosstab, first: Ints, second: Ints) -> tuple[Floats, Floats]:
    expected = np.outer(crosstab.counts[first], crosstab.counts[second] / crosstab.rows)
    return crosstab.together[np.ix_(first, second)].astype(np.float64), expected


def _is_empty(observed: Floats, expected: Floats, surprise: float) -> Bools:
    return (expected >= surprise) & (observed <= _EMPTY * expected)


def _exclusion(crosstab: Crosstab, first: Ints, second: Ints, surprise: float) -> Pattern | None:
    left, right = ([crosstab.states[place] for place in own] for own in (first, second))
    observed, expected = _cells(crosstab, first, second)
    empty = _is_empty(observed, expected, surprise)
    if empty.shape == (2, 2) and empty.sum() == 2:  # They match, or else are correlated.
        return None
    thin = (observed < _THIN * expected) & ~empty
    if min(left[0].variable.ordered, right[0].variable.ordered) <= 2:
        thin &= observed > 0  # Rare categories make many small empty cells, and no slope.
    if expected[thin].sum() > expected[empty].sum() / 2 or _is_trend(left, right, observed):
        return None
    down, across = _ties(observed, expected), _ties(observed.T, expected.T).T
    tied = down.any(axis=1, keepdims=True) | across.any(axis=0)
    least = np.clip(_LEAST_ROWS, *np.multiply(_SHARES, crosstab.rows))
    mass = expected[empty & tied].sum()
    if mass < least and is_quasi_independent(observed, empty):
        mass = expected[empty].sum()
    # Nothing in one column wherever there is nothing in another is plain enough for less.
    are_absent = np.outer([s.is_absent for s in left], [s.is_absent for s in right])
    if mass < least and not ((down | across) & are_absent).any():
        return None
    # A spike beside a spread, such as 0 or an area, is no normal score cut into levels.
    if not any(state.is_rest for state in (*left, *right)) and is_polychoric(observed, empty):
        return None
    return _pattern(left, right, empty, np.where(empty, expected, 0))


def _ties(observed: Floats, expected: Floats) -> Bools:
    """The cells that hold all of their row, dirt aside."""
    elsewhere = expected.sum(axis=1, keepdims=True) - expected
    strays = observed.sum(axis=1, keepdims=True) - observed
    return np.asarray((strays <= _EMPTY / 2 * elsewhere) & (elsewhere >= 20))


def _is_trend(left: list[State], right: list[State], observed: Floats) -> bool:
    """Whether one is a scale of numbers that merely rises or falls along the other's levels."""
    for own, table in ((left, observed), (right, observed.T)):
        if own[0].variable.ordered > 2 and not any(state.is_rest for state in own):
            shares = table[:, table.any(axis=0)] / table.sum()
            margin = shares.sum(axis=1)
            ranks = np.arange(len(margin)) - margin @ np.arange(len(margin))
            # The correlation ratio, which needs no order in the other.
            if ((ranks @ shares) ** 2 / shares.sum(axis=0)).sum() > _TREND**2 * margin @ ranks**2:
                return True
    return False


def _pattern(left: list[State], right: list[State], empty: Bools, expected: Floats) -> Pattern:
    indices = [_state_of_each_level(own) for own in (left, right)]
    forbidden = np.pad(empty, (0, 1))  # for the levels that are too rare to have a state

    def breaks(codes: Sequence[Codes]) -> Bools:
        return np.asarray(forbidden[indices[0][codes[0]], indices[1][codes[1]]])

    row, column = np.unravel_index(expected.argmax(), expected.shape)
    given, barred = sorted((left[row], right[column]), key=lambda state: state.is_rest)
    claim = f"{barred.phrase(negated=True)} where {given.phrase()}"
    if more := int(empty.sum()) - 1:
        claim += f", and {more:,} more {'pairs never meet' if more > 1 else 'pair never meets'}"
    return Pattern("exclusion", (left[0].variable, right[0].variable), claim, breaks)


def _state_of_each_level(states: list[State]) -> Ints:
    found = np.full(states[0].variable.size, -1)
    for place, state in enumerate(states):
        found[state.mask] = place
    return found
