"""A model that answers differently each time is found out, and its mean is explained."""

import re

import numpy as np
import pytest
from scipy.special import expit

import limette
from tests.engine.subjects import (
    EFFECTS,
    KINDS,
    additive,
    build,
    by_feature,
    explain,
    tangled,
    two_classes,
)

every_kind = pytest.mark.parametrize("kind", KINDS)


def is_called_random(result):
    return any(warning.startswith("The model is random") for warning in result.warnings)


def noisy(function, spread, seed=0):
    rng = np.random.default_rng(seed)
    return lambda masks: function(masks) + spread * rng.standard_normal(len(masks))


def coin(seed):
    rng = np.random.default_rng(seed)
    return lambda texts: [1.0 * (rng.random() < 0.3 + 0.4 * ("good" in text)) for text in texts]


def test_a_short_text_spends_its_budget_on_repeats():
    covered = []
    for seed in range(20):
        result = limette.TextExplainer(coin(seed)).explain("a good old film", num_samples=5000)
        leading = result.attributions[0]
        assert (leading.name, result.model_calls) == ("good", 5000)
        assert is_called_random(result)
        assert result.prediction == pytest.approx(0.7, abs=0.05)
        assert result.fidelity > 0.95
        assert "no sampling error" not in str(result)
        covered.append(leading.low < 0.4 < leading.high)
    assert np.mean(covered) >= 0.85


@every_kind
@pytest.mark.parametrize("features", [3, 16])
@pytest.mark.parametrize("budget", [None, 100, 700, 3000])
def test_noise_is_found_within_the_budget(kind, features, budget):
    explainer, instance, model = build(kind, noisy(additive, 0.1), features)
    result = explainer.explain(instance, num_samples=budget, num_features=None)
    assert is_called_random(result)
    assert len(model.sent) == result.model_calls == len(result.samples.weights)
    assert result.model_calls == (budget or result.model_calls)
    assert result.samples.weights.sum() == pytest.approx(1)
    truth = EFFECTS[:features] / (2 if kind == "values" else 1)
    assert (np.abs(by_feature(result) - truth) < 5 * by_feature(result, "stderr")).all()


@every_kind
def test_the_prediction_is_a_mean(kind):
    result = explain(kind, noisy(additive, 1), num_samples=4000)
    assert result.prediction == pytest.approx(3 + EFFECTS.sum(), abs=0.4)
    assert int(re.search(r"the mean of (\d+) calls", result.warnings[0])[1]) >= 48


def test_noise_makes_no_pair():
    data = np.random.default_rng(0).standard_normal((2000, 8))
    explainer = limette.TabularExplainer(noisy(lambda rows: rows @ EFFECTS[:8], 0.1), data)
    for seed in range(20):
        result = explainer.explain(data[seed], seed=seed, interactions=3)
        assert all(len(item.features) == 1 for item in result.attributions)


def test_a_true_pair_is_found_through_noise():
    model = noisy(lambda masks: additive(masks) + masks[:, 1] * masks[:, 2], 0.1)
    result = explain("text", model, 5, interactions=3)
    (pair,) = (item for item in result.attributions if len(item.features) == 2)
    assert (pair.features, pair.weight) == ((1, 2), pytest.approx(1, abs=0.1))


@pytest.mark.parametrize(("kind", "features"), [("text", 13), ("image", 10)])
def test_masks_that_just_fill_the_default_budget_leave_room_to_look(kind, features):
    assert is_called_random(explain(kind, noisy(tangled, 0.1), features))


def test_masks_that_just_fill_a_fixed_budget_are_not_settled():
    result = explain("text", tangled, 6, num_samples=64)
    assert by_feature(result) == pytest.approx(by_feature(explain("text", tangled, 6)))
    assert not result.converged
    assert result.warnings[0].endswith("Try num_samples=72.")
    assert explain("text", tangled, 6, num_samples=72).converged


def test_a_seldom_flip_is_found_by_asking_where_the_fit_misses():
    rng = np.random.default_rng(0)

    def model(masks):
        return np.abs(masks[:, 0] - (rng.random(len(masks)) < 0.02))

    assert all(is_called_random(explain("text", model, 9)) for _ in range(20))


def rounded_by_batch(size):
    return lambda masks: two_classes(masks) + size * np.sin(len(masks) + masks[:, :1]) * [1, -1]


def in_single_precision(masks):
    # The last bits depend on a row's place in its batch, as in a matrix product.
    return np.float32((1000 + tangled(masks)) * (1 + 1.2e-7 * (np.arange(len(masks)) % 3)))


