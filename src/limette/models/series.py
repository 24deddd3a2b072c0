"""Models of time series: aeon's forecasters, and the sum of a forecast's horizons."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast, final

from limette.arrays import Floats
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
        return replace(own, reduction=partial(_summed, len(own.labels)))

    def decide(self, inputs: Callable[[], Any], outputs: Floats) -> Sequence[Decision | None]:
        return cast(Decider, self.model).decide(inputs, outputs)


def _summed(count: int, label: Label | None) -> Target | None:
    return Target(_SUM, tuple(range(count)), _total) if label == _SUM else None


def _total(outputs: Floats) -> Floats:
    total: Floats = outputs.sum(axis=1)
    return total
