"""Effects of single features, of pairs and of the count, whose moments have a closed form."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints, sum_columns
from limette.sampling.cells import BasisFunctions, CellShares, Coding
from limette.sampling.laws import ClosedFormLaw, join_sets


@dataclass(frozen=True, slots=True, eq=False)
class MaskPolynomial:
    """by_count[count] + constant + linear @ off + Σ quadratic × off × off over the pairs."""

    by_count: Floats
    constant: float
    linear: Floats
    pairs: Ints
    quadratic: Floats

    def predict(self, off: NDArray[np.bool_], counts: Ints) -> Floats:
        """The value at some masks."""
        both = off[:, self.pairs[:, 0]] * off[:, self.pairs[:, 1]]
        varying = sum_columns(off, self.linear) + both @ self.quadratic
        return np.asarray(self.by_count[counts] + self.constant + varying)

    def moments(self, law: ClosedFormLaw, pairs: Ints) -> tuple[float, Floats, Floats]:
        """E[p], E[p × off] for each feature, and E[p × off × off] for each of the given pairs."""
        features = np.arange(law.features)[:, None]
        level = self.by_count + self.constant
        counted = len(level) > 1

        def with_level(sets: Ints) -> Floats:
            return law.moment(sets, level) if counted else level[0] * law.moment(sets)

        def with_quadratic(sets: Ints) -> Floats:
            if not len(self.pairs):
                return np.zeros(len(sets))
            return law.moment(join_sets(sets, self.pairs)) @ self.quadratic

        nothing = np.zeros((1, 0), dtype=np.intp)
        linear_mean = float(self.linear @ law.mean)
        mean = float((with_level(nothing) + with_quadratic(nothing))[0]) + linear_mean
        singles = law.covariance.times(self.linear) + linear_mean * law.mean
        singles += with_level(features) + with_quadratic(features)
        if not len(pairs):
            return mean, singles, np.zeros(0)
        doubles = law.moment(join_sets(pairs, features)) @ self.linear
        return mean, singles, doubles + with_level(pairs) + with_quadratic(pairs)


@dataclass(frozen=True, slots=True, eq=False)
class CellPolynomial:
    """by_count[count] + Σ effects + Σ strength × left × right.

    Attributes:
        by_count: A single number where the law has no count.
        effects: (d, cells), what each feature adds in each cell.
        left: The first factor of each product.
        right: The second, of another feature.
        strengths: The products' coefficients.
    """

    by_count: Floats
    effects: Floats
    left: BasisFunctions
    right: BasisFunctions
    strengths: Floats

    def predict(self, coding: Coding) -> Floats:
        """The value at some samples."""
        products = coding.matrix(self.left) * coding.matrix(self.right)
        additive = self.by_count[coding.counts] + coding.evaluate(self.effects)
        return np.asarray(additive + products @ self.strengths)

    def given_masks(self, shares: CellShares) -> MaskPolynomial:
        """The mean over the values drawn, as a function of the mask."""
        on, linear = shares.average(slice(None), self.effects)
        left_on, left_step = shares.average(self.left.owners, self.left.table)
        right_on, right_step = shares.average(self.right.owners, self.right.table)
        np.add.at(linear, self.left.owners, self.strengths * left_step * right_on)
        np.add.at(linear, self.right.owners, self.strengths * left_on * right_step)
        return MaskPolynomial(
            self.by_count,
            float(on.sum() + self.strengths @ (left_on * right_on)),
            linear,
            np.column_stack([self.left.owners, self.right.owners]),
            self.strengths * left_step * right_step,
        )
