"""The changed instances that a what-if has tried, and what the model made of each."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple, TypeAlias, final

import numpy as np

from limette.arrays import Floats, Ints
from limette.engine.questions.goals import gaps
from limette.engine.questions.oracle import Oracle
from limette.neighborhoods.space import KEPT, Levels, Moves

# A place in the list of `Moves`, and a place among its levels.
Move: TypeAlias = tuple[int, int]
# Some moves, ascending, with no feature twice.
Candidate: TypeAlias = tuple[Move, ...]


class Trial(NamedTuple):
    """A candidate's result. `gap` is as in `goals.gaps`, and `distance` sums its steps."""

    score: float
    gap: float
    met: bool
    distance: float


@final
class Trials:
    """No candidate is sent twice.

    Attributes:
        tried: All of them. The first is the instance itself.
        reserve: How many of the oracle's calls must be left over.
        was_cut: Whether a candidate has gone untried for want of calls or time.
    """

    def __init__(self, oracle: Oracle, moves: Sequence[Moves]) -> None:
        self._oracle, self.moves, self.goal = oracle, moves, oracle.goal
        self.reserve, self.was_cut = 0, False
        self._starts = np.cumsum([0, *(len(own.levels) for own in moves)])
        self._features = np.array([own.feature for own in moves], np.intp)
        self._levels = np.concatenate([np.zeros(0, np.intp), *(own.levels for own in moves)])
        self._steps = np.concatenate([np.zeros(0), *(own.steps for own in moves)])
        score = self.goal.scores(oracle.start.outputs[np.newaxis])
        start = Trial(score.item(), gaps(self.goal, score).item(), False, 0.0)
        self.tried: dict[Candidate, Trial] = {(): start}

    @property
    def room(self) -> int:
        """How many more may be tried."""
        return max(0, self._oracle.room - self.reserve)

    def run(self, candidates: Iterable[Candidate]) -> None:
        """Try those that are new, in order, as far as there is room."""
        new = iter(dict.fromkeys(own for own in candidates if own not in self.tried))
        while block := list(islice(new, self._oracle.block_rows)):
            wanted, block = len(block), block[: self.room]
            scores, met = self._oracle.ask(self.levels(block))
            columns = scores, gaps(self.goal, scores), met, self.distances(block)
            trials = map(Trial, *(column.tolist() for column in columns))
            self.tried.update(zip(block, trials, strict=False))
            if len(scores) < wanted:
                self.was_cut = True
                return

    def levels(self, candidates: Sequence[Candidate]) -> Levels:
        """Their inputs."""
        space = self._oracle.space
        levels = np.full((len(candidates), space.features), KEPT, space.dtype)
        rows, owners, moves = self._flat(candidates)
        levels[rows, self._features[owners]] = self._levels[moves]
        return levels

    def distances(self, candidates: Sequence[Candidate]) -> Floats:
        """The sum of each one's steps."""
        rows, _, moves = self._flat(candidates)
        return np.bincount(rows, self._steps[moves], len(candidates)).astype(float)

    def cost(self, candidate: Candidate) -> tuple[int, float, float]:
        """Of one that was tried: fewest changes first, then smallest steps, then safest."""
        trial = self.tried[candidate]
        return len(candidate), round(trial.distance, 12), trial.gap

    def distinct(self, candidates: Iterable[Candidate], count: int) -> list[Candidate]:
        """The cheapest, without any that changes all that a cheaper one does."""
        chosen: dict[frozenset[int], Candidate] = {}
        for candidate in sorted(candidates, key=self.cost):
            features = features_of(candidate)
            if not any(other <= features for other in chosen):
                chosen[features] = candidate
                if len(chosen) == count:
                    break
        return list(chosen.values())

    def best(self, count: int) -> list[Candidate]:
        """Of those that meet the goal."""
        return self.distinct((own for own, trial in self.tried.items() if trial.met), count)

    def _flat(self, candidates: Sequence[Candidate]) -> tuple[Ints, Ints, Ints]:
        """For each move: its candidate, its place among the `Moves`, and among all their levels."""
        rows = np.repeat(np.arange(len(candidates)), list(map(len, candidates)))
        numbers = chain.from_iterable(chain.from_iterable(candidates))
        owners, places = np.fromiter(numbers, np.intp, 2 * len(rows)).reshape(-1, 2).T
        return rows, owners, self._starts[owners] + places


def features_of(candidate: Candidate) -> frozenset[int]:
    """By their places in the list of `Moves`."""
    return frozenset(owner for owner, _ in candidate)


def spread(moves: Moves, count: int) -> list[int]:
    """The places of at most so many levels that stand for them all."""
    size = len(moves.levels)
    if size <= count or not (moves.is_ordered or moves.steps[0] < moves.steps[-1]):
        return list(range(min(size, count)))
    places: list[int] = np.linspace(size - 1, 0, count).round().astype(int).tolist()
    return places
