"""A text cut into pieces, some of which are features."""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from limette.arrays import Ints
from limette.errors import LimetteError


class _Indexed:
    """Features are numbered as they first occur. With `bow`, equal pieces are one feature."""

    def __init__(self, raw: str, cuts: Sequence[int], places: Ints, bow: bool, mask: str) -> None:
        """`cuts` are the pieces' edges, and `places` the numbers of those that are features."""
        self.raw, self.bow, self.mask_string = raw, bow, mask
        self.as_list = [raw[start:end] for start, end in itertools.pairwise(cuts)]
        edges = np.array(cuts, dtype=np.intp)
        self.string_start = edges[:-1]
        self._spans = np.column_stack([edges[places], edges[places + 1]])
        self.inverse_vocab: list[str] = [self.as_list[place] for place in places.tolist()]
        self.positions: Any = places
        if bow:
            found: dict[str, list[int]] = {}
            for place, word in zip(places.tolist(), self.inverse_vocab, strict=True):
                found.setdefault(word, []).append(place)
            self.inverse_vocab, self.positions = list(found), list(found.values())

    @property
    def as_np(self) -> Any:
        """`as_list` as an array."""
        return np.array(self.as_list)

    def raw_string(self) -> str:
        """The text."""
        return self.raw

    def num_words(self) -> int:
        """How many features it has."""
        return len(self.inverse_vocab)

    def word(self, id_: int) -> str:
        """A feature's own text."""
        return self.inverse_vocab[id_]

    def string_position(self, id_: int) -> Ints:
        """Where each of a feature's occurrences starts."""
        return np.atleast_1d(self.string_start[self.positions[id_]])

    def inverse_removing(self, words_to_remove: Iterable[int]) -> str:
        """The text without these features: deleted with `bow`, and otherwise masked."""
        pieces = self.as_list.copy()
        for id_ in words_to_remove:
            for place in np.atleast_1d(self.positions[id_]):
                pieces[place] = self._filler
        return "".join(pieces)

    @property
    def _filler(self) -> str:
        return "" if self.bow else self.mask_string


class IndexedString(_Indexed):
    """A text's words.

    Args:
        raw_string: The text.
        split_expression: A regular expression for what lies between words, or a function from
            the text to its words, as they are written and in order.
        bow: Whether all occurrences of a word are one feature.
        mask_string: Without `bow`, what takes a removed word's place. By default `UNKWORDZ`.

    Examples:
        >>> from limette.compat.lime_text import IndexedString
        >>> IndexedString("no tea, no toast").inverse_removing([0])
        ' tea,  toast'
    """

    def __init__(
        self,
        raw_string: str,
        split_expression: Any = r"\W+",
        bow: bool = True,
        mask_string: str | None = None,
    ) -> None:
        find = _located if callable(split_expression) else _between
        spans = list(find(raw_string, split_expression))
        cuts = sorted({0, len(raw_string), *itertools.chain.from_iterable(spans)})
        places = np.searchsorted(cuts, [start for start, end in spans if start < end])
        mask = "UNKWORDZ" if mask_string is None else mask_string
        super().__init__(raw_string, cuts, places, bow, mask)


class IndexedCharacters(_Indexed):
    """A text's characters. Options are those of `IndexedString`; the default mask is NUL.

    Examples:
        >>> from limette.compat.lime_text import IndexedCharacters
        >>> IndexedCharacters("toast").inverse_removing([0])
        'oas'
    """

    def __init__(self, raw_string: str, bow: bool = True, mask_string: str | None = None) -> None:
        count, mask = len(raw_string), "\0" if mask_string is None else mask_string
        super().__init__(raw_string, range(count + 1), np.arange(count), bow, mask)


def _between(text: str, separator: str | re.Pattern[str]) -> Iterable[tuple[int, int]]:
    try:
        gaps = [match.span() for match in re.finditer(separator, text)]
    except (re.error, TypeError) as error:
        raise LimetteError(
            f"split_expression must be a regular expression or a function, and {separator!r} is "
            f"neither: {error}."
        ) from None
    # Whatever the expression, a line break is no word, and the text's last is no part of one.
    edges = [0, *itertools.chain.from_iterable(gaps), len(text.removesuffix("\n"))]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        yield from [(start, start), (end, end)] if text[start:end] == "\n" else [(start, end)]


def _located(text: str, tokenizer: Callable[[str], Iterable[str]]) -> Iterable[tuple[int, int]]:
    end = 0
    for token in tokenizer(text):
        start = text.find(token, end)
        if start < 0:
            raise LimetteError(
                f"split_expression gave {token!r}, which does not follow the earlier tokens in "
                "the text. It must keep their spelling and their order."
            )
        end = start + len(token)
        yield start, end
