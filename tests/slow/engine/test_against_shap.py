"""Shapley's kernel against shap's exact explainer."""

import itertools

import numpy as np
import pytest
import shap

import limette

pytestmark = pytest.mark.slow

RNG = np.random.default_rng(0)
EFFECTS = RNG.normal(size=8)


def chance(rows):
    return 1 / (1 + np.exp(-rows @ EFFECTS[: rows.shape[1]] - 2 * rows[:, :3].prod(axis=1)))


def in_order(exp):
    items = sorted(exp.attributions, key=lambda item: item.features)
    return np.array([[item.weight, item.high - item.weight] for item in items]).T


def by_shap(model, background, row):
    masker = shap.maskers.Independent(background, max_samples=len(background))
    return shap.explainers.Exact(model, masker)(row[None])[0]


def test_a_text_gets_shaps_values():
    words = ["the", "chips", "were", "not", "very", "good", "today"]
    text = " ".join(words)

    def model(texts):
        return chance(np.array([[word in t.split() for word in words] for t in texts], float))

    def of_masks(masks):
        return model([" ".join(itertools.compress(words, mask)) for mask in masks])

    # Its exact explainer does not take its own text masker, so it gets one switch a word.
    theirs = by_shap(of_masks, np.zeros((1, len(words))), np.ones(len(words)))
    exp = limette.TextExplainer(model, kernel="shapley").explain(text)
    assert in_order(exp)[0] == pytest.approx(theirs.values, abs=1e-12)
    assert exp.intercept == pytest.approx(theirs.base_values, abs=1e-12)


def test_a_table_with_one_background_row_gets_shaps_values():
    background, row = RNG.normal(size=(1, 8)), RNG.normal(size=8)
    theirs = by_shap(chance, background, row)
    exp = limette.TabularExplainer(chance, background, kernel="shapley").explain(row)
    assert in_order(exp)[0] == pytest.approx(theirs.values, abs=1e-12)
    assert exp.intercept == pytest.approx(theirs.base_values, abs=1e-12)


def test_with_more_rows_they_are_shaps_for_every_combination_of_the_columns():
    data, row = np.outer([-1.0, 0.0, 2.0], np.ones(4)), np.array([1.0, 0.5, 1.5, -1.0])
    exp = limette.TabularExplainer(chance, data, kernel="shapley").explain(row, num_samples=30_000)
    weights, widths = in_order(exp)
    combinations = np.array(list(itertools.product(*data.T)))
    assert (np.abs(weights - by_shap(chance, combinations, row).values) < 1.5 * widths).all()
    assert (np.abs(weights - by_shap(chance, data, row).values) > 5 * widths).any()
