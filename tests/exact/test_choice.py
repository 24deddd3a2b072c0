"""When weights are exact, when they are sampled, and what an exact result can do."""

import copy
import dataclasses
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from scipy import sparse
from sklearn import ensemble, linear_model, neighbors, tree
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier, XGBRegressor

import limette
from limette.exact import reading
from tests.exact import enumeration
from tests.exact.enumeration import small_frame, weights_of
from tests.sets.toys import assert_same

DATA, LABEL = small_frame()
ROW = DATA[:1]


def forest():
    return ensemble.RandomForestClassifier(8, random_state=0).fit(DATA, LABEL > 0)


def booster():
    return XGBClassifier(n_estimators=20, max_depth=3).fit(DATA, LABEL > 0)


@pytest.fixture
def sent(monkeypatch):
    """The sizes of the batches that forests are asked for probabilities of."""
    sizes, original = [], ensemble.RandomForestClassifier.predict_proba

    def predict_proba(self, table):
        sizes.append(len(table))
        return original(self, table)

    monkeypatch.setattr(ensemble.RandomForestClassifier, "predict_proba", predict_proba)
    return sizes


def test_the_model_is_checked_once_and_then_sent_only_the_rows(sent):
    explainer = limette.TabularExplainer(forest(), DATA)
    assert not sent
    first = explainer.explain(ROW)
    assert sent == [384, 1, 1]  # A forest's `predict` asks for them too.
    sent.clear()
    assert explainer.explain(ROW) == first
    assert sent == [1]
    assert (first.exact, first.converged, first.model_calls) == (True, True, 1)
    assert explainer.explain_many(DATA[:50]).model_calls == 50


def test_batch_size_holds(sent):
    limette.TabularExplainer(forest(), DATA, batch_size=40).explain_many(DATA[:100])
    assert max(sent) == 40


def test_a_bound_method_is_read_and_a_function_is_not():
    model = forest()
    assert limette.TabularExplainer(model.predict_proba, DATA).explain(ROW).exact
    assert not limette.TabularExplainer(lambda t: model.predict_proba(t), DATA).explain(ROW).exact


def test_exact_false_samples_the_same_weights():
    model = forest()
    truth = weights_of(limette.TabularExplainer(model, DATA).explain(ROW))
    sampled = limette.TabularExplainer(model, DATA, exact=False).explain(ROW)
    assert not sampled.exact
    assert all(0 < abs(a.weight - truth[a.name]) < 4 * a.stderr for a in sampled.attributions)


@pytest.mark.parametrize(
    ("make", "explainer_options", "options", "why"),
    [
        (lambda: lambda table: table.age, {}, {}, "a function"),
        (lambda: neighbors.KNeighborsRegressor().fit(DATA, LABEL), {}, {}, "KNeighborsRegressor"),
        (booster, {}, {}, 'try link="logit"'),
        (forest, {}, {"link": "logit"}, 'try link="identity"'),
        (forest, {"neighborhood": "slopes"}, {}, "slopes"),
        (
            lambda: XGBClassifier(n_estimators=3).fit(DATA, np.digitize(LABEL, [-1, 0])),
            {},
            {"link": "logit"},
            "3 classes",
        ),
    ],
)
def test_exact_true_says_why_not_and_the_default_samples(make, explainer_options, options, why):
    model = make()
    for method in ("explain", "explain_many"):
        with pytest.raises(limette.LimetteError, match=f"exact=True.*{why}"):
            getattr(limette.TabularExplainer(model, DATA, exact=True, **explainer_options), method)(
                ROW, **options
            )
    found = limette.TabularExplainer(model, DATA, **explainer_options).explain(ROW, **options)
    assert not found.exact


def test_sparse_data_is_sampled():
    data = sparse.csr_array(DATA.to_numpy())
    model = linear_model.Ridge().fit(data, LABEL)
    assert not limette.TabularExplainer(model, data).explain(data[[0]]).exact
    with pytest.raises(limette.LimetteError, match="sparse"):
        limette.TabularExplainer(model, data, exact=True)


def test_a_deep_forest_is_sampled_by_a_count_unless_exact_is_forced():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(30_000, 2))
    model = ensemble.ExtraTreesRegressor(2, random_state=0).fit(
        data, data[:, 0] + rng.random(30_000)
    )
    sampled = limette.TabularExplainer(model, data[:200]).explain(data[0])
    exact = limette.TabularExplainer(model, data[:200], exact=True).explain(data[0])
    assert (sampled.exact, exact.exact) == (False, True)
    explainer = limette.TabularExplainer(model, data[:200])
    assert all(each.exact for each in explainer.explain_many(data[:50]))
    assert explainer.explain(data[0]) == sampled
    assert all(
        abs(a.weight - weights_of(exact)[a.name]) < 4 * a.stderr for a in sampled.attributions
    )


