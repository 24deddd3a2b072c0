"""The neighborhood of one prompt."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np

from limette.arrays import Bools, Ints
from limette.explanation import vocabulary
from limette.explanation.instances import PromptInstance
from limette.explanation.result import Span
from limette.neighborhoods.base import Feature, Neighborhood
from limette.neighborhoods.prompt.prompt import Answer, Input
from limette.neighborhoods.prompt.sources import Sources
from limette.sampling.kernels import Kernel
from limette.sampling.orthogonal import prompt_design
from limette.sampling.perturbations import Perturbations

# The group of the sources that are out of focus.
OTHERS = -1


@final
@dataclass(eq=False)
class PromptNeighborhood(Neighborhood):
    """A prompt without some of its sources. `replace` gives it an answer, or other groups.

    Attributes:
        sources: The prompt's.
        kernel: Weights the masks.
        answer: Its text is empty until the model has been asked.
        groups: Each source's feature, or `OTHERS`, which together are the last feature.
    """

    sources: Sources
    kernel: Kernel
    answer: Answer
    groups: Ints
    calls_spent: int = 0

    batch_key = "prompt"
    constant_output_cure = ""
    poor_fit_cures = ('unit="document"',)

    def __post_init__(self) -> None:
        sources, prompt = self.sources, self.sources.prompt
        self._others = self.groups == OTHERS
        self.design = prompt_design(int(self.groups.max() + 1 + self._others.any()), self.kernel)
        self.instance: PromptInstance = PromptInstance(
            question=prompt.question,
            text=sources.text,
            documents=sources.documents,
            answer=self.answer.text,
            is_given=prompt.answer is not None,
            focus=self._stretches(~self._others) if self._others.any() else None,
            is_question_apart=prompt.is_question_apart,
            tokens=self.answer.tokens,
        )
        self.warnings = self.answer.warnings
        self.input_bytes = len(sources.text) + len(prompt.question) + 64
        self.vocabulary = vocabulary.of_prompt(sources.noun)

    def feature(self, position: int) -> Feature:
        sources = self.sources
        if not (members := self.groups == position).any():
            name = f"the other {self._others.sum():,} {sources.noun}s"
            return Feature(name, name, concept=f"the other {sources.noun}s")
        spans, first = self._stretches(members), int(members.argmax())
        name = sources.text[slice(*spans[0])]
        description, alike = " ".join(name.split()), self._places.get(name, ())
        if len(alike) > 1 and first in alike:
            description += f" ({alike.index(first) + 1} of {len(alike)})"
        return Feature(name, description, name, int(sources.owners[first]), spans)

    def original(self) -> list[Input]:
        return [self.sources.whole()]

    def perturb(self, perturbations: Perturbations) -> list[Input]:
        assert perturbations.masks is not None
        return [self.sources.keeping(mask[self.groups]) for mask in perturbations.masks]

    def collate(self, inputs: Sequence[list[Input]]) -> list[Input]:
        return list(itertools.chain.from_iterable(inputs))

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        """The sources that have each text."""
        places: dict[str, list[int]] = {}
        for place, (start, end) in enumerate(self.sources.spans.tolist()):
            places.setdefault(self.sources.text[start:end], []).append(place)
        return places

    def _stretches(self, members: Bools) -> tuple[Span, ...]:
        """Of the text, one for each run of these sources."""
        edges = np.flatnonzero(np.diff(members, prepend=False, append=False))
        starts, ends = self.sources.spans[edges[::2], 0], self.sources.spans[edges[1::2] - 1, 1]
        return tuple(zip(starts.tolist(), ends.tolist(), strict=True))


def one_each(chosen: Bools) -> Ints:
    """The groups in which each of these sources is a feature of its own."""
    return np.where(chosen, np.cumsum(chosen) - 1, OTHERS)
