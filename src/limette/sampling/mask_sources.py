"""Endless sequences of masks, each the same however it is cut up."""

from typing import Protocol

import numpy as np

from limette.arrays import Bools, Floats, Ints, row_blocks
from limette.sampling.laws import CountLaw


def count_proposal(law: CountLaw) -> Floats:
    """How often to draw each count: by its weight, its leverage and its likely noise.

    Noise is taken to add up over the features that are off, so the instance is never drawn.
    """
    proposal = law.count_weights * np.sqrt(law.leverage() * np.arange(law.features + 1))
    return np.asarray(proposal / proposal.sum())


class Source(Protocol):
    """One such sequence."""

    def take(self, rows: int) -> tuple[Bools, Ints]:
        """The next rows of `off`, and their counts."""


class MaskSource:
    """Independent masks: a count from the proposal, then any features alike."""

    def __init__(self, proposal: Floats, seed: int) -> None:
        self._cumulative = np.cumsum(proposal)
        self._counts, self._subsets = np.random.default_rng(seed).spawn(2)

    def take(self, rows: int) -> tuple[Bools, Ints]:
        """The next rows of `off`, and their counts."""
        d = len(self._cumulative) - 1
        points = self._counts.random(rows) * self._cumulative[-1]
        counts = self._cumulative.searchsorted(points, side="right")
        off = np.empty((rows, d), dtype=bool)
        for block in row_blocks(rows, d):
            shape = (block.stop - block.start, (d + 1) // 2)
            keys = self._subsets.bit_generator.random_raw(shape).view(np.uint32)[:, :d]
            last = np.sort(keys, axis=1)[np.arange(shape[0]), counts[block] - 1]
            np.less_equal(keys, last[:, None], out=off[block])
        return off, counts


class BalancedSource:
    """Fair coins, in blocks within which every two features are exactly uncorrelated.

    A block is some columns of a Hadamard matrix with random signs. No sample is then spent on
    telling apart features that happened to go off together.
    """

    def __init__(self, features: int, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._spare = np.zeros((0, features), dtype=bool)

    def take(self, rows: int) -> tuple[Bools, Ints]:
        """The next rows of `off`, and their counts."""
        d, rng = self._spare.shape[1], self._rng
        size, blocks = 1 << (d - 1).bit_length(), [self._spare]
        for _ in range(len(self._spare), rows, size):
            ones = np.bitwise_count(rng.permutation(size)[:, None] & rng.permutation(size)[:d])
            blocks.append((ones + rng.integers(2, size=d)) % 2 == 1)
        off, self._spare = np.split(np.concatenate(blocks), [rows])
        return off, off.sum(axis=1)
