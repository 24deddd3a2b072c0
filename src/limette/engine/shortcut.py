"""What a run, or the lack of one, can owe to knowing a model's insides."""

from collections.abc import Sequence
from typing import Protocol, TypeAlias

from limette.arrays import Floats
from limette.engine.batching import Sender
from limette.engine.options import Options
from limette.explanation.result import Explanation
from limette.neighborhoods.base import Neighborhood
from limette.sampling.cache import Cache
from limette.sampling.sample import WeightedSample
from limette.surrogate.estimator import Control


class Guide(Protocol):
    """Knows a steady model well enough to offer one instance's control variate.

    Attributes:
        draws: For small samples with the call's seed. It outlives the call, as they cost so little
            to fit that drawing them would be much of the work.
    """

    draws: Cache

    def control(
        self, sample: WeightedSample, outputs: Floats, column: int, unit: float
    ) -> Control | None:
        """For one column of the outputs at a sample, over `unit`. None leaves it to be learned."""


# An instance's finished explanation, or else any help for its run.
Start: TypeAlias = Explanation | Guide | None


class Shortcut(Protocol):
    """It is offered each instance before a run is begun."""

    def take(
        self, neighborhoods: Sequence[Neighborhood], options: Options, sender: Sender
    ) -> list[Start]:
        """For as many of the first as it does together. An error may be any one instance's."""

    def take_one(self, neighborhood: Neighborhood, options: Options, sender: Sender) -> Start:
        """Likewise, but an explanation comes with its samples."""
