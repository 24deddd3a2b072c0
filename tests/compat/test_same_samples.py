import gzip
import json

import numpy as np
import pytest
from lime.lime_base import LimeBase as TheirBase
from scipy import sparse
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.metrics import pairwise_distances

from limette import LimetteError
from limette.compat.explanation import Explanation
from limette.compat.lime_base import LimeBase
from limette.compat.lime_text import IndexedString, LimeTextExplainer, TextDomainMapper
from limette.sampling.sample import WeightedSample
from limette.surrogate.fit import fit_surrogate

METHODS = ["auto", "none", "forward_selection", "highest_weights", "lasso_path"]


def kernel(distances):
    return np.exp(-distances)


def samples(kind, seed, rows=300, columns=14):
    rng = np.random.default_rng(seed)
    rows = 12 if kind == "wide" else rows
    data = rng.standard_normal((rows, columns))
    if kind == "masks":
        data = (rng.random((rows, columns)) < rng.random((rows, 1))).astype(float)
        data[0] = 1
    if kind == "correlated":
        data = (data + 2 * data[:, :1]) * np.logspace(-1, 2, columns) + 5
    if kind == "constant":
        data[:, 3] = 1
    values = np.tanh(data @ (rng.standard_normal(columns) / (1 + data.std(axis=0))) / 4)
    values += 0.05 * rng.standard_normal(rows)
    return data, np.column_stack([-values, values]), rng.random(rows) * 2


def assert_same(ours, theirs, tolerance=1e-8):
    assert [id_ for id_, _ in ours[1]] == [id_ for id_, _ in theirs[1]]
    for mine, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(mine, other, rtol=0, atol=tolerance)


@pytest.mark.parametrize("kind", ["normal", "masks", "correlated", "constant", "wide"])
@pytest.mark.parametrize("method", METHODS)
def test_every_selection_gives_limes_numbers(method, kind):
    for seed, count in enumerate([1, 4, 7] if kind == "wide" else [1, 4, 9, 20]):
        given = *samples(kind, seed), 1, count, method
        theirs = TheirBase(kernel).explain_instance_with_data(*given)
        assert_same(LimeBase(kernel).explain_instance_with_data(*given), theirs)


@pytest.mark.parametrize("regressor", [LinearRegression(), Lasso(0.01)])
def test_a_regressor_of_ones_own_makes_the_final_fit(regressor):
    given = *samples("normal", 0), 1, 5, "highest_weights", regressor
    theirs = TheirBase(kernel).explain_instance_with_data(*given)
    assert_same(LimeBase(kernel).explain_instance_with_data(*given), theirs)


@pytest.mark.parametrize("method", METHODS[2:])
def test_sparse_samples_give_the_dense_answer(method):
    data, *others = samples("masks", 1)
    wide = sparse.hstack([sparse.csr_matrix(data), sparse.csr_matrix((len(data), 10**6))])
    theirs = TheirBase(kernel).explain_instance_with_data(data, *others, 1, 5, method)
    assert_same(LimeBase(kernel).explain_instance_with_data(wide, *others, 1, 5, method), theirs)


def test_the_lasso_path_is_limes():
    data, outputs, _ = samples("normal", 0)
    theirs = TheirBase.generate_lars_path(data, outputs[:, 0])
    for mine, other in zip(LimeBase.generate_lars_path(data, outputs[:, 0]), theirs, strict=True):
        np.testing.assert_allclose(mine, other)


def test_weights_that_are_not_weights_are_refused():
    with pytest.raises(LimetteError, match="kernel"):
        LimeBase(np.negative).explain_instance_with_data(*samples("normal", 0), 1, 3)


def test_the_worked_example(data_dir):
    example = json.loads((data_dir / "worked_example.json").read_text())
    with gzip.open(data_dir / "newsgroups_atheism_christian.jsonl.gz", "rt") as lines:
        post = next(row for row in map(json.loads, lines) if row["split"] == "test")
    text, masks = IndexedString(post["text"]), np.array(example["masks"])
    assert [text.word(id_) for id_ in range(text.num_words())] == example["words"]
    assert [text.inverse_removing(np.flatnonzero(mask == 0)) for mask in masks] == example["texts"]

    base = LimeTextExplainer().base
    distances = 100 * pairwise_distances(masks, masks[:1], metric="cosine").ravel()
    np.testing.assert_allclose(distances, example["distances"], atol=1e-7)
    np.testing.assert_allclose(base.kernel_fn(distances), example["kernel_weights"], atol=1e-7)

    features, outputs = example["features"], np.array(example["outputs"])[:, None]
    intercept, pairs, score, local = base.explain_instance_with_data(
        masks[:, features], outputs, distances, 0, 10, "none"
    )
    assert (score, local[0]) == pytest.approx((0.787383, 0.719518), abs=1e-6)
    explanation = Explanation(TextDomainMapper(text))
    explanation.intercept[1] = intercept
    explanation.local_exp[1] = [(features[place], weight) for place, weight in pairs]
    words = [example["words"][feature] for feature in features]
    expected = dict(zip(words, example["coefficients"], strict=True))
    assert dict(explanation.as_list()) == pytest.approx(expected, abs=1e-8)
    assert "Sorry</mark>" in explanation.as_html()


def test_fidelity_is_that_of_leaving_each_sample_out():
    data, outputs, weights = samples("normal", 2, rows=40, columns=3)
    values, misses = outputs[:, 1], []
    for row in range(len(data)):
        others = np.arange(len(data)) != row
        fit = LinearRegression().fit(data[others], values[others], weights[others])
        misses.append(values[row] - fit.predict(data[[row]])[0])
    total = weights @ (values - np.average(values, weights=weights)) ** 2
    fit = fit_surrogate(WeightedSample.of(data, weights), values)
    assert fit.fidelity()[0] == pytest.approx(1 - weights @ np.square(misses) / total)


def test_standard_errors_match_the_spread_between_samples():
    rng, fits = np.random.default_rng(0), []
    for _ in range(400):
        data = rng.standard_normal((400, 2))
        sample = WeightedSample.of(data, np.exp(-np.square(data).sum(axis=1) / 4))
        fits.append(fit_surrogate(sample, data[:, 0] ** 3 + data.prod(axis=1)))
    spread = np.std([fit.weights for fit in fits], axis=0)
    assert np.mean([fit.errors for fit in fits], axis=0) == pytest.approx(spread, rel=0.12)
