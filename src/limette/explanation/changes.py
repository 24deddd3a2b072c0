"""How two sets' weights differ: by column or word, with intervals, and by instance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from limette.arrays import Bools, Floats, Ints
from limette.explanation.packed import values_of
from limette.explanation.result import Explanation
from limette.explanation.weight_matrix import WeightMatrix, shown_names

_ALPHA = 0.05
# Of the largest mean. A smaller difference between exact weights is rounding.
_ROUNDING = 1e-6


@dataclass(frozen=True, slots=True, eq=False)
class Side:
    """One set's weights under the names of both.

    Attributes:
        weights: A CSR array of explanation by name.
        noise: For each name, the mean standard error of its weights.
    """

    weights: Any
    noise: Floats

    @classmethod
    def of(
        cls, explanations: Sequence[Explanation], matrix: WeightMatrix, names: Sequence[str]
    ) -> "Side":
        """`names` must include the matrix's own."""
        from scipy import sparse

        numbers = {name: number for number, name in enumerate(names)}
        moved, own = np.array([numbers[name] for name in matrix.names], np.intp), matrix.weights
        entries = own.data.copy(), moved[own.indices], own.indptr
        noise = np.zeros(len(names))
        noise[moved] = _noise(explanations, matrix)
        return cls(sparse.csr_array(entries, shape=(len(matrix), len(names))), noise)


@dataclass(frozen=True, slots=True, eq=False)
class ColumnChanges:
    """Each name's mean absolute weight in both sets.

    Attributes:
        width: Half the 95% interval of the difference.
        clear: Whether it differs even allowing for how many names were tested, by Holm's method.
    """

    before: Floats
    after: Floats
    width: Floats
    clear: Bools

    @property
    def change(self) -> Floats:
        return self.after - self.before

    @classmethod
    def of(cls, before: Side, after: Side, pairs: tuple[Ints, Ints]) -> "ColumnChanges":
        """A difference of means whose samples overlap in the `pairs`.

        With every instance paired its error is the paired t-test's. With none it is the larger of
        Welch's and Student's.
        """
        from scipy import special

        first, second = abs(before.weights), abs(after.weights)
        (n, m), shared = (first.shape[0], second.shape[0]), len(pairs[0])
        means = _sums(first) / n, _sums(second) / m
        if min(n, m) < 2:
            return cls(*means, np.full(len(means[0]), np.inf), np.zeros(len(means[0]), bool))
        mine, theirs = first[pairs[0]], second[pairs[1]]
        products = _sums(mine * theirs) + shared * means[0] * means[1]
        products -= means[0] * _sums(theirs) + means[1] * _sums(mine)
        squares = (
            _sums(first * first) - n * means[0] ** 2,
            _sums(second * second) - m * means[1] ** 2,
        )
        separate = squares[0] / n / (n - 1) + squares[1] / m / (m - 1)
        # A small set often lacks a column's rare large weights, and so understates its variance.
        pooled = (squares[0] + squares[1]) / (n + m - 2) * (1 / n + 1 / m)
        variance = np.maximum(separate, pooled) - 2 * products / np.sqrt(
            n * (n - 1.0) * m * (m - 1)
        )
        # Instances share their samples and seed, so sampling errors need not average out.
        error = np.sqrt(variance.clip(0) + before.noise**2 + after.noise**2)
        error = np.maximum(error, _ROUNDING * np.max(means, initial=0))
        freedom = min(n, m) - 1
        scores = np.abs(means[1] - means[0]) / np.where(error > 0, error, 1)
        width = special.stdtrit(freedom, 1 - _ALPHA / 2) * error
        return cls(*means, width, _holm(2 * special.stdtr(freedom, -scores)))


def distances(before: Side, after: Side, pairs: tuple[Ints, Ints]) -> Floats:
    """For each pair, the sum of the absolute changes of its weights."""
    found: Floats = np.ravel(abs(after.weights[pairs[1]] - before.weights[pairs[0]]).sum(axis=1))
    return found


def _sums(matrix: Any) -> Floats:
    return np.ravel(matrix.sum(axis=0)).astype(float)


def _holm(chances: Floats) -> Bools:
    order = np.argsort(chances, kind="stable")
    passes = chances[order] * np.arange(len(order), 0, -1) <= _ALPHA
    clear = np.empty(len(order), bool)
    clear[order] = np.logical_and.accumulate(passes)
    return clear


def _noise(explanations: Sequence[Explanation], matrix: WeightMatrix) -> Floats:
    """A weight that is not shown has no error of its own, and takes the least of those shown."""
    sums, weights = np.zeros(len(matrix.names)), matrix.weights
    for place, is_exact in enumerate(values_of(explanations, "exact")):
        if is_exact:
            continue
        explanation = explanations[place]
        errors = [item.stderr for item in explanation.attributions if len(item.features) == 1]
        least = min(filter(None, errors), default=0.0)
        sums[weights.indices[slice(*weights.indptr[place : place + 2])]] += least
        for name, error in zip(shown_names(explanation), errors, strict=True):
            sums[matrix.numbers[name]] += error - least if error > least else 0
    return sums / len(matrix)
