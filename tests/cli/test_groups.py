"""`--groups auto`."""

import pytest

from tests.tables.patterntools import customers


@pytest.fixture
def table(run):
    data = customers(600)[["age", "plan", "plan_code", "months", "monthly", "total"]]
    return "--table", run.write("rows.csv", data.to_csv(index=False)), "--row", 0


def test_auto_keeps_the_patterns_and_says_what_it_joined(run, table):
    sent = run.sent(*table, "--groups", "auto")
    assert len(sent.groupby(["plan", "plan_code"])) == 4
    assert (sent["months"] * sent["monthly"] - sent["total"]).abs().max() < 0.01
    notes = [line for line in run.err.splitlines() if " joins " in line]
    assert len(notes) == 2
    assert "plan_code" in notes[0]
    assert "(product)" in notes[1]


def test_without_it_a_warning_is_given_which_none_omits(run, table):
    run.sent(*table)
    assert "cannot exist" in run.out
    assert len(run.sent(*table, "--groups", "none").groupby(["plan", "plan_code"])) > 4
    assert "cannot exist" not in run.out


def test_a_group_that_is_yet_to_be_found_can_be_fixed(run, table):
    sent = run.sent(*table, "--groups", "auto", "--fixed", "total etc.")
    assert len(sent.groupby(["months", "monthly", "total"])) == 1


def test_a_misspelt_fixed_column_is_still_refused(run, table):
    assert "'agee'" in run.table_refused(*table, "--groups", "auto", "--fixed", "agee")


def test_finding_nothing_is_said(run, table):
    run.sent(*table, "--groups", "auto", "--drop", "plan", "--drop", "total")
    assert "found no columns" in run.err


def test_named_groups_do_not_go_with_it(run, table):
    error = run.table_refused(*table, "--groups", "auto", "--group", "both=age,plan")
    assert "--group does not go with --groups auto" in error


def test_a_note_turns_the_warnings_cure_into_the_flag(run, table):
    assert run("explain", run.give(lambda rows: rows["age"] * 1.0), *table) == 0
    assert "--groups auto" in run.err
