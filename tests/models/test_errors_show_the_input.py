import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn.linear_model import LogisticRegression

from limette import LimetteError
from limette.models.adapt import adapt

TEXTS = ["first", "second", "third"]
COLUMNS = {"age": [30, 41], "town": ["Ayr", "Ely"]}


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([0.1, np.nan, 0.2], "NaN for the text 'second'"),
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), "NaN for the text 'second'"),
        ([0.1, 0.2, np.inf], "infinite value for the text 'third'"),
        ([0.1, None, 0.2], "None.* for the text 'second'"),
        (["spam", "ham", "ham"], "a string, 'spam', for the text 'first'"),
        (["0.1", "0.2", "0.3"], "a string"),
        ([1j, 2j, 3j], "not a real number"),
        ([0.1, 0.2], "2 rows .* batch of 3.* 'first'"),
        (0.5, "one number"),
        (None, "returned None"),
        ([[1, 2], [1, 2], [1]], "different lengths for the text 'third'"),
        (np.zeros((3, 2, 2, 2)), r"shape \(2, 2, 2\)"),
        (np.zeros((3, 0)), r"shape \(0,\)"),
        ((np.zeros((3, 2)), np.zeros((3, 2))), "several arrays"),
        ({"scores": np.zeros((3, 2))}, "not columns"),
        ([{"a": 1}, {"b": 1}, {"a": 1}], "'second'"),
    ],
)
def test_a_bad_answer_is_named(answer, message):
    with pytest.raises(LimetteError, match=message):
        adapt(lambda _: answer)(TEXTS.copy(), 3)


def test_a_claimed_probability_must_be_one():
    with pytest.raises(LimetteError, match=r"1\.5 for the text 'third'.*activation"):
        adapt(lambda _: [0, 1, 1.5], task="classification")(TEXTS.copy(), 3)


@pytest.mark.parametrize(
    ("inputs", "shown"),
    [
        (pd.DataFrame(COLUMNS), "age = 41, town = 'Ely'"),
        (pl.DataFrame(COLUMNS), "age = 41, town = 'Ely'"),
        (pa.table(COLUMNS), "age = 41, town = 'Ely'"),
        (pd.DataFrame([[1, 2], [3, 4]], columns=[5, 0]), "5 = 3, 0 = 4"),
        (pd.DataFrame([[1, 2.5], [3, 4.5]], columns=["a", "a"]), "a = 3, a = 4.5"),
        (pa.table([[1, 3], [2, 4]], names=["a", "a"]), "a = 3, a = 4"),
        (pa.record_batch(COLUMNS), "age = 41, town = 'Ely'"),
        (np.array([[1.0, 2.0], [3.0, 4.5]]), "3.0, 4.5"),
        (scipy.sparse.csr_array([[1, 0], [0, 7]]), "column 1 = 7"),
        (np.zeros((2, 8, 8, 3), np.uint8), r"input 1 .*\(8, 8, 3\), uint8"),
        (["kept", "lost"], "'lost'"),
    ],
)
def test_the_input_is_shown_as_it_was_sent(inputs, shown):
    def overwrite(batch):
        if isinstance(batch, list):
            batch.clear()
        elif isinstance(batch, np.ndarray | pd.DataFrame):
            batch[:] = batch[:1] if isinstance(batch, np.ndarray) else batch.iloc[0].tolist()
        return [0, np.nan]

    with pytest.raises(LimetteError, match=shown):
        adapt(overwrite)(inputs, 2)


def test_outputs_may_not_change_between_batches():
    model = adapt(lambda texts: np.ones((len(texts), len(texts))))
    model(TEXTS, 3)
    with pytest.raises(LimetteError, match="from 3 to 2"):
        model(TEXTS[:2], 2)


def test_the_models_own_exception_passes_through():
    with pytest.raises(ZeroDivisionError):
        adapt(lambda _: 1 / 0)(TEXTS, 3)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("model.pkl", {}, "Load it first"),
        (LogisticRegression, {}, "is a class"),
        (len, {"task": "clasification"}, "Did you mean 'classification'"),
        (len, {"activation": "relu"}, "activation must be"),
        (len, {"class_names": "ab"}, "must be a list"),
        (len, {"class_names": {"a", "b"}}, "in their order"),
        (len, {"class_names": ["a", "a"]}, "'a' occurs 2 times"),
        (LogisticRegression(), {"activation": "softmax"}, "probabilities already"),
    ],
)
def test_bad_options_are_refused_at_once(model, options, message):
    with pytest.raises(LimetteError, match=message):
        adapt(model, **options)


def test_class_names_must_match_the_columns():
    with pytest.raises(LimetteError, match=r"2 column.*3 name"):
        adapt(lambda _: np.ones((3, 2)), class_names=TEXTS)(TEXTS, 3)
