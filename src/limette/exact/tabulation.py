"""Many rows at once: each subtree is worked out once for each class of rows that it tells apart."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, final

import numpy as np
from scipy import sparse

from limette.arrays import Bools, Floats, Ints
from limette.exact.coins import Coins
from limette.exact.polynomial import summing
from limette.exact.subtrees import Subtrees

# A block's classes, and its table of them, should stay in the cache.
_BLOCK_CELLS, _BLOCK_TABLE = 1 << 18, 1 << 20
_MAX_KEYS = 40


class _Block(NamedTuple):
    """Some subtrees. A pair is one of their leaves with one of its subtree's classes.

    Attributes:
        terms: (slots, leaves), the leaves' conditions.
        values: The leaves'.
        leaves: Each pair's leaf.
        classes: Each pair's class, ascending.
        passes: (slots, pairs), whether the class meets the leaf's conditions.
        members: Sparse, row by class: 1 for the row's class in each subtree.
    """

    terms: Ints
    values: Floats
    leaves: Ints
    classes: Ints
    passes: Bools
    members: Any


@final
class Tabulation:
    """One sum of some trees. Rows come as `truth`: (conditions and then tests, rows)."""

    def __init__(
        self, terms: Ints, values: Floats, subtrees: Subtrees, owners: Ints, means: Floats
    ) -> None:
        """`means` has the share of the data that meets each condition."""
        # A condition that no data meets must not make a factor zero either.
        self._owners, self._means = owners, np.maximum(means, 1e-100)
        kept = np.flatnonzero(values)
        present, of_leaf = np.unique(subtrees.of_leaf[kept], return_inverse=True)
        bits, slots = (subtrees.keys[present] > 0).sum(axis=1), np.ones(len(present), np.intp)
        np.maximum.at(slots, of_leaf, (terms[kept] > 0).sum(axis=1))
        order = np.lexsort((slots, bits))
        self._keys, self._bits = subtrees.keys[present[order]], bits[order]
        self._slots = slots[order]
        of_leaf = np.argsort(order)[of_leaf]
        leaves = kept[np.argsort(of_leaf, kind="stable")]
        self._terms, self._values = np.ascontiguousarray(terms[leaves].T), values[leaves]
        self._firsts = np.append(0, np.bincount(of_leaf).cumsum())

    def around_rows(
        self, truth: Bools, coins: Callable[[int], Coins] | None, off: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """See `Sum.around_rows`."""
        points, d = off.shape
        rows = truth.shape[1]
        integrals, means = np.zeros((d + 2, rows)), np.zeros((rows, points))
        for block in self._blocks(truth, points + min(d, 64)):
            means += block.members @ self._at_points(block, off)
            if coins is not None:
                columns, table = self._integrals(block, coins(len(block.terms) + 1), d)
                integrals[columns] += (block.members @ table).T
        return integrals[d], (integrals[:d] + integrals[d + 1]).T, means

    def _blocks(self, truth: Bools, width: int) -> Iterator[_Block]:
        rows, start = truth.shape[1], 0
        while start < len(self._bits):
            bits = int(self._bits[start])
            pairs = min(rows, 1 << min(bits, 7)) * np.diff(self._firsts[start : start + 2])[0]
            most = max(1, min(_BLOCK_CELLS // rows, _BLOCK_TABLE // (pairs * width)))
            stop = min(start + most, int(self._bits.searchsorted(bits, "right")))
            classes, subtrees, examples = _classes(truth, self._keys[start:stop, :bits])
            firsts = self._firsts[start : stop + 1]
            sizes = np.diff(firsts)[subtrees]
            of_pair = np.repeat(np.arange(len(sizes)), sizes)
            shifts = firsts[subtrees] - firsts[0] + sizes - sizes.cumsum()
            leaves, own = shifts[of_pair] + np.arange(len(of_pair)), slice(firsts[0], firsts[-1])
            terms = self._terms[: self._slots[start:stop].max(), own]
            passes = truth.take((terms * rows).take(leaves, 1) + examples[of_pair])
            starts = np.arange(0, classes.size + 1, stop - start, dtype=np.int32)
            members = sparse.csr_array(
                (np.ones(classes.size), classes.ravel(), starts), (rows, len(sizes))
            )
            yield _Block(terms, self._values[own], leaves, of_pair, passes, members)
            start = stop

    def _at_points(self, block: _Block, off: Floats) -> Floats:
        """(classes, points)."""
        chances = off.T[self._owners[block.terms]]
        failing = chances * self._means[block.terms, None]
        # Each condition's factor for a class that fails it, and for one that meets it.
        factors = np.stack([failing, failing + (1 - chances)], axis=1)
        factors[0] *= block.values[:, None]
        # Where a leaf has many classes, a few conditions are first multiplied out for all outcomes.
        slots, leaves = block.terms.shape
        together = max(1, (len(block.leaves) // leaves).bit_length() - 2)
        table = np.ones((1, 1))
        for group in np.array_split(np.arange(slots), -(-slots // together)):
            products, outcomes = factors[group[0]], block.passes[group[0]].astype(np.intp)
            for slot in group[1:]:
                products = (products[:, None] * factors[slot]).reshape(-1, leaves, len(off))
                outcomes += outcomes + block.passes[slot]
            found = products.reshape(-1, len(off)).take(outcomes * leaves + block.leaves, 0)
            table = np.multiply(found, table, out=found) if group[0] else found
        count = block.members.shape[1]
        return np.asarray(table if count == len(table) else summing(block.classes, count) @ table)

    def _integrals(self, block: _Block, rule: Coins, features: int) -> tuple[Ints, Floats]:
        """The integrals of `Coins` that the block adds to, and (classes, integrals)."""
        own = block.passes.astype(float)
        steps = self._means[block.terms].take(block.leaves, 1) - own
        values, count = block.values.take(block.leaves), block.members.shape[1]
        slopes, factors = np.zeros_like(own), np.empty_like(own)
        products = np.empty((len(rule.chances), len(values)))
        for chance, weight, product in zip(rule.chances, rule.of_slopes(), products, strict=True):
            np.multiply(steps, chance, out=factors)
            factors += own
            np.multiply(factors.prod(axis=0), values, out=product)
            if weight:  # A factor can only be zero under a coin that never varies.
                slopes += np.divide(weight * product, factors, out=factors)
        slopes *= steps
        # Padding has no step, so it may add to any column.
        used, places = np.unique(self._owners[block.terms].clip(0), return_inverse=True)
        width = len(used) + 2
        cells = places.reshape(block.terms.shape).take(block.leaves, 1) + block.classes * width
        table = np.bincount(cells.ravel(), slopes.ravel(), count * width).reshape(count, width)
        for column, levels in enumerate(rule.of_means() @ products, len(used)):
            table[:, column] = np.bincount(block.classes, levels)
        return np.append(used, [features, features + 1]), table.astype(float, copy=False)


def _classes(truth: Bools, keys: Ints) -> tuple[Any, Ints, Ints]:
    """(rows, subtrees), each row's classes; then each class's subtree, and one of its rows."""
    (count, bits), rows = keys.shape, truth.shape[1]
    if bits > _MAX_KEYS:  # No two rows would be alike.
        numbers = np.arange(count * rows, dtype=np.int32)
        return numbers.reshape(count, rows).T.copy(), numbers // rows, numbers % rows
    patterns = np.zeros((count, rows), np.min_scalar_type((1 << bits) - 1))
    for column in keys.T:
        patterns += patterns
        patterns += truth.take(column, 0).view(np.uint8)
    codes = np.add(patterns.T, np.arange(count) << bits, order="C", dtype=np.intp, casting="unsafe")
    if 1 << bits > 16 * rows:
        found, firsts, classes = np.unique(codes, return_index=True, return_inverse=True)
        return classes.astype(np.int32), found >> bits, firsts // count
    examples = np.full(count << bits, -1, np.int32)
    examples[codes] = np.arange(rows, dtype=np.int32)[:, None]
    found = np.flatnonzero(examples >= 0)
    rows_found, examples[found] = examples[found], np.arange(len(found))
    return examples.take(codes), found >> bits, rows_found
