"""Models that `lime` crashes on, or explains the wrong output of."""

import pickle

import numpy as np
import pandas as pd
import pytest
import skimage.data
from catboost import CatBoostRegressor
from sklearn.linear_model import LinearRegression

from limette import LimetteError
from limette.compat.lime_image import LimeImageExplainer, SegmentationAlgorithm
from limette.compat.lime_tabular import LimeTabularExplainer, RecurrentTabularExplainer
from limette.compat.submodular_pick import SubmodularPick
from tests.tables.tabletools import Spy, cells, every_frame, row_of

DATA = np.random.default_rng(0).normal(size=(200, 3))
SLOPES = np.array([1.0, 2.0, 3.0])
WEIGHTS = SLOPES * DATA.std(axis=0)


def three_outputs(rows):
    return rows * SLOPES


def regression(model=three_outputs, **options):
    explainer = LimeTabularExplainer(
        DATA, "regression", discretize_continuous=False, random_state=0
    )
    return explainer.explain_instance(DATA[0], model, num_samples=500, **options)


def leading(output):
    return str(output), pytest.approx(WEIGHTS[output], rel=0.01)


@pytest.mark.parametrize("fit", [{}, {"model_regressor": LinearRegression()}])
@pytest.mark.parametrize(
    ("labels", "output"), [(None, 0), ((0,), 0), ((1,), 1), ((2,), 2), ([-1], 2)]
)
def test_labels_choose_a_regressions_output(labels, output, fit):
    found = regression(**fit, **({} if labels is None else {"labels": labels}))
    found = pickle.loads(pickle.dumps(found))
    assert found.as_list()[0] == leading(output)
    assert found.local_exp[1][0] == (output, -found.local_exp[0][0][1])
    assert found.predicted_value == found.to_limette().prediction == three_outputs(DATA)[0, output]
    assert f"output {output}" in found.as_html()


def test_an_output_that_was_not_explained_is_not_passed_off_as_another():
    assert regression(labels=(2,)).as_list(2)[0] == leading(2)
    with pytest.raises(LimetteError, match=r"labels=\(2,\)"):
        regression().as_list(2)
    with pytest.raises(LimetteError, match="has 3 outputs"):
        regression(labels=(3,))
    with pytest.warns(UserWarning, match="only 0 is explained"):
        assert regression(labels=range(3)).as_list()[0] == leading(0)


@pytest.mark.parametrize("labels", [(0,), (1,), (0, 1), None, "price"])
def test_a_single_output_needs_no_labels(labels):
    assert regression(lambda rows: 3 * rows[:, 2], labels=labels).as_list(0)[0] == leading(2)


@pytest.mark.parametrize(("options", "output"), [({}, 0), ({"labels": (1,)}, 1)])
def test_windows_and_picks_pass_the_labels_on(options, output):
    windows = RecurrentTabularExplainer(DATA[:, None], "regression", random_state=0)
    options = {"method": "full", "num_exps_desired": 1, "num_samples": 200, **options}
    pick = SubmodularPick(windows, DATA[:2, None], lambda batch: batch[:, 0], **options)
    assert pick.explanations[0].predicted_value == DATA[0, output]


def shops():
    return pd.DataFrame({"size": np.arange(200), "shop": np.int16([10, 20, 30, 40] * 50)})


@every_frame
@pytest.mark.parametrize("dtype", ["int16", "Int64", object])
@pytest.mark.parametrize("discretize", [True, False])
def test_a_declared_category_keeps_its_integers(convert, dtype, discretize):
    frame = shops().astype({"shop": dtype})
    if dtype == "Int64":
        frame.loc[5, "shop"] = None
    data, model = convert(frame), Spy()
    explainer = LimeTabularExplainer(
        data, "regression", categorical_features=["shop"], discretize_continuous=discretize
    )
    explainer.explain_instance(row_of(data, 0), model, num_samples=100)
    for batch in model.batches:
        assert getattr(batch["shop"], "dtype", None) == getattr(data["shop"], "dtype", None)
        assert {type(value) for value in cells(batch, 1) if not pd.isna(value)} == {int}
        assert {type(value) for value in cells(batch, 0)} == {float}


@pytest.mark.parametrize("shop", [25, 2.5, 70_000, np.nan])
def test_a_code_that_the_data_lacks_is_sent_unchanged(shop):
    model, explainer = Spy(), LimeTabularExplainer(shops(), "regression", categorical_features=[1])
    explainer.explain_instance({"size": 3, "shop": shop}, model, num_samples=100)
    np.testing.assert_equal(model.seen(1)[0], shop)


@pytest.mark.parametrize("form", ["frames", "arrays", "a frame and an array"])
def test_catboost_gets_its_categories(form):
    frame = shops()
    model = CatBoostRegressor(
        20, 1, cat_features=["shop"], one_hot_max_size=4, allow_writing_files=False, thread_count=1
    ).fit(frame, 8 * (frame.shop == 10), silent=True)
    data = frame.to_numpy() if form == "arrays" else frame
    row = frame.iloc[0] if form == "frames" else frame.to_numpy()[0]
    explainer = LimeTabularExplainer(data, "regression", categorical_features=[1], random_state=0)
    found = explainer.explain_instance(row, model.predict, num_samples=300)
    assert found.predicted_value == model.predict(frame)[0]
    assert found.local_exp[1][0] == (1, pytest.approx(8, abs=0.1))


def explain_image(image, segmentation):
    def corner(batch):
        assert batch.shape[1:3] == image.shape[:2]
        assert image.ndim == 2 or (batch.shape[3], batch.dtype) == (image.shape[2], image.dtype)
        return batch[:, 0, 0, 0] + 1.0

    return LimeImageExplainer(random_state=0).explain_instance(
        image, corner, hide_color=0, top_labels=1, num_samples=64, segmentation_fn=segmentation
    )


@pytest.mark.parametrize("segmentation", [None, SegmentationAlgorithm("quickshift", kernel_size=3)])
@pytest.mark.parametrize(
    ("change", "is_grey"),
    [
        (lambda rgb: rgb[..., :1], True),
        (lambda rgb: np.dstack([rgb[..., 0], np.ones(rgb.shape[:2])]), True),
        (lambda rgb: np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)]), False),
        (lambda rgb: rgb.repeat([5, 4, 4], axis=2) * np.uint16(16), False),
        (lambda rgb: rgb.repeat([5, 4, 4], axis=2) / 100 - 3, False),
    ],
    ids=["1", "2", "4", "13 of twelve bits", "13 normalised"],
)
def test_any_number_of_channels_is_segmented_as_its_picture_is(change, is_grey, segmentation):
    rgb = skimage.data.chelsea()[::5, ::6].copy()
    rgb[-1, -2:] = [[0], [255]]
    found = explain_image(change(rgb), segmentation)
    plain = explain_image(rgb[..., 0] if is_grey else rgb, segmentation)
    assert len(np.unique(found.segments)) >= 4
    assert np.array_equal(found.segments, plain.segments)
    shown, mask = found.get_image_and_mask(0, positive_only=False, num_features=1)
    assert np.array_equal(mask != 0, found.segments == found.segments[0, 0])
    assert shown.shape[:2] == found.to_limette().instance.preview.shape[:2]
