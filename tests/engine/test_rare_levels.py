"""Rare values that look like any other in the data, and that the model makes much of."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import limette
from limette.sampling.table.tails import Tail, Tails
from tests.engine.subjects import by_feature

ROWS = 5000


def table(kind):
    """The first column, the row's value in it, and its effect."""
    rng = np.random.default_rng(0)
    normal, lone = rng.standard_normal(ROWS), np.arange(ROWS) == 7
    return {
        "missing": (np.where(lone, np.nan, normal), 2.0, lambda x: x.fillna(20_000)),
        "infinite": (np.where(lone, np.inf, normal), 2.0, lambda x: x.clip(upper=20_000)),
        "zero": (np.where(lone, 0, np.exp(10 + 1.5 * normal)), 500.0, lambda x: 1000 / (x + 0.05)),
        "level": (
            np.where(lone, "z", np.where(normal > 0, "x", "y")),
            "x",
            lambda x: x.map({"x": 4, "y": 0, "z": 20_000}),
        ),
        "code": (
            np.where(lone, 3.0, rng.choice([1.0, 2, 4], ROWS)),
            4.0,
            lambda x: x + 20_000 * (x == 3),
        ),
    }[kind]


def set_up(kind, **options):
    column, own, effect = table(kind)
    data = pd.DataFrame({"a": column, "b": np.random.default_rng(1).standard_normal(ROWS)})
    explainer = limette.TabularExplainer(
        lambda rows: (effect(rows["a"]) + rows["b"]).to_numpy(float), data, **options
    )
    return explainer, {"a": own, "b": 1.0}, effect(pd.Series([own]))[0], effect(data["a"])


def assert_found(explainer, row, truth):
    """Without the lone value, each of these weights would have the other sign."""
    results = [explainer.explain(row, seed=seed) for seed in range(10)]
    lows, highs = np.array([[by_feature(r, "low")[0], by_feature(r, "high")[0]] for r in results]).T
    assert (highs < 0).all()
    assert np.mean((lows < truth) & (truth < highs)) >= 0.8


@pytest.mark.parametrize("kind", ["missing", "infinite", "zero", "level", "code"])
def test_a_lone_value_counts_in_full(kind):
    explainer, row, own, effects = set_up(kind)
    assert_found(explainer, row, own - effects.mean())


@pytest.mark.parametrize("neighborhood", ["bins", "slopes"])
def test_a_lone_level_counts_among_the_other_levels(neighborhood):
    explainer, row, own, effects = set_up("level", neighborhood=neighborhood)
    assert_found(explainer, row, own - effects[effects != own].mean())


def test_a_budget_that_misses_one_is_not_settled():
    explainer, row, own, effects = set_up("level")
    results = [explainer.explain(row, seed=seed, num_samples=300) for seed in range(30)]
    wrong = [r for r in results if abs(by_feature(r)[0] - own + effects.mean()) > 3.5]
    assert not any(result.converged for result in wrong)
    assert any("rare levels" in warning for result in wrong for warning in result.warnings)


def test_one_that_is_missed_cannot_move_a_probability():
    data = pd.DataFrame({"a": table("level")[0]})
    explainer = limette.TabularExplainer(
        lambda rows: expit(1.0 * (rows["a"] == "x").to_numpy()), data, task="classification"
    )
    results = [explainer.explain(["x"], seed=seed, num_samples=200) for seed in range(10)]
    assert not any("rare levels" in warning for result in results for warning in result.warnings)


def test_weighting_back_leaves_every_level_its_own_share():
    rng, rows, counts = np.random.default_rng(0), 400_000, np.array([3000, 1, 1990, 2, 7])
    tails = Tails([None, None], [Tail.of_levels(counts, np.array([1, 3, 4])), None])
    drawn = rng.random((rows, 2)) < 0.4
    observations = rng.integers(counts.sum(), size=(rows, 2))
    tails.redraw(observations, drawn, *rng.random((2, rows)))
    weights = drawn[:, 0] / (1 + tails.hits(observations, drawn).density)
    levels = np.repeat(np.arange(len(counts)), counts)[observations[:, 0]]
    assert np.bincount(levels, drawn[:, 0])[1] > 10 * rows / counts.sum()
    assert np.bincount(levels, weights) / weights.sum() == pytest.approx(counts / 5000, rel=0.1)
