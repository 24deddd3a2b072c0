"""Take from a candidate what it does not need: whole changes, and then the length of its steps."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, pairwise, product

import numpy as np

from limette.engine.questions.candidates import Candidate, Trial, Trials, spread
from limette.neighborhoods.space import Moves

# Up to this many changes, every subset of them is tried.
_ALL_SUBSETS = 5
# Of more changes than this, only runs are left out.
_MOST_ALONE = 64
_RUNS = (2, 4, 8, 16)
# A step is tried at so many shorter lengths, and two are traded on a square grid of this side.
_SHORTER, _GRID = 48, 10
_MOST_TRADED = 3


def shrink(
    trials: Trials, candidates: Sequence[Candidate], will_do: Callable[[Trial], bool]
) -> list[Candidate]:
    """For each, one that will do too, and of which nothing smaller that was tried will."""
    current, settled = list(candidates), set()
    while unsettled := [own for own in dict.fromkeys(current) if own not in settled]:
        fewer = {own: list(_with_fewer_changes(own)) for own in unsettled}
        shorter = {own: list(_with_shorter_steps(trials, own)) for own in unsettled}
        trials.run(other for some in (*fewer.values(), *shorter.values()) for other in some)
        for own in unsettled:
            others = (other for other in fewer[own] + shorter[own] if other in trials.tried)
            passed = [other for other in others if will_do(trials.tried[other])]
            best = min([own, *passed], key=trials.cost)
            if best == own:
                settled.add(own)
            current = [best if other == own else other for other in current]
    return current


def is_minimal(trials: Trials, candidate: Candidate) -> bool:
    """Whether it has been tried without each of its changes."""
    return all(own in trials.tried for own in _without_one(candidate))


def _without_one(candidate: Candidate) -> Iterator[Candidate]:
    return (candidate[:at] + candidate[at + 1 :] for at in range(len(candidate)))


def _with_fewer_changes(candidate: Candidate) -> Iterator[Candidate]:
    size = len(candidate)
    if size <= _ALL_SUBSETS:
        for fewer in range(size - 1, 0, -1):
            yield from combinations(candidate, fewer)
        return
    for runs in (runs for runs in _RUNS if runs < size):
        ends = np.linspace(0, size, runs + 1).astype(int).tolist()
        for start, end in pairwise(ends):
            yield candidate[:start] + candidate[end:]
    if size <= _MOST_ALONE:
        yield from _without_one(candidate)


def _with_shorter_steps(trials: Trials, candidate: Candidate) -> Iterator[Candidate]:
    if len(candidate) > _MOST_ALONE:
        return
    graded = []
    for at, (owner, place) in enumerate(candidate):
        moves = trials.moves[owner]
        if len(moves.steps) > 1 and moves.steps.min() < moves.steps.max():
            graded.append(at)
            for other in _shorter(moves, place):
                yield (*candidate[:at], (owner, other), *candidate[at + 1 :])
    # One step may shrink by more than another has to grow.
    for pair in combinations(graded, 2) if len(graded) <= _MOST_TRADED else ():
        first, second = (candidate[at][0] for at in pair)
        one, two = trials.moves[first], trials.moves[second]
        total = one.steps[candidate[pair[0]][1]] + two.steps[candidate[pair[1]][1]]
        for a, b in product(_within(one, total), _within(two, total)):
            if one.steps[a] + two.steps[b] < total:
                traded = dict(candidate) | {first: a, second: b}
                yield tuple(traded.items())


def _shorter(moves: Moves, place: int) -> list[int]:
    """Closest together next to the present step, as the boundary is seldom far from it."""
    shorter = np.flatnonzero(moves.steps < moves.steps[place])
    if len(shorter) > _SHORTER:
        offsets = np.geomspace(1, len(shorter), _SHORTER * 2 // 3).astype(int) - 1
        even = np.linspace(0, len(shorter) - 1, _SHORTER // 3).astype(int)
        near = offsets if place < shorter[0] else len(shorter) - 1 - offsets
        shorter = shorter[np.union1d(near, even)]
    places: list[int] = shorter.tolist()
    return places


def _within(moves: Moves, total: float) -> list[int]:
    inside = np.flatnonzero(moves.steps < total)
    own = moves._replace(levels=inside, steps=moves.steps[inside])
    places: list[int] = inside[spread(own, _GRID)].tolist()
    return places
