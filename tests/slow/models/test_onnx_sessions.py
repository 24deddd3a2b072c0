import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pytest
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType, Int64TensorType, StringTensorType
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC, OneClassSVM

from limette import LimetteError, TabularExplainer, TextExplainer
from limette.models.adapt import adapt
from limette.models.protocol import Meaning

pytestmark = pytest.mark.slow

X = np.random.default_rng(0).normal(size=(50, 3))
Y = np.array(["ant", "bee", "cat"])[X.argmax(axis=1)]


def session(model, inputs, **options):
    graph = to_onnx(model, initial_types=list(inputs.items()), **options)
    return onnxruntime.InferenceSession(graph.SerializeToString())


@pytest.mark.parametrize("rows", [None, 1, 16, 64])
@pytest.mark.parametrize("maps", [True, False])
def test_any_batch_size_gives_the_estimators_probabilities(rows, maps):
    estimator = LogisticRegression().fit(X, Y)
    model = adapt(session(estimator, {"X": FloatTensorType([rows, 3])}, options={"zipmap": maps}))
    outputs = model(pd.DataFrame(X, columns=["X", "Y", "Z"]), 50)
    np.testing.assert_allclose(outputs, estimator.predict_proba(X), atol=1e-5)
    labels = ("ant", "bee", "cat") if maps else (0, 1, 2)
    assert model.meaning(outputs) == Meaning(labels, "probability", True)


def test_margins_are_scores_and_a_regressors_outputs_are_values():
    for estimator, unit in [
        (LinearSVC().fit(X, Y), "score"),
        (LinearRegression().fit(X, X[:, 0]), "value"),
    ]:
        model = adapt(session(estimator, {"X": FloatTensorType([None, 3])}))
        assert model.meaning(model(X, 50)).unit == unit


@pytest.mark.parametrize("rows", [None, 16])
@pytest.mark.parametrize(
    ("estimator", "targets", "options"),
    [
        (SVC(), np.where(Y == "ant", "no", "yes"), {}),
        (SVC(), 1 + (Y == "ant"), {"zipmap": False, "output_class_labels": True}),
        (SVC(), Y, {}),
        (LinearSVC(), 1 * (Y == "ant"), {}),
        (OneClassSVM(), None, {}),
        (LogisticRegression(), Y, {"zipmap": "columns"}),
        (LogisticRegression(), X.argmax(axis=1) + 1, {"zipmap": "columns"}),
        (LogisticRegression(), Y, {"zipmap": False, "output_class_labels": True}),
        (MultiOutputClassifier(LogisticRegression()), 1 * (X > 0), {"zipmap": False}),
    ],
)
def test_an_export_means_what_its_estimator_means(estimator, targets, options, rows):
    estimator.fit(X, targets)
    graph = adapt(session(estimator, {"X": FloatTensorType([rows, 3])}, options=options or None))
    outputs, expected = graph(X, 50), adapt(estimator)(X, 50)
    np.testing.assert_allclose(outputs, expected, atol=1e-5)
    assert graph.meaning(outputs) == adapt(estimator).meaning(expected)


def test_the_nearest_cluster_is_the_prediction():
    estimator = KMeans(3, random_state=0).fit(X)
    outputs = adapt(session(estimator, {"X": FloatTensorType([None, 3])}))(X, 50)
    np.testing.assert_array_equal(outputs, np.eye(3)[estimator.predict(X)])


def test_columns_that_could_be_misnamed_are_refused():
    inputs, options = {"X": FloatTensorType([None, 3])}, {"zipmap": False}
    estimator = LogisticRegression().fit(X, X.argmax(axis=1) + 1)
    graph = session(estimator, inputs, options=options)
    with pytest.raises(LimetteError, match="class_names"):
        adapt(graph)(X, 50)
    explanation = TabularExplainer(graph, X, class_names=[1, 2, 3]).explain(X[0], num_samples=64)
    assert explanation.target == estimator.predict(X[:1])[0]
    with pytest.raises(LimetteError, match="output_class_labels"):
        adapt(session(SVC().fit(X, Y == "ant"), inputs, options=options))(X, 50)


def test_each_column_feeds_its_own_input():
    frame = pd.DataFrame({"kind": Y, "hours-a-week": (X[:, 0] * 9).astype(int), "x": X[:, 1]})
    encode = make_column_transformer(
        (OneHotEncoder(), [0]), (StandardScaler(), [1]), ("passthrough", [2])
    )
    pipeline = make_pipeline(encode, LogisticRegression()).fit(frame, X[:, 2] > 0)
    inputs = {
        "kind": StringTensorType([None, 1]),
        "hours-a-week": Int64TensorType([None, 1]),
        "x": FloatTensorType([None, 1]),
    }
    graph = session(pipeline, inputs)
    expected = pipeline.predict_proba(frame)
    for rows in (frame.iloc[:, ::-1].astype({"kind": "category"}), pl.from_pandas(frame)):
        np.testing.assert_allclose(adapt(graph)(rows, 50), expected, atol=1e-5)
    ours, theirs = (
        TabularExplainer(model, frame, exact=False).explain(frame.iloc[0], num_samples=256)
        for model in (graph, pipeline)
    )
    assert dict(ours.as_list()) == pytest.approx(dict(theirs.as_list()), abs=1e-3)
    with pytest.raises(LimetteError, match=r"no column for \['x'\]"):
        adapt(graph)(frame.drop(columns="x"), 50)
    with pytest.raises(LimetteError, match=r"cannot hold 0\.5"):
        adapt(graph)(frame.assign(**{"hours-a-week": 0.5}), 50)


@pytest.mark.parametrize("shape", [[None], [None, 1]])
def test_a_graph_may_take_texts(shape):
    pipeline = make_pipeline(CountVectorizer(lowercase=False), LogisticRegression())
    pipeline.fit(["good film", "bad film", "good plot"], ["pos", "neg", "pos"])
    graph = session(pipeline, {"text": StringTensorType(shape)})
    ours, theirs = (TextExplainer(model).explain("good film") for model in (graph, pipeline))
    assert ours.target == "pos"
    assert dict(ours.as_list()) == pytest.approx(dict(theirs.as_list()), abs=1e-5)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_decision_is_the_graphs_own_label():
    noisy = np.where(X[:, 0] + 2 * np.random.default_rng(1).normal(size=50) > 1, "yes", "no")
    estimator = SVC(probability=True, class_weight="balanced", random_state=0).fit(X, noisy)
    graph = session(estimator, {"X": FloatTensorType([None, 3])})
    labels, _ = graph.run(None, {"X": X.astype(np.float32)})
    many = TabularExplainer(graph, X).explain_many(X, num_samples=8)
    assert [exp.predicted_labels for exp in many] == [(label,) for label in labels]
    assert [max(exp.outputs, key=exp.outputs.get) for exp in many] != list(labels)
