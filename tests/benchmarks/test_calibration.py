"""A small seeded part of the calibration study, and checks of its truths against each other."""

import numpy as np
import pytest

from benchmarks import calibration
from benchmarks.calibration import truths
from benchmarks.calibration.cases import CASES, TABLE

RUNS = 20


def cells(*names):
    chosen = [case for case in CASES if case.name in names]
    assert len(chosen) == len(names)
    return [(case, kind) for case in chosen for kind in case.kinds]


def named(value):
    return getattr(value, "name", value)


@pytest.mark.parametrize(
    ("case", "kind"), cells(*(case.name for case in CASES if case.must_cover)), ids=named
)
def test_heavy_tails_and_noise_are_covered_whatever_is_said(case, kind):
    assert calibration.measure(case, kind, "defaults", 2 * RUNS).covered >= 0.8


@pytest.mark.parametrize("setting", calibration.SETTINGS)
def test_what_is_called_settled_is_covered(setting):
    names = "A product of lognormals", "A rare step", "A coin, 14 features", "Log-odds of masks"
    # Twenty runs cannot tell 95% from 85%, so the cells are also held to the mark together.
    shares = [calibration.measure(*cell, setting, RUNS).honest for cell in cells(*names)]
    assert min(shares) >= 0.75
    assert np.mean(shares) >= 0.9


@pytest.mark.parametrize("neighborhood", TABLE)
def test_closed_forms_agree_with_plain_draws(neighborhood):
    (case, _), *_ = cells("Log-odds of a table model")
    data, row = case.source(np.random.default_rng(0))
    exact = truths.by_closed_form(neighborhood, case.mean, data, row, None)
    drawn = truths.by_monte_carlo(neighborhood, case.mean, data, row, None)
    assert (np.abs(exact.weights - drawn.weights) < 2 * drawn.widths).all()
    assert drawn.widths.max() < 0.05 * np.abs(exact.weights).max()
