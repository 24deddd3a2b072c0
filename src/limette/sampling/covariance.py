"""The covariance C of the features: known from a design, or else taken from the sample."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints, row_blocks, sum_columns

# A direction with less than this share of the largest variance is rounding error.
_SINGULAR = 1e-12


class Covariance(Protocol):
    """C. A feature that cannot vary, or is left out, solves to zero."""

    @property
    def diagonal(self) -> Floats:
        """Above zero for the features that vary."""

    def times(self, vector: Floats) -> Floats:
        """C times a vector."""

    def solve(self, vectors: Floats) -> Floats:
        """C⁻¹ applied along the last axis."""

    def restrict(self, features: Ints) -> "Covariance":
        """The covariance in which only these features vary."""

    def dense(self, features: Ints) -> Floats:
        """The matrix itself, for some features."""

    def leverage(self, off: NDArray[Any], mean: Floats) -> Floats:
        """1 + (off − mean)ᵀ C⁻¹ (off − mean), at each row."""

    def gains(self, off: NDArray[Any], mean: Floats, blocks: list[Ints]) -> Iterator[Floats]:
        """(features, rows): C⁻¹ (off − mean), for one block of features after another."""

    def candidates(self, moments: Floats, reach: int) -> Ints:
        """The features among which a selection of up to `reach` could lie."""


@dataclass(frozen=True, eq=False)
class StructuredCovariance:
    """The matrix diag(`diagonal`) + `common` × ones, never formed in full."""

    diagonal: Floats
    common: float

    @cached_property
    def _precision(self) -> Floats:
        varies = self.diagonal > 0
        return np.where(varies, 1 / np.where(varies, self.diagonal, 1), 0)

    @cached_property
    def _coupling(self) -> float:
        """The inverse is diag(precision) − coupling × outer(precision, precision)."""
        return self.common / (1 + self.common * float(self._precision.sum()))

    def times(self, vector: Floats) -> Floats:
        return np.asarray(self.diagonal * vector + self.common * vector.sum())

    def solve(self, vectors: Floats) -> Floats:
        shared = self._coupling * (vectors @ self._precision)
        return np.asarray(self._precision * (vectors - np.asarray(shared)[..., None]))

    def restrict(self, features: Ints) -> "StructuredCovariance":
        return StructuredCovariance(_only(self.diagonal, features), self.common)

    def dense(self, features: Ints) -> Floats:
        return np.diag(self.diagonal[features]) + self.common

    def leverage(self, off: NDArray[Any], mean: Floats) -> Floats:
        precision = self._precision
        if off.dtype == bool:  # A switch is its own square.
            sums = sum_columns(off, np.column_stack([precision * (1 - 2 * mean), precision]))
            squares, totals = sums[:, 0] + precision @ mean**2, sums[:, 1] - precision @ mean
        else:
            blocks = ((off[rows] - mean) ** 2 @ precision for rows in row_blocks(*off.shape))
            squares, totals = np.concatenate(list(blocks)), self._totals(off, mean)
        return np.asarray(1 + squares - self._coupling * totals**2)

    def gains(self, off: NDArray[Any], mean: Floats, blocks: list[Ints]) -> Iterator[Floats]:
        common = self._coupling * self._totals(off, mean)
        for some in blocks:
            yield (off.T[some] - mean[some, None] - common) * self._precision[some, None]

    def candidates(self, moments: Floats, reach: int) -> Ints:
        # Features differ only in their own moment and variance, so the choice lies at the extremes.
        ranks = np.argsort(moments * np.sqrt(self._precision), kind="stable")
        ranks = ranks[self.diagonal[ranks] > 0]
        return np.union1d(ranks[:reach], ranks[-reach:])

    def _totals(self, off: NDArray[Any], mean: Floats) -> Floats:
        if not self._coupling:
            return np.zeros(1)
        return np.asarray(sum_columns(off, self._precision) - self._precision @ mean)


@dataclass(frozen=True, eq=False)
class SampleCovariance:
    """The matrix `scaled`ᵀ `scaled`. What its rows cannot tell apart shares its weight evenly."""

    scaled: Floats
    diagonal: Floats

    @cached_property
    def _root(self) -> Floats:
        """(d, rank), whose product with its own transpose is the pseudo-inverse."""
        varying = np.flatnonzero(self.diagonal > 0)
        # A unit diagonal keeps a feature in small units from passing for rounding error.
        sizes = np.sqrt(self.diagonal[varying])
        columns = self.scaled[:, varying] / sizes
        wide = len(varying) > len(columns)  # Then the rows' Gram matrix is the smaller one.
        variances, axes = np.linalg.eigh(columns @ columns.T if wide else columns.T @ columns)
        kept = variances > _SINGULAR * variances.max(initial=0)
        variances, axes = variances[kept], axes[:, kept]
        root = np.zeros((len(self.diagonal), len(variances)))
        root[varying] = columns.T @ axes / variances if wide else axes / np.sqrt(variances)
        root[varying] /= sizes[:, None]
        return root

    def times(self, vector: Floats) -> Floats:
        return self.scaled @ vector @ self.scaled

    def solve(self, vectors: Floats) -> Floats:
        return vectors @ self._root @ self._root.T

    def restrict(self, features: Ints) -> "SampleCovariance":
        return SampleCovariance(self.scaled, _only(self.diagonal, features))

    def dense(self, features: Ints) -> Floats:
        columns = self.scaled[:, features]
        return columns.T @ columns

    def leverage(self, off: NDArray[Any], mean: Floats) -> Floats:
        return np.asarray(1 + np.square((off - mean) @ self._root).sum(axis=1))

    def gains(self, off: NDArray[Any], mean: Floats, blocks: list[Ints]) -> Iterator[Floats]:
        whitened = (off - mean) @ self._root
        return (self._root[some] @ whitened.T for some in blocks)

    def candidates(self, moments: Floats, reach: int) -> Ints:
        return np.arange(len(moments))


def _only(diagonal: Floats, features: Ints) -> Floats:
    kept = np.zeros(len(diagonal))
    kept[features] = diagonal[features]
    return kept
