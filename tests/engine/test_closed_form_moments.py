"""The control variate's moments are exact, which is what keeps the weights unbiased."""

import numpy as np
import pytest

from limette.sampling.cache import Cache
from limette.sampling.cells import Coding
from limette.sampling.kernels import Kernel
from limette.sampling.masks import image_design, text_design
from limette.surrogate.control.learning import learn_control
from limette.surrogate.selection import forward, lasso_path
from tests.engine import references
from tests.engine.subjects import tangled

PAIRS = np.array([[0, 3], [1, 2], [5, 9]])


@pytest.mark.parametrize(
    ("make", "weigh"),
    [(text_design, references.text_weights), (image_design, references.image_weights)],
)
@pytest.mark.parametrize("probabilities", [True, False])
def test_moments_equal_sums_over_all_masks(make, weigh, probabilities):
    sample = make(14, Kernel()).sample(1500, 0, Cache())
    values = tangled(~sample.off * 1.0)
    control = learn_control(
        sample.training,
        values,
        probabilities=values if probabilities else None,
        all_pairs=True,
    )
    assert control.curve is not None
    assert len(control.polynomial.strengths)

    off = ~references.all_masks(14)
    weights = weigh(~off) / weigh(~off).sum()
    weighted = weights * control.predict(Coding(off, off.sum(axis=1)))
    mean, singles, doubles = control.moments(sample, PAIRS)
    assert mean == pytest.approx(weighted.sum(), abs=1e-5)
    assert singles == pytest.approx(weighted @ off, abs=1e-5)
    assert doubles == pytest.approx(weighted @ off[:, PAIRS].all(axis=2), abs=1e-5)


@pytest.fixture
def correlated():
    rng = np.random.default_rng(3)
    matrix = rng.standard_normal((200, 12)) @ (np.eye(12) + 0.4 * rng.standard_normal((12, 12)))
    values = matrix @ rng.standard_normal(12) + rng.standard_normal(200)
    return matrix - matrix.mean(axis=0), values - values.mean()


def test_forward_selection_equals_refitting_every_candidate(correlated):
    matrix, values = correlated
    chosen = []
    for _ in range(6):
        left = {
            new: np.linalg.lstsq(matrix[:, [*chosen, new]], values)[1][0]
            for new in set(range(12)) - set(chosen)
        }
        chosen.append(min(left, key=left.get))
    assert forward(matrix.T @ matrix, matrix.T @ values, 6).tolist() == chosen


def test_the_lasso_path_equals_coordinate_descent(correlated):
    from sklearn.linear_model import lasso_path as descend

    matrix, values = correlated
    path = descend(matrix, values, alphas=np.geomspace(20, 0.01, 500), tol=1e-8)[1]
    last = path[:, np.flatnonzero(np.count_nonzero(path, axis=0) <= 5)[-1]]
    assert lasso_path(matrix.T @ matrix, matrix.T @ values, 5).tolist() == [*np.flatnonzero(last)]
