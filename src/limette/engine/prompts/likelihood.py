"""Score an answer by its tokens' probabilities, where the network is at hand."""

from dataclasses import dataclass
from typing import Any, final

import numpy as np

from limette.arrays import Floats
from limette.engine.prompts.notes import WithoutSources
from limette.engine.prompts.parts import AnswerParts, labelled
from limette.errors import LimetteError
from limette.explanation.result import Span
from limette.models.language.encoding import Tokens
from limette.models.language.network import Network
from limette.models.protocol import Meaning, Target
from limette.neighborhoods.prompt.prompt import Answer, Input

# Within these log-odds, a double tells a probability from 0 and from 1.
_LEAST, _MOST = -700, 30
# With no source, a target is kept if each token keeps the first share of its probability, and lost
# if any keeps under the second.
_KEPT, _LOST = 0.5, 0.02
_UNKNOWN = (
    "The model's tokenizer lacks some of the {}'s characters, and has one token for all that it "
    "does not know. Use a model that knows this script."
)
# Of a prompt's tokens.
_FEW_UNKNOWN = 0.03


@final
@dataclass(frozen=True, slots=True)
class ByLikelihood:
    """See `Respondent`."""

    network: Network
    most_tokens: int
    link: str = "logit"

    def accept(self, prompt: Input, answer: str | None) -> Answer:
        encoding = self.network.encoding
        is_foreign = encoding.unknown_share(encoding.prompts([prompt])[0]) > _FEW_UNKNOWN
        warnings = (_UNKNOWN.format("prompt"),) * is_foreign
        if answer is None:
            self.network.check(prompt, None)
            return Answer("", warnings)
        answer = encoding.as_continuation(prompt, answer)
        self.network.check(prompt, tokens := encoding.answer(prompt, answer))
        return Answer(answer, warnings + self._on_unknown(tokens))

    def answer(self, prompt: Input) -> Answer:
        ids, is_cut = self.network.answer(prompt, self.most_tokens)
        text, tokens = self.network.encoding.generated(prompt, ids)
        cut = (
            f"The answer was cut off, at max_new_tokens={self.most_tokens} or at the end of the "
            "model's window. What there is of it is explained."
        )
        is_usual = text.strip() and self.network.encoding.answer(prompt, text).ids == tokens.ids
        warnings = (cut,) * is_cut + self._on_unknown(tokens)
        return Answer(text, warnings, None if is_usual else tuple(ids))

    def scorer(self, prompt: Input, answer: Answer) -> "_TokenProbabilities":
        encoding, text = self.network.encoding, answer.text
        if answer.tokens is None:
            tokens = encoding.answer(prompt, text)
        else:
            tokens = encoding.generated(prompt, list(answer.tokens))[1]
        if not len(tokens.own):
            raise LimetteError(f"The model's tokenizer makes no token of the answer {text!r}.")
        parts = _TokenParts(text, tokens.spans, labelled(text, tokens.spans, "token"))
        return _TokenProbabilities(self.network, tokens, parts)

    def _on_unknown(self, tokens: Tokens) -> tuple[str, ...]:
        return (_UNKNOWN.format("answer"),) * (self.network.encoding.unknown_share(tokens.ids) > 0)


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

    def _compared(self, target: Target, with_all: Floats, with_none: Floats) -> WithoutSources:
        least = (with_none / with_all)[list(target.columns)].min()
        if least >= _KEPT:
            return WithoutSources.KEPT
        return WithoutSources.LOST if least < _LOST else WithoutSources.UNCLEAR


def _product(probabilities: Floats) -> Floats:
    return np.asarray(probabilities.prod(axis=1))


def _log_odds_of_product(probabilities: Floats) -> Floats:
    """A long answer's probability is far too small to be clipped, and may even round to 0."""
    logs = np.log(probabilities).sum(axis=1)
    return np.asarray(logs - np.log(-np.expm1(logs)))
