"""Suggested groups print, show in a notebook, save and load."""

import html
import json
from pathlib import Path

import pytest

import limette
from tests.tables.patterntools import customers, suggest
from tests.tables.tabletools import Spy, explain, people

FIXTURE = Path(__file__).parents[1] / "fixtures" / "version-1-groups.json"
HOSTILE = "<script>alert(1)</script>", "[red]{{7*7}}\x1b[2J"


@pytest.fixture(scope="module")
def found():
    return suggest(customers(), bins={"months": [12]})


def test_every_view_has_each_group_with_its_evidence_and_what_was_left_out(found):
    for page in (found.to_html(), found._repr_html_()):
        assert "<script" not in page
        for group in found.groups:
            assert group.name in page
            assert group.evidence[0].sentence in html.unescape(page)
        assert found.left_out[0].sentence in page
    text = " ".join(str(found).split())
    assert text.startswith("3 groups in 15 columns and 2,000 rows.")
    assert "Columns: plan, plan_code" in text
    assert "it is left out: bins gives edges for months" in text


def test_finding_nothing_is_said():
    assert "No groups to suggest in 7 columns and 200 rows." in str(suggest(people()))


@pytest.mark.parametrize("convert", [lambda data: data, lambda data: data.to_numpy()])
def test_a_loaded_suggestion_explains_as_the_saved_one(convert, tmp_path):
    data = convert(customers())
    suggest(data).save(tmp_path / "groups.json")
    loaded = limette.load(tmp_path / "groups.json")
    assert loaded.groups == suggest(data).groups
    first, second = (explain(Spy(), data, data[:1], groups=own) for own in (loaded, "auto"))
    assert first.to_dict() == second.to_dict()


def test_a_saved_page_is_the_html(found, tmp_path):
    found.save(tmp_path / "groups.html")
    assert (tmp_path / "groups.html").read_text(encoding="utf-8") == found.to_html()


def test_a_version_1_file_loads():
    loaded = limette.load(FIXTURE)
    assert loaded["plan"] == ["plan", "plan_code"]
    assert loaded.left_out[0].kind == "product"
    assert loaded.to_dict() == json.loads(FIXTURE.read_text(encoding="utf-8"))


@pytest.mark.parametrize("damage", [{"share": 2}, {"groups": [{"name": "a"}]}, {"row_count": "x"}])
def test_a_damaged_file_is_refused(found, damage, tmp_path):
    (tmp_path / "groups.json").write_text(json.dumps(found.to_dict() | damage))
    with pytest.raises(limette.LimetteError, match=r"groups\.json"):
        limette.load(tmp_path / "groups.json")


def test_hostile_names_and_values_stay_text():
    data = customers().rename(columns=dict(zip(["plan", "plan_code"], HOSTILE, strict=True)))
    data = data.replace("No internet service", "No <img src=x>")
    found, result = suggest(data), explain(Spy(), data, data.iloc[0], groups="auto")
    assert found[HOSTILE[0]] == list(HOSTILE)
    for page in (found.to_html(), found._repr_html_(), result.to_html()):
        assert "<script>alert" not in page
        assert "<img src=x" not in page
        assert "&lt;script&gt;" in page
    assert "[red]{{7*7}}" in str(found)
    assert "\x1b" not in str(found)
