"""Ridge regression that learns its own penalties, and predicts each sample without seeing it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.sampling.cells import TrainingSet
from limette.surrogate.control.cholesky import inverse_root

_MAX_PASSES = 8
# The share of the target's variance that the first pass takes for noise.
_FIRST_NOISE = 1 / 8
_BLOCK_ROWS = 1024
# With this many samples a column, no one sample or penalty matters much to the fit.
_PLENTY = 12
# Each group's variance is pulled towards the typical one, as if by this many coefficients.
_POOLING = 0.5


def precision_for(rows: int, columns: int) -> type[np.floating[Any]]:
    """Single precision is twice as fast, and enough where samples are plenty."""
    return np.float32 if rows >= _PLENTY * columns else np.float64


@dataclass(frozen=True, slots=True, eq=False)
class RidgeFit:
    """Coefficients, and each sample's prediction by a fit that left it and its partner out."""

    coefficients: Floats
    held_out: Floats


class Ridge:
    """One weighted design matrix, ready for any number of targets.

    Columns of one group share a prior variance, up to their relative `priors`. Group -1 is not
    penalised, and must hold a constant column. Variances are set by MacKay's updates.
    """

    def __init__(
        self, matrix: NDArray[Any], groups: Ints, priors: Floats, training: TrainingSet
    ) -> None:
        """Takes over `matrix`, whose dtype `precision_for` gave, and scales it in place."""
        self._plenty = matrix.dtype == np.float32
        self._roots = np.sqrt(np.maximum(training.weights / training.weights.mean(), 1e-12))
        matrix *= self._roots.astype(matrix.dtype)[:, None]
        self._matrix = matrix
        self._gram = (matrix.T @ matrix).astype(float, copy=False)
        self._penalised = groups >= 0
        self._groups = np.unique(groups[self._penalised], return_inverse=True)[1]
        self._priors = priors[self._penalised]
        self._training = training
        self._scale = np.diagonal(self._gram) + 1
        self._damping = 1e-5 if self._plenty else 1e-12
        # A first guess, per unit of the target's variance: the columns together explain twice it.
        spread = self._scale[self._penalised] @ self._priors / len(matrix)
        self._guess = np.full(self._groups.max(initial=-1) + 1, 1 / max(spread / 2, 1e-3))
        self._first = self._invert(_FIRST_NOISE, self._guess)

    def _invert(self, noise: float, variances: Floats) -> tuple[Floats, Floats, Floats]:
        """The penalties, the damped inverse's root, and how far the data determine each column."""
        penalties = np.zeros(len(self._scale))
        penalties[self._penalised] = noise / (variances[self._groups] * self._priors)
        damped = penalties + self._damping * self._scale
        # In place and then back, as a wide Gram matrix is too large to copy freely.
        diagonal = np.diagonal(self._gram).copy()
        np.fill_diagonal(self._gram, diagonal + damped)
        try:
            root = inverse_root(self._gram)
        except np.linalg.LinAlgError:
            if self._damping > 1:
                raise
            root = None
        np.fill_diagonal(self._gram, diagonal)
        if root is None:  # Rounding left dependent columns with a negative variance.
            self._damping *= 10
            return self._invert(noise, variances)
        return penalties, root, np.clip(1 - damped * np.einsum("ij,ij->j", root, root), 0, 1)

    def fit(self, values: Floats) -> RidgeFit:
        """Fit the values."""
        (rows, columns), dtype = self._matrix.shape, self._matrix.dtype
        penalised, total = self._penalised, float(values.var()) or 1.0
        noise, variances = total * _FIRST_NOISE, total * self._guess
        exact = total * (1e-12 if self._plenty else 1e-20)
        target = residuals = values * self._roots
        coefficients = np.zeros(columns)

        for number in range(_MAX_PASSES):
            penalties, root, determined = self._invert(noise, variances) if number else self._first
            # A Newton step from the last pass, so that damping and rounding wash out.
            gradient = residuals.astype(dtype) @ self._matrix - penalties * coefficients
            coefficients = coefficients + root @ gradient @ root
            residuals = target - self._matrix @ coefficients.astype(dtype)
            before, noise = noise, residuals @ residuals / max(rows - determined.sum(), 1)
            settled = noise > before / 16 if self._plenty else noise > before / 2 and number >= 2
            if settled or noise < exact:
                break
            variances = self._update(coefficients[penalised], determined[penalised], variances)

        if self._plenty:
            leverage = self._roots**2 * self._training.exclusion * determined.sum() / rows
            missed = residuals / (1 - np.minimum(leverage, 0.5))
        else:
            missed = self._leave_out(residuals, root)
        return RidgeFit(coefficients, values - missed / self._roots)

    def _update(self, coefficients: Floats, determined: Floats, variances: Floats) -> Floats:
        if not len(variances):
            return variances
        sizes = np.bincount(self._groups, coefficients**2 / self._priors)
        counts = np.bincount(self._groups, determined)
        # A harmonic mean and a median, as a few large groups should not move what is typical.
        typical = 1 / np.mean((counts + _POOLING) / (sizes + _POOLING * np.median(variances)))
        typical = min(typical, np.median(sizes / np.maximum(counts, 1e-3)) * 2)
        floor = 1e-9 * sizes.max() + 1e-100
        return np.asarray((sizes + _POOLING * max(typical, floor)) / (counts + _POOLING))

    def _leave_out(self, residuals: Floats, root: Floats) -> Floats:
        """Each residual as it would be with its row and its partner's left out of the fit."""
        partners, exclusion = self._training.partners, self._training.exclusion
        own, with_partner = np.zeros((2, len(partners)))
        paired = (partners != np.arange(len(partners))).any()
        # Blocks bound the memory, and are still long enough for a fast product.
        for start in range(0, len(partners), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            # Partners are neighbours, so one more row on each side holds them all.
            first = max(start - 1, 0)
            around = self._matrix[first : rows.stop + 1] @ root.T
            whitened = around[start - first :][:_BLOCK_ROWS]
            own[rows] = np.einsum("ij,ij->i", whitened, whitened)
            if paired:
                with_partner[rows] = np.einsum("ij,ij->i", whitened, around[partners[rows] - first])
        slack = np.maximum(1 - own * exclusion, 1e-4)
        shared = with_partner * exclusion * (partners != np.arange(len(partners)))
        determinant = np.maximum(slack * slack[partners] - shared**2, 1e-8)
        return np.asarray(
            (slack[partners] * residuals + shared * residuals[partners]) / determinant
        )
