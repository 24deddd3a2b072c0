"""A sum of products of factors, with its gradient, at many points at once."""

from typing import Any, NamedTuple, final

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from limette.arrays import Bools, Floats, Ints

# Of each byte, in the order of `packbits`.
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(float)


def number_prefixes(sequences: Ints, symbols: int) -> tuple[Ints, list[tuple[Ints, Ints]]]:
    """Put rows of symbols, padded at the end with 0, into a trie. A symbol is its own node.

    Returns each row's node, and for each depth from 2 on, its nodes' parents and symbols.
    """
    nodes, depths, count = sequences[:, 0].astype(np.intp), [], symbols
    longer = np.arange(len(sequences))
    for column in sequences.T[1:]:
        if not len(longer := longer[column[longer] > 0]):
            break
        keys, found = np.unique(nodes[longer] * symbols + column[longer], return_inverse=True)
        nodes[longer] = count + found
        count += len(keys)
        depths.append(np.divmod(keys, symbols))
    return nodes, depths


def summing(targets: Ints, count: int) -> Any:
    """The sparse matrix that adds row i of an array to row `targets[i]` of `count`."""
    size = len(targets)
    return sparse.csc_array((np.ones(size), targets, np.arange(size + 1)), (count, size))


def times(matrix: Any, points: NDArray[Any]) -> NDArray[Any]:
    """A real sparse matrix times real or complex columns, each summed in the same order."""
    return np.asarray((matrix @ points.view(float)).view(points.dtype))


class _Depth(NamedTuple):
    nodes: slice
    parents: Ints
    factors: Ints
    above: slice
    to_parents: Any
    to_factors: Any


@final
class Polynomial:
    """Σ coefficient × Π factors. Factor 0 is the constant 1.

    Each product is cut into a head and a tail. Those are few, as terms share them, and one trie
    holds them all. The sum is then a quadratic form in the trie's nodes.

    Attributes:
        degree: The most factors in a product.
        size: How many numbers an evaluation holds for each point.
    """

    def __init__(self, terms: Ints, coefficients: Floats, factors: int, tail: int = 1) -> None:
        """`terms` has a row of factors for each coefficient, padded at the end with 0."""
        lengths = (terms > 0).sum(axis=1, keepdims=True)
        self.degree = int(lengths.max(initial=0))
        cuts, places = np.maximum(lengths - tail, lengths // 2), np.arange(terms.shape[1])
        tails = np.zeros_like(terms)
        at = cuts + places[:tail]
        tails[:, :tail] = np.take_along_axis(terms, at * (at < lengths), 1) * (at < lengths)
        nodes, depths = number_prefixes(np.vstack([terms * (places < cuts), tails]), factors)

        self._depths, above = [], slice(0, factors)
        for parents, last in depths:
            here = slice(above.stop, above.stop + len(parents))
            upwards = summing(parents - above.start, above.stop - above.start)
            self._depths.append(_Depth(here, parents, last, above, upwards, summing(last, factors)))
            above = here
        self.size = above.stop
        form = sparse.csr_array((coefficients, np.split(nodes, 2)), (self.size, self.size))
        self._form, self._symmetric = form.tocoo(), form + form.T
        self._heads = np.flatnonzero(np.diff(form.indptr))
        self._by_head = form[self._heads]

    def values(self, factors: Floats) -> Floats:
        """At (factors, points)."""
        products = self._products(factors)[0]
        heads = products.take(self._heads, 0)
        return np.asarray(np.einsum("ij,ij->j", heads, self._by_head @ products))

    def gradient(self, factors: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """At (factors, points): the values, and their derivatives by each factor."""
        products, heads, lasts = self._products(factors)
        adjoints = times(self._symmetric, products)
        values = np.einsum("ij,ij->j", products, adjoints) / 2
        derivatives = adjoints[: len(factors)]
        for depth in reversed(self._depths):
            heads[depth.nodes] *= adjoints[depth.nodes]
            lasts[depth.nodes] *= adjoints[depth.nodes]
            derivatives += times(depth.to_factors, heads[depth.nodes])
            adjoints[depth.above] += times(depth.to_parents, lasts[depth.nodes])
        return values, derivatives

    def at_vertices(self, factors: Bools) -> Floats:
        """The values where every factor is 0 or 1, which takes a bit for each."""
        packed = np.packbits(factors, axis=1)
        products = np.empty((self.size, packed.shape[1]), np.uint8)
        products[: len(packed)] = packed
        for depth in self._depths:
            products[depth.nodes] = products.take(depth.parents, 0) & packed.take(depth.factors, 0)
        reached = products.take(self._form.row, 0) & products.take(self._form.col, 0)
        # For eight points at a time, the coefficients are first summed by the points they reach.
        totals = [np.bincount(byte, self._form.data, 256) for byte in reached.T]
        return np.asarray((totals @ _BITS).ravel()[: factors.shape[1]])

    def _products(self, factors: NDArray[Any]) -> NDArray[Any]:
        """For each node: its product, and the two things that were multiplied."""
        # One allocation, which the allocator keeps. Many smaller ones go back to the system.
        work = np.empty((3, self.size, factors.shape[1]), factors.dtype)
        products, heads, lasts = work
        products[: len(factors)] = factors
        for depth in self._depths:
            products[: depth.nodes.start].take(depth.parents, 0, heads[depth.nodes], "clip")
            factors.take(depth.factors, 0, lasts[depth.nodes], "clip")
            np.multiply(heads[depth.nodes], lasts[depth.nodes], out=products[depth.nodes])
        return work
