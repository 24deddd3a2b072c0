"""`refit` gives what `explain` would from the same samples, and never calls the model."""

import copy
import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression

import limette
from limette.engine import run
from tests.engine.subjects import EFFECTS, KINDS, additive, build, by_feature, explain, two_classes

CHANGES = [
    {"link": "logit"},
    {"link": "auto"},
    {"interactions": 2},
    {"num_features": None},
    {"link": "logit", "interactions": 2, "num_features": 3, "selection": "forward"},
]
RNG = np.random.default_rng(0)
DATA = RNG.normal(size=(600, 5))
CLASSES = DATA[:, 0] + DATA[:, 1] * DATA[:, 2] + RNG.logistic(size=600) > 0


def three_classes(masks):
    return softmax(np.column_stack([masks[:, 0] * masks[:, 1], masks[:, 2], -masks[:, 3]]), axis=1)


def logistic(masks):
    second = expit(4 + masks @ EFFECTS[: masks.shape[1]])
    return np.column_stack([1 - second, second])


@pytest.fixture(scope="module")
def booster():
    return GradientBoostingClassifier(n_estimators=30, random_state=0).fit(DATA, CLASSES)


@pytest.mark.parametrize("kind", KINDS)
def test_it_equals_explain_with_those_options(kind):
    explainer, instance, model = build(kind, two_classes)
    first = explainer.explain(instance, num_samples=600, target=0)
    batches = len(model.batches)
    refits = [first.refit(**changes) for changes in CHANGES]
    assert len(model.batches) == batches
    for changes, refitted in zip(CHANGES, refits, strict=True):
        assert refitted == explainer.explain(instance, num_samples=600, target=0, **changes)
        assert refitted.options.items() >= changes.items()
        assert refitted.samples is first.samples


def test_what_is_left_out_stays():
    first = explain("text", two_classes, link="logit", num_features=3, selection="forward")
    assert first.refit() == first
    assert first.refit(interactions=1).options == first.options | {"interactions": 1}
    assert first.refit(selection=None).options == first.options | {"selection": None}
    assert first.refit(link="identity").refit(link="logit") == first


def test_auto_chooses_again_for_another_surrogate():
    def model(masks):
        second = expit(5 * (masks[:, 0] == masks[:, 1]) + masks[:, 2] - masks[:, 3] - 2.5)
        return np.column_stack([1 - second, second])

    first = explain("text", model, 4, link="auto")
    assert first.unit == first.refit(num_features=2).unit == "probability"
    assert first.refit(interactions=1).unit == "log-odds"
    assert first.refit(interactions=1) == explain("text", model, 4, link="auto", interactions=1)


@pytest.mark.parametrize("kind", ["text", "values"])
def test_it_chains_with_for_target(kind):
    first, changes = explain(kind, three_classes, num_samples=400), CHANGES[-1]
    wanted = explain(kind, three_classes, num_samples=400, target=2, **changes)
    assert first.target != 2
    assert first.for_target(2).refit(**changes) == first.refit(**changes).for_target(2) == wanted


def test_samples_that_settled_one_link_do_not_settle_the_other():
    first = explain("text", logistic, link="logit", tolerance=0.002, max_samples=100_000)
    other = first.refit(link="identity")
    assert first.converged
    assert not other.converged
    assert all(item.low < item.high for item in other.attributions)
    assert "were drawn for another target or other options" in other.warnings[-1]
    assert "ran out" not in " ".join(other.warnings)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"link": "logit"}, "needs probabilities"),
        ({"link": "probit"}, "link"),
        ({"link": None}, "link"),
        ({"interactions": -1}, "interactions"),
        ({"interactions": 51}, "at most 50"),
        ({"num_features": 0}, "num_features"),
        ({"selection": "best"}, "selection"),
    ],
)
def test_bad_options_are_refused(changes, message):
    exact = limette.TabularExplainer(LinearRegression().fit(DATA, DATA[:, 0]), DATA)
    for result in (explain("text", additive, 4), exact.explain(DATA[0])):
        with pytest.raises(limette.LimetteError, match=message):
            result.refit(**changes)


@pytest.mark.parametrize("exact", [True, False])
def test_shapley_values_take_another_link_but_no_pairs(booster, exact):
    explainer = limette.TabularExplainer(booster, DATA, kernel="shapley", exact=exact)
    first = explainer.explain(DATA[0], link="logit", num_samples=500)
    other = first.refit(link="identity")
    assert other.local_prediction == pytest.approx(other.prediction)
    assert other.unit == "probability"
    with pytest.raises(limette.LimetteError, match='does not go with kernel="shapley"'):
        first.refit(interactions=1)


def test_a_random_model():
    def coin():
        rng = np.random.default_rng(0)
        return lambda masks: logistic(masks + rng.normal(0, 0.2, masks.shape))

    changes = {"link": "logit", "interactions": 1}
    refitted = explain("text", coin(), 5, num_samples=900).refit(**changes)
    assert refitted == explain("text", coin(), 5, num_samples=900, **changes)
    assert (np.abs(by_feature(refitted) - EFFECTS[:5]) < 4 * by_feature(refitted, "stderr")).all()