@every_kind
@pytest.mark.parametrize("batch_size", [None, 7])
@pytest.mark.parametrize(
    "model", [rounded_by_batch(1e-7), rounded_by_batch(4e-3), in_single_precision]
)
def test_rounding_is_not_randomness(kind, batch_size, model):
    explainer, instance, _ = build(kind, model, 6, batch_size=batch_size)
    result = explainer.explain(instance, max_samples=600)
    assert not any("random" in warning or "batch" in warning for warning in result.warnings)
    assert kind not in ("text", "image") or not by_feature(result, "stderr").any()


@every_kind
def test_one_draw_for_a_whole_batch_is_never_settled(kind):
    rng = np.random.default_rng(0)
    result = explain(kind, lambda masks: tangled(masks) * rng.uniform(0.2, 2), max_samples=600)
    assert not result.converged
    assert any("batch_size=1" in warning for warning in result.warnings)


@every_kind
def test_one_draw_for_a_batch_is_found_however_large_the_output(kind):
    rng = np.random.default_rng(0)
    result = explain(kind, lambda masks: 200 + tangled(masks) * rng.normal(1, 0.1), max_samples=600)
    assert not result.converged
    assert any("batch_size=1" in warning for warning in result.warnings)


def test_one_toss_for_a_whole_batch_is_never_settled():
    rng = np.random.default_rng(0)

    def model(texts):
        return 1.0 * (rng.random() < np.array([0.3 + 0.4 * ("good" in text) for text in texts]))

    results = [limette.TextExplainer(model).explain("a good old film") for _ in range(20)]
    assert np.mean([result.converged for result in results]) <= 0.25


@every_kind
def test_noise_that_is_seeded_at_each_call_is_noise(kind):
    def model(masks):
        return 200 + additive(masks) + np.random.default_rng(0).standard_normal(len(masks))

    assert is_called_random(explain(kind, model, max_samples=600))


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        *((text, (0, 1)) for text in ("good", "a good film", "a good old dull film")),
        *((text, (0.1, 0.9)) for text in ("good film", "a good old film")),
    ],
)
def test_a_loaded_coin_does_not_pass_for_exact_on_a_short_text(text, answers):
    rng = np.random.default_rng(0)

    def model(texts):
        return [answers[int(rng.random() < 0.8 + 0.15 * ("good" in text))] for text in texts]

    results = [limette.TextExplainer(model).explain(text, num_samples=200) for _ in range(40)]
    assert np.mean(list(map(is_called_random, results))) >= 0.9


@every_kind
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("shift", "scale"), [(-13, 0.1), (-90, 30)])
def test_noise_is_found_in_a_classifier_that_is_sure(kind, dtype, shift, scale):
    rng = np.random.default_rng(0)

    def model(masks):
        log_odds = shift + scale * additive(masks) + 0.2 * rng.standard_normal(len(masks))
        return np.column_stack([expit(-log_odds), expit(log_odds)]).astype(dtype)

    assert is_called_random(explain(kind, model, max_samples=600))


@pytest.mark.parametrize("batch_size", [1, 3, 7, None])
def test_coarse_rounding_by_place_is_not_randomness(batch_size):
    data = np.random.default_rng(0).standard_normal((200, 4))

    def model(rows):
        return 5 + np.sin(rows).sum(axis=1) + 3e-3 * (np.arange(len(rows)) % 3)

    explainer = limette.TabularExplainer(model, data, batch_size=batch_size)
    assert not any(map(is_called_random, explainer.explain_many(data[:10], num_samples=200)))


def test_a_threshold_applies_to_the_mean():
    for seed in range(10):
        explainer = limette.TextExplainer(coin(seed), task="classification", threshold=0.9)
        result = explainer.explain("a good old film", num_samples=1000)
        assert (result.target, result.predicted_labels) == (0, (0,))


@pytest.mark.parametrize("neighborhood", ["values", "bins"])
def test_a_checkpoint_of_a_random_model_resumes(neighborhood, tmp_path):
    data = np.random.default_rng(0).standard_normal((500, 3))
    model = noisy(lambda rows: rows.sum(axis=1), 0.3)
    explainer = limette.TabularExplainer(model, data, neighborhood=neighborhood)
    options = {"checkpoint": tmp_path / "run.jsonl", "max_samples": 1024}
    first = explainer.explain_many(data[:12], **options)
    assert all(map(is_called_random, first))
    assert list(explainer.explain_many(data[:12], **options)) == list(first)
