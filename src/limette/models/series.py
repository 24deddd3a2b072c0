"""Models of time series: aeon's forecasters, and the sum of a forecast's horizons."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast, final

import numpy as np

from limette.arrays import Floats
from limette.errors import LimetteError
from limette.models.predictor import Label, Predictor
from limette.models.protocol import Decider, Decision, Meaning, Model, Target
from limette.optional import is_instance

_SUM = "sum"


def is_aeon(model: object) -> bool:
    """Whether it is an estimator of aeon, or one's method. Those take (channels, steps)."""
    return is_instance(getattr(model, "__self__", model), "aeon.base", "BaseAeonEstimator")


def of_batches(model: Any) -> Any:
    """The model, but for aeon's forecasters, which take one series at a time."""
    if is_instance(
        owner := getattr(model, "__self__", model), "aeon.forecasting", "BaseForecaster"
    ):
        return Predictor(partial(_each, owner.predict if owner is model else model), "value")
    return model


def as_table(names: list[Any], batch: Any) -> Any:
    """For a model that was fitted on a named column for each step. Rows that name theirs match."""
    import pandas as pd

    if isinstance(batch, list) and hasattr(batch[0], "iloc") and set(batch[0].index) == set(names):
        return pd.DataFrame(batch)[names]
    rows = np.asarray(batch).reshape(len(batch), -1)
    if rows.shape[1] != len(names):
        raise LimetteError(
            f"The model takes {len(names):,} columns, {names[0]!r} to {names[-1]!r}, but the "
            f"series has {rows.shape[1]:,} values. Pass just those, or a preprocess= function."
        )
    return pd.DataFrame(rows, columns=names)


def _each(forecast: Callable[[Any], Any], batch: Any) -> list[Any]:
    return list(map(forecast, batch))


@final
@dataclass(frozen=True, slots=True)
class WithSum:
    """A model whose plain numbers can also be explained together, as the target `"sum"`."""

    model: Model

    def __call__(self, inputs: Any, count: int) -> Floats:
        return self.model(inputs, count)

    def meaning(self, outputs: Floats) -> Meaning:
        own = self.model.meaning(outputs)
        if own.classifies or _SUM in own.labels:
            return own
        return replace(own, reduction=partial(_summed, len(own.labels)), reduced=(_SUM,))

    def decide(self, inputs: Callable[[], Any], outputs: Floats) -> Sequence[Decision | None]:
        return cast(Decider, self.model).decide(inputs, outputs)


def _summed(count: int, label: Label | None) -> Target | None:
    return Target(_SUM, tuple(range(count)), _total) if label == _SUM else None


def _total(outputs: Floats) -> Floats:
    total: Floats = outputs.sum(axis=1)
    return total
