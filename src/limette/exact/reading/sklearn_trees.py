"""scikit-learn's trees, forests and two kinds of gradient boosting."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from limette.arrays import Floats
from limette.exact.reading import tables
from limette.exact.reading.freshness import no_hidden_state
from limette.exact.reading.kinds import named
from limette.exact.reading.nodes import side_by_side
from limette.exact.reading.request import Link, Request, check_two_classes, not_a_sum
from limette.exact.reading.treelite_trees import Converted, convert
from limette.exact.structure import NotExactError, Structure

FORESTS = named(
    "sklearn",
    """DecisionTreeRegressor DecisionTreeClassifier ExtraTreeRegressor ExtraTreeClassifier
    RandomForestRegressor RandomForestClassifier ExtraTreesRegressor ExtraTreesClassifier""",
)
BOOSTING = named("sklearn", "GradientBoostingRegressor GradientBoostingClassifier")
HISTOGRAM_BOOSTING = named(
    "sklearn", "HistGradientBoostingRegressor HistGradientBoostingClassifier"
)
_IDENTITY = ("squared_error", "absolute_error", "huber", "quantile")


def read_forest(model: Any, request: Request) -> Structure:
    """A forest, or a single tree."""
    request.check_width(model.n_features_in_)
    classifies = request.method == "predict_proba"
    if classifies and model.n_outputs_ > 1:
        raise NotExactError("the model gives the probabilities of several targets")
    if hasattr(model, "tree_"):
        request.check_size(1, model.tree_.node_count, model.tree_.value[0].size)
        found = _single_tree(model.tree_)
    else:
        found = _members(model, model.estimators_, request)
    if classifies and len(model.classes_) == 2:
        second = replace(found.trees, values=found.trees.values[:, 1:].copy())
        found = Converted(second, found.columns, np.zeros(1))
    return _structure(found, "identity", np.float32, request)


def read_boosting(model: Any, request: Request) -> Structure:
    request.check_width(model.n_features_in_)
    link = _link(model, request.method)
    found = _members(model, model.estimators_.ravel(), request)
    if link == "logit" and model.loss == "exponential":  # Its score is half the log-odds.
        doubled = replace(found.trees, values=2 * found.trees.values)
        found = Converted(doubled, found.columns, 2 * found.offsets)
    return _structure(found, link, np.float32, request)


def read_histogram_boosting(model: Any, request: Request) -> Structure:
    link = _link(model, request.method)
    # With categories, the trees test the output of an encoder that has no public name. treelite
    # can undo it for whole numbers only, so it is hidden from treelite, and run in `encode`.
    found = convert(model, {"_preprocessor": None})
    request.check_size(len(found.trees.roots), len(found.trees.left))
    if model.is_categorical_ is None:
        request.check_width(model.n_features_in_)
        return _structure(found, link, np.float64, request)
    encoder = model._preprocessor
    given = tables.positions_by_name(request.example, getattr(model, "feature_names_in_", None))
    order = np.empty(len(given), dtype=np.intp)
    for name, _, columns in encoder.transformers_:
        if name != "remainder":
            order[encoder.output_indices_[name]] = given[columns]

    def encode(table: Any) -> Floats:
        return tables.numbers(encoder.transform(table), found.columns, np.float64)

    sources = request.sources_of(order[found.columns])
    return Structure(found.trees, found.offsets, link, encode, sources, no_hidden_state)


def _link(model: Any, method: str) -> Link:
    if method == "predict_proba":
        check_two_classes(len(model.classes_))
        if model.loss in ("log_loss", "exponential"):
            return "logit"
    elif method == "decision_function" or model.loss in _IDENTITY:
        return "identity"
    raise not_a_sum(model.loss)


def _members(model: Any, members: Any, request: Request) -> Converted:
    nodes = sum(member.tree_.node_count for member in members)
    request.check_size(len(members), nodes, members[0].tree_.value[0].size)
    # treelite trusts this setting, and would read past the trees of a model that stopped early.
    found = convert(model, {"n_estimators": len(model.estimators_)})
    # treelite 4.7 sends every missing value left. It keeps the order of the nodes.
    missing_left = np.concatenate([member.tree_.missing_go_to_left for member in members])
    np.logical_and(missing_left, found.trees.left >= 0, out=found.trees.missing_left)
    return found


def _single_tree(tree: Any) -> Converted:
    """treelite reads only ensembles."""
    values = tree.value.reshape(tree.node_count, -1)
    terms, columns = side_by_side(
        [tree.node_count],
        left=tree.children_left,
        right=tree.children_right,
        tested=tree.feature,
        thresholds=tree.threshold,
        missing_left=tree.missing_go_to_left,
        values=values,
    )
    return Converted(terms, columns, np.zeros(values.shape[1]))


def _structure(
    found: Converted, link: Link, precision: tables.Precision, request: Request
) -> Structure:
    encode = partial(tables.numbers, columns=found.columns, precision=precision)
    sources = request.sources_of(found.columns)
    return Structure(found.trees, found.offsets, link, encode, sources, no_hidden_state)
