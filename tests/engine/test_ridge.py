"""The regression under the control variate, against direct linear algebra."""

import numpy as np
import pytest

from limette.sampling.cells import TrainingSet
from limette.surrogate.control.cholesky import inverse_root
from limette.surrogate.control.ridge import Ridge


def ridge(matrix, partners):
    """With equal weights, and no penalty on any column."""
    ones, columns = np.ones(len(matrix)), matrix.shape[1]
    training = TrainingSet(
        law=None,
        shares=None,
        basis=None,
        coding=None,
        weights=ones,
        partners=partners,
        exclusion=ones,
    )
    return Ridge(matrix.copy(), np.full(columns, -1), np.ones(columns), training)


@pytest.mark.parametrize("size", [1, 48, 49, 211])
def test_the_root_gives_the_inverse(size):
    rows = np.random.default_rng(0).random((2 * size, size))
    root = inverse_root(rows.T @ rows)
    np.testing.assert_allclose(root.T @ root, np.linalg.inv(rows.T @ rows), atol=1e-10)


@pytest.mark.parametrize("shift", [0, 1])
def test_held_out_predictions_are_those_of_refits(shift):
    rng, count = np.random.default_rng(0), 1100
    matrix, values = rng.random((count, 5)), rng.random(count)
    matrix[:, 0] = 1
    # Shifted by one, a pair straddles two blocks of rows.
    partners = np.clip((np.arange(count) + shift ^ 1) - shift, 0, count - 1)
    held_out = ridge(matrix, partners).fit(values).held_out
    for row in (0, 1, 1022, 1023, 1024, 1025, count - 1):
        others = np.delete(np.arange(count), [row, partners[row]])
        refit = np.linalg.lstsq(matrix[others], values[others])[0]
        assert held_out[row] == pytest.approx(matrix[row] @ refit, abs=1e-9)


def test_a_gram_matrix_that_rounding_spoils_is_damped_further():
    rng = np.random.default_rng(0)
    column = rng.random(200)
    regression = ridge(np.column_stack([np.ones(200), column, column]), np.arange(200))
    regression._gram[[1, 2], [2, 1]] *= 1 + 1e-9
    np.testing.assert_allclose(regression.fit(3 * column + 1).held_out, 3 * column + 1, atol=1e-6)
