"""One call of `explain_many` without its instances: all that a worker needs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from limette.engine.options import Options
from limette.models.protocol import Model
from limette.neighborhoods.base import Neighborhood


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    """How to make each instance's run, and how to go about them all.

    Attributes:
        neighborhoods: Gives those of a slice of the instances.
        model_for: Gives the model, bound to one of them.
        options: The call's.
        batch_size: The explainer's.
        skips: Whether to go on past an instance that fails.
        checkpointed: Whether results are saved as they finish.
    """

    neighborhoods: Callable[[Any], Iterable[Neighborhood]]
    model_for: Callable[[Neighborhood], Model]
    options: Options
    batch_size: int | None
    skips: bool
    checkpointed: bool
