"""The additive part of the control variate."""

import numpy as np

from limette.arrays import Floats
from limette.sampling.cells import TrainingSet
from limette.surrogate.control.polynomial import CellPolynomial
from limette.surrogate.control.products import Products
from limette.surrogate.control.ridge import Ridge, precision_for
from limette.surrogate.control.screening import choose_basis
from limette.surrogate.control.variate import ControlVariate

# Fewer samples than this cannot tell a trend, a curve or a product from noise.
MIN_SAMPLES = 48
# With so few, trends in the count would repeat what the features' own effects say.
_FEW_COUNTS = 4


class AdditiveModel:
    """The columns of an additive fit: the features' basis functions, then trends in the count."""

    def __init__(self, training: TrainingSet, values: Floats) -> None:
        law = training.law
        self._training, self._features = training, law.features
        self._basis = choose_basis(training, values)
        self.stretch = np.ones(len(law.count_weights))
        trends = [np.ones(len(self.stretch))]
        if len(law.count_weights) > _FEW_COUNTS and len(values) >= MIN_SAMPLES:
            share = np.linspace(0, 1, law.features + 1)
            trends += [share - law.mean[0], 4 * (share - law.mean[0]) ** 2]
            if training.coding.is_switches:
                # A model that normalises its input gives each word more say as the others go.
                self.stretch = 1 / np.sqrt(1.02 - share)
                trends.append(1 / self.stretch - np.sqrt(1.02 - law.mean[0]))
        self._trends = np.column_stack(trends)

    def ridge(self, products: Products | None = None) -> Ridge:
        """The regression on these columns, and on any products after them."""
        coding, basis = self._training.coding, self._basis
        end = len(basis) + self._trends.shape[1]
        spare = self._trends.shape[1] + (len(products) if products else 0)
        dtype = precision_for(len(coding.codes), len(basis) + spare)
        matrix = coding.matrix(basis, spare, dtype)
        matrix[:, len(basis) : end] = self._trends[coding.counts]
        if products:
            matrix[:, end:] = products.matrix(coding, dtype)
        groups = np.concatenate([basis.owners, [-1], self._features + np.arange(spare - 1)])
        return Ridge(matrix, groups, np.append(basis.priors, np.ones(spare)), self._training)

    def fit(self, ridge: Ridge, values: Floats, products: Products | None = None) -> ControlVariate:
        """The fit of a regression that `ridge` made."""
        fit, basis = ridge.fit(values), self._basis
        ends = [len(basis), len(basis) + self._trends.shape[1]]
        additive, trend, strengths = np.split(fit.coefficients, ends)
        none = basis[np.zeros(0, dtype=np.intp)]
        left, right = (products.left, products.right) if products else (none, none)
        effects = basis.combine(additive, self._features)
        polynomial = CellPolynomial(self._trends @ trend, effects, left, right, strengths)
        return ControlVariate(polynomial, None, fit.held_out)
