"""The one implementation of `Model`: checked outputs, and the rules on what they mean."""

import math
from collections.abc import Callable, Sequence
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from limette.errors import LimetteError
from limette.models import sent_inputs
from limette.models.labels import plain_label
from limette.models.outputs import SUM_ROUNDING, Named, OutputError, read_outputs
from limette.models.predictor import Activation, Label, Predictor, TaskType, Unit
from limette.models.protocol import Decision, Meaning
from limette.models.ranked_labels import EVERY_LABEL_CURE, in_order_of

_ROUNDING = 1e-6


@final
class AdaptedModel:
    """A predictor under the user's options.

    Some models name their columns only when they answer, so it remembers the columns that it saw
    first. That changes no result: a model whose columns change is refused.
    """

    def __init__(
        self,
        predictor: Predictor,
        class_names: tuple[Label, ...] | None,
        task: TaskType | None,
        activation: Activation | None,
        threshold: float | None,
    ) -> None:
        if activation and predictor.unit == "probability" and predictor.activation is None:
            raise LimetteError(
                "This model gives probabilities already. Leave activation out. If they are raw "
                "scores, as under a custom objective, pass a function that returns them."
            )
        if threshold and predictor.unit == "score" and not activation:
            raise LimetteError(
                "threshold is a probability, and this model gives scores. Pass "
                "activation='sigmoid' too, or leave threshold out to follow the model's predict."
            )
        self._threshold = threshold
        self._call = predictor.call
        self._predict, self._own_threshold = predictor.predict, predictor.threshold
        self._class_names = class_names
        self._regression = task == "regression"
        self._activation = activation or (None if self._regression else predictor.activation)
        self._unit: Unit | None = predictor.unit
        if self._regression:
            self._unit = "value"
        elif activation or (task == "classification" and predictor.unit != "score"):
            self._unit = "probability"
        self._other_unit: Unit = "score" if predictor.classifies else "value"
        self._own_labels = predictor.labels
        self._one_class = predictor.labels is not None and len(predictor.labels) == 1
        self._width: int | None = None
        self._steps = 1

    def __call__(self, inputs: Any, count: int) -> NDArray[np.float64]:
        sent = sent_inputs.snapshot(inputs)
        try:
            return self._interpret(self._align(read_outputs(self._call(inputs), count)))
        except OutputError as error:
            culprit = sent_inputs.describe(sent, error.row)
            raise LimetteError(f"{error.fault} for {culprit}. {error.cure}") from None

    def meaning(self, outputs: NDArray[np.float64]) -> Meaning:
        width = outputs.shape[1]
        unit = self._unit or ("probability" if _is_distribution(outputs) else self._other_unit)
        if self._width == 1 and width == 2 and unit == "value":
            unit = "probability"  # Two class_names made two columns of a regressor's one.
        labels = self._class_names
        if labels is None:
            own = self._own_labels
            if width == 1 and unit == "value":
                labels = ("output",)
            else:
                labels = own if own and len(own) == width else tuple(range(width))
        return Meaning(labels, unit, classifies=unit != "value")

    def decide(
        self, inputs: Callable[[], Any], outputs: NDArray[np.float64]
    ) -> Sequence[Decision | None]:
        count, width = outputs.shape
        if (threshold := self._threshold) is not None:
            if width != 2:
                raise LimetteError(
                    f"threshold is for two classes, and this model has {width}. Leave it out, or "
                    "pass a function that returns the one probability that decides."
                )
            return [Decision((int(p >= threshold),), threshold) for p in outputs[:, 1].tolist()]
        try:
            predicted = self._predict(inputs()) if self._predict and not self._regression else None
        except OutputError as error:
            raise LimetteError(f"{error.fault} for an instance. {error.cure}") from None
        if predicted is None or predicted.shape not in ((count,), (count, width)):
            return [None] * count
        if predicted.ndim == 2:
            return [Decision(tuple(np.flatnonzero(row).tolist())) for row in predicted]
        threshold = self._own_threshold() if self._own_threshold and width == 2 else None
        if threshold is not None and self._activation:
            threshold = math.nan
        columns = self._columns_by_label(width)
        found = [
            columns.get(label, columns.get(str(label))) for label in map(plain_label, predicted)
        ]
        return [None if column is None else Decision((column,), threshold) for column in found]

    def _columns_by_label(self, width: int) -> dict[Label, int]:
        """What `predict` may call each column. CatBoost spells some labels out as text."""
        columns: dict[Label, int] = {}
        namings: list[Sequence[Label]] = [self._own_labels or ()]
        if len(namings[0]) != width:
            # Of two unnamed classes, 1 is the second by custom. More may be counted from 1.
            namings = [(0, 1) if width == 2 else (), self._class_names or ()]
        for labels in namings:
            columns |= {str(label): column for column, label in enumerate(labels)}
            columns |= {label: column for column, label in enumerate(labels)}
        return columns

    def _align(self, answer: Named) -> NDArray[np.float64]:
        """The answer's columns, in the order of the first answer's."""
        values: NDArray[np.float64] = answer.values
        if self._width is None:
            self._learn(answer)
        if answer.multi_label and self._unit is None:
            self._unit = "probability"
        own, names = self._own_labels, answer.names
        cure = (
            "Return the same outputs for every input. "
            "If the model has changed since, make a new explainer."
        )
        if answer.ranked:
            cure = EVERY_LABEL_CURE
        if own and names and names != own:
            if set(names) != set(own):
                raise OutputError(f"The model's outputs were {own} and became {names}", cure)
            values = values[:, [names.index(label) for label in own]]
        if values.shape[1] != self._width:
            raise OutputError(
                f"The model's number of outputs went from {self._width} to {values.shape[1]}", cure
            )
        return values

    def _learn(self, first: Named) -> None:
        """Take the columns from the first answer. Threads may do so at once, to the same end."""
        width, names, given = first.values.shape[1], first.names, self._class_names
        if first.ranked and names:
            names = in_order_of(given, names) if given else names
            self._other_unit, self._one_class = "score", width == 1
        if first.steps > 1:
            each = width // first.steps
            if given and len(given) == each:
                self._class_names = _by_step(first.steps, given)
            names = _by_step(first.steps, [f"output {column}" for column in range(each)])
        self._own_labels, self._steps = self._own_labels or names, first.steps
        self._width = width

    def _interpret(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        if self._activation:
            by_step = values.reshape(len(values) * self._steps, -1)
            values = activate(by_step, self._activation).reshape(values.shape)
        two_sided = values.shape[1] == 1 and self._one_column_is_two_classes()
        if self._unit == "probability" or (two_sided and self._unit != "score"):
            values = _as_probabilities(values)
        if two_sided:
            values = np.hstack([-values if self._unit == "score" else 1 - values, values])
        if self._class_names and len(self._class_names) != values.shape[1]:
            raise LimetteError(
                f"The model's outputs have {values.shape[1]} column(s), but class_names has "
                f"{len(self._class_names)} name(s). Return one number for each class, and name "
                "each, in order."
            )
        return values

    def _one_column_is_two_classes(self) -> bool:
        if self._regression or self._one_class:
            return False
        return self._unit in ("probability", "score") or len(self._class_names or ()) == 2


def _by_step(steps: int, names: Sequence[Label]) -> tuple[Label, ...]:
    return tuple(f"{name} at step {step}" for step in range(steps) for name in names)


def activate(scores: NDArray[np.float64], activation: Activation) -> NDArray[np.float64]:
    """The sigmoid of each score, or the softmax of each row."""
    if activation == "sigmoid":
        return np.exp(-np.logaddexp(0, -scores))
    if scores.shape[1] == 1:
        raise LimetteError(
            "The model has one output, and the softmax of one number is always 1. "
            "Use activation='sigmoid'."
        )
    powers: NDArray[np.float64] = np.exp(scores - scores.max(axis=1, keepdims=True))
    powers /= powers.sum(axis=1, keepdims=True)
    return powers


def _outside_unit_interval(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    return (values < -_ROUNDING) | (values > 1 + _ROUNDING)


def _as_probabilities(values: NDArray[np.float64]) -> NDArray[np.float64]:
    outside = _outside_unit_interval(values)
    if outside.any():
        row, column = np.argwhere(outside)[0]
        raise OutputError(
            f"A probability must lie in [0, 1], and the model returned {values[row, column]:.7g}",
            "For raw scores, pass activation='softmax' or 'sigmoid', or task='regression' to "
            "explain them as they are.",
            int(row),
        )
    return values.clip(0, 1)


def _is_distribution(outputs: NDArray[np.float64]) -> bool:
    return bool(
        outputs.shape[1] > 1
        and not _outside_unit_interval(outputs).any()
        and (np.abs(outputs.sum(axis=1) - 1) <= SUM_ROUNDING).all()
    )
