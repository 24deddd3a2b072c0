"""Many prompts: checkpoints, workers and failures."""

from concurrent.futures import ProcessPoolExecutor

import pandas as pd
import pytest

import limette
from tests.prompts.toys import Moody, Recorder, answer, case, library, reader, reciter

CASES = [*(case(10 + n, n) for n in range(3, 9)), library(12, 8, (5, 5)), case(9, 4, answer="Lyon")]


def test_items_equal_explain_and_survive_a_file(tmp_path):
    explainer = limette.PromptExplainer(model := Recorder(reciter))
    many = explainer.explain_many(CASES)
    assert many.model_calls == len(model.prompts)
    assert list(many) == [explainer.explain(instance) for instance in CASES]
    many.save(tmp_path / "all.jsonl")
    assert limette.load(tmp_path / "all.jsonl") == many


def test_a_frame_with_gaps_and_workers_give_the_same():
    explainer = limette.PromptExplainer(reader)
    with ProcessPoolExecutor(2) as pool:
        many = explainer.explain_many(pd.DataFrame(CASES), executor=pool)
    assert many == explainer.explain_many(CASES)


def test_a_checkpoint_resumes_without_paying_again(tmp_path):
    def stopping(prompts):
        if "Fact number 16 " in prompts[0] and "Page" not in prompts[0]:
            raise KeyboardInterrupt
        return reciter(prompts)

    path, whole = tmp_path / "work.jsonl", limette.PromptExplainer(reciter).explain_many(CASES)
    with pytest.raises(KeyboardInterrupt) as stopped:
        limette.PromptExplainer(stopping).explain_many(CASES, checkpoint=path)
    assert len(stopped.value.finished) >= 1
    assert limette.PromptExplainer(reciter).explain_many(CASES, checkpoint=path) == whole
    again = limette.PromptExplainer(model := Recorder(reciter)).explain_many(CASES, checkpoint=path)
    assert (again, len(model.prompts)) == (whole, len(CASES))


def test_a_random_models_checkpoint_keeps_the_answers_that_it_gave(tmp_path):
    path = tmp_path / "work.jsonl"
    first = limette.PromptExplainer(Moody(0)).explain_many(CASES[:6], checkpoint=path)
    assert limette.PromptExplainer(Moody(1)).explain_many(CASES[:6], checkpoint=path) == first


@pytest.mark.parametrize(
    ("model", "cases", "options", "cause"),
    [
        (lambda prompts: ["Paris"] * len(prompts), CASES[:2], {}, "another model"),
        (reader, [CASES[0], CASES[1] | {"question": "Why?"}], {}, "other inputs"),
        (reader, [CASES[0], CASES[1] | {"answer": "Nice"}], {}, "other inputs"),
        (reader, CASES[:2], {"template": "{question} {context}"}, "other options"),
    ],
)
def test_a_checkpoint_of_other_work_is_refused(tmp_path, model, cases, options, cause):
    limette.PromptExplainer(reader).explain_many(CASES[:2], checkpoint=tmp_path / "work.jsonl")
    with pytest.raises(limette.LimetteError, match=cause):
        limette.PromptExplainer(model, **options).explain_many(
            cases, checkpoint=tmp_path / "work.jsonl"
        )


def test_a_bad_prompt_is_named_before_any_call_or_skipped():
    cases, model = [CASES[0], {"question": "Why?", "context": ""}, CASES[1]], Recorder()
    with pytest.raises(limette.LimetteError, match="Prompt 1: There is nothing"):
        limette.PromptExplainer(model).explain_many(cases)
    assert not model.prompts
    assert limette.PromptExplainer(model).explain_many(cases, on_error="skip").indices == (0, 2)


def test_one_failure_while_answering_is_tried_again():
    faults = [ConnectionError()]

    def flaky(prompts):
        if faults:
            raise faults.pop()
        return reader(prompts)

    assert len(limette.PromptExplainer(flaky).explain_many(CASES[:2])) == 2


def test_a_remote_is_paid_once_and_its_cap_keeps_what_there_is(tmp_path):
    remote = limette.Remote(answer, cache=tmp_path / "answers.db")
    first, paid = limette.PromptExplainer(remote).explain(CASES[6]), remote.calls
    assert first == limette.PromptExplainer(remote).explain(CASES[6])
    assert first == limette.PromptExplainer(reader).explain(CASES[6])
    assert remote.calls == paid == first.model_calls
    for cap, has_any in ((0, False), (20, True)):
        with pytest.raises(limette.LimetteError, match="max_calls") as capped:
            limette.PromptExplainer(limette.Remote(answer, max_calls=cap)).explain(case(20, 2, 9))
        assert (capped.value.explanation is not None) == has_any
