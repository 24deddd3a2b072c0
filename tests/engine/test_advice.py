"""A warning names only what helps, and following it does what it says."""

import ast
import re

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import limette
from limette.engine.evidence import Evidence
from tests.engine.subjects import build, explain
from tests.engine.test_warnings import probabilities, said

CLAIM = re.compile(r"Try (.*), which (raises|gives|finds|needs)\D*(\d+(?:\.\d+)?)")
BITS = 1.0 * (np.random.default_rng(0).random((1500, 8)) > 0.5)


def follow(result):
    """Refit as each warning advises, and check its claim. Returns the advice."""
    followed = []
    for warning in result.warnings:
        if not (claim := CLAIM.search(warning)):
            continue
        options = (option.split("=") for option in claim[1].split(" with "))
        after = result.refit(**{name: ast.literal_eval(value) for name, value in options})
        rough, figure = "about" in claim[0], float(claim[3])
        if claim[2] == "gives":
            assert not said(after, "other side")
            assert after.local_prediction == pytest.approx(figure, abs=0.1 if rough else 0.005)
        elif rough:
            assert 100 * after.fidelity > figure - 5
        else:
            assert int(100 * max(after.fidelity, 0)) == figure
        if claim[2] in ("raises", "finds"):
            assert after.fidelity >= result.fidelity + 0.1
            assert not said(after, "No weight differs")
        followed.append(claim[1])
    return followed


def random_model(rng, features):
    """A sigmoid of a few single effects, pairs and triples."""
    effects = rng.normal(size=features) * (rng.random(features) < 4 / features) * rng.uniform(0, 3)
    terms = [rng.choice(features, size, replace=False) for size in rng.choice([2, 2, 3], 2)]
    strengths, level = 3 * rng.normal(size=2), 3 * rng.normal()

    def model(masks):
        signs = 2 * masks - 1
        joint = np.column_stack([signs[:, term].prod(axis=1) for term in terms])
        return probabilities(expit(level + signs @ effects + joint @ strengths))

    return model


def test_not_bad_needs_a_pair_and_no_other_link():
    def mood(texts):
        has_not, has_bad = (np.array([w in t.split() for t in texts]) for w in ("not", "bad"))
        return probabilities(expit(1 - 2 * has_not - 4 * has_bad + 7 * has_not * has_bad))

    result = limette.TextExplainer(mood).explain("the food was not bad")
    (warning,) = said(result, "fits poorly")
    assert warning.endswith("Try interactions=3, which raises that to 100%.")
    assert "logit" not in " ".join(result.warnings)
    assert result.refit(link="logit").fidelity < result.fidelity + 0.1


def test_a_saturated_sum_needs_log_odds_and_no_pairs():
    result = explain("bins", lambda m: probabilities(expit(2 * m.sum(axis=1) - 13)), 7)
    assert result.fidelity < 0.5
    assert set(follow(result)) == {'link="logit"'}


def test_a_selection_that_leaves_out_too_much():
    options = {"selection": "forward", "num_features": 1}
    exact = limette.TabularExplainer(
        LinearRegression().fit(BITS, BITS.sum(axis=1)), BITS, neighborhood="bins"
    )
    sampled = explain("bins", lambda masks: masks.sum(axis=1), **options)
    for result in (sampled, exact.explain(BITS[0], **options)):
        assert follow(result) == ["selection=None"]


def test_more_pairs_where_all_were_used():
    def model(masks):
        return (masks[:, :8:2] != masks[:, 1:8:2]).sum(axis=1) + 0.1 * masks[:, 0]

    tree = DecisionTreeRegressor(random_state=0).fit(BITS, model(BITS))
    exact = limette.TabularExplainer(tree, BITS, neighborhood="bins")
    for result in (explain("bins", model, interactions=1), exact.explain(BITS[0], interactions=1)):
        assert follow(result) == ["interactions=4"]


@pytest.mark.parametrize("kind", ["text", "image", "bins"])
def test_advice_does_what_it_says_and_plain_cures_are_not_missed(kind):
    rng, followed = np.random.default_rng(7), []
    for features in [4, 9, 25] * 6:
        result = explain(kind, random_model(rng, features), features, num_samples=1200)
        followed += (advised := follow(result))
        if result.fidelity < 0.5 and result.fidelity_stderr < 0.05 and not advised:
            for changes in ({"link": "logit"}, {"interactions": 3}):
                assert result.refit(**changes).fidelity < result.fidelity + 0.3
    assert followed


