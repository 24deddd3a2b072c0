"""The forms in which a user may give a prompt."""

import reprlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from limette.errors import LimetteError
from limette.neighborhoods.prompt.messages import of_messages, of_string
from limette.neighborhoods.prompt.prompt import (
    DEFAULT_TEMPLATE,
    Prompt,
    checked_text,
    is_missing,
    of_context,
)

KEYS = ("question", "context", "messages", "prompt", "answer")
_FORMS = [{"question", "context"}, {"messages"}, {"prompt"}]


def read_prompt(instance: Any, template: str | None) -> Prompt:
    """A dict may have other keys too, as the records of a log do."""
    record = instance
    if isinstance(instance, str | list | tuple):
        record = {"prompt" if isinstance(instance, str) else "messages": instance}
    elif hasattr(instance, "to_dict") and getattr(instance, "ndim", None) == 1:
        record = instance.to_dict()
    if not isinstance(record, Mapping):
        raise LimetteError(
            f"Cannot explain {reprlib.repr(instance)}. Give "
            '{"question": ..., "context": ...}, a list of chat messages, or one string.'
        )
    given = {key: record[key] for key in KEYS if not is_missing(record.get(key))}
    if given.keys() - {"answer"} not in _FORMS:
        found = [key for key, value in record.items() if not is_missing(value)]
        raise LimetteError(
            f"The prompt has the keys {reprlib.repr(found)}. "
            'Give just one of these: "question" with "context", "messages", or "prompt". '
            'Each may come with an "answer".'
        )
    if "context" in given:
        prompt = of_context(given["question"], given["context"], template or DEFAULT_TEMPLATE)
    elif template is not None:
        raise LimetteError(
            "template joins a question and a context, and this prompt is whole already. Leave out "
            'the template, or give {"question": ..., "context": ...}.'
        )
    elif "messages" in given:
        prompt = of_messages(given["messages"])
    else:
        prompt = of_string(checked_text(given["prompt"], "The prompt"))
    if "answer" in given:
        if prompt.answer is not None:
            raise LimetteError(
                'The messages end with the assistant\'s, and there is an "answer" too. Give one.'
            )
        answer = str(given["answer"]) if type(given["answer"]) is int else given["answer"]
        prompt = replace(prompt, answer=checked_text(answer, "The answer"))
    if prompt.answer is not None and not prompt.answer.strip():
        raise LimetteError("The answer is empty. Leave it out, to have the model give one.")
    return prompt
