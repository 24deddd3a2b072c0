"""The neighborhood of one text."""

import itertools
from collections.abc import Sequence
from typing import final

import numpy as np

from limette.arrays import Ints
from limette.errors import check_feature_count
from limette.explanation import vocabulary
from limette.explanation.instances import TextInstance
from limette.explanation.result import Span
from limette.neighborhoods.base import Feature, Neighborhood
from limette.neighborhoods.text.builder import TextBuilder
from limette.sampling.kernels import Kernel
from limette.sampling.masks import text_design
from limette.sampling.perturbations import Perturbations


@final
class TextNeighborhood(Neighborhood):
    """A text without some of its tokens. Features are numbered as they first occur.

    Args:
        text: The whole text.
        spans: (count, 2) offsets of at least one token, ascending and not overlapping.
        kernel: Weights the masks.
        token: What a token is called.
        positional: Whether each occurrence of a token is a feature of its own.
        mask: What takes a removed token's place.
        window: The part of the text that the model reads, if not all. It holds every span.
    """

    instance: TextInstance
    batch_key = "text"
    constant_output_cure = (
        "Check that the model knows these words, and reads the same language and letter case."
    )

    def __init__(
        self,
        text: str,
        spans: Ints,
        kernel: Kernel,
        *,
        token: str = "word",
        positional: bool = False,
        mask: str = "",
        window: Span | None = None,
    ) -> None:
        start, end = window or (0, len(text))
        numbers: dict[str, int] = {}
        tokens = map(text.__getitem__, map(slice, *spans.T.tolist()))
        self._kinds = np.fromiter((numbers.setdefault(t, len(numbers)) for t in tokens), np.intp)
        self._features = np.arange(len(spans)) if positional else self._kinds
        count = len(spans) if positional else len(numbers)
        fewer = "positional=False" if positional else "unit='sentence'"
        check_feature_count(count, f"Use {fewer}, or explain a part of the text.")

        self._spans = spans
        self._read = text[start:end]
        self._build = TextBuilder(self._read, spans - start, self._features, mask)
        self.design = text_design(count, kernel)
        self.instance = TextInstance(text)
        self.input_bytes = self._build.text_bytes
        self.vocabulary = vocabulary.of_text(token, bool(mask))
        if len(self._read) < len(text):
            self.warnings = (
                f"The model reads only the {'last' if start else 'first'} {len(self._read):,} of "
                f"this text's {len(text):,} characters, so the rest was cut off and has no "
                "weights. To see what the model makes of the rest, explain it on its own.",
            )

    def feature(self, position: int) -> Feature:
        tokens = np.flatnonzero(self._features == position)
        spans = tuple(map(tuple, self._spans[tokens].tolist()))
        name = description = self.instance.text[slice(*spans[0])]
        alike = np.flatnonzero(self._kinds == self._kinds[tokens[0]])
        if len(alike) > len(tokens):
            description = f"{name} ({np.searchsorted(alike, tokens[0]) + 1} of {len(alike)})"
        return Feature(name, description, concept=name, spans=spans)

    def feature_names(self) -> tuple[str, ...]:
        firsts = np.unique(self._features, return_index=True)[1]
        return tuple(self.instance.text[start:end] for start, end in self._spans[firsts].tolist())

    def original(self) -> list[str]:
        return [self._read]

    def perturb(self, perturbations: Perturbations) -> list[str]:
        assert perturbations.masks is not None
        return self._build(perturbations.masks)

    def collate(self, inputs: Sequence[list[str]]) -> list[str]:
        return list(itertools.chain.from_iterable(inputs))
