"""What a run asks of the model."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

from limette.arrays import Ints
from limette.neighborhoods.base import Neighborhood
from limette.sampling.perturbations import Perturbations


@dataclass(frozen=True, slots=True, eq=False)
class Query:
    """Some inputs around one instance.

    Attributes:
        neighborhood: Builds them.
        perturbations: None for the instance itself.
        batch: Queries share a batch only if this is the same, so that one can be sent twice alike.
        decides: Whether the model's own decision is wanted too.
        columns: The outputs that are wanted, if not all.
        shared_as: Names a sequence of inputs that other instances ask about too.
        start: Where in that sequence these begin.
    """

    neighborhood: Neighborhood
    perturbations: Perturbations | None = None
    batch: int = 0
    decides: bool = False
    columns: Ints | None = None
    shared_as: Hashable = None
    start: int = 0

    def __len__(self) -> int:
        return 1 if self.perturbations is None else len(self.perturbations)

    def split(self, count: int) -> tuple["Query | None", "Query | None"]:
        """Its first inputs and the others, each if there are any."""
        if self.perturbations is None or not 0 < count < len(self):
            return (self, None) if count else (None, self)
        return (
            replace(self, perturbations=self.perturbations[:count]),
            replace(self, perturbations=self.perturbations[count:], start=self.start + count),
        )

    def inputs(self, rows: slice = slice(None)) -> Any:
        """Some of them, in a form that the neighborhood's `collate` makes a batch of."""
        if self.perturbations is None:
            return self.neighborhood.original()
        return self.neighborhood.perturb(self.perturbations[rows])
