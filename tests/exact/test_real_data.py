"""Exact weights agree with long sampled runs on real tables."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMRegressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from xgboost import XGBClassifier

import limette
from tests.exact.enumeration import weights_of


def with_categories(frame):
    return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))


def adult(folder, model):
    data = pd.read_csv(folder / "adult.csv.gz", nrows=4000).dropna()
    label = data.pop("income").str.startswith(">")
    data = with_categories(data)
    if isinstance(model, CatBoostClassifier):
        model.set_params(cat_features=list(data.select_dtypes("category")))
    return model.fit(data, label), data, "logit"


def adult_xgboost(folder):
    return adult(folder, XGBClassifier(n_estimators=30, max_depth=4, enable_categorical=True))


def adult_catboost(folder):
    return adult(folder, CatBoostClassifier(40, verbose=0, allow_writing_files=False))


def ames(folder):
    data = pd.read_csv(folder / "ames_housing.csv.gz").drop(columns=["Order", "PID"])
    prices, data = data.pop("SalePrice"), with_categories(data)
    return LGBMRegressor(n_estimators=30, verbose=-1).fit(data, prices), data, "identity"


def titanic(folder):
    table = pd.read_csv(folder / "titanic.csv")
    data = table[["Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked"]]
    steps = make_column_transformer(
        (OneHotEncoder(), ["Sex", "Embarked"]), remainder=SimpleImputer()
    )
    model = make_pipeline(steps, RandomForestClassifier(20, random_state=0))
    return model.fit(data, table["Survived"]), data, "identity"


@pytest.mark.parametrize("neighborhood", ["values", "bins"])
@pytest.mark.parametrize("fit", [adult_xgboost, adult_catboost, ames, titanic])
def test_a_long_run_agrees(fit, neighborhood, data_dir):
    model, data, link = fit(data_dir)
    exact, sampled = (
        limette.TabularExplainer(model, data, neighborhood=neighborhood, exact=exact).explain(
            data[5:6], link=link, num_features=None, num_samples=30_000
        )
        for exact in (True, False)
    )
    truth, leading = weights_of(exact), sampled.attributions[:7]
    assert all(abs(a.weight - truth[a.name]) < 4 * a.stderr for a in leading)
    reach = 4 * np.hypot(exact.fidelity_stderr, sampled.fidelity_stderr)
    assert exact.fidelity == pytest.approx(sampled.fidelity, abs=reach)
