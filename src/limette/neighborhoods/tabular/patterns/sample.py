"""The rows that the search reads, chosen by their values and not by their order."""

import math
from collections.abc import Sequence

import numpy as np

from limette.neighborhoods.tabular.patterns.variable import Variable

_MOST_ROWS = 1 << 16
_MOST_CELLS = 1 << 24
# Rows are taken for copies where a row has less than this chance of a twin among independent ones.
_CHANCE_OF_A_TWIN = 0.01


def with_sample(variables: Sequence[Variable]) -> list[Variable]:
    """Set each one's `distinct` and `sample`.

    Copies of a row, as oversampling makes them, are no further evidence, and would let an
    identifier pass for a category. But in a table of a few categories, equal rows are natural.
    """
    count = len(variables[0].codes)
    hashes = np.zeros(count, np.uint64)
    for variable in variables:
        hashes += variable.codes
        hashes += np.uint64(1)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    rows, distinct = hashes.argsort(), None
    twins = count * math.prod(float(np.square(v.counts / count).sum()) for v in variables)
    is_first = np.append(True, np.diff(hashes[rows]) != 0)
    # Nor does a measurement repeat by nature, if it is new in nearly every distinct row.
    long = (v.numbers[: v.ordered] for v in variables if v.ordered > is_first.sum() / 2 + 5)
    if not is_first.all() and (twins < _CHANCE_OF_A_TWIN or any((own % 1).any() for own in long)):
        rows = distinct = rows[is_first]
    size = min(len(rows), _MOST_ROWS, _MOST_CELLS // len(variables))
    # Equal rows stand together here, so even steps take each kind in its proportion.
    sample = np.random.default_rng(0).permutation(rows[np.arange(size) * len(rows) // size])
    return [variable.on_rows(distinct, sample) for variable in variables]
