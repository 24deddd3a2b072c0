"""Objects with scikit-learn's methods, which XGBoost's and LightGBM's wrappers share."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.errors import LimetteError
from limette.models.labels import plain_label, plain_labels
from limette.models.outputs import Named, OutputError
from limette.models.predictor import Label, Predictor, Unit
from limette.models.thresholds import own_threshold
from limette.models.wrappers import layers
from limette.optional import is_instance

METHODS = ("predict_proba", "decision_function", "predict")


def estimator_predictor(estimator: Any, method: str) -> Predictor:
    """Call one of `METHODS`, and read its answer by the estimator's classes."""
    kind, classes = _kind(estimator), _classes(estimator)
    if method == "predict" and classes is None and kind != "classifier":
        if kind == "clusterer":
            raise LimetteError(
                "This model predicts clusters, and does not say which there are. Fit it first, or "
                "pass a function that returns a number for each cluster."
            )
        return Predictor(estimator.predict, "value" if kind == "regressor" else None)
    labels = _labels(classes)
    if method == "decision_function" and labels and len(labels) > 2 and _by_pairs(estimator):
        raise LimetteError(
            "This model scores pairs of classes, not classes. "
            "Set its decision_function_shape to 'ovr'."
        )
    unit: Unit = "score" if method == "decision_function" else "probability"
    predictor = Predictor(_ByClass(estimator, method), unit, labels)
    if method == "predict" or not callable(getattr(estimator, "predict", None)):
        return predictor
    threshold = partial(own_threshold, estimator, method)
    return replace(predictor, predict=partial(_predict, estimator), threshold=threshold)


def _predict(estimator: Any, inputs: Any) -> Any:
    try:
        answer = estimator.predict(inputs)
    except (AttributeError, NotImplementedError, TypeError):  # A stub, or it has other arguments.
        return None
    try:
        predicted = _dense(answer)
    except (RuntimeError, TypeError, ValueError):  # Such as labels together with their scores.
        return None
    classes = _classes(estimator)
    if classes is None or predicted.ndim != 2 or predicted.shape[1] == 1:
        return predicted.ravel()
    if len(classes) == 1 or _multi_label(classes):
        # Keras' `predict` gives probabilities again, and no decision.
        return predicted == 1 if np.isin(predicted, (-1, 0, 1)).all() else None
    return np.hstack([_one_hot(*pair) for pair in zip(predicted.T, classes, strict=True)])


def _dense(answer: Any) -> NDArray[Any]:
    return np.asarray(answer.toarray() if hasattr(answer, "toarray") else answer)


@dataclass(frozen=True, slots=True)
class _ByClass:
    estimator: Any
    method: str

    def __call__(self, inputs: Any) -> Any:
        answer = getattr(self.estimator, self.method)(inputs)
        # Read at each call, so that a model fitted again is not explained under its old labels.
        classes = _classes(self.estimator)
        if classes is None:
            return answer
        if self.method == "predict":
            predicted = _dense(answer)
            if len(classes) > 1:
                answer = [_one_hot(*pair) for pair in zip(predicted.T, classes, strict=True)]
            elif predicted.ndim < 2 or predicted.shape[1] == 1:
                answer = _one_hot(predicted.ravel(), classes[0])
        if len(classes) > 1 and isinstance(answer, list):
            if _multi_label(classes):
                answer = [
                    block[:, own == 1].sum(1) for block, own in zip(answer, classes, strict=True)
                ]
            answer = np.column_stack(answer)
        return Named(answer, _labels(classes))


def _kind(estimator: Any) -> str | None:
    # Only a real subclass is sure to have working tags.
    if hasattr(estimator, "get_params") and hasattr(estimator, "__sklearn_tags__"):
        try:
            return str(estimator.__sklearn_tags__().estimator_type)
        except AttributeError:  # A pipeline with a step that has no tags.
            return None
    return None


def _by_pairs(estimator: Any) -> bool:
    last = layers(estimator)[-1]
    if is_instance(last, "sklearn.ensemble", "BaggingClassifier"):  # It averages their scores.
        return _by_pairs(last.estimator)
    return getattr(last, "decision_function_shape", None) == "ovo"


def _classes(estimator: Any) -> list[NDArray[Any]] | None:
    """The classes of each of the estimator's targets. Most have one target."""
    classes = getattr(estimator, "classes_", None)
    if classes is None or not len(classes):  # CatBoost's regressors have an empty one.
        last = layers(estimator)[-1]
        if len(centres := getattr(last, "cluster_centers_", ())):
            return [np.arange(len(centres))]
        if hasattr(last, "subcluster_labels_"):
            return [np.unique(last.subcluster_labels_)]
        return [np.array([-1, 1])] if _kind(last) == "outlier_detector" else None
    if isinstance(classes, list) and isinstance(classes[0], np.ndarray):
        return classes
    return [np.asarray(classes)]


def _multi_label(classes: list[NDArray[Any]]) -> bool:
    return all(set(own.tolist()) <= {0, 1} for own in classes)


def _labels(classes: list[NDArray[Any]] | None) -> tuple[Label, ...] | None:
    if classes is None:
        return None
    if len(classes) == 1:
        return plain_labels(classes[0], "the model's classes_")
    if _multi_label(classes):
        return tuple(range(len(classes)))
    return tuple(
        f"output {target} = {plain_label(label)}"
        for target, own in enumerate(classes)
        for label in own
    )


def _one_hot(predicted: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.bool_]:
    hot: NDArray[np.bool_] = predicted.astype(object)[:, None] == classes.astype(object)
    unknown = np.flatnonzero(~hot.any(axis=1))
    if unknown.size:
        raise OutputError(
            f"The model predicted {plain_label(predicted[unknown[0]])!r}, which is not in its "
            "classes_,",
            "Pass a function that returns a number for each class.",
            int(unknown[0]),
        )
    return hot
