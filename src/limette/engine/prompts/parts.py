"""An answer's parts as targets: the whole, each sentence, or any phrase."""

import reprlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from limette.arrays import Floats, Ints
from limette.engine.evidence import Evidence, attributions_of
from limette.engine.prompts.notes import WithoutSources, notes_on_sources
from limette.engine.randomness import NOISY
from limette.errors import LimetteError, did_you_mean
from limette.explanation.phrases import locate
from limette.explanation.result import AnswerSentence, Explanation, Label, Span
from limette.models.protocol import Target
from limette.neighborhoods.text.tokens import token_finder

# A longer answer's sentences are taken a few at a time.
_MOST_SENTENCES = 24
_ENOUGH_ANSWERS = 4


@dataclass(frozen=True, eq=False)
class AnswerParts(ABC):
    """The `reduction` of a language model's outputs, which are about pieces of the answer.

    Attributes:
        answer: As the instance has it.
        pieces: (k, 2), the offsets in it of each output's piece.
        labels: Each output's.
    """

    answer: str
    pieces: Ints
    labels: tuple[str, ...]

    def __call__(self, label: Label | None) -> Target | None:
        if label is None:
            label = self.answer.strip()
        if not isinstance(label, str) or (label in self.labels and label not in self.answer):
            return None
        if (span := locate(label, self.answer)) is None:
            raise LimetteError(
                f"{reprlib.repr(label)} is not in the answer {self.answer.strip()[:200]!r}."
                f"{did_you_mean(label, self.answer.split())} Copy a phrase from it, or to explain "
                'another answer, give that as the prompt\'s "answer".'
            )
        return self._target(span)

    def annotate(self, evidence: Evidence, target: Target, result: Explanation) -> Explanation:
        """See `Annotator`."""
        sentences = []
        for span in self._sentences() if target.label == self.answer.strip() else ():
            own = self._target(span)
            attributions = attributions_of(evidence.fit(own), evidence.neighborhood.feature)
            is_kept = self._without_sources(evidence, own) is WithoutSources.KEPT
            sentences.append(AnswerSentence(span, attributions, is_kept))
        without = self._without_sources(evidence, target)
        return replace(
            result,
            sentences=tuple(sentences),
            from_memory=without is WithoutSources.KEPT,
            warnings=(*notes_on_sources(result, without), *result.warnings),
        )

    @abstractmethod
    def _reduced(self, label: str, columns: tuple[int, ...]) -> Target:
        """The target that these pieces make together."""

    @abstractmethod
    def _compared(self, target: Target, with_all: Floats, with_none: Floats) -> WithoutSources:
        """From all the outputs with every source, and with none."""

    def _columns(self, span: Span) -> tuple[int, ...]:
        overlaps = (self.pieces[:, 0] < span[1]) & (self.pieces[:, 1] > span[0])
        return tuple(np.flatnonzero(overlaps).tolist())

    def _target(self, span: Span) -> Target:
        phrase = self.answer[slice(*span)]
        if not (columns := self._columns(span)):
            raise LimetteError(f"{phrase!r} is too little to be scored. Choose a longer phrase.")
        return self._reduced(phrase, columns)

    def _sentences(self) -> list[Span]:
        spans = token_finder("sentence", None)(self.answer)
        if len(spans) < 2:
            return []
        runs = np.array_split(spans, min(len(spans), _MOST_SENTENCES))
        found = [(run.item(0, 0), run.item(-1, 1)) for run in runs]
        return list(filter(self._columns, found))

    def _without_sources(self, evidence: Evidence, target: Target) -> WithoutSources:
        empty, repeats = np.asarray(evidence.sample.off.all(axis=1)), evidence.repeats
        if not empty.any() or evidence.kept is not None:
            return WithoutSources.UNCLEAR
        answers = np.vstack([evidence.outputs[empty], *repeats.outputs[empty[repeats.rows]]])
        found = self._compared(target, evidence.prediction, answers.mean(axis=0))
        # A random model's few answers may be luck, unless it never varies in this target.
        may_be_luck = repeats.verdict in NOISY and np.ptp(evidence.values(target)) > 0
        return WithoutSources.UNCLEAR if may_be_luck and len(answers) < _ENOUGH_ANSWERS else found


def labelled(answer: str, pieces: Ints, noun: str) -> tuple[str, ...]:
    """A label for each piece, such as `Lyon (token 3)`."""
    texts = (answer[start:end].strip() for start, end in pieces.tolist())
    return tuple(f"{text} ({noun} {number})".lstrip() for number, text in enumerate(texts, 1))
