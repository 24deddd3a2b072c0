"""The function that a `lime` program hands to `explain_instance`, as the engine's `Model`."""

from collections.abc import Callable
from typing import Any, final

import numpy as np

from limette.arrays import Floats
from limette.errors import LimetteError
from limette.models.adapt import adapt
from limette.models.predictor import Predictor
from limette.models.protocol import Meaning


@final
class NumberedModel:
    """Its labels are the columns' numbers.

    Args:
        function: From a batch to the outputs.
        classifies: Otherwise it is a regression.
        second_wanted: Whether label 1 was asked for, so that a single output stands for two.
    """

    def __init__(
        self, function: Callable[[Any], Any], *, classifies: bool, second_wanted: bool
    ) -> None:
        self._adapted = adapt(Predictor(function))
        self._classifies, self._second_wanted = classifies, second_wanted

    def __call__(self, inputs: Any, count: int) -> Floats:
        outputs = self._adapted(inputs, count)
        if not self._classifies or outputs.shape[1] > 1 or not self._second_wanted:
            return outputs
        if outputs.min() < 0 or outputs.max() > 1:
            raise LimetteError(
                "The model returns one number an input, and it is not a probability. Pass "
                "predict_proba; or explain that number with mode='regression' or labels=(0,)."
            )
        return np.hstack([1 - outputs, outputs])

    def meaning(self, outputs: Floats) -> Meaning:
        if not self._classifies:
            count = outputs.shape[1]
            names = ["output"] if count == 1 else [f"output {j}" for j in range(count)]
            return Meaning(tuple(names), "value", classifies=False)
        shares = self._adapted.meaning(outputs).unit == "probability"
        return Meaning(tuple(range(outputs.shape[1])), "probability" if shares else "score", True)
