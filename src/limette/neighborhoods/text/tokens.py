"""Find a text's tokens, as (count, 2) character offsets that ascend and never overlap."""

import itertools
import numbers
import re
import reprlib
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from limette.arrays import Ints
from limette.errors import LimetteError, check_choice
from limette.explanation.result import Span
from limette.neighborhoods.text.sentences import rejoined

TokenUnit: TypeAlias = Literal["word", "sentence", "character"]
Tokenizer: TypeAlias = str | re.Pattern[str] | Callable[[str], Iterable[Any]]

MAX_CHARACTERS = 2_000_000
_BREAKERS = {"word": "WordBreaker", "sentence": "SentenceBreaker", "character": "CharacterBreaker"}
# Emoji are "other symbols", or unassigned where they are newer than Python's tables.
_SYMBOLS = {"So", "Cn", "Co"}
# These make an emoji of the punctuation before them.
_EMOJI_MARKS = "\N{VARIATION SELECTOR-16}\N{COMBINING ENCLOSING KEYCAP}"


def checked_text(text: object, subject: str) -> str:
    """As a plain `str`. `subject` names it in an error."""
    if not isinstance(text, str):
        cure = "Decode it first" if isinstance(text, bytes) else "Give every text as a str"
        raise LimetteError(
            f"{subject} is {reprlib.repr(text)} ({type(text).__name__}), not a string. {cure}."
        )
    if len(text) > MAX_CHARACTERS:
        raise LimetteError(
            f"{subject} has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Explain a part of it."
        )
    return text if type(text) is str else "".join(text)


def token_finder(unit: TokenUnit, tokenizer: Tokenizer | None) -> Callable[[str], Ints]:
    """The function from a text to its tokens' spans that these options ask for."""
    check_choice("unit", unit, _BREAKERS)
    if tokenizer is None:
        return partial(_unit_spans, unit)
    if unit != "word":
        raise LimetteError(f"A tokenizer takes the place of unit={unit!r}. Give one or the other.")
    if isinstance(tokenizer, str):
        try:
            tokenizer = re.compile(tokenizer)
        except re.error as error:
            raise LimetteError(
                f"tokenizer={tokenizer!r} is not a regular expression: {error}."
            ) from None
    if hasattr(tokenizer, "finditer"):
        return partial(_pattern_spans, tokenizer)
    if callable(tokenizer):
        return partial(_function_spans, tokenizer)
    raise LimetteError(
        "tokenizer must be a pattern that matches tokens, or a function from a text to its tokens "
        f"or their (start, end) offsets, not {reprlib.repr(tokenizer)}."
    )


def _unit_spans(unit: TokenUnit, text: str) -> Ints:
    from icu4py import breakers

    # ICU refuses lone surrogates. One "?" for each keeps the offsets.
    pieces = list(getattr(breakers, _BREAKERS[unit])(text.encode(errors="replace").decode(), ""))
    if unit == "sentence":
        pieces = rejoined(pieces)
    # Its own offsets count UTF-16 units, so add up the pieces instead.
    lengths = np.fromiter(map(len, pieces), np.intp, len(pieces))
    starts = np.cumsum(lengths) - lengths
    kinds = {piece: kind for kind, piece in enumerate(set(pieces))}
    cores = np.array([_core(piece, unit) for piece in kinds], np.intp).reshape(-1, 2)
    spans: Ints = starts[:, None] + cores[np.fromiter(map(kinds.get, pieces), np.intp, len(pieces))]
    return spans[spans[:, 0] < spans[:, 1]]


def _core(piece: str, unit: TokenUnit) -> Span:
    """Where the token lies within one of ICU's pieces. It is empty if there is none."""
    if unit != "character" and not any(map(_is_meaningful, piece)):
        return 0, 0
    return len(piece) - len(piece.lstrip()), len(piece.rstrip())


def _is_meaningful(character: str) -> bool:
    return (
        character.isalnum()
        or character in _EMOJI_MARKS
        or unicodedata.category(character) in _SYMBOLS
    )


def _as_spans(spans: Iterable[Sequence[int]]) -> Ints:
    return np.fromiter(itertools.chain.from_iterable(spans), np.intp).reshape(-1, 2)


def _pattern_spans(pattern: Any, text: str) -> Ints:
    return _as_spans(match.span() for match in pattern.finditer(text) if match.group().strip())


def _function_spans(tokenizer: Callable[[str], Iterable[Any]], text: str) -> Ints:
    found: object = tokenizer(text)
    if not isinstance(found, Iterable) or isinstance(found, str | bytes | Mapping):
        raise LimetteError(
            "The tokenizer must return a list of tokens or of (start, end) offsets, "
            f"not {reprlib.repr(found)}."
        )
    items = list(found)
    if items and isinstance(items[0], tuple | list | np.ndarray):
        return _checked_spans(items, text)
    # Analysers such as fugashi, SudachiPy and spaCy give objects that print as their token.
    return _locate([token for item in items if (token := str(item).strip())], text)


def _checked_spans(items: list[Any], text: str) -> Ints:
    for item in items:
        if not (
            isinstance(item, tuple | list | np.ndarray)
            and len(item) == 2
            and all(isinstance(offset, numbers.Integral) for offset in item)
            and 0 <= item[0] <= item[1] <= len(text)
        ):
            raise LimetteError(
                f"The tokenizer returned {reprlib.repr(item)}, which is not a (start, end) pair "
                f"of character offsets within this text of {len(text):,} characters."
            )
    spans = np.unique(_as_spans(item for item in items if text[item[0] : item[1]].strip()), axis=0)
    overlaps = np.flatnonzero(spans[1:, 0] < spans[:-1, 1])
    if overlaps.size:
        first, second = map(tuple, spans[overlaps[0] : overlaps[0] + 2].tolist())
        raise LimetteError(
            f"The tokenizer's spans {first} and {second} overlap. Return each character in one "
            "token at most."
        )
    return spans


def _locate(tokens: list[str], text: str) -> Ints:
    """Where the tokens stand, given that the tokenizer may have skipped or lower-cased some."""
    furthest = 0
    folds: tuple[Callable[[str], str], ...] = (str, _fold_case)
    # Whole words first, or "is" would be found inside a skipped "this".
    for whole_words, fold in itertools.product((True, False), folds):
        spans = _find_in_order(map(fold, tokens), fold(text), whole_words)
        if len(spans) == len(tokens):
            return _as_spans(spans)
        furthest = max(furthest, len(spans))
    raise LimetteError(
        f"The tokenizer returned {reprlib.repr(tokens[furthest])}, which is not in the text after "
        "the tokens before it. Return tokens as they are written and in order, or return their "
        "(start, end) offsets."
    )


def _fold_case(text: str) -> str:
    """Lower case with every character in its place: İ would become two, and σ varies."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


def _find_in_order(tokens: Iterable[str], text: str, whole_words: bool) -> list[Span]:
    """The tokens' spans, up to the first that is missing."""
    spans: list[Span] = []
    end = 0
    for token in tokens:
        start = text.find(token, end)
        while whole_words and start >= 0 and _splits_a_word(text, start, start + len(token)):
            start = text.find(token, start + 1)
        if start < 0:
            break
        end = start + len(token)
        spans.append((start, end))
    return spans


def _splits_a_word(text: str, start: int, end: int) -> bool:
    return any(
        0 < edge < len(text) and text[edge - 1 : edge + 1].isalnum() for edge in (start, end)
    )
