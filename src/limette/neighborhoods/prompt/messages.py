"""Chat messages and plain strings as prompts."""

import reprlib
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from limette.errors import LimetteError
from limette.neighborhoods.prompt.parting import Stretch, joined, parted, question_of, sentences_of
from limette.neighborhoods.prompt.prompt import Prompt, checked_text

# A last message of so many sentences brings context of its own.
_WITH_CONTEXT = 3


def of_string(text: str) -> Prompt:
    """Its question stays, if it has one."""
    stretches = parted(text)
    texts = tuple(own.text for own in stretches if not own.is_kept)
    return Prompt(question_of(stretches), ("",) * len(texts), texts, partial(_string, stretches))


def of_messages(given: Any) -> Prompt:
    """The user's last message is the question. One from the assistant at the end is the answer."""
    if hasattr(given, "tolist"):
        given = given.tolist()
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
        number: [Stretch(message["content"], number == last)]
        for number, message in enumerate(messages)
        if message.get("content")
    }
    if text and (len(parts) == 1 or len(sentences_of(text)) >= _WITH_CONTEXT):
        parts[last] = parted(text)
    sources = [
        (n, own.text) for n, stretches in parts.items() for own in stretches if not own.is_kept
    ]
    return Prompt(
        question=question_of(parts.get(last, [])),
        titles=tuple(messages[number]["role"] for number, _ in sources),
        texts=tuple(own for _, own in sources),
        compose=partial(_messages, messages, parts),
        noun="message",
        answer=answer,
    )


def _checked(message: object, number: int) -> dict[str, Any]:
    if not (isinstance(message, Mapping) and isinstance(message.get("role"), str)):
        raise LimetteError(
            f'Message {number} is {reprlib.repr(message)}. Give each as {{"role": ..., "content": '
            "...}. For several prompts, use explain_many."
        )
    content = message.get("content")
    if content is None and message.get("tool_calls") is not None:
        return dict(message)
    if isinstance(content, list) and all(map(_is_text_part, content)):
        content = "\n".join(part["text"] for part in content)
    return {**message, "content": checked_text(content, f"Message {number}'s content")}


def _is_text_part(part: object) -> bool:
    return isinstance(part, Mapping) and isinstance(part.get("text"), str)


def _string(stretches: list[Stretch], texts: Sequence[str]) -> str:
    return joined(stretches, iter(texts))


def _messages(
    messages: Sequence[dict[str, Any]], parts: Mapping[int, list[Stretch]], texts: Sequence[str]
) -> list[dict[str, Any]]:
    """An emptied message keeps its turn, as many chat templates insist on the order of roles."""
    left, bodies = [dict(message) for message in messages], iter(texts)
    for number, stretches in parts.items():
        left[number]["content"] = joined(stretches, bodies)
    return left
