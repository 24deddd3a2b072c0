import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 3)), columns=list("abc")).round(2)


@pytest.fixture
def given(run):
    """A model whose log-odds are exact and whose probability is not, with its rows."""
    model = LogisticRegression(C=0.1).fit(ROWS, ROWS.a > ROWS.b)
    return run.give(model), "--table", run.write("rows.csv", ROWS.to_csv(index=False))


@pytest.mark.parametrize("flags", [["--link", "auto"], ["--link", "logit", "--exact"]])
def test_log_odds_are_exact(run, given, flags):
    form = run.json("explain", *given, "--row", 0, *flags)
    assert (form["exact"], form["unit"], form["model_calls"]) == (True, "log-odds", 1)


def test_no_exact_samples(run, given):
    form = run.json("explain", *given, "--row", 0, "--link", "logit", "--no-exact")
    assert "exact" not in form
    assert form["options"]["exact"] is False
    assert form["model_calls"] > 1000


def test_exact_says_why_it_cannot_be(run, given):
    assert "not the probability" in run.refuses("explain", *given, "--row", 0, "--exact")


def test_a_report_says_whether_it_is_exact(run, given):
    arguments = "report", *given, "--limit", 3, "--link", "auto", "--out", "all.jsonl"
    assert run(*arguments) == 0, run.err
    assert "The weights are exact" in run.out
    assert run(*arguments, "--no-exact") == 0, run.err
    assert "exact" not in run.out
