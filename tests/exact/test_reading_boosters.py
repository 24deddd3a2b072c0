"""XGBoost, LightGBM and CatBoost, read and compared with their own outputs."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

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

xgb, lgb, cb, pl, pa = map(
    pytest.importorskip, ("xgboost", "lightgbm", "catboost", "polars", "pyarrow")
)
XGB = {"n_estimators": 6, "max_depth": 3, "n_jobs": 1}
LGB = {"n_estimators": 6, "num_leaves": 7, "min_child_samples": 5, "n_jobs": 1, "verbose": -1}
LGB_CATEGORIES = LGB | {"min_data_per_group": 5, "cat_smooth": 1}
CB = {"iterations": 8, "depth": 3, "thread_count": 1, "verbose": 0, "allow_writing_files": False}
CB |= {"learning_rate": 0.5}
xgb_regressor, xgb_classifier = partial(xgb.XGBRegressor, **XGB), partial(xgb.XGBClassifier, **XGB)
lgb_regressor = partial(lgb.LGBMRegressor, **LGB)
lgb_classifier = partial(lgb.LGBMClassifier, **LGB)
cb_regressor = partial(cb.CatBoostRegressor, **CB)
cb_classifier = partial(cb.CatBoostClassifier, **CB)
NOISE = np.random.default_rng(2).normal(size=len(X))
BAGGED = {"subsample": 0.7, "subsample_freq": 1}


@pytest.mark.parametrize("data", [X, HOLES], ids=["whole", "holes"])
@pytest.mark.parametrize(
    ("make", "target"),
    [
        (xgb_regressor, Y),
        (xgb_regressor, PAIR),
        (partial(xgb_regressor, multi_strategy="multi_output_tree"), PAIR),
        (partial(xgb_regressor, objective="reg:absoluteerror"), Y),
        (partial(xgb_regressor, objective="reg:quantileerror", quantile_alpha=[0.2, 0.8]), Y),
        (partial(xgb_regressor, objective="reg:logistic"), TWO),
        (partial(xgb_regressor, tree_method="exact", gamma=3, max_depth=5), Y),
        (partial(xgb_regressor, booster="dart", rate_drop=0.5), Y),
        (partial(xgb.XGBRFRegressor, **XGB), Y),
        (partial(xgb.XGBRFClassifier, **XGB), TWO),
        (xgb_classifier, TWO),
        (partial(xgb_classifier, base_score=0.2), TWO),
        (partial(xgb_classifier, objective="binary:logitraw"), TWO),
        (partial(xgb_classifier, objective="multi:softprob", num_class=2), TWO),
        (lgb_regressor, Y),
        (partial(lgb_regressor, objective="l1"), Y),
        (partial(lgb_regressor, objective=lambda y, f: (f - y, np.ones(len(y)))), Y),
        (partial(lgb_regressor, zero_as_missing=True), Y),
        (partial(lgb_regressor, use_missing=False), Y),
        (partial(lgb_regressor, boosting_type="dart"), Y),
        (partial(lgb_regressor, boosting_type="rf", **BAGGED), Y),
        (partial(lgb_classifier, boosting_type="rf", **BAGGED), TWO),
        (partial(lgb_classifier, sigmoid=0.4), TWO),
        (partial(lgb_classifier, objective="cross_entropy"), TWO),
        (partial(lgb_classifier, objective="multiclass", num_class=2), TWO),
        (cb_regressor, Y),
        (partial(cb_regressor, nan_mode="Max"), Y),
        (partial(cb_regressor, loss_function="MultiRMSE"), PAIR),
        (partial(cb_regressor, loss_function="MultiRMSE", grow_policy="Depthwise"), PAIR),
        (partial(cb_regressor, grow_policy="Lossguide", max_leaves=5), Y),
        (cb_classifier, TWO),
        (partial(cb_classifier, grow_policy="Depthwise", nan_mode="Max"), TWO),
        (partial(cb_classifier, loss_function="MultiClass"), TWO),
    ],
)
def test_a_booster_is_read_to_the_last_bit_of_each_threshold(make, target, data):
    model = make().fit(data, target)
    assert_read(model, awkward(model))


@pytest.mark.parametrize("make", [xgb_regressor, lgb_regressor, cb_regressor])
@pytest.mark.parametrize(
    "convert",
    [
        np.asarray,
        lambda rows: rows.astype(object),
        pd.DataFrame,
        lambda rows: pd.DataFrame(rows).astype("Int64").mask(rows % 7 == 0),
        lambda rows: pl.DataFrame(rows, schema=list("0123")),
    ],
)
def test_big_integers_are_rounded_as_the_library_rounds_them(make, convert):
    rows = (X * 10).astype(np.int64) + 2**25
    assert_read(make().fit(rows.astype(float), Y), convert(rows))


@pytest.mark.parametrize("make", [xgb_regressor, lgb_regressor])
def test_an_arrow_table_with_nulls_is_read(make):
    table = pa.Table.from_pandas(pd.DataFrame(HOLES, columns=list("abcd")))
    assert_read(make().fit(table, Y), table)


def test_rankers_are_read():
    groups = np.arange(len(X)) // 20
    assert_read(xgb.XGBRanker(**XGB).fit(X, THREE, qid=groups), X)
    assert_read(lgb.LGBMRanker(**LGB).fit(X, THREE, group=np.bincount(groups)), X)
    assert_read(cb.CatBoostRanker(**CB).fit(X, THREE, group_id=groups), X)


def test_a_model_of_bare_leaves_has_no_inputs():
    assert assert_read(xgb_regressor(gamma=1e9).fit(X, Y), X).sources == ()
    assert assert_read(lgb_regressor(min_child_samples=999).fit(X, Y), X).sources == ()


@pytest.mark.parametrize("missing", [0.0, 0.13, -999])
def test_xgboost_reads_its_own_mark_as_missing(missing):
    data = np.nan_to_num(HOLES, nan=missing)
    assert_read(xgb_regressor(missing=missing).fit(data, Y), np.r_[data, HOLES[:30]])


def test_only_xgboosts_wrapper_stops_at_the_best_iteration():
    model = xgb_regressor(n_estimators=30, early_stopping_rounds=3, num_parallel_tree=2)
    booster = model.fit(X, Y, eval_set=[(X, NOISE)], verbose=False).get_booster()
    stopped = assert_read(model, X)
    whole = assert_read(booster, X, lambda rows: booster.predict(xgb.DMatrix(rows)))
    assert len(stopped.terms.roots) == len(whole.terms.roots) - 6


def test_lightgbm_and_catboost_stop_at_the_best_iteration():
    data = lgb.Dataset(X, Y)
    booster = lgb.train(
        {"verbose": -1, "num_threads": 1},
        data,
        valid_sets=[data.create_valid(X, NOISE)],
        callbacks=[lgb.early_stopping(3, verbose=False)],
        keep_training_booster=True,
    )
    assert len(assert_read(booster, X).terms.roots) < booster.num_trees()
    model = cb_regressor(use_best_model=True).fit(X, Y, eval_set=(X, NOISE))
    assert len(assert_read(model, X).terms.roots) < CB["iterations"]


def _with_levels(levels):
    return FRAME.assign(kind=FRAME["kind"].cat.set_categories(list(levels)))


@pytest.mark.parametrize("one_hot", [1, 99])
def test_xgboost_finds_a_frames_categories_by_name(one_hot):
    model = xgb_regressor(enable_categorical=True, max_cat_to_onehot=one_hot)
    structure = assert_read(model.fit(_with_levels("uvwxy"), Y), _with_levels("uvwxy"))
    assert structure.terms.categories
    assert_read(model, _with_levels("yxvu"), example=_with_levels("uvwxy")[:3])
    with pytest.raises(NotExactError, match="not trained on"):
        structure.encode(FRAME)
    with pytest.raises(NotExactError, match="code of a category"):
        read(model.set_params(missing=0), FRAME[:3])


def test_xgboost_reads_categories_in_any_script_and_any_frame():
    frame = FRAME.assign(
        kind=FRAME["kind"].cat.rename_categories(["é", "ab", "日本", "c", "üü", "d"])
    )
    assert_read(xgb_regressor(enable_categorical=True).fit(frame, Y), frame)
    table = pl.from_pandas(frame.drop(columns="size"))
    assert_read(xgb_regressor(enable_categorical=True).fit(table, Y), table[::-1])


def test_codes_in_an_array_are_cut_to_whole_numbers():
    model = xgb_regressor(enable_categorical=True, feature_types=list("qqqc")).fit(HOLES, Y)
    assert assert_read(model, awkward(model)).terms.categories
    model = lgb_regressor(**LGB_CATEGORIES).fit(HOLES, Y, categorical_feature=[3])
    assert assert_read(model, awkward(model)).terms.categories


@pytest.mark.parametrize("options", [{"sigmoid": 0.4}, {"boosting_type": "rf", **BAGGED}])
def test_lightgbms_scores_are_its_raw_sums(options):
    assert_read(lgb_classifier(**options).fit(X, TWO).decision_function, X)


def test_lightgbm_finds_a_frames_categories_by_name():
    model = lgb_regressor(**LGB_CATEGORIES).fit(_with_levels("uvwxy"), Y)
    assert assert_read(model, _with_levels("zyxvu")).terms.categories
    assert_read(model.booster_, FRAME)


def test_lightgbm_reads_sets_of_many_levels():
    data = np.c_[np.arange(len(X)) % 80, X[:, 0]]
    model = lgb_regressor(**LGB_CATEGORIES, min_data_in_bin=1).fit(data, Y, categorical_feature=[0])
    assert max(codes.max() for codes in assert_read(model, data).terms.categories.values()) > 32


@pytest.mark.parametrize("policy", ["SymmetricTree", "Depthwise", "Lossguide"])
@pytest.mark.parametrize("options", [{"max_ctr_complexity": 1}, {"one_hot_max_size": 9}])
def test_catboosts_categories_depend_on_one_column_and_take_unseen_levels(policy, options):
    model = cb_regressor(grow_policy=policy, cat_features=["kind", "size"], **options).fit(FRAME, Y)
    unseen = FRAME.assign(kind=FRAME["kind"].cat.rename_categories({"u": "new"}))
    structure = assert_read(model, pd.concat([FRAME[:50], unseen[:50]]))
    assert {len(own) for own in structure.sources} == {1}
    assert {1} in structure.sources
    assert structure.mixed_by is None


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame[frame.columns[::-1]],
        lambda frame: frame.to_numpy(object),
        lambda frame: pl.from_pandas(frame.astype({"kind": str, "size": int})),
    ],
)
def test_catboost_takes_its_columns_by_name_and_from_any_table(convert):
    model = cb_classifier(cat_features=["kind", "size"], max_ctr_complexity=1).fit(FRAME, TWO)
    assert_read(model, convert(FRAME))


def test_a_counter_over_several_columns_depends_on_them_all():
    options = {"iterations": 40, "depth": 4, "one_hot_max_size": 1, "max_ctr_complexity": 3}
    target = (X[:, 3] % 2 == 0) ^ (X[:, 1] > 0)
    model = cb_classifier(cat_features=["kind", "size"], **options).fit(FRAME, target)
    structure = assert_read(model, FRAME[:80])
    assert any(own >= {1, 3} for own in structure.sources)
    assert "max_ctr_complexity" in structure.mixed_by


def test_a_symmetric_tree_repeats_one_test_along_each_level():
    model = cb_regressor().fit(X, Y)
    model.set_scale_and_bias(0.5, [3])
    trees = assert_read(model, X).terms
    level = trees.roots[:1]
    for _ in range(CB["depth"]):
        assert len(set(zip(trees.inputs[level], trees.thresholds[level], strict=True))) == 1
        level = np.r_[trees.left[level], trees.right[level]]
    assert (trees.left[level] < 0).all()


def test_a_sum_of_catboost_models_of_different_depths_is_read():
    assert_read(cb.sum_models([cb_regressor(depth=depth).fit(X, Y) for depth in (2, 0, 3)]), X)


def test_a_bare_catboost_gives_probabilities_or_raw_sums():
    model = cb.CatBoost(CB | {"loss_function": "Logloss"}).fit(X, TWO)
    assert_read(model, X, partial(model.predict, prediction_type="Probability"))
    assert_read(cb.CatBoost(CB | {"loss_function": "Poisson"}).fit(X, THREE), X)


@pytest.mark.parametrize(
    ("make", "target", "clause"),
    [
        (xgb_classifier, THREE, "all 3 classes"),
        (lgb_classifier, THREE, "all 3 classes"),
        (cb_classifier, THREE, "all 3 classes"),
        (xgb_classifier, np.c_[TWO, 1 - TWO], "several targets"),
        (partial(xgb_regressor, objective="count:poisson"), THREE, "poisson"),
        (partial(xgb.XGBRegressor, booster="gblinear", n_jobs=1), Y, "linear booster"),
        (partial(lgb_regressor, objective="tweedie"), THREE, "tweedie"),
        (partial(lgb_regressor, reg_sqrt=True), Y, "sqrt"),
        (partial(lgb_regressor, linear_tree=True), Y, "linear models"),
        (partial(lgb_classifier, pred_early_stop=True), TWO, "skips trees"),
        (partial(cb_regressor, loss_function="Poisson"), THREE, "Poisson"),
    ],
)
def test_an_output_that_is_no_sum_is_refused(make, target, clause):
    with pytest.raises(NotExactError, match=clause):
        read(make().fit(X, target), X[:3])


@pytest.mark.parametrize("make", [xgb_regressor, lgb_regressor, cb_regressor])
def test_a_booster_is_counted_and_its_refit_is_noticed(make, capfd):
    model = make().fit(X, Y)
    structure = read(model, X[:3])
    left = structure.terms.left
    nodes = (left < 0).sum() if "CatBoost" in type(model).__name__ else len(left)
    assert read(model, X[:3], nodes).is_current()
    with pytest.raises(NotExactError, match="nodes"):
        read(model, X[:3], nodes - 1)
    assert capfd.readouterr() == ("", "")
    model.fit(X, -Y)
    assert not structure.is_current()


def test_a_native_booster_changed_in_place_is_noticed():
    matrix = xgb.DMatrix(X, Y, nthread=1)
    booster, other = (xgb.train({"eta": eta, "nthread": 1}, matrix, 3) for eta in (0.1, 0.2))
    light = lgb.train({"verbose": -1}, lgb.Dataset(X, Y), 3, keep_training_booster=True)
    cat = cb_regressor().fit(X, Y)
    for model, change in [
        (booster, lambda: booster.load_model(other.save_raw())),
        (booster, lambda: booster.update(matrix, 3)),
        (light, light.update),
        (cat, lambda: cat.set_leaf_values(2 * cat.get_leaf_values())),
        (cat, lambda: cat.set_scale_and_bias(2, [0])),
        (cat, lambda: cat.shrink(3)),
    ]:
        structure = read(model, X[:3])
        change()
        assert not structure.is_current()
