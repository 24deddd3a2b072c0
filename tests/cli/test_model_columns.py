"""The explained prediction is the model's own, on the row as it was typed in training."""

import joblib
import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMRegressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBRegressor

TRAIN = pd.DataFrame(
    {
        "floor area": np.tile([1.0, 2.5, 4.0, 7.0], 45),
        "size": pd.Categorical([30, 10, 20] * 60, categories=[30, 10, 20]),
        "code": pd.Categorical(["007", "NA", "12", "007", "12"] * 36, ["NA", "12", "007"]),
    }
)
PRICE = TRAIN["floor area"] + TRAIN["size"].astype(int) + 50 * TRAIN["code"].cat.codes


def pipeline():
    encoder = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
    )
    columns = make_column_transformer(
        (StandardScaler(), ["floor area"]),
        (OneHotEncoder(handle_unknown="ignore"), ["size"]),
        (encoder, ["code"]),
    )
    return make_pipeline(columns, LinearRegression())


MODELS = {
    "pipeline": pipeline,
    "xgboost": lambda: XGBRegressor(n_estimators=10, enable_categorical=True, n_jobs=1),
    "lightgbm": lambda: LGBMRegressor(n_estimators=10, verbose=-1, n_jobs=1),
    "boosting": lambda: HistGradientBoostingRegressor(max_iter=10),
}


@pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("way", [[], ["--no-exact"]], ids=["default", "sampled"])
def test_categories_are_the_models_own_even_where_the_file_has_only_some(run, make, way):
    model = make().fit(TRAIN, PRICE)
    rows = TRAIN.iloc[[1, 2, 5]]
    rows.to_csv("t.csv", index=False)
    for row, expected in enumerate(model.predict(rows)):
        flags = ["--table", "t.csv", "--row", row, "--num-samples", 32, *way]
        assert run.json("explain", run.give(model), *flags)["prediction"] == pytest.approx(expected)


def assert_predicts(run, name, predictions, *flags):
    for row, expected in enumerate(predictions[:4]):
        form = run.json(
            "explain", name, "--table", "t.csv", "--row", row, "--num-samples", 32, *flags
        )
        assert form["prediction"] == pytest.approx(expected)


def graded(levels, order):
    """An ordered category, an unordered one, and integers that could pass for their codes."""
    rng = np.random.default_rng(0)
    columns = {
        "grade": pd.Categorical(rng.choice(levels, 200), levels, ordered=True),
        "shop": rng.integers(3, size=200),
        "colour": pd.Categorical(rng.choice(["red", "blue"], 200), ["red", "blue"]),
        "open": rng.random(200) < 0.5,
    }
    rows = pd.DataFrame(columns)[order.split()]
    return rows, 5 * columns["grade"].codes + columns["shop"] + 2 * columns["colour"].codes


@pytest.mark.parametrize("levels", [[10, 20, 30], [3, 1, 2], [0, 1, 2], ["low", "mid", "high"]])
@pytest.mark.parametrize(
    ("order", "declared"),
    [
        ("grade shop", ["shop"]),
        ("shop grade", ["shop"]),
        ("open colour shop grade", ["shop", "colour"]),
        ("grade open shop colour", "auto"),
    ],
)
def test_lightgbm_gets_its_levels_in_the_columns_that_had_them(run, levels, order, declared):
    rows, price = graded(levels, order)
    model = MODELS["lightgbm"]().fit(rows, price, categorical_feature=declared)
    rows.to_csv("t.csv", index=False)
    assert_predicts(run, run.give(model), model.predict(rows))


def test_lightgbm_levels_that_fit_two_columns_equally_are_refused(run):
    rows, price = graded([2, 0, 1], "grade shop")
    model = MODELS["lightgbm"]().fit(rows, price, categorical_feature=["shop"])
    rows.to_csv("t.csv", index=False)
    assert "file.py:function" in run.refuses("explain", run.give(model), "--table", "t.csv")


@pytest.mark.parametrize("named", [True, False])
def test_a_saved_catboost_model_gets_its_columns(run, named):
    rows = TRAIN.astype({"size": int, "code": object})
    given = rows if named else rows.to_numpy()
    model = CatBoostClassifier(iterations=10, thread_count=1, verbose=0, allow_writing_files=False)
    joblib.dump(model.fit(given, PRICE > 80, cat_features=[1, 2]), "m.joblib")
    (rows.assign(price=PRICE).iloc[:, ::-1] if named else rows).to_csv("t.csv", index=False)
    expected = model.predict_proba(given)[:, 1]
    assert_predicts(run, "m.joblib", expected, "--trust", "--target", 1, "--as-text", "code")


def test_a_level_of_the_model_in_the_last_row_is_no_summary(run):
    rows = pd.DataFrame({"quality": ["Good", "Poor", "Average"], "rooms": [1, 2, 2]})
    model = make_pipeline(OneHotEncoder(), LinearRegression()).fit(rows, [3, 1, 2])
    rows.to_csv("t.csv", index=False)
    assert_predicts(run, run.give(model), [3, 1, 2])


def test_a_level_in_another_case_is_the_models_and_an_unknown_one_gets_a_note(run):
    model = run.give(pipeline().fit(TRAIN, PRICE))
    table = run.write("t.csv", "floor area,size,code\n1,10, na\n1,20,7\n")
    assert run.json("explain", model, "--table", table)["prediction"] == pytest.approx(11)
    assert "' na' is read as the model's 'NA'" in run.err
    assert "not trained on '7'" in run.err


def test_a_column_that_the_model_scales_must_be_numbers(run):
    model = run.give(pipeline().fit(TRAIN, PRICE))
    table = run.write("t.csv", "floor area,size,code\nbig,10,12\nsmall,20,12\n")
    assert "line 2, has 'big'" in run.refuses("explain", model, "--table", table)


def test_a_column_that_the_model_never_reads_needs_no_flag(run):
    train = TRAIN.assign(ticket=["1", "2", "A/5"] * 60)
    train.to_csv("t.csv", index=False)
    form = run.json("explain", run.give(pipeline().fit(train, PRICE)), "--table", "t.csv")
    assert form["prediction"] == pytest.approx(PRICE[0])


def test_a_model_fitted_on_an_array_gets_an_array_of_its_width(run, recwarn):
    model = run.give(LinearRegression().fit([[0, 0], [1, 0], [0, 1]], [0, 2, 3]))
    table = ["--table", run.write("t.csv", "id,a,b\n7,1,1\n8,3,2\n")]
    assert "--drop" in run.refuses("explain", model, *table)
    form = run.json("explain", model, *table, "--drop", "id")
    assert form["prediction"] == pytest.approx(5)
    assert form["instance"]["names"] == ["a", "b"]
    assert not [str(warning.message) for warning in recwarn]
