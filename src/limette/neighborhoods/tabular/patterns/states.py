"""How often each common value of one column meets each of another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np

from limette.arrays import Bools
from limette.neighborhoods.tabular.patterns.variable import Variable

_FEW_LEVELS = 64
_FEW_NUMBERS = 24
_LEAST_ROWS = 4
_MOST_STATES = 4096
_ROWS_AT_ONCE = 2048


@final
@dataclass(frozen=True, eq=False)
class State:
    """Some levels of a variable.

    Attributes:
        variable: Whose they are.
        levels: The levels.
        is_rest: It stands for all levels but those.
        is_union: It overlaps other states of the variable, as "0 or missing" does.
    """

    variable: Variable
    levels: tuple[int, ...]
    is_rest: bool = False
    is_union: bool = False

    @cached_property
    def mask(self) -> Bools:
        """For each level, whether it belongs."""
        return self.variable.mask(self.levels) ^ self.is_rest

    @cached_property
    def is_absent(self) -> bool:
        """Whether it says that there is nothing."""
        return not self.is_rest and all(map(self.variable.is_absent, self.levels))

    def value(self, *, negated: bool = False) -> str:
        """What the variable then is: `0 or missing`, or `not Female`."""
        texts = map(self.variable.text, self.levels)
        if self.is_rest == negated:
            return " or ".join(texts)
        return f"{'neither' if self.levels[1:] else 'not'} {' nor '.join(texts)}"

    def phrase(self, *, negated: bool = False) -> str:
        """`Garage Area is 0`."""
        return f"{self.variable.name} is {self.value(negated=negated)}"


@final
class Crosstab:
    """The contingency tables of all pairs of variables in the sample, as one matrix.

    Attributes:
        states: Those of one variable stand together.
        owners: For each, a number that the states of one variable share.
        together: State by state, in how many rows both hold.
        counts: In how many each holds.
        rows: How many there are.
    """

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.rows = len(variables[0].sample)
        counted = [
            (state, owner, int(counts[state.mask].sum()))
            for owner, variable in enumerate(variables)
            for counts in [np.bincount(variable.sample, minlength=variable.size)]
            for state in _states(variable)
        ]
        counted = [one for one in counted if _LEAST_ROWS <= one[2] <= self.rows - _LEAST_ROWS]
        commonest = np.argsort([-count for *_, count in counted], kind="stable")[:_MOST_STATES]
        counted = [counted[place] for place in np.sort(commonest)]
        self.states = [state for state, *_ in counted]
        self.owners = np.array([owner for _, owner, _ in counted], np.intp)
        self.together = np.zeros((len(counted), len(counted)), np.float32)
        for start in range(0, self.rows if counted else 0, _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            some = np.array([s.mask[s.variable.sample[rows]] for s in self.states], np.float32)
            self.together += some @ some.T
        self.counts = self.together.diagonal().astype(np.float64)


def _states(variable: Variable) -> Iterator[State]:
    """Each of a few levels. Of many, those that stand out and all the rest."""
    is_few = variable.size <= (_FEW_NUMBERS if variable.ordered else _FEW_LEVELS)
    levels = list(range(variable.size))
    if not is_few:
        common = np.argsort(-variable.counts, kind="stable")[:3].tolist()
        # A filler, such as -1, "None" or the mean, is far commoner than any true value.
        fillers = [c for c in common[:2] if variable.counts[c] >= 3 * variable.counts[common[2]]]
        # A zero in the middle of a scale is a value like its neighbours.
        zeros = [end for end in (0, variable.ordered - 1) if variable.numbers[end] == 0]
        levels = sorted({*fillers, *zeros, variable.missing} - {-1})
        if levels:
            yield State(variable, tuple(levels), is_rest=True)
    yield from (State(variable, (level,)) for level in levels)
    if len(absent := tuple(filter(variable.is_absent, levels))) > 1:
        yield State(variable, absent, is_union=True)
