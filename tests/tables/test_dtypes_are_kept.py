import datetime as dt
import pickle
from decimal import Decimal

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from limette import TabularExplainer
from tests.tables.tabletools import (
    Spy,
    cells,
    dtypes,
    every_frame,
    every_library,
    every_neighborhood,
    explain,
    people,
    row_of,
    score,
    unseen_warnings,
    weights,
)

INTS = [1, 2, None, 4]
FLOATS = [0.1, 2.5, None, np.inf]
WORDS = ["a", "b", None, "c"]
FLAGS = [True, False, None, True]
TIMES = [dt.datetime(2020, 1, 1, 3), dt.datetime(2021, 1, 1), None, dt.datetime(2022, 5, 5)]
DATES = [time and time.date() for time in TIMES]
SPANS = [time and time - TIMES[0] for time in TIMES]
MONEY = [Decimal("1.50"), Decimal("2.25"), None, Decimal("3.00")]
LISTS = [[1], [1, 2], None, []]

IN_PANDAS = [
    *(([1, 2, 3, 4], dtype) for dtype in ["int8", "uint64", "float32", "category"]),
    *((INTS, dtype) for dtype in ["Int8", "Float32", "int32[pyarrow]", "Sparse[float]"]),
    *((WORDS, dtype) for dtype in ["string", "string[pyarrow]", "category"]),
    *((TIMES, dtype) for dtype in ["M8[s]", "datetime64[ns, Asia/Tokyo]", "period[D]"]),
    *((v, object) for v in [INTS, FLOATS, WORDS, FLAGS, TIMES, DATES, MONEY, LISTS, [None] * 4]),
    (WORDS, pd.CategoricalDtype(["c", "unused", "b", "a"], ordered=True)),
    ([1, "1", 1.0, True], object),
    ([np.nan] * 4, float),
    (FLAGS, "boolean"),
    (SPANS, "m8[ns]"),
]
IN_POLARS_AND_ARROW = [
    (INTS, pl.Int8, pa.uint64()),
    (FLOATS, pl.Float32, pa.float32()),
    ([1.0, np.nan, None, 2.0], None, None),
    (WORDS, pl.String, pa.string_view()),
    (WORDS, pl.Categorical, pa.dictionary(pa.int8(), pa.string())),
    (WORDS, pl.Enum(["c", "b", "a"]), pa.dictionary(pa.int32(), pa.string(), ordered=True)),
    (TIMES, pl.Datetime("ms", "Asia/Tokyo"), pa.timestamp("s", "Asia/Tokyo")),
    *((values, None, None) for values in [FLAGS, DATES, SPANS, MONEY, LISTS, [None] * 4]),
]
IN_NUMPY = [([1, 2, 3, 4], "i1"), ([1, 0, 1, 1], bool), (list("abcd"), str), (DATES, "M8[D]")]
TABLES = [
    *(pd.DataFrame({"x": pd.Series(values, dtype=dtype)}) for values, dtype in IN_PANDAS),
    *(pl.DataFrame({"x": pl.Series(v, dtype=dtype)}) for v, dtype, _ in IN_POLARS_AND_ARROW),
    *(pa.table({"x": pa.array(values, dtype)}) for values, _, dtype in IN_POLARS_AND_ARROW),
    *(np.array(values, dtype).reshape(-1, 1) for values, dtype in IN_NUMPY),
    pa.record_batch({"x": INTS}),
    pa.table({"x": pa.chunked_array([["a", "b"], ["c", None]]).dictionary_encode()}),
]


@pytest.mark.parametrize("data", TABLES, ids=lambda table: str(dtypes(table))[:40])
@pytest.mark.parametrize("neighborhood", ["values", "bins"])
def test_the_model_gets_the_datas_type_dtypes_and_values(data, neighborhood):
    model = Spy()
    explainer = TabularExplainer(model, data, neighborhood=neighborhood, feature_names=["x"])
    for row in [row_of(data, 0), row_of(data, 2), {"x": cells(data, 0)[3]}]:
        assert not unseen_warnings(explainer.explain(row, num_samples=128))
    assert {type(batch) for batch in model.batches} == {type(data)}
    assert all(dtypes(batch) == dtypes(data) for batch in model.batches)
    assert set(map(repr, model.seen(0))) == set(map(repr, cells(data, 0)))


