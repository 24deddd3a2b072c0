"""Score an answer by how like it the model's other answers are, where it gives only text."""

import math
import numbers
import reprlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, final

import numpy as np

from limette.arrays import Floats
from limette.engine.prompts.notes import WithoutSources
from limette.engine.prompts.parts import AnswerParts, labelled
from limette.engine.prompts.words import recurrences, word_spans, words_of
from limette.errors import LimetteError
from limette.explanation.result import Span
from limette.models.protocol import Meaning, Target
from limette.neighborhoods.prompt.prompt import Answer, Input

# With no source, a target is kept if each word and any similarity keep this share of their scores.
_KEPT = 0.9
# Under this share of its words, it is not given.
_GIVEN = 0.5


@final
@dataclass(frozen=True, slots=True)
class BySimilarity:
    """See `Respondent`. `function` is from a list of prompts to their answers."""

    function: Callable[[list[Input]], Any]
    similarity: Callable[[str, str], float]
    link: str = "identity"

    def accept(self, prompt: Input, answer: str | None) -> Answer:
        return Answer((answer or "").strip())

    def answer(self, prompt: Input) -> Answer:
        return Answer(self.answers([prompt])[0].strip())

    def scorer(self, prompt: Input, answer: Answer) -> "_Similarities":
        text, words = answer.text, word_spans(answer.text)
        labels = text, *labelled(text, words, "word")
        parts = _WordParts(text, np.vstack([[0, 0], words]), labels)
        return _Similarities(self, parts, words_of(text))

    def answers(self, prompts: list[Input]) -> list[str]:
        """One text for each."""
        count, given = len(prompts), self.function(prompts)
        is_one = isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable)
        if is_one or len(answers := list(given)) != count:
            raise LimetteError(
                f"The model was given a list of {count:,} prompt(s), and returned "
                f"{reprlib.repr(given)}. Return a list with one answer for each. For a function "
                "of one prompt, pass limette.Remote(function)."
            )
        for answer in answers:
            if not isinstance(answer, str):
                raise LimetteError(
                    f"The model answered {reprlib.repr(answer)} ({type(answer).__name__}), which "
                    "is no text. Return each answer as a str. For scores, use TextExplainer."
                )
        return list(map(str, answers))


@final
@dataclass(frozen=True, slots=True, eq=False)
class _Similarities:
    """A `Model` whose outputs are a new answer's similarity, and whether it has each word."""

    respondent: BySimilarity
    parts: AnswerParts
    words: list[str]

    def __call__(self, inputs: Any, count: int) -> Floats:
        answers = self.respondent.answers(inputs)
        rows = {answer: self._outputs(answer.strip()) for answer in dict.fromkeys(answers)}
        return np.array([rows[answer] for answer in answers], dtype=float)

    def meaning(self, outputs: Floats) -> Meaning:
        return Meaning(self.parts.labels, "score", False, self.parts)

    def _outputs(self, answer: str) -> list[float]:
        score: Any = self.respondent.similarity(self.parts.answer, answer)
        score = score.item() if math.prod(getattr(score, "shape", (0,))) == 1 else score
        if not (isinstance(score, numbers.Real) and math.isfinite(score)):
            raise LimetteError(
                f"similarity gave {reprlib.repr(score)} for the answer {reprlib.repr(answer)}. It "
                "must give one finite number for any two texts, empty ones too."
            )
        return [float(score), *recurrences(self.words, answer)]


@final
class _WordParts(AnswerParts):
    """A phrase's score is the share of its words that a new answer has."""

    def _columns(self, span: Span) -> tuple[int, ...]:
        return (0,) if span == (0, len(self.answer)) else super()._columns(span)

    def _reduced(self, label: str, columns: tuple[int, ...]) -> Target:
        return Target(label, columns, None if columns == (0,) else _share)

    def _compared(self, target: Target, with_all: Floats, with_none: Floats) -> WithoutSources:
        # By its words too: a long answer stays much alike when only the fact in it changes.
        is_whole = target.columns == (0,)
        words = list(range(1, len(self.pieces)) if is_whole else target.columns) or [0]
        had, has = _within_phrase(with_all[words]), _within_phrase(with_none[words])
        if had.mean() < _GIVEN:
            return WithoutSources.NEVER_GIVEN
        is_alike = not is_whole or with_all[0] - with_none[0] <= (1 - _KEPT) * abs(with_all[0])
        if is_alike and (has >= _KEPT * had).all():
            return WithoutSources.KEPT
        is_lost = has.mean() < _GIVEN * had.mean()
        return WithoutSources.LOST if is_lost else WithoutSources.UNCLEAR


def _within_phrase(outputs: Floats) -> Floats:
    """What comes before a phrase is no part of it, so its first word counts in full anywhere."""
    return np.concatenate([np.minimum(2 * outputs[..., :1], 1), outputs[..., 1:]], axis=-1)


def _share(outputs: Floats) -> Floats:
    return np.asarray(_within_phrase(outputs).mean(axis=1))
