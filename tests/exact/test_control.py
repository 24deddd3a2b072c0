"""A booster's probability is sampled, with its trees as the control variate."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from xgboost import XGBClassifier

import limette
from tests.exact import enumeration
from tests.exact.enumeration import EDGES, small_frame, weights_of

DATA, LABEL = small_frame(missing=True)
TRUTHS = {"values": enumeration.by_values, "bins": enumeration.by_bins}


@pytest.fixture(scope="module")
def model():
    return XGBClassifier(n_estimators=40, max_depth=4).fit(DATA, LABEL > 0)


def explainer_for(model, **options):
    return limette.TabularExplainer(
        model, DATA, bins=EDGES, categorical=["flag", "code"], **options
    )


@pytest.mark.parametrize("width", [None, 0.6])
@pytest.mark.parametrize("neighborhood", TRUTHS)
def test_intervals_hold_the_true_weights(model, neighborhood, width):
    explainer, held = explainer_for(model, neighborhood=neighborhood, kernel_width=width), []
    for at in range(3):
        row = DATA[at : at + 1]
        truth = TRUTHS[neighborhood](lambda t: model.predict_proba(t)[:, 0], DATA, row, width)
        for seed in range(12):
            found = explainer.explain(row, target=0, seed=seed)
            held += [a.low <= truth.weights[a.name] <= a.high for a in found.attributions]
    assert np.mean(held) > 0.88


@pytest.mark.parametrize("neighborhood", TRUTHS)
def test_a_long_run_shows_no_bias_in_weights_pairs_or_fidelity(model, neighborhood):
    found = explainer_for(model, neighborhood=neighborhood).explain(
        DATA[:1], target=1, num_samples=100_000, interactions=2
    )
    pairs = [tuple(name.split(" & ")) for name in weights_of(found) if " & " in name]
    truth = TRUTHS[neighborhood](
        lambda t: model.predict_proba(t)[:, 1], DATA, DATA[:1], pairs=pairs
    )
    assert len(pairs) == 2
    assert all(abs(a.weight - truth.weights[a.name]) < 4 * a.stderr for a in found.attributions)
    assert found.fidelity == pytest.approx(truth.fidelity, abs=4 * found.fidelity_stderr)


def test_shapley_values(model):
    found = explainer_for(model, kernel="shapley").explain(DATA[:1], target=1, num_samples=50_000)
    truth = enumeration.shapley(lambda t: model.predict_proba(t)[:, 1], DATA, DATA[:1])
    assert all(abs(a.weight - truth.weights[a.name]) < 4 * a.stderr for a in found.attributions)
    assert found.local_prediction == found.prediction


def test_it_leaves_far_less_variance_than_what_is_learned():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(3000, 20))
    label = data[:, :8].sum(axis=1) + data[:, 0] * data[:, 1] + rng.logistic(size=3000) > 0
    model = LGBMClassifier(verbose=-1).fit(data, label)
    guided, learned = (
        limette.TabularExplainer(model, data, exact=exact).explain_many(data[:6], num_samples=2048)
        for exact in (None, False)
    )
    ratios = [
        (theirs.attributions[0].stderr / ours.attributions[0].stderr) ** 2
        for ours, theirs in zip(guided, learned, strict=True)
    ]
    assert np.median(ratios) > 5
    long = limette.TabularExplainer(model, data, exact=False).explain(
        data[0], target=True, num_samples=60_000, num_features=None
    )
    truth = {a.name: a for a in long.attributions}
    for a in guided[0].attributions:
        assert abs(a.weight - truth[a.name].weight) < 4 * np.hypot(a.stderr, truth[a.name].stderr)


def test_one_seed_gives_one_answer_whatever_came_before(model):
    explainer = explainer_for(model)
    first = explainer.explain(DATA[:1], target=1)
    assert explainer.explain(DATA[:1], target=1, seed=1) != first
    assert explainer.explain(DATA[:1], target=1) == first == explainer.explain_many(DATA[:3])[0]


def test_a_rare_leaf_that_no_sample_met_is_not_taken_for_settled():
    data = np.random.default_rng(0).normal(size=(20_000, 4))
    model = LGBMClassifier(min_child_samples=2, verbose=-1).fit(data, data[:, :2].min(axis=1) > 2)
    explainer = limette.TabularExplainer(model, data)
    for seed in range(8):
        assert not explainer.explain(np.zeros(4), seed=seed, max_samples=4096).converged


def test_a_learned_control_variate_is_used_where_it_is_the_better():
    data = np.random.default_rng(0).normal(size=(6000, 8))
    label = (data[:, :3] > [0.8, 0.8, 0.5]).all(axis=1)
    model = LGBMClassifier(num_leaves=12, verbose=-1).fit(data, label)
    row = data[model.predict_proba(data)[:, 1].argmax()]
    guided, learned = (
        limette.TabularExplainer(model, data, neighborhood="bins", exact=exact)
        .explain(row, num_samples=16_384)
        .attributions[0]
        for exact in (None, False)
    )
    assert guided.stderr < 1.1 * learned.stderr
