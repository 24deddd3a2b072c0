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
            for place in range(min(self._run, len(self._features))):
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
        gaps = self._slices(ends, gap_ends)
        removed = _in_runs([self._mask + gap for gap in gaps], self._run)
        kept = _in_runs(list(self._slices(starts, gap_ends)), self._run)
        table = np.full((len(kept), 1), "", dtype=object)
        table[0] = self._text[: starts[0]]
        for place in range(min(self._run, len(starts))):
            choices = table + removed[:, place, None], table + kept[:, place, None]
            table = np.concatenate(choices, axis=1)
        return table

    def _slices(self, starts: Ints, ends: Ints) -> Iterable[str]:
        return map(self._text.__getitem__, map(slice, starts.tolist(), ends.tolist()))


def _in_runs(strings: list[str], run: int) -> NDArray[np.object_]:
    """A row for each run, with empty strings to fill up the last."""
    return np.array(strings + [""] * (-len(strings) % run), dtype=object).reshape(-1, run)
