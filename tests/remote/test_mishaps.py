"""One bad answer, or one call that hangs, costs no more than itself."""

import itertools
import threading

import pytest

from limette import LimetteError, Remote, TextExplainer

TEXT = " ".join(f"w{i}" for i in range(15))


@pytest.mark.parametrize("when", [0, 5])
@pytest.mark.parametrize("odd", [{"error": 503}, [1.0], -1])
def test_an_answer_that_fails_a_run_is_not_kept_for_the_next(odd, when, tmp_path):
    calls = itertools.count()

    def ask(text):
        return odd if next(calls) == when else [1 - len(text) / 99, len(text) / 99]

    model = Remote(ask, cache=tmp_path / "cache")
    with pytest.raises(LimetteError):
        TextExplainer(model).explain(TEXT, num_samples=64)
    assert TextExplainer(model).explain(TEXT, num_samples=64).model_calls == 64
    assert model.calls == 65


def test_a_deadline_gives_up_a_call_that_hangs_soon_after_the_first_samples():
    calls, released = itertools.count(), threading.Event()

    def ask(text):
        if next(calls) == 12:
            released.wait(60)
        return len(text) / 99

    result = TextExplainer(Remote(ask, concurrency=32)).explain(TEXT, max_seconds=0.5)
    released.set()
    assert 9 <= result.model_calls <= 12 + 32
    assert "Time ran out" in result.warnings[0]


def test_a_cap_is_not_blamed_on_the_budget():
    with pytest.raises(LimetteError) as caught:
        TextExplainer(Remote(lambda text: len(text) / 99, max_calls=20)).explain(TEXT)
    assert "max_samples" not in " ".join(caught.value.explanation.warnings)
