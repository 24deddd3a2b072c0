"""Narrow kernels, rare effects and tiny budgets: none may look settled and be wrong."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import limette
from limette.surrogate.control.variate import ControlVariate
from tests.engine.subjects import KINDS, additive, build, by_feature, explain, tangled

every_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.mark.parametrize("width", [0.25, 0.15, 0.1, 0.06])
def test_a_narrow_kernel_gives_what_redrawing_one_column_costs(width):
    data, labels = load_breast_cancer(return_X_y=True)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(data, labels)
    explainer = limette.TabularExplainer(model, data, kernel_width=width, exact=False)
    result = explainer.explain(data[13])
    redrawn = np.where(np.arange(30) == 21, data, data[13])
    expected = result.prediction - model.predict_proba(redrawn)[:, result.target].mean()
    leading = result.attributions[0]
    assert result.converged
    assert leading.features == (21,)
    assert leading.weight == pytest.approx(expected, abs=3 * leading.stderr)


@pytest.mark.parametrize(("kind", "width"), [("text", 1), ("image", 0.005)])
def test_a_narrow_kernel_gives_what_removing_one_part_costs(kind, width):
    explainer, instance, _ = build(kind, tangled, kernel_width=width)
    expected = tangled(np.ones((1, 16))) - tangled(1 - np.eye(16))
    result = explainer.explain(instance, num_features=None)
    assert by_feature(result) == pytest.approx(expected, abs=1e-3)


def test_bins_whose_weight_lies_where_no_draw_goes_are_not_settled():
    data = np.random.default_rng(0).standard_normal((2000, 10))
    explainer = limette.TabularExplainer(
        lambda rows: rows[:, 0], data, neighborhood="bins", kernel_width=0.2
    )
    for seed in range(5):
        result = explainer.explain(data[0], seed=seed, num_samples=20_000, tolerance=100)
        assert not result.converged
        assert result.warnings[0].endswith("Try a larger kernel_width.")


@every_kind
def test_a_weight_that_the_outputs_do_not_allow_is_never_settled(kind, monkeypatch):
    moments = ControlVariate.moments

    def blown_up(*arguments):
        mean, singles, doubles = moments(*arguments)
        return mean, singles + 1e6 * (np.arange(len(singles)) == 0), doubles

    monkeypatch.setattr(ControlVariate, "moments", blown_up)
    result = explain(kind, tangled)
    assert not result.converged
    assert any("far larger than any change" in warning for warning in result.warnings)
    assert "Not settled" in str(result)


@every_kind
def test_a_perfect_fit_to_samples_has_width_and_says_what_it_may_have_missed(kind):
    result = explain(kind, additive)
    assert (by_feature(result, "low") < by_feature(result, "high")).all()
    assert result.model_calls / 2 <= result.effective_samples <= result.model_calls
    shown = " ".join(str(replace(result, effective_samples=1500)).split())
    assert "An effect in fewer than 1 of 500 variants may have been missed." in shown


def test_only_trying_every_mask_leaves_nothing_to_miss():
    result = explain("text", tangled, 6)
    assert result.effective_samples is None
    assert "missed" not in str(result)


def test_a_step_far_out_is_met():
    data = np.random.default_rng(0).standard_normal((5000, 3))
    explainer = limette.TabularExplainer(
        lambda rows: rows.sum(axis=1) + 100 * (rows[:, 0] > 2.5), data, neighborhood="slopes"
    )
    # The slope of a step under normal noise is its height times the density there.
    spread = data[:, 0].std() / np.sqrt(1 + 1 / (3 * 0.75**2))
    density = np.exp(-((2.5 / spread) ** 2) / 2) / np.sqrt(2 * np.pi) / spread
    expected = (1 + 100 * density) * data[:, 0].std()
    for seed in range(10):
        result = explainer.explain([0, 0, 0], seed=seed)
        assert by_feature(result)[0] == pytest.approx(expected, rel=0.12)


@every_kind
@pytest.mark.parametrize("budget", [8, 20, 100])
def test_few_samples_are_never_settled(kind, budget):
    for seed in range(10):
        result = explain(kind, additive, 6 if budget < 64 else 16, num_samples=budget, seed=seed)
        assert not result.converged
    assert not explain(kind, additive, 6, num_samples=8, tolerance=1000).converged


@every_kind
def test_an_output_that_has_not_moved_yet_is_not_settled(kind):
    result = explain(kind, lambda masks: np.ones(len(masks)), num_samples=200)
    assert not result.converged


def test_the_measures_of_doubt_are_saved(tmp_path):
    result = explain("values", tangled, num_samples=300)
    result.save(tmp_path / "why.json")
    loaded = limette.load(tmp_path / "why.json")
    assert loaded.fidelity_stderr == result.fidelity_stderr > 0
    assert loaded.effective_samples == result.effective_samples > 100


@pytest.mark.parametrize("columns", [2, 3, 4])
@pytest.mark.parametrize(
    "rule",
    [lambda x: x[:, 0] != x[:, 1], lambda x: x.all(axis=1), lambda x: x.sum(axis=1) % 2],
    ids=["either but not both", "all", "parity"],
)
def test_a_rule_on_a_few_binary_columns_has_honest_intervals(rule, columns):
    rows = 1.0 * (np.arange(2**columns)[:, None] >> np.arange(columns) & 1)
    # Under "bins" the columns are independent, so each weight is a difference of two means.
    chances = np.exp(-(1 - rows).sum(axis=1) / (2 * 0.75**2 * columns))
    truth = [
        np.average(rule(rows), weights=chances * on)
        - np.average(rule(rows), weights=chances * (1 - on))
        for on in rows.T
    ]
    explainer = limette.TabularExplainer(
        lambda x: 1.0 * rule(x), np.tile(rows, (20, 1)), neighborhood="bins"
    )
    held = [
        item.low <= truth[item.features[0]] <= item.high
        for seed in range(20)
        for item in explainer.explain(rows[-1], num_samples=1000, seed=seed).attributions
    ]
    assert np.mean(held) >= 0.85
