"""`--what-if` and `--rule`."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import limette
from tests.questions.customers import ROW, churn, deciding, explainer, margin, table

CLASSES = ("--class-names", "stays", "leaves")


@pytest.fixture
def ask(run):
    pd.concat([pd.DataFrame([ROW]), table(500)]).to_csv("rows.csv", index=False)

    def arguments(model, *flags):
        named = () if model is margin else CLASSES
        return "explain", run.give(model), "--table", "rows.csv", "--row", 0, *named, *flags

    return arguments


def changes(form):
    return [dict(own["changes"]) for own in form["what_if"]["results"]]


def test_both_are_printed_and_saved_as_the_library_gives_them(run, ask):
    assert run(*ask(churn, "--what-if", "--rule", "--out", "why.json", "why.html")) == 0
    subject, saved = explainer(data=pd.read_csv("rows.csv")), limette.load("why.json")
    assert (saved.what_ifs, saved.rule) == (subject.what_if(ROW), subject.rule(ROW))
    assert run.out.strip() == str(saved)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (("--count", 1), [{"contract": "two years"}]),
        (("--change", "TENURE", "age"), [{"tenure": 34}]),
        (("--keep", "charges", "--fixed", "contract"), [{"tenure": 34}]),
        (("--ranges", "charges=up", "tenure=50..", "contract=monthly,one year"), [{"tenure": 50}]),
        (("--change", "tenure", "--ranges", "tenure=12,36,48"), [{"tenure": 36}]),
        (("--change", "tenure", "--ranges", "tenure=40,48"), [{"tenure": 40}]),
        (("--change", "tenure", "--ranges", "tenure=down"), []),
        (("--change", "tenure", "--to", "stays"), [{"tenure": 34}]),
        (("--change", "tenure", "--to", "..0.3"), [{"tenure": 48}]),
        (("--change", "tenure", "--target", "stays", "--to", "0.7.."), [{"tenure": 48}]),
    ],
    ids=str,
)
def test_limits_and_targets_reach_the_search(run, ask, flags, expected):
    assert changes(run.json(*ask(churn, "--what-if", *flags))) == expected


def test_a_regression_takes_ranges(run, ask):
    flags = "--what-if", "--change", "tenure", "--to", "-1..-0.5", "--rule", "--within", "0.."
    form = run.json(*ask(margin, *flags))
    assert changes(form) == [{"tenure": 42}]
    assert (form["rule"]["outcome"]["low"], form["rule"]["found"]) == (0, True)


def test_codes_and_dates_are_read_as_their_columns_hold_them(run):
    run.write("rows.csv", "zip,day\n10,2024-01-01\n007,2024-02-01\n20,2024-03-01\n")
    model = deciding(lambda rows: (rows["zip"] == "10") & (rows["day"] < "2024-01-15"))
    start = "explain", run.give(model), "--table", "rows.csv", "--as-text", "zip", *CLASSES
    for code in ("007", "20"):
        form = run.json(*start, "--what-if", "--ranges", f"zip={code}", "day=2024-02-15..")
        assert changes(form) == [{"zip": code}, {"day": "2024-03-01"}]


def test_words_and_segments_can_be_kept(run):
    model = run.give(deciding(lambda texts: ["2020" in own and "bad" in own for own in texts]))
    form = run.json("explain", model, "--text", "bad 2020", *CLASSES, "--what-if", "--keep", 2020)
    assert changes(form) == [{"bad": None}]
    Image.fromarray(np.full((64, 64, 3), 255, np.uint8)).save("white.png")
    model = run.give(deciding(lambda images: images.min(axis=(1, 2, 3)) > 0))
    flags = "--segments", "grid", "--fill", 0, "--what-if", "--change", 3
    assert changes(run.json("explain", model, "--image", "white.png", *CLASSES, *flags)) == [
        {3: None}
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--change", "age"), "--change applies only with --what-if"),
        (("--what-if", "--precision", 0.9), "--precision applies only with --rule"),
        (("--rule", "--precision", 95), "such as 0.95"),
        (("--what-if", "--ranges", "age"), "COLUMN=up"),
        (("--rule", "--within", "5"), "such as 10..20"),
    ],
    ids=str,
)
def test_bad_flags_are_refused_before_any_work(run, ask, flags, message):
    assert message in run.refuses(*ask(churn, *flags))


@pytest.mark.parametrize(
    ("model", "flags", "message"),
    [
        (margin, ("--what-if",), "--to LOW..HIGH"),
        (margin, ("--what-if", "--to", 5), "such as 10..20"),
        (margin, ("--rule",), "--within LOW..HIGH"),
        (churn, ("--what-if", "--change", "tenur"), "Did you mean 'tenure'"),
        (churn, ("--what-if", "--keep", "tenur"), "--keep names 'tenur'"),
        (churn, ("--what-if", "--ranges", "age=up", "AGE=..50"), "twice"),
    ],
)
def test_a_question_that_fails_keeps_the_explanation(run, ask, model, flags, message):
    assert run(*ask(model, *flags, "--out", "why.json")) == 2
    assert message in run.err
    assert limette.load("why.json").attributions


def test_show_opens_a_saved_what_if(run):
    found = explainer().what_if(ROW)
    found.save("found.json")
    assert run("show", "found.json", "--out", "found.html") == 0
    assert run.out.strip() == str(found)
    assert ".html, .json" in run.refuses("show", "found.json", "--out", "found.png")


def test_checking_the_flags_does_not_load_the_search():
    program = (
        "import sys, limette.cli.commands;"
        "from limette.engine.questions.options import checked_rule; checked_rule(0.95, 5);"
        "print('sklearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
