"""What the explaining loop needs from a kind of data."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from limette.explanation.instances import Cell, Instance
from limette.explanation.result import Span
from limette.surrogate.designs import Design
from limette.surrogate.draws import Draws


@dataclass(frozen=True, slots=True)
class Feature:
    """A feature as people see it. `Attribution` documents the fields, but for `outlier`.

    That names a lone value in the explainer's data that dwarfs the feature's others.
    """

    name: str | int
    description: str
    concept: str | None
    value: Cell = None
    spans: tuple[Span, ...] = ()
    outlier: str | None = None


class Neighborhood(Protocol):
    """The surroundings of one instance. It can be pickled, and holds no model.

    Inputs are built in two steps so that one batch can serve many instances: each neighborhood
    makes a `part`, and one of them joins the parts.
    """

    @property
    def design(self) -> Design:
        """How to sample."""

    @property
    def instance(self) -> Instance:
        """The instance, for the views."""

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the reader should know of this instance, whatever the model says."""

    @property
    def constant_output_cure(self) -> str:
        """A sentence on what to try when the model's output never changes."""

    @property
    def input_bytes(self) -> int:
        """About how much memory one model input takes. It bounds the batch."""

    @property
    def batch_key(self) -> Hashable:
        """Parts of neighborhoods with equal keys can be joined."""

    def feature(self, position: int) -> Feature:
        """Describe one feature. Only those that are shown are asked for."""

    def original(self) -> Any:
        """A part that holds the instance itself, once."""

    def part(self, draws: Draws) -> Any:
        """A part that holds one input for each of the draws."""

    def join(self, parts: Sequence[Any]) -> Any:
        """One batch for the model, which is free to overwrite it."""
