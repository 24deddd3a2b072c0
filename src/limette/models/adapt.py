"""Recognise what the user has, and put it behind the `Model` protocol."""

import inspect
import numbers
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, get_args

from limette.errors import LimetteError, check_choice
from limette.models.adapted import AdaptedModel
from limette.models.boosters import (
    catboost_predictor,
    is_bare_catboost,
    lightgbm_predictor,
    xgboost_predictor,
)
from limette.models.estimators import METHODS, estimator_predictor
from limette.models.keras_model import keras_predictor
from limette.models.labels import read_class_names
from limette.models.onnx_session import session_predictor
from limette.models.pipelines import wants_logits
from limette.models.predictor import Activation, Predictor, TaskType
from limette.models.protocol import Model
from limette.models.remote.model import Remote, remote_predictor
from limette.models.text_pipeline import TextPipeline, is_text_pipeline
from limette.models.torch_module import is_module, module_predictor
from limette.optional import is_instance

_LIBRARIES = (
    ("xgboost", "Booster", xgboost_predictor),
    ("lightgbm", "Booster", lightgbm_predictor),
    ("keras", "Model", keras_predictor),
)


def adapt(
    model: Any,
    *,
    class_names: Any = None,
    task: TaskType | None = None,
    activation: Activation | None = None,
    threshold: float | None = None,
    preprocess: Callable[[Any], Any] | None = None,
    split: bool = True,
) -> Model:
    """The user's model as one batched function with labelled columns. It is not called here.

    `preprocess` maps each batch to the model's input. `split` lets a PyTorch module on a CPU take
    a batch of images in smaller parts.
    """
    check_choice("task", task, (None, *get_args(TaskType)))
    check_choice("activation", activation, (None, *get_args(Activation)))
    names = None if class_names is None else read_class_names(class_names)
    if preprocess is not None and not callable(preprocess):
        raise LimetteError(f"preprocess must be a function of a batch, not {preprocess!r}.")
    if is_module(model):
        predictor = module_predictor(model, preprocess, split=split)
    else:
        predictor = _recognise(
            model, task, named=names is not None, raw=wants_logits(task, activation)
        )
        if preprocess is not None:
            predictor = replace(predictor, call=partial(_in_turn, preprocess, predictor.call))
            if predictor.predict is not None:
                predict = partial(_in_turn, preprocess, predictor.predict)
                predictor = replace(predictor, predict=predict)
    if threshold is not None:
        threshold, task = _checked_threshold(threshold, task), "classification"
    return AdaptedModel(predictor, names, task, activation, threshold)


def threshold_setting(threshold: float | None) -> dict[str, float]:
    """For a result's `options`. Absent by default, so that older checkpoints still match."""
    return {} if threshold is None else {"threshold": float(threshold)}


def _checked_threshold(threshold: object, task: TaskType | None) -> float:
    if task == "regression":
        raise LimetteError("A regression makes no decision. Leave out threshold, or task.")
    if not (isinstance(threshold, numbers.Real) and 0 < float(threshold) < 1):
        raise LimetteError(
            "threshold must be a number between 0 and 1: the probability of the second class at "
            f"which the decision changes, not {threshold!r}."
        )
    return float(threshold)


def _in_turn(first: Callable[[Any], Any], second: Callable[[Any], Any], inputs: Any) -> Any:
    return second(first(inputs))


def _recognise(model: Any, task: TaskType | None, *, named: bool, raw: bool) -> Predictor:
    if isinstance(model, Predictor):
        return model
    if isinstance(model, Remote):
        return remote_predictor(model)
    if inspect.iscoroutinefunction(model):
        raise LimetteError(
            "The model is an async function. Have it take one input, and pass "
            "limette.Remote(function)."
        )
    if isinstance(model, type):
        raise LimetteError(f"{model.__name__} is a class. Pass a trained instance of it.")
    for module, name, predictor in _LIBRARIES:
        if is_instance(model, module, name):
            return predictor(model)
    if is_instance(model, "onnxruntime", "InferenceSession"):
        return session_predictor(model, named=named)
    if is_text_pipeline(model):
        return TextPipeline(model, raw=raw).predictor
    if is_instance(model, "transformers.pipelines.base", "Pipeline"):
        raise LimetteError(
            f"This explainer cannot run a {type(model).__name__}. Use TextExplainer for a "
            "text-classification or zero-shot pipeline, ImageExplainer for image-classification "
            "and PromptExplainer for text-generation. For another task, or a subclass, pass a "
            "function that returns the pipeline's scores."
        )
    if is_instance(model, "limette.models.language.network", "Pretrained") or is_instance(
        model, "limette.models.language.chat", "Chat"
    ):
        raise LimetteError("This model answers with text, not with scores. Use PromptExplainer.")
    if inspect.ismethod(model):
        # `model.predict_proba` still has its owner's labels.
        owner = model.__self__
        for method in METHODS:
            if task != "regression" and getattr(owner, method, None) == model:
                return estimator_predictor(owner, method)
    if task == "regression" and hasattr(model, "predict"):
        return Predictor(model.predict)
    if is_bare_catboost(model):
        return catboost_predictor(model)
    for method in METHODS:
        if callable(getattr(model, method, None)):
            return estimator_predictor(model, method)
    if callable(model):
        return Predictor(model)
    hint = (
        " Load it first; limette.from_pretrained loads a Transformers model."
        if isinstance(model, str | os.PathLike)
        else ""
    )
    if hasattr(model, "fit_predict"):
        hint = " It labels only the rows that it is fitted on: explain a classifier of its labels."
    raise LimetteError(
        "The model must be a function of a batch, or have predict_proba, decision_function or "
        f"predict, and this is a {type(model).__name__}.{hint}"
    )
