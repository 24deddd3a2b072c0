"""3-D scans."""

import json

import numpy as np
import pytest

import limette
from limette import ImageExplainer, LimetteError

OCTANTS = np.kron(np.arange(1, 9).reshape(2, 2, 2), np.ones((6, 5, 8), int))


def scan_with_a_spot():
    scan = np.random.default_rng(0).integers(90, 100, OCTANTS.shape).astype(np.int16)
    scan[7, 1, 12] = 900
    return scan


def brightest(batch):
    return batch.reshape(len(batch), -1).max(axis=1)


@pytest.mark.parametrize("axis", [None, 0, -1])
def test_a_segments_weight_is_its_sum_in_any_layout(axis):
    scan, sent = scan_with_a_spot(), set()
    given = scan if axis is None else np.stack([scan, 2 * scan], axis)

    def total(batch):
        sent.add((batch.shape[1:], batch.dtype))
        return batch.reshape(len(batch), -1).sum(axis=1)

    exp = ImageExplainer(total, segments=OCTANTS, fill=np.zeros_like(given)).explain(given)
    expected = {n: scan[n == OCTANTS].sum() * (1 if axis is None else 3) for n in range(1, 9)}
    assert {item.name: item.weight for item in exp.attributions} == pytest.approx(expected)
    assert sent == {(given.shape, given.dtype)}


@pytest.mark.parametrize(
    "options",
    [{}, {"segments": "grid", "fill": "blur"}, {"segments": 8}, {"segments": lambda _: OCTANTS}],
)
def test_the_first_slice_shown_has_the_spot(options):
    explainer = ImageExplainer(brightest, volume=True, **options)
    exp = explainer.explain(scan_with_a_spot(), num_samples=200)
    assert exp.attributions[0].name == exp.segments[7, 1, 12]
    assert exp.to_html().split("<small>Slice ")[1].startswith("7<")


def test_a_segment_says_where_it_is_in_every_view(tmp_path):
    exp = ImageExplainer(brightest, segments=OCTANTS).explain(scan_with_a_spot())
    assert exp.attributions[0].description == "segment 6, slices 6–11, upper right"
    assert "Slice 7" in [ax.get_title() for ax in exp.plot().axes]
    form = exp.to_dict()
    form["instance"]["telling"][0] = 99
    (tmp_path / "why.json").write_text(json.dumps(form))
    with pytest.raises(LimetteError, match="do not fit the scan"):
        limette.load(tmp_path / "why.json")


def test_a_stack_of_scans_is_many_and_one_scan_is_not():
    explainer = ImageExplainer(brightest, segments=OCTANTS)
    assert "2 scans" in explainer.explain_many(np.stack([scan_with_a_spot()] * 2)).to_html()
    with pytest.raises(LimetteError, match="For one image call explain"):
        explainer.explain_many(scan_with_a_spot())


@pytest.mark.parametrize(
    ("options", "shape", "message"),
    [
        ({}, (12, 10, 16), "volume=True"),
        ({"volume": True}, (12, 10), "A volume has the shape"),
        ({"segments": OCTANTS}, (12, 10, 15), "one label for each voxel"),
        ({"volume": True, "segments": "quickshift"}, (12, 10, 16), "for flat images"),
        ({"volume": True, "fill": np.zeros((10, 16))}, (12, 10, 16), "A scan's fill"),
        ({"volume": True}, (500, 500, 500), "the limit is"),
    ],
)
def test_what_does_not_fit_is_refused(options, shape, message):
    with pytest.raises(LimetteError, match=message):
        ImageExplainer(brightest, **options).explain(np.broadcast_to(1.0, shape))


def test_a_checkpoint_tells_a_scan_from_a_brighter_copy(tmp_path):
    explainer, scan = ImageExplainer(brightest, segments=OCTANTS), scan_with_a_spot()
    explainer.explain_many([scan], checkpoint=tmp_path / "work")
    with pytest.raises(LimetteError, match="other inputs"):
        explainer.explain_many([4 * scan], checkpoint=tmp_path / "work")
