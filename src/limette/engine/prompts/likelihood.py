"""Score an answer by its tokens' probabilities, where the network is at hand."""

from dataclasses import dataclass
from typing import Any, final

import numpy as np

from limette.arrays import Floats
from limette.engine.prompts.parts import AnswerParts, labelled
from limette.errors import LimetteError
from limette.explanation.result import Span
from limette.models.language.encoding import Tokens
from limette.models.language.network import Network
from limette.models.protocol import Meaning, Target
from limette.neighborhoods.prompt.prompt import Input

# Within these log-odds, a double tells a probability from 0 and from 1.
_LEAST, _MOST = -700, 30
# An answer is given from memory if, with no source, each token keeps this share of its probability.
_KEPT = 0.5
_UNKNOWN = (
    "The model's tokenizer lacks some of the answer's characters, so the weights are of its token "
    "for anything unknown. Use a model that knows this script."
)


@final
@dataclass(frozen=True, slots=True)
class ByLikelihood:
    """See `Respondent`."""

    network: Network
    most_tokens: int
    link: str = "logit"

    def accept(self, prompt: Input, answer: str | None) -> tuple[str, tuple[str, ...]]:
        encoding = self.network.encoding
        if answer is None:
            self.network.check(prompt, None)
            return "", ()
        answer = encoding.as_continuation(prompt, answer)
        self.network.check(prompt, tokens := encoding.answer(prompt, answer))
        return answer, (_UNKNOWN,) if encoding.has_unknown(tokens) else ()

    def answer(self, prompt: Input) -> tuple[str, tuple[str, ...]]:
        answer, is_cut = self.network.answer(prompt, self.most_tokens)
        cut = (
            f"The answer was cut off, at max_new_tokens={self.most_tokens} or at the end of the "
            "model's window. What there is of it is explained."
        )
        return answer, (cut,) if is_cut else ()

    def scorer(self, prompt: Input, answer: str) -> "_TokenProbabilities":
        tokens = self.network.encoding.answer(prompt, answer)
        if not len(tokens.own):
            raise LimetteError(f"The model's tokenizer makes no token of the answer {answer!r}.")
        parts = _TokenParts(answer, tokens.spans, labelled(answer, tokens.spans, "token"))
        return _TokenProbabilities(self.network, tokens, parts)


@final
@dataclass(frozen=True, slots=True, eq=False)
class _TokenProbabilities:
    """A `Model` with an output for each token of one answer."""

    network: Network
    tokens: Tokens
    parts: AnswerParts
    # It runs in evaluation mode, and draws nothing.
    is_steady: bool = True

    def __call__(self, inputs: Any, count: int) -> Floats:
        log_odds = self.network.log_odds(inputs, self.tokens).clip(_LEAST, _MOST)
        return np.asarray(1 / (1 + np.exp(-log_odds)))

    def meaning(self, outputs: Floats) -> Meaning:
        return Meaning(self.parts.labels, "probability", False, self.parts)


@final
class _TokenParts(AnswerParts):
    """A phrase's probability is that of its tokens, given all of the answer before them."""

    def _columns(self, span: Span) -> tuple[int, ...]:
        """With the tokens between, as a space may have a token but no offsets."""
        if self.answer[slice(*span)] == self.answer.strip():
            return tuple(range(len(self.pieces)))
        found = super()._columns(span)
        return found and tuple(range(found[0], found[-1] + 1))

    def _reduced(self, label: str, columns: tuple[int, ...]) -> Target:
        return Target(label, columns, _product, _log_odds_of_product)

    def _is_kept(self, target: Target, with_all: Floats, with_none: Floats) -> bool:
        columns = list(target.columns)
        return bool((with_none[columns] >= _KEPT * with_all[columns]).all())


def _product(probabilities: Floats) -> Floats:
    return np.asarray(probabilities.prod(axis=1))


def _log_odds_of_product(probabilities: Floats) -> Floats:
    """A long answer's probability is far too small to be clipped, and may even round to 0."""
    logs = np.log(probabilities).sum(axis=1)
    return np.asarray(logs - np.log(-np.expm1(logs)))
