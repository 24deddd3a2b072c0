"""An answer at any time: `rounds`, `max_seconds`, Ctrl-C and the progress display."""

import io
import itertools
import pickle
import re

import numpy as np
import pytest

import limette
from tests.engine.subjects import KINDS, additive, build, by_feature, explain, tangled

every_kind = pytest.mark.parametrize("kind", KINDS)
CASES = [(kind, {}) for kind in KINDS] + [
    (kind, {"kernel": "shapley"}) for kind in ("text", "image", "values")
]
every_design = pytest.mark.parametrize(("kind", "settings"), CASES, ids=str)


class Clock:
    """Time passes only while the model works: a hundredth of a second for each input."""

    def __init__(self, monkeypatch):
        self.now = 0.0
        monkeypatch.setattr("time.monotonic", lambda: self.now)

    def slowed(self, function):
        def slow(masks):
            self.now += len(masks) / 100
            return function(masks)

        return slow


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


def failing_after(calls, error, function=tangled):
    answered = []

    def model(masks):
        if sum(answered) + len(masks) > calls:
            raise error
        answered.append(len(masks))
        return function(masks)

    return model, answered


@every_design
@pytest.mark.parametrize("options", [{}, {"tolerance": "ranking"}, {"num_samples": 700}], ids=str)
def test_the_last_round_is_what_explain_gives(kind, settings, options):
    explainer, instance, model = build(kind, tangled, **settings)
    *earlier, last = explainer.rounds(instance, **options)
    assert len(model.sent) == last.model_calls
    assert last == explainer.explain(instance, **options)
    assert earlier
    assert not any(result.converged for result in earlier)
    assert all("under way" in " ".join(result.warnings) for result in earlier)
    calls = [result.model_calls for result in (*earlier, last)]
    assert calls == sorted(set(calls))
    assert calls[0] < 100


@every_design
def test_the_intervals_of_early_rounds_hold_the_final_weights(kind, settings):
    explainer, instance, _ = build(kind, tangled, **settings)
    truth = by_feature(explainer.explain(instance, num_samples=40_000, num_features=None, seed=99))
    held = [
        (by_feature(result, "low") <= truth) & (truth <= by_feature(result, "high"))
        for seed in range(12)
        for result in itertools.islice(explainer.rounds(instance, num_features=None, seed=seed), 3)
    ]
    assert np.mean(held) >= 0.92


def test_no_call_is_made_for_a_round_that_nobody_asks_for():
    explainer, instance, model = build("text", tangled)
    rounds = explainer.rounds(instance)
    assert not model.batches
    first = next(rounds)
    assert len(model.sent) == first.model_calls == len(first.samples.masks)


def test_rounds_refuses_bad_options_at_once():
    explainer, instance, _ = build("text", tangled)
    with pytest.raises(limette.LimetteError, match="Did you mean 'ranking'"):
        explainer.rounds(instance, tolerance="rank")
    with pytest.raises(TypeError, match="num_sample"):
        explainer.rounds(instance, num_sample=100)


def test_exact_weights_are_one_round():
    from sklearn.linear_model import LinearRegression

    data = np.random.default_rng(0).normal(size=(50, 3))
    explainer = limette.TabularExplainer(LinearRegression().fit(data, data @ [1, 2, 3]), data)
    (only,) = explainer.rounds(data[0])
    assert only.exact
    assert only == explainer.explain(data[0])


@every_design
@pytest.mark.parametrize("seconds", [0.5, 1.7, 4.0])
def test_a_deadline_is_used_and_overrun_by_a_small_batch_at_most(kind, settings, seconds, clock):
    explainer, instance, model = build(kind, clock.slowed(tangled), **settings)
    result = explainer.explain(instance, max_seconds=seconds)
    assert seconds <= clock.now <= seconds + 0.1
    assert result.model_calls == len(model.sent)
    assert not result.converged
    assert any("larger max_seconds" in warning for warning in result.warnings)
    assert result.options["max_seconds"] == seconds


