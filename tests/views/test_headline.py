"""The opening sentence and `reasons` lead with what speaks for the decision."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import limette
from limette.render import wording
from limette.render.headline import headline
from tests.prompts.toys import SOURCE, case, reader, reciter
from tests.views import made_up

ROW = {"degree": "Masters", "age": 23, "hours": 20, "debt": 900}
DEGREE, AGE, HOURS = "degree = Masters", "age = 23", "hours = 20"


def applicant(weights, refused=0.83, **changes):
    fields = {"outputs": {"approved": 1 - refused, "refused": refused}, "prediction": refused}
    return made_up.table(ROW, weights, **fields | {"target": "refused"} | changes)


def sentence(exp):
    return "".join(phrase.text for phrase in headline(exp))


def test_a_refusal_leads_with_its_reasons_though_the_largest_weight_helped():
    exp = applicant((-0.3, 0.2, 0.1, 0.02))
    assert sentence(exp) == (
        f"The model predicts “refused” with probability 0.830: {AGE} and {HOURS} speak most for "
        f"“refused”, while {DEGREE} speaks against it."
    )
    assert exp.reasons(2) == [f"{AGE} speaks for “refused”.", f"{HOURS} speaks for “refused”."]
    assert len(exp.reasons(10)) == 3


def test_an_approval_explained_for_refusal_names_the_approval_and_its_reasons():
    exp = applicant((-0.1, 0.3), refused=0.2, intercept=0.0)
    assert sentence(exp) == (
        "The model predicts “approved”, and gives “refused” a probability of 0.200, from a "
        f"baseline of 0.000: {DEGREE} speaks most against “refused”, while {AGE} speaks for it."
    )
    assert exp.reasons() == [f"{DEGREE} speaks for “approved”, and against “refused”."]


def test_against_one_of_three_classes_is_not_for_the_winner():
    exp = applicant((-0.3,), 0.1, outputs={"approved": 0.6, "referred": 0.3, "refused": 0.1})
    assert sentence(exp).startswith("The model predicts “approved”, and gives “refused”")
    assert exp.reasons() == [f"{DEGREE} speaks against “refused”."]


def test_a_threshold_decides_which_side_leads():
    below = applicant((-0.2, 0.2), refused=0.35, predicted_labels=("refused",))
    above = applicant((-0.2, 0.2), refused=0.65, predicted_labels=("approved",))
    assert below.reasons() == [f"{AGE} speaks for “refused”."]
    assert above.reasons() == [f"{DEGREE} speaks for “approved”, and against “refused”."]


@pytest.mark.parametrize(
    ("predicted", "opening"),
    [
        (("a", "refused"), "predicts “refused” with probability 0.400"),
        (("a", "b"), "predicts “a” and “b”, and gives “refused” a probability of 0.400"),
        (tuple("abcd"), "predicts 4 other labels, and gives “refused”"),
        ((), "gives “refused” a probability of 0.400, and predicts no label"),
    ],
)
def test_labels_that_do_not_exclude_each_other(predicted, opening):
    outputs = dict.fromkeys("abcd", 0.7) | {"refused": 0.4}
    exp = applicant((-0.2, 0.2), 0.4, outputs=outputs, predicted_labels=predicted)
    assert sentence(exp).startswith(f"The model {opening}")
    side = f"{AGE} speaks for" if "refused" in predicted else f"{DEGREE} speaks against"
    assert exp.reasons() == [f"{side} “refused”."]


def test_with_nothing_in_its_favour_a_prediction_names_its_baseline():
    exp = applicant((-0.1, 0.005, -0.05, 0.0), intercept=0.98, local_prediction=0.835)
    assert sentence(exp).endswith(
        f"0.830, from a baseline of 0.980: no feature clearly speaks for “refused”, while {DEGREE} "
        f"and {HOURS} speak against it."
    )
    assert exp.reasons() == []


def test_features_that_are_not_shown_are_not_spoken_for():
    assert "no feature shown clearly speaks for" in sentence(applicant((-0.1,)))


def test_a_baseline_in_log_odds_is_not_set_beside_a_probability():
    exp = applicant((-1.0,), unit="log-odds", intercept=2.6, local_prediction=0.83)
    assert "0.830, from a baseline that is higher still: " in sentence(exp)


def test_the_rounding_error_of_an_exact_weight_is_no_reason():
    exp = applicant((-0.3,), extra=[made_up.attribution(1, "age", 3e-17, margin=0)])
    assert exp.reasons() == []


def test_a_pair_is_named_but_is_no_reason():
    exp = made_up.text(extra=[made_up.pair(0.6)])
    assert sentence(exp).endswith("; “great & slow” act together.")
    assert exp.reasons() == ["“great” speaks for “good”.", "“view” speaks for “good”."]


def test_a_regression_is_raised_and_lowered():
    exp = applicant((-30.0, 20.0), 50.0, unit="value", target="output", outputs={"output": 50.0})
    assert sentence(exp).endswith(f"50, lowered mostly by {DEGREE}, and raised by {AGE}.")
    assert exp.reasons() == [f"{DEGREE} lowers the prediction.", f"{AGE} raises the prediction."]
    assert wording.directions(exp) == ("raises it", "lowers it")


def test_slopes_give_no_reasons():
    with pytest.raises(limette.LimetteError, match='neighborhood="values"'):
        applicant((0.3,), options={"neighborhood": "slopes"}).reasons()


def test_an_answer_s_reasons_are_its_sources():
    exp = limette.PromptExplainer(reader).explain(case(6, 2))
    assert exp.reasons() == [f"“{SOURCE}” speaks for the answer."]
    phrase = limette.PromptExplainer(reciter).explain(case(6, 4)).for_target("Lyon")
    assert phrase.reasons() == [f"“{SOURCE}” speaks for the phrase."]


@pytest.mark.parametrize("n", [-1, 1.5, "3", True, None])
def test_a_bad_number_of_reasons_is_refused(n):
    with pytest.raises(limette.LimetteError, match="whole number"):
        applicant((0.3,)).reasons(n)


@pytest.mark.parametrize("kind", made_up.KINDS)
def test_no_view_says_up_or_down(kind):
    exp = made_up.KINDS[kind]()
    figure = " ".join(
        text.get_text() for text in exp.plot().findobj(lambda a: hasattr(a, "get_text"))
    )
    for view in (str(exp), exp.to_html().split("<main>")[1].split("</main>")[0], figure):
        assert "for “good”" in view
        assert "against" in view
        assert "push" not in view


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.floats(-1, 1), min_size=4, max_size=4), st.floats(0.01, 0.99))
def test_every_claim_has_the_sign_of_its_weight(weights, refused):
    exp = applicant(weights, refused)
    side = -1 if refused < 0.5 else 1
    reasons = [reason.split(" speaks ")[0] for reason in exp.reasons(4)]
    assert all(dict(exp.as_list())[name] * side > 0.01 for name in reasons)

    first, _, second = sentence(exp).partition(", while ")
    named = [phrase.item for phrase in headline(exp) if phrase.item]
    leading = [item.description for item in named if item.description in first]
    assert leading == reasons[: len(leading)]
    for item in named:
        clause = first if item.description in first else second
        assert math.copysign(1, item.weight) == (-1 if " against " in clause else 1)
