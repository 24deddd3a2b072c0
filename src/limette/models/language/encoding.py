"""Prompts and answers as the tokens that a language model reads."""

from typing import Any, NamedTuple, final

import numpy as np

from limette.arrays import Ints
from limette.errors import LimetteError
from limette.models.tokenizing import borrowed, encodable, tokenize

# From Thai on, most scripts put no spaces between words.
_UNSPACED = "\u0e00"


class Tokens(NamedTuple):
    """An answer's.

    Attributes:
        ids: With any special tokens that a decoder is trained to put around it.
        own: The places among those of the answer's own.
        spans: (len(own), 2), their offsets in the answer.
    """

    ids: list[int]
    own: Ints
    spans: Ints


@final
class Encoding:
    """A prompt is a string or a list of messages. Both go through any chat template."""

    def __init__(self, tokenizer: Any, *, is_causal: bool) -> None:
        self._tokenizer, self._is_causal = tokenizer, is_causal
        self._is_chat = bool(tokenizer.chat_template)

    def prompts(self, prompts: list[Any]) -> list[list[int]]:
        """Where nothing is left of one, the network starts afresh."""
        start = self._tokenizer.bos_token_id
        afresh = [self._tokenizer.eos_token_id if start is None else start]
        return [ids or afresh for ids in self._ids(list(map(self._text, prompts)))]

    def answer(self, prompt: Any, answer: str) -> Tokens:
        """As it follows this prompt."""
        if not self._is_causal:
            return self._tokens(answer, as_target=True)
        start = self._text(prompt)
        alone, whole = self._ids([start, start + answer])
        if whole[: len(alone)] != alone:  # A token that bridged the two would be neither's.
            return self._tokens(answer)
        joint, count = self._tokens(start + answer), len(whole) - len(alone)
        spans = (joint.spans[len(joint.ids) - count :] - len(start)).clip(0)
        return Tokens(whole[len(alone) :], np.arange(count), spans)

    def as_continuation(self, prompt: Any, answer: str) -> str:
        """A user's answer, with the space before it that the network would have written."""
        answer, start = answer.rstrip(), self._text(prompt)
        if not self._is_causal or answer[0].isspace():
            return answer
        if not self._is_chat:
            is_spaced = not start[-1].isspace() and max(start[-1], answer[0]) < _UNSPACED
            return " " * is_spaced + answer
        turns = [*_as_messages(prompt), {"role": "assistant", "content": answer}]
        reply = self._tokenizer.apply_chat_template(turns, tokenize=False).removeprefix(start)
        return f" {answer}" if reply.startswith(f" {answer[0]}") else answer

    def decoded(self, ids: list[int]) -> str:
        """Without special tokens."""
        options = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        return str(self._tokenizer.decode(ids, **options))

    def has_unknown(self, tokens: Tokens) -> bool:
        """Whether the tokenizer lacks some of an answer's characters."""
        return self._tokenizer.unk_token_id in tokens.ids and (
            self._tokenizer.unk_token_id != self._tokenizer.eos_token_id
        )

    def _text(self, prompt: Any) -> str:
        if self._is_chat:
            options = {"tokenize": False, "add_generation_prompt": True}
            return str(self._tokenizer.apply_chat_template(_as_messages(prompt), **options))
        if not isinstance(prompt, str):
            raise LimetteError(
                "This model has no chat template, so it cannot read messages. Give one string, "
                'or {"question": ..., "context": ...}.'
            )
        return prompt

    def _ids(self, texts: list[str]) -> list[list[int]]:
        # A chat template writes its own special tokens.
        found = tokenize(self._tokenizer, texts, add_special_tokens=not self._is_chat)
        return list(found["input_ids"])

    def _tokens(self, text: str, *, as_target: bool = False) -> Tokens:
        has_offsets = self._tokenizer.is_fast
        with borrowed(self._tokenizer):
            found = self._tokenizer(
                **{"text_target" if as_target else "text": encodable(text)},
                add_special_tokens=as_target,
                return_special_tokens_mask=True,
                return_offsets_mapping=has_offsets,
                verbose=False,
            )
        ids, own = found["input_ids"], np.flatnonzero(np.equal(found["special_tokens_mask"], 0))
        if has_offsets:
            return Tokens(ids, own, np.array(found["offset_mapping"], np.intp).reshape(-1, 2)[own])
        # A token that is part of a character decodes to nothing, and belongs to the next.
        edges = np.array([len(self.decoded(ids[:end])) for end in range(len(ids) + 1)])
        ends = np.maximum(edges[1:], edges[:-1] + 1)
        return Tokens(ids, own, np.column_stack([edges[:-1], ends]).clip(max=len(text))[own])


def _as_messages(prompt: Any) -> list[Any]:
    return [{"role": "user", "content": prompt}] if isinstance(prompt, str) else list(prompt)
