"""The part of a long text that a model reads."""

from collections.abc import Callable, Sequence
from typing import Any


def window_read(
    text: str, ids: Callable[[str], Sequence[Any]], *, from_end: bool
) -> tuple[int, int]:
    """The shortest start of the text, or end, that gives the same `ids` as the whole.

    Not every tokenizer has offsets, so it is searched for, doubling at first to keep probes short.
    """
    read, too_short, enough = ids(text), 0, len(text)
    while enough - too_short > 1:
        length = min((too_short + enough) // 2, 2 * too_short + len(read))
        if ids(text[len(text) - length :] if from_end else text[:length]) == read:
            enough = length
        else:
            too_short = length
    return (len(text) - enough, len(text)) if from_end else (0, enough)
