"""scikit-learn's ensembles, through treelite's accessors."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.exact.reading.nodes import in_own_sum, side_by_side
from limette.exact.structure import NotExactError, Trees

_CATEGORICAL = 2


@dataclass(frozen=True, slots=True, eq=False)
class Converted:
    """An ensemble's raw sums. `columns` are those that the trees' inputs stand for."""

    trees: Trees
    columns: Ints
    offsets: Floats


def convert(ensemble: Any, replaced: Mapping[str, object]) -> Converted:
    """Convert a shallow copy of the ensemble, on which some attributes are `replaced`."""
    from treelite.sklearn import import_model

    stand_in = copy.copy(ensemble)
    vars(stand_in).update(replaced)
    try:
        model = import_model(stand_in)
    except NotImplementedError:
        raise NotExactError("the boosting starts from another model's predictions") from None
    header = model.get_header_accessor()
    accessors = [model.get_tree_accessor(tree) for tree in range(model.num_tree)]

    def joined(field: str) -> NDArray[Any]:
        return np.concatenate([tree.get_field(field) for tree in accessors])

    sizes = joined("num_nodes").astype(np.intp)
    left, offsets = joined("cleft"), np.array(header.get_field("base_scores"), dtype=np.float64)
    if accessors[0].get_field("leaf_vector").size:
        values = np.zeros((len(left), len(offsets)))
        leaves = np.flatnonzero(left < 0)
        # A tree's vectors are stored in the order in which its leaves were made: that of the nodes.
        values[leaves] = joined("leaf_vector").reshape(len(leaves), -1)
    else:
        own_sum = np.repeat(header.get_field("class_id").clip(0), sizes)
        values = in_own_sum(joined("leaf_value"), own_sum, len(offsets))
    if header.get_field("average_tree_output")[0]:
        values /= len(sizes)

    categories, root = {}, 0
    by_category = joined("node_type") == _CATEGORICAL
    for tree, size in zip(accessors, sizes.tolist(), strict=True):
        if nodes := np.flatnonzero(by_category[root : root + size]).tolist():
            codes = tree.get_field("category_list").astype(np.intp)
            starts, stops = (tree.get_field(f"category_list_{end}") for end in ("begin", "end"))
            for node in nodes:
                categories[root + node] = codes[starts[node] : stops[node]]
        root += size
    terms, columns = side_by_side(
        sizes,
        left=left,
        right=joined("cright"),
        tested=joined("split_index"),
        thresholds=joined("threshold"),
        missing_left=joined("default_left"),
        values=values,
        categories=categories,
    )
    return Converted(terms, columns, offsets)
