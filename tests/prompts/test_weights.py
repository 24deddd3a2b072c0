"""Weights against closed forms and brute force, and what is said where no source stands out."""

import itertools
import pickle

import numpy as np
import pytest

import limette
from limette.engine.prompts.words import rouge_l
from limette.sampling.cache import Cache
from limette.sampling.kernels import Kernel
from limette.sampling.orthogonal import prompt_design
from tests.prompts.toys import SOURCE, Moody, Recorder, case, library, reader, reciter


def weights(exp):
    return {item.features[0]: item.weight for item in exp.attributions}


def scored_by(function, count):
    """An explainer whose score is this function of the mask."""

    def model(prompts):
        masks = ([f"number {n} " in prompt for n in range(count)] for prompt in prompts)
        return [repr(float(function(np.array(mask)))) for mask in masks]

    return limette.PromptExplainer(model, similarity=lambda _, new: float(new))


def tangled(mask):
    return 3 * mask[0] + 2 * (mask[1] or mask[2]) - mask[0] * mask[3] + np.sin(mask.sum())


def least_squares(function, count):
    masks = np.array(list(itertools.product([False, True], repeat=count)))
    columns = np.column_stack([masks, np.ones(len(masks))])
    return np.linalg.lstsq(columns, np.array([function(mask) for mask in masks]))[0][:-1]


def test_with_every_mask_the_weights_are_those_of_least_squares():
    exp = scored_by(tangled, 6).explain(case(6), num_samples=100)
    assert weights(exp) == pytest.approx(dict(enumerate(least_squares(tangled, 6))))
    assert not any(item.stderr for item in exp.attributions)


@pytest.mark.parametrize("count", [6, 12])
def test_the_intervals_at_the_default_stop_hold_the_true_weights(count):
    truth, explainer = least_squares(tangled, count), scored_by(tangled, count)
    runs = [explainer.explain(case(count), seed=seed) for seed in range(25)]
    held = [a.low <= truth[a.features] <= a.high for exp in runs for a in exp.attributions[:3]]
    assert np.mean(held) >= 0.92
    shown = [[item.features[0] for item in exp.attributions[:3]] for exp in runs]
    assert all(0 in leaders for leaders in shown)
    assert np.abs(truth)[shown].sum(axis=1).mean() >= 0.85 * np.sort(np.abs(truth))[-3:].sum()


@pytest.mark.parametrize("features", [5, 20, 200])
def test_a_larger_sample_begins_with_the_smaller_and_has_the_empty_prompt(features):
    design = prompt_design(features, Kernel())
    small, large = (design.sample(calls, 3, Cache()).off for calls in (16, 24))
    assert (large[:16] == small).all()
    assert (small[0].sum(), small[1].sum(), len(np.unique(large, axis=0))) == (0, features, 24)


def test_masks_are_fair_coins_and_far_less_correlated_than_independent_ones():
    design = prompt_design(20, Kernel())
    signs = np.array([design.sample(26, seed, Cache()).off[2:] for seed in range(60)]) * 2 - 1
    products = np.einsum("sri,srj->sij", signs, signs)[:, *np.triu_indices(20, 1)]
    assert (products**2).mean() < 24 / 3  # Independent rows would give 24.
    assert abs(signs[:, 5].mean()) < 0.1
    assert signs[:, 5].sum(axis=1).var() > 20 / 4  # No row is held to half on and half off.


def test_one_source_among_twenty_takes_few_calls():
    exp = limette.PromptExplainer(reader).explain(case(20, 7))
    assert (exp.attributions[0].name, exp.converged, exp.warnings) == (SOURCE, True, ())
    assert exp.model_calls <= 40
    assert exp.options["tolerance"] == "ranking"


@pytest.mark.parametrize("seed", range(5))
def test_an_answer_that_is_stated_twice_is_traced_to_both(seed):
    exp = limette.PromptExplainer(reader).explain(case(20, 4, 15), seed=seed)
    assert {item.features[0] for item in exp.attributions[:2]} == {4, 15}
    assert all(item.low < 0.5 < item.high for item in exp.attributions[:2])


def test_an_answer_that_is_stated_everywhere_is_not_called_memory():
    exp = limette.PromptExplainer(reader).explain(case(20, *range(16)))
    assert (exp.from_memory, exp.converged) == (False, False)
    assert "memory" not in str(exp)
    assert any("Several may say the same" in warning for warning in exp.warnings)