@pytest.mark.parametrize(
    "model", [tree.DecisionTreeRegressor(max_depth=4), linear_model.LinearRegression()]
)
def test_a_refitted_model_is_read_again(model):
    explainer = limette.TabularExplainer(model.fit(DATA, LABEL), DATA)
    before = explainer.explain(ROW)
    # The row's own prediction stays as it was.
    model.fit(DATA, before.prediction + 5 * (DATA.flag - DATA.flag[0]))
    after = explainer.explain(ROW)
    assert after.exact
    assert weights_of(after)["flag"] == pytest.approx(5 * (DATA.flag[0] - DATA.flag.mean()))
    assert before.for_target(before.target) == before
    assert len(np.unique(before.samples.outputs)) > 2


def test_a_change_in_place_is_noticed_at_the_row():
    model = tree.DecisionTreeRegressor(max_depth=4).fit(DATA, LABEL)
    explainer = limette.TabularExplainer(model, DATA)
    before = weights_of(explainer.explain(ROW))
    model.tree_.value[:] *= 2
    after = explainer.explain(ROW)
    assert after.exact
    assert weights_of(after) == pytest.approx({name: 2 * own for name, own in before.items()})


def misread(monkeypatch, change):
    def read(*arguments):
        structure = original(*arguments)
        return dataclasses.replace(structure, encode=lambda table: change(structure.encode(table)))

    original = reading.read
    monkeypatch.setattr(reading, "read", read)


def test_what_is_misread_for_a_rare_level_is_not_used(monkeypatch):
    data = DATA.copy()
    data.loc[5, "code"] = 9.0
    model = linear_model.Ridge().fit(data, LABEL)
    misread(monkeypatch, lambda inputs: np.where(inputs == 9, 0, inputs))
    assert not limette.TabularExplainer(model, data).explain(ROW).exact
    with pytest.raises(limette.LimetteError, match="model's own outputs"):
        limette.TabularExplainer(model, data, exact=True).explain(ROW)


def test_a_row_that_is_misread_is_sampled(monkeypatch):
    model, rows = linear_model.Ridge().fit(DATA, LABEL), DATA[:30].copy()
    rows.loc[7, "age"] = 99.0
    misread(monkeypatch, lambda inputs: np.where(inputs == 99, 0, inputs))
    many = limette.TabularExplainer(model, DATA).explain_many(rows)
    assert [i for i, each in enumerate(many) if not each.exact] == [7]
    assert weights_of(many[7])["age"] == pytest.approx(
        model.coef_[1] * (99 - DATA.age.mean()), 1e-3
    )
    assert "The weights of 29 rows are exact" in many.to_html()


def steep():
    model = linear_model.LogisticRegression().fit(DATA, LABEL > 0)
    model.coef_, model.intercept_ = np.array([[10.0, 0, 4, 0]]), np.array([-14.0])
    return model


def test_where_log_odds_are_clipped_they_are_sampled_as_before():
    model, row = steep(), DATA[DATA["size"] == 4][:1]
    found = limette.TabularExplainer(model, DATA).explain(row, link="logit")
    before = limette.TabularExplainer(model, DATA, exact=False).explain(row, link="logit")
    assert found.attributions == before.attributions
    assert 'try link="auto"' in found.warnings[0]


@pytest.mark.parametrize("options", [{"neighborhood": "bins"}, {"kernel_width": 0.25}])
def test_clipping_counts_where_a_weight_rests_on_it_however_rare_that_is(options):
    data = (np.random.default_rng(0).random((2000, 3)) < [0.002, 0.5, 0.5]) * 1.0
    model = linear_model.LogisticRegression().fit(data, data[:, 1])
    model.coef_, model.intercept_ = np.array([[-30.0, 1, 0]]), np.zeros(1)
    row = [0.0, 1, 1] if "neighborhood" in options else [1.0, 1, 1]
    assert not limette.TabularExplainer(model, data, **options).explain(row, link="logit").exact


def test_a_model_that_rounds_its_sum_away_is_sampled():
    model = XGBRegressor(n_estimators=30).fit(DATA, LABEL + 1e7)
    assert not limette.TabularExplainer(model, DATA).explain(ROW).exact


