"""scikit-learn's trees, linear models and wrappers, read and compared with their own outputs."""

import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model, svm, tree
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.neighbors import KNeighborsRegressor

from limette.exact.reading import read
from limette.exact.structure import NotExactError
from tests.exact.test_reading_support import (
    FRAME,
    HOLES,
    PAIR,
    THREE,
    TWO,
    X,
    Y,
    assert_read,
    awkward,
)

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
FEW = {"n_estimators": 4, "max_depth": 4, "random_state": 0}
boosted_regressor = partial(ensemble.GradientBoostingRegressor, **FEW)
boosted_classifier = partial(ensemble.GradientBoostingClassifier, **FEW)
histogram_regressor = partial(ensemble.HistGradientBoostingRegressor, max_iter=5)
histogram_classifier = partial(ensemble.HistGradientBoostingClassifier, max_iter=5)


def fitted(model, target, data=X):
    return clone(model).fit(data, target)


@pytest.mark.parametrize("data", [X, HOLES], ids=["whole", "holes"])
@pytest.mark.parametrize(
    ("model", "target"),
    [
        (tree.DecisionTreeRegressor(), Y),
        (tree.ExtraTreeRegressor(max_depth=5), PAIR),
        (tree.DecisionTreeClassifier(max_depth=4, class_weight="balanced"), TWO),
        (tree.ExtraTreeClassifier(max_leaf_nodes=9), THREE),
        (ensemble.RandomForestRegressor(**FEW), Y),
        (ensemble.RandomForestRegressor(**FEW, max_leaf_nodes=9), PAIR),
        (ensemble.ExtraTreesRegressor(**FEW), Y),
        (ensemble.RandomForestClassifier(4), TWO),
        (ensemble.ExtraTreesClassifier(**FEW, class_weight="balanced"), THREE),
    ],
)
def test_trees_and_forests_are_read_with_missing_values(model, target, data):
    model = fitted(model, target, data)
    assert_read(model, awkward(model, [np.nan]))


def test_a_leaf_without_the_second_class_adds_exactly_nothing():
    trees = read(fitted(ensemble.RandomForestClassifier(4), TWO), X[:3]).terms
    assert set(trees.values[trees.left < 0].ravel()) == {0, 0.25}


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (boosted_regressor(), Y),
        (boosted_regressor(loss="huber", init="zero"), Y),
        (boosted_regressor(loss="quantile"), Y),
        (boosted_regressor(n_estimators=500, n_iter_no_change=1, tol=0.05), Y),
        (boosted_classifier(), TWO),
        (boosted_classifier(init="zero"), TWO),
        (boosted_classifier(loss="exponential"), TWO),
    ],
)
def test_gradient_boosting_is_read(model, target):
    model = fitted(model, target)
    assert_read(model, awkward(model, []))


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (histogram_regressor(), Y),
        (histogram_regressor(loss="quantile", quantile=0.3), Y),
        (histogram_regressor(max_iter=99, early_stopping=True, tol=0.1, n_iter_no_change=1), Y),
        (histogram_classifier(), TWO),
    ],
)
def test_histogram_boosting_is_read(model, target):
    model = fitted(model, target, HOLES)
    assert_read(model, awkward(model))


def test_histogram_boosting_reads_categories_of_any_kind_wherever_they_stand():
    model = histogram_classifier(categorical_features=[3]).fit(HOLES - 2.5, TWO)
    assert assert_read(model, np.r_[HOLES - 2.5, X[:20]]).terms.categories
    frame = FRAME.assign(kind=FRAME["kind"].cat.remove_categories("z"))
    model = histogram_regressor(categorical_features="from_dtype").fit(frame, Y)
    for table in FRAME, FRAME[FRAME.columns[::-1]]:
        structure = assert_read(model, table)
        moved = structure.encode(table.assign(kind="u")) != structure.encode(table.assign(kind="v"))
        kind = {table.columns.get_loc("kind")}
        assert moved.all(axis=0).tolist() == [own == kind for own in structure.sources]


@pytest.mark.parametrize(
    ("model", "target", "link"),
    [
        (linear_model.LinearRegression(), PAIR, "identity"),
        (linear_model.LinearRegression(fit_intercept=False), Y, "identity"),
        (linear_model.RidgeCV(), Y, "identity"),
        (linear_model.Lasso(0.1), Y, "identity"),
        (linear_model.Lasso(99), Y, "identity"),
        (linear_model.ElasticNetCV(cv=2), Y, "identity"),
        (linear_model.MultiTaskLasso(0.1), PAIR, "identity"),
        (linear_model.SGDRegressor(average=True), Y, "identity"),
        (linear_model.HuberRegressor(), Y, "identity"),
        (linear_model.BayesianRidge(), Y, "identity"),
        (linear_model.TweedieRegressor(), Y, "identity"),
        (svm.LinearSVR(max_iter=9999), Y, "identity"),
        (svm.SVR(kernel="linear"), Y, "identity"),
        (svm.SVC(kernel="linear"), TWO, "identity"),
        (svm.LinearSVC(), THREE, "identity"),
        (linear_model.RidgeClassifier(), TWO, "identity"),
        (linear_model.SGDClassifier(), TWO, "identity"),
        (linear_model.SGDClassifier("log_loss"), TWO, "logit"),
        (linear_model.LogisticRegression(), TWO, "logit"),
        (linear_model.LogisticRegressionCV(Cs=2, cv=2), TWO, "logit"),
        (LinearDiscriminantAnalysis(), TWO, "logit"),
    ],
)
def test_linear_models_are_read(model, target, link):
    assert assert_read(fitted(model, target), X).link == link


