import numpy as np
import pytest

import limette
from tests.engine.subjects import KINDS, build, explain, tangled


def said(result, words):
    return [warning for warning in result.warnings if words in warning]


def probabilities(second):
    return np.column_stack([1 - second, second])


@pytest.mark.parametrize("kind", KINDS)
def test_an_ordinary_explanation_has_none(kind):
    def model(masks):
        return probabilities(1 / (1 + np.exp(1 - masks[:, :4] @ [2, 1, -1, 0.5])))

    assert explain(kind, model).warnings == ()


def test_a_poor_fit_suggests_no_option_that_fails_on_its_samples():
    def model(masks):
        return probabilities(0.5 + 0.1 * masks[:, 0] + 0.3 * np.cos(np.pi * masks[:, 1:4].sum(1)))

    (warning,) = said(explain("image", model), "fits poorly")
    assert "No clear gain was found from the other link or from adding pairs." in warning
    assert "logit" not in warning
    assert "interactions" not in warning
    (warning,) = said(explain("image", model, link="logit"), "fits poorly")
    assert "logit" not in warning


def test_a_surrogate_on_the_other_side_of_the_decision():
    result = explain("image", lambda masks: probabilities(0.05 + 0.9 * masks.all(axis=1)), 6)
    assert result.prediction > 0.5 > result.local_prediction
    assert said(result, "other side of the decision")


def test_among_many_classes_one_half_decides_nothing():
    def model(masks):
        first = 0.2 + 0.35 * masks[:, :3].all(axis=1) + 0.05 * masks[:, 3]
        return np.column_stack([first, *[(1 - first) / 9] * 9])

    result = explain("image", model, 6)
    assert result.prediction - 0.1 > 0.5 - 1e-9 > result.local_prediction
    assert not said(result, "other side")


def test_pure_noise_has_no_weight_that_differs_from_zero():
    rng = np.random.default_rng(0)
    results = [
        explain("image", lambda masks: rng.random(len(masks)), 40, num_samples=500, seed=seed)
        for seed in range(20)
    ]
    # The largest of 40 weights is nearly always outside its own 95% interval.
    assert sum(bool(said(result, "No weight differs from zero")) for result in results) >= 17


def test_a_narrow_kernel_leaves_too_few_samples():
    explainer, row, _ = build("bins", lambda masks: tangled(masks[:, :16]), 60, kernel_width=0.5)
    (warning,) = said(explainer.explain(row, num_samples=2000), "Too few samples carry weight")
    assert "kernel_width" in warning


@pytest.mark.parametrize("kind", KINDS)
def test_a_kernel_that_holds_only_the_instance_is_refused(kind):
    def run():
        explainer, instance, _ = build(kind, tangled, kernel_width=1e-4)
        explainer.explain(instance)

    with pytest.raises(limette.LimetteError, match="kernel_width is so small"):
        run()


@pytest.mark.parametrize(("progress", "shown"), [(None, False), (False, False), (True, True)])
def test_progress_is_silent_off_a_terminal_unless_asked_for(capsys, progress, shown):
    explain("text", tangled, progress=progress)
    captured = capsys.readouterr()
    assert captured.out == ""
    assert ("Explaining" in captured.err) == shown


def test_long_work_shows_progress_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr("limette.engine.progress._PATIENCE_SECONDS", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    explain("text", tangled)
    assert "Explaining" in capsys.readouterr().err
