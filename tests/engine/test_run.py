"""The run and `evaluate`, as other code uses them."""

import numpy as np
import pytest

import limette
from limette.engine.batching import evaluate
from limette.engine.evaluation import OutputStore
from limette.engine.options import Options
from limette.engine.run import Run
from tests.engine.subjects import FEATURES, KINDS, additive, build, tangled


def begin(explainer, instance):
    options = Options.checked(
        explainer._all_settings(),
        explainer._default_max_samples,
        num_features=10,
        selection=None,
        num_samples=None,
        tolerance=0.05,
        max_samples=None,
        link="identity",
        interactions=0,
        seed=0,
    )
    return Run(explainer._model, explainer._neighborhood(instance), options)


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_answered_by_hand_gives_what_explain_gives(kind):
    explainer, instance, model = build(kind, tangled)
    run = begin(explainer, instance)
    while queries := run.pending():
        batches = [run.neighborhood.collate([query.inputs()]) for query in queries]
        run.record([model(batch)[:, None] for batch in batches])
    result, expected = run.result(), explainer.explain(instance)
    assert result.model_calls == expected.model_calls
    assert dict(result.as_list()) == pytest.approx(dict(expected.as_list()), abs=1e-9)


def test_a_run_refuses_to_be_driven_out_of_turn():
    explainer, instance, _ = build("text", tangled)
    run = begin(explainer, instance)
    with pytest.raises(RuntimeError, match="not finished"):
        run.result()
    with pytest.raises(ValueError, match="1 inputs got 2 outputs"):
        run.record([np.zeros((2, 1))])
    assert [len(query) for query in run.pending()] == [1]


@pytest.mark.parametrize("kind", ["text", "image", "bins", "slopes"])
def test_evaluate_gives_the_outputs_at_chosen_masks(kind):
    explainer, instance, model = build(kind, additive)
    masks = np.random.default_rng(1).random((50, FEATURES)) < 0.5
    outputs = evaluate(explainer._model, explainer._neighborhood(instance), masks, batch_size=20)
    assert outputs[:, 0] == pytest.approx(additive(masks))
    assert [len(batch) for batch in model.batches] == [20, 20, 10]


def test_evaluate_redraws_only_the_values_that_are_off():
    explainer, instance, model = build("values", additive)
    masks = np.tile(np.arange(FEATURES) % 2 == 0, (2000, 1))
    evaluate(explainer._model, explainer._neighborhood(instance), masks)
    assert model.sent[masks].all()
    assert model.sent[~masks].mean() == pytest.approx(0.5, abs=0.02)


def test_evaluate_refuses_masks_of_another_width():
    explainer, instance, _ = build("text", additive)
    with pytest.raises(limette.LimetteError, match="each of the 16 features"):
        evaluate(explainer._model, explainer._neighborhood(instance), np.ones((2, 3)))


def test_outputs_that_come_out_of_turn_count_once_the_gap_is_filled():
    store = OutputStore()
    store.put(2, np.array([[2.0], [3.0]]))
    assert not len(store)
    store.put(0, np.array([[0.0], [1.0]]))
    assert store.get(1, 3).ravel().tolist() == [1, 2, 3]