@pytest.mark.parametrize("neighborhood", ["values", "bins"])
def test_exact_rows_get_advice_that_holds_alone_and_among_many(neighborhood):
    # Under "values", a row that has both of two rare values is fitted worst.
    data = BITS if neighborhood == "bins" else np.vstack([np.ones((3, 8)), BITS * BITS[::-1]])
    classes = data[:, 6] != data[:, 7] if neighborhood == "bins" else data[:, :2].sum(axis=1) == 1
    forest = RandomForestClassifier(10, random_state=0).fit(data, classes)
    explainer = limette.TabularExplainer(forest, data, neighborhood=neighborhood, kernel_width=9)
    many, followed = explainer.explain_many(data[:30]), []
    for row, item in zip(data, many, strict=False):
        result = explainer.explain(row, target=True)
        assert result.exact
        assert result.warnings == item.warnings
        followed += follow(result)
    assert set(followed) == {"interactions=3"}


def test_sampled_items_get_the_advice_of_explain():
    explainer, _, _ = build("bins", random_model(np.random.default_rng(3), 8), 8)
    many = explainer.explain_many(BITS[:6], num_samples=1500)
    assert any(CLAIM.search(warning) for item in many for warning in item.warnings)
    for row, item in zip(BITS, many, strict=False):
        assert item == explainer.explain(row, num_samples=1500, target=1)


def test_where_nothing_helps_it_says_so_at_no_cost_in_fits(monkeypatch):
    def rough(masks):
        return probabilities(0.4 + 0.1 * masks[:, 0] + 0.3 * np.sin(masks @ 7.0 ** np.arange(12)))

    fits, fit = [], Evidence.fit
    monkeypatch.setattr(Evidence, "fit", lambda *given: fits.append(given) or fit(*given))
    (warning,) = said(explain("bins", rough, 12, num_samples=3000), "fits poorly")
    assert warning.endswith(
        "No clear gain was found from the other link or from adding pairs. "
        'Try neighborhood="values", which may help but is untested.'
    )
    assert len(fits) == 1


def test_noise_is_not_taken_for_a_cure():
    rng = np.random.default_rng(0)
    for seed in range(10):
        result = explain(
            "text", lambda m: probabilities(rng.random(len(m))), 30, num_samples=200, seed=seed
        )
        assert not any(map(CLAIM.search, result.warnings))


def test_features_that_act_only_together_show_no_weight_without_a_pair():
    tree = DecisionTreeRegressor().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    data = np.tile([[0.0, 0], [0, 1], [1, 0], [1, 1]], (20, 1))
    for exact in (True, False):
        explainer = limette.TabularExplainer(
            tree, data, neighborhood="bins", kernel_width=1e9, exact=exact
        )
        result = explainer.explain(data[0], num_samples=500)
        assert said(result, "No weight differs from zero")
        assert follow(result) == ["interactions=3"]


def test_clipping_leads_back_to_probabilities_only_where_they_fit():
    hard = explain("text", lambda masks: probabilities(masks[:, 0]), 6, link="logit")
    assert follow(hard) == ['link="identity"']
    steep = explain(
        "bins", lambda m: probabilities(expit(2 * m.sum(axis=1) - 19)), 10, link="logit"
    )
    (warning,) = said(steep, "were clipped")
    assert "Probabilities fit worse" in warning
    assert "identity" not in warning
    assert steep.refit(link="identity").fidelity < steep.fidelity - 0.1


def test_an_output_that_changes_only_where_it_is_clipped_is_not_called_constant():
    result = explain("text", lambda m: probabilities(1e-8 + 1e-8 * m[:, 0]), 6, link="logit")
    assert said(result, "changed only beyond that bound")
    assert not said(result, "never changed")
    assert follow(result) == ['link="identity"']


@pytest.mark.parametrize(("words", "helps"), [(300, True), (2100, False)])
def test_a_larger_budget_is_offered_only_where_it_could_end_screening(words, helps):
    explainer = limette.TextExplainer(lambda texts: [len(text) for text in texts])
    result = explainer.explain(" ".join(f"w{i}" for i in range(words)), num_samples=200)
    (warning,) = said(result, "screened first")
    assert ("num_samples" in warning) == helps
