"""What a run needs from a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from limette.arrays import Floats, Ints
from limette.models.predictor import Label, Unit
from limette.older_pickles import reads_older_pickles


@dataclass(frozen=True, slots=True)
class Target:
    """What is explained: one of the model's outputs, or a reduction over several.

    Attributes:
        label: Its name.
        columns: The outputs that it reads.
        reduce: From those, as (n, columns), to n numbers in the model's unit. None for one column.
        log_odds: Likewise to a probability's log-odds, where those can be had with no clipping.
    """

    label: Label
    columns: tuple[int, ...]
    reduce: Callable[[Floats], Floats] | None = None
    log_odds: Callable[[Floats], Floats] | None = None

    def values(self, outputs: Floats, kept: Ints | None = None) -> Floats:
        """Its value at each row. `kept` lists the columns that `outputs` has, if not all."""
        places = list(self.columns) if kept is None else kept.searchsorted(self.columns)
        return outputs[:, places[0]] if self.reduce is None else self.reduce(outputs[:, places])


@reads_older_pickles
@dataclass(frozen=True, slots=True)
class Meaning:
    """What a model's columns are.

    Attributes:
        labels: One plain Python value a column, all different.
        unit: What the numbers are.
        classifies: Whether the largest column is the prediction. Otherwise the first one is.
        reduction: From the target that was asked for, or None for the default, to the reduction
            that it stands for, if there is one. It is kept with the result, and pickled with it.
        reduced: Its labels, where they can be listed.
    """

    labels: tuple[Label, ...]
    unit: Unit
    classifies: bool
    reduction: Callable[[Label | None], Target | None] | None = None
    reduced: tuple[Label, ...] = ()

    def target(self, column: int) -> Target:
        """One of the columns."""
        return Target(self.labels[column], (int(column),))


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
    """A model behind one calling convention. Calls leave no state in it.

    Where outputs depend on the instance, `Explainer._model_for` gives each one a model of its own.
    """

    def __call__(self, inputs: Any, count: int) -> Floats:
        """Finite (count, k) outputs, in an array of their own, for a batch of `count` inputs."""

    def meaning(self, outputs: Floats) -> Meaning:
        """Read the columns, given every output seen for an instance."""


def is_known_steady(model: Model) -> bool:
    """Whether it vouches, by `is_steady`, for giving one input the same outputs every time."""
    return getattr(model, "is_steady", False) is True


class Decider(Protocol):
    """A `Model` that may have a decision of its own."""

    def decide(self, inputs: Callable[[], Any], outputs: Floats) -> Sequence[Decision | None]:
        """A decision for each row of `outputs`. `inputs` builds their batch, if it is needed."""
