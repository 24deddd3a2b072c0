"""The boosting libraries' native boosters, whose objective says what their outputs are."""

import json
from functools import partial
from typing import Any

from limette.errors import LimetteError
from limette.models.labels import plain_labels
from limette.models.predictor import Predictor, Unit
from limette.optional import is_instance

_XGBOOST_UNITS: dict[str, Unit] = {
    "binary:hinge": "probability",
    "binary:logistic": "probability",
    "binary:logitraw": "score",
    "multi:softprob": "probability",
}
_LIGHTGBM_CLASSIFIERS = {"binary", "cross_entropy", "multiclass", "multiclassova"}


def xgboost_predictor(booster: Any) -> Predictor:
    """An `xgboost.Booster`, which wants its inputs in a `DMatrix`."""
    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    if objective == "multi:softmax":  # It would return only the winning class.
        return Predictor(partial(_predict, booster, True), "probability", activation="softmax")
    return Predictor(partial(_predict, booster, False), _XGBOOST_UNITS.get(objective, "value"))


def _predict(booster: Any, margins: bool, inputs: Any) -> Any:
    from xgboost import DMatrix

    names = None
    if booster.feature_names and not hasattr(inputs, "columns"):
        if "c" in (booster.feature_types or ()):
            raise LimetteError(
                "This booster was trained on named columns with categories, and an array does not "
                "say which code is which. Give the data as the frame that it was trained on."
            )
        names = booster.feature_names  # An array's columns go by position.
        if len(names) != inputs.shape[1]:
            raise LimetteError(
                f"This booster was trained on {len(names):,} columns, and the data has "
                f"{inputs.shape[1]:,}. Give the columns that it was trained on, in their order."
            )
    matrix = DMatrix(inputs, feature_names=names, enable_categorical=True)
    return booster.predict(matrix, output_margin=margins)


def lightgbm_predictor(booster: Any) -> Predictor:
    """A `lightgbm.Booster`."""
    # The dump has the objective's own name, where `params` has any of its aliases.
    objective = booster.dump_model(num_iteration=1).get("objective", "custom").split()[0]
    classifies = objective in _LIGHTGBM_CLASSIFIERS
    return Predictor(booster.predict, "probability" if classifies else "value")


def is_bare_catboost(model: object) -> bool:
    """Whether this is a `catboost.CatBoost` itself, as `catboost.train` returns."""
    return type(model).__name__ == "CatBoost" and is_instance(model, "catboost", "CatBoost")


def catboost_predictor(booster: Any) -> Predictor:
    """A `catboost.CatBoost`, whose `predict` gives raw scores unless it is asked for more."""
    if booster.classes_ is None or not len(booster.classes_):
        return Predictor(booster.predict, "value")
    labels = plain_labels(booster.classes_, "the model's classes_")
    return Predictor(partial(booster.predict, prediction_type="Probability"), "probability", labels)
