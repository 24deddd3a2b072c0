"""Words beside columns, and columns that are held still."""

import itertools
import math
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.linear_model import LinearRegression

import limette
from limette import LimetteError, TabularExplainer

ORDERS = pd.DataFrame(
    {
        "stars": [1, 2, 5, 4],
        "review": ["cold chips", None, "great chips, great tea", ""],
        "price": [9.0, 3.0, 5.0, 7.0],
    }
)
ROW = {"stars": 5, "review": "soggy chips, great tea", "price": 3.0}


def records(table):
    return pd.DataFrame(table.to_pandas() if hasattr(table, "to_pandas") else table).to_numpy()


def mood(table):
    rows = records(table)
    words = np.array([("great" in str(text)) - 3 * ("soggy" in str(text)) for text in rows[:, 1]])
    return (2 * rows[:, 0] - rows[:, 2] + words).astype(float)


def weights(exp):
    return {item.name: item.weight for item in exp.attributions}


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.astype({"review": "string"}),
        pl.from_pandas,
        pa.Table.from_pandas,
        pd.DataFrame.to_numpy,
    ],
    ids=["pandas", "string", "polars", "arrow", "array"],
)
def test_words_and_columns_are_on_one_scale_and_the_model_gets_its_dtypes(convert):
    data, seen = convert(ORDERS), set()

    def kind(table):
        return type(table), str(getattr(table, "schema", getattr(table, "dtypes", None)))

    def model(table):
        seen.add(kind(table))
        return mood(table)

    exp = TabularExplainer(model, data, text=[1], feature_names=list(ORDERS)).explain(ROW)
    expected = {"stars": 4, "price": 3, "soggy": -3, "great": 1, "chips": 0, "tea": 0}
    assert weights(exp) == pytest.approx(expected, abs=1e-5)
    assert seen == {kind(data)}
    assert exp.warnings == ()
    soggy = next(item for item in exp.attributions if item.name == "soggy")
    assert (soggy.description, soggy.value, soggy.spans) == (
        "“soggy” in review",
        "review",
        ((0, 5),),
    )


def test_a_model_in_which_words_and_columns_interact_matches_brute_force():
    def model(table):
        soggy, tea = (table.review.str.contains(word) for word in ("soggy", "tea"))
        return np.tanh(table.stars * (0.5 - soggy) + tea * table.price / 4)

    row, words = ROW | {"review": "soggy tea"}, ["soggy", "tea"]
    masks, means, shares = np.array(list(itertools.product([0, 1], repeat=4))), [], []
    for stars, price, *kept in masks:
        values = itertools.product([5] if stars else ORDERS.stars, [3] if price else ORDERS.price)
        text = " ".join(itertools.compress(words, kept))
        means.append(
            model(pd.DataFrame(values, columns=["stars", "price"]).assign(review=text)).mean()
        )
        off = 4 - stars - price - sum(kept)
        shares.append(math.exp(-off / (2 * 0.75**2 * 4)) / math.comb(4, off))
    truth = LinearRegression().fit(masks, means, shares).coef_
    exp = TabularExplainer(model, ORDERS, text=["review"]).explain(row, num_samples=4000)
    for item in exp.attributions:
        assert item.low <= truth[item.features[0]] <= item.high
        assert item.high - item.low < 0.06


def test_two_hundred_words_do_not_drown_the_columns():
    def model(table):
        return np.tanh((table.stars - 3) * (table.price - 5) / -6 + table.stars / 4)

    long = ROW | {"review": " ".join(f"w{i}" for i in range(200))}
    alone = weights(TabularExplainer(model, ORDERS, fixed=["review"]).explain(long))
    exp = TabularExplainer(model, ORDERS, text=["review"]).explain(long)
    assert [item.name for item in exp.attributions[:2]] == list(alone)
    assert {name: weights(exp)[name] for name in alone} == pytest.approx(alone, rel=0.1)
    assert exp.converged


@pytest.mark.parametrize("text", [None, np.nan, "", " ?! "])
def test_a_text_without_words_is_sent_as_it_is(text):
    sent = []

    def model(table):
        sent.extend(table.review)
        return mood(table)

    exp = TabularExplainer(model, ORDERS, text=["review"]).explain(ROW | {"review": text})
    assert weights(exp) == pytest.approx({"stars": 4, "price": 3}, abs=1e-5)
    assert all(pd.isna(own) if pd.isna(text) else own == text for own in sent)
    assert "not varied" in exp.to_html()


def test_many_rows_share_batches_and_keep_their_own_texts(tmp_path):
    explainer = TabularExplainer(mood, ORDERS, text=["review"])
    many = explainer.explain_many(ORDERS, num_samples=200)
    for position, exp in enumerate(many):
        alone = explainer.explain(ORDERS.iloc[position], num_samples=200)
        assert weights(exp) == pytest.approx(weights(alone))
    assert many.importance()["“great” in review"] == pytest.approx(1, abs=1e-3)
    many.save(tmp_path / "all.jsonl")
    assert limette.load(tmp_path / "all.jsonl").to_html() == many.to_html()