@pytest.mark.parametrize("data", TABLES, ids=lambda table: str(dtypes(table))[:40])
def test_slopes_run_on_every_dtype(data):
    model = Spy()
    explainer = TabularExplainer(model, data, neighborhood="slopes", feature_names=["x"])
    for row in [row_of(data, 0), row_of(data, 2), {"x": cells(data, 0)[1]}]:
        assert not unseen_warnings(explainer.explain(row, num_samples=128))
    assert all(dtypes(batch) == dtypes(model.batches[0]) for batch in model.batches)


@every_frame
def test_slopes_change_integers_to_floats_and_nothing_else(convert):
    model, data = Spy(score), convert(people())
    explain(model, data, row_of(data, 0), neighborhood="slopes", num_samples=256)
    expected = convert(people().astype({"age": "float64", "visits": "Float64"}))
    assert all(dtypes(batch) == dtypes(expected) for batch in model.batches)
    assert set(model.seen(6)) <= set(cells(data, 6))


@every_frame
@every_neighborhood
def test_every_library_gives_one_answer(convert, neighborhood):
    frame, options = people(), {"neighborhood": neighborhood, "num_samples": 256}
    found = explain(score, convert(frame), row_of(convert(frame), 5), **options)
    expected = explain(score, frame.sample(frac=1, random_state=0), frame.iloc[5], **options)
    assert weights(found) == pytest.approx(weights(expected), abs=1e-9)
    assert found.instance == expected.instance


@every_neighborhood
def test_a_pipeline_can_select_columns_by_name(neighborhood):
    frame = people()
    prepare = make_column_transformer(
        (OneHotEncoder(), ["city", "plan", "member"]), (SimpleImputer(), ["visits"])
    )
    model = make_pipeline(prepare, LogisticRegression()).fit(frame, frame.city == "Lima")
    found = explain(model, frame, frame.iloc[5], neighborhood=neighborhood, num_samples=512)
    assert found.attributions[0].name == "city"
    assert found.prediction == pytest.approx(model.predict_proba(frame.iloc[[5]]).max())


@pytest.mark.parametrize(
    "model",
    [
        xgboost.XGBClassifier(n_estimators=10, enable_categorical=True, n_jobs=1),
        lightgbm.LGBMClassifier(n_estimators=10, verbose=-1, n_jobs=1),
    ],
    ids=["xgboost", "lightgbm"],
)
@pytest.mark.parametrize("exact", [None, False])
def test_boosters_see_the_category_and_not_its_code(model, exact):
    frame = pd.DataFrame({"size": pd.Categorical([10, 20, 30] * 100), "x": np.arange(300.0)})
    model.fit(frame, (frame["size"] == 20).astype(int))
    for position in range(3):
        found = explain(model, frame, frame.iloc[position], exact=exact, num_samples=256)
        expected = model.predict_proba(frame.iloc[[position]])[0]
        assert list(found.outputs.values()) == pytest.approx(expected)
        assert found.attributions[0].description == f"size = {frame['size'][position]}"


def test_nanoseconds_reach_the_model():
    frame = pd.DataFrame({"at": pd.to_datetime([10**18 + 1, 10**18 + 2])})
    found = explain(lambda t: t["at"].dt.nanosecond, frame, frame.iloc[1], num_samples=512)
    assert (found.prediction, *weights(found)) == pytest.approx((2, 0.5), abs=0.05)


def overwriting(table):
    outputs = score(table)
    if isinstance(table, np.ndarray):
        table[:] = 0
    elif isinstance(table, pd.DataFrame):
        table.iloc[:, 0] = 0
        table.iloc[:, 3] = "plus"
        table.columns.name = "changed"
        del table["city"]
    elif isinstance(table, pl.DataFrame):
        table[0, "age"] = 0
        table.drop_in_place("city")
    return outputs


@every_library
@every_neighborhood
def test_a_model_that_overwrites_its_input_harms_nothing(convert, neighborhood):
    data, options = convert(people()), {"neighborhood": neighborhood, "batch_size": 100}
    found = explain(overwriting, data, row_of(data, 0), num_samples=256, **options)
    assert found == explain(score, data, row_of(data, 0), num_samples=256, **options)
    assert pickle.dumps(data) == pickle.dumps(convert(people()))


@every_library
def test_later_changes_to_the_data_and_pickling_change_nothing(convert):
    data, row = convert(people()), row_of(convert(people()), 0)
    explainer = TabularExplainer(score, data)
    before = explainer.explain(row, num_samples=256)
    overwriting(data)
    assert explainer.explain(row, num_samples=256) == before
    assert pickle.loads(pickle.dumps(explainer)).explain(row, num_samples=256) == before
