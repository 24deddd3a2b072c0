import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import limette
from limette.explanation.instances import ImageInstance
from limette.explanation.json_reading import from_dict, parse_line
from limette.explanation.json_writing import to_line
from tests.views import made_up


def reloaded(exp):
    return from_dict(parse_line(to_line(exp.to_dict()), "it"), "it")


def test_a_loaded_explanation_is_equal_and_renders_the_same(exp, tmp_path):
    exp.save(tmp_path / "why.json")
    loaded = limette.load(tmp_path / "why.json")
    assert loaded == exp
    assert loaded.samples is None
    assert (str(loaded), loaded.to_html()) == (str(exp), exp.to_html())


def test_the_file_is_the_dict(exp, tmp_path):
    exp.save(tmp_path / "why.json")
    form = json.loads((tmp_path / "why.json").read_bytes())
    assert form == exp.to_dict()
    assert (form["format_version"], form["options"]["seed"]) == (1, 0)


@pytest.mark.parametrize("labels", [(0, 1), ("0", "1"), (False, True), (0.0, 1.0), (1, "1")])
def test_labels_keep_their_type(labels):
    loaded = reloaded(made_up.table(target=labels[1], outputs=dict.fromkeys(labels, 0.5)))
    assert list(map(repr, loaded.outputs)) == list(map(repr, labels))
    assert repr(loaded.target) == repr(labels[1])


def test_numpy_scalars_are_written_as_plain_numbers():
    exp = made_up.table({"n": np.int64(3)}, [np.float32(0.5)], converged=np.True_)
    assert reloaded(exp).instance.values == (3,)


def test_an_endless_interval_is_strict_json():
    exp = made_up.table(extra=[made_up.attribution(3, "owner", 0.01, margin=math.inf)])
    assert exp.to_dict()["attributions"][-1]["low"] == "-Infinity"
    assert reloaded(exp) == exp


@given(st.text())
def test_any_text_comes_back_from_one_line(words):
    exp = made_up.text(f"great {words} \ud83d\u2028\n")
    assert to_line(exp.to_dict()).count(b"\n") == 1
    assert reloaded(exp) == exp


@pytest.mark.parametrize("dtype", ["uint8", "int16", ">i4", "int64", "uint64"])
def test_segments_keep_any_labels(dtype):
    limits = np.iinfo(dtype)
    labels = np.random.default_rng(0).choice(np.array([limits.min, 1, limits.max], dtype), (9, 7))
    exp = made_up.image()
    exp = replace(exp, instance=ImageInstance(exp.instance.preview, labels.T, (1, 2, 5, 6)))
    assert reloaded(exp) == exp
    assert reloaded(exp).segments.dtype.name == np.dtype(dtype).name


def test_twelve_megapixels_of_segments_take_a_few_kilobytes():
    rows, columns = np.ogrid[:3000, :4000]
    wavy = (columns + (90 * np.sin(rows / 70)).astype(int) + 90).astype(np.int16) // 500
    exp = made_up.image()
    labels = wavy + (rows // 500 * 10).astype(np.int16)
    exp = replace(exp, instance=ImageInstance(exp.instance.preview, labels))
    assert len(to_line(exp.to_dict())) < 50_000
    assert reloaded(exp) == exp


def test_the_frame_has_a_row_for_each_attribution(exp):
    frame = exp.to_frame()
    assert list(frame) == ["name", "description", "weight", "stderr", "low", "high", "value"]
    assert list(zip(frame.description, frame.weight, strict=True)) == exp.as_list()


def test_a_text_that_json_would_change_is_refused_and_the_cure_works(tmp_path):
    explainer = limette.TextExplainer(lambda texts: [float("soggy" in text) for text in texts])
    text = "\ud83c\udf89 soggy"
    with pytest.raises(limette.LimetteError, match="two UTF-16 halves"):
        explainer.explain(text).save(tmp_path / "why.json")
    assert not list(tmp_path.iterdir())
    joined = explainer.explain(text.encode("utf-16", "surrogatepass").decode("utf-16"))
    assert reloaded(joined) == joined
