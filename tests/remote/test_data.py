"""Every kind of input and of answer, fresh and from the cache."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from PIL import Image

from limette import ImageExplainer, LimetteError, Remote, TabularExplainer, TextExplainer
from limette.models.remote.inputs import digest
from tests.remote.server import score

ROWS = np.random.default_rng(0).integers(0, 9, (30, 3)).astype(float)
COLUMNS = {
    "size": ROWS[:, 0].astype(int).tolist(),
    "price": ROWS[:, 1].tolist(),
    "town": ["Oslo", "Lima", None] * 10,
    "day": [datetime.datetime(2024, 1, 1 + n % 3) for n in range(30)],
}


def check(tmp_path, one, batched, explain):
    """The batched function's explanation, at first from calls and then from none."""
    expected = explain(batched)
    for is_paid in (True, False):
        model = Remote(one, cache=tmp_path / "cache")
        found = explain(model)
        assert (found.as_list(), found.outputs) == (expected.as_list(), expected.outputs)
        assert model.calls == is_paid * found.model_calls


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_comes_as_dicts_that_keep_their_types(library, tmp_path):
    def one(row):
        assert type(row["size"]) is int
        return row["size"] * row["price"] + (row["town"] == "Oslo") + row["day"].day

    def batched(rows):
        columns = pa.table(rows).to_pydict()
        return [one({name: columns[name][n] for name in COLUMNS}) for n in range(len(rows))]

    data = library(COLUMNS)
    check(
        tmp_path,
        one,
        batched,
        lambda m: TabularExplainer(m, data).explain(data[:1], num_samples=48),
    )


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_matrix, scipy.sparse.csr_array])
def test_rows_of_arrays(form, tmp_path):
    data = form(ROWS)
    check(
        tmp_path,
        lambda row: row @ np.arange(3.0),
        lambda rows: rows @ np.arange(3.0),
        lambda model: TabularExplainer(model, data).explain(data[:1], num_samples=48),
    )


@pytest.mark.parametrize("form", [np.asarray, Image.fromarray])
def test_images(form, tmp_path):
    picture = form(np.random.default_rng(0).integers(0, 255, (24, 24, 3), dtype=np.uint8))

    def one(image):
        return np.asarray(image)[:9, :9].std()

    check(
        tmp_path,
        one,
        lambda images: [one(image) for image in images],
        lambda model: ImageExplainer(model, segments=4).explain(picture),
    )


@pytest.mark.parametrize(
    "form",
    [
        lambda p: p > 0.7,
        np.float32,
        Decimal,
        lambda p: (1 - p, p),
        lambda p: np.array([[1 - p, p]]),
        lambda p: {"bad": 1 - p, "good": p} if p > 0.7 else {"good": p, "bad": 1 - p},
        lambda p: {np.int64(3): 1 - p, 7: np.float64(p)},
        lambda p: {"pairs": p},
        lambda p: [{"label": "good", "score": p}, {"label": "bad", "score": 1 - p}],
    ],
)
def test_an_answer_means_what_it_does_from_a_batched_function(form, tmp_path):
    check(
        tmp_path,
        lambda text: form(score(text)),
        lambda texts: [form(score(text)) for text in texts],
        lambda model: TextExplainer(model).explain("great soggy chips", num_samples=32),
    )


def test_a_wrapped_remote_may_answer_in_any_json(tmp_path):
    def reply(text):
        return {"verdict": "yes" if "great" in text else "no", "usage": [1, None]}

    def wrapped(texts):
        return [answer["verdict"] == "yes" for answer in model(texts)]

    for is_paid in (True, False):
        model = Remote(reply, cache=tmp_path / "cache")
        found = TextExplainer(wrapped).explain("great chips")
        assert found.as_list()[0] == ("great", pytest.approx(1))
        assert model.calls == is_paid * found.model_calls


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (float("nan"), "NaN for the text ' chips'"),
        ({"error": "busy"}, "'busy', for the text ' chips'"),
        (None, "None"),
        (object(), "Return a number"),
    ],
)
def test_a_bad_answer_is_refused_and_not_cached(bad, message, tmp_path):
    def explain(function):
        model = Remote(function, cache=tmp_path / "cache", name="shop")
        return TextExplainer(model).explain("great chips")

    with pytest.raises(LimetteError, match=message):
        explain(lambda text: bad if text.strip() == "chips" else score(text))
    assert explain(score).attributions[0].name == "great"


def test_inputs_that_differ_have_different_digests():
    day = pd.Timestamp("2024-01-01")
    inputs = [
        *("1", b"1", 1, 1.0, True, None, "None", pd.NA, pd.NaT, [1], [[1]], ["a", "b"], ["ab"]),
        *(
            {"a": 1},
            {"b": 1},
            ["a", 1],
            "\ud800",
            day,
            day.tz_localize("UTC"),
            day + pd.Timedelta(1),
        ),
        *(np.zeros(4), np.zeros((2, 2)), np.zeros(4, int), np.array(["a", 1], dtype=object)),
        *(scipy.sparse.csr_array(row) for row in ([[0, 1]], [[1, 0]], [[0, 1, 0]], [[0, 2]])),
        *(Image.new("L", size) for size in ((2, 3), (3, 2))),
    ]
    assert len(set(map(digest, inputs))) == len(inputs)


def test_only_a_cache_needs_to_know_the_type_of_an_input(tmp_path):
    assert Remote(lambda _: 1)([object()]) == [1]
    with pytest.raises(LimetteError, match="cannot tell one object from another"):
        Remote(lambda _: 1, cache=tmp_path / "cache")([object()])


def test_columns_that_share_a_name_are_refused():
    with pytest.raises(LimetteError, match="share a name"):
        Remote(len)(pd.DataFrame([[1, 2]], columns=["a", "a"]))
