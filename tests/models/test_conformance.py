"""Every estimator is explained with its own prediction and decision, or refused with the cause."""

import inspect

import catboost
import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.base import is_classifier, is_clusterer, is_outlier_detector
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.utils import all_estimators

from limette import LimetteError, TabularExplainer

pytestmark = pytest.mark.filterwarnings("ignore")

METHODS = ("predict_proba", "decision_function", "predict")
RNG = np.random.default_rng(0)
X = RNG.integers(1, 6, size=(60, 3)).astype(float)
NOISY = X + RNG.normal(size=X.shape)
TARGETS = {
    "two classes": np.where(NOISY[:, 0] > 3.5, "yes", "no"),
    "three classes": np.array([7, 2, 1])[NOISY.argmax(axis=1)],
    "tags": (NOISY > 3).astype(int),
    "value": np.abs(NOISY.sum(axis=1)),
    "values": np.abs(NOISY[:, :2]),
}
SMALL = {"n_estimators": 3, "cv": 2, "random_state": 0, "n_clusters": 3, "n_components": 2}
CATBOOST = {"iterations": 3, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
BOOSTERS = {
    **{
        name: (getattr(xgboost, name), {"n_jobs": 1})
        for name in (
            "XGBClassifier",
            "XGBRegressor",
            "XGBRanker",
            "XGBRFClassifier",
            "XGBRFRegressor",
        )
    },
    **{
        name: (getattr(lightgbm, name), {"n_jobs": 1, "verbose": -1, "min_child_samples": 3})
        for name in ("LGBMClassifier", "LGBMRegressor", "LGBMRanker")
    },
    **{
        name: (getattr(catboost, name), CATBOOST)
        for name in ("CatBoostClassifier", "CatBoostRegressor", "CatBoostRanker")
    },
}
KINDS = {name: (kind, {}) for name, kind in all_estimators()} | BOOSTERS


def arguments(name):
    """What a meta-estimator cannot do without."""
    inner = Ridge() if "Regressor" in name else LogisticRegression()
    if name.startswith(("Voting", "Stacking")):
        return {"estimators": [("one", inner), ("other", inner)]}
    if name in ("ClassifierChain", "RegressorChain"):  # Its name has changed between versions.
        return {next(iter(inspect.signature(KINDS[name][0]).parameters)): inner}
    needed = {
        "Pipeline": {"steps": [("select", SelectKBest(k=2)), ("model", inner)]},
        "FeatureUnion": {"transformer_list": [("select", SelectKBest(k=2))]},
        "ColumnTransformer": {"transformers": []},
        "SparseCoder": {"dictionary": np.eye(3)},
        "GridSearchCV": {"estimator": inner, "param_grid": {"C": [1, 2]}},
        "RandomizedSearchCV": {"estimator": inner, "param_distributions": {"C": [1, 2]}},
        "HalvingGridSearchCV": {"estimator": GaussianNB(), "param_grid": {"priors": [None]}},
        "HalvingRandomSearchCV": {
            "estimator": GaussianNB(),
            "param_distributions": {"priors": [None]},
        },
        "SelfTrainingClassifier": {"estimator": inner},
        "FixedThresholdClassifier": {"estimator": inner, "threshold": 0.2},
        "RadiusNeighborsClassifier": {"radius": 4},
        "RadiusNeighborsRegressor": {"radius": 4},
        "NuSVC": {"nu": 0.2},
    }
    parameter = inspect.signature(KINDS[name][0]).parameters.get("estimator")
    required = parameter is not None and parameter.default is parameter.empty
    return needed.get(name, {"estimator": inner} if required else {})


def build(name):
    kind, options = KINDS[name]
    model = kind(**options, **arguments(name))
    return model.set_params(**{key: SMALL[key] for key in SMALL.keys() & model.get_params().keys()})


def fitted(name):
    """The estimator with the rows that it reads, fitted to each kind of target that it takes."""
    if name.endswith("Ranker"):
        groups = {"group_id": [0] * 60} if name.startswith("Cat") else {"group": [60]}
        yield build(name).fit(X, NOISY.argmax(axis=1), **groups), X
        return
    rows = X[:, :1] if name == "IsotonicRegression" else X
    classifies = is_classifier(build(name)) or "Classifier" in name
    for task, target in TARGETS.items():
        if classifies == task.startswith("value"):
            continue
        model = build(name)
        if name == "FrozenEstimator":
            model = type(model)(LogisticRegression().fit(X, TARGETS["two classes"]))
        elif name.startswith("XGB") and task.endswith("classes"):
            target = np.unique(target, return_inverse=True)[1]
        elif name.startswith("CatBoost") and target.ndim == 2:
            model.set_params(loss_function="MultiLogloss" if classifies else "MultiRMSE")
        try:
            model.fit(rows, target)
            model.predict(rows) if hasattr(model, "predict") else None
        except (
            ValueError,
            TypeError,
            IndexError,
            NotImplementedError,
        ):  # It does not take this kind of target.
            continue
        yield model, rows


def own_outputs(model, rows):
    """The model's own numbers, with a column for each label."""
    method = next(name for name in METHODS if hasattr(model, name))
    answer = getattr(model, method)(rows)
    if isinstance(answer, list):
        return np.column_stack([block[:, 1] for block in answer])
    if method == "decision_function" and answer.ndim == 1:
        return np.column_stack([-answer, answer])
    return None if method == "predict" and decides(model) else answer.reshape(len(rows), -1)


def decides(model):
    return (
        is_classifier(model)
        or is_clusterer(model)
        or is_outlier_detector(model)
        or hasattr(model, "predict_proba")
    )


def check(model, rows, exact):
    explainer = TabularExplainer(model, rows, exact=exact)
    many = explainer.explain_many(rows[:12], num_samples=16)
    outputs, predicted = own_outputs(model, rows[:12]), model.predict(rows[:12])
    if outputs is not None:
        found = [list(exp.outputs.values()) for exp in many]
        np.testing.assert_allclose(found, outputs, rtol=1e-6, atol=1e-9)
    if not decides(model):
        assert {exp.unit for exp in many} == {"value"}
        return
    for exp, answer in zip(many, predicted, strict=True):
        expected = np.flatnonzero(answer) if np.size(answer) > 1 else np.ravel(answer)
        labels = exp.predicted_labels
        if labels is None:  # The outputs alone give the decision.
            best = max(exp.outputs.values()) if np.size(answer) == 1 else 1
            labels = [label for label, output in exp.outputs.items() if output == best]
        assert list(labels) == expected.tolist()
    if np.size(predicted[0]) == 1:
        assert explainer.explain(rows[0], num_samples=16).target == np.ravel(predicted)[0]


@pytest.mark.parametrize("name", KINDS)
def test_an_estimator_is_explained_as_it_predicts_or_refused(name):
    model = build(name)
    if not any(hasattr(model, method) for method in METHODS):
        with pytest.raises(LimetteError, match="or have predict_proba"):
            TabularExplainer(model, X)
        return
    fits = list(fitted(name))
    assert fits
    for model, rows in fits:
        for exact in (None, False):
            check(model, rows, exact)
