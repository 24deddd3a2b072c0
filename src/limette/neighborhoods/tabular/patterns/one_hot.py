"""Blocks of flags of which one at most is on, whatever their names, order and two values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import final

import numpy as np

from limette.arrays import Bools, Ints
from limette.neighborhoods.tabular.names import common_name, is_yes, prefixes, without_prefix
from limette.neighborhoods.tabular.patterns.pattern import DIRT, FLAG_DIRT, Pattern, least_surprise
from limette.neighborhoods.tabular.patterns.variable import Codes, Variable

_ROWS_AT_ONCE = 4096
_ROWS_COMPARED = 32
_MOST_STEPS = 20_000
# Flags that are named alike need less evidence, as there are few such sets to try.
_NAMED_SURPRISE = 7.0


def one_hot_blocks(variables: Sequence[Variable]) -> Iterator[tuple[Pattern, Variable]]:
    """Each block's pattern, and the category that it encodes."""
    flags = [v for v in variables if v.is_flag and (v.ordered or is_yes(v.text(1)))]
    if len(flags) < 2:
        return
    for block in _Search(flags, least_surprise(len(flags))).blocks():
        members = tuple(flags[place] for place in sorted(block))
        yield _pattern(members), _category(members)


@final
class _Search:
    """Takes blocks out of the flags, the surest first."""

    def __init__(self, flags: list[Variable], surprise: float) -> None:
        self._flags, self._surprise, self._rows = flags, surprise, len(flags[0].distinct)
        # Over all rows, as a sample would miss the rare levels.
        self._together = np.zeros((len(flags), len(flags)))
        for start in range(0, self._rows, _ROWS_AT_ONCE):
            some = np.array([f.distinct[start : start + _ROWS_AT_ONCE] for f in flags], np.float32)
            self._together += some @ some.T
        self._counts = self._together.diagonal()
        self._apart = self._together <= DIRT * np.outer(self._counts, self._counts / self._rows)
        self._on = np.array([flag.sample for flag in flags], np.bool_)
        self._free = np.ones(len(flags), np.bool_)
        self._steps = 0

    def blocks(self) -> Iterator[list[int]]:
        for finder in (self._named, self._full_runs, self._covers, self._partial):
            for block in finder():
                self._free[block] = False
                yield block

    def _named(self) -> Iterator[list[int]]:
        families: dict[str, list[int]] = defaultdict(list)
        for place, flag in enumerate(self._flags):
            for prefix in prefixes(flag.name):
                families[prefix].append(place)
        for prefix in sorted(families, key=len):
            block = [place for place in families[prefix] if self._free[place]]
            if self._is_block(block, _NAMED_SURPRISE):
                yield block

    def _full_runs(self) -> Iterator[list[int]]:
        """Side by side, as encoders write them, with one on in every row."""
        for start in range(len(self._flags)):
            block = self._run(start, [], 1)
            sizes = np.flatnonzero(self._counts[block].cumsum() == self._rows)
            if len(sizes) and self._is_block(block := block[: sizes[0] + 1], self._surprise):
                yield block

    def _covers(self) -> Iterator[list[int]]:
        """In any order, with one on in every row: Knuth's Algorithm X, for a bounded time."""
        pending = [(list[int](), self._free.copy())]
        while pending and self._steps < _MOST_STEPS:
            self._steps += 1
            block, allowed = pending.pop()
            allowed &= self._free
            lacking = self._rows - self._counts[block].sum()
            if not self._free[block].all() or self._counts[allowed].sum() < lacking:
                continue
            if not lacking:
                if self._is_block(block, self._surprise):
                    yield block
                continue
            for place in self._choices(block, np.flatnonzero(allowed)):
                pending.append(([*block, place], allowed & (self._together[place] == 0)))

    def _choices(self, block: list[int], allowed: Ints) -> list[int]:
        """The flags that could cover the hardest of some rows left, with the commonest last."""
        rows = np.flatnonzero(~self._on[block].any(axis=0))[:_ROWS_COMPARED]
        if not len(rows):  # Only levels too rare for the sample are left.
            return [int(allowed[self._counts[allowed].argmax()])]
        on = self._on[np.ix_(allowed, rows)]
        found = allowed[on[:, on.sum(axis=0).argmin()]]
        return list(found[self._counts[found].argsort(kind="stable")].tolist())

    def _partial(self) -> Iterator[list[int]]:
        """With rows in which none is on, as when the first level's column is dropped."""
        by_count = np.argsort(-self._counts, kind="stable").tolist()
        for seed in by_count:
            if not self._free[seed]:
                continue
            run = self._run(seed - 1, self._run(seed, [], 1), -1)
            block = self._grown([seed])
            if self._is_block(run, self._surprise):
                block = max(self._grown(run), block, key=lambda own: self._counts[own].sum())
            if self._is_block(block, self._surprise):
                yield block

    def _run(self, start: int, block: list[int], step: int) -> list[int]:
        """The block and the flags from `start` on, for as long as they never meet."""
        block = list(block)
        while 0 <= start < len(self._flags) and self._free[start]:
            if not self._apart[start, block].all():
                break
            block.append(start)
            start += step
        return block

    def _grown(self, block: list[int]) -> list[int]:
        """With each flag that avoids it by more than chance, the commonest first."""
        block, allowed = list(block), self._free & self._apart[block].all(axis=0)
        while allowed.any():
            place = int(np.where(allowed, self._counts, 0).argmax())
            left = max(1 - self._counts[block].sum() / self._rows, 1 / self._rows)
            # The first pair must prove the block. A later flag need only beat those left to try.
            needed = self._surprise / 2 if len(block) == 1 else np.log(20 * self._free.sum())
            if -self._counts[place] * np.log(left) < needed:
                break
            block.append(place)
            allowed &= self._apart[place]
        return block

    def _is_block(self, block: list[int], surprise: float) -> bool:
        """Whether the flags meet hardly ever, where independent ones would meet often."""
        if len(block) < 2:
            return False
        counts = np.sort(self._counts[block])[::-1]
        meetings = (self._together[np.ix_(block, block)].sum() - counts.sum()) / 2
        expected = (counts.sum() ** 2 - np.square(counts).sum()) / 2 / self._rows
        # The chance that each flag in turn misses the rows of all that are commoner.
        left = np.maximum(1 - (counts.cumsum() - counts / 2) / self._rows, 1 / self._rows)
        found = -(counts @ np.log(left)) + counts @ np.log1p(-counts / 2 / self._rows)
        dirt = DIRT / 2 if len(block) > 2 else FLAG_DIRT
        return bool(meetings <= dirt * expected and found >= surprise)