def test_a_column_far_from_zero_costs_no_digits():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(500, 4)) * [1, 1, 1, 1000] + [0, 0, 0, 1.7e15]
    model = linear_model.LinearRegression().fit(data, data[:, 0])
    model.coef_, model.intercept_ = np.array([0.03, 0.05, 0.04, 1e-9]), -1.7e6
    found = limette.TabularExplainer(model, data).explain([1, 1, 1, 1.7e15], num_features=3)
    assert found.exact
    expected = model.coef_[:3] * (1 - data[:, :3].mean(axis=0))
    assert [a.weight for a in found.attributions] == pytest.approx(sorted(expected)[::-1], 1e-9)


def test_many_classes_count_towards_the_size():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(3000, 2))
    model = tree.DecisionTreeClassifier().fit(data, rng.integers(0, 200, 3000))
    assert not limette.TabularExplainer(model, data).explain(data[0], num_samples=64).exact


def test_forced_or_chosen_log_odds_are_never_clipped():
    model, row = steep(), DATA[DATA["size"] == 4][:1]
    forced = limette.TabularExplainer(model, DATA, exact=True).explain(row, link="logit")
    chosen = limette.TabularExplainer(model, DATA).explain(row, link="auto")
    for found in (forced, chosen):
        assert weights_of(found)["size"] == pytest.approx(10 * (4 - DATA["size"].mean()))
    assert "which sampling would clip" in forced.warnings[0]
    assert not chosen.warnings


@pytest.mark.parametrize("model", [linear_model.Ridge(), XGBRegressor(n_estimators=20)])
def test_a_sigmoid_of_the_explainers_own_is_exact_in_log_odds(model):
    model.fit(DATA, LABEL)
    found = limette.TabularExplainer(model, DATA, activation="sigmoid").explain(
        ROW, link="auto", target=1
    )
    plain = limette.TabularExplainer(model, DATA).explain(ROW)
    assert (found.exact, found.unit) == (True, "log-odds")
    assert weights_of(found) == pytest.approx(weights_of(plain))


def test_one_extreme_value_is_named():
    data = np.random.default_rng(0).normal(size=(5000, 3))
    model = linear_model.LinearRegression().fit(data, data.sum(axis=1))
    data[17, 0] = 20_000
    for neighborhood in ("values", "bins"):
        found = limette.TabularExplainer(model, data, neighborhood=neighborhood).explain([2, 1, 1])
        assert found.exact
        assert "x0 = 20000" in found.warnings[0]
    found = limette.TabularExplainer(model, data).explain([2, 1, 1])
    assert weights_of(found)["x0"] == pytest.approx(2 - data[:, 0].mean())


@pytest.mark.parametrize("neighborhood", ["values", "bins"])
@pytest.mark.parametrize("model", [tree.DecisionTreeRegressor(), linear_model.Lasso(100)])
def test_a_constant_model(model, neighborhood):
    model.fit(DATA, np.full(len(DATA), 3.0))
    explainer = limette.TabularExplainer(model, DATA, neighborhood=neighborhood)
    for found in (explainer.explain(ROW), explainer.explain_many(DATA[:30])[0]):
        assert (found.exact, found.fidelity, found.intercept) == (True, None, pytest.approx(3))
        assert set(weights_of(found).values()) == {0}
        assert "never changed" in found.warnings[0]


@pytest.mark.parametrize("options", [{}, {"neighborhood": "bins"}, {"kernel": "shapley"}])
def test_samples_are_those_that_sampling_would_have(options, sent):
    model = forest()
    found = limette.TabularExplainer(model, DATA, **options).explain(ROW, num_samples=600, seed=3)
    sampled = limette.TabularExplainer(model, DATA, exact=False, **options).explain(
        ROW, num_samples=600, seed=3
    )
    sent.clear()
    assert isinstance(found.samples, limette.explanation.result.Samples)
    assert found.samples.outputs.shape == (600, 2)
    assert found.samples.weights.sum() == pytest.approx(1)
    assert (found.samples.masks[:300] == sampled.samples.masks[:300]).all()
    assert found.samples.outputs[:300] == pytest.approx(sampled.samples.outputs[:300])
    assert not sent


def test_the_other_class_is_the_mirror_image():
    found = limette.TabularExplainer(forest(), DATA).explain(ROW, target=True)
    other = found.for_target(False)
    assert weights_of(other) == {name: -weight for name, weight in weights_of(found).items()}
    assert other.intercept == pytest.approx(1 - found.intercept)
    assert other.samples is found.samples


