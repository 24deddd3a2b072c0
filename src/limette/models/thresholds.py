"""Where a two-class estimator's decision changes, if it was moved from the middle."""

import math
from typing import Any

from limette.models.wrappers import layers
from limette.optional import is_instance

_SELECTION = "sklearn.model_selection"


def own_threshold(estimator: Any, method: str) -> float | None:
    """On the second class's output from `method`. NaN where it is set on another scale."""
    last = layers(estimator)[-1]
    if is_instance(last, "catboost", "CatBoostClassifier"):
        return float(last.get_probability_threshold())
    if is_instance(last, _SELECTION, "FixedThresholdClassifier"):
        threshold, positive = last.threshold, last.pos_label
    elif is_instance(last, _SELECTION, "TunedThresholdClassifierCV"):
        try:  # Its scorer chooses the positive class, and nothing public says which.
            threshold, positive = last.best_threshold_, last._curve_scorer._get_pos_label()
        except AttributeError:
            return math.nan
    else:
        return None
    response = last.response_method
    if response == "auto":
        response = "predict_proba" if hasattr(last, "predict_proba") else "decision_function"
    if threshold == "auto":
        return None
    if response != method:
        return math.nan
    if positive is None or positive == last.classes_[1]:
        return float(threshold)
    return float(1 - threshold if method == "predict_proba" else -threshold)
