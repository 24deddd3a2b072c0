"""Columns whose mean hangs on a few values, which plain draws would seldom meet."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import limette
from limette.sampling.table.tails import Tail, Tails
from tests.engine import references
from tests.engine.subjects import by_feature


def with_cell(value, rows=5000):
    data = np.random.default_rng(0).standard_normal((rows, 3))
    data[17, 0] = value
    return data


def total(rows):
    return np.asarray(rows.sum(axis=1)).ravel()


def about_outliers(result):
    return [warning for warning in result.warnings if "One extreme value" in warning]


@pytest.mark.parametrize("value", [20_000, -20_000, 999_999_999])
@pytest.mark.parametrize("budget", [None, 300])
def test_one_extreme_cell_counts_in_full_and_is_named(value, budget):
    data, row = with_cell(value), np.array([2, 1, 1])
    explainer = limette.TabularExplainer(total, data)
    truth, covered = row - data.mean(axis=0), []
    for seed in range(10):
        result = explainer.explain(row, seed=seed, num_samples=budget)
        assert by_feature(result)[0] == pytest.approx(truth[0], rel=0.02)
        covered += list((by_feature(result, "low") < truth) & (truth < by_feature(result, "high")))
        (warning,) = about_outliers(result)
        assert f"(x0 = {value})" in warning
    assert np.mean(covered) >= 0.9


def test_an_extreme_cell_counts_in_the_bin_that_holds_it():
    data = with_cell(20_000)
    explainer = limette.TabularExplainer(total, data, neighborhood="bins", bins={0: [0]})
    above = data[:, 0] > 0
    result = explainer.explain([-1, 1, 1])
    expected = data[~above, 0].mean() - data[above, 0].mean()
    assert by_feature(result)[0] == pytest.approx(expected, rel=0.02)
    assert about_outliers(result)


def test_an_extreme_cell_that_the_model_shrugs_off_is_not_named():
    explainer = limette.TabularExplainer(lambda rows: total(np.tanh(rows)), with_cell(20_000))
    assert explainer.explain([2, 1, 1]).warnings == ()


@pytest.mark.parametrize("others", ["normal", "zero"])
@pytest.mark.parametrize("form", ["column", "group", "sparse"])
def test_an_extreme_cell_is_met_wherever_it_is(form, others):
    data = with_cell(0, rows=50_000)
    data[:, 0] *= others == "normal"
    data[17, 0] = 200_000
    groups = {"both": [0, 1]} if form == "group" else None
    given = sparse.csr_array(data) if form == "sparse" else data
    result = limette.TabularExplainer(total, given, groups=groups).explain([2.0, 1.0, 1.0])
    effects = np.array([2, 1, 1]) - data.mean(axis=0)
    expected = effects[:2].sum() if groups else effects[0]
    item = next(item for item in result.attributions if item.features == (0,))
    assert item.weight == pytest.approx(expected, abs=3 * item.stderr)
    assert item.stderr < 0.15  # The extreme cell alone moves the weight by 4.
    assert "200000" in about_outliers(result)[0]


def test_a_far_date_is_named_as_a_date():
    days = pd.Series(pd.date_range("2024-01-01", periods=30).repeat(20))
    days[3] = pd.Timestamp("1900-01-01")
    explainer = limette.TabularExplainer(
        lambda rows: (rows["day"] - days[0]).dt.days, pd.DataFrame({"day": days})
    )
    assert "day = 1900-01-01" in about_outliers(explainer.explain({"day": days[400]}))[0]


def test_tails_that_were_never_met_leave_the_answer_unsettled():
    data = np.random.default_rng(0).standard_normal((5000, 60))
    np.fill_diagonal(data, 20_000)
    explainer = limette.TabularExplainer(lambda rows: rows[:, 0], data)
    short = explainer.explain(np.full(60, 2.0), num_samples=250)
    assert not short.converged
    assert any("extreme values" in warning for warning in short.warnings)
    assert by_feature(explainer.explain(np.full(60, 2.0)))[0] == pytest.approx(-2, abs=0.15)


@pytest.mark.parametrize("every_feature", [True, False])
def test_weighting_back_leaves_every_value_its_own_share(every_feature):
    rng, rows = np.random.default_rng(0), 400_000
    counts, numbers = rng.integers(1, 4, 300), np.sort(rng.pareto(0.8, 300))
    tails = Tails([Tail.of(counts, [numbers]), None, Tail.of(counts, [-numbers])])
    drawn = np.ones((1, 3), bool) if every_feature else rng.random((rows, 3)) < 0.4
    observations = rng.integers(counts.sum(), size=(rows, 3))
    tails.redraw(observations, drawn, *rng.random((2, rows)))
    weights = drawn[:, 2] / (1 + tails.hits(observations, drawn).density)
    met = np.bincount(observations[:, 2], weights)
    assert np.bincount(observations[:, 2])[-1] > 5 * rows / counts.sum()
    assert met / met.mean() == pytest.approx(1, abs=0.3)
    assert met[-3:].mean() / met.mean() == pytest.approx(1, abs=0.05)


def test_the_fidelity_of_a_ratio_comes_with_its_own_error():
    data = np.random.default_rng(0).lognormal(0, 1.5, (5000, 2))
    explainer = limette.TabularExplainer(lambda rows: rows[:, 0] / rows[:, 1], data)
    # The mean at each mask is a product of the columns' means, so the true score is known.
    masks = np.array([[1, 1], [0, 1], [1, 0], [0, 0]])
    means = np.where(masks, 1, [data[:, 0].mean(), (1 / data[:, 1]).mean()]).prod(axis=1)
    weights = np.array([1, 0.5, 0.5, 1]) * np.exp(-(2 - masks.sum(axis=1)) / (4 * 0.75**2))
    truth = references.least_squares(masks, means, weights)[1]
    results = [explainer.explain([1, 1], seed=seed, num_samples=4000) for seed in range(30)]
    fidelities = np.array([result.fidelity for result in results])
    errors = np.array([result.fidelity_stderr for result in results])
    assert np.mean(np.abs(fidelities - truth) <= 2 * errors) >= 0.85
    assert "give or take" in " ".join(str(results[errors.argmax()]).split())
