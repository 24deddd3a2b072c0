"""One call of `explain_many` without its instances: all that a worker needs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from limette.engine.many.backlog import MAX_CHUNK
from limette.engine.options import Options
from limette.engine.preparation import Preparation
from limette.engine.shortcut import Shortcut
from limette.models.protocol import Model
from limette.neighborhoods.base import Neighborhood


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    """How to make each instance's run, and how to go about them all.

    Attributes:
        neighborhoods: Gives those of a slice of the instances.
        model_for: Gives the model, bound to one of them.
        shortcut: The explainer's, if it has one.
        preparation: Likewise.
        options: The call's.
        batch_size: The explainer's.
        skips: Whether to go on past an instance that fails.
        checkpointed: Whether results are saved as they finish.
    """

    neighborhoods: Callable[[Any], Iterable[Neighborhood]]
    model_for: Callable[[Neighborhood], Model]
    shortcut: Shortcut | None = None
    preparation: Preparation | None = None
    options: Options
    batch_size: int | None
    skips: bool
    checkpointed: bool

    @property
    def largest_chunk(self) -> int:
        """The more instances a shortcut sees at once, the more of them are alike."""
        return MAX_CHUNK if self.shortcut is None else 8 * MAX_CHUNK
