"""Several parts that a model reads together. One mask is sliced among them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from limette.errors import check_feature_count
from limette.explanation.instances import CompositeInstance, Instance, Part
from limette.neighborhoods.base import Feature, Neighborhood
from limette.sampling.perturbations import Perturbations


@dataclass(frozen=True, slots=True)
class Member:
    """One part, with its number of features and the neighborhood that varies them, if any."""

    name: str
    content: Instance
    features: int = 0
    neighborhood: Neighborhood | None = None

    @classmethod
    def of(cls, name: str, neighborhood: Neighborhood) -> "Member":
        """With all its features."""
        return cls(name, neighborhood.instance, neighborhood.design.features, neighborhood)


class CompositeNeighborhood(Neighborhood):
    """Names the parts' features and makes their variants. A subclass joins those into inputs."""

    def __init__(self, members: Sequence[Member]) -> None:
        *starts, self._features = accumulate((own.features for own in members), initial=0)
        check_feature_count(self._features, "Hold a long text still with fixed=, or shorten it.")
        placed = list(zip(members, starts, strict=True))
        parts = (Part(own.name, own.content, start) for own, start in placed)
        self.instance = CompositeInstance(tuple(parts))
        self._varied = {
            own.name: (own.neighborhood, slice(start, start + own.features))
            for own, start in placed
            if own.neighborhood is not None and own.features
        }
        self.input_bytes = sum(own.neighborhood.input_bytes for own in members if own.neighborhood)
        self.warnings = tuple(
            f"{warning} This concerns {name!r}."
            for name, (neighborhood, _) in self._varied.items()
            for warning in neighborhood.warnings
        )

    def feature(self, position: int) -> Feature:
        """With its part's name, since two texts may share a word."""
        name, content, start = self.instance.part_of(position)
        own = self._varied[name][0].feature(position - start)

        def placed(words: str) -> str:
            if content.naming == "quoted":
                words = words.replace(str(own.name), f"“{own.name}”", 1)
            return f"{words} in {name}"

        concept = own.concept and placed(own.concept)
        return replace(own, description=placed(own.description), concept=concept, value=name)

    def feature_names(self) -> tuple[str, ...] | None:
        names: list[str] = []
        for part, (neighborhood, _) in self._varied.items():
            if (own := neighborhood.feature_names()) is None:
                return None
            marks = "“{}”" if neighborhood.instance.naming == "quoted" else "{}"
            names += [f"{marks.format(name)} in {part}" for name in own]
        return tuple(names)

    def _variants(self, perturbations: Perturbations | None) -> dict[str, Any]:
        """A batch for each part that has features. None asks for the instance itself."""
        return {
            name: own.collate(
                [own.original() if perturbations is None else own.perturb(perturbations.of(some))]
            )
            for name, (own, some) in self._varied.items()
        }
