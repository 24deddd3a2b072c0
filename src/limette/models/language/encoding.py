"""Prompts and answers as the tokens that a language model reads."""

import re
from typing import Any, NamedTuple, final

import numpy as np

from limette.arrays import Ints
from limette.errors import LimetteError
from limette.models.tokenizing import borrowed, encodable, tokenize

# Enough of a prompt's last tokens for the answer's first to be decoded as it follows them.
_LEAD_IN = 4
# Of two characters, where no space goes: before closing marks, and in Thai, Chinese or Japanese.
_UNSPACED = re.compile(r"\s.|.[,.;:!?)]|[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uff65].")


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
        # A tokenizer that knows every byte may name another special token for the unknown one.
        is_unused = tokenizer.unk_token_id == tokenizer.eos_token_id
        self._unknown = -1 if is_unused else tokenizer.unk_token_id
        self._silent = [own for own in tokenizer.all_special_ids if own != self._unknown]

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
            return answer if _UNSPACED.match(start[-1] + answer[0]) else f" {answer}"
        turns = [*_as_messages(prompt), {"role": "assistant", "content": answer}]
        reply = self._chat(turns, opens_reply=False).removeprefix(start)
        return f" {answer}" if reply.startswith(f" {answer[0]}") else answer

    def generated(self, prompt: Any, ids: list[int]) -> tuple[str, Tokens]:
        """The text of these ids, and where each stands in it."""
        lead_in = self.prompts([prompt])[0][-_LEAD_IN:] if self._is_causal else []
        text, spans = self._placed(ids, lead_in)
        text = text.rstrip("\ufffd").rstrip()  # A cut may fall within a character.
        own = np.flatnonzero(~np.isin(ids, self._silent) & (spans[:, 0] < len(text)))
        ids = ids[: own.max(initial=-1) + 1]
        # Some decoders find where to start from the labels' last token.
        ending = [] if self._is_causal else [self._tokenizer.eos_token_id]
        return text, Tokens(ids + ending, own, spans[own].clip(max=len(text)))

    def unknown_share(self, ids: list[int]) -> float:
        """Of tokens that stand for characters which the tokenizer lacks."""
        return ids.count(self._unknown) / max(len(ids), 1)

    def _placed(self, ids: list[int], lead_in: list[int]) -> tuple[str, Ints]:
        """By decoding ever more of them. One that is part of a character belongs to the next."""
        start, edges, text = len(self._decoded(lead_in)), np.zeros(len(ids) + 1, np.intp), ""
        for end in range(1, len(ids) + 1):
            text = self._decoded(lead_in + ids[:end])[start:]
            edges[end] = len(text.rstrip("\ufffd"))
        return text, np.column_stack([edges[:-1], np.maximum(edges[1:], edges[:-1] + 1)])

    def _decoded(self, ids: list[int]) -> str:
        spoken = [own for own in ids if own not in self._silent]
        return str(self._tokenizer.decode(spoken, clean_up_tokenization_spaces=False))

    def _chat(self, messages: list[Any], *, opens_reply: bool) -> str:
        import jinja2

        options = {"tokenize": False, "add_generation_prompt": opens_reply}
        try:
            return str(self._tokenizer.apply_chat_template(messages, **options))
        except (jinja2.TemplateError, TypeError) as error:
            raise LimetteError(
                f"The model's chat template refuses these messages: {error}. Give only the roles "
                "that it knows, in its order, each with a text."
            ) from error

    def _text(self, prompt: Any) -> str:
        if self._is_chat:
            return self._chat(_as_messages(prompt), opens_reply=True)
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
        return Tokens(ids, own, self._placed(ids, [])[1].clip(max=len(text))[own])


def _as_messages(prompt: Any) -> list[Any]:
    return [{"role": "user", "content": prompt}] if isinstance(prompt, str) else list(prompt)
