"""What-ifs and rules print, display, save and load, alone and on an explanation's page."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import limette
from tests.engine.subjects import EVERY_KIND, build
from tests.questions.customers import ROW, churn, deciding, explainer, margin, table
from tests.questions.test_what_if import CLASSES
from tests.views.test_damaged_files import changed, paths_in

HOSTILE = "</td><script>[red]$x$\x1b[2J"
FIXTURES = Path(__file__).parents[1] / "fixtures"


def words(result):
    return " ".join(str(result).split())


@pytest.fixture(scope="module")
def answers():
    subject = explainer()
    return subject.explain(ROW), subject.what_if(ROW, ranges={"age": "up"}), subject.rule(ROW)


def test_a_what_if_says_what_changes_and_that_it_is_no_advice(answers):
    text = words(answers[1])
    assert text.startswith(
        "With contract = two years, the model would predict “stays” instead of “leaves”."
    )
    assert "Option 3 tenure: 5 → 34 0.154 → 0.509" in text
    assert "Limits: age may only rise." in text
    for view in (text, answers[1].to_html(), answers[1]._repr_html_()):
        assert "no advice about the world" in view


def test_a_rule_gives_its_conditions_and_measures(answers):
    rule = answers[2]
    assert words(rule).startswith(f"If {' and '.join(map(str, rule.conditions))}, the model")
    assert f"of {rule.samples} fresh samples" in words(rule)
    assert f"{round(1000 * rule.coverage) / 10:g}% of the data's rows" in words(rule)


def test_an_output_just_inside_its_range_is_not_rounded_onto_the_end():
    data = np.array([[0.0], [99.99996], [100.00004]])
    found = limette.TabularExplainer(lambda rows: rows[:, 0], data).what_if([0], target=(100, None))
    assert words(found).count("100.00004") >= 2


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_every_kind_saves_and_loads_alone_and_with_its_explanation(kind, tmp_path):
    subject, instance, _ = build(kind, deciding(lambda m: m[:, 1] * m[:, 5] > 0), 6, **CLASSES)
    asked = subject.what_if(instance), subject.rule(instance)
    exp = subject.explain(instance).including(*asked)
    for result in (*asked, exp):
        result.save(tmp_path / "saved.json")
        again = limette.load(tmp_path / "saved.json")
        assert again == result == pickle.loads(pickle.dumps(result))
        assert (str(again), again.to_html()) == (str(result), result.to_html())
    for view in (str(exp), exp.to_html(), exp._repr_html_()):
        assert "What would change it" in view
        assert "When it holds" in view
    assert ("<figure><img" in asked[0].to_html()) == (kind in ("image", "volume"))


def test_a_loaded_rule_covers_the_same_rows(answers, tmp_path):
    answers[2].save(tmp_path / "rule.json")
    assert np.array_equal(
        limette.load(tmp_path / "rule.json").covers(table()), answers[2].covers(table())
    )


def test_a_pickle_holds_nothing_of_the_data_that_the_views_do_not_show():
    data = table(50).assign(name=[f"Customer {n}" for n in range(50)])
    subject, row = explainer(data=data), ROW | {"name": "New"}
    for answer in (subject.what_if(row), subject.rule(row)):
        assert b"Customer" not in pickle.dumps(answer)


def test_refitting_and_another_target_keep_the_sections(answers):
    exp = answers[0].including(*answers[1:])
    for other in (exp.for_target("stays"), exp.refit(num_features=2)):
        assert (other.what_ifs, other.rule) == answers[1:]


def test_users_words_stay_text():
    data = pd.DataFrame({HOSTILE: ["a" + HOSTILE, "b" + HOSTILE] * 5})
    model = deciding(lambda rows: rows[HOSTILE] < "b")
    subject = explainer(model, data, class_names=[HOSTILE, "fine"])
    limits = {"ranges": {HOSTILE: ["b" + HOSTILE]}, "change": [HOSTILE]}
    for answer in (subject.what_if(data[:1], **limits), subject.rule(data[1:2])):
        assert "<script" not in answer.to_html() + answer._repr_html_()
        assert "&lt;script&gt;[red]$x$" in answer.to_html()
        assert "<script>[red]$x$" in str(answer)
        assert "\x1b" not in str(answer) + repr(answer)


def test_answers_about_something_else_are_refused(answers):
    exp, found, rule = answers
    for given, message in [
        ([explainer().what_if(ROW | {"age": 41})], "another instance"),
        ([explainer(lambda rows: churn(rows) ** 2).what_if(ROW)], "same model"),
        ([found[0]], "whole result"),
        ([rule, rule], "one result"),
    ]:
        with pytest.raises(limette.LimetteError, match=message):
            exp.including(*given)


def test_a_range_is_written_as_it_was_given():
    found = explainer(margin, class_names=None).what_if(ROW, target=(None, -1))
    assert "the prediction would be -1 or less" in words(found)


@pytest.mark.parametrize("kind", ["what-if", "rule"])
def test_any_damaged_field_is_refused_or_still_shows(kind, tmp_path):
    form = json.loads((FIXTURES / f"version-1-{kind}.json").read_text())
    refused = 0
    for path in paths_in(form):
        for value in (None, "x", -1, []):
            (tmp_path / "odd.json").write_text(json.dumps(changed(form, path, value)))
            try:
                loaded = limette.load(tmp_path / "odd.json")
            except limette.LimetteError:
                refused += 1
            else:
                assert loaded.to_html()
    assert refused > 100


def test_the_saved_files_of_version_1_open():
    found, rule, exp = (
        limette.load(FIXTURES / f"version-1-{kind}.json") for kind in ("what-if", "rule", "asked")
    )
    assert [own.changes for own in found][::2] == [{"contract": "two years"}, {"tenure": 34}]
    assert rule.covers([ROW, ROW | {"contract": "two years"}]).tolist() == [True, False]
    assert (exp.what_ifs, exp.rule) == (found, rule)