@pytest.mark.parametrize("make", [forest, booster])
def test_a_pickled_result_is_whole_and_holds_nothing_of_the_data(make):
    data = DATA.assign(size=DATA["size"].where(DATA.index != 9, 123.456))
    found = limette.TabularExplainer(make(), data).explain(ROW, target=True)
    stored = pickle.dumps(found)
    assert np.float64(123.456).tobytes() not in stored
    for again in (pickle.loads(stored), copy.deepcopy(found)):
        assert again == found
        assert again.for_target(False) == found.for_target(False)
        assert (again.samples.outputs == found.samples.outputs).all()


def test_every_view_says_so(tmp_path):
    explainer = limette.TabularExplainer(forest(), DATA)
    found, many = explainer.explain(ROW), explainer.explain_many(DATA[:5])
    found.save(tmp_path / "one.json")
    many.save(tmp_path / "all.jsonl")
    assert limette.load(tmp_path / "one.json") == found
    assert limette.load(tmp_path / "one.json").exact
    assert limette.load(tmp_path / "all.jsonl") == many
    assert found.to_dict()["exact"] is True
    for shown in (str(found), found.to_html(), many.to_html()):
        assert "no sampling error" in " ".join(shown.split())
        assert "±" not in shown
    for figure in (found.plot(), many.plot()):
        assert any("exact" in text.get_text() for text in figure.findobj(Text))


@pytest.mark.parametrize("executor", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_executors_and_checkpoints(executor, tmp_path):
    explainer = limette.TabularExplainer(booster(), DATA)
    expected = explainer.explain_many(DATA[:80], link="logit")
    with executor(2) as pool:
        found = explainer.explain_many(
            DATA[:80], link="logit", executor=pool, checkpoint=tmp_path / "run"
        )
    assert all(each.exact for each in found)
    assert_same(found, expected)
    assert explainer.explain_many(DATA[:80], link="logit", checkpoint=tmp_path / "run") == found


def test_a_row_that_the_model_refuses_costs_only_itself():
    model, rows = linear_model.Ridge().fit(DATA, LABEL), DATA[:50].copy()
    rows.loc[[20, 41], "age"] = np.nan
    explainer = limette.TabularExplainer(model, DATA)
    many = explainer.explain_many(rows, on_error="skip")
    assert list(many.skipped) == [20, 41]
    assert len(many) == sum(each.exact for each in many) == 48
    with pytest.raises(ValueError, match="NaN") as caught:
        explainer.explain_many(rows)
    assert caught.value.finished.indices == tuple(range(20))


@pytest.mark.parametrize("width", [None, 0.5])
def test_fidelity_among_many_features_is_as_sure_as_it_says(width):
    rng = np.random.default_rng(0)
    data = rng.integers(0, 2, (500, 9)) * 1.0
    label = data[:, :4].prod(axis=1) * 4 + data[:, 4] * data[:, 5] + data[:, 6:].sum(axis=1) / 3
    model = ensemble.ExtraTreesRegressor(5, max_depth=7, random_state=0).fit(data, label)
    many = limette.TabularExplainer(model, data, kernel_width=width).explain_many(data[:30])[:6]
    frame = pd.DataFrame(data)
    for row, found in enumerate(many):
        truth = enumeration.by_values(
            lambda t: model.predict(t.to_numpy()), frame, frame[row : row + 1], width
        )
        assert 0 < found.fidelity_stderr < 0.06
        assert abs(found.fidelity - truth.fidelity) < 3.5 * found.fidelity_stderr


@pytest.mark.parametrize("threshold", [0.2, 0.5001, "auto"])
def test_the_decision_is_the_models_own(threshold):
    coin = tree.DecisionTreeClassifier().fit([[0], [0], [1], [2]], [0, 1, 0, 1])
    model = FixedThresholdClassifier(FrozenEstimator(coin), threshold=threshold)
    rows = np.array([[1], [0], [2], [0]])
    explainer = limette.TabularExplainer(model.fit(rows, [0, 1, 1, 0]), rows)
    found = [explainer.explain(row) for row in rows]
    assert all(each.exact for each in found)
    assert [each.predicted_labels[0] for each in found] == model.predict(rows).tolist()


def test_a_very_wide_encoding_is_read_only_for_many_rows():
    data = np.arange(1500.0)[:, None]
    model = make_pipeline(OneHotEncoder(sparse_output=False), linear_model.SGDRegressor(tol=1))
    explainer = limette.TabularExplainer(model.fit(data, np.sin(data[:, 0])), data)
    assert not explainer.explain(data[0], num_samples=64).exact
    assert all(each.exact for each in explainer.explain_many(data[:50]))
