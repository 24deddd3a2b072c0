import math

import numpy as np
import pytest

import limette
from limette.render import chart, formats, wording
from limette.render.headline import headline
from limette.render.trust import trust
from tests.views import made_up


def sentence(exp):
    return "".join(phrase.text for phrase in headline(exp))


def steps(exp):
    return {step.label: step.figure for step in chart.steps(exp, chart.bars(exp))}


@pytest.mark.parametrize(
    ("target", "outputs", "unit", "opening"),
    [
        ("a", {"a": 0.4, "b": 0.3, "c": 0.3}, "probability", "predicts “a” with probability 0.400"),
        ("b", {"a": 0.9, "b": 0.1}, "probability", "predicts “a”, and gives “b” a probability"),
        ("a", {"a": 0.5, "b": 0.5}, "probability", "gives “a” a probability of 0.500"),
        ("a", {"a": 0.2, "b": 0.1}, "probability", "gives “a” a probability of 0.200"),
        (1, {0: 1e-5, 1: 0.99999}, "log-odds", "predicts class 1 with probability >0.999"),
        (1, {0: -2.5, 1: 2.5}, "score", "predicts class 1 with score 2.5"),
        ("output", {"output": 182340.2}, "value", "predicts 182,340,"),
        ("rent", {"price": 9.0, "rent": 1.5}, "value", "predicts 1.5 for “rent”"),
    ],
)
def test_the_sentence_claims_only_what_the_model_said(target, outputs, unit, opening):
    exp = made_up.table(target=target, outputs=outputs, prediction=outputs[target], unit=unit)
    assert sentence(exp).startswith(f"The model {opening}")


def test_the_precision_claimed_is_that_of_the_intervals():
    assert "within 2% of the largest" in trust(made_up.table())["Model calls"][1]
    assert "Not settled" in trust(made_up.table(converged=False))["Model calls"][1]


@pytest.mark.parametrize("weight", [0.0, 0.005])
def test_a_weight_within_its_error_drives_nothing(weight):
    assert sentence(made_up.text(weights={"slow": weight})).endswith("no word clearly moves it.")


def test_the_sum_leaves_pairs_out():
    exp = made_up.text(extra=[made_up.pair()])
    assert steps(exp) == steps(made_up.text())
    assert steps(exp) == {
        "Baseline": "0.400",
        "2 words for “good”": "+0.580",
        "1 word against": "-0.200",
        "2 other words": "+0.020",
        "Surrogate's prediction": "0.800",
        "Model's prediction": "0.830",
    }
    assert "only when both are removed" in " ".join(wording.reading_notes(exp, 4))


def test_weights_without_a_bar_join_the_rest():
    exp = made_up.table({f"c{i}": i for i in range(100)}, [0.001] * 100)
    assert steps(exp)["60 other features"] == "+0.08000"
    assert "40 largest of 100" in " ".join(wording.reading_notes(exp, 40))


def test_log_odds_are_summed_and_then_turned_into_a_probability():
    exp = made_up.table(unit="log-odds", local_prediction=1 / (1 + math.exp(-0.8)))
    assert list(steps(exp).items())[-3:] == [
        ("Sum, in log-odds", "0.800"),
        ("Surrogate's probability", "0.690"),
        ("Model's probability", "0.830"),
    ]


def test_slopes_have_no_sum():
    exp = made_up.table(options={"neighborhood": "slopes"})
    assert list(steps(exp)) == ["Surrogate's prediction", "Model's prediction"]
    assert "Baseline" not in str(exp) + exp.to_html()
    assert "speak" not in sentence(exp)


@pytest.mark.parametrize(
    ("fidelity", "figure", "words"),
    [(None, "n/a", "never changed"), (-0.4, "-0.40", "Do not rely"), (0.999, "0.99", "99%")],
)
def test_fidelity_is_never_flattered(fidelity, figure, words):
    shown, meaning = trust(made_up.table(fidelity=fidelity))["Fidelity"]
    assert shown == figure
    assert words in meaning


def test_the_target_is_among_the_outputs_shown():
    exp = made_up.table(outputs={i: i / 5e5 for i in range(1000)}, target=3, prediction=6e-6)
    assert [label for label, _ in chart.top_outputs(exp)] == [999, 998, 997, 996, 3]
    assert "995 more labels" in exp.to_html()


@pytest.mark.parametrize(
    ("column", "written"),
    [
        ([25431.7, -12.2], ["+25,432", "-12"]),
        ([0.00031, 0.0], ["+0.000310", "0.000000"]),
        ([3e-9, -1e-10], ["+3.00e-09", "-1.00e-10"]),
    ],
)
def test_a_column_has_the_digits_that_its_scale_needs(column, written):
    assert list(map(formats.column_format(column), column)) == written


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (float(np.float32(12.29)), "12.29"),
        (12.28999996, "12.28999996"),
        (0.1 + 0.2, "0.3"),
        (123456792.0, "123456792"),
        (1700000000123.0, "1700000000123"),
        (12345678901.25, "12345678901"),
        (1e200, "1e+200"),
        (-0.0, "0"),
    ],
)
def test_a_cell_has_its_own_digits_and_no_others(value, written):
    assert formats.cell(value) == written


@pytest.mark.parametrize(
    ("name", "cut"),
    [
        (f"{'a' * 40} = 1.82 & proline = 870", f"{'a' * 15}…a = 1.82 & proline = 870"),
        (f"age = 1.82 & {'b' * 40} = 870", f"age = 1.82 & {'b' * 17}…bbb = 870"),
        (f"{'a' * 40} = 12 & {'b' * 40} = 87", f"{'a' * 11}…a = 12 & {'b' * 12}…b = 87"),
    ],
)
def test_a_shortened_pair_keeps_each_value_with_its_own_name(name, cut):
    assert formats.short(name, 40) == cut


@pytest.mark.parametrize("name", ["a" * 99 + " & b", "a & " * 99, "\0" * 99 + " & " + " " * 99])
def test_a_shortened_name_never_passes_its_limit(name):
    assert all(len(formats.short(name, limit)) <= limit for limit in range(4, 90))


def test_a_value_is_said_to_be_weighed_against_its_whole_column():
    terms = np.repeat([36, 60], [75, 25])[:, None]
    exp = limette.TabularExplainer(lambda rows: rows[:, 0], terms).explain([36])
    # Against the column's other values alone, it would be -24.
    assert exp.attributions[0].weight == pytest.approx(36 - terms.mean())
    assert "drawn at random from its column" in wording.reading_notes(exp, 1)[0]


def test_the_pieces_of_a_tokenizer_are_not_called_words():
    explainer = limette.TextExplainer(lambda texts: list(map(len, texts)), tokenizer=r".+")
    assert "2 tokens" in wording.method_note(explainer.explain("one line\nand another"))