def test_sparse_coefficients_and_nullable_columns_are_read():
    frame = pd.DataFrame(X).convert_dtypes()
    assert_read(linear_model.LogisticRegression().fit(frame, TWO).sparsify(), frame)
    frame = pd.DataFrame(HOLES).convert_dtypes()
    assert_read(tree.DecisionTreeRegressor().fit(frame, Y), frame)


@pytest.mark.parametrize(
    "model", [linear_model.LogisticRegression(), boosted_classifier(), histogram_classifier()]
)
def test_a_bound_method_is_followed(model):
    model = fitted(model, THREE)
    assert assert_read(model.decision_function, X).offsets.shape == (3,)
    model.fit(X, TWO)
    assert assert_read(model.predict_proba, X).link == "logit"
    assert assert_read(model.decision_function, X).link == "identity"
    with pytest.raises(NotExactError, match="labels"):
        read(model.predict, X[:3])


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: GridSearchCV(model, {"C": [0.1, 1]}, cv=2),
        lambda model: FrozenEstimator(model.fit(X, TWO)),
        lambda model: FixedThresholdClassifier(model, threshold=0.2),
        lambda model: TunedThresholdClassifierCV(model, cv=2, thresholds=3),
        lambda model: RFE(model, n_features_to_select=2),
    ],
)
def test_a_wrapper_that_passes_calls_on_is_seen_through(wrap):
    assert_read(wrap(linear_model.LogisticRegression()).fit(X, TWO), X)


class Renamed(linear_model.Ridge):
    def fit(self, data, target):
        return super().fit(data, 2 * target)

    def describe(self):
        return "twice the target"


class Clipped(linear_model.Ridge):
    def predict(self, data):
        return super().predict(data).clip(-1e9, 1e9)


class Shifted(linear_model.Ridge):
    def _decision_function(self, data):
        return super()._decision_function(data) + 1


def test_a_subclass_is_read_only_if_it_answers_as_its_parent():
    assert_read(Renamed().fit(X, Y), X)
    patched = linear_model.Ridge().fit(X, Y)
    patched.predict = lambda data: data[:, 0]
    for model in Clipped().fit(X, Y), Shifted().fit(X, Y), patched:
        with pytest.raises(NotExactError, match="its own"):
            read(model, X[:3])


@pytest.mark.parametrize(
    ("model", "target", "clause"),
    [
        (linear_model.LogisticRegression(), THREE, "all 3 classes"),
        (boosted_classifier(), THREE, "all 3 classes"),
        (linear_model.PoissonRegressor(), THREE, "exponential"),
        (linear_model.TweedieRegressor(power=1.5), THREE, "exponential"),
        (histogram_regressor(loss="poisson"), THREE, "poisson"),
        (linear_model.SGDClassifier("modified_huber"), TWO, "modified_huber"),
        (CalibratedClassifierCV(svm.LinearSVC(), cv=2), TWO, "calibrated"),
        (svm.SVC(), TWO, "kernel"),
        (svm.SVC(kernel="linear"), THREE, "votes"),
        (boosted_regressor(init=linear_model.Ridge()), Y, "another model"),
        (ensemble.RandomForestClassifier(2), np.c_[TWO, THREE], "several targets"),
        (KNeighborsRegressor(), Y, "KNeighborsRegressor is not"),
        (TransformedTargetRegressor(), Y, "TransformedTargetRegressor is not"),
    ],
)
def test_other_models_are_refused(model, target, clause):
    with pytest.raises(NotExactError, match=clause):
        read(fitted(model, target), X[:3])


def test_a_function_an_unfitted_model_and_a_wrong_width_are_refused():
    for model, clause in [
        (lambda data: data[:, 0], "a function"),
        (linear_model.Ridge(), "failed"),
        (linear_model.Ridge().fit(X[:, :2], Y), "takes 2 columns, not 4"),
    ]:
        with pytest.raises(NotExactError, match=clause):
            read(model, X[:3])


def test_a_large_forest_is_refused_before_it_is_converted(monkeypatch):
    monkeypatch.setattr("treelite.sklearn.import_model", None)
    with pytest.raises(NotExactError, match="nodes"):
        read(fitted(ensemble.RandomForestRegressor(**FEW), Y), X[:3], 10)


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (tree.DecisionTreeRegressor(), lambda model: model.fit(X, -Y)),
        (ensemble.RandomForestRegressor(**FEW), lambda model: model.estimators_.pop()),
        (
            ensemble.RandomForestRegressor(**FEW),
            lambda model: model.estimators_[1].fit(X, -Y),
        ),
        (boosted_regressor(), lambda model: model.set_params(learning_rate=1.0)),
        (
            boosted_regressor(warm_start=True),
            lambda model: model.set_params(n_estimators=5).fit(X, Y),
        ),
        (histogram_regressor(), lambda model: model.fit(X, -Y)),
        (linear_model.SGDRegressor(), lambda model: model.partial_fit(X, -Y)),
        (linear_model.Ridge(), lambda model: model.coef_.put(2, 0.0)),
        (GridSearchCV(linear_model.Ridge(), {}), lambda model: model.best_estimator_.fit(X, -Y)),
    ],
)
def test_reading_changes_nothing_and_any_later_change_is_noticed(model, change):
    model = fitted(model, Y)
    before = pickle.dumps(model)
    structure = assert_read(model, X[:9])
    assert pickle.dumps(model) == before
    change(model)
    assert not structure.is_current()


def test_importing_the_readers_imports_no_library_of_models():
    heavy = {"sklearn", "treelite", "xgboost", "lightgbm", "catboost", "pandas"}
    code = f"import sys, limette.exact.reading; print(sys.modules.keys() & {heavy})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
