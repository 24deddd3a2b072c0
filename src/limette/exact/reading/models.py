"""Find the estimator within what the user gave, and hand it to its reader."""

import inspect
import math
import warnings
from dataclasses import replace
from typing import Any

from limette.exact.reading import (
    catboost_trees,
    lightgbm_trees,
    linear,
    sklearn_trees,
    xgboost_trees,
)
from limette.exact.reading.freshness import Watch
from limette.exact.reading.kinds import kind_of, named
from limette.exact.reading.pipelines import (
    Tracer,
    active_steps,
    check_rows_are_independent,
    own_copy,
    transform,
)
from limette.exact.reading.request import Request
from limette.exact.structure import NotExactError, Structure
from limette.models.estimators import METHODS

_READERS = {
    kind: reader
    for kinds, reader in (
        (xgboost_trees.KINDS, xgboost_trees.read),
        (lightgbm_trees.KINDS, lightgbm_trees.read),
        (catboost_trees.KINDS, catboost_trees.read),
        (sklearn_trees.FORESTS, sklearn_trees.read_forest),
        (sklearn_trees.BOOSTING, sklearn_trees.read_boosting),
        (sklearn_trees.HISTOGRAM_BOOSTING, sklearn_trees.read_histogram_boosting),
        (linear.KINDS, linear.read),
    )
    for kind in kinds
}
_SEARCHES = named(
    "sklearn", "GridSearchCV RandomizedSearchCV HalvingGridSearchCV HalvingRandomSearchCV"
)
_HOLDERS = named("sklearn", "FrozenEstimator FixedThresholdClassifier TunedThresholdClassifierCV")
_ELIMINATORS = named("sklearn", "RFE RFECV")


def read(model: Any, example: Any, max_nodes: float = math.inf) -> Structure:
    """The structure of the method that `adapt` would call.

    Args:
        model: An estimator, a pipeline, a native booster, or a bound method of one.
        example: A few rows, with the type, columns and dtypes that the model will be given.
        max_nodes: The most nodes that are worth reading.

    Raises:
        NotExactError: If the model cannot be read.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            return _read(model, example, max_nodes)
    except NotExactError:
        raise
    except Exception as error:
        # An unfitted model, or a library's new format. Sampling works, or shows the model's error.
        raise NotExactError(f"reading the model failed ({type(error).__name__})") from error


def _read(model: Any, example: Any, max_nodes: float) -> Structure:
    owner, method = _owner_and_method(model)
    steps, estimator = _unwrap(owner)
    reader = _READERS.get(kind_of(estimator) or "")
    if reader is None:
        raise _unknown(estimator)
    if method == "predict" and _has_classes(estimator):
        raise NotExactError("a classifier's predict gives labels, which are not sums")

    watch, tracer = Watch(owner), Tracer()
    sources = tuple(frozenset({column}) for column in range(example.shape[1]))
    transformed, sources = tracer.chain(steps, example, sources)
    inner = reader(estimator, Request(method, transformed, sources, max_nodes))
    if tracer.opaque:
        check_rows_are_independent(steps, example)
    watch.ignore_scratch()
    encode = inner.encode
    return replace(
        inner,
        encode=(lambda table: encode(transform(steps, own_copy(table)))) if steps else encode,
        is_current=lambda: watch.is_current() and inner.is_current(),
        mixed_by=inner.mixed_by or tracer.mixed_by(inner.sources),
    )


def _owner_and_method(model: Any) -> tuple[Any, str]:
    if inspect.ismethod(model):
        owner = model.__self__
        for method in METHODS:
            # An XGBoost booster's own `predict` takes no table.
            if getattr(owner, method, None) == model and kind_of(owner) != "xgboost.Booster":
                return owner, method
    elif kind_of(model) == "catboost.CatBoost" and _has_classes(model):
        return model, "predict_proba"
    else:
        for method in METHODS:
            if callable(getattr(model, method, None)):
                return model, method
    raise NotExactError("the model is a function, whose insides cannot be read")


def _unwrap(model: Any) -> tuple[list[Any], Any]:
    """The transformers that a table goes through, and the estimator that then answers."""
    steps: list[Any] = []
    while True:
        kind = kind_of(model)
        if kind == "sklearn.Pipeline":
            steps += active_steps(model.steps[:-1])
            model = model.steps[-1][1]
        elif kind in _SEARCHES:
            model = model.best_estimator_
        elif kind in _HOLDERS:
            model = vars(model).get("estimator_", model.estimator)
        elif kind in _ELIMINATORS:
            steps.append(model)
            model = model.estimator_
        else:
            return steps, model


def _has_classes(estimator: Any) -> bool:
    classes = getattr(estimator, "classes_", None)
    return classes is not None and len(classes) > 0  # CatBoost's regressors have an empty one.


def _unknown(estimator: Any) -> NotExactError:
    name = type(estimator).__name__
    if kind_of(estimator) == "sklearn.CalibratedClassifierCV":
        return NotExactError("the model's probabilities are calibrated")
    if any(
        f"{kind.__module__.partition('.')[0]}.{kind.__name__}" in _READERS
        for kind in type(estimator).__mro__
    ):
        return NotExactError(f"this {name} replaces some of its library's methods with its own")
    return NotExactError(f"{name} is not one of the tree or linear models that can be read")
