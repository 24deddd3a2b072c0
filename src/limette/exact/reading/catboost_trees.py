"""CatBoost, from its JSON export. treelite does not read it."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from limette.arrays import Bools, Floats, Ints
from limette.exact.reading import tables
from limette.exact.reading.catboost_categories import Tallies
from limette.exact.reading.catboost_export import Export, Node, export, stumps
from limette.exact.reading.freshness import unchanged
from limette.exact.reading.kinds import kind_of, named
from limette.exact.reading.nodes import side_by_side
from limette.exact.reading.request import (
    Link,
    Request,
    check_two_classes,
    log_odds,
    merged,
    not_a_sum,
)
from limette.exact.structure import NotExactError, Structure

KINDS = named("catboost", "CatBoost CatBoostRegressor CatBoostClassifier CatBoostRanker")
# A regressor's `predict` takes an exponential under these.
_EXPONENTIAL = {"Poisson", "Tweedie", "RMSEWithUncertainty"}
_MOST_LEAVES_WATCHED = 100_000
_COMBINATIONS = (
    "CatBoost's counters over several columns (max_ctr_complexity=1 trains without them)"
)


@dataclass(frozen=True, slots=True, eq=False)
class _Splits:
    """Every split that the model knows, in the order of `split_index`.

    A split belongs to a feature: first come the numbers, and then one-hot levels and counters.
    """

    features: Ints
    thresholds: Floats
    missing_left: Bools
    columns: list[frozenset[int]]  # For each feature.
    numeric: int


@dataclass(frozen=True, slots=True, eq=False)
class _Nodes:
    """As `side_by_side` takes them, with the split that each one makes."""

    sizes: Ints
    left: Ints
    right: Ints
    splits: Ints
    values: Floats


def read(model: Any, request: Request) -> Structure:
    link = _link(model, request.method)
    leaves = model.get_tree_leaf_counts().astype(np.intp)
    # A level's nodes are usually all one test, so these trees cost half as much as others.
    request.check_size(len(leaves), int(leaves.sum()))
    given = tables.positions_by_name(request.example, model.feature_names_, as_text=True)
    exported = export(model)
    splits = _splits(exported.features_info, given)
    nodes = _irregular(exported.trees) if exported.trees else _symmetric(exported, model, leaves)

    scale, bias = model.get_scale_and_bias()
    values = scale * nodes.values
    offsets = np.zeros(values.shape[1]) + bias
    if link == "logit" and len(offsets) == 2:
        values, offsets = log_odds(values), log_odds(offsets)
    # A tally counts only the splits that some tree makes.
    made = np.flatnonzero(np.bincount(nodes.splits[nodes.left >= 0]))
    tallied = made[splits.features[made] >= splits.numeric]
    owners = splits.features[tallied]
    thresholds = splits.thresholds.copy()
    thresholds[tallied] = np.arange(len(tallied)) - np.searchsorted(owners, owners) + 0.5
    terms, used = side_by_side(
        nodes.sizes,
        left=nodes.left,
        right=nodes.right,
        tested=splits.features[nodes.splits],
        thresholds=thresholds[nodes.splits],
        missing_left=splits.missing_left[nodes.splits],
        values=values,
    )
    reads = [splits.columns[feature] for feature in used]
    numeric = int((used < splits.numeric).sum())
    columns = np.array([min(own) for own in reads[:numeric]], dtype=np.intp)
    tallies = None
    if tallied.size:
        tallies = Tallies(*_witness(model, exported, tallied.tolist()), owners, reads[numeric:])

    def encode(table: Any) -> Floats:
        found = tables.numbers(table, columns, np.float32)
        return found if tallies is None else np.hstack([found, tallies(table)])

    sources = tuple(merged(request.sources_of(own)) for own in reads)
    is_current = unchanged(partial(_fingerprint, model, leaves.sum() <= _MOST_LEAVES_WATCHED))
    mixed_by = _COMBINATIONS if any(len(own) > 1 for own in reads) else None
    return Structure(terms, offsets, link, encode, sources, is_current, mixed_by)


def _link(model: Any, method: str) -> Link:
    # A sum of models has no parameters.
    parameters = model.get_all_params() if "params" in model.get_metadata() else {}
    loss = str(parameters.get("loss_function", "an unknown loss")).partition(":")[0]
    if method == "predict_proba":
        if loss not in ("Logloss", "CrossEntropy", "MultiClass", "Focal"):
            raise not_a_sum(loss)
        check_two_classes(len(model.classes_))
        return "logit"
    if loss in _EXPONENTIAL and kind_of(model) == "catboost.CatBoostRegressor":
        raise not_a_sum(loss)
    return "identity"


def _splits(info: dict[str, list[dict[str, Any]]], given: Ints) -> _Splits:
    numbers, categories = info.get("float_features", []), info.get("categorical_features", [])
    if any(own["flat_feature_index"] >= len(given) for own in numbers + categories):
        raise NotExactError("the model takes more columns than the data has")
    number_column, category_column = (
        {own["feature_index"]: int(given[own["flat_feature_index"]]) for own in features}
        for features in (numbers, categories)
    )

    def column_of(element: dict[str, Any]) -> int:
        if "float_feature_index" in element:
            return number_column[element["float_feature_index"]]
        return category_column[element["cat_feature_index"]]

    # Each feature's columns, borders, and whether NaN goes left.
    features: list[tuple[frozenset[int], list[float], bool]] = [
        (
            frozenset({number_column[own["feature_index"]]}),
            own.get("borders") or [],
            not (own["has_nans"] and own["nan_value_treatment"] == "AsTrue"),
        )
        for own in numbers
    ]
    features += [
        (frozenset({category_column[own["feature_index"]]}), [0.5], True)
        for own in categories
        for _ in own.get("values") or ()
    ]
    features += [
        (frozenset(map(column_of, own["elements"])), own["borders"], True)
        for own in info.get("ctrs", [])
    ]
    owners = np.repeat(np.arange(len(features)), [len(own) for _, own, _ in features])
    if not owners.size:
        raise NotExactError("the model's trees make no split")
    borders = np.array([border for _, own, _ in features for border in own], dtype=np.float32)
    missing_left = np.array([left for _, _, left in features])[owners]
    columns = [own for own, _, _ in features]
    return _Splits(owners, borders.astype(np.float64), missing_left, columns, len(numbers))


def _symmetric(exported: Export, model: Any, leaves: Ints) -> _Nodes:
    """Full binary trees, level by level. The last split is the root, so leaves keep their order."""
    listed = [tree.splits or [] for tree in exported.oblivious_trees]
    depths = np.array([len(own) for own in listed])
    by_level = np.array([split.split_index for own in listed for split in reversed(own)], np.intp)
    sizes = 2 * leaves - 1
    within = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    is_split = within < np.repeat(leaves - 1, sizes)
    levels = np.arange(len(by_level)) - np.repeat(np.cumsum(depths) - depths, depths)
    splits = np.zeros(len(within), dtype=np.intp)
    splits[is_split] = np.repeat(by_level, 1 << levels)
    leaf_values = model.get_leaf_values().reshape(leaves.sum(), -1)
    values = np.zeros((len(within), leaf_values.shape[1]))
    values[~is_split] = leaf_values
    return _Nodes(sizes, np.where(is_split, 2 * within + 1, -1), 2 * within + 2, splits, values)


def _irregular(roots: list[Node]) -> _Nodes:
    """Depthwise and Lossguide trees, breadth first."""
    sizes, left, splits, leaf_values = [], [], [], []
    for root in roots:
        tree = [root]
        for node in tree:
            if node.split is None or node.left is None or node.right is None:
                left.append(-1)
                splits.append(0)
                leaf_values.append(node.value)
            else:
                left.append(len(tree))
                splits.append(node.split.split_index)
                tree += node.left, node.right
        sizes.append(len(tree))
    lefts, at_leaves = np.array(left), np.array(leaf_values).reshape(len(leaf_values), -1)
    values = np.zeros((len(left), at_leaves.shape[1]))
    values[lefts < 0] = at_leaves
    return _Nodes(np.array(sizes), lefts, lefts + 1, np.array(splits), values)


def _witness(model: Any, exported: Export, splits: list[int]) -> tuple[Any, Ints]:
    """A model whose leaves tell the outcomes of these splits, and the tree and bit of each."""
    if exported.trees:  # An irregular tree's leaf tells only of the splits on its path.
        return stumps(exported, splits), np.array([(tree, 0) for tree in range(len(splits))])
    places = {
        split.split_index: (place, bit)
        for place, tree in enumerate(exported.oblivious_trees)
        for bit, split in enumerate(tree.splits or ())
    }
    return model, np.array([places[split] for split in splits])


def _fingerprint(model: Any, with_leaves: bool) -> object:
    leaves = model.get_leaf_values().tobytes() if with_leaves else None
    identity = model.get_metadata().get("model_guid")
    return identity, model.tree_count_, model.get_scale_and_bias(), leaves
