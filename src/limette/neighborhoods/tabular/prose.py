"""Tell a column of prose from one of names, codes or a survey's set answers."""

import unicodedata
from collections.abc import Sequence
from typing import Any

_LOOKED_AT, _CHARACTERS = 64, 400
# A name has a few words too, but they are capitalised, and so count for less.
_ANY_WORD, _CASELESS_WORD = 0.2, 0.5
# Scripts without spaces have about so many letters a word, and no one word has twice as many.
_LETTERS = 4
_PHRASE, _SENTENCE = 2.5, 8
_SET_ANSWERS = 32


def is_prose(levels: Sequence[Any]) -> bool:
    """From a column's distinct values."""
    some = levels[:: 1 + len(levels) // _LOOKED_AT]
    scores = [_wordiness(value[:_CHARACTERS]) for value in some if isinstance(value, str)]
    least = _PHRASE if len(levels) > _SET_ANSWERS else _SENTENCE
    return bool(scores) and sum(scores) >= least * len(scores)


def _wordiness(text: str) -> float:
    words = text.split()
    letters = [sum(unicodedata.category(letter) == "Lo" for letter in word) for word in words]
    caseless = sum(_CASELESS_WORD + max(count / _LETTERS - 2, 0) for count in letters if count)
    return sum(map(str.islower, words)) + _ANY_WORD * len(words) + caseless


def prose_warning(names: Sequence[str]) -> str:
    """For columns that were not declared."""
    return (
        f"Prose in {', '.join(map(repr, names))} is taken as categories, so each text is swapped "
        f"whole. To weigh its words, pass text={list(names)!r}, or --text-columns on the command "
        "line. To keep it as it is, name it in categorical or fixed."
    )
