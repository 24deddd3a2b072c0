from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import limette
from tests.sets import toys

TEXTS = toys.texts(40)
CLEAN = limette.TextExplainer(toys.sentiment).explain_many(TEXTS)
COST = CLEAN[0].model_calls


def test_a_models_own_error_passes_through_with_the_instance_named():
    with pytest.raises(KeyError) as caught:
        limette.TextExplainer(toys.Fragile("n17", KeyError)).explain_many(toys.texts(40))
    assert caught.value.args == ("no good",)
    assert caught.value.__notes__ == [
        "This arose while Limette explained instance 17.",
        "The explanations finished so far (17) are in this error's `finished`.",
    ]


def test_a_bad_output_names_its_instance():
    def model(batch):
        return [np.nan if text.strip() == "n9" else 0.5 for text in batch]

    with pytest.raises(limette.LimetteError, match=r"^Instance 9: .*NaN"):
        limette.TextExplainer(model).explain_many(toys.texts(20))


def test_empty_texts_are_all_named_before_any_work():
    model = toys.Counting(toys.sentiment)
    with pytest.raises(limette.LimetteError, match=r"nothing to explain in 2 .* positions 5, 7\."):
        limette.TextExplainer(model).explain_many([*toys.texts(5), "", "good", "..."])
    assert not model.batches


def test_a_bad_row_is_named_though_rows_are_read_together():
    data = toys.frame(50)
    rows = data[:6].to_dict("records")
    del rows[4]["n"]
    with pytest.raises(limette.LimetteError, match=r"^Instance 4: The row lacks 'n'"):
        limette.TabularExplainer(toys.price, data).explain_many(rows, num_samples=32)


def test_an_error_that_needs_a_large_batch_is_no_failure():
    def model(batch):
        if len(batch) > 16:
            raise MemoryError
        return toys.sentiment(batch)

    many = limette.TextExplainer(model).explain_many(TEXTS)
    toys.assert_same(many, CLEAN)


def test_a_wrong_target_is_refused_before_the_samples_are_paid_for():
    model = toys.Counting(toys.sentiment)
    with pytest.raises(limette.LimetteError, match="not one of the model's labels"):
        limette.TextExplainer(model).explain_many(toys.texts(50), target="spam")
    assert sum(model.batches) <= 2


def test_the_error_holds_the_instances_before_it_and_later_ones_are_not_paid_for():
    model = toys.Counting(toys.Fragile("n17", KeyError))
    with pytest.raises(KeyError) as caught:
        limette.TextExplainer(model, batch_size=8).explain_many(TEXTS)
    finished = caught.value.finished
    assert finished.indices == tuple(range(17))
    toys.assert_same(finished, CLEAN[:17])
    assert finished.model_calls == sum(model.batches) < 19 * COST + 20


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit, ConnectionError])
def test_whatever_stops_the_model_leaves_all_that_it_had_answered(error):
    model = toys.Failing(toys.sentiment, lambda _, inputs: inputs == 40 * COST, error)
    with pytest.raises(error) as caught:
        limette.TextExplainer(model, batch_size=1).explain_many(TEXTS)
    assert caught.value.finished.indices == tuple(range(39))
    toys.assert_same(caught.value.finished, CLEAN[:39])


@pytest.mark.parametrize("paid", [10, 19, 29, 39])
def test_an_interruption_costs_half_the_work_at_most(paid):
    model = toys.Failing(toys.sentiment, lambda _, inputs: inputs > paid * COST, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt) as caught:
        limette.TextExplainer(model).explain_many(TEXTS)
    assert len(caught.value.finished) >= paid / 2


@pytest.mark.parametrize("call", range(11, 18))
def test_rows_that_share_samples_are_right_wherever_ctrl_c_comes(call):
    data = toys.frame(400)
    data.loc[[2, 4, 7], "city"] = "Rare"
    model = toys.Failing(toys.price, lambda number, _: number == call, KeyboardInterrupt)
    explainer = limette.TabularExplainer(model, data, neighborhood="bins", batch_size=200)
    with pytest.raises(KeyboardInterrupt) as caught:
        explainer.explain_many(data[:20], max_samples=2048)
    finished = caught.value.finished
    alone = [explainer.explain(data.iloc[i], max_samples=2048) for i in finished.indices]
    toys.assert_same(finished, alone)


def test_dear_instances_finish_a_few_at_a_time():
    texts = [f"{text} {' '.join('abcdefghijkl')}" for text in TEXTS]
    model = toys.Failing(toys.sentiment, lambda _, inputs: inputs > 8 * 4096, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt) as caught:
        limette.TextExplainer(model).explain_many(texts, tolerance=1e-9, max_samples=4096)
    assert len(caught.value.finished) >= 8 - 4


def test_an_error_that_takes_no_attributes_keeps_its_type():
    @dataclass(frozen=True)
    class FrozenError(Exception):
        message: str

    with pytest.raises(FrozenError) as caught:
        limette.TextExplainer(toys.Fragile("n3", FrozenError)).explain_many(TEXTS)
    assert caught.value.finished.indices == (0, 1, 2)


@pytest.mark.parametrize("call", range(1, 6))
def test_a_fault_that_does_not_recur_costs_no_answered_sample(call):
    model = toys.Failing(toys.sentiment, lambda number, _: number == call)
    many = limette.TextExplainer(model, batch_size=200).explain_many(TEXTS)
    toys.assert_same(many, CLEAN)
    assert model.calls > call
    assert model.answered == CLEAN.model_calls


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    neighborhood=st.sampled_from(["bins", "values"]),
    batch_size=st.sampled_from([None, 5, 300]),
    faults=st.sets(st.integers(1, 25)),
)
def test_passing_faults_change_no_result(neighborhood, batch_size, faults):
    data = toys.frame(400)
    data.loc[[2, 4], "city"] = "Rare"

    def explain(model):
        explainer = limette.TabularExplainer(
            model, data, neighborhood=neighborhood, batch_size=batch_size
        )
        if batch_size == 5:
            return explainer.explain_many(data[:7], num_samples=32)
        return explainer.explain_many(data[:7], max_samples=1024, tolerance=0.1)

    # Never three in a row.
    flaky = toys.Failing(toys.price, lambda number, _: number in faults and number % 3)
    toys.assert_same(explain(flaky), explain(toys.price))


def test_a_failure_in_the_models_decision_is_made_good():
    class Cautious:
        classes_ = np.arange(2)
        predict_proba = staticmethod(toys.sentiment)
        predict = toys.Failing(lambda batch: np.zeros(len(batch), int), lambda call, _: call == 2)

    many = limette.TextExplainer(Cautious()).explain_many(TEXTS)
    assert Cautious.predict.calls >= 2
    assert {item.predicted_labels for item in many} == {(0,)}
