"""Look for few changes that meet the goal: one change, then one more at a time, then in leaps."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, combinations, product, zip_longest
from typing import final

import numpy as np

from limette.arrays import Floats
from limette.engine.questions.candidates import Candidate, Move, Trials, features_of, spread
from limette.engine.questions.goals import gaps
from limette.engine.questions.shrinking import shrink
from limette.neighborhoods.space import Space

# A first look tries at most this many levels of a feature.
_COARSE = 128
# Of each feature's, at most this many are tried together with other changes.
_SHORTLIST = 8
# So many candidates are extended at once, of which so many may change the same features.
_BEAM, _ALIKE = 64, 6
_MOST_EXTENSIONS, _LEAST_EXTENSIONS = 256, 8
# All combinations of one size are tried where they are no more than this.
_FEW_COMBINATIONS = 1024
# Others are sought only with so many more changes than the best result has.
_MORE_CHANGES = 2
_LEAPS = 128
_MOST_SIZES = 64


@final
class Search:
    """Its results are among `trials.tried`."""

    def __init__(self, trials: Trials, space: Space, count: int, rng: np.random.Generator) -> None:
        self._trials, self._space, self._count, self._rng = trials, space, count, rng
        self._moves, self._tried = trials.moves, trials.tried

    def run(self) -> list[Candidate]:
        """The best, shrunk."""
        trials, last = self._trials, self._trials.reserve
        trials.reserve = last + trials.room // 4  # For leaps and shrinking.
        self._singles()
        for size in range(2, min(len(self._moves), _MOST_SIZES) + 1):
            found = trials.best(self._count)
            has_enough = len(found) == self._count or size > _most_changes(found)
            if has_enough or not trials.room or not self._grow(size, found):
                break
        trials.reserve = last
        if len(found := trials.best(self._count)) < self._count:
            self._leap(found)
        shrunk: set[Candidate] = set()
        while fresh := [own for own in self._results() if own not in shrunk]:
            shrunk |= {*fresh, *shrink(trials, fresh, lambda trial: trial.met)}
        return self._results()

    def nearest_miss(self) -> Candidate | None:
        """The candidate that came closest, if any came closer than the instance."""
        least = min(trial.gap for trial in self._tried.values())
        if least >= self._tried[()].gap:
            return None
        ties = (own for own, trial in self._tried.items() if trial.gap == least)
        # A change that brings it a hundredth of the way is not worth naming.
        limit = least + (self._tried[()].gap - least) / 100
        closest = min(ties, key=self._trials.cost)
        return shrink(self._trials, [closest], lambda trial: trial.gap <= limit)[0]

    def is_complete(self, found: list[Candidate]) -> bool:
        """Whether every single change that could beat the first was tried."""
        is_single = bool(found) and len(found[0]) == 1
        limit = self._tried[found[0]].distance if is_single else math.inf
        wanted = sum(int((own.steps < limit).sum()) for own in self._moves)
        tried = (trial for own, trial in self._tried.items() if len(own) == 1)
        return sum(trial.distance < limit for trial in tried) == wanted

    def _results(self) -> list[Candidate]:
        found = self._trials.best(self._count)
        return [own for own in found if len(own) <= _most_changes(found)]

    def _singles(self) -> None:
        """A few levels of each feature, and then every one that could be a better result."""
        trials, room = self._trials, self._trials.room * 3 // 4
        sizes = np.array([len(own.levels) for own in self._moves])
        each = next((n for n in range(_COARSE, 1, -1) if sizes.clip(max=n).sum() <= room // 2), 1)
        coarse = (
            [((owner, place),) for place in spread(own, each)]
            for owner, own in enumerate(self._moves)
        )
        first = list(filter(None, chain.from_iterable(zip_longest(*coarse))))[:room]
        trials.run(first)
        if len(first) < sizes.sum() and room > len(first):
            trials.run(self._finer(room - len(first)))

    def _finer(self, room: int) -> Iterator[Candidate]:
        """Nearest first."""
        found = self._trials.best(self._count)
        limits = {own[0][0]: self._tried[own].distance for own in found}
        otherwise = max(limits.values()) if len(found) == self._count else math.inf
        places = [
            np.flatnonzero(own.steps < limits.get(owner, otherwise))
            for owner, own in enumerate(self._moves)
        ]
        steps = np.concatenate([own.steps[at] for own, at in zip(self._moves, places, strict=True)])
        owners = np.repeat(np.arange(len(places)), list(map(len, places)))
        if len(steps) > room:  # All cannot be tried, so leave most of the room to other uses.
            best = min(limits.values(), default=math.inf)
            room = room if (steps < best).sum() <= room else room // 4
        nearest = np.argsort(steps, kind="stable")[:room]
        moves = zip(owners[nearest].tolist(), np.concatenate(places)[nearest].tolist(), strict=True)
        return ((move,) for move in moves)

    def _grow(self, size: int, found: list[Candidate]) -> bool:
        """Try candidates of this size, and say whether larger ones are worth trying."""
        trials, solved = self._trials, list(map(features_of, found))
        before = self._least_gap(size - 1, solved)
        trials.run(self._extensions(size, solved))
        found = trials.best(self._count)
        if len(found) == self._count:
            return False
        # What no single change hints at is found only by trying. The first result is worth more.
        allowed = _FEW_COMBINATIONS if found else max(_FEW_COMBINATIONS, trials.room // 4)
        solved = list(map(features_of, found))
        every = self._combinations(size, solved, min(allowed, trials.room // 2))
        trials.run(every)
        return bool(every) or self._least_gap(size, solved) < before

    def _open(self, size: int, solved: list[frozenset[int]]) -> list[Candidate]:
        """The misses of this size that could grow into a new result, closest first."""
        misses = [own for own, trial in self._tried.items() if len(own) == size and not trial.met]
        misses = [own for own in misses if not _has_any(features_of(own), solved)]
        return sorted(misses, key=lambda own: (self._tried[own].gap, self._tried[own].distance))

    def _least_gap(self, size: int, solved: list[frozenset[int]]) -> float:
        closest = self._open(size, solved)[:1]
        return self._tried[closest[0]].gap if closest else math.inf

    def _shortlist(self, solved: list[frozenset[int]]) -> tuple[list[Move], Floats]:
        """Each feature's moves that do more than any shorter one, and what they add to a score."""
        by_owner: dict[int, list[tuple[float, float, int]]] = {}
        start = self._tried[()].score
        towards = 1 if start < self._trials.goal.bounds[0] else -1
        for own, trial in self._tried.items():
            if len(own) == 1:
                entry = trial.distance, towards * (start - trial.score), own[0][1]
                by_owner.setdefault(own[0][0], []).append(entry)
        moves = []
        for owner, entries in by_owner.items():
            if frozenset([owner]) in solved:
                continue
            _, losses, places = np.array(sorted(entries)).T
            # A move that does nothing alone may do something beside another.
            best = np.minimum.accumulate(np.append(0, losses))
            front = np.flatnonzero(losses < best[:-1]) if best[-1] < 0 else losses.argmin()[None]
            picks = np.linspace(0, len(front) - 1, min(len(front), _SHORTLIST)).astype(int)
            moves += [(owner, int(place)) for place in places[front[picks]]]
        return moves, np.array([self._tried[(move,)].score - start for move in moves])

    def _extensions(self, size: int, solved: list[frozenset[int]]) -> list[Candidate]:
        """Misses with one more change, chosen as if effects added up."""
        moves, effects = self._shortlist(solved)
        beam = [(move,) for move in moves] if size == 2 else self._open(size - 1, solved)
        beam = _varied(sorted(beam, key=lambda own: self._tried[own].gap), _SHORTLIST, _BEAM)
        if not (beam and moves):
            return []
        scores, _, _, distances = np.array([self._tried[own] for own in beam]).T
        expected = gaps(self._trials.goal, scores[:, np.newaxis] + effects).ravel()
        lengths = np.add.outer(distances, self._trials.distances([(m,) for m in moves])).ravel()
        # By turns: the shortest that should do, and those that should come closest.
        shortest = np.flatnonzero(expected <= 0)
        shortest = shortest[np.argsort(lengths[shortest], kind="stable")]
        room = int(np.clip(self._trials.room // 12, _LEAST_EXTENSIONS, _MOST_EXTENSIONS))

        def built(order: list[int]) -> Iterator[Candidate]:
            for base, move in ((beam[at // len(moves)], moves[at % len(moves)]) for at in order):
                features = features_of(base)
                if move[0] not in features and not _has_any(features | {move[0]}, solved):
                    yield tuple(sorted((*base, move)))

        orders = shortest, np.argsort(expected, kind="stable")
        some = [_varied(built(order[: 16 * room].tolist()), _ALIKE, room // 2) for order in orders]
        return list(filter(None, chain.from_iterable(zip_longest(*some))))

    def _combinations(self, size: int, solved: list[frozenset[int]], room: int) -> list[Candidate]:
        """All of this size, on the finest grid of levels that there is room for."""
        free = [owner for owner in range(len(self._moves)) if frozenset([owner]) not in solved]
        if math.comb(len(free), size) > room:
            return []
        sets = [own for own in combinations(free, size) if not _has_any(frozenset(own), solved)]
        if not sets:
            return []
        sizes = np.array([len(own.levels) for own in self._moves], float)[np.array(sets)]
        fitting = (n for n in range(_COARSE, 0, -1) if sizes.clip(max=n).prod(axis=1).sum() <= room)
        each = next(fitting)
        grids = {o: [(o, place) for place in spread(self._moves[o], each)] for o in free}
        return [own for owners in sets for own in product(*map(grids.__getitem__, owners))]

    def _leap(self, found: list[Candidate]) -> None:
        """Many changes at once, for shrinking to sort out: the most telling, and random ones."""
        trials, solved = self._trials, list(map(features_of, found))
        moves, effects = self._shortlist(solved)
        order = np.argsort(gaps(trials.goal, self._tried[()].score + effects), kind="stable")
        best: dict[int, Move] = {}
        for at in order.tolist():
            best.setdefault(moves[at][0], moves[at])
        telling = list(best.values())
        sizes = np.unique(np.geomspace(1, max(len(telling), 1), 16).round().astype(int))
        leaps = [tuple(sorted(telling[:size])) for size in sizes.tolist()]
        room = min(_LEAPS, trials.room // 4) if found else trials.room // 4
        trials.run([*leaps, *self._random(min(room, _LEAPS), solved)])
        if not trials.best(1):
            trials.run(self._random(min(room, 16 * _LEAPS), solved))
        met = (own for own, trial in self._tried.items() if trial.met)
        new = [own for own in met if not _has_any(features_of(own), solved)]
        shrink(trials, trials.distinct(new, self._count - len(found)), lambda trial: trial.met)

    def _random(self, count: int, solved: list[frozenset[int]]) -> Iterator[Candidate]:
        """As near to rows of the data as the limits allow, or else at any levels."""
        count = min(count, max(_LEAPS, 2_000_000 // self._space.features))
        drawn = self._space.draw(count, self._rng)
        places = np.full((count, len(self._moves)), -1)
        is_free = self._rng.random(count) < 0.5
        for owner, moves in enumerate(self._moves):
            order = np.argsort(moves.levels)
            own = drawn[:, moves.feature]
            at = order[moves.levels[order].searchsorted(own).clip(max=len(order) - 1)]
            anywhere = self._rng.integers(len(order), size=count)
            at = np.where(is_free & (own >= 0), anywhere, np.where(own >= 0, at, -1))
            places[:, owner] = at
        places[:1] = places[:1].clip(min=0)  # One changes everything.
        for features in solved:  # Each lacks a change of every known result.
            places[np.arange(count), self._rng.choice(list(features), count)] = -1
        for row in places:
            owners = np.flatnonzero(row >= 0)
            yield tuple(zip(owners.tolist(), row[owners].tolist(), strict=True))


def _most_changes(found: list[Candidate]) -> float:
    return max(len(found[0]) + _MORE_CHANGES, 1.5 * len(found[0])) if found else math.inf


def _has_any(features: frozenset[int], solved: list[frozenset[int]]) -> bool:
    return any(own <= features for own in solved)


def _varied(candidates: Iterable[Candidate], alike: int, count: int) -> list[Candidate]:
    """The first so many, of which at most `alike` change the same features."""
    chosen: dict[Candidate, None] = {}
    uses: Counter[frozenset[int]] = Counter()
    for candidate in candidates:
        features = features_of(candidate)
        if candidate not in chosen and uses[features] < alike:
            uses[features] += 1
            chosen[candidate] = None
            if len(chosen) >= count:
                break
    return list(chosen)
