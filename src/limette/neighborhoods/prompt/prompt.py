"""A prompt as documents that may be shortened, within a frame that never is."""

import re
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from limette.errors import LimetteError
from limette.neighborhoods.text.tokens import MAX_CHARACTERS

# What a language model is sent.
Input: TypeAlias = str | list[dict[str, Any]]

DEFAULT_TEMPLATE = "Context:\n{context}\n\nQuestion: {question}\nAnswer:"
_PLACEHOLDER = re.compile(r"\{(context|question)\}")
_TEXT_KEYS = ("text", "content", "page_content")


@dataclass(frozen=True, slots=True)
class Prompt:
    """One instance, whatever form it came in.

    Attributes:
        question: For the views. Empty where none stands apart from the sources.
        titles: Each document's title or each message's role. Empty where there is none.
        texts: Each one's text.
        compose: From what is left of those texts to the model's input.
        noun: What one of them is called.
        answer: The user's own, if one was given.
        is_question_apart: Whether the user said which part is the question.
    """

    question: str
    titles: tuple[str, ...]
    texts: tuple[str, ...]
    compose: Callable[[Sequence[str]], Input]
    noun: str = "document"
    answer: str | None = None
    is_question_apart: bool = False


class Answer(NamedTuple):
    """What is explained. `tokens` are those generated, where its text would be read as others."""

    text: str
    warnings: tuple[str, ...] = ()
    tokens: tuple[int, ...] | None = None


def checked_template(template: object) -> str:
    """Other braces than the two placeholders' stay as they are typed."""
    if not isinstance(template, str) or len(set(_PLACEHOLDER.findall(template))) < 2:
        raise LimetteError(
            "template must be a text that holds both {context} and {question}, not "
            f"{reprlib.repr(template)}."
        )
    return template


def checked_text(given: object, subject: str) -> str:
    """A plain `str`, which NumPy's is not."""
    if not isinstance(given, str):
        raise LimetteError(
            f"{subject} is {reprlib.repr(given)} ({type(given).__name__}). Give it as a str."
        )
    return "".join(given) if type(given) is not str else given


def is_missing(value: object) -> bool:
    """As a frame's empty cell is."""
    return value is None or (isinstance(value, float) and value != value)


def check_size(texts: Sequence[str]) -> None:
    """Refuse more text than can be parted into sources in good time."""
    if (size := sum(map(len, texts))) > MAX_CHARACTERS:
        raise LimetteError(
            f"The prompt has {size:,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Explain a part of it."
        )


def of_context(question: object, context: Any, template: str) -> Prompt:
    """`context` is one text, or a list of texts or of dicts with a text and a title."""
    asked = checked_text(question, "The question")
    if hasattr(context, "tolist"):
        context = context.tolist()
    given = [context] if isinstance(context, str | Mapping) else context
    if not isinstance(given, list | tuple):
        raise LimetteError(
            f"The context is {reprlib.repr(context)}. Give one text, or a list of documents."
        )
    documents = [_document(own, f"Document {number}") for number, own in enumerate(given)]
    titles, texts = (tuple(own[side] for own in documents) for side in (0, 1))
    return Prompt(
        asked, titles, texts, partial(_filled, template, asked, titles), is_question_apart=True
    )


def _document(given: object, subject: str) -> tuple[str, str]:
    if not isinstance(given, Mapping):
        if isinstance(given, str):
            return "", checked_text(given, subject)
    elif key := next((key for key in _TEXT_KEYS if key in given), None):
        title = given.get("title")
        title = "" if is_missing(title) else checked_text(title, f"{subject}'s title")
        text = checked_text(given[key], f"{subject}'s {key}")
        return (title, text) if text.strip() or not title else ("", title)
    raise LimetteError(
        f"{subject} of the context is {reprlib.repr(given)}. Give each document as a str, or as "
        '{"title": ..., "text": ...}.'
    )


def _filled(template: str, question: str, titles: Sequence[str], texts: Sequence[str]) -> str:
    pairs = zip(titles, texts, strict=True)
    context = "\n\n".join(f"{title}\n{text}" if title else text for title, text in pairs if text)
    values = {"context": context, "question": question}
    return _PLACEHOLDER.sub(lambda found: values[found[1]], template)
