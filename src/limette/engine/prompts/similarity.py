"""Score an answer by how like it the model's other answers are, where it gives only text."""

import math
import numbers
import reprlib
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, final

import numpy as np

from limette.arrays import Floats
from limette.engine.prompts.parts import AnswerParts, labelled
from limette.errors import LimetteError
from limette.explanation.result import Span
from limette.models.protocol import Meaning, Target
from limette.neighborhoods.prompt.prompt import Input
from limette.neighborhoods.text.tokens import token_finder

# An answer is given from memory if, with no source, it keeps this share of its score...
_KEPT = 0.9
# ...and was given at all.
_GIVEN = 0.5
_find_words = token_finder("word", None)


def word_f1(first: str, second: str) -> float:
    """The F1 score of two texts' words, in any script, whatever their letter case."""
    own, other = Counter(_words(first)), Counter(_words(second))
    if not (own and other):
        return float(first.strip() == second.strip())
    return 2 * (own & other).total() / (own.total() + other.total())


def _words(text: str) -> list[str]:
    pieces = (text[start:end] for start, end in _find_words(text).tolist())
    return [unicodedata.normalize("NFKC", piece).casefold() for piece in pieces]


@final
@dataclass(frozen=True, slots=True)
class BySimilarity:
    """See `Respondent`. `function` is from a list of prompts to their answers."""

    function: Callable[[list[Input]], Any]
    similarity: Callable[[str, str], float]
    link: str = "identity"

    def accept(self, prompt: Input, answer: str | None) -> tuple[str, tuple[str, ...]]:
        return (answer or "").strip(), ()

    def answer(self, prompt: Input) -> tuple[str, tuple[str, ...]]:
        return self.answers([prompt])[0].strip(), ()

    def scorer(self, prompt: Input, answer: str) -> "_Similarities":
        words = _find_words(answer)
        pieces = np.vstack([[0, 0], words])
        labels = answer, *labelled(answer, words, "word")
        return _Similarities(self, _WordParts(answer, pieces, labels), _words(answer))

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
        present = set(_words(answer))
        return [float(score), *(word in present for word in self.words)]


@final
class _WordParts(AnswerParts):
    """A phrase's score is the share of its words that a new answer has."""

    def _columns(self, span: Span) -> tuple[int, ...]:
        return (0,) if span == (0, len(self.answer)) else super()._columns(span)

    def _reduced(self, label: str, columns: tuple[int, ...]) -> Target:
        return Target(label, columns, _mean)

    def _is_kept(self, target: Target, with_all: Floats, with_none: Floats) -> bool:
        # By its words too: a long answer stays much alike when only the fact in it changes.
        words = list(target.columns if target.columns != (0,) else range(1, len(self.pieces)))
        whole, none = target.values(np.vstack([with_all, with_none]))
        has_words = (with_none[words] >= _GIVEN * with_all[words]).all()
        return bool(whole >= _GIVEN and none >= _KEPT * whole and has_words)


def _mean(outputs: Floats) -> Floats:
    return np.asarray(outputs.mean(axis=1))
