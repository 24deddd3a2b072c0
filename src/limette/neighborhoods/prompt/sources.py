"""The sentences, documents or words of a prompt, and the prompt without some of them."""

import re
from enum import IntEnum
from itertools import pairwise
from typing import Literal, TypeAlias, final

import numpy as np

from limette.arrays import Bools, Ints
from limette.errors import LimetteError, check_feature_count
from limette.explanation.instances import Document
from limette.neighborhoods.prompt.passage import Passage
from limette.neighborhoods.prompt.prompt import Input, Prompt, check_size
from limette.neighborhoods.text.tokens import token_finder

SourceUnit: TypeAlias = Literal["sentence", "document", "word"]

_BETWEEN = "\n\n"
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")


class Break(IntEnum):
    """What begins with a source."""

    NOTHING, SENTENCE, PARAGRAPH, DOCUMENT = range(4)


@final
class Sources:
    """Numbered in reading order, through all the documents.

    Attributes:
        prompt: Whose they are.
        noun: What one is called.
        text: The documents, joined.
        documents: Where each lies in that.
        spans: (count, 2), where each source does.
        owners: Each source's document.
    """

    def __init__(self, prompt: Prompt, unit: SourceUnit) -> None:
        check_size(prompt.texts)
        self.prompt, self.text = prompt, _BETWEEN.join(prompt.texts)
        self.noun: str = prompt.noun if unit == "document" else unit
        if unit != "document":
            found = list(map(token_finder(unit, None), prompt.texts))
        elif len(prompt.texts) == 1 and not prompt.titles[0]:
            found = [_stripped(self.text, _paragraph_starts(self.text))]
        else:
            found = [_stripped(text, []) for text in prompt.texts]
        counts = list(map(len, found))
        if not any(counts):
            raise LimetteError(
                f"There is nothing to explain: the prompt has no {self.noun}s besides its "
                "question. Give it a context."
            )
        check_feature_count(sum(counts), "Use a larger unit, or explain a part of the prompt.")
        starts = np.cumsum([0, *(len(text) + len(_BETWEEN) for text in prompt.texts)]).tolist()
        self.documents = tuple(
            Document(title, start, start + len(text))
            for title, text, start in zip(prompt.titles, prompt.texts, starts, strict=False)
        )
        self.owners = np.repeat(np.arange(len(counts)), counts)
        self.spans: Ints = np.concatenate(found) + np.array(starts)[self.owners, None]
        self._passages = list(map(Passage, prompt.texts, found))
        self._ends = np.cumsum(counts)[:-1]

    def __len__(self) -> int:
        return len(self.spans)

    def whole(self) -> Input:
        """The model's input for the prompt as it was given."""
        return self.prompt.compose(self.prompt.texts)

    def keeping(self, kept: Bools) -> Input:
        """That for the prompt with only these sources."""
        masks = np.split(kept, self._ends)
        return self.prompt.compose(list(map(Passage.keeping, self._passages, masks)))

    def breaks(self) -> Ints:
        """Each source's `Break`."""
        starts, breaks = self.spans[:, 0], np.zeros(len(self) + 1, np.intp)
        sentences = token_finder("sentence", None)(self.text)
        breaks[starts.searchsorted(sentences[:, 0])] = Break.SENTENCE
        breaks[starts.searchsorted(_paragraph_starts(self.text))] = Break.PARAGRAPH
        breaks[[0, *self._ends]] = Break.DOCUMENT
        return breaks[:-1]


def _paragraph_starts(text: str) -> list[int]:
    return [found.end() for found in _BLANK_LINE.finditer(text)]


def _stripped(text: str, cuts: list[int]) -> Ints:
    """The spans of what lies between the cuts, without the space around each."""
    spans = []
    for start, end in pairwise([0, *cuts, len(text)]):
        if (piece := text[start:end]).strip():
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    return np.array(spans, np.intp).reshape(-1, 2)
