"""Exact weights equal those of listing every input."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier, LGBMRegressor, early_stopping
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from xgboost import XGBClassifier, XGBRegressor

import limette
from tests.exact import enumeration
from tests.exact.enumeration import EDGES, log_odds, small_frame, weights_of
from tests.sets.toys import assert_same

TRUTHS = {"values": enumeration.by_values, "bins": enumeration.by_bins}
QUIET = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
# Each with whether it takes missing values, and what is explained.
MODELS = {
    "xgboost": (XGBRegressor(n_estimators=30, max_depth=4), True, "value"),
    "xgboost classes": (XGBClassifier(n_estimators=30, max_depth=4), True, "log-odds"),
    "lightgbm": (LGBMRegressor(n_estimators=30, min_child_samples=3, verbose=-1), True, "value"),
    "lightgbm classes": (LGBMClassifier(n_estimators=30, verbose=-1), True, "log-odds"),
    "catboost": (CatBoostRegressor(iterations=30, **QUIET), True, "value"),
    "catboost classes": (CatBoostClassifier(iterations=30, depth=9, **QUIET), True, "log-odds"),
    "tree": (tree.DecisionTreeRegressor(random_state=0), True, "value"),
    "forest": (ensemble.RandomForestClassifier(10, random_state=0), True, "probability"),
    "extra trees": (ensemble.ExtraTreesRegressor(5, random_state=0), False, "value"),
    "boosting": (ensemble.GradientBoostingClassifier(n_estimators=20), False, "log-odds"),
    "histograms": (ensemble.HistGradientBoostingRegressor(max_iter=20), True, "value"),
    "ridge": (linear_model.Ridge(), False, "value"),
    "logistic": (linear_model.LogisticRegression(), False, "log-odds"),
    "linear svm": (svm.LinearSVC(), False, "score"),
}


@cache
def fitted(name):
    """The model, its data, the function that is explained, and the options that explain it."""
    model, missing, unit = MODELS[name]
    data, label = small_frame(missing=missing)
    model.fit(data, label if unit == "value" else label > 0)
    function = {
        "value": model.predict,
        "log-odds": log_odds(model),
        "probability": lambda table: model.predict_proba(table)[:, 1],
        "score": lambda table: model.decision_function(table),
    }[unit]
    options = {} if unit == "value" else {"target": True}
    return model, data, function, options | ({"link": "logit"} if unit == "log-odds" else {})


def explainer_for(model, data, neighborhood="values", **options):
    edges = {column: own for column, own in EDGES.items() if column in data}
    grouped = {column for own in options.get("groups", {}).values() for column in own}
    edges = {column: own for column, own in edges.items() if column not in grouped}
    codes = [column for column in ("flag", "code") if column in data]
    return limette.TabularExplainer(
        model, data, neighborhood=neighborhood, bins=edges, categorical=codes, exact=True, **options
    )


def assert_is(explanation, truth, within=2e-5):
    """Boosters answer in single precision."""
    assert explanation.exact
    assert all(a.low == a.weight == a.high and a.stderr == 0 for a in explanation.attributions)
    assert weights_of(explanation) == pytest.approx(truth.weights, abs=within)
    assert explanation.intercept == pytest.approx(truth.intercept, abs=2 * within)
    if not np.isnan(truth.fidelity):
        reach = 4 * explanation.fidelity_stderr + 1e-4
        assert explanation.fidelity == pytest.approx(truth.fidelity, abs=reach)


@pytest.mark.parametrize("neighborhood", TRUTHS)
@pytest.mark.parametrize("name", MODELS)
def test_every_kind_of_model(name, neighborhood):
    model, data, function, options = fitted(name)
    explainer = explainer_for(model, data, neighborhood)
    many = explainer.explain_many(data[:60], **options)
    for position in (0, int(data.age.isna().argmax()), 59):
        row = data[position : position + 1]
        truth = TRUTHS[neighborhood](function, data, row)
        assert_is(explainer.explain(row, **options), truth)
        assert_is(many[position], truth)
    assert many[0].unit == MODELS[name][2]


@pytest.mark.parametrize("neighborhood", TRUTHS)
@pytest.mark.parametrize("width", [0.2, 0.6, 50])
def test_any_kernel_width(width, neighborhood):
    model, data, function, _ = fitted("lightgbm")
    many = explainer_for(model, data, neighborhood, kernel_width=width).explain_many(data[:30])
    assert_is(many[3], TRUTHS[neighborhood](function, data, data[3:4], width), 1e-8)


@pytest.mark.parametrize("rows", [1, 30])
def test_the_narrowest_kernel_gives_what_each_feature_alone_changes(rows):
    model, data, function, _ = fitted("tree")
    found = explainer_for(model, data, kernel_width=0.06).explain_many(data[:rows])[0]
    names, masks, means = enumeration.mask_means(function, data, data[:1])
    alone = {
        names[m.argmin()]: means[-1] - mean
        for m, mean in zip(masks, means, strict=True)
        if m.sum() == 3
    }
    assert weights_of(found) == pytest.approx(alone, abs=1e-9)
    assert found.fidelity == 1


def test_a_row_whose_values_the_data_lacks():
    model, data, function, _ = fitted("lightgbm")
    row = pd.DataFrame({"size": [1.7], "age": [-5.0], "flag": [1.0], "code": [7.0]})
    found = explainer_for(model, data).explain(row)
    assert_is(found, enumeration.by_values(function, data, row), 1e-9)
    assert "unseen" in found.warnings[0]


def test_an_unseen_bin_is_the_limit_of_a_rare_one():
    data, _ = small_frame()
    model = linear_model.LinearRegression().fit(data, 3 * data.code + data.flag)
    found = explainer_for(model, data, "bins").explain([1.0, 30.0, 1.0, 7.0])
    assert weights_of(found)["code"] == pytest.approx(3 * (7 - data.code.mean()))


@pytest.mark.parametrize("neighborhood", TRUTHS)
@pytest.mark.parametrize("name", ["xgboost", "forest", "ridge"])
def test_groups(name, neighborhood):
    model, data, function, options = fitted(name)
    groups = {"build": ["size", "age"]}
    many = explainer_for(model, data, neighborhood, groups=groups).explain_many(
        data[:30], **options
    )
    assert_is(many[2], TRUTHS[neighborhood](function, data, data[2:3], groups=groups))


@pytest.mark.parametrize("neighborhood", TRUTHS)
@pytest.mark.parametrize("selection", ["highest_weights", "forward", "lasso_path"])
def test_a_selection_is_fitted_again_alone(selection, neighborhood):
    model, data, function, _ = fitted("lightgbm")
    explainer, row = explainer_for(model, data, neighborhood), data[5:6]
    found = explainer.explain(row, selection=selection, num_features=2)
    sampled = limette.TabularExplainer(
        model,
        data,
        neighborhood=neighborhood,
        bins=EDGES,
        categorical=["flag", "code"],
        exact=False,
    ).explain(row, selection=selection, num_features=2)
    assert list(weights_of(found)) == list(weights_of(sampled))
    assert_is(found, TRUTHS[neighborhood](function, data, row, kept=list(weights_of(found))), 1e-9)
    assert found.rest == 0


@pytest.mark.parametrize("neighborhood", TRUTHS)
@pytest.mark.parametrize("target", [False, True])
def test_pairs(neighborhood, target):
    model, data, function, _ = fitted("forest")
    found = explainer_for(model, data, neighborhood).explain(
        data[:1], interactions=2, target=target
    )
    pairs = [tuple(name.split(" & ")) for name in weights_of(found) if " & " in name]
    assert len(pairs) == 2
    signed = function if target else lambda table: 1 - function(table)
    assert_is(found, TRUTHS[neighborhood](signed, data, data[:1], pairs=pairs), 1e-9)


def test_only_pairs_that_the_model_has_are_found():
    data = np.random.default_rng(0).integers(0, 2, (600, 6)) * 1.0
    label = 3 * data[:, 1] * data[:, 4] + data[:, 0]
    model = tree.DecisionTreeRegressor().fit(data, label)
    found = limette.TabularExplainer(model, data).explain(np.ones(6), interactions=5)
    assert [a.name for a in found.attributions if len(a.features) == 2] == ["x1 & x4"]
    assert found.fidelity == 1
    linear = linear_model.LinearRegression().fit(data, label)
    found = limette.TabularExplainer(linear, data).explain(np.ones(6), interactions=5)
    assert all(len(a.features) == 1 for a in found.attributions)


@pytest.mark.parametrize("name", ["xgboost classes", "catboost", "forest", "logistic"])
def test_shapley_values(name):
    model, data, function, options = fitted(name)
    explainer = explainer_for(model, data, kernel="shapley")
    many = explainer.explain_many(data[:30], **options)
    truth = enumeration.shapley(function, data, data[4:5])
    for found in (many[4], explainer.explain(data[4:5], **options)):
        assert_is(found, truth)
        assert found.local_prediction == pytest.approx(found.prediction, abs=1e-6)
        assert found.intercept == many[0].intercept


def test_shapley_fidelity_and_selection_are_those_of_trying_every_mask():
    model, data, _, _ = fitted("tree")
    one = data[7:8]
    for options in ({}, {"selection": "forward", "num_features": 2}):
        exact, tried = (
            limette.TabularExplainer(model, one, kernel="shapley", exact=exact).explain(
                [4.0, 60.0, 1.0, 1.0], **options
            )
            for exact in (True, False)
        )
        assert weights_of(exact) == pytest.approx(weights_of(tried))
        assert exact.fidelity == pytest.approx(tried.fidelity)


def with_words(missing=True):
    data, label = small_frame(missing=missing)
    return data.assign(code=data.code.map({0: "oak", 1: "elm", 2: "ash"})), label


def pipeline(last):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), preprocessing.StandardScaler())
    steps = make_column_transformer(
        (preprocessing.OneHotEncoder(), ["code"]),
        (numbers, ["age", "size"]),
        (preprocessing.OrdinalEncoder(), ["flag"]),
    )
    return make_pipeline(steps, last)


@pytest.mark.parametrize("neighborhood", TRUTHS)
@pytest.mark.parametrize(
    "last", [linear_model.Ridge(), ensemble.RandomForestRegressor(5, random_state=0)]
)
def test_a_pipeline_is_explained_by_the_users_own_columns(last, neighborhood):
    data, label = with_words()
    model, gap = pipeline(last).fit(data, label), int(data.age.isna().argmax())
    many = explainer_for(model, data, neighborhood).explain_many(data[:40])
    for at in (0, gap):
        assert_is(many[at], TRUTHS[neighborhood](model.predict, data, data[at : at + 1]), 1e-9)


def test_a_step_that_mixes_columns_is_exact_once_they_are_grouped():
    data, label = small_frame()
    steps = make_column_transformer((PCA(), ["size", "age"]), remainder="passthrough")
    model = make_pipeline(steps, tree.DecisionTreeRegressor(max_depth=6)).fit(data, label)
    with pytest.raises(limette.LimetteError, match=r"PCA mixes 'size' and 'age'.*groups"):
        explainer_for(model, data).explain(data[:1])
    groups = {"build": ["size", "age"]}
    found = explainer_for(model, data, groups=groups).explain(data[:1])
    assert_is(found, enumeration.by_values(model.predict, data, data[:1], groups=groups), 1e-9)


@pytest.mark.parametrize("neighborhood", TRUTHS)
@pytest.mark.parametrize(
    "model",
    [
        XGBRegressor(n_estimators=20, enable_categorical=True, max_cat_to_onehot=1),
        LGBMRegressor(n_estimators=20, min_data_per_group=5, verbose=-1),
        ensemble.HistGradientBoostingRegressor(max_iter=20, categorical_features="from_dtype"),
        CatBoostRegressor(iterations=20, cat_features=["code"], **QUIET),
    ],
    ids=lambda model: type(model).__name__,
)
def test_native_categories(model, neighborhood):
    data, label = with_words()
    data = data.astype({"code": "category"})
    model.fit(data, label)
    many = explainer_for(model, data, neighborhood).explain_many(data[:30])
    assert_is(many[1], TRUTHS[neighborhood](model.predict, data, data[1:2]))


def test_early_stopping():
    data, label = small_frame()
    held_out = [small_frame(seed=1)]
    for model in (
        XGBRegressor(learning_rate=0.9, early_stopping_rounds=8).fit(
            data, label, eval_set=held_out, verbose=False
        ),
        LGBMRegressor(learning_rate=0.9, verbose=-1).fit(
            data, label, eval_set=held_out, callbacks=[early_stopping(8, verbose=False)]
        ),
    ):
        found = explainer_for(model, data).explain(data[:1])
        assert_is(found, enumeration.by_values(model.predict, data, data[:1]))


def test_each_of_many_classes_and_outputs():
    data, label = small_frame()
    forest = ensemble.RandomForestClassifier(8, random_state=0)
    forest.fit(data, np.digitize(label, [-0.5, 0.5]))
    explainer = explainer_for(forest, data)
    many = explainer.explain_many(data[:90])
    assert [each.target for each in many] == forest.predict(data[:90]).tolist()
    assert_same(many[:6], [explainer.explain(data[i : i + 1]) for i in range(6)])
    for target in range(3):
        truth = enumeration.by_values(
            lambda t, c=target: forest.predict_proba(t)[:, c], data, data[:1]
        )
        assert_is(explainer.explain(data[:1]).for_target(target), truth, 1e-9)
    both = linear_model.LinearRegression().fit(data, np.column_stack([label, data.age]))
    found = weights_of(explainer_for(both, data).explain(data[:1], target=1))
    assert found["age"] == pytest.approx(data.age[0] - data.age.mean())


def test_a_constant_column_is_left_out_unless_the_row_differs_in_it():
    data, label = small_frame()
    model = tree.DecisionTreeRegressor(max_depth=5).fit(data, label)
    fixed = data[data.flag == 0]
    rows = pd.concat([fixed[:1], data[data.flag == 1][:1]])
    same, other = explainer_for(model, fixed).explain_many(rows)
    truth = enumeration.by_values(model.predict, fixed, rows[:1], kept=["size", "age", "code"])
    assert weights_of(same) == pytest.approx(truth.weights | {"flag": 0})
    assert_is(other, enumeration.by_values(model.predict, fixed, rows[1:]), 1e-9)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 10_000),
    columns=st.integers(1, 6),
    depth=st.integers(1, 14),
    width=st.sampled_from([None, 0.4, 3.0]),
)
def test_any_forest_on_any_table(seed, columns, depth, width):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.integers(0, 3, (80, columns)) * 1.0).add_prefix("c")
    model = ensemble.ExtraTreesRegressor(3, max_depth=depth, random_state=seed)
    model.fit(data, rng.normal(size=80))
    explainer = limette.TabularExplainer(model, data, kernel_width=width)
    truth = enumeration.by_values(model.predict, data, data[:1], width)
    assert_is(explainer.explain(data[:1]), truth, 1e-9)
    assert_is(explainer.explain_many(data[:40])[0], truth, 1e-9)


@pytest.mark.parametrize("neighborhood", TRUTHS)
def test_wide_and_deep_trees_agree_with_a_long_run(neighborhood):
    rng = np.random.default_rng(0)
    data = (rng.random((900, 90)) < 0.02) * 1.0
    data[:, :3] = rng.normal(size=(900, 3))
    label = data[:, 3:] @ rng.normal(size=87) * 5 + data[:, 0] * data[:, 1]
    model = tree.DecisionTreeRegressor(random_state=0).fit(data, label)
    assert model.get_depth() > 45
    exact = limette.TabularExplainer(model, data, neighborhood=neighborhood)
    many = exact.explain_many(data[:30], num_features=None)
    assert_same(many[:2], [exact.explain(row, num_features=None) for row in data[:2]])
    sampled = limette.TabularExplainer(model, data, neighborhood=neighborhood, exact=False).explain(
        data[0], num_samples=30_000, num_features=None
    )
    truth = weights_of(many[0])
    assert np.mean([a.low <= truth[a.name] <= a.high for a in sampled.attributions]) > 0.85


@pytest.mark.parametrize("selection", ["forward", "lasso_path"])
def test_a_selection_wastes_no_place_on_a_constant_column(selection):
    data = np.random.default_rng(0).integers(0, 2, (400, 5)) * 1.0
    data[:, 4] = 7
    model = tree.DecisionTreeRegressor().fit(data, data[:, :3].prod(axis=1) + 0.01 * data[:, 3])
    explainer = limette.TabularExplainer(model, data)
    for row in np.unique(data, axis=0):
        assert "x4" not in weights_of(explainer.explain(row, selection=selection, num_features=4))
