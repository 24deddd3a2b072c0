"""Very many explanations, kept by column in a fraction of the memory, and rebuilt on access."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from operator import attrgetter
from typing import Any, cast, final, overload

import numpy as np

from limette.arrays import Ints
from limette.explanation.columns import Column, Records, Tuples, pack
from limette.explanation.ids import plain_id
from limette.explanation.result import Explanation

# Up to this many stay the objects that they are: about 60 MB, for ten attributions each.
MOST_UNPACKED = 20_000
# Larger blocks keep more objects alive at once, which the garbage collector then has to visit.
_BLOCK_ROWS = 256


@final
class _Block:
    """Explanations that were packed together."""

    def __init__(self, explanations: Sequence[Explanation]) -> None:
        attributions = Tuples.of([each.attributions for each in explanations], _pack_attributions)
        self.explanations = Records.of(explanations, attributions=attributions)
        self.attributions = attributions

    def attribution_values(self, field: str, rows: Ints) -> list[Any]:
        places = self.attributions.spans(rows)[1]
        if not len(places):
            return []
        return cast(Records, self.attributions.members).columns[field].take(places)


def _pack_attributions(attributions: list[Any]) -> Column:
    return Records.of(attributions) if attributions else pack(attributions)


@final
class Packed(Sequence[Explanation]):
    """Some of the explanations in some blocks. `places` counts through those, block after block."""

    def __init__(self, blocks: Sequence[_Block], places: Ints, block_rows: int) -> None:
        self._blocks, self._places, self._block_rows = blocks, places, block_rows

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, place: int) -> Explanation: ...

    @overload
    def __getitem__(self, place: slice) -> "Packed": ...

    def __getitem__(self, place: int | slice) -> "Explanation | Packed":
        if isinstance(place, slice):
            return Packed(self._blocks, self._places[place], self._block_rows)
        return next(iter(self.at([range(len(self))[place]])))

    def __iter__(self) -> Iterator[Explanation]:
        return chain.from_iterable(block.explanations.take(rows) for block, rows in self.runs())

    def at(self, places: Sequence[int]) -> "Packed":
        """Those at these places, in the same blocks."""
        return Packed(self._blocks, self._places[np.asarray(places, np.intp)], self._block_rows)

    def runs(self) -> Iterator[tuple[_Block, Ints]]:
        """Each stretch that lies in one block, with its rows there."""
        blocks, rows = np.divmod(self._places, self._block_rows)
        starts = np.flatnonzero(np.diff(blocks, prepend=-1)).tolist()
        for start, end in pairwise([*starts, len(self)]):
            yield self._blocks[blocks[start]], rows[start:end]


@final
class Packer:
    """Takes explanations one by one, and packs them once they are many."""

    def __init__(self) -> None:
        self._blocks: list[_Block] = []
        self._loose: list[Explanation] = []

    def __len__(self) -> int:
        return len(self._blocks) * _BLOCK_ROWS + len(self._loose)

    def __getitem__(self, place: int) -> Explanation:
        block, row = divmod(place, _BLOCK_ROWS)
        if block >= len(self._blocks):
            return self._loose[place - len(self._blocks) * _BLOCK_ROWS]
        found: Explanation = self._blocks[block].explanations.take(np.array([row]))[0]
        return found

    def append(self, explanation: Explanation) -> None:
        """Add one."""
        self._loose.append(explanation)
        while len(self._loose) >= _BLOCK_ROWS and len(self) > MOST_UNPACKED:
            block = _Block(self._loose[:_BLOCK_ROWS])
            # Both at once, so that Ctrl-C cannot leave an explanation in both or in neither.
            self._blocks[len(self._blocks) :], self._loose = [block], self._loose[_BLOCK_ROWS:]

    def at(self, places: Sequence[int]) -> Sequence[Explanation]:
        """Those that were added at these places."""
        if not self._blocks:
            return tuple(self._loose[place] for place in places)
        blocks = self._blocks + ([_Block(self._loose)] if self._loose else [])
        return Packed(blocks, np.asarray(places, np.intp), _BLOCK_ROWS)


def gathered(explanations: Iterable[Explanation]) -> Sequence[Explanation]:
    """All of them, packed as they come if they are many."""
    packer = Packer()
    for explanation in explanations:
        packer.append(explanation)
    return packer.at(range(len(packer)))


def subset(explanations: Sequence[Explanation], places: Sequence[int]) -> Sequence[Explanation]:
    """Those at these places, still packed if they were."""
    if isinstance(explanations, Packed):
        return explanations.at(places)
    return tuple(explanations[place] for place in places)


def with_ids(
    explanations: Sequence[Explanation], own: Sequence[Hashable], wanted: Sequence[Hashable]
) -> Sequence[Explanation]:
    """With these ids in place of their own. Those that have them already stay the same objects."""

    def is_same(mine: Hashable, other: Hashable) -> bool:
        return mine is other or (type(mine) is type(other) and plain_id(mine) == plain_id(other))

    if all(map(is_same, own, wanted)):
        return explanations
    return gathered(
        explanation if is_same(explanation.id, new) else replace(explanation, id=new)
        for explanation, new in zip(explanations, wanted, strict=True)
    )


def values_of(explanations: Sequence[Explanation], field: str) -> Iterator[Any]:
    """One field of each, without rebuilding those that are packed."""
    if not isinstance(explanations, Packed):
        return map(attrgetter(field), explanations)
    runs = explanations.runs()
    return chain.from_iterable(block.explanations.column(field).take(rows) for block, rows in runs)


def attribution_values_of(explanations: Sequence[Explanation], field: str) -> Iterator[Any]:
    """One field of each attribution of each."""
    if not isinstance(explanations, Packed):
        return map(attrgetter(field), chain.from_iterable(values_of(explanations, "attributions")))
    runs = explanations.runs()
    return chain.from_iterable(block.attribution_values(field, rows) for block, rows in runs)


def attribution_owners(explanations: Sequence[Explanation]) -> Ints:
    """For each of those attributions, the place of its explanation."""
    counts: Iterator[int] = map(len, values_of(explanations, "attributions"))
    if isinstance(explanations, Packed):
        runs = explanations.runs()
        counts = chain.from_iterable(b.attributions.spans(rows)[0].tolist() for b, rows in runs)
    return np.repeat(np.arange(len(explanations)), np.fromiter(counts, np.intp))
