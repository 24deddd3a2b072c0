"""The judges of changes and of rules, against answers that can be worked out on paper."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest

from benchmarks import __main__ as command
from benchmarks.questions.rules.judge import made_to_meet, meeting, verdict
from benchmarks.questions.rules.methods import meets_all
from benchmarks.questions.subjects import Meter
from benchmarks.questions.what_if.judge import Judge
from benchmarks.questions.what_if.methods import GaveUpError, attempt

GRID = pd.DataFrame(product(range(10), range(10), "abcd"), columns=["x", "y", "job"])
SD = 8.25**0.5  # Of the digits.
ROW = pd.DataFrame({"x": [2], "y": [1], "job": ["a"]})
LIMITS = {"x": (2, 8), "y": (0, 9), "job": ["a", "b"]}


class Model:
    """Accepts a sum of 9 or more, and anyone with the last job."""

    classes_ = np.array([0, 1])

    def predict(self, frame):
        return ((frame["x"] + frame["y"] >= 9) | (frame["job"] == "d")).to_numpy(int)


def judged(*changes):
    judge, results = Judge(Model(), GRID), [ROW.assign(**each) for each in changes]
    return judge.answer(ROW, LIMITS, results, judge.single_changes(ROW, LIMITS))


def test_brute_force_finds_every_single_change_within_the_limits():
    found = Judge(Model(), GRID).single_changes(ROW, LIMITS)
    assert {name: list(values) for name, values in found.items()} == {"x": [8], "y": [7, 8, 9]}


def test_a_step_is_in_standard_deviations():
    judge = Judge(Model(), pd.DataFrame({"x": [0, 4], "job": "a"}))
    assert judge.step("x", 0, 5) == judge.step("x", 5, 0) == pytest.approx(2.5)
    assert judge.step("job", "a", "b") == 1


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"y": 6}, {"valid": 0, "kept": 1, "good": 0, "nearest": False}),
        ({"x": 9}, {"valid": 1, "kept": 0, "good": 0}),
        ({"x": 1, "y": 9}, {"valid": 1, "kept": 0, "good": 0}),
        ({"job": "d"}, {"valid": 1, "kept": 0, "good": 0}),
        ({"y": 7}, {"good": 1, "distance": 6 / SD, "nearest": True, "overshot": 0, "needless": 0}),
        ({"y": 8}, {"good": 1, "distance": 7 / SD, "nearest": False, "overshot": 1}),
        ({"x": 5, "y": 4}, {"columns": 2, "distance": 6 / SD, "nearest": False, "needless": 0}),
        ({"y": 7, "job": "b"}, {"columns": 2, "distance": 1 + 6 / SD, "needless": 1}),
    ],
    ids=str,
)
def test_a_result_gets_the_verdict_that_it_deserves(change, expected):
    found = judged(change)
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_the_best_result_is_the_good_one_with_the_fewest_columns():
    found = judged({"x": 5, "y": 4}, {"y": 9}, {"y": 2})
    assert (found["best columns"], found["best distance"]) == (1, pytest.approx(8 / SD))
    assert (found["results"], found["good"], found["columns"]) == (3, 2, 3)


def test_a_method_that_hangs_or_gives_up_has_no_results():
    def hang(row, limits):
        while True:
            pass

    def give_up(row, limits):
        raise GaveUpError

    assert attempt(hang, ROW, LIMITS, seconds=0.02) == ([], "timed out")
    assert attempt(give_up, ROW, LIMITS) == ([], "raised")


def test_the_meter_counts_the_inputs_of_each_answer_alone():
    meter = Meter(Model())
    assert [meter.measure(meter.predict, rows)[1]["inputs"] for rows in (GRID, ROW)] == [400, 1]


@pytest.mark.parametrize(
    ("conditions", "share"),
    [([], 1), (["x <= 2.00"], 0.3), (["x > 2.50"], 0.7), (["1.00 < y <= 3.00", "job = b"], 0.05)],
)
def test_printed_conditions_are_read_back(conditions, share):
    assert meets_all(conditions, GRID).mean() == pytest.approx(share)


def test_only_failing_values_are_redrawn_and_then_every_row_meets_the_rule():
    covers = partial(meets_all, ["x <= 2.00", "job = a"])
    made = made_to_meet(GRID, ROW, meeting(GRID, ROW, covers))
    assert covers(made).all()
    assert made["y"].equals(GRID["y"])
    assert made["x"][GRID["x"] <= 2].equals(GRID["x"][GRID["x"] <= 2])
    assert set(made["x"][GRID["x"] > 2]) == {0, 1, 2}


def test_a_rule_that_leans_on_the_datas_habits_is_precise_on_real_rows_alone():
    tied = GRID[(GRID["x"] == GRID["y"]) & (GRID["job"] == "a")]
    found = verdict(Model(), tied, ROW.assign(x=0), partial(meets_all, ["x <= 0.00"]))
    expected = {"precision": 0.9, "real precision": 1, "coverage": 0.1, "conditions": 1}
    assert found == pytest.approx(expected)


def test_a_rule_that_misses_its_own_row_is_refused():
    with pytest.raises(ValueError, match="does not cover"):
        verdict(Model(), GRID, ROW, partial(meets_all, ["x > 5.00"]))


def test_a_study_whose_environment_is_missing_says_how_to_make_it(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(command, "_PEERS_PYTHON", tmp_path / "python")
    assert command._section("rules", quick=True) is None
    assert "make peers" in capsys.readouterr().err
