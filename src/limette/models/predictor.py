"""A way to call one kind of model, with what is known of its outputs before any call."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Label: TypeAlias = str | int | float | bool
Unit: TypeAlias = Literal["probability", "score", "value"]
TaskType: TypeAlias = Literal["classification", "regression"]
Activation: TypeAlias = Literal["softmax", "sigmoid"]


@dataclass(frozen=True, slots=True)
class Predictor:
    """A function of a batch. `adapt` takes one as it takes a user's model.

    Attributes:
        call: From a batch to outputs, in any form that `read_outputs` takes.
        unit: What the outputs are, after `activation`. None where the model does not say.
        labels: The model's own name for each column.
        activation: What turns the raw outputs into probabilities, where that is known.
        classifies: Whether outputs of no known unit are classes' scores, if not probabilities.
        predict: From a batch to the model's own predicted labels, or to a row of booleans an
            input that marks their columns. It gives None where the model has no such answer.
        threshold: Gives `Decision.threshold`.
    """

    call: Callable[[Any], Any]
    unit: Unit | None = None
    labels: tuple[Label, ...] | None = None
    activation: Activation | None = None
    classifies: bool = False
    predict: Callable[[Any], Any] | None = None
    threshold: Callable[[], float | None] | None = None
