import pickle

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.cluster import KMeans
from sklearn.ensemble import BaggingClassifier, IsolationForest, StackingClassifier
from sklearn.feature_selection import RFE, RFECV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from limette import LimetteError, TabularExplainer
from limette.models.adapt import adapt
from limette.models.protocol import Meaning

X = np.random.default_rng(0).normal(size=(120, 3))
TWO = np.where(X[:, 0] > 0, "yes", "no")
THREE = X.argmax(axis=1)
TAGS = (X > 0).astype(int)


def run(model, inputs=X, **options):
    adapted = pickle.loads(pickle.dumps(adapt(model, **options)))
    outputs = adapted(inputs, len(inputs))
    np.testing.assert_allclose(adapted(inputs[:1], 1), outputs[:1], atol=1e-12)
    return outputs, adapted.meaning(outputs)


def test_a_pipeline_and_its_method_give_probabilities_under_its_classes():
    pipeline = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, TWO)
    for model in (pipeline, pipeline.predict_proba):
        outputs, meaning = run(model)
        np.testing.assert_array_equal(outputs, pipeline.predict_proba(X))
        assert meaning == Meaning(("no", "yes"), "probability", True)


def test_one_score_has_two_sides():
    model = RidgeClassifier().fit(X, TWO)
    outputs, meaning = run(model, task="classification")
    np.testing.assert_array_equal(outputs, model.decision_function(X)[:, None] * [-1, 1])
    assert meaning == Meaning(("no", "yes"), "score", True)


@pytest.mark.parametrize(
    "wrap",
    [
        make_pipeline,
        RFE,
        lambda svc: GridSearchCV(make_pipeline(RFECV(svc, cv=2)), {}, cv=2),
        lambda svc: FrozenEstimator(svc.fit(X, THREE)),
        lambda svc: StackingClassifier([("ridge", RidgeClassifier())], svc, cv=2),
        BaggingClassifier,
    ],
)
def test_scores_for_pairs_of_classes_are_refused(wrap):
    model = wrap(SVC(kernel="linear", decision_function_shape="ovo")).fit(X, THREE)
    with pytest.raises(LimetteError, match="ovr"):
        adapt(model.decision_function)


def test_bare_predictions_are_one_hot():
    model = RidgeClassifier().fit(X, TWO)
    outputs, meaning = run(model.predict)
    np.testing.assert_array_equal(outputs, model.predict(X)[:, None] == ["no", "yes"])
    assert meaning.labels == ("no", "yes")


def test_clusters_and_outliers_are_labelled_as_predict_labels_them():
    for model in (KMeans(3, random_state=0), IsolationForest(n_estimators=5, random_state=0)):
        outputs, meaning = run(model.fit(X))
        np.testing.assert_array_equal(np.take(meaning.labels, outputs.argmax(1)), model.predict(X))


def test_a_regressors_outputs_are_values_even_if_they_sum_to_one():
    shares = np.column_stack([0.5 + X[:, 0] / 10, 0.5 - X[:, 0] / 10])
    assert run(LinearRegression().fit(X, shares))[1] == Meaning((0, 1), "value", False)


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(),
        MultiOutputClassifier(RidgeClassifier()),
        ClassifierChain(DecisionTreeClassifier()),
    ],
)
def test_multi_label_gives_a_column_a_label(model):
    outputs, meaning = run(model.fit(X, TAGS))
    np.testing.assert_array_equal(outputs, model.predict(X))
    assert meaning == Meaning((0, 1, 2), "probability", True)


def test_a_label_that_never_varies_keeps_its_value():
    tags = np.column_stack([TAGS[:, 0], np.zeros(len(X), int), np.ones(len(X), int)])
    np.testing.assert_array_equal(run(DecisionTreeClassifier().fit(X, tags))[0], tags)


