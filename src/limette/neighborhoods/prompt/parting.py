"""Tell the question from the sources, within one text."""

from collections.abc import Iterator
from typing import NamedTuple

from limette.neighborhoods.prompt.prompt import check_size
from limette.neighborhoods.text.tokens import token_finder

_QUESTION_MARKS = tuple("?？؟")
_COLONS = tuple(":：")
_STOPS = tuple(".!。！।۔")
_CLOSERS = "\"'”’»)」』*"
# A question mark further than so many sentences from both ends is taken for part of the context.
_NEAR_AN_END = 3


class Stretch(NamedTuple):
    """A piece of a text, which is either sources or never removed."""

    text: str
    is_kept: bool


def sentences_of(text: str) -> list[list[int]]:
    """Their spans."""
    check_size([text])
    spans: list[list[int]] = token_finder("sentence", None)(text).tolist()
    return spans


def parted(text: str) -> list[Stretch]:
    """Stretches that join to the text. Those that are kept have the space around them."""
    spans, done = sentences_of(text), 0
    stretches: list[Stretch] = []
    for place in sorted(set(_kept(text, spans))):
        start = spans[place - 1][1] if place else 0
        end = spans[place + 1][0] if place + 1 < len(spans) else len(text)
        stretches += Stretch(text[done:start], False), Stretch(text[max(start, done) : end], True)
        done = end
    return [own for own in (*stretches, Stretch(text[done:], False)) if own.text]


def question_of(stretches: list[Stretch]) -> str:
    """All that is kept, for the views."""
    return "\n".join(own.text.strip() for own in stretches if own.is_kept)


def joined(stretches: list[Stretch], bodies: Iterator[str]) -> str:
    """With the next of `bodies` for each stretch of sources, and no space where an end one was."""
    pieces = [own.text if own.is_kept else next(bodies) for own in stretches]
    text = "".join(pieces)
    text = text if pieces[0] else text.lstrip()
    return text if pieces[-1] else text.rstrip()


def _kept(text: str, spans: list[list[int]]) -> Iterator[int]:
    """The question nearest to an end, and a last sentence that the model is to go on from."""
    last = len(spans) - 1
    if last < 1:
        return
    sentences = [text[start:end].rstrip(_CLOSERS) for start, end in spans]
    asking = [place for place, own in enumerate(sentences) if own.endswith(_QUESTION_MARKS)]
    question = min(reversed(asking), key=lambda place: min(place, last - place), default=None)
    if question is not None and min(question, last - question) > _NEAR_AN_END:
        question = None
    if question is not None:
        yield question
    # A list's last item has no full stop either.
    is_unfinished = sentences[last][:1].isalpha() and not sentences[last].endswith(_STOPS)
    if sentences[last].endswith(_COLONS) or (is_unfinished and question is None):
        yield last
