"""What the explaining loop needs from a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class Meaning:
    """What a model's columns are.

    Attributes:
        labels: One plain Python value a column, all different.
        unit: What the numbers are.
        classifies: Whether the largest column is the prediction. Otherwise the first one is.
    """

    labels: tuple[str | int | float | bool, ...]
    unit: Literal["probability", "score", "value"]
    classifies: bool


@dataclass(frozen=True, slots=True)
class Decision:
    """What a classifier itself predicts for one input, which need not be its largest output.

    Attributes:
        columns: Those of the predicted classes: one, or any number if they are multi-label.
        threshold: The second of two classes' output at which the decision changes, if it was set.
            NaN where it was set on another scale.
    """

    columns: tuple[int, ...]
    threshold: float | None = None


class Model(Protocol):
    """A model behind one calling convention. Calls leave no state in it."""

    def __call__(self, inputs: Any, count: int) -> NDArray[np.float64]:
        """Finite (count, k) outputs, in an array of their own, for a batch of `count` inputs."""

    def meaning(self, outputs: NDArray[np.float64]) -> Meaning:
        """Read the columns, given every output seen for an instance."""


@runtime_checkable
class Decider(Protocol):
    """A `Model` that may have a decision of its own."""

    def decide(
        self, inputs: Callable[[], Any], outputs: NDArray[np.float64]
    ) -> Sequence[Decision | None]:
        """A decision for each row of `outputs`. `inputs` builds their batch, if it is needed."""
