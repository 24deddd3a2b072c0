"""Groups of leaves that few tests decide, so that many rows are alike to a whole group."""

from dataclasses import dataclass

import numpy as np

from limette.arrays import Ints
from limette.exact.paths import Paths, padded
from limette.exact.splits import Splits
from limette.exact.structure import Trees

# With more tests, a group's rows fall into so many classes that it saves less than it costs.
_MAX_TESTS = 8


@dataclass(frozen=True, slots=True, eq=False)
class Subtrees:
    """Each is a subtree that few tests lead to and through, or else a single leaf.

    Attributes:
        of_leaf: For each of the paths' leaves, its subtree.
        keys: For each subtree, what tells its rows apart, padded at the end with 0: conditions,
            or tests, which are numbered after them.
    """

    of_leaf: Ints
    keys: Ints

    @classmethod
    def of(cls, trees: Trees, splits: Splits, paths: Paths) -> "Subtrees":
        tops, parents = _tops(trees, splits)
        # A subtree's keys are the tests within it, and those on the way to it.
        inner = np.flatnonzero(trees.left >= 0)
        owners, testers = [tops[inner]], [inner]
        above = own = np.flatnonzero(tops == np.arange(len(tops)))
        while len(own := own[parents[above] >= 0]):
            above = parents[above][parents[above] >= 0]
            owners.append(own)
            testers.append(above)
        tests = len(paths.owners) + splits.of_node[np.concatenate(testers)]
        # A leaf that is in none has its own conditions.
        alone = tops[paths.leaves] < 0
        leaves, places = np.nonzero(paths.terms * alone[:, None])
        keys = np.append(tests, paths.terms[leaves, places])
        found = np.concatenate([*owners, paths.leaves[leaves]])

        by_leaf = np.where(alone, paths.leaves, tops[paths.leaves])
        names, of_leaf = np.unique(by_leaf, return_inverse=True)
        needed, size = np.isin(found, names), len(paths.owners) + len(splits)
        distinct = np.unique(names.searchsorted(found[needed]) * size + keys[needed])
        return cls(of_leaf, padded(*np.divmod(distinct, size), len(names)))


def _tops(trees: Trees, splits: Splits) -> tuple[Ints, Ints]:
    """For each node, the top of the subtree that it is in, and its parent. -1 stands for none."""
    left, right, count = trees.left, trees.right, len(trees.left)
    roots, parents, below = np.arange(count), np.full(count, -1), np.zeros(count, np.intp)
    depths, nodes = [], trees.roots
    while len(nodes := nodes[left[nodes] >= 0]):
        depths.append(nodes)
        for children in (left[nodes], right[nodes]):
            roots[children], parents[children] = roots[nodes], nodes
        nodes = np.append(left[nodes], right[nodes])
    for nodes in reversed(depths):
        below[nodes] = 1 + below[left[nodes]] + below[right[nodes]]
    # A symmetric tree makes far fewer tests than it has nodes.
    inner = np.flatnonzero(left >= 0)
    testing = np.unique(roots[inner] * len(splits) + splits.of_node[inner]) // len(splits)
    below[trees.roots] = np.bincount(testing, minlength=count)[trees.roots]

    tops = np.full(count, -1)
    for depth, nodes in enumerate(depths):
        small = nodes[(tops[nodes] < 0) & (depth + below[nodes] <= _MAX_TESTS)]
        tops[small] = small
        tops[left[nodes]] = tops[right[nodes]] = tops[nodes]
    return tops, parents
