"""`tolerance="ranking"`, and what short inputs cost."""

import numpy as np
import pytest

import limette
from limette.render.trust import trust
from tests.engine.subjects import KINDS, build, by_feature, explain, tangled

every_kind = pytest.mark.parametrize("kind", KINDS)
RANKING = {"tolerance": "ranking"}


def share(result, truth):
    """Of the true top three's weight, what the three shown hold. A wrong sign counts against."""
    held = sum(np.sign(a.weight) * truth[a.features[0]] for a in result.attributions[:3])
    return held / np.sort(np.abs(truth))[-3:].sum()


def rough(effects, roughness):
    """A sum, and on top of it a part that no surrogate follows."""
    phases = np.random.default_rng(0).uniform(1, 100, len(effects))
    return lambda masks: masks @ effects + roughness * np.sin(masks @ phases)


def padded(*leading, features=30, rest=0.05):
    return np.append(leading, rest * np.cos(np.arange(features - len(leading))))


def said(result):
    return trust(result)["Model calls"][1]


@every_kind
def test_the_leaders_are_found_in_a_fraction_of_the_calls(kind):
    explainer, instance, _ = build(kind, tangled)
    truth = by_feature(explainer.explain(instance, num_samples=40_000, num_features=None, seed=99))
    results = [explainer.explain(instance, **RANKING, seed=seed) for seed in range(20)]
    assert np.mean([share(result, truth) for result in results]) >= 0.95
    assert np.mean([r.model_calls for r in results]) < explainer.explain(instance).model_calls / 3


@every_kind
def test_its_intervals_hold_the_true_weights(kind):
    explainer, instance, _ = build(kind, tangled)
    truth = by_feature(explainer.explain(instance, num_samples=40_000, num_features=None, seed=99))
    held = [
        item.low <= truth[item.features[0]] <= item.high
        for seed in range(20)
        for item in explainer.explain(instance, **RANKING, seed=seed).attributions
    ]
    assert np.mean(held) >= 0.92


@pytest.mark.parametrize("kind", ["text", "image"])
def test_clear_leaders_take_tens_of_calls(kind):
    result = explain(kind, rough(padded(3, -2, 1.5, features=14), 0.1), 14, **RANKING)
    assert result.converged
    assert result.model_calls < 100
    assert [item.features for item in result.attributions[:3]] == [(0,), (1,), (2,)]
    assert said(result).startswith("Settled as a ranking")
    assert "close between" not in said(result)


@pytest.mark.parametrize("kind", ["text", "image"])
def test_a_tie_does_not_keep_it_going_and_is_told(kind):
    result = explain(kind, rough(padded(3, -2, 1.5, 1.5), 0.3), 30, **RANKING)
    assert result.converged
    assert result.model_calls < 200
    assert "It is close between" in said(result)


def test_two_features_that_matter_need_no_third():
    result = explain("text", rough(padded(3, -2, rest=0), 0.05), 30, **RANKING)
    assert result.converged
    assert result.model_calls < 200


def test_leaders_that_stay_in_doubt_are_not_called_settled():
    result = explain("text", rough(padded(0.02, -0.02, 0.02, rest=0.01), 1), 30, **RANKING)
    assert not result.converged
    assert result.model_calls == 1024
    assert any(
        "doubt over which features lead. Try a larger max" in text for text in result.warnings
    )
    assert said(result) == "Not settled: more calls could change which 3 words lead."


@pytest.mark.parametrize("options", [{"num_features": 3}, {"selection": "forward"}], ids=str)
def test_features_that_are_not_shown_still_contend(options):
    model = rough(padded(1, -0.9, 0.8, 0.6, 0.5), 1)
    plain = explain("text", model, 30, **RANKING)
    assert explain("text", model, 30, **RANKING, **options).model_calls == plain.model_calls > 100


@every_kind
def test_a_closer_look_begins_with_the_inputs_of_the_quick_one(kind):
    explainer, instance, _ = build(kind, tangled)
    quick, close = explainer.explain(instance, **RANKING), explainer.explain(instance)
    rows = int((quick.samples.weights > 0).sum())
    assert (quick.samples.masks[:rows] == close.samples.masks[:rows]).all()


def test_a_random_model_is_still_found_out():
    rng = np.random.default_rng(0)
    effects = padded(3, -2, 1.5)
    result = explain("text", lambda m: m @ effects + rng.normal(size=len(m)), 30, **RANKING)
    assert any("model is random" in text for text in result.warnings)
    assert share(result, effects) > 0.99


def test_it_is_saved_and_serves_many_instances(tmp_path):
    explainer, instance, _ = build("text", tangled)
    result = explainer.explain(instance, **RANKING)
    result.save(tmp_path / "quick.json")
    assert limette.load(tmp_path / "quick.json") == result
    assert "Settled as a ranking" in result.to_html()
    (item,) = explainer.explain_many([instance], **RANKING, checkpoint=tmp_path / "all.jsonl")
    assert item.model_calls == result.model_calls
    assert by_feature(item) == pytest.approx(by_feature(result))


@pytest.mark.parametrize("kind", ["text", "image"])
@pytest.mark.parametrize("tolerance", [0.05, 0.2, "ranking"])
def test_cost_does_not_fall_as_an_input_grows(kind, tolerance):
    def model(masks):  # The features after the fourth do nothing, so none makes it easier.
        score = masks[:, :4] @ [3, -2, 1.5, 0.5][: masks.shape[1]] - 1
        return 1 / (1 + np.exp(-score))

    calls = [explain(kind, model, d, tolerance=tolerance).model_calls for d in range(4, 17)]
    assert calls == sorted(calls)
    assert calls[-1] < 1100


def test_every_mask_is_tried_once_sampling_would_cost_as_much():
    explainer, instance, model = build("text", tangled, 11)
    result = explainer.explain(instance, tolerance=0.001)
    assert result.effective_samples is None
    assert len(np.unique(model.sent, axis=0)) == 2**11 == result.model_calls - 8
    at_once = explainer.explain(instance, num_samples=2**11 + 8)
    assert by_feature(result) == pytest.approx(by_feature(at_once), abs=1e-12)


@pytest.mark.parametrize("tolerance", [0.05, "ranking"])
@pytest.mark.parametrize(
    "model",
    [lambda m: np.full(len(m), 0.5), lambda m: m[:, 0], lambda m: 0.1 + 0.8 * m[:, 0]],
    ids=["constant", "labels", "two values"],
)
def test_nor_does_it_fall_where_answers_are_of_few_kinds(model, tolerance):
    calls = [explain("text", model, d, tolerance=tolerance).model_calls for d in range(1, 15)]
    assert calls == sorted(calls)


def test_a_refit_in_doubt_does_not_blame_the_budget():
    def model(masks):
        return np.column_stack([masks @ padded(3, -2, 1.5), rough(padded(0, rest=0), 1)(masks)])

    other = explain("text", model, 30, **RANKING, target=0).for_target(1)
    assert not other.converged
    assert "were drawn for another target" in other.warnings[-1]
