"""Lay the libraries' trees side by side, as `Trees`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.exact.structure import Trees


def side_by_side(
    sizes: Sequence[int] | Ints,
    *,
    left: NDArray[Any],
    right: NDArray[Any],
    tested: NDArray[Any],
    thresholds: NDArray[Any],
    missing_left: NDArray[Any],
    values: Floats,
    categories: Mapping[int, Ints] | None = None,
) -> tuple[Trees, Ints]:
    """The trees, and for each of their inputs the number that `tested` had for it.

    Each array holds all trees' nodes. Children count from their own tree's root, and `left` is
    negative for a leaf. What a leaf tests, and what any other node adds, is ignored.
    """
    roots = (np.cumsum(sizes) - sizes).astype(np.intp)
    shift, splits = np.repeat(roots, sizes), left >= 0
    is_used = np.bincount(tested[splits]) > 0
    inputs = np.zeros(len(left), dtype=np.intp)
    inputs[splits] = (np.cumsum(is_used) - 1)[tested[splits]]
    trees = Trees(
        roots=roots,
        left=np.where(splits, left + shift, -1),
        right=np.where(splits, right + shift, -1),
        inputs=inputs,
        thresholds=np.where(splits, thresholds, 0).astype(np.float64),
        missing_left=missing_left.astype(bool) & splits,
        categories=categories or {},
        values=np.where(splits[:, None], 0.0, values),
    )
    return trees, np.flatnonzero(is_used)


def in_own_sum(values: NDArray[Any], sum_of_node: NDArray[Any], sums: int) -> Floats:
    """(nodes, sums), for trees that each add to one of the sums."""
    spread = np.zeros((len(values), sums))
    spread[np.arange(len(values)), sum_of_node] = values
    return spread