def _pattern(members: tuple[Variable, ...]) -> Pattern:
    rows = len(members[0].distinct)
    empty = int((_hot_count([member.distinct for member in members]) == 0).sum())
    is_full = empty <= rows / 1000

    def breaks(codes: Sequence[Codes]) -> Bools:
        count = _hot_count(codes)
        return np.asarray(count != 1 if is_full else count > 1)

    claim = f"{'exactly' if is_full else 'at most'} one of these {len(members):,} columns is on"
    return Pattern("one-hot", members, claim, breaks)


def _hot_count(codes: Sequence[Codes]) -> Codes:
    count = np.zeros(len(codes[0]), np.uint16)
    for own in codes:
        count += own
    return count


def _category(members: tuple[Variable, ...]) -> Variable:
    """Its level is the flag that is on, counted from 1."""
    name = common_name([member.name for member in members])
    texts = ["none of these", *(without_prefix(member.name, name) for member in members)]

    def levels(field: str) -> Codes:
        found = np.zeros(len(getattr(members[0], field)), np.min_scalar_type(len(texts)))
        for level, member in enumerate(members, 1):
            found[getattr(member, field) > 0] = level
        return found

    columns = tuple(member.columns[0] for member in members)
    numbers = np.full(len(texts), np.nan)
    rows = map(levels, ("codes", "drawn", "distinct", "sample"))
    return Variable(name, columns, "category", numbers, -1, texts.__getitem__, *rows)