@every_kind
def test_a_deadline_that_is_not_met_changes_no_weight(kind, clock):
    timed, plain = explain(kind, clock.slowed(tangled), max_seconds=1e4), explain(kind, tangled)
    assert timed.converged
    assert timed.model_calls == plain.model_calls
    assert by_feature(timed) == pytest.approx(by_feature(plain), abs=1e-9)


@every_design
def test_no_time_at_all_still_gives_an_answer_that_says_so(kind, settings, clock):
    explainer, instance, _ = build(kind, clock.slowed(tangled), **settings)
    result = explainer.explain(instance, max_seconds=1e-6)
    assert result.model_calls <= 20
    assert any("Too few samples" in warning for warning in result.warnings)


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), "10", True])
def test_a_bad_deadline_is_refused(seconds):
    with pytest.raises(limette.LimetteError, match="max_seconds must be a number above 0"):
        explain("text", tangled, max_seconds=seconds)


def test_each_of_many_instances_has_its_own_time(clock):
    explainer, instance, _ = build("text", clock.slowed(tangled))
    many = explainer.explain_many([instance] * 3, max_seconds=1)
    assert all(100 <= result.model_calls <= 110 for result in many)
    assert many.model_calls == sum(result.model_calls for result in many)


@every_design
@pytest.mark.parametrize("error", [KeyboardInterrupt, ConnectionError])
def test_whatever_ends_the_sampling_holds_the_explanation_so_far(kind, settings, error):
    model, answered = failing_after(400, error())
    explainer, instance, _ = build(kind, model, **settings)
    with pytest.raises(error) as caught:
        explainer.explain(instance)
    result = caught.value.explanation
    assert 200 < result.model_calls == sum(answered)
    assert not result.converged
    assert "`explanation`" in caught.value.__notes__[-1]
    assert pickle.loads(pickle.dumps(result)) == result
    assert not result.refit(link="auto").converged


def test_answers_from_the_batch_that_was_cut_off_are_kept():
    model, answered = failing_after(500, KeyboardInterrupt())
    explainer, instance, _ = build("text", model, batch_size=10)
    with pytest.raises(KeyboardInterrupt) as caught:
        explainer.explain(instance)
    assert caught.value.explanation.model_calls == sum(answered) > 490


def test_an_error_before_any_sample_holds_no_explanation():
    model, _ = failing_after(1, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt) as caught:
        explain("text", model)
    assert caught.value.explanation is None


def test_an_exception_keeps_an_attribute_of_its_own():
    error = RuntimeError()
    error.explanation = "quota"
    with pytest.raises(RuntimeError):
        explain("text", failing_after(100, error)[0])
    assert error.explanation == "quota"


def watched(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setenv("TERM", "xterm")
    return terminal


def test_the_display_shows_the_leaders_and_the_time_left(monkeypatch, clock):
    terminal = watched(monkeypatch)
    shown = explain("text", clock.slowed(additive), num_samples=1000)
    lines = re.findall(r" (\d+)/1,000 calls, 0:(\d\d) left +(.*?) *[\r\n\x1b]", terminal.getvalue())
    assert any(re.fullmatch(r"w0 \+2.00 · w1 -1.8[78] · w2 \+1.75", names) for *_, names in lines)
    assert all(abs(int(left) - (1000 - int(done)) / 100) <= 1 for done, left, _ in lines)
    assert shown == explain("text", additive, num_samples=1000, progress=False)


def test_the_display_shows_names_as_text(monkeypatch):
    terminal, name = watched(monkeypatch), "[red]\x1b[2Jx"
    data = np.random.default_rng(0).normal(size=(50, 2))
    explainer = limette.TabularExplainer(lambda rows: rows[:, 0], data, feature_names=[name, "y"])
    explainer.explain([2, 2], progress=True)
    assert "[red]\\x1b" in terminal.getvalue()
    assert "\x1b[2J" not in terminal.getvalue()
