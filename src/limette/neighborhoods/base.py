"""What a run needs from a kind of data."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from limette.arrays import Ints
from limette.explanation.instances import Cell, Instance
from limette.explanation.result import Span
from limette.explanation.vocabulary import Vocabulary
from limette.sampling.design import Design
from limette.sampling.perturbations import Perturbations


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


class Neighborhood(ABC):
    """The surroundings of one instance. It can be pickled, and holds no model.

    Inputs are built in two steps so that one batch can serve many instances: each neighborhood
    gives its own in any form that it likes, and one of them collates those.

    Attributes:
        design: How to sample.
        instance: The instance, for the views.
        input_bytes: About how much memory one model input takes. It bounds the batch.
        batch_key: The inputs of neighborhoods with equal keys can be collated.
        vocabulary: The words for the views. None leaves them to the instance's kind.
        warnings: What the reader should know of this instance, whatever the model says.
        constant_output_cure: A sentence on what to try when the model's output never changes.
        poor_fit_cures: The explainer's options that might give a better surrogate.
        holds_data: Whether it holds other instances' values, which a result must not give away.
        held: By name, what it never varies, with its value if that is a plain one.
        calls_spent: The model calls that it took to make. They count against a run's budget.
    """

    design: Design
    instance: Instance
    input_bytes: int
    batch_key: Hashable
    vocabulary: Vocabulary | None = None
    warnings: tuple[str, ...] = ()
    constant_output_cure = "Check that the model reads what is being changed."
    poor_fit_cures: tuple[str, ...] = ()
    holds_data = False
    held: tuple[tuple[str, Cell], ...] = ()
    calls_spent = 0

    @abstractmethod
    def feature(self, position: int) -> Feature:
        """Describe one feature."""

    def coded(self) -> tuple[str, ...]:
        """The columns whose value is a number, and yet a category."""
        return ()

    def feature_names(self) -> tuple[str, ...] | None:
        """The column or word under which a model's summary counts each feature, if it has one."""
        concepts = [self.feature(position).concept for position in range(self.design.features)]
        names = tuple(concept for concept in concepts if concept is not None)
        return names if len(names) == len(concepts) else None

    @abstractmethod
    def original(self) -> Any:
        """The instance itself, as one input."""

    @abstractmethod
    def perturb(self, perturbations: Perturbations) -> Any:
        """One input for each of the perturbations."""

    @abstractmethod
    def collate(self, inputs: Sequence[Any]) -> Any:
        """What those two returned, as one batch for the model, which is free to overwrite it."""

    def has_inputs_up_to(self, count: int) -> bool:
        """Whether there are so few inputs that draws repeat, and `input_numbers` tells which."""
        return False

    def input_numbers(self, perturbations: Perturbations) -> Ints:
        """A number for each of the perturbations. Equal numbers must mean equal inputs."""
        return np.arange(len(perturbations))
