"""A page's warnings are plain, and what to do about them is in the analyst's note."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier

import limette
from limette.engine import advice
from limette.neighborhoods.tabular.neighborhood import prose_warning
from limette.render.cautions import split_warning
from tests.views import made_up

CODE = re.compile(r"\w=|[a-z]_[a-z]|\w\(\)|--\w|seed")
FIT = "The surrogate fits poorly: it follows 31% of the model's variation."
UNSEEN = "This row has a value unseen in the data (note = Hi :) Mr. Try x=1), where it may guess."


def open_and_folded(html):
    body = html.split("<main>")[1].split("</main>")[0]
    before, note, after = re.split(r'(?s)(<details class="lm-fold lm-analyst">.*?</details>)', body)
    return [unescape(re.sub("<.*?>", "", part)) for part in (before + after, note)]


@pytest.mark.parametrize(
    ("fact", "cure"),
    [
        ("Mind the gap.", ""),
        (FIT, 'Try link="logit", which raises that to 64%.'),
        (FIT, "No clear gain was found from adding pairs. Try a smaller kernel_width."),
        ("Time ran out. The intervals assume a steady model.", "Try a larger max_seconds."),
        ("The budget ran out after 9 samples.", "About 1,200 would do. Try max_samples=1200."),
        ("The rule is less precise on real rows. Do not apply it to them.", ""),
        (UNSEEN, "Check for a typo, or give the explainer data that has such rows."),
        ("The column 'No. Of. Use' holds times.", "To weigh it, make it numbers."),
    ],
)
def test_a_warning_splits_where_its_advice_begins(fact, cure):
    assert split_warning(f"{fact} {cure}".strip()) == (fact, cure)


def test_the_part_that_a_warning_concerns_stays_with_the_fact():
    fact, cure = split_warning("The rest was cut. To see it, explain it. This concerns 'title'.")
    assert (fact, cure) == ("The rest was cut. This concerns 'title'.", "To see it, explain it.")


@pytest.mark.parametrize(
    "warning",
    [
        advice.SAMPLED_FOR_CLIPPING,
        prose_warning(["review"]),
        "The answer was cut off, at max_new_tokens=8 or at the end of the model's window.",
        "The explainer's own fixed= holds age still, despite change=.",
    ],
)
def test_code_stands_only_in_the_analyst_s_note(warning):
    shown, note = open_and_folded(made_up.text(warnings=(warning,)).to_html())
    assert split_warning(warning)[0] in shown
    assert not CODE.search(shown)
    assert warning in note


def test_the_method_and_the_way_to_more_weights_are_for_the_analyst():
    exp = made_up.table({f"c{i}": i for i in range(50)}, [0.01] * 50)
    shown, note = open_and_folded(exp.to_html())
    assert "Only the 40 largest of 50" in shown
    assert not CODE.search(shown)
    assert "to_frame()" in note
    assert "seed" in note
    assert "to_frame()" in str(exp)


def test_a_what_if_s_advice_joins_the_one_note():
    data = pd.DataFrame({"age": range(40), "debt": range(40)})
    explainer = limette.TabularExplainer(lambda rows: rows["debt"], data, fixed=["age"])
    found = explainer.what_if(data.iloc[3], target=(20, None), change=["age", "debt"])
    for result in (found, explainer.explain(data.iloc[3]).including(found)):
        shown, note = open_and_folded(result.to_html())
        assert "never changes age" in shown
        assert "fixed=" in note
        assert not CODE.search(shown)


def overshoots(exp):
    return [warning for warning in exp.warnings if "outside the range" in warning]


def praise(texts):
    return [expit(2.5 * len(set(text.split()) & set("abcd")) - 5) for text in texts]


@pytest.mark.parametrize(("target", "edge"), [("yes", 1), ("no", 0)])
def test_a_sum_beyond_a_probability_is_warned_of_and_its_cure_works(target, edge):
    explainer = limette.TextExplainer(praise, class_names=["no", "yes"])
    exp = explainer.explain("a b c d", target=target)
    (warning,) = overshoots(exp)
    assert abs(exp.local_prediction - 0.5) > 0.55
    assert f"surrogate gives {exp.local_prediction:.2f}" in warning
    assert f"levels off near {edge}" in warning
    assert split_warning(warning)[1].startswith('Try link="logit"')
    cured = explainer.explain("a b c d", target=target, link="logit")
    assert 0 < cured.local_prediction < 1
    assert cured.warnings == ()


def test_a_model_that_is_far_from_the_edge_is_not_said_to_level_off():
    def peaked(texts):
        return [(0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 0.7)[len(text.split())] for text in texts]

    exp = limette.TextExplainer(peaked, task="classification", kernel_width=100).explain(
        "a b c d e f g h i j"
    )
    (warning,) = overshoots(exp)
    assert "The model gives 0.70, so the weights overstate" in warning


def test_a_forest_s_exact_sum_is_sent_to_shapley_values():
    data = np.random.default_rng(0).integers(2, size=(600, 8))
    forest = RandomForestClassifier(5, random_state=0).fit(data, data.sum(axis=1) >= 4)
    exp = limette.TabularExplainer(forest, data).explain([1] * 8)
    assert exp.exact
    assert 'Try kernel="shapley"' in overshoots(exp)[0]
    cured = limette.TabularExplainer(forest, data, kernel="shapley").explain([1] * 8)
    assert (cured.local_prediction, overshoots(cured)) == (pytest.approx(1), [])
    binned = limette.TabularExplainer(forest, data, neighborhood="bins").explain([1] * 8)
    assert "shapley" not in overshoots(binned)[0]


def test_a_slight_overshoot_and_a_regression_get_no_warning():
    def confident(texts):
        return [expit(len(text.split()) - 1) for text in texts]

    exp = limette.TextExplainer(confident, class_names=["no", "yes"]).explain("a b c d e f")
    assert 1 < exp.local_prediction < 1.05
    assert overshoots(exp) == []
    regression = limette.TextExplainer(lambda texts: [9 * p for p in praise(texts)])
    assert overshoots(regression.explain("a b c d")) == []
