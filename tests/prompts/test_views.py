"""The terminal, the page, the figure and the JSON form of an answer."""

import json
import re
from pathlib import Path

import pytest
from matplotlib.text import Text

import limette
from tests.prompts.toys import QUESTION, SOURCE, case, library, reader, reciter

HOSTILE = "</style><script>alert(1)</script> [red]$x_$ \x1b[2J"


@pytest.fixture(scope="module")
def recited():
    return limette.PromptExplainer(reciter).explain(case(8, 5))


def test_the_terminal_gives_each_sentence_its_source(recited):
    printed = " ".join(str(recited).split())
    assert f"Question: {QUESTION} Answer: It stands in Lyon. Two bores me. Good day!" in printed
    assert f"“It stands in Lyon.” From “{SOURCE}”" in printed
    assert "“Good day!” It needs no source." in printed
    assert f"[+{SOURCE}]" in printed


def test_every_view_says_that_answers_were_scored_by_similarity(recited):
    drawn = " ".join(text.get_text() for text in recited.plot().findobj(Text))
    for view in (str(recited), recited.to_html(), drawn):
        assert "similarity to this one, by ROUGE-L" in " ".join(view.split())


def test_a_loaded_explanation_has_the_same_views(recited, tmp_path):
    recited.save(tmp_path / "why.json")
    loaded = limette.load(tmp_path / "why.json")
    assert (loaded, str(loaded), loaded.to_html()) == (recited, str(recited), recited.to_html())


@pytest.mark.parametrize(
    "damage",
    [
        lambda form: form["instance"]["documents"][0].update(end=10**6),
        lambda form: form["sentences"][0]["attributions"][0].update(spans=[[0, 10**6]]),
        lambda form: form["instance"].pop("answer"),
    ],
)
def test_a_damaged_file_is_refused(recited, tmp_path, damage):
    damage(form := recited.to_dict())
    (path := tmp_path / "why.json").write_text(json.dumps(form))
    with pytest.raises(limette.LimetteError, match="damaged"):
        limette.load(path)


def test_model_output_and_documents_stay_text(tmp_path):
    def model(prompts):
        return [f"Yes. {HOSTILE} it is." if "Lyon" in prompt else "No." for prompt in prompts]

    context = [{"title": HOSTILE, "text": f"Lyon {HOSTILE} here. Dull."}, HOSTILE]
    explainer = limette.PromptExplainer(model)
    exp = explainer.explain(asked := {"question": HOSTILE, "context": context})
    pages = exp.to_html(), exp.for_target("<script>").to_html()
    for page in (*pages, explainer.explain_many([asked, asked]).to_html()):
        assert "<script>alert" not in page
        assert "“<script>”" not in page
        assert "\x1b" not in page
        assert "&lt;script&gt;" in page
    assert "\x1b" not in str(exp)
    assert "[red]$x_$" in str(exp)
    exp.save(tmp_path / "why.png")


def test_a_page_opens_the_documents_that_matter_and_stays_small():
    page = limette.PromptExplainer(reader).explain(library(500, 10, (321, 4))).to_html()
    assert re.findall(r"lm-subtitle\"><bdi>(.*?)<", page) == ["Page 321"]
    assert "Not shown: 439 other parts" in page
    assert len(page) < 60_000


def test_a_report_nests_no_form_in_another():
    page = limette.PromptExplainer(reciter).explain_many([case(8, 5), case(9, 1)]).to_html()
    tags = re.findall(r"<(/?)form\b", page)
    assert tags == ["", "/"] * (len(tags) // 2)


def test_a_saved_answer_of_version_1_still_opens():
    exp = limette.load(Path(__file__).parents[1] / "fixtures" / "version-1-prompt.json")
    assert [sentence.from_memory for sentence in exp.sentences] == [False, False, True]
    source = exp.sentences[0].attributions[0]
    assert exp.instance.text[slice(*source.spans[0])] == SOURCE
    assert exp.instance.documents[source.value].title == "Page 3"
    assert "Whole documents or passages were weighed first" in exp.to_html()
