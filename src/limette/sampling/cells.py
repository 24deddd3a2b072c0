"""Samples as the control variate sees them: each feature is in one of a few cells."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints, sum_columns, sum_rows
from limette.sampling.laws import ClosedFormLaw


@dataclass(frozen=True, slots=True, eq=False)
class BasisFunctions:
    """Functions of one feature each.

    Attributes:
        owners: (m,), the feature of each.
        table: (m, cells), its value in each of that feature's cells.
        priors: (m,), its coefficient's variance, relative to the others of the feature.
    """

    owners: Ints
    table: Floats
    priors: Floats

    @classmethod
    def switches(cls, features: int) -> "BasisFunctions":
        """One indicator a feature, of being off. Its cells are (on, off)."""
        return cls(np.arange(features), np.tile([0.0, 1.0], (features, 1)), np.ones(features))

    def __len__(self) -> int:
        return len(self.owners)

    def __getitem__(self, chosen: Ints) -> "BasisFunctions":
        return BasisFunctions(self.owners[chosen], self.table[chosen], self.priors[chosen])

    def __add__(self, other: "BasisFunctions") -> "BasisFunctions":
        return BasisFunctions(
            np.concatenate([self.owners, other.owners]),
            np.concatenate([self.table, other.table]),
            np.concatenate([self.priors, other.priors]),
        )

    def firsts(self) -> Ints:
        """Where each run of one feature's functions starts."""
        return np.flatnonzero(self.owners != np.concatenate([[-1], self.owners[:-1]]))

    def combine(self, coefficients: Floats, features: int) -> Floats:
        """An additive function, as each feature's value in each cell. Owners must be sorted."""
        effects = np.zeros((features, self.table.shape[1]))
        firsts = self.firsts()
        effects[self.owners[firsts]] = np.add.reduceat(coefficients[:, None] * self.table, firsts)
        return effects


@dataclass(frozen=True, slots=True, eq=False)
class Coding:
    """Some samples' cells.

    Attributes:
        codes: (n, d). Either cell numbers as bytes, or `off` itself where that says all.
        counts: (n,), how many features are off, where the law depends on it. Otherwise zeros.
    """

    codes: NDArray[Any]
    counts: Ints

    @property
    def is_switches(self) -> bool:
        """Whether the codes are `off` itself."""
        return bool(self.codes.dtype != np.uint8)

    def matrix(self, basis: BasisFunctions, spare: int = 0, dtype: type = float) -> NDArray[Any]:
        """Each function at each sample, then `spare` columns for the caller to fill."""
        rows, used = len(self.codes), len(basis)
        table: NDArray[Any] = basis.table.astype(dtype)
        whole = np.array_equal(basis.owners, np.arange(self.codes.shape[1]))
        if self.is_switches and whole and (table == [0, 1]).all():
            matrix: NDArray[Any] = np.empty((rows, used + spare), dtype)
            matrix[:, :used] = self.codes
            return matrix
        columns: NDArray[Any] = np.empty((used + spare, rows), dtype)
        if self.is_switches:
            np.multiply(self.codes.T[basis.owners], np.diff(table), out=columns[:used])
            columns[:used] += table[:, :1]
            return columns.T
        for start, stop in pairwise([*basis.firsts(), used]):
            cells = self.codes[:, basis.owners[start]]
            table[start:stop].take(cells, axis=1, out=columns[start:stop], mode="wrap")
        return columns.T

    def evaluate(self, effects: Floats) -> Floats:
        """An additive function at each sample."""
        if self.is_switches:
            return np.asarray(effects[:, 0].sum() + sum_columns(self.codes, np.diff(effects)[:, 0]))
        total = np.zeros(len(self.codes))
        for effect, cells in zip(effects, self.codes.T, strict=True):
            total += effect.take(cells)
        return total

    def correlate(self, basis: BasisFunctions, values: Floats) -> Floats:
        """Σ function × value over the samples, for each one, without forming the matrix."""
        return np.asarray((basis.table * self._totals(basis, values)).sum(axis=1))

    def variances(self, basis: BasisFunctions, weights: Floats) -> Floats:
        """Each function's weighted variance over the samples."""
        if self.codes.dtype == float:
            return np.asarray(self.matrix(basis).var(axis=0))
        shares = self._totals(basis, weights / weights.sum())
        means = (shares * basis.table).sum(axis=1, keepdims=True)
        return np.asarray((shares * (basis.table - means) ** 2).sum(axis=1))

    def _totals(self, basis: BasisFunctions, values: Floats) -> Floats:
        """The sum of the values in each cell of each function's feature."""
        if self.is_switches:
            off = sum_rows(self.codes, values)
            return np.column_stack([values.sum() - off, off])[basis.owners]
        cells = basis.table.shape[1]
        totals = np.array([np.bincount(column, values, cells) for column in self.codes.T])
        return totals[basis.owners].astype(float, copy=False)


@dataclass(frozen=True, slots=True, eq=False)
class CellShares:
    """How each feature is spread over its cells when it is on, and when it is off: (d, cells)."""

    on: Floats
    off: Floats

    @classmethod
    def switches(cls, features: int) -> "CellShares":
        """Of features whose cells are (on, off)."""
        return cls(np.tile([1.0, 0.0], (features, 1)), np.tile([0.0, 1.0], (features, 1)))

    def average(self, owners: Ints | slice, table: Floats) -> tuple[Floats, Floats]:
        """Each function's mean when its feature is on, and what being off adds to that."""
        on = (self.on[owners] * table).sum(axis=1)
        return on, (self.off[owners] * table).sum(axis=1) - on


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class TrainingSet:
    """A design's offer of a control variate: the rows to learn it from, and the closed forms.

    Attributes:
        law: The sample's.
        shares: The cells under that law.
        basis: The functions to build on.
        coding: The cells of the rows.
        weights: Their weights in that fit.
        partners: As in `WeightedSample`, for these rows.
        exclusion: Likewise.
        start: The first of the rows in the sample.
        later: The cells of any rows after them, which are only predicted.
        curved: Whether a curve of an additive index has closed forms too.
        key: Equal for all instances that can share the fit. None where none can.
    """

    law: ClosedFormLaw
    shares: CellShares
    basis: BasisFunctions
    coding: Coding
    weights: Floats
    partners: Ints
    exclusion: Floats
    start: int = 0
    later: Coding | None = None
    curved: bool = True
    key: Hashable | None = None

    @property
    def rows(self) -> slice:
        """Where they stand in the sample."""
        return slice(self.start, self.start + len(self.weights))