@pytest.mark.parametrize("instance", [case(20), library(30, 10)], ids=["short", "long"])
def test_it_says_when_the_model_answered_from_memory(instance):
    exp = limette.PromptExplainer(lambda prompts: ["Paris"] * len(prompts)).explain(instance)
    assert exp.from_memory
    assert str(exp).startswith("No source matters to the answer “Paris”: the model answered from")
    assert exp.model_calls <= 70


def test_a_long_answer_whose_one_fact_is_from_a_source_is_not_called_memory():
    def model(prompts):
        start = "As far as I am able to tell from all that you have kindly told me today, it is in"
        return [f"{start} {'Lyon' if 'Lyon' in prompt else 'Paris'}" for prompt in prompts]

    exp = limette.PromptExplainer(model).explain(case(8, 2))
    assert (exp.from_memory, exp.attributions[0].name) == (False, SOURCE)


@pytest.mark.parametrize(
    ("with_it", "without"),
    [
        ("As our records show, all goods can be sent back in a month.", "can not"),
        ("-5 °C", "5 °C"),
        ("O+", "O-"),
        ("C++", "C#"),
        ("x > 3", "x < 3"),
        ("Ada paid Bo", "Bo paid Ada"),
        ("Well. " * 100 + "It is Lyon.", "Well. " * 100 + "It is Nice."),
    ],
    ids=lambda text: text[:12],
)
def test_a_small_change_that_reverses_the_answer_is_traced(with_it, without):
    other = with_it.replace("can", without) if without == "can not" else without
    explainer = limette.PromptExplainer(lambda ps: [with_it if "Lyon" in p else other for p in ps])
    exp = explainer.explain(case(12, 5))
    assert not exp.from_memory
    assert f"comes mostly from “{SOURCE}”" in " ".join(str(exp).split())


def test_one_lucky_answer_of_a_random_model_is_not_memory():
    def model(prompts):
        return ["Lyon" if rng.random() < (0.7 if "Lyon" in p else 0.3) else "Nice" for p in prompts]

    rng, instance = np.random.default_rng(0), case(12, 0, 2, 4, 6, 8, answer="Lyon")
    runs = [limette.PromptExplainer(model).explain(instance, num_samples=64) for _ in range(20)]
    told = [exp for exp in runs if any("is random" in warning for warning in exp.warnings)]
    assert len(told) >= 15
    assert not any(exp.from_memory for exp in told)


def test_a_short_prompt_takes_few_calls_too():
    assert limette.PromptExplainer(reader).explain(case(3, 0)).model_calls <= 50


def test_any_phrase_is_explained_with_no_further_call():
    model = Recorder(reciter)
    exp = limette.PromptExplainer(model).explain(case(8, 5))
    calls, city = len(model.prompts), exp.for_target("Lyon")
    assert (city.target, city.attributions[0].name) == ("Lyon", SOURCE)
    assert city.attributions[0].weight == pytest.approx(1)
    assert exp.for_target("bores me").attributions[0].name == "Fact number 2 is dull."
    assert exp.for_target("Good day").from_memory
    assert pickle.loads(pickle.dumps(exp)).for_target("Lyon") == city
    for sentence in exp.sentences:
        own = exp.for_target(exp.instance.answer[slice(*sentence.span)])
        assert (own.attributions, own.from_memory) == (sentence.attributions, sentence.from_memory)
    assert (len(exp.sentences), len(model.prompts)) == (3, calls)
    with pytest.raises(limette.LimetteError, match=r"not in the answer.*Did you mean 'Lyon"):
        exp.for_target("lyon")


@pytest.mark.parametrize(
    ("first", "second", "score"),
    [
        ("It is in Lyon.", "it is in LYON", 1),
        ("It is in Lyon.", "It is in Paris.", 0.75),
        ("仓库在北京", "仓库在上海", 2 / 3),
        ("４２", "42", 1),
        ("Lyon", "", 0),
        ("a b c d e", "c a x b e d", 6 / 11),
        ("-5, $40", "5, €40", 4 / 7),
        ("well-known", "well known", 1),
        ("?", "?", 1),
    ],
)
def test_the_default_similarity_in_any_script(first, second, score):
    assert rouge_l(first, second) == pytest.approx(score)


