"""The forms of a series, its windows and their names, and forecasts."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.linear_model import LinearRegression

import limette
from limette import LimetteError, SeriesExplainer
from tests.engine.subjects import by_feature

VALUES = np.random.default_rng(0).normal(size=(2, 24)).astype(np.float32)
HOURS = pd.date_range("2024-03-01", periods=24, freq="h", tz="Europe/Berlin", name="at")
FRAME = pd.DataFrame(VALUES.T, HOURS, ["load", "heat"])


def total(batch):
    return [np.nansum(np.asarray(own, float)) for own in batch]


@pytest.mark.parametrize(
    ("series", "read"),
    [
        (VALUES, lambda own: own[1]),
        (VALUES.T, lambda own: own[:, 1]),
        (VALUES.T.astype(object), lambda own: own[:, 1]),
        (FRAME, lambda own: own.heat),
        (FRAME.astype("Float32"), lambda own: own.heat),
        (FRAME.reset_index(), lambda own: own.heat),
        (pl.from_pandas(FRAME.reset_index()), lambda own: own["heat"]),
        (pa.Table.from_pandas(FRAME), lambda own: own["heat"]),
    ],
    ids=["first", "last", "objects", "index", "nullable", "column", "polars", "arrow"],
)
def test_every_form_gives_the_same_weights_and_reaches_the_model_as_it_came(series, read):
    def form(own):
        dtypes = getattr(own, "schema", None) or getattr(own, "dtypes", None)
        return type(own), own.shape, str(own.dtype if dtypes is None else dtypes)

    def model(batch):
        assert {form(own) for own in batch} == {form(series)}
        assert all(own.index.equals(series.index) for own in batch if hasattr(own, "iloc"))
        return total(map(read, batch))

    exp = SeriesExplainer(model, windows=2, by="both", fill=0).explain(series)
    assert by_feature(exp) == pytest.approx([0, 0, *VALUES[1].reshape(2, 12).sum(axis=1)], abs=1e-5)
    assert (exp.attributions[0].value, len(exp.instance.channels)) == (1, 2)


@pytest.mark.parametrize("series", [FRAME.load, pl.from_pandas(FRAME.load), list(VALUES[0])])
def test_one_channel_needs_no_second_axis(series):
    def model(batch):
        assert all(np.shape(own) == (24,) for own in batch)
        return total(batch)

    exp = SeriesExplainer(model, windows=3, fill=0).explain(series)
    assert by_feature(exp) == pytest.approx(VALUES[0].reshape(3, 8).sum(axis=1), abs=1e-5)


def names(index, windows):
    series = pd.Series(np.arange(len(index), 0.0, -1), index)
    exp = SeriesExplainer(total, windows=windows, fill=0).explain(series)
    return [item.description for item in sorted(exp.attributions, key=lambda item: item.spans)]


@pytest.mark.parametrize(
    ("index", "windows", "first"),
    [
        (range(4), 2, "steps 0–1"),
        (range(4), 9, "step 0"),
        ([0.0, 0.25, 0.5, 0.75], [0.5], "0 to 0.25"),
        (pd.to_timedelta(range(4), "h"), 2, "0 days 00:00:00 to 0 days 01:00:00"),
        (range(1990, 1994), [0, 3, 4], "1990 to 1992"),
        (HOURS, 4, "2024-03-01 00:00 to 05:00"),
        (HOURS, [HOURS[2], "2024-03-01T09:00+01:00"], "2024-03-01 00:00 to 01:00"),
        (pd.date_range("2024-02-28", periods=6), ["2024-03-02"], "2024-02-28 to 2024-03-01"),
        (pd.period_range("2024-01", periods=6, freq="M"), 2, "2024-01 to 2024-03"),
        (
            pd.date_range("2024-01-01", periods=4, freq="20ms"),
            2,
            "2024-01-01 00:00:00.000 to 00:00:00.020",
        ),
    ],
)
def test_a_window_is_named_by_real_times(index, windows, first):
    assert names(index, windows)[0] == first


@pytest.mark.parametrize("steps", [300, 30_000])
def test_change_points_find_a_shift_and_a_burst_among_gaps(steps):
    series, unit = np.random.default_rng(1).normal(size=steps), steps // 100
    series[21 * unit : 50 * unit] += 6
    series[70 * unit : 77 * unit] *= 12
    series[5 * unit : 8 * unit] = np.nan
    exp = SeriesExplainer(total, windows="changes").explain(series)
    assert exp.instance.edges == pytest.approx(np.array([0, 21, 50, 70, 77, 100]) * unit, abs=3)


def test_without_a_change_point_the_windows_are_equal_and_a_warning_says_so():
    exp = SeriesExplainer(total, windows="changes", fill=0).explain(np.ones(24), num_samples=99)
    assert exp.feature_count == 12
    assert "No change point" in exp.warnings[0]


def test_the_axis_of_time_follows_the_evidence_and_a_close_guess_is_said():
    def explain(**options):
        exp = SeriesExplainer(total, by="channel", fill=0, **options).explain(np.ones((5, 3)))
        return exp.instance.steps, "time_axis" in " ".join(exp.warnings)

    assert explain() == (5, True)
    assert explain(time_axis=-1) == (3, False)
    assert explain(channel_names=list("abcde")) == (3, False)
    assert explain(data=[np.ones((5, 3)), np.ones((5, 9))]) == (3, False)


def forecast(batch):
    return np.array([[own[-1], 2 * own[-2], own[-1] + own[0]] for own in batch])


def test_a_forecast_is_explained_by_one_horizon_or_by_their_sum(tmp_path):
    explainer = SeriesExplainer(forecast, fill=0)
    exp = explainer.explain([1.0, 10, 100], target="sum")
    assert (exp.prediction, *by_feature(exp)) == pytest.approx([221, 1, 20, 200])
    assert by_feature(exp.for_target(1)) == pytest.approx([0, 20, 0])
    assert explainer.explain([1.0, 10, 100]).for_target("sum") == exp
    for _ in range(2):
        many = explainer.explain_many([[1.0, 10, 100]], target="sum", checkpoint=tmp_path / "work")
        assert many[0].prediction == 221


def test_a_remote_function_gets_one_frame_and_caches_it(tmp_path):
    calls = []

    def explain(frame):
        remote = limette.Remote(
            lambda own: calls.append(1) or own.load.sum(), cache=tmp_path / "c.db", name="load"
        )
        calls.clear()
        return SeriesExplainer(remote, windows=2, fill=0).explain(frame).as_list(), len(calls)

    (first, paid), (again, free) = explain(FRAME), explain(FRAME)
    assert (again, free) == (first, 0)
    assert explain(FRAME.shift(freq="D"))[1] == paid > 0


@pytest.mark.parametrize(
    ("options", "series", "message"),
    [
        ({}, [], "none of them 0"),
        ({}, "tea", "A series has the shape"),
        ({}, np.ones((2, 3, 9)), "call explain_many"),
        ({}, [[1, 2], [3]], "different lengths"),
        ({}, np.ones((4, 4)), "Cannot tell which axis"),
        ({}, [np.nan] * 3, "one gap"),
        ({}, np.broadcast_to(1.0, 10**9), "the limit is"),
        ({}, FRAME.set_index("load", append=True), "several levels"),
        ({"windows": [9, 3]}, FRAME, "must increase"),
        ({"windows": [50]}, FRAME, "inside the series"),
        ({"windows": ["2024-03-01"]}, VALUES, "no times"),
        ({"windows": ["2024-03-01 06:00"]}, FRAME, "no time like"),
        ({"windows": 3, "by": "channel"}, FRAME, "no windows"),
        ({"channel_names": ["a"]}, FRAME, "check time_axis"),
        ({"time_axis": 2}, VALUES, "not of a batch"),
        ({"fixed": ["load", "heat"]}, FRAME, "every channel"),
    ],
)
def test_what_cannot_be_explained_is_refused(options, series, message):
    with pytest.raises(LimetteError, match=message):
        SeriesExplainer(total, **options).explain(series)


@pytest.mark.parametrize(
    ("many", "message"),
    [(FRAME, "to_numpy"), ([1.0, 2.0], "call explain"), ([VALUES, VALUES.T], "Set time_axis")],
)
def test_what_is_no_collection_of_series_is_refused(many, message):
    with pytest.raises(LimetteError, match=message):
        SeriesExplainer(total).explain_many(many)


def test_data_with_another_channel_does_not_turn_the_axes_round():
    with pytest.raises(LimetteError, match="the same channels"):
        SeriesExplainer(total, np.ones((30, 24, 4))).explain(np.ones((24, 3)))


def test_a_frame_as_data_is_matched_to_one_channel_by_its_labels():
    def weights(data, series):
        explainer = SeriesExplainer(total, data, fill="average", windows=2)
        return by_feature(explainer.explain(series)).tolist()

    history = pd.DataFrame({"id": 9.0, "load": 1.0, "heat": 7.0}, range(20))
    assert weights(history, 3 * history.load[-2:]) == pytest.approx([2, 2])
    assert weights(history, pd.Series({"heat": 8.0, "load": 8.0})) == pytest.approx([1, 7])
    assert weights((own for own in [np.ones(4), np.zeros(1)]), [3.0] * 4) == pytest.approx([4, 4])
    with pytest.raises(LimetteError, match="the column that is its history"):
        weights(history, np.ones(2))


def test_a_model_of_named_steps_gets_them_by_name():
    table = pd.DataFrame(VALUES.T.astype(float), columns=["lag2", "lag1"])
    model = LinearRegression().fit(table, table @ [1, 10])
    exp = SeriesExplainer(model, fill=0).explain(pd.Series({"lag1": 2.0, "lag2": 3.0}))
    assert dict(exp.as_list()) == pytest.approx({"lag1": 20, "lag2": 3})


@pytest.mark.parametrize(
    "times", [HOURS.astype(str), pd.period_range("2024", periods=24, freq="M")]
)
def test_a_column_of_times_in_any_spelling_is_never_changed(times):
    def model(batch):
        assert all(own.when.tolist() == list(times) for own in batch)
        return total(own.load for own in batch)

    frame = pd.DataFrame({"when": times, "load": VALUES[0]})
    exp = SeriesExplainer(model, windows=[str(times[6])]).explain(frame)
    assert (exp.instance.channels, exp.instance.edges) == (("load",), (0, 6, 24))


def test_durations_and_identifiers_are_pointed_out():
    frame = FRAME.assign(down=pd.to_timedelta(VALUES[0], "h"), id=list("abcdefghijklmnopqrstuvwx"))
    exp = SeriesExplainer(lambda batch: total(own.load for own in batch), windows=2).explain(frame)
    assert exp.attributions[0].description.startswith("2024-03-01")
    assert "'down' holds times" in exp.warnings[0]
    assert "'id' has another category" in exp.warnings[1]


def test_change_points_find_a_short_surge_on_a_wave_beside_another_channel():
    series = np.stack([np.sin(np.arange(96) / 3.8), np.random.default_rng(0).normal(size=96)])
    series[0, 50:55] += 3
    assert {50, 55} <= set(SeriesExplainer(total, windows="changes").explain(series).instance.edges)


def test_a_pickled_forecast_keeps_its_sum():
    exp = SeriesExplainer(forecast, [[1.0, 2, 3]], fill="data").explain([4.0, 4, 4])
    assert pickle.loads(pickle.dumps(exp)).for_target("sum") == exp.for_target("sum")
