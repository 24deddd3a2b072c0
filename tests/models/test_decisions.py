import pickle
from dataclasses import fields, replace

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import limette
from limette import ImageExplainer, LimetteError, TabularExplainer, TextExplainer
from limette.models.thresholds import own_threshold

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 3))
Y = np.where(X[:, 0] + 1.5 * RNG.normal(size=200) > 0.8, "yes", "no")
OTHER_SIDE = "other side of the decision"


def fixed(threshold=0.3, **options):
    return FixedThresholdClassifier(LogisticRegression(), threshold=threshold, **options)


def tuned(positive):
    scorer = make_scorer(f1_score, pos_label=positive)
    return TunedThresholdClassifierCV(LogisticRegression(), scoring=scorer, thresholds=20, cv=2)


MOVED = {
    "fixed": fixed(),
    "first class": fixed(pos_label="no"),
    "tuned": tuned("yes"),
    "tuned for the first class": tuned("no"),
    "pipeline": make_pipeline(StandardScaler(), fixed()),
    "search": GridSearchCV(make_pipeline(fixed()), {}, cv=2),
}


def overruled(model):
    largest = model.classes_[model.predict_proba(X).argmax(axis=1)]
    return X[model.predict(X) != largest]


def opening(exp):
    return " ".join(str(exp).split())


@pytest.mark.filterwarnings("ignore:.*probability.*:FutureWarning")
@pytest.mark.parametrize("name", [*MOVED, "margin", "svc"])
def test_the_default_target_and_the_headline_follow_predict(name):
    others = {
        "margin": fixed(-1, response_method="decision_function"),
        "svc": SVC(probability=True, class_weight="balanced", random_state=0),
    }
    model = (MOVED | others)[name].fit(X, Y)
    row = overruled(model)[:1]
    (decided,) = model.predict(row)
    (rival,) = {"yes", "no"} - {decided}
    for form in (model, model.predict_proba):
        exp = TabularExplainer(form, X).explain(row, num_samples=64)
        assert (exp.target, exp.predicted_labels) == (decided, (decided,))
        assert exp.prediction < 0.5
        assert opening(exp).startswith(f"The model predicts “{decided}” with probability")
        assert "not by its largest output" in exp.to_html()
        other = opening(exp.for_target(rival))
        assert other.startswith(f"The model predicts “{decided}”, and gives “{rival}” a probab")


@pytest.mark.parametrize("name", MOVED)
def test_the_threshold_that_is_read_is_where_predict_changes(name):
    model = MOVED[name].fit(X, Y)
    above = model.predict_proba(X)[:, 1] > own_threshold(model, "predict_proba")
    np.testing.assert_array_equal(above, model.predict(X) == "yes")


def test_many_rows_are_decided_in_batches():
    class Counting(LogisticRegression):
        def predict(self, rows):
            batches.append(len(rows))
            return np.where(self.predict_proba(rows)[:, 1] > 0.2, "yes", "no")

    batches = []
    model = Counting().fit(X, Y)
    many = TabularExplainer(model, X).explain_many(X, num_samples=64)
    assert sum(batches) == len(X)
    assert len(batches) < 10
    assert [exp.predicted_labels for exp in many] == [(label,) for label in model.predict(X)]
    assert {exp.target for exp in many} == {"yes"}


def test_the_decision_takes_the_users_names_and_preprocessing():
    texts = ["good film", "good film", "good film", "bad film"]
    counts = CountVectorizer().fit(texts)
    model = fixed(0.1).fit(counts.transform(texts), [0, 0, 0, 1])
    explainer = TextExplainer(model, preprocess=counts.transform, class_names=["fine", "poor"])
    exp = explainer.explain("good film")
    assert (exp.target, exp.prediction < 0.5) == ("poor", True)


def test_a_multi_label_model_may_predict_none_or_several():
    model = OneVsRestClassifier(RidgeClassifier()).fit(X, (X > 0).astype(int))
    explainer = TabularExplainer(model, X)
    none = explainer.explain([-1, -2, -2], num_samples=64)
    assert none.predicted_labels == ()
    assert opening(none).startswith("The model gives class 0 a score")
    two = explainer.explain([1, -2, 2], num_samples=64)
    assert (two.predicted_labels, two.target) == ((0, 2), 2)


class Scorer:
    def predict_proba(self, rows):
        return np.tile([0.65, 0.35], (len(rows), 1))


class Wrapper(Scorer):
    def predict(self, rows):
        return self.predict_proba(rows)[:, 1] > 0.3


class Unfinished(Scorer):
    def predict(self, rows):
        raise NotImplementedError


class Unlabelled(Scorer):
    predict = Scorer.predict_proba


@pytest.mark.parametrize(
    ("model", "predicted"),
    [(Wrapper(), (1,)), (Scorer(), None), (Unfinished(), None), (Unlabelled(), None)],
)
def test_an_object_without_classes_decides_only_if_its_predict_names_one(model, predicted):
    exp = TabularExplainer(model, X).explain(X[0], num_samples=16)
    assert (exp.predicted_labels, exp.target) == (predicted, predicted[0] if predicted else 0)