@pytest.mark.parametrize("count", [3, 5])
def test_a_coin_is_not_taken_for_exact_once_every_mask_is_tried(count):
    def seldom_wrong(prompts):
        return [own if rng.random() < 0.93 else "Paris" for own in reader(prompts)]

    rng, instance = np.random.default_rng(0), case(count, 0, 1, 2, answer="Lyon")
    runs = [limette.PromptExplainer(seldom_wrong).explain(instance, seed=s) for s in range(60)]
    # 48 answers all agree by luck 3 times in 100, and the 16 of the first check 31 times.
    assert sum(not exp.attributions[0].stderr for exp in runs) <= 5


def test_a_random_model_is_told_and_its_mean_is_explained():
    runs = [
        limette.PromptExplainer(Moody(seed)).explain(case(10, 3, answer="Lyon"), seed=seed)
        for seed in range(12)
    ]
    found = [next(a for a in exp.attributions if a.name == SOURCE) for exp in runs]
    assert sum(a.low <= 0.7 <= a.high for a in found) >= 11
    assert sum(exp.attributions[0].name == SOURCE for exp in runs) >= 11
    assert sum(any("is random" in w for w in exp.warnings) for exp in runs) >= 10


@pytest.mark.parametrize(
    ("instance", "unit"),
    [
        (library(30, 10, (17, 4)), "sentence"),
        (library(2, 200, (1, 150)), "sentence"),
        (library(300, 1, (170, 0)), "document"),
        (case(2000, 1234), "sentence"),
        (case(60, 41), "word"),
    ],
    ids=["documents", "two long ones", "short ones", "one text", "words"],
)
def test_among_hundreds_of_sources_the_documents_are_found_first(instance, unit):
    model = Recorder()
    exp = limette.PromptExplainer(model, unit=unit).explain(instance)
    assert exp.attributions[0].name == ("Lyon" if unit == "word" else SOURCE)
    assert exp.attributions[0].weight == pytest.approx(1, abs=0.05)
    assert exp.model_calls == len(model.prompts) <= 110
    assert (exp.prediction, exp.converged) == (1, True)


def test_two_documents_that_say_the_same_are_both_opened():
    exp = limette.PromptExplainer(reader).explain(library(30, 10, (3, 1), (22, 8)))
    assert {item.value for item in exp.attributions[:2]} == {3, 22}


def test_what_the_first_look_missed_shows_in_the_others():
    exp = limette.PromptExplainer(reader).explain(library(30, 10, *((n, 0) for n in range(30))))
    assert any(item.name.startswith("the other ") for item in exp.attributions[:2])
    assert any("weighed only together" in warning for warning in exp.warnings)


def test_a_number_for_the_tolerance_weighs_every_source():
    exp = limette.PromptExplainer(reader).explain(library(10, 10, (4, 4)), tolerance=0.25)
    assert (exp.feature_count, exp.attributions[0].name) == (100, SOURCE)


@pytest.mark.parametrize("budget", [8, 9, 20, 64])
@pytest.mark.parametrize("option", ["num_samples", "max_samples"])
@pytest.mark.parametrize("instance", [case(3, 1), case(20, 7), library(30, 10, (5, 5))])
def test_a_budget_counts_every_call(instance, option, budget):
    model = Recorder()
    exp = limette.PromptExplainer(model).explain(instance, **{option: budget})
    assert exp.model_calls == len(model.prompts) <= budget


def test_shapley_values_add_up_from_the_empty_prompt():
    exp = limette.PromptExplainer(reader, kernel="shapley").explain(case(4, 0, 3))
    assert weights(exp) == pytest.approx({0: 0.5, 1: 0, 2: 0, 3: 0.5})


def test_rounds_call_nothing_until_asked_and_end_as_explain_does():
    model = Recorder()
    rounds = limette.PromptExplainer(model).rounds(case(20, 4, 15))
    assert not model.prompts
    assert list(rounds)[-1] == limette.PromptExplainer(reader).explain(case(20, 4, 15))


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        (lambda prompts: "Lyon", {}, "Remote"),
        (lambda prompts: [0.5] * len(prompts), {}, "TextExplainer"),
        (lambda prompts: [" "] * len(prompts), {}, "answer is empty"),
        (reader, {"similarity": lambda *_: float("nan")}, "finite number"),
    ],
)
def test_a_bad_answer_is_refused_with_its_cause(model, options, cause):
    with pytest.raises(limette.LimetteError, match=cause):
        limette.PromptExplainer(model, **options).explain(case(5, 1))
