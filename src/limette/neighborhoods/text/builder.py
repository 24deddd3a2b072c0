"""Turn masks into texts.

Joining a text token by token costs one step a token. Here each run of up to eight tokens has all
its variants written out once, so a text is a join of one table entry for each run.
"""

import sys
from collections.abc import Iterable
from functools import cached_property
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Bools, Ints

_TABLE_BYTES = 2**24
_ENTRY_BYTES = 64  # A string's header, and the pointer to it.
_BLOCK_ENTRIES = 2**16


@final
class TextBuilder:
    """Builds copies of a text without some of its tokens.

    Args:
        text: The whole text. Whatever lies between tokens is always kept.
        spans: (count, 2) offsets of at least one token, ascending and not overlapping.
        features: For each token, the column of the masks that says whether it is kept.
        mask: What takes a removed token's place.
    """

    def __init__(self, text: str, spans: Ints, features: Ints, mask: str = "") -> None:
        self._text, self._spans, self._features, self._mask = text, spans, features, mask
        longest = len(text) + int((len(mask) - np.diff(spans)).clip(min=0).sum())
        self.text_bytes = sys.getsizeof(text + mask) * longest // len(text + mask) + _ENTRY_BYTES
        self._run = next((run for run in range(8, 2, -1) if self._fits(run)), 2)

    def __reduce__(self) -> tuple[Any, ...]:
        # The table is quicker to make again than to send.
        return TextBuilder, (self._text, self._spans, self._features, self._mask)

    def __call__(self, masks: Bools) -> list[str]:
        """One text for each row of `masks`, which are true where a feature is kept."""
        table = self._table
        runs, variants = table.shape
        first_entries = np.arange(runs) * variants
        block = max(1, _BLOCK_ENTRIES // runs)
        texts: list[str] = []
        for start in range(0, len(masks), block):
            kept = np.ascontiguousarray(masks[start : start + block].T, dtype=bool).view(np.uint8)
            codes = np.zeros((runs, kept.shape[1]), np.uint8)
            for place in range(self._run):
                features = self._features[place :: self._run]
                codes[: len(features)] |= kept.take(features, axis=0) * np.uint8(1 << place)
            texts += map("".join, table.take(codes.T + first_entries).tolist())
        return texts

    def _fits(self, run: int) -> bool:
        return (self.text_bytes + _ENTRY_BYTES * len(self._spans) // run) << run <= _TABLE_BYTES

    @cached_property
    def _table(self) -> NDArray[np.object_]:
        """Row r, column c: run r, with the tokens kept whose bits are set in c."""
        starts, ends = self._spans.T
        gap_ends = np.append(starts[1:], len(self._text))
        runs = -(-len(starts) // self._run)
        table = np.full((runs, 1), "", dtype=object)
        table[0] = self._text[: starts[0]]
        for place in range(self._run):
            own = slice(place, None, self._run)
            gaps = self._slices(ends[own], gap_ends[own])
            removed = _column((self._mask + gap for gap in gaps), runs)
            kept = _column(self._slices(starts[own], gap_ends[own]), runs)
            table = np.hstack([table + removed, table + kept])
        return table

    def _slices(self, starts: Ints, ends: Ints) -> Iterable[str]:
        return map(self._text.__getitem__, map(slice, starts.tolist(), ends.tolist()))


def _column(strings: Iterable[str], length: int) -> NDArray[np.object_]:
    """The strings as a column, with an empty one for a last run that is short."""
    column = np.full((length, 1), "", dtype=object)
    given = np.fromiter(strings, dtype=object)
    column[: len(given), 0] = given
    return column
