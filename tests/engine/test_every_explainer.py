"""Properties that hold for every kind of data and neighborhood."""

import copy
import pickle
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import limette
from tests.engine.subjects import (
    EFFECTS,
    EVERY_KIND,
    FEATURES,
    additive,
    build,
    by_feature,
    explain,
    tangled,
    two_classes,
)

pytestmark = pytest.mark.parametrize("kind", EVERY_KIND)


def closed_form(kind, effects):
    # Under "values", a redrawn column comes back as the row's own value half of the time.
    columns = {"values": len(effects), "mixed": len(effects) // 2}.get(kind, 0)
    return effects / np.where(np.arange(len(effects)) < columns, 2, 1)


@pytest.mark.parametrize("budget", [None, 200, 3000])
def test_additive_models_give_their_effects(kind, budget):
    result = explain(kind, additive, num_features=None, num_samples=budget)
    assert by_feature(result) == pytest.approx(closed_form(kind, EFFECTS), abs=1e-6)
    assert result.local_prediction == pytest.approx(result.prediction, abs=1e-6)
    assert result.fidelity == pytest.approx(1)
    assert result.converged
    assert result.warnings == ()


@settings(max_examples=8)
@given(
    effects=st.lists(st.integers(-9, 9), min_size=1, max_size=14).filter(any),
    scale=st.sampled_from([1e-12, 1, 1e12]),
    level=st.sampled_from([0, 1e4]),
)
def test_weights_follow_the_outputs_units(kind, effects, scale, level):
    effects = np.array(effects, dtype=float)
    result = explain(
        kind, lambda masks: scale * (level + masks @ effects), len(effects), num_features=None
    )
    assert by_feature(result) / scale == pytest.approx(closed_form(kind, effects), abs=1e-5)


@pytest.mark.parametrize("selection", [None, "highest_weights", "forward", "lasso_path"])
def test_the_parts_add_up(kind, selection):
    result = explain(kind, tangled, num_features=4, selection=selection, num_samples=500)
    weights = [attribution.weight for attribution in result.attributions]
    assert len(weights) == 4
    assert np.abs(weights).tolist() == sorted(np.abs(weights), reverse=True)
    assert result.intercept + result.rest + sum(weights) == pytest.approx(result.local_prediction)
    assert (result.rest == 0) == (selection is not None)


def test_a_weight_does_not_depend_on_how_many_are_shown(kind):
    few, every = (explain(kind, tangled, num_features=k, num_samples=500) for k in (3, None))
    assert few.as_list() == every.as_list()[:3]


@pytest.mark.parametrize("budget", [None, 300])
def test_the_batch_size_changes_nothing(kind, budget):
    explainer, instance, model = build(kind, tangled, batch_size=7)
    small = explainer.explain(instance, num_samples=budget, max_samples=1000)
    usual = explain(kind, tangled, num_samples=budget, max_samples=1000)
    assert by_feature(small) == pytest.approx(by_feature(usual), abs=1e-7)
    assert max(map(len, model.batches)) == 7


def test_a_seed_repeats_and_touches_no_global_state(kind):
    explainer, instance, _ = build(kind, tangled)
    before = random.getstate(), pickle.dumps(np.random.get_state())  # noqa: NPY002
    first, again, other = (explainer.explain(instance, seed=s, num_samples=300) for s in (1, 1, 2))
    assert first == again
    assert first.as_list() != other.as_list()
    assert (random.getstate(), pickle.dumps(np.random.get_state())) == before  # noqa: NPY002


def test_explainers_and_results_can_be_pickled(kind):
    explainer, instance, _ = build(kind, two_classes)
    result = explainer.explain(instance, num_samples=300)
    assert pickle.loads(pickle.dumps(explainer)).explain(instance, num_samples=300) == result
    assert pickle.loads(pickle.dumps(result)).for_target(0) == result.for_target(0)


def test_a_model_that_overwrites_its_input_harms_nothing(kind):
    explainer, instance, model = build(kind, tangled)
    original, expected = copy.deepcopy(instance), explainer.explain(instance, num_samples=300)

    class Vandal(type(model)):
        def __call__(self, inputs):
            outputs = super().__call__(inputs)
            for named in inputs if kind == "pair" else ():
                named.clear()
            inputs[:] = [""] * len(inputs) if isinstance(inputs, list) else -1
            return outputs

    model.__class__ = Vandal
    assert explainer.explain(instance, num_samples=300) == expected
    assert np.array_equal(instance, original)


def test_another_target_needs_no_model_call(kind):
    explainer, instance, model = build(kind, two_classes, class_names=["no", "yes"])
    result = explainer.explain(instance, num_samples=400, target="yes")
    calls = len(model.sent)
    other = result.for_target("no")
    assert len(model.sent) == calls
    assert other == explainer.explain(instance, num_samples=400, target=0)
    assert by_feature(other) == pytest.approx(-by_feature(result), abs=1e-3)
    with pytest.raises(limette.LimetteError, match="Did you mean 'yes'"):
        result.for_target("Yes")


def test_multi_label_and_multi_output_models_explain_the_output_asked_for(kind):
    def outputs(masks):
        return np.column_stack([0.1 + 0.5 * masks[:, 0], 0.2 + 0.7 * masks[:, 1]])

    for task, unit, default in (("classification", "probability", 1), ("regression", "value", 0)):
        explainer, instance, _ = build(kind, outputs, task=task)
        result = explainer.explain(instance)
        assert (result.unit, result.target) == (unit, default)
        leading = result.for_target(1).attributions[0]
        assert leading.features == (1,)
        assert leading.weight == pytest.approx(closed_form(kind, np.full(FEATURES, 0.7))[1])


def test_samples_hold_the_evidence(kind):
    result = explain(kind, two_classes, num_samples=300)
    samples = result.samples
    assert samples.masks.shape == (result.model_calls, FEATURES)
    assert samples.masks[0].all()
    assert samples.outputs[0].tolist() == list(result.outputs.values())
    assert samples.weights.sum() == pytest.approx(1)
    if kind not in ("values", "mixed"):
        assert samples.outputs == pytest.approx(two_classes(samples.masks.astype(float)))


def test_a_constant_output_gives_zeros_and_says_so(kind):
    result = explain(kind, lambda masks: np.full(len(masks), 0.3), max_samples=1000)
    assert not by_feature(result).any()
    assert result.fidelity is None
    assert result.local_prediction == 0.3
    assert len(result.warnings) == 1
    assert "never changed" in result.warnings[0]


def test_rounds_and_many_end_in_the_same_explanation(kind, tmp_path):
    explainer, instance, model = build(kind, two_classes)
    options = {"num_samples": 100, "target": 1}
    result = explainer.explain(instance, **options)
    assert list(explainer.rounds(instance, **options))[-1] == result
    for _ in range(2):
        model.batches.clear()
        many = explainer.explain_many([instance] * 2, checkpoint=tmp_path / "work", **options)
        assert by_feature(many[1]) == pytest.approx(by_feature(result), abs=1e-7)
    assert len(model.sent) == 2


def test_a_saved_result_opens_with_the_same_views(kind, tmp_path):
    result = explain(kind, two_classes, num_samples=100)
    result.save(tmp_path / "why.json")
    loaded = limette.load(tmp_path / "why.json")
    assert (loaded, str(loaded), loaded.to_html()) == (result, str(result), result.to_html())
    assert result.attributions[0].description in loaded.to_html()
