"""The page as the store of results, and the command that rewrites it."""

import re

import pytest

from benchmarks import __main__ as command
from benchmarks import data_sets, headlines, machine, page
from benchmarks.data import data_file
from benchmarks.studies import STUDIES, named
from benchmarks.tables import markdown_table

TEXT = page.PAGE.read_text(encoding="utf-8")
STANDING = page.sections(TEXT)


def faithfulness(lead):
    table = markdown_table(("Model", "Limette's lead"), [("**Adult, XGBoost**", f"**{lead}**")])
    return f"## Equal calls\n\n{table}".strip()


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """A copy of the page, which the command writes in its place."""
    path = tmp_path / "benchmarks.md"
    path.write_text(TEXT, encoding="utf-8")
    monkeypatch.setattr(page, "PAGE", path)
    return path


def test_the_page_is_what_its_sections_make():
    assert page.assemble(STANDING) == TEXT, "Run python -m benchmarks --assemble."


@pytest.mark.parametrize(
    "headline",
    [each for each in headlines.HEADLINES if each.study in STANDING],
    ids=lambda headline: headline.question,
)
def test_a_headline_finds_its_figures(headline):
    assert all(headlines.figures(headline, STANDING[headline.study]))


def test_a_new_section_changes_its_headline_and_no_other_section(copy):
    page.update({"faithfulness": faithfulness(987.6)}, copy)
    text = copy.read_text(encoding="utf-8")
    assert page.sections(text) == STANDING | {"faithfulness": faithfulness(987.6)}
    assert "| 987.6 | [Equal calls](#equal-calls) |" in text.split("\n## ")[0]


def test_a_page_can_start_from_one_section(tmp_path):
    path = tmp_path / "new.md"
    page.update({"faithfulness": faithfulness(3)}, path)
    assert list(page.sections(path.read_text(encoding="utf-8"))) == ["faithfulness"]


def test_only_a_section_with_times_names_its_hardware():
    for name, section in STANDING.items():
        assert ("logical cores" in " ".join(section.split())) == STUDIES[name].timed
    assert "logical cores" in machine.stamp("many").replace("\n", " ")
    assert "logical" not in machine.stamp("calibration")


def test_the_list_of_data_sets_has_just_the_files_that_are_read():
    listed = {name for files in data_sets.SOURCES for name in files}
    assert listed == {name for study in STUDIES.values() for name in study.files}


def test_a_missing_file_points_to_the_list(tmp_path, monkeypatch):
    monkeypatch.setenv("LIMETTE_DATA", str(tmp_path))
    with pytest.raises(SystemExit, match=r'lacks titanic\.csv.*"Data sets" in docs/benchmarks\.md'):
        data_file("titanic.csv")


def test_a_skipped_and_a_failed_study_lose_no_other_result(copy, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("LIMETTE_DATA", str(tmp_path))
    results = {"neural_text": None, "calibration": "## Anew"}
    monkeypatch.setattr(command, "_section", lambda name, quick: results[name])
    with pytest.raises(SystemExit, match="many, neural_text"):
        command.main(["many", "neural_text", "calibration"])
    assert re.search(r"Skipping many: .* lacks adult\.csv\.gz", capsys.readouterr().err)
    assert page.sections(copy.read_text(encoding="utf-8")) == STANDING | {"calibration": "## Anew"}


@pytest.mark.parametrize(
    ("flags", "expected"), [([], named(long=False)), (["--long"], list(STUDIES))]
)
def test_long_studies_need_their_flag_and_quick_ones_leave_the_page(
    flags, expected, copy, monkeypatch
):
    ran = []
    monkeypatch.setattr(command, "lack", lambda files: None)
    monkeypatch.setattr(command, "_section", lambda name, quick: ran.append(name) or "## Anew")
    command.main(["--quick", *flags])
    assert sorted(ran) == sorted(expected)
    assert copy.read_text(encoding="utf-8") == TEXT


def test_the_default_studies_need_no_torch():
    assert not [name for name in named(long=False) if "torch" in STUDIES[name].packages]
