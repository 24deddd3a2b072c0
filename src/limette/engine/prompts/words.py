"""Compare two answers by their words, in any script."""

import re
import unicodedata
from itertools import pairwise

import numpy as np

from limette.arrays import Ints
from limette.neighborhoods.text.tokens import token_finder

_find_words = token_finder("word", None)
# A hyphen is a sign where it has a word on one side only, as in -5 and O-.
_MAYBE_SIGN = re.compile(r"[^\w\s-]|(?<!\S)-(?=\w)|(?<=\w)-(?![\w-])")


def word_spans(text: str) -> Ints:
    """Signs and currency marks count as words, as -5 is not 5. Punctuation does not."""
    words = _find_words(text)
    signs = [
        found.span()
        for found in _MAYBE_SIGN.finditer(text)
        if found[0] in "-#%" or unicodedata.category(found[0]) in ("Sm", "Sc")
    ]
    spans = np.vstack([words, np.array(signs, np.intp).reshape(-1, 2)])
    return np.asarray(spans[spans[:, 0].argsort(kind="stable")])


def words_of(text: str) -> list[str]:
    """Whatever their letter case and Unicode form."""
    pieces = (text[start:end] for start, end in word_spans(text).tolist())
    return [unicodedata.normalize("NFKC", piece).casefold() for piece in pieces]


def rouge_l(first: str, second: str) -> float:
    """The F1 score of the longest sequence of words that both texts have in the same order."""
    own, other = words_of(first), words_of(second)
    if not (own and other):
        return float(first.strip() == second.strip())
    lengths, words = np.zeros(len(own) + 1, np.intp), np.array(own)
    for word in other:
        lengths[1:] = np.maximum.accumulate(np.maximum(lengths[1:], lengths[:-1] + (words == word)))
    return 2 * int(lengths[-1]) / (len(own) + len(other))


def recurrences(words: list[str], text: str) -> list[float]:
    """For each word: 1 where the text has it after the same word, ½ elsewhere, or else 0."""
    others = words_of(text)
    present, pairs = set(others), set(pairwise(["", *others]))
    return [((pair[1] in present) + (pair in pairs)) / 2 for pair in pairwise(["", *words])]
