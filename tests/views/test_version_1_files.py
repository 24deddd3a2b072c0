"""Files as a release wrote them. Every later release must open them: never remake them.

The text is made up. The row is from Palmer penguins (Horst, Hill and Gorman; CC0). The picture is
scikit-image's cat (Stefan van der Walt; CC0), scaled down.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import limette


def fixture(kind):
    return limette.load(Path(__file__).parents[1] / "fixtures" / f"version-1-{kind}.json")


def test_the_text_file_opens():
    exp = fixture("text")
    pair, word, *_ = exp.attributions
    assert (exp.target, exp.outputs) == (1, {0: 0.1, 1: 0.9})
    assert (pair.features, pair.weight) == ((0, 3), pytest.approx(0.8))
    assert [exp.instance.text[start:end] for start, end in word.spans] == ["soggy", "soggy"]


def test_the_table_file_opens():
    exp = fixture("table")
    assert (exp.target, exp.unit, exp.options["seed"]) == ("Adelie", "log-odds", 7)
    assert exp.instance.values == ("Torgersen", 34.1, 18.1, 193.0, 3475.0, None, 2007)
    assert exp.as_list()[0] == ("bill_length_mm = 34.1", 2.6660878452822803)


def test_the_image_file_opens():
    exp = fixture("image")
    assert np.array_equal(exp.segments, np.kron([[1, 2, 3], [5, 8, 13]], np.ones((16, 16))))
    assert exp.instance.preview[5, 7].tolist() == [167, 130, 97]
    assert [item.name for item in exp.attributions[:2]] == [13, 1]


@pytest.mark.parametrize("kind", ["text", "table", "image"])
def test_they_render(kind):
    exp = fixture(kind)
    assert exp.attributions[1].description in str(exp)
    assert exp.attributions[1].description in exp.to_html()


@pytest.mark.parametrize(
    ("kind", "leading"),
    [
        ("composite", "“soggy” in review"),
        ("series", "load (2024-03-03 to 2024-03-04)"),
        ("volume", "segment 1, slices 3–5, all around"),
    ],
)
def test_a_later_kind_of_instance_opens_whole(kind, leading):
    path = Path(__file__).parents[1] / "fixtures" / f"version-1-{kind}.json"
    exp = limette.load(path)
    assert (exp.instance.kind, exp.attributions[0].description) == (kind, leading)
    assert exp.to_dict() == json.loads(path.read_text(encoding="utf-8"))
    assert leading in exp.to_html()
