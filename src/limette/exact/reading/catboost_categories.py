"""CatBoost's splits on categories, answered by CatBoost, so that unseen levels are right too."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from limette.arrays import Floats, Ints
from limette.exact.reading import tables

_BLOCK_LEAVES = 1 << 22


class Tallies:
    """For each counter or one-hot level, how many of its splits a row passes.

    A counter's borders ascend, so the row passes the k-th exactly if it passes at least k.
    """

    def __init__(
        self,
        witness: Any,
        places: Ints,
        owners: Ints,
        columns: Sequence[frozenset[int]],
    ) -> None:
        """`places` holds each split's tree in `witness`, and its bit in the number of the leaf.

        `owners` says which tally each split counts for, ascending, and `columns` what each reads.
        """
        self._witness = witness
        self._trees, self._bits = places[:, 0], places[:, 1].astype(np.uint32)
        self._starts = np.flatnonzero(np.diff(owners, prepend=-1))
        self._combines = any(len(own) > 1 for own in columns)
        by_column: dict[int, list[int]] = {}
        for tally, own in enumerate(columns):
            by_column.setdefault(min(own), []).append(tally)
        self._by_column = by_column
        self._known: dict[int, dict[Any, Floats]] = {column: {} for column in by_column}

    def __call__(self, table: Any) -> Floats:
        if self._combines:
            return self._ask(table)
        # Each tally depends on one level, so CatBoost is asked about each level once.
        columns = dict(zip(self._known, tables.as_lists(table, list(self._known)), strict=True))
        rows = {
            column: {level: row for row, level in enumerate(own)} for column, own in columns.items()
        }
        new = [
            (column, level, row)
            for column, own in rows.items()
            for level, row in own.items()
            if level not in self._known[column]
        ]
        if new:
            answers = self._ask(tables.take_rows(table, [row for _, _, row in new]))
            for (column, level, _), answer in zip(new, answers, strict=True):
                self._known[column][level] = answer[self._by_column[column]]
        found = np.empty((table.shape[0], len(self._starts)))
        for column, own in columns.items():
            codes = {level: code for code, level in enumerate(rows[column])}
            tallies = np.array([self._known[column][level] for level in codes])
            found[:, self._by_column[column]] = tallies[[codes[level] for level in own]]
        return found

    def _ask(self, table: Any) -> Floats:
        step = max(1, _BLOCK_LEAVES // max(self._witness.tree_count_, len(self._trees)))
        blocks = []
        for start in range(0, table.shape[0], step):
            leaves = self._witness.calc_leaf_indexes(table[start : start + step], thread_count=1)
            passed = (leaves[:, self._trees] >> self._bits) & 1
            blocks.append(np.add.reduceat(passed, self._starts, axis=1))
        return np.concatenate(blocks, dtype=np.float64)