@pytest.mark.parametrize(("threshold", "decided"), [(0.3, 1), (0.35, 1), (0.4, 0)])
def test_threshold_decides_for_a_function_on_every_explainer(threshold, decided):
    def model(batch):
        return np.full(len(batch), 0.35)

    for explainer, instance in (
        (TabularExplainer(model, X, threshold=threshold), X[0]),
        (TextExplainer(model, threshold=threshold), "two words"),
        (ImageExplainer(model, segments="grid", threshold=threshold), RNG.random((16, 16))),
    ):
        exp = explainer.explain(instance, num_samples=16)
        assert (exp.target, exp.predicted_labels) == (decided, (decided,))
        assert exp.options["threshold"] == threshold


def test_threshold_overrules_predict_and_is_no_option_by_default():
    assert TabularExplainer(Wrapper(), X, threshold=0.9).explain(X[0], num_samples=16).target == 0
    assert "threshold" not in TabularExplainer(Wrapper(), X).explain(X[0], num_samples=16).options


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        *((Scorer(), {"threshold": bad}, "between 0 and 1") for bad in (0, 30, np.nan, "0.3")),
        (Scorer(), {"threshold": 0.3, "task": "regression"}, "no decision"),
        (RidgeClassifier().fit(X, Y), {"threshold": 0.3}, "gives scores"),
        (LogisticRegression().fit(X, X.argmax(axis=1)), {"threshold": 0.3}, "two classes"),
    ],
)
def test_a_threshold_that_cannot_apply_is_refused(model, options, cause):
    with pytest.raises(LimetteError, match=cause):
        TabularExplainer(model, X, **options).explain(X[0])


@pytest.mark.parametrize("target", [0, 1])
def test_the_other_side_is_the_other_side_of_the_threshold(target):
    def warns(threshold):
        explainer = TextExplainer(
            lambda texts: [0.7 * (len(text.split()) == 6) for text in texts], threshold=threshold
        )
        exp = explainer.explain("a b c d e f", target=target)
        return any(OTHER_SIDE in warning for warning in exp.warnings)

    surrogate = TextExplainer(lambda texts: [0.7 * (len(text.split()) == 6) for text in texts])
    landed = surrogate.explain("a b c d e f").local_prediction
    assert 0.1 < landed < 0.6
    assert [warns(landed - 0.01), warns(landed + 0.01), warns(0.8)] == [False, True, False]


def test_the_decision_survives_files_and_pickles(tmp_path):
    model = fixed().fit(X, Y)
    exp = TabularExplainer(model, X).explain(overruled(model)[0], num_samples=64)
    exp.save(tmp_path / "why.json")
    for copy in (limette.load(tmp_path / "why.json"), pickle.loads(pickle.dumps(exp))):
        assert (copy.predicted_labels, str(copy)) == (("yes",), str(exp))
    replace(exp, predicted_labels=("maybe",)).save(tmp_path / "why.json")
    with pytest.raises(LimetteError, match="predicted_labels"):
        limette.load(tmp_path / "why.json")


def test_a_state_pickled_before_the_decision_was_kept_has_none():
    exp = TabularExplainer(Wrapper(), X).explain(X[0], num_samples=16)
    names = [field.name for field in fields(exp)]
    older = object.__new__(limette.Explanation)
    older.__setstate__([getattr(exp, name) for name in names[: names.index("predicted_labels")]])
    later = fields(exp)[names.index("predicted_labels") :]
    assert older == replace(exp, **{field.name: field.default for field in later})
    assert older.predicted_labels is None
    assert "predicted_labels" not in older.to_dict()


@pytest.mark.parametrize(
    "predict",
    [
        lambda self, rows: self.predict_proba(rows),
        lambda self, rows: (self.predict_proba(rows).argmax(axis=1), self.predict_proba(rows)),
        lambda self, rows: self.missing,
    ],
)
def test_a_predict_that_gives_no_labels_is_passed_over(predict):
    def predict_proba(_, rows):
        second = 1 / (1 + np.exp(-rows[:, 0]))
        return np.column_stack([1 - second, second])

    parts = {"classes_": np.array([0, 1]), "predict_proba": predict_proba, "predict": predict}
    data = np.random.default_rng(0).standard_normal((50, 2))
    result = limette.TabularExplainer(type("Model", (), parts)(), data).explain([3, 0])
    assert (result.target, result.predicted_labels) == (1, None)


def test_a_checkpoint_is_refused_once_the_models_threshold_has_moved(tmp_path):
    data = np.random.default_rng(0).standard_normal((200, 2))
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.5)
    model.fit(data, data[:, 0] + np.sin(50 * data[:, 1]) > 0)
    options = {"checkpoint": tmp_path / "run.jsonl", "num_samples": 40}
    first = limette.TabularExplainer(model, data).explain_many(data, **options)
    assert limette.TabularExplainer(model, data).explain_many(data, **options) == first
    # Just enough to change one decision.
    model.threshold = min(exp.prediction for exp in first if exp.prediction > 0.5) + 1e-9
    with pytest.raises(limette.LimetteError, match="another model or threshold"):
        limette.TabularExplainer(model, data).explain_many(data, **options)
