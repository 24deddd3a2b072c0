import pickle

import numpy as np
import pytest
import scipy
from numpy.lib import NumpyVersion
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

from limette import LimetteError, TabularExplainer
from tests.tables.tabletools import Spy, descriptions, every_neighborhood, explain, weights

RANDOM = np.random.default_rng(0)
DENSE = RANDOM.integers(-3, 9, (200, 5)) * (RANDOM.random((200, 5)) < 0.3)
ROW = np.array([4, 0, -2, 0, 1])
SLOPES = np.array([1.0, 5, -2, 5, 0.5])


def linear(table):
    return table @ SLOPES


@every_neighborhood
@pytest.mark.parametrize("unit", [1, 5, 100])
def test_weights_are_the_dense_ones_in_any_unit(neighborhood, unit):
    units = np.array([unit, 1, 1, 1, 1])
    data, row = sparse.csr_array(DENSE * units), sparse.csr_array([ROW * units])
    found = explain(lambda x: x @ (SLOPES / units), data, row, neighborhood=neighborhood)
    dense = explain(linear, DENSE, ROW, neighborhood=neighborhood)
    assert found.instance.names == ("x0", "x2", "x4")
    assert weights(found) == pytest.approx(weights(dense)[::2], rel=0.05, abs=0.1)


def test_off_is_a_draw_from_the_column_with_its_zeros():
    found = explain(linear, sparse.csr_array(DENSE), ROW)
    assert weights(found) == pytest.approx((SLOPES * (ROW - DENSE.mean(axis=0)))[::2], abs=0.1)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
@pytest.mark.parametrize("dtype", [np.int16, np.float32, bool])
def test_the_model_gets_the_datas_format_and_dtype(kind, dtype):
    model = Spy(linear)
    explain(model, kind(DENSE.astype(dtype)), ROW.astype(dtype), num_samples=64)
    assert {(type(batch), batch.dtype.type) for batch in model.batches} == {
        (kind, np.dtype(dtype).type)
    }


def test_every_form_of_a_row_gives_one_answer():
    explainer = TabularExplainer(linear, sparse.csr_array(DENSE), feature_names=list("abcde"))
    untidy = sparse.coo_array(([1, 3, 0, -2, 1], ([0] * 5, [0, 0, 1, 2, 4])))
    # Indexing gives a row of one dimension only since SciPy 1.15.
    flat = (
        untidy.tocsr()[0] if NumpyVersion(scipy.__version__) >= "1.15.0" else sparse.coo_array(ROW)
    )
    forms = [ROW, list(ROW), dict(zip("abcde", ROW, strict=True)), untidy, flat]
    first, *others = (explainer.explain(form, num_samples=64) for form in forms)
    assert others == [first] * 4
    assert pickle.loads(pickle.dumps(explainer)).explain(ROW, num_samples=64) == first
    assert [e.instance for e in explainer.explain_many(forms, num_samples=64)] == [
        first.instance
    ] * 5


def test_a_fraction_among_integers_arrives_whole():
    found = explain(linear, sparse.csr_array(DENSE), [0.5, 0, 0, 0, 0], num_samples=64)
    assert (found.prediction, descriptions(found)) == (0.5, ["x0 = 0.5"])


@every_neighborhood
def test_a_row_among_others_is_explained_as_it_is_alone(neighborhood):
    data = sparse.csr_array(DENSE[DENSE.any(axis=1)])
    model = DecisionTreeRegressor(random_state=0).fit(data, linear(data))
    explainer = TabularExplainer(model, data, neighborhood=neighborhood)
    for position, found in enumerate(explainer.explain_many(data[:5], num_samples=128)):
        alone = explainer.explain(data[[position]], num_samples=128)
        assert weights(found) == pytest.approx(weights(alone), abs=1e-6)


def test_a_million_columns_stay_sparse():
    data = sparse.csr_array(([2.0, 4.0, 1.0], ([0, 1, 0], [999_999, 999_999, 3])), (4, 10**6))
    model = Spy(lambda x: x.sum(axis=1))
    found = explain(model, data, data[[0]])
    assert descriptions(found) == ["x3 = 1", "x999999 = 2"]
    assert weights(found) == pytest.approx([0.75, 0.5], abs=0.05)
    assert all(batch.nnz <= 2 * batch.shape[0] for batch in model.batches)


@pytest.mark.parametrize(
    ("width", "row", "options", "message"),
    [
        (3, np.zeros(3), {}, "all zeros"),
        (3, sparse.csr_array(np.ones((1, 4))), {}, "4 values, but the data has 3"),
        (3, ["a", 0, 0], {}, "cannot take 'a'"),
        (3, np.ones(3), {"groups": {"g": [0, 1]}}, "needs dense data"),
        (20_001, sparse.csr_array(np.ones((1, 20_001))), {}, "limit is 20,000"),
    ],
)
def test_bad_input_is_refused_with_its_cause(width, row, options, message):
    with pytest.raises(LimetteError, match=message):
        explain(Spy(), sparse.eye_array(2, width, format="csr"), row, **options)