def test_outputs_that_were_cut_to_the_leading_ones(monkeypatch):
    def model(masks):
        return two_classes(masks)[:, :1] * np.linspace(1, 2, 1000)

    wanted = explain("text", model, num_samples=600, target=3, interactions=2)
    monkeypatch.setattr(run, "_MAX_NUMBERS", 1000)
    first = explain("text", model, num_samples=600, target=3)
    assert first.samples is None
    assert first.refit(interactions=2) == wanted


@pytest.mark.parametrize("neighborhood", ["values", "bins"])
def test_exact_weights_stay_exact_in_their_own_link(booster, neighborhood):
    explainer = limette.TabularExplainer(booster, DATA, neighborhood=neighborhood)
    first = explainer.explain(DATA[0], link="auto", target=False)
    for changes in CHANGES:
        refitted = first.refit(**changes)
        assert refitted.exact
        assert refitted == explainer.explain(DATA[0], target=False, **{"link": "auto"} | changes)
        assert refitted.for_target(True) == first.for_target(True).refit(**changes)


@pytest.mark.parametrize("neighborhood", ["values", "bins"])
@pytest.mark.parametrize(("own", "other"), [("logit", "identity"), ("identity", "logit")])
def test_the_other_link_of_exact_weights_is_sampled_from_what_was_read(neighborhood, own, other):
    forest = RandomForestClassifier(10, min_samples_leaf=30, random_state=0)
    model = (LogisticRegression() if own == "logit" else forest).fit(DATA, CLASSES)
    exact, sampling = (
        limette.TabularExplainer(model, DATA, neighborhood=neighborhood, exact=choice)
        for choice in (True, False)
    )
    first = exact.explain(DATA[1], link=own)
    truth = sampling.explain(DATA[1], link=other, num_samples=30_000, seed=1)
    model.fit(DATA, ~CLASSES)  # Any call would now give other outputs.
    refitted = first.refit(link=other)
    assert not refitted.exact
    assert (refitted.model_calls, refitted.predicted_labels) == (1, first.predicted_labels)
    assert len(refitted.samples.masks) >= refitted.effective_samples
    for found, wanted in ((refitted, truth), (refitted.refit(link=own), first)):
        errors = np.hypot(by_feature(found, "stderr"), by_feature(wanted, "stderr"))
        assert (np.abs(by_feature(found) - by_feature(wanted)) <= 4 * errors).all()
        assert found.unit == wanted.unit


def test_samples_that_the_trees_guided(booster):
    explainer = limette.TabularExplainer(booster, DATA)
    first = explainer.explain(DATA[0], num_samples=2000)
    paired = explainer.explain(DATA[0], num_samples=2000, interactions=1)
    assert first.refit(interactions=1).as_list() == paired.as_list()
    found, wanted = first.refit(link="logit"), explainer.explain(DATA[0], link="logit")
    assert (wanted.exact, found.exact) == (True, False)
    assert (np.abs(by_feature(found) - by_feature(wanted)) < 4 * by_feature(found, "stderr")).all()


def test_logit_clips_in_a_refit_as_in_explain():
    model = LogisticRegression(C=1e4).fit(DATA, DATA[:, 0] > 0)
    first = limette.TabularExplainer(model, DATA).explain(DATA[0], link="auto")
    clipped = first.refit(link="logit")
    assert (first.exact, clipped.exact) == (True, False)
    assert "so the weights were sampled" in clipped.warnings[0]
    assert first.refit() == first
    assert "clips" not in " ".join(clipped.refit(link="identity").warnings)


def test_copies_and_pickles(booster):
    text = explain("text", two_classes, num_samples=300)
    assert pickle.loads(pickle.dumps(text)).refit(link="logit") == text.refit(link="logit")
    exact = limette.TabularExplainer(booster, DATA).explain(DATA[0], link="auto", num_samples=300)
    for table in (exact, exact.refit(interactions=1), exact.refit(link="identity")):
        assert copy.deepcopy(table).refit(interactions=2) == table.refit(interactions=2)
        stored = pickle.dumps(table)
        assert not any(value.tobytes() in stored for value in DATA[1:].ravel())
        assert pickle.loads(stored).for_target(False) == table.for_target(False)
        with pytest.raises(limette.LimetteError, match=r"was pickled.*Refit before pickling"):
            pickle.loads(stored).refit(interactions=2)


def test_pickles_of_the_first_release():
    packed = (Path(__file__).parents[1] / "fixtures/release-1-single.pickle.gz").read_bytes()
    for stored, _ in pickle.loads(gzip.decompress(packed)).values():
        assert stored.refit() == stored.for_target(stored.target)
        paired = stored.refit(interactions=1, link="auto")
        assert (paired.target, paired.options["interactions"]) == (stored.target, 1)
        assert len(stored.refit(num_features=1).attributions) == 1


def test_results_without_samples_say_what_to_do(tmp_path):
    explainer, text, _ = build("text", two_classes, 5)
    explainer.explain(text).save(tmp_path / "one.json")
    for result in (limette.load(tmp_path / "one.json"), explainer.explain_many([text])[0]):
        with pytest.raises(limette.LimetteError, match=r"no samples to refit. Call explain with"):
            result.refit(link="logit")
