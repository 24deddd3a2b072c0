"""What the model is sent in place of a window, and the weights that follow."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from limette import LimetteError, SeriesExplainer
from tests.engine.subjects import by_feature

RANDOM = np.random.default_rng(0)


def variants(series, data=None, calls=60, **options):
    """Each mask, with what the model got for it."""
    sent = []

    def model(batch):
        sent.extend(batch.copy())
        return np.arange(len(batch)) * 0.0

    exp = SeriesExplainer(model, data, **options).explain(
        series, num_samples=calls, max_samples=calls
    )
    count = len(exp.samples.masks) - 8  # The last calls are repeats.
    return list(zip(exp.samples.masks[:count], sent, strict=False))


@settings(max_examples=15)
@given(st.lists(st.one_of(st.integers(-9, 9), st.just(np.nan)), min_size=12, max_size=12))
def test_interpolation_is_numpys_between_the_values_kept(values):
    series = np.array([1.0, *values[1:]])
    for mask, sent in variants(series, windows=6):
        kept = mask.repeat(2)
        known = np.flatnonzero(kept & ~np.isnan(series))
        line = np.interp(range(12), known, series[known]) if len(known) else np.nanmean(series)
        np.testing.assert_allclose(sent, np.where(kept, series, line), atol=1e-12)


def test_a_blend_is_one_donor_plus_a_line_that_meets_the_series():
    series, data = RANDOM.normal(size=12), RANDOM.normal(50, 1, size=(3, 12))
    for mask, sent in variants(series, data, windows=6):
        known = np.flatnonzero(mask.repeat(2))
        blends = [
            own + (np.interp(range(12), known, (series - own)[known]) if len(known) else 0)
            for own in data
        ]
        assert any(np.allclose(sent, blend) for blend in blends)


@pytest.mark.parametrize("fill", [None, "interpolate"])
def test_the_default_fills_make_no_jump_for_the_model_to_explain(fill):
    data = np.linspace(0, 30, 120) + RANDOM.normal(0, 20, (40, 1))
    series = data[0] + 4 * (np.arange(120) == 75)

    def steepest(batch):
        return np.abs(np.diff(batch)).max(axis=1)

    exp = SeriesExplainer(steepest, data, fill=fill).explain(series)
    first, second = exp.attributions[:2]
    assert first.spans == ((70, 80),)
    assert first.weight == pytest.approx(4, rel=0.02)
    assert abs(second.weight) < 0.1


@pytest.mark.parametrize(
    ("by", "shape"), [("window", (1, 3)), ("channel", (2, 1)), ("both", (2, 3))]
)
@pytest.mark.parametrize("fill", ["data", "average", "mean", 2, [1, -1]])
def test_a_linear_models_weight_is_what_the_feature_adds_over_its_fill(by, shape, fill):
    series, slopes, data = *RANDOM.normal(size=(2, 2, 12)), RANDOM.normal(size=(9, 2, 12))
    explainer = SeriesExplainer(
        lambda batch: (batch * slopes).sum(axis=(1, 2)),
        data,
        by=by,
        fill=fill,
        windows=None if by == "channel" else 3,
    )
    exp = explainer.explain(series, num_samples=3000)
    named = {"data": data.mean(axis=0), "mean": series.mean(axis=1, keepdims=True)}
    named["average"] = named["data"]
    gains = slopes * (
        series - (named[fill] if isinstance(fill, str) else np.reshape(fill, (-1, 1)))
    )
    truth = gains.reshape(shape[0], 2 // shape[0], shape[1], -1).sum(axis=(1, 3)).ravel()
    assert (np.abs(by_feature(exp) - truth) <= 3 * by_feature(exp, "stderr") + 1e-9).all()
    assert by_feature(exp, "stderr").max() < (0.2 if fill == "data" else 1e-9)


def test_intervals_hold_the_weight_over_the_donors_at_their_rate():
    series, data = RANDOM.normal(size=8), RANDOM.normal(size=(20, 8)) + RANDOM.normal(size=(20, 1))
    explainer = SeriesExplainer(lambda batch: batch.sum(axis=1), data, windows=8, fill="data")
    runs = [explainer.explain(series, num_samples=300, seed=seed) for seed in range(30)]
    truth = series - data.mean(axis=0)
    held = [(by_feature(exp, "low") <= truth) & (truth <= by_feature(exp, "high")) for exp in runs]
    assert 0.92 <= np.mean(held) < 1


def test_one_long_history_lends_stretches_of_itself_with_its_gaps_closed():
    history = np.arange(100.0)
    history[40:45] = np.nan
    lent = [
        sent for mask, sent in variants(-np.ones(6), history, windows=1, fill="data") if not mask[0]
    ]
    assert all(np.array_equal(own, own[0] + np.arange(6)) for own in lent)
    assert len({own[0] for own in lent}) > 20


def test_donors_of_other_lengths_are_stretched():
    data = [np.array([1.0, 2, 3]), np.repeat([1.0, 2, 3], 3)]
    lent = [
        sent for mask, sent in variants(np.zeros(6), data, windows=1, fill="data") if not mask[0]
    ]
    assert {tuple(own) for own in lent} == {(1, 1, 2, 2, 3, 3)}


def test_one_reference_fixes_the_input_so_every_mask_is_tried():
    explainer = SeriesExplainer(lambda batch: batch.sum(axis=1), [[1.0, 2, 3]], fill="data")
    exp = explainer.explain([5.0, 5, 5])
    assert by_feature(exp) == pytest.approx([4, 3, 2])
    assert not by_feature(exp, "stderr").any()


@pytest.mark.parametrize(
    ("fill", "expected"),
    [
        ("interpolate", {"a", "b"}),
        ("mean", {"a", "b"}),
        ("blend", {"a", "b", "c"}),
        ("average", {"a", "b", "c"}),
        ({"mode": "off"}, {"a", "b", "off"}),
    ],
)
@pytest.mark.parametrize("dtype", [object, "category"])
def test_a_category_takes_only_real_values(fill, expected, dtype):
    frame = pd.DataFrame({"mode": pd.Series(list("aaabba"), dtype=dtype), "code": [1, 9] * 3})
    other = pd.DataFrame({"code": [5, 1] * 3, "mode": list("cccccc"), "label": 0.5})
    sent = variants(frame, [other, frame], windows=6, fill=fill, categorical=["code"])
    assert {value for _, own in sent for value in own["mode"]} == expected
    assert {value for _, own in sent for value in own.code} <= {1, 5, 9}


def test_whole_numbers_are_rounded_and_never_wrap_around():
    series, data = np.array([250, 250, 250], np.uint8), [[0, 200, 0], [0, 100, 0]]
    sent = [own for mask, own in variants(series, data, windows=3) if mask.tolist() == [1, 0, 1]]
    assert {(own.dtype.name, *own.tolist()) for own in sent} == {("uint8", 250, 255, 250)}


def test_a_fixed_channel_is_never_changed():
    series = RANDOM.normal(size=(2, 12))
    sent = variants(series, by="both", windows=6, fixed=["day"], channel_names=["day", "load"])
    assert all(len(mask) == 6 and (own[0] == series[0]).all() for mask, own in sent)


def first_step(batch):
    return batch[:, 0]


def test_a_result_holds_none_of_the_data_and_later_changes_to_it_do_nothing():
    data = np.full((3, 4), 1234.5678)
    explainer = SeriesExplainer(first_step, data, fill="data")
    data[:] = 0
    exp = explainer.explain(np.zeros(4), num_samples=100)
    assert exp.attributions[0].weight == pytest.approx(-1234.5678)
    assert np.full(4, 1234.5678).tobytes() not in pickle.dumps(exp.refit(num_features=1)._refit)


@pytest.mark.parametrize(
    ("data", "fill", "message"),
    [
        (None, "data", "Pass some series as data"),
        (None, "linear", "must be one of"),
        (None, 0.5, "whole numbers"),
        (None, [0, 0], "fill has 2 values"),
        (None, np.zeros((2, 12)), "one reference series"),
        (np.zeros((4, 2, 12)), None, "the same channels"),
        (np.zeros((12, 2)), None, "at most 2"),
        ([], None, "holds no series"),
    ],
)
def test_a_fill_that_does_not_fit_is_refused(data, fill, message):
    with pytest.raises(LimetteError, match=message):
        SeriesExplainer(first_step, data, fill=fill).explain(np.arange(12))
