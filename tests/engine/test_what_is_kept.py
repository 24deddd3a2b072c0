"""A result holds none of the explainer's data, and no more outputs than memory allows."""

import copy
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import softmax

import limette
from limette.engine import run
from tests.engine.subjects import KINDS, build, by_feature, tangled


def three_classes(rows):
    scores = np.column_stack([rows["age"] / 40, np.tanh(rows["pay"] / 9e4), np.ones(len(rows))])
    return softmax(scores, axis=1)


@pytest.mark.parametrize("neighborhood", ["values", "bins", "slopes"])
@pytest.mark.parametrize("groups", [None, {"who": ["name", "age"]}])
def test_a_pickled_result_holds_nothing_of_the_data(neighborhood, groups):
    rng = np.random.default_rng(0)
    names = [f"customer-{number:04}" for number in range(300)]
    data = pd.DataFrame({"name": names, "age": rng.random(300) * 60, "pay": rng.random(300) * 9e4})
    explainer = limette.TabularExplainer(
        three_classes, data, neighborhood=neighborhood, groups=groups
    )
    result = explainer.explain(data.iloc[0], num_samples=200, target=0)
    for shared in (result, result.for_target(1), copy.deepcopy(result)):
        stored = pickle.dumps(shared)
        assert stored.count(b"customer-") == stored.count(b"customer-0000")
        assert not any(pay.tobytes() in stored for pay in data["pay"].to_numpy()[1:])
        assert b"limette.surrogate" not in stored
        assert b"limette.sampling" not in stored
        again = pickle.loads(pickle.dumps(pickle.loads(stored).for_target(2)))
        assert again == result.for_target(2)
        assert again.for_target(0) == result
        assert np.array_equal(again.samples.outputs, result.samples.outputs)


def test_a_pickled_result_does_not_grow_with_sparse_data():
    def size(rows):
        data = sparse.csr_array(np.random.default_rng(0).random((rows, 4)))
        explainer = limette.TabularExplainer(lambda batch: batch @ np.arange(4.0), data)
        return len(pickle.dumps(explainer.explain(data[[0]], num_samples=100)))

    assert size(20_000) < size(50) + 200


def many_outputs(count):
    return lambda masks: tangled(masks)[:, None] * np.linspace(1, 2, count)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("limit", [1000, 600_000])
def test_letting_go_of_outputs_changes_no_weight(kind, limit, monkeypatch):
    explainer, instance, _ = build(kind, many_outputs(1000))
    options = {"target": 3, "tolerance": 0.001, "max_samples": 1000}
    whole = explainer.explain(instance, **options)
    monkeypatch.setattr(run, "_MAX_NUMBERS", limit)
    bounded = explainer.explain(instance, **options)
    assert bounded == whole
    assert bounded.samples is None
    assert bounded.for_target(999) == whole.for_target(999)
    with pytest.raises(limette.LimetteError, match=r"Only 256 of the model's 1,000.*target=4\)"):
        bounded.for_target(4)
    for item in explainer.explain_many([instance] * 3, **options):
        assert by_feature(item) == pytest.approx(by_feature(whole))


def test_fifty_thousand_outputs_take_bounded_memory():
    explainer, row, _ = build("values", many_outputs(50_000), 6)
    tracemalloc.start()
    result = explainer.explain(row, num_samples=4000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(result.outputs) == 50_000
    assert peak < 4000 * 50_000 * 8 / 2
