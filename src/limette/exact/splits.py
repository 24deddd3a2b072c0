"""The distinct tests that some trees make, and their outcomes."""

from dataclasses import dataclass
from typing import Any, final

import numpy as np
from scipy import sparse

from limette.arrays import Bools, Floats, Ints
from limette.exact.structure import Trees


@final
class Splits:
    """The distinct tests of some trees' nodes.

    A family is a run of them that are nested: thresholds on one input, ascending, that all send
    NaN the same way. A test of categories is a family of its own.

    Attributes:
        of_node: Each inner node's test.
        inputs: As in `Trees`, like the next three, but for each test.
        families: Each test's.
    """

    def __init__(self, trees: Trees) -> None:
        inner = np.flatnonzero(trees.left >= 0)
        thresholds, ranks = np.unique(trees.thresholds[inner], return_inverse=True)
        sets: dict[bytes, int] = {}
        ranks[inner.searchsorted(list(trees.categories))] = [
            sets.setdefault(codes.tobytes(), len(thresholds) + len(sets))
            for codes in trees.categories.values()
        ]
        kinds = 2 * trees.inputs[inner] + trees.missing_left[inner]
        keys = kinds * (len(thresholds) + len(sets)) + ranks
        _, firsts, found = np.unique(keys, return_index=True, return_inverse=True)
        self.of_node = np.zeros(len(trees.left), np.intp)
        self.of_node[inner] = found

        nodes, by_set = inner[firsts], ranks[firsts] >= len(thresholds)
        self.inputs, self.missing_left = trees.inputs[nodes], trees.missing_left[nodes]
        self.thresholds = np.where(by_set, np.nan, trees.thresholds[nodes])
        self.families = np.cumsum(by_set | (np.diff(kinds[firsts], prepend=-1) > 0), dtype=np.intp)
        self._sets = {
            int(column): _Sets.of(tests, [trees.categories[node] for node in nodes[tests].tolist()])
            for column in np.unique(self.inputs[by_set])
            for tests in [np.flatnonzero(by_set & (self.inputs == column))]
        }

    def __len__(self) -> int:
        return len(self.inputs)

    def go_left(self, inputs: Floats) -> Bools:
        """(tests, rows), at (inputs, rows)."""
        values = inputs.take(self.inputs, 0)
        left: Bools = values <= self.thresholds[:, None]
        for column, sets in self._sets.items():
            left[sets.tests] = sets.contain(inputs[column]).toarray()
        if np.isnan(inputs).any():
            left |= np.isnan(values) & self.missing_left[:, None]
        return left

    def places(self, column: int, values: Floats) -> Ints:
        """Numbers for one input's values: in their order, and equal where no test parts them."""
        if column in self._sets:
            return np.unique(values, return_inverse=True)[1]
        thresholds = np.unique(self.thresholds[self.inputs == column])
        return np.asarray(thresholds.searchsorted(values) + np.isnan(values))

    def steps(self, column: int, values: Floats) -> tuple[Ints, Ints, Ints]:
        """Along a sequence of one input's values: the tests, places and changes of "goes left".

        It is 0 before the sequence and after it.
        """
        found, own = [], self.inputs == column
        for missing_left in (False, True):
            tests = np.flatnonzero(
                own & (self.missing_left == missing_left) & ~np.isnan(self.thresholds)
            )
            # A value goes left at the tests from this one on.
            firsts = self.thresholds[tests].searchsorted(values)
            firsts[np.isnan(values) & missing_left] = 0
            firsts = np.concatenate([[len(tests)], firsts, [len(tests)]])
            moves = np.diff(firsts)
            places = np.repeat(np.arange(len(moves)), np.abs(moves))
            starts = np.minimum(firsts[:-1], firsts[1:]) + np.abs(moves) - np.abs(moves).cumsum()
            found.append(
                (tests[starts[places] + np.arange(len(places))], places, -np.sign(moves)[places])
            )
        if sets := self._sets.get(column):
            inside = sets.contain(values).tocoo()
            missing = np.nonzero(self.missing_left[sets.tests, None] & np.isnan(values))
            tests, places = np.hstack([(inside.row, inside.col), missing])
            ones = np.ones(len(tests), np.intp)
            found += [(sets.tests[tests], places, ones), (sets.tests[tests], places + 1, -ones)]
        tests, places, changes = np.hstack(found)
        return tests, places, changes


@dataclass(frozen=True, slots=True, eq=False)
class _Sets:
    """The tests of categories on one input. `members` is test by code, and then an empty column."""

    tests: Ints
    codes: Ints
    members: Any

    @classmethod
    def of(cls, tests: Ints, sets: list[Ints]) -> "_Sets":
        codes, columns = np.unique(np.concatenate(sets), return_inverse=True)
        starts = np.cumsum([0, *map(len, sets)])
        stored = np.ones(len(columns), bool), columns, starts
        return cls(tests, codes, sparse.csr_array(stored, (len(tests), len(codes) + 1)).tocsc())

    def contain(self, values: Floats) -> Any:
        at = self.codes.searchsorted(values)
        return self.members[:, np.where(np.append(self.codes, -1)[at] == values, at, -1)]
