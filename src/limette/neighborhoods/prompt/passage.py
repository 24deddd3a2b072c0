"""A text without some of its sentences, spaced as if they had never been there."""

from itertools import pairwise
from typing import final

import numpy as np

from limette.arrays import Bools, Ints


@final
class Passage:
    """A language model would take the spaces that removed sentences leave for a sign of them.

    Args:
        text: The whole text.
        spans: (count, 2) offsets of its pieces, ascending and not overlapping.
    """

    def __init__(self, text: str, spans: Ints) -> None:
        edges = [0, *spans.ravel().tolist(), len(text)]
        parts = [text[start:end] for start, end in pairwise(edges)]
        self._pieces, self._gaps = parts[1::2], parts[::2]

    def keeping(self, kept: Bools) -> str:
        """Two pieces that meet are parted by the widest break that lay between them."""
        if kept.all():
            return "".join(map(str.__add__, self._gaps, [*self._pieces, ""]))
        if not (places := np.flatnonzero(kept).tolist()):
            return ""
        parts = [self._gaps[0], self._pieces[places[0]]]
        for before, place in pairwise(places):
            parts += max(self._gaps[before + 1 : place + 1], key=_width), self._pieces[place]
        return "".join([*parts, self._gaps[-1]])


def _width(gap: str) -> tuple[int, int, bool]:
    return gap.count("\n"), len(gap.strip()), bool(gap)