def test_several_targets_with_several_classes_name_both():
    outputs, meaning = run(DecisionTreeClassifier().fit(X, np.column_stack([TAGS[:, 0], THREE])))
    assert meaning.labels[1:3] == ("output 0 = 1", "output 1 = 0")
    np.testing.assert_array_equal(outputs[:, 2:].argmax(1), THREE)


def test_a_model_fitted_again_is_not_read_under_its_old_labels():
    model = LogisticRegression().fit(X, TWO)
    adapted = adapt(model)
    model.fit(X, TAGS[:, 0])
    with pytest.raises(LimetteError, match="new explainer"):
        adapted(X, len(X))


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
@pytest.mark.parametrize("classes", [2, 3])
def test_boosters_match_their_wrappers_on_numeric_categories(library, classes):
    frame = pd.DataFrame({"size": pd.Categorical(10 * THREE + 10), "x": X[:, 0]})
    if library == "xgboost":
        model = xgboost.XGBClassifier(n_estimators=5, enable_categorical=True, n_jobs=1)
        booster = model.fit(frame, THREE % classes).get_booster()
    else:
        model = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1)
        booster = model.fit(frame, THREE % classes).booster_
    for form in (model, booster):
        outputs, meaning = run(form, frame)
        np.testing.assert_allclose(outputs, model.predict_proba(frame), atol=1e-6)
        assert meaning == Meaning(tuple(range(classes)), "probability", True)


def test_a_booster_that_returns_only_the_winner_still_gives_probabilities():
    model = xgboost.XGBClassifier(n_estimators=5, objective="multi:softmax", n_jobs=1).fit(X, THREE)
    np.testing.assert_allclose(run(model.get_booster())[0], model.predict_proba(X), atol=1e-6)


def test_regression_boosters_give_one_value():
    for booster in (
        xgboost.XGBRegressor(n_estimators=3, n_jobs=1).fit(X, X[:, 0]).get_booster(),
        lightgbm.LGBMRegressor(n_estimators=3, verbose=-1, n_jobs=1).fit(X, X[:, 0]).booster_,
    ):
        assert run(booster)[1] == Meaning(("output",), "value", False)


def test_a_booster_with_named_columns_reads_an_array_by_position():
    frame = pd.DataFrame(X, columns=list("abc"))
    model = xgboost.XGBRegressor(n_estimators=3, n_jobs=1).fit(frame, X[:, 0])
    np.testing.assert_array_equal(run(model.get_booster())[0][:, 0], model.predict(frame))
    with pytest.raises(LimetteError, match="trained on 3 columns"):
        run(model.get_booster(), X[:, :2])
    frame["c"] = pd.Categorical(10 * THREE)
    model.set_params(enable_categorical=True).fit(frame, THREE)
    with pytest.raises(LimetteError, match="which code is which"):
        run(model.get_booster(), frame.to_numpy())


CATBOOST = {"iterations": 5, "verbose": 0, "allow_writing_files": False, "thread_count": 1}


@pytest.mark.parametrize("target", [TWO, X[:, 0] > 0, 2.0 * (X[:, 0] > 0)])
def test_catboost_decides_by_its_own_threshold(target):
    model = catboost.CatBoostClassifier(**CATBOOST).fit(X, target)
    model.set_probability_threshold(0.999)
    exp = TabularExplainer(model, X).explain([3, 0, 0], num_samples=16)
    assert (exp.target, exp.prediction < 0.5) == (model.classes_[0], True)


def test_what_catboost_train_returns_is_read_by_its_loss():
    model = catboost.train(catboost.Pool(X, TWO), CATBOOST | {"loss_function": "Logloss"})
    outputs, meaning = run(model)
    np.testing.assert_array_equal(outputs, model.predict(X, prediction_type="Probability"))
    assert meaning == Meaning(("no", "yes"), "probability", True)
    model = catboost.train(catboost.Pool(X, X[:, 0]), CATBOOST)
    np.testing.assert_array_equal(run(model)[0][:, 0], model.predict(X))
