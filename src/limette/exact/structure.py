"""A model's insides, in one form for every library."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from limette.arrays import Bools, Floats, Ints


class NotExactError(Exception):
    """Why the weights must be sampled: a clause that can follow "because"."""


class TooLargeError(NotExactError):
    """The model could be read, but that would cost more than sampling."""


class MisreadError(NotExactError):
    """The model itself says otherwise than what was read of it."""

    def __str__(self) -> str:
        return "what was read of the model does not give the model's own outputs"


@dataclass(frozen=True, slots=True, eq=False)
class Trees:
    """The nodes of all the trees, side by side. The model is the sum of the leaves that it reaches.

    Attributes:
        roots: Each tree's first node.
        left: Each node's left child; -1 for a leaf.
        right: Likewise.
        inputs: The input that each node tests. The next three say how.
        thresholds: A number goes left if it is at most this.
        missing_left: Whether NaN goes left.
        categories: For a node that tests no threshold: the codes that go left, ascending. Any
            other number goes right.
        values: (nodes, sums), what a leaf adds.
    """

    roots: Ints
    left: Ints
    right: Ints
    inputs: Ints
    thresholds: Floats
    missing_left: Bools
    categories: Mapping[int, Ints]
    values: Floats

    def sizes(self, inputs: Floats) -> Floats:
        """For each sum, how large its terms are."""
        return np.asarray(np.abs(self.values).max(axis=0))


@dataclass(frozen=True, slots=True, eq=False)
class Linear:
    """The model is its inputs times `coefficients`, which are (inputs, sums)."""

    coefficients: Floats

    def sizes(self, inputs: Floats) -> Floats:
        """For each sum, how large its terms are at some (inputs, rows)."""
        return np.asarray(np.median(np.abs(inputs), axis=1) @ np.abs(self.coefficients))


@dataclass(frozen=True, slots=True, eq=False)
class Structure:
    """A model as link(offsets + terms(encode(table))).

    Attributes:
        terms: What is summed.
        offsets: (sums,), the constant of each sum.
        link: `"identity"`: the sums are the model's outputs. A single sum may stand for two
            classes, as the second one's probability or score. `"logit"`: the single sum is the
            log-odds of the second of two classes.
        encode: From a table as the model takes it to (rows, inputs), with NaN for missing.
        sources: For each input, the positions of the table's columns that it depends on.
        is_current: Whether the model is still as it was read. It takes under a millisecond.
        mixed_by: What made some input depend on several columns, as a noun phrase.
    """

    terms: Trees | Linear
    offsets: Floats
    link: Literal["identity", "logit"]
    encode: Callable[[Any], Floats]
    sources: tuple[frozenset[int], ...]
    is_current: Callable[[], bool]
    mixed_by: str | None = None
