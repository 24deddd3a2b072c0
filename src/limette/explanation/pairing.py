"""Which explanations of two sets are of the same instance."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING
from uuid import uuid4

import numpy as np

from limette.arrays import Ints
from limette.explanation.ids import id_text
from limette.explanation.instances import Cell, Instance, TableInstance
from limette.explanation.weight_matrix import cells_of

if TYPE_CHECKING:
    from limette.explanation.many import Explanations


def pairs_of(first: "Explanations", second: "Explanations") -> tuple[Ints, Ints]:
    """The places, in each, of the instances that both have.

    Two cohorts may well have the same row numbers, so contents must agree too. Where most do not,
    the rest are lookalikes. Contents alone count only if one set is the other in another order.
    """
    shared = sorted(_columns(first) & _columns(second))
    contents = [list(_contents(many, shared)) for many in (first, second)]
    ids = [list(map(id_text, many.ids)) for many in (first, second)]
    pairs = _matched(*(zip(*both, strict=True) for both in zip(ids, contents, strict=True)))
    if 2 * len(pairs) <= len(_matched(*ids)):
        pairs = []
    if len(pairs) < len(first) == len(second):
        by_content = _matched(*contents)
        pairs = by_content if len(by_content) == len(first) else pairs
    mine, theirs = np.array(pairs, np.intp).reshape(-1, 2).T
    return mine, theirs


def _columns(many: "Explanations") -> set[str]:
    return {name for instance in many._values("instance") for name in cells_of(instance)}


def _contents(many: "Explanations", columns: Sequence[str]) -> Iterator[int]:
    """A hash of each instance. Another version of a model may take other columns too."""
    instance: Instance
    for instance in many._values("instance"):
        if instance.is_withheld and many._ids is None:  # Nothing says whose it is.
            yield uuid4().int
            continue
        cells = cells_of(instance)
        others = [p.content for p in instance.parts if not isinstance(p.content, TableInstance)]
        rounded = [_rounded(cells.get(name)) for name in columns]
        # As text, since Python gives -1 and -2 the same hash.
        yield hash((ascii(rounded), *(content.fingerprint() for content in others)))


def _rounded(cell: Cell) -> str | float | None:
    """One model may be given floats of 32 bits, and the other of 64."""
    if cell is None or isinstance(cell, str):
        return cell
    return float(np.float32(cell)) + 0.0 if abs(cell) < 1e38 else str(cell)


def _matched(mine: Iterable[Hashable], theirs: Iterable[Hashable]) -> list[tuple[int, int]]:
    """Equal keys, paired in their order."""
    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    for place, key in enumerate(theirs):
        waiting[key].append(place)
    return [(place, waiting[key].popleft()) for place, key in enumerate(mine) if waiting.get(key)]
