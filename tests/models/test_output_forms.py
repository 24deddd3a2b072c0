import enum
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import scipy.special

from limette import LimetteError
from limette.models.adapt import adapt
from limette.models.protocol import Meaning

P = np.array([0.1, 0.7, 0.4])
BOTH = np.column_stack([1 - P, P])


def read(answer, count=3, **options):
    model = adapt(lambda _: answer, **options)
    outputs = model(["text"] * count, count)
    return outputs, model.meaning(outputs)


@pytest.mark.parametrize(
    "answer",
    [
        BOTH,
        BOTH.astype(object),
        BOTH.tolist(),
        [list(map(Decimal, row)) for row in BOTH],
        list(BOTH),
        iter(BOTH),
        BOTH[:, None, :],
        list(BOTH[:, None, :]),
        pd.Series(list(BOTH)),
        pd.DataFrame(BOTH),
        scipy.sparse.csr_array(BOTH),
    ],
)
def test_every_form_of_two_columns_reads_alike(answer):
    outputs, meaning = read(answer)
    np.testing.assert_array_equal(outputs, BOTH)
    assert outputs.dtype == np.float64
    assert not np.shares_memory(outputs, BOTH)
    assert meaning == Meaning((0, 1), "probability", True)


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_named_columns_give_the_labels(form):
    outputs, meaning = read(form({"no": 1 - P, "yes": P}))
    np.testing.assert_array_equal(outputs, BOTH)
    assert meaning.labels == ("no", "yes")


def test_records_are_matched_by_key_within_and_across_batches():
    answers = iter([[{"a": 1, "b": 2}, {"b": 4, "a": 3}], [{"b": 6, "a": 5}]])
    model = adapt(lambda _: next(answers))
    assert model(["x", "y"], 2).tolist() == [[1, 2], [3, 4]]
    assert model(["z"], 1).tolist() == [[5, 6]]


@pytest.mark.parametrize("answer", [P, P[:, None], P.tolist(), pd.Series(P), pl.Series(P)])
@pytest.mark.parametrize("options", [{"task": "classification"}, {"class_names": [0, 1]}])
def test_one_probability_is_the_second_class(answer, options):
    outputs, meaning = read(answer, **options)
    np.testing.assert_array_equal(outputs, BOTH)
    assert meaning == Meaning((0, 1), "probability", True)


def test_one_column_is_otherwise_a_number():
    assert read(P)[1] == Meaning(("output",), "value", False)
    assert read(P, class_names=["price"])[1].labels == ("price",)


def test_columns_are_probabilities_only_if_they_sum_to_one_or_are_claimed():
    assert read(BOTH / 2)[1] == Meaning((0, 1), "value", False)
    assert read(BOTH * 3 - 1)[1].unit == "value"
    assert read(BOTH, task="regression")[1].unit == "value"
    assert read(BOTH / 2, task="classification")[1].unit == "probability"


def test_a_batch_of_one_may_be_squeezed():
    assert read(np.array([0.2, 0.8]), count=1)[0].tolist() == [[0.2, 0.8]]
    assert read(0.5, count=1)[0].tolist() == [[0.5]]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_list_of_arrays_is_multi_label(count):
    outputs, meaning = read([BOTH[:count], BOTH[:count]], count)
    np.testing.assert_array_equal(outputs, BOTH[:count, [1, 1]])
    assert meaning.unit == "probability"


def test_activations_match_scipy_without_overflow():
    scores = np.array([[1.0, -2.0], [900.0, -900.0], [0.0, 3.0]])
    outputs, meaning = read(scores, activation="softmax")
    np.testing.assert_allclose(outputs, scipy.special.softmax(scores, axis=1))
    assert meaning.unit == "probability"
    np.testing.assert_allclose(read(scores, activation="sigmoid")[0], scipy.special.expit(scores))
    np.testing.assert_allclose(read(scipy.special.logit(P), activation="sigmoid")[0], BOTH)
    with pytest.raises(LimetteError, match="activation='sigmoid'"):
        read(P, activation="softmax")


@pytest.mark.parametrize(
    ("names", "plain"),
    [
        (np.array(["a", "b"]), ("a", "b")),
        (np.array([3, 5]), (3, 5)),
        (np.array([False, True]), (False, True)),
        ({1: "b", 0: "a"}, ("a", "b")),
        (enum.Enum("Mood", "sad glad"), ("sad", "glad")),
        (np.array(["2020-01-01", "2021-01-01"], "M8[D]"), ("2020-01-01", "2021-01-01")),
    ],
)
def test_labels_are_plain_values(names, plain):
    labels = read(BOTH, class_names=names)[1].labels
    assert labels == plain
    assert list(map(type, labels)) == list(map(type, plain))


def test_a_picklable_function_stays_picklable():
    model = pickle.loads(pickle.dumps(adapt(np.negative)))
    np.testing.assert_array_equal(model(BOTH, 3), -BOTH)


def ranked(p, labels=("no", "yes")):
    entries = [{"label": label, "score": s} for label, s in zip(labels, (1 - p, p), strict=True)]
    return sorted(entries, key=lambda entry: -entry["score"])


def zero_shot(p):
    lists = {f"{key}s": [entry[key] for entry in ranked(p)] for key in ("label", "score")}
    return {"sequence": "text", **lists}


@pytest.mark.parametrize("form", [ranked, zero_shot])
def test_a_pipelines_labels_are_matched_whichever_leads(form):
    outputs, meaning = read([*map(form, P)])
    np.testing.assert_array_equal(outputs, BOTH)
    assert meaning == Meaning(("no", "yes"), "probability", True)
    for answer in (form(P[1]), [form(P[1])]):
        np.testing.assert_array_equal(read(answer, count=1)[0], BOTH[1:2])


def test_class_names_are_matched_to_ranked_labels_and_never_guessed():
    np.testing.assert_array_equal(
        read([*map(ranked, P)], class_names=["Yes", "No"])[0], BOTH[:, ::-1]
    )
    numbered = [ranked(p, ("LABEL_0", "LABEL_1")) for p in P]
    np.testing.assert_array_equal(read(numbered, class_names=["good", "bad"])[0], BOTH)
    with pytest.raises(LimetteError, match="no fixed order"):
        read([*map(ranked, P)], class_names=["good", "bad"])


def test_only_the_top_label_is_refused_once_it_changes():
    with pytest.raises(LimetteError, match="top_k=None"):
        read([ranked(p)[0] for p in P])
    model = adapt(lambda texts: [ranked(float(text))[0] for text in texts])
    assert model(["0.25"], 1).tolist() == [[0.75]]
    with pytest.raises(LimetteError, match="top_k=None"):
        model(["0.75"], 1)


@pytest.mark.parametrize("form", [np.asarray, list, np.ndarray.tolist])
def test_each_step_has_its_own_columns_and_softmax(form):
    steps = np.random.default_rng(0).normal(size=(3, 4, 2))
    outputs, meaning = read(form(steps))
    assert (
        outputs[:, meaning.labels.index("output 1 at step 2")].tolist() == steps[:, 2, 1].tolist()
    )
    outputs, meaning = read(form(steps), activation="softmax", class_names=["dry", "wet"])
    np.testing.assert_allclose(outputs, scipy.special.softmax(steps, axis=2).reshape(3, 8))
    assert meaning.labels[:3] == ("dry at step 0", "wet at step 0", "dry at step 1")
