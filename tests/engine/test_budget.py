import re

import numpy as np
import pytest

import limette
from tests.engine.subjects import KINDS, additive, build, by_feature, explain, tangled

every_kind = pytest.mark.parametrize("kind", KINDS)


def relative_width(result):
    return max(a.high - a.weight for a in result.attributions) / abs(result.attributions[0].weight)


@every_kind
@pytest.mark.parametrize("budget", [8, 9, 31, 100, 777])
def test_a_fixed_budget_is_never_passed(kind, budget):
    explainer, instance, model = build(kind, tangled)
    result = explainer.explain(instance, num_samples=budget)
    assert budget - 1 <= len(model.sent) == result.model_calls <= budget
    assert np.isfinite([by_feature(result, "low"), by_feature(result, "high")]).all()


@every_kind
def test_sampling_stops_once_the_tolerance_is_met(kind):
    explainer, instance, model = build(kind, tangled)
    loose = explainer.explain(instance, tolerance=0.3, max_samples=30_000)
    model.batches.clear()
    tight = explainer.explain(instance, tolerance=0.03, max_samples=30_000)
    assert loose.converged
    assert tight.converged
    assert 0.015 < relative_width(tight) <= 0.03
    assert loose.model_calls in (512, 520)  # Where masks can run out, the check comes on top.
    assert loose.model_calls < tight.model_calls == len(model.sent) < 30_000


@every_kind
def test_a_spent_budget_says_how_many_calls_would_do(kind):
    result = explain(kind, tangled, tolerance=0.03, max_samples=300)
    (warning,) = (text for text in result.warnings if "budget ran out" in text)
    assert not result.converged
    suggested = int(re.search(r"max_samples=(\d+)", warning)[1])
    assert relative_width(explain(kind, tangled, num_samples=suggested)) < 0.04


@pytest.mark.parametrize("kind", ["text", "image"])
@pytest.mark.parametrize("budget", [None, 1000, 2047])
def test_no_mask_is_sent_twice_but_to_see_if_the_model_is_random(kind, budget):
    explainer, instance, model = build(kind, tangled, 11)
    explainer.explain(instance, num_samples=budget, max_samples=2047, tolerance=1e-6)
    assert len(np.unique(model.sent, axis=0)) == len(model.sent) - 8 > 900


def test_a_rare_event_is_looked_for_before_the_output_is_called_constant():
    data = np.zeros((4000, 2))
    data[:, 1] = np.arange(4000)
    explainer = limette.TabularExplainer(lambda rows: 1.0 * (rows[:, 1] == 7), data)
    assert explainer.explain([0, 0]).fidelity is not None


@pytest.mark.parametrize("kind", ["text", "values", "bins"])
def test_too_many_features_are_screened_first(kind):
    result = explain(kind, lambda masks: additive(masks[:, 400:403]), 900, num_samples=500)
    scale = 0.5 if kind == "values" else 1
    assert [a.features for a in result.attributions[:3]] == [(400,), (401,), (402,)]
    expected = np.array([2, -1.875, 1.75, 0]) * scale
    assert [a.weight for a in result.attributions[:4]] == pytest.approx(expected, abs=1e-6)
    assert any("screened" in warning for warning in result.warnings)


def test_a_wrong_target_is_refused_before_samples_are_paid_for():
    explainer, text, model = build("text", tangled)
    with pytest.raises(limette.LimetteError, match="not one of the model's labels"):
        explainer.explain(text, target="spam")
    assert len(model.sent) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_samples": 3}, "num_samples must be a whole number of 8 or more"),
        ({"num_samples": 1e3}, "num_samples must be a whole number"),
        ({"num_samples": 10**9}, "at most 10,000,000"),
        ({"num_samples": 500, "max_samples": 100}, "is over max_samples"),
        ({"num_features": 0}, "num_features must be"),
        ({"selection": "lasso"}, "Did you mean 'lasso_path'"),
        ({"tolerance": float("nan")}, "tolerance must be a number above 0"),
        ({"link": "log"}, "Did you mean 'logit'"),
        ({"interactions": -1}, "interactions must be"),
        ({"seed": None}, "seed must be"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(limette.LimetteError, match=message):
        explain("text", tangled, **options)
