"""Pipelines: each input's sources are checked against the columns that really move it."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing as pre
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectFromModel, SelectKBest, VarianceThreshold, f_regression
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, MissingIndicator, SimpleImputer
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline, make_union
from sklearn.tree import DecisionTreeRegressor

from limette.exact.reading import read
from limette.exact.structure import NotExactError
from tests.exact.test_reading_support import FRAME, HOLES, PAIR, THREE, TWO, X, Y, assert_read

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::UserWarning")
LEVELS = np.c_[X[:, 3], X[:, 0] > 0, np.round(X[:, 1]), X[:, 2] > 1]
WITH_EMPTY = np.c_[HOLES[:, :1], np.full(len(X), np.nan), HOLES[:, 1:]]


def true_sources(structure, table):
    """Roll one column at a time, and see which inputs move."""
    before, moved = structure.encode(table), []
    for column in range(table.shape[1]):
        changed, order = table.copy(), np.roll(np.arange(len(table)), 1)
        if isinstance(table, pd.DataFrame):
            changed[table.columns[column]] = table.iloc[:, column].array[order]
        else:
            changed[:, column] = table[order, column]
        same = np.isclose(structure.encode(changed), before, atol=1e-12, equal_nan=True)
        moved.append(~same.all(axis=0))
    return tuple(frozenset(np.flatnonzero(own).tolist()) for own in np.transpose(moved))


def assert_traced(model, table):
    structure = assert_read(model, table)
    assert structure.sources == true_sources(structure, table)
    return structure


@pytest.mark.parametrize(
    ("step", "data"),
    [
        (pre.StandardScaler(), X),
        (pre.MinMaxScaler(), X),
        (pre.MaxAbsScaler(), X),
        (pre.RobustScaler(), X),
        (pre.PowerTransformer(), X),
        (pre.QuantileTransformer(n_quantiles=9), X),
        (pre.Binarizer(), X),
        (pre.KBinsDiscretizer([2, 3, 4, 2], strategy="uniform"), X),
        (pre.KBinsDiscretizer([2, 3, 4, 2], strategy="uniform", encode="onehot-dense"), X),
        (pre.KBinsDiscretizer(3, strategy="uniform", encode="ordinal"), X),
        (pre.SplineTransformer(n_knots=3, include_bias=False), X),
        (pre.FunctionTransformer(np.tanh), X),
        (pre.FunctionTransformer(), X),
        (pre.OneHotEncoder(), LEVELS),
        (pre.OneHotEncoder(drop="if_binary", sparse_output=False), LEVELS),
        (pre.OneHotEncoder(drop="first", min_frequency=38, sparse_output=False), LEVELS),
        (pre.OneHotEncoder(max_categories=3, sparse_output=False), LEVELS),
        (pre.OrdinalEncoder(), LEVELS),
        (pre.TargetEncoder(target_type="continuous"), LEVELS),
        (FrozenEstimator(pre.TargetEncoder().fit(LEVELS, THREE)), LEVELS),
        (SimpleImputer(add_indicator=True), HOLES),
        (SimpleImputer(strategy="median"), WITH_EMPTY),
        (SimpleImputer(keep_empty_features=True), WITH_EMPTY),
        (MissingIndicator(), HOLES),
        (VarianceThreshold(0.3), LEVELS),
        (SelectKBest(f_regression, k=2), X),
        (SelectFromModel(Lasso(0.05)), X),
        (make_union(pre.StandardScaler(), "drop", "passthrough", pre.Binarizer()), X),
        (
            make_pipeline(SimpleImputer(add_indicator=True), "passthrough", VarianceThreshold()),
            HOLES,
        ),
    ],
)
def test_a_step_that_treats_columns_alone_keeps_them_apart(step, data):
    structure = assert_traced(make_pipeline(step, Ridge()).fit(data, Y), data)
    assert {len(own) for own in structure.sources} == {1}
    assert structure.mixed_by is None


@pytest.mark.parametrize("remainder", ["drop", "passthrough", SimpleImputer()])
@pytest.mark.parametrize(
    "selection",
    [
        ["count", "a"],
        [-1, 0],
        np.array([True, False, False, False, True]),
        slice(None, "a"),
        slice("count", None),
        slice(0, 5, 4),
        make_column_selector("^a|count"),
        pd.Index(["count"]),
        [],
    ],
)
def test_a_column_transformer_selects_in_every_way(selection, remainder):
    columns = ColumnTransformer(
        [
            ("levels", pre.OneHotEncoder(), ["size", "kind"]),
            ("gone", "drop", ["b"]),
            ("numbers", pre.StandardScaler(), selection),
        ],
        remainder=remainder,
        sparse_threshold=0,
    )
    assert_traced(make_pipeline(columns, Ridge()).fit(FRAME, Y), FRAME[:40])


def _prepared(**options):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), pre.StandardScaler())
    levels = pre.OneHotEncoder(handle_unknown="ignore", **options)
    return make_column_transformer((levels, ["kind", "size"]), (numbers, ["b", "a"]))


def test_columns_are_followed_by_name_through_nested_steps():
    second = make_column_transformer(
        (pre.Binarizer(), make_column_selector("pipeline")), remainder="passthrough"
    )
    inner = Pipeline([("second", second), ("none", None), ("tree", DecisionTreeRegressor())])
    model = make_pipeline(_prepared(sparse_output=False), inner).set_output(transform="pandas")
    assert_traced(model.fit(FRAME, Y), FRAME)
    assert_traced(model, FRAME[FRAME.columns[::-1]].assign(unused=1))


def test_polars_frames_and_arrow_tables_are_read():
    pytest.importorskip("sklearn", "1.9", reason="Older ones may not know the newest Polars.")
    frame = pytest.importorskip("polars").from_pandas(FRAME.astype({"kind": str, "size": int}))
    model = make_pipeline(_prepared(sparse_output=False), LogisticRegression())
    structure = assert_read(model.set_output(transform="polars").fit(frame, TWO), frame)
    assert [min(own) for own in structure.sources] == [1] * 6 + [3, 3, 2, 0, 2]
    table = frame.to_arrow()
    model = make_pipeline(_prepared(), LogisticRegression()).fit(table, TWO)
    assert set(assert_read(model, table).sources) == set(structure.sources)


def test_an_array_of_objects_is_read():
    objects = FRAME.to_numpy(object)
    columns = make_column_transformer((pre.OrdinalEncoder(), [1]), remainder="passthrough")
    assert_traced(make_pipeline(columns, DecisionTreeRegressor()).fit(objects, Y), objects)


@pytest.mark.parametrize(
    ("library", "name", "options"),
    [
        ("xgboost", "XGBRegressor", {"n_jobs": 1}),
        ("lightgbm", "LGBMRegressor", {"n_jobs": 1, "verbose": -1}),
        ("catboost", "CatBoostRegressor", {"verbose": 0, "allow_writing_files": False}),
        ("sklearn.ensemble", "RandomForestRegressor", {}),
    ],
)
def test_what_a_sparse_table_leaves_out_is_read_as_each_library_reads_it(library, name, options):
    trees = getattr(pytest.importorskip(library), name)(n_estimators=5, max_depth=4, **options)
    columns = _prepared().set_params(sparse_threshold=1, remainder="passthrough")
    structure = assert_traced(make_pipeline(columns, trees).fit(FRAME, Y), FRAME)
    assert np.isnan(structure.encode(FRAME)).any() == (library == "xgboost")


def test_a_wide_one_hot_is_never_made_dense():
    data = np.c_[np.arange(len(X)), X[:, 3]]
    trees = make_pipeline(pre.OneHotEncoder(), DecisionTreeRegressor(max_depth=2))
    assert len(assert_read(trees.fit(data, Y), data).sources) <= 3
    linear = make_pipeline(pre.OneHotEncoder(), LinearRegression())
    assert assert_traced(linear.fit(data, PAIR), data).sources == ({0}, {0}, {1}, {1})


class Centred(pre.StandardScaler):
    def transform(self, data):
        return data - data.mean(axis=1, keepdims=True)


@pytest.mark.parametrize(
    "step",
    [PCA(2), pre.Normalizer(), KNNImputer(), Centred(), pre.FunctionTransformer(np.fliplr)],
)
def test_an_unknown_step_joins_all_of_its_columns_and_is_named(step):
    columns = make_column_transformer((step, [0, 2]), (pre.FunctionTransformer(np.round), [1]))
    structure = assert_read(make_pipeline(columns, Ridge()).fit(X, Y), X)
    assert structure.sources == ({0, 2}, {0, 2}, {1})
    assert structure.mixed_by == f"the pipeline's {type(step).__name__}"


def test_a_product_of_columns_depends_on_its_factors():
    both = FeatureUnion([("products", pre.PolynomialFeatures(include_bias=False))])
    assert "Polynomial" in assert_traced(make_pipeline(both, Ridge()).fit(X, Y), X).mixed_by


def test_a_text_columns_words_all_come_from_it():
    from sklearn.feature_extraction.text import CountVectorizer

    frame = FRAME.assign(kind=[f"a{kind} word" for kind in FRAME["kind"]])
    columns = make_column_transformer((CountVectorizer(), "kind"), ("passthrough", ["a"]))
    assert_traced(make_pipeline(columns, DecisionTreeRegressor()).fit(frame, Y), frame)


def test_a_step_that_looks_at_other_rows_is_refused():
    centre = pre.FunctionTransformer(lambda data: data - data.mean(axis=0))
    with pytest.raises(NotExactError, match="other rows"):
        read(make_pipeline(centre, Ridge()).fit(X, Y), X[:3])


def test_reading_is_silent_and_leaves_the_table_alone():
    model = make_pipeline(pre.StandardScaler(copy=False), Ridge()).fit(
        pd.DataFrame(X + 0).add_prefix("c"), Y
    )
    table = X.copy()
    with warnings.catch_warnings(action="error"):
        structure = read(model, table[:3])
    structure.encode(table)
    assert (table == X).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.fit(FRAME, Y),
        lambda model: model[0].fit(FRAME[:99]),
        lambda model: model[0].named_transformers_["pipeline"][1].partial_fit(X[:, :3]),
        lambda model: model[0].named_transformers_["pipeline"][1].mean_.fill(0),
        lambda model: model[0].named_transformers_["pipeline"][1].set_params(with_mean=False),
        lambda model: model.steps.insert(1, ("extra", pre.Binarizer())),
    ],
)
def test_a_change_to_any_step_is_noticed(change):
    model = make_pipeline(_prepared(), Ridge()).fit(FRAME, Y)
    structure = assert_read(model, FRAME)
    change(model)
    assert not structure.is_current()
