"""Each leaf of some trees as a product of conditions, one for each feature on its path."""

from dataclasses import dataclass
from typing import Any, final

import numpy as np
from scipy import sparse

from limette.arrays import Bools, Floats, Ints
from limette.exact.polynomial import number_prefixes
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


@dataclass(frozen=True, slots=True, eq=False)
class Paths:
    """Condition 0 always holds. Each other says where all of one feature's tests on a path lead.

    Attributes:
        leaves: The nodes that are described.
        terms: For each, its conditions, padded at the end with 0.
        owners: Each condition's feature, ascending from -1 for condition 0.
        left: Sparse, condition by test: 1 where it must go left, and -1 where it must go right.
    """

    leaves: Ints
    terms: Ints
    owners: Ints
    left: Any

    @classmethod
    def of(cls, trees: Trees, splits: Splits, features: Ints) -> "Paths":
        """`features` has that of each input. Leaves that add nothing are left out."""
        # A node stands for the turn that leads to it. The entry past the last stands for none.
        none = len(trees.left)
        turns, earlier = np.zeros(none + 1, np.intp), np.full(none + 1, none)
        owners = np.full(none + 1, -1, np.int32)
        nodes, held = trees.roots, np.full((len(trees.roots), 1), none, np.int32)
        reached = []
        while len(nodes):
            inner = trees.left[nodes] >= 0
            counts = ~inner & trees.values[nodes].any(axis=1)
            reached.append((nodes[counts], held[counts]))
            nodes, held = nodes[inner], held[inner]
            if (held[:, -1] != none).any():
                held = np.column_stack([held, np.full(len(held), none, np.int32)])
            tested = features[trees.inputs[nodes]]
            slots = ((owners[held] == tested[:, None]) | (held == none)).argmax(axis=1)
            tests = 2 * splits.of_node[nodes]
            nodes = np.column_stack([trees.left[nodes], trees.right[nodes]]).ravel()
            # The feature just tested moves to the end, so that sibling leaves differ only there.
            places, ends = np.arange(held.shape[1]), (held != none).sum(axis=1)
            ends -= held[np.arange(len(held)), slots] != none
            before = held[np.arange(len(held)), slots].repeat(2)
            held = np.where(places < slots[:, None], held, np.roll(held, -1, axis=1))
            held[:, -1] = none
            held, at = held.repeat(2, axis=0), (np.arange(len(nodes)), ends.repeat(2))
            turns[nodes] = np.column_stack([tests + 1, tests + 2]).ravel()
            owners[nodes], earlier[nodes], held[at] = tested.repeat(2), before, nodes

        leaves = np.concatenate([some for some, _ in reached])
        lasts, start = np.full((len(leaves), held.shape[1]), none), 0
        for some, own in reached:
            lasts[start : (start := start + len(some)), : own.shape[1]] = own
        used = np.union1d(np.flatnonzero(np.bincount(lasts.ravel())), [none])
        chains = _tightest_turns(used, turns, earlier, splits.families)
        same = number_prefixes(chains, 2 * len(splits) + 1)[0]
        same += owners[used] * (same.max() + 1)
        _, firsts, found = np.unique(same, return_index=True, return_inverse=True)
        numbers = np.zeros(none + 1, np.intp)
        numbers[used] = found

        conditions, places = np.nonzero(chains[firsts])
        tests, right = np.divmod(chains[firsts[conditions], places] - 1, 2)
        signs = (1 - 2 * right).astype(np.int16)
        left = sparse.coo_array((signs, (conditions, tests)), (len(firsts), len(splits)))
        return cls(leaves, numbers[lasts], owners[used[firsts]].astype(np.intp), left)


def _tightest_turns(lasts: Ints, turns: Ints, earlier: Ints, families: Ints) -> Ints:
    """The turns that lead to each of some nodes, ascending, less those that others imply.

    Turn 2 t + 1 goes left at test t, and 2 t + 2 goes right. Rows are padded at the end with 0.
    """
    size, none = 2 * len(families) + 1, len(turns) - 1
    rows, nodes, keys = np.arange(len(lasts)), lasts, []
    while len(rows):
        rows, nodes = rows[nodes != none], nodes[nodes != none]
        keys.append((2 * rows + (turns[nodes] + 1) % 2) * size + turns[nodes])
        nodes = earlier[nodes]
    sides, found = np.divmod(np.sort(np.concatenate(keys)), size)
    # Of nested tests, the least that is passed on the left counts, and the greatest on the right.
    starts = np.diff(sides * size + families[(found - 1) // 2], prepend=-1) != 0
    kept = np.where(sides % 2, np.roll(starts, -1), starts)
    return padded(sides[kept] // 2, found[kept], len(lasts))


def padded(rows: Ints, entries: Ints, count: int) -> Ints:
    """A matrix of `count` rows, with each entry in its row and zeros after them. Rows ascend."""
    sizes = np.bincount(rows, minlength=count)
    matrix = np.zeros((count, sizes.max(initial=1)), np.intp)
    matrix[np.arange(matrix.shape[1]) < sizes[:, None]] = entries
    return matrix