def test_texts_alone_have_every_variant_tried():
    exp = TabularExplainer(mood, ORDERS, text=["review"], fixed=["stars", "price"]).explain(ROW)
    assert weights(exp) == pytest.approx({"soggy": -3, "great": 1, "chips": 0, "tea": 0})
    assert exp.attributions[0].stderr == 0


def test_shapley_values_of_many_rows_each_start_from_their_own_fixed_columns():
    explainer = TabularExplainer(mood, ORDERS, text=["review"], fixed=["price"], kernel="shapley")
    for exp, price in zip(explainer.explain_many(ORDERS), ORDERS.price, strict=True):
        assert exp.intercept == pytest.approx(2 * 3 - price, abs=0.01)
        assert exp.local_prediction == pytest.approx(exp.prediction)


@pytest.mark.parametrize(("neighborhood", "step"), [("values", 0.5), ("bins", 1), ("slopes", 0.5)])
def test_a_fixed_column_keeps_each_rows_value(neighborhood, step):
    data = np.column_stack([np.tile([0.0, 1], 20), np.arange(40.0)])
    explainer = TabularExplainer(
        lambda rows: rows[:, 0] * rows[:, 1], data, neighborhood=neighborhood, fixed=[1]
    )
    many = explainer.explain_many([[1, 3], [1, 100]])
    assert [weights(exp) for exp in many] == [
        pytest.approx({"x0": step * own}, rel=1e-3) for own in (3, 100)
    ]
    assert many[1].warnings == ()


def test_a_group_is_fixed_by_its_name_and_a_linear_model_is_then_sampled():
    data = np.random.default_rng(0).normal(size=(50, 3))
    model = LinearRegression().fit(data, data.sum(axis=1))
    exp = TabularExplainer(model, data, groups={"place": [0, 2]}, fixed=["place"]).explain(data[0])
    assert weights(exp) == pytest.approx({"x1": data[0, 1] - data[:, 1].mean()}, abs=0.01)
    assert not exp.exact


def test_a_checkpoint_knows_a_row_by_its_fixed_columns_too(tmp_path):
    explainer = TabularExplainer(mood, ORDERS, fixed=["review"])
    explainer.explain_many([ROW], checkpoint=tmp_path / "work", num_samples=50)
    with pytest.raises(LimetteError, match="other inputs"):
        explainer.explain_many(
            [ROW | {"review": "x"}], checkpoint=tmp_path / "work", num_samples=50
        )


def test_a_pickled_result_holds_no_other_review():
    assert b"cold" not in pickle.dumps(TabularExplainer(mood, ORDERS, text=["review"]).explain(ROW))


@pytest.mark.parametrize(
    ("values", "is_prose"),
    [
        ([f"the strap broke after {i} days" for i in range(50)], True),
        ([f"料理は最高でしたが、店は{i}人には狭かった" for i in range(50)], True),
        (
            ["it came late and the box was torn open on one side", "all was just as it said"] * 25,
            True,
        ),
        ([f"Name{i}, Mr. First Middle" for i in range(50)], False),
        ([f"محمد عبدالله الحسيني{i}" for i in range(50)], False),
        ([f"https://example.org/a/b/c/{i}" for i in range(50)], False),
        (["neither agree nor disagree", "strongly agree"] * 25, False),
    ],
)
def test_undeclared_prose_gets_a_warning_that_names_the_option(values, is_prose):
    data = pd.DataFrame({"note": values, "x": np.arange(50.0)})

    def warnings(**options):
        explainer = TabularExplainer(lambda table: table.x, data, **options)
        return " ".join(explainer.explain(data.iloc[0], num_samples=200).warnings)

    assert ("text=['note']" in warnings()) == is_prose
    assert "text=" not in warnings(categorical=["note"]) + warnings(fixed=["note"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "review"}, "must be a list"),
        ({"text": ["reviews"]}, "Did you mean 'review'"),
        ({"text": ["stars"]}, "which holds 1"),
        ({"text": ["review"], "neighborhood": "bins"}, "no bin"),
        ({"text": ["review"], "exact": True}, "always sampled"),
        ({"fixed": list(ORDERS)}, "every column"),
        ({"fixed": ["stars"], "groups": {"both": ["stars", "price"]}}, "move together"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(LimetteError, match=message):
        TabularExplainer(mood, ORDERS, **options)


def test_a_category_cannot_hold_the_variants_of_a_text():
    with pytest.raises(LimetteError, match="Convert the column to strings"):
        TabularExplainer(mood, ORDERS.astype({"review": "category"}), text=["review"])
