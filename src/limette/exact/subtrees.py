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
    """Each is a subtree near the root, or a whole tree that repeats its tests, or a single leaf.

    Attributes:
        of_leaf: For each of the paths' leaves, its subtree.
        keys: For each subtree, what tells its rows apart, padded at the end with 0: conditions,
            or tests, which are numbered after them.
    """

    of_leaf: Ints
    keys: Ints

    @classmethod
    def of(cls, trees: Trees, splits: Splits, paths: Paths) -> "Subtrees":
        count = len(trees.left)
        tree, parents = np.zeros(count, np.intp), np.full(count, -1)
        tree[trees.roots] = np.arange(len(trees.roots))
        depths, nodes = [], trees.roots
        while len(nodes := nodes[trees.left[nodes] >= 0]):
            depths.append(nodes)
            for children in (trees.left[nodes], trees.right[nodes]):
                tree[children], parents[children] = tree[nodes], nodes
            nodes = np.append(trees.left[nodes], trees.right[nodes])
        below, heights = np.zeros(count, np.intp), np.zeros(len(trees.roots), np.intp)
        for nodes in reversed(depths):
            below[nodes] = 1 + below[trees.left[nodes]] + below[trees.right[nodes]]
            heights[tree[nodes]] += 1
        inner = np.flatnonzero(trees.left >= 0)
        distinct = np.unique(tree[inner] * len(splits) + splits.of_node[inner]) // len(splits)
        tests = np.bincount(distinct, minlength=len(heights))

        tops = np.full(count, -1)
        whole = trees.roots[tests <= np.maximum(heights, _MAX_TESTS)]
        tops[whole] = whole
        for depth, nodes in enumerate(depths):
            small = nodes[(tops[nodes] < 0) & (depth + below[nodes] <= _MAX_TESTS)]
            tops[small] = small
            tops[trees.left[nodes]] = tops[trees.right[nodes]] = tops[nodes]

        owners, testers = [tops[inner]], [inner]
        above = own = np.flatnonzero(tops == np.arange(count))
        while len(own := own[parents[above] >= 0]):
            above = parents[above][parents[above] >= 0]
            owners.append(own)
            testers.append(above)
        alone = tops[paths.leaves] < 0
        leaves, places = np.nonzero(paths.terms * alone[:, None])
        owners.append(paths.leaves[leaves])
        keys = np.append(
            len(paths.owners) + splits.of_node[np.concatenate(testers)], paths.terms[leaves, places]
        )
        names, of_leaf = np.unique(
            np.where(alone, paths.leaves, tops[paths.leaves]), return_inverse=True
        )
        found, size = np.concatenate(owners), len(paths.owners) + len(splits)
        needed = np.isin(found, names)
        rows, keys = np.divmod(
            np.unique(names.searchsorted(found[needed]) * size + keys[needed]), size
        )
        return cls(of_leaf, padded(rows, keys, len(names)))
