"""Each leaf of some trees as a product of conditions, one for each feature on its path."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from limette.arrays import Ints
from limette.exact.polynomial import number_prefixes
from limette.exact.splits import Splits
from limette.exact.structure import Trees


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
        leaves, lasts, (turns, earlier, owners) = _walk(trees, splits, features)
        none = len(trees.left)
        used = np.union1d(np.flatnonzero(np.bincount(lasts.ravel())), [none])
        chains = _tightest_turns(used, turns, earlier, splits.families)
        same = number_prefixes(chains, 2 * len(splits) + 1)[0]
        same += owners[used].astype(np.intp) * (same.max() + 1)
        _, firsts, found = np.unique(same, return_index=True, return_inverse=True)
        numbers = np.zeros(none + 1, np.intp)
        numbers[used] = found

        conditions, places = np.nonzero(chains[firsts])
        tests, right = np.divmod(chains[firsts[conditions], places] - 1, 2)
        signs = (1 - 2 * right).astype(np.int16)
        left = sparse.coo_array((signs, (conditions, tests)), (len(firsts), len(splits)))
        return cls(leaves, numbers[lasts], owners[used[firsts]].astype(np.intp), left)


def _walk(trees: Trees, splits: Splits, features: Ints) -> tuple[Ints, Ints, NDArray[np.int32]]:
    """Go down all the trees together. A node stands for the turn that leads to it.

    Returns the leaves; for each, the last turn on each feature; and for each node, its turn, the
    turn before it on the same feature, and that feature. The node past the last stands for none.
    """
    none = len(trees.left)
    by_node = np.repeat(np.array([[0], [none], [-1]], np.int32), none + 1, axis=1)
    nodes, held, reached = trees.roots, np.full((len(trees.roots), 1), none, np.int32), []
    while len(nodes):
        inner = trees.left[nodes] >= 0
        counts = ~inner & trees.values[nodes].any(axis=1)
        reached.append((nodes[counts], held[counts]))
        nodes, held = nodes[inner], held[inner]
        if (held[:, -1] != none).any():
            held = np.column_stack([held, np.full(len(held), none, np.int32)])
        tested, tests = features[trees.inputs[nodes]], 2 * splits.of_node[nodes]
        same = (by_node[2][held] == tested[:, None]) | (held == none)
        before = held[np.arange(len(held)), same.argmax(axis=1)]
        # The feature moves to the end, so that sibling leaves differ only there.
        held[:, :-1] = np.where(
            np.logical_or.accumulate(same, 1)[:, :-1], held[:, 1:], held[:, :-1]
        )
        ends, sides = (held == none).argmax(axis=1), []
        for turn, children in enumerate((trees.left[nodes], trees.right[nodes]), 1):
            by_node[:, children] = tests + turn, before, tested
            sides.append(held.copy())
            sides[-1][np.arange(len(held)), ends] = children
        nodes, held = np.append(trees.left[nodes], trees.right[nodes]), np.vstack(sides)

    leaves = np.concatenate([some for some, _ in reached])
    lasts, start = np.full((len(leaves), held.shape[1]), none), 0
    for some, own in reached:
        lasts[start : (start := start + len(some)), : own.shape[1]] = own
    return leaves, lasts, by_node


def _tightest_turns(
    lasts: Ints, turns: NDArray[np.int32], earlier: NDArray[np.int32], families: Ints
) -> Ints:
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
