"""A table with few possible rows sends each to a steady model once."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import limette
from limette.engine import copies
from tests.engine.subjects import additive, build, by_feature, tangled
from tests.engine.test_random_models import is_called_random, noisy

every_table = pytest.mark.parametrize("kind", ["values", "bins", "slopes"])


def without_copying(monkeypatch, explain):
    with monkeypatch.context() as patch:
        patch.setattr(copies, "pay", lambda *_: False)
        return explain()


def assert_same_but_cheaper(result, plain):
    assert result.model_calls < plain.model_calls / 2
    assert by_feature(result) == pytest.approx(by_feature(plain), abs=1e-12)
    assert result.samples.outputs[:-8] == pytest.approx(plain.samples.outputs[:-8], abs=1e-12)
    assert np.array_equal(result.samples.weights, plain.samples.weights)


@every_table
@pytest.mark.parametrize("options", [{}, {"num_samples": 3000}, {"tolerance": 0.003}])
def test_five_flags_cost_their_32_rows_and_the_checks(kind, options, monkeypatch):
    explainer, row, model = build(kind, tangled, 5)
    result = explainer.explain(row, **options)
    assert len(model.sent) == result.model_calls == 1 + 32 + 16
    plain = without_copying(monkeypatch, lambda: explainer.explain(row, **options))
    assert_same_but_cheaper(result, plain)


def mixed_frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "size": rng.choice([1.0, 2.0, 4.0, np.nan], 1000),
            "shop": rng.choice(["a", "b", "rare"], 1000, p=[0.5, 0.495, 0.005]),
            "x": rng.integers(0, 2, 1000),
            "y": rng.integers(0, 2, 1000),
        }
    )


def of_frame(rows):
    shop = rows["shop"].map({"a": 1, "b": 2, "rare": 5}).fillna(9).to_numpy(float)
    return np.sin(rows["size"].fillna(7).to_numpy() * shop + rows["x"]) + 0.3 * rows["y"] * shop


@pytest.mark.parametrize("neighborhood", ["values", "bins"])
@pytest.mark.parametrize("groups", [None, {"place": ["x", "y"]}])
@pytest.mark.parametrize(
    "own", [{}, {"size": 2.1}, {"size": np.nan}, {"shop": "rare"}, {"shop": "new"}, {"x": 3}]
)
def test_only_equal_rows_share_an_answer(neighborhood, groups, own, monkeypatch):
    data = mixed_frame()
    explainer = limette.TabularExplainer(of_frame, data, neighborhood=neighborhood, groups=groups)
    row = data.iloc[:1].assign(**own)
    plain = without_copying(monkeypatch, lambda: explainer.explain(row))
    assert_same_but_cheaper(explainer.explain(row), plain)


def test_a_sparse_row_with_few_entries(monkeypatch):
    data = sparse.csr_array(np.random.default_rng(0).integers(0, 3, (200, 4)).astype(float))
    explainer = limette.TabularExplainer(lambda rows: np.sin(rows @ np.arange(1.0, 5)), data)
    row = sparse.csr_array([[1.0, 0, 2, 1.5]])
    plain = without_copying(monkeypatch, lambda: explainer.explain(row))
    assert_same_but_cheaper(explainer.explain(row), plain)


def test_shifted_numbers_are_never_copies():
    data = np.random.default_rng(0).integers(0, 12, (500, 2)).astype(float)
    explainer = limette.TabularExplainer(additive, data, neighborhood="slopes")
    assert explainer.explain(data[0], num_samples=600).model_calls == 600


@pytest.mark.parametrize("neighborhood", ["values", "bins"])
def test_items_equal_explain_and_count_what_was_sent(neighborhood):
    data, sent = mixed_frame(), []

    def model(rows):
        sent.append(len(rows))
        return of_frame(rows)

    explainer = limette.TabularExplainer(model, data, neighborhood=neighborhood)
    rows = pd.concat([data[:20], data[data["shop"] == "rare"], data[:2].assign(size=2.1)])
    many = explainer.explain_many(rows)
    assert many.model_calls == sum(sent)
    assert list(many) == [explainer.explain(rows.iloc[i : i + 1]) for i in range(len(rows))]


@pytest.mark.parametrize("spread", [0, 0.1])
def test_bins_still_share_their_samples(spread):
    explainer, row, model = build("bins", noisy(tangled, spread), 5)
    many = explainer.explain_many(np.tile(row, (20, 1)), num_samples=2000)
    assert len(model.sent) == many.model_calls < many[0].model_calls + 20 * (1 + 64 * bool(spread))


@every_table
@pytest.mark.parametrize("answers", [(0, 1), (0.1, 0.9)])
def test_a_loaded_coin_is_never_copied(kind, answers):
    rng = np.random.default_rng(0)

    def coin(masks):
        return np.where(rng.random(len(masks)) < 0.8 + 0.15 * masks[:, 0], *answers)

    explainer, row, _ = build(kind, coin, 5)
    results = [explainer.explain(row, num_samples=600) for _ in range(20)]
    assert [result.model_calls for result in results] == [600] * 20
    assert np.mean(list(map(is_called_random, results))) >= 0.5


@every_table
@pytest.mark.parametrize("column", range(5))
def test_noise_in_half_of_the_rows_is_never_copied(kind, column):
    rng = np.random.default_rng(0)

    def model(masks):
        return tangled(masks) + 0.01 * (1 - masks[:, column]) * rng.standard_normal(len(masks))

    explainer, row, reader = build(kind, model, 5)
    assert explainer.explain(row, num_samples=600).model_calls == len(reader.sent) == 600


@every_table
def test_a_steady_model_that_answers_in_labels_is_asked_a_little_more(kind):
    explainer, row, _ = build(kind, lambda masks: masks[:, 0] * masks[:, 1], 5)
    result = explainer.explain(row)
    assert (result.model_calls, is_called_random(result)) == (1 + 96 + 8, False)
