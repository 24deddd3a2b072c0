"""Chat messages and plain strings, in which the question has to be told from the sources."""

import reprlib
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from limette.errors import LimetteError
from limette.neighborhoods.prompt.prompt import Prompt, check_size, checked_text
from limette.neighborhoods.text.tokens import token_finder

_QUESTION_MARKS = tuple("?？؟")
_STOPS = tuple(".!。！।۔")
_CLOSERS = "\"'”’»)」』*"
# A last message of so many sentences brings context of its own.
_WITH_CONTEXT = 3


class _Parted(NamedTuple):
    """A text, with the question that opens or closes it set apart."""

    before: str
    body: str
    after: str

    @property
    def question(self) -> str:
        return (self.before + self.after).strip()

    def around(self, body: str) -> str:
        return self.before + body + self.after if body else self.question


def of_string(text: str) -> Prompt:
    """Its question stays, if it has one."""
    parted = _parted(text, _sentences(text))
    return Prompt(parted.question, ("",), (parted.body,), partial(_string, parted))


def of_messages(given: Any) -> Prompt:
    """The user's last message is the question. One from the assistant at the end is the answer."""
    if not isinstance(given, list | tuple):
        raise LimetteError(f"The messages are {reprlib.repr(given)}. Give a list of them.")
    messages = [_checked(message, number) for number, message in enumerate(given)]
    answer = None
    if messages and messages[-1]["role"] == "assistant":
        answer = messages.pop().get("content") or ""
    users = [number for number, message in enumerate(messages) if message["role"] == "user"]
    if not users:
        raise LimetteError('No message has the role "user", so there is no question. Add one.')
    last, text = users[-1], messages[users[-1]].get("content") or ""
    parts = {
        number: _Parted("", message["content"], "")
        for number, message in enumerate(messages)
        if number != last and message.get("content")
    }
    question, sentences = text, _sentences(text)
    if len(sentences) >= _WITH_CONTEXT or not parts:
        parts[last] = _parted(text, sentences)
        question = parts[last].question
    parts = dict(sorted(parts.items()))
    roles = tuple(messages[number]["role"] for number in parts)
    texts = tuple(part.body for part in parts.values())
    return Prompt(question, roles, texts, partial(_messages, messages, parts), "message", answer)


def _checked(message: object, number: int) -> dict[str, Any]:
    if not (isinstance(message, Mapping) and isinstance(message.get("role"), str)):
        raise LimetteError(
            f'Message {number} is {reprlib.repr(message)}. Give each as {{"role": ..., "content": '
            "...}. For several prompts, use explain_many."
        )
    # A call of a tool has no content.
    if message.get("content") is not None or not message.get("tool_calls"):
        checked_text(message.get("content"), f"Message {number}'s content")
    return dict(message)


def _sentences(text: str) -> list[list[int]]:
    check_size([text])
    spans: list[list[int]] = token_finder("sentence", None)(text).tolist()
    return spans


def _parted(text: str, sentences: list[list[int]]) -> _Parted:
    """The question closes the text, with at most one sentence after it, or else opens it.

    Without one, an unfinished last sentence is what the model is to go on from.
    """

    def ends_in(place: int, marks: tuple[str, ...]) -> bool:
        return text[slice(*sentences[place])].rstrip(_CLOSERS).endswith(marks)

    def closed_from(place: int) -> _Parted:
        end = sentences[place - 1][1]
        return _Parted("", text[:end], text[end:])

    last = len(sentences) - 1
    for place in (last, last - 1):
        if place > 0 and ends_in(place, _QUESTION_MARKS):
            return closed_from(place)
    if last > 0 and ends_in(0, _QUESTION_MARKS):
        return _Parted(text[: sentences[1][0]], text[sentences[1][0] :], "")
    if last > 0 and not ends_in(last, _STOPS):
        return closed_from(last)
    return _Parted("", text, "")


def _string(parted: _Parted, texts: Sequence[str]) -> str:
    return parted.around(texts[0])


def _messages(
    messages: Sequence[dict[str, Any]], parts: Mapping[int, _Parted], texts: Sequence[str]
) -> list[dict[str, Any]]:
    """An emptied message keeps its turn, as many chat templates insist on the order of roles."""
    left = [dict(message) for message in messages]
    for (number, part), text in zip(parts.items(), texts, strict=True):
        left[number]["content"] = part.around(text)
    return left
