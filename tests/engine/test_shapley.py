"""Under Shapley's kernel the weights are Shapley values, and add up to the prediction."""

import itertools
import math
import pickle

import numpy as np
import pytest
from scipy import sparse

import limette
from limette.errors import LimetteError
from limette.sampling.kernels import Kernel
from tests.engine.references import all_masks, all_rows

RNG = np.random.default_rng(0)
EFFECTS = RNG.normal(size=12)
DATA = RNG.normal(size=(12, 4))
ROW = np.array([1.0, 0.5, 1.5, 1.0])
WORDS = [f"w{letter}" for letter in "abcdefghijkl"]
SELECTIONS = ["highest_weights", "forward", "lasso_path"]


def shapley_values(game):
    """From the definition. `game` has the output at each of `all_masks`."""
    d = int(math.log2(len(game)))
    masks = all_masks(d)
    chances = np.array([1 / (d * math.comb(d - 1, others)) for others in range(d)])
    return np.array([chances[masks[~on].sum(1)] @ (game[on] - game[~on]) for on in masks.T])


def chance(rows):
    """Of any number of columns, with an effect of three together where there are so many."""
    return 1 / (1 + np.exp(0.5 - rows @ EFFECTS[: rows.shape[1]] - 2 * rows[:, :3].prod(axis=1)))


def classes(rows):
    return np.column_stack([1 - chance(rows), chance(rows)])


def table_game(model, data, row):
    rows, shares = all_rows(data)
    return np.array([shares @ model(np.where(mask, row, rows)) for mask in all_masks(len(row))])


def table(model, data=DATA, **options):
    return limette.TabularExplainer(model, data, kernel="shapley", exact=False, **options)


def subject(kind, d, model=classes):
    """An explainer, an instance, and the second class's chance at each mask."""
    if kind == "table":
        return table(model, DATA[:, :d]), ROW[:d], table_game(chance, DATA[:, :d], ROW[:d])
    game = chance(all_masks(d).astype(float))
    if kind == "one row":
        return table(model, np.zeros((1, d))), np.ones(d), game
    if kind == "image":
        explainer = limette.ImageExplainer(
            lambda batch: model(batch[:, 0, :]),
            segments=np.tile(np.arange(d), (5, 1)),
            fill=0,
            kernel="shapley",
        )
        return explainer, np.ones((5, d)), game
    explainer = limette.TextExplainer(
        lambda texts: model(np.array([[word in t for word in WORDS[:d]] for t in texts], float)),
        kernel="shapley",
    )
    return explainer, " ".join(WORDS[:d]), game


def in_order(exp):
    """The weights by position, and their half-widths."""
    items = sorted(exp.attributions, key=lambda item: item.features)
    return np.array([[item.weight, item.high - item.weight] for item in items]).T


def total(exp):
    return exp.intercept + exp.rest + sum(item.weight for item in exp.attributions)


def coverage(explainer, instance, truth, seeds, **options):
    runs = (explainer.explain(instance, seed=s, num_features=None, **options) for s in range(seeds))
    return np.mean([np.abs(weights - truth) <= widths for weights, widths in map(in_order, runs)])


@pytest.mark.parametrize(
    ("kind", "d"), [*itertools.product(["text", "one row"], [1, 2, 7]), ("image", 6)]
)
def test_trying_every_mask_gives_the_shapley_values(kind, d):
    explainer, instance, game = subject(kind, d)
    exp = explainer.explain(instance, target=1)
    weights, widths = in_order(exp)
    assert weights == pytest.approx(shapley_values(game), abs=1e-12)
    assert exp.intercept == pytest.approx(game[-1], abs=1e-15)
    assert exp.converged
    assert not widths.any()


@pytest.mark.parametrize("budget", [8, 9, 41, 600])
@pytest.mark.parametrize(
    ("kind", "d"),
    [("text", 12), ("image", 12), ("one row", 12), ("table", 1), ("table", 2), ("table", 4)],
)
def test_the_weights_add_up_at_any_budget(kind, d, budget):
    explainer, instance, _ = subject(kind, d)
    exp = explainer.explain(instance, num_samples=budget, num_features=3)
    assert exp.model_calls <= budget
    assert exp.samples.weights.sum() == pytest.approx(1)
    for each in (exp, exp.for_target(0), exp.for_target(1)):
        assert total(each) == pytest.approx(each.prediction, abs=1e-14)
        assert each.local_prediction == each.prediction
    odds = explainer.explain(instance, num_samples=budget, link="logit", selection="forward")
    assert total(odds) == pytest.approx(math.log(odds.prediction / (1 - odds.prediction)))
    assert odds.local_prediction == pytest.approx(odds.prediction, abs=1e-14)


@pytest.mark.parametrize(("kind", "d"), [("text", 12), ("image", 12), ("table", 2), ("table", 4)])
def test_intervals_cover_the_shapley_values(kind, d):
    explainer, instance, game = subject(kind, d)
    assert coverage(explainer, instance, shapley_values(game), 40, num_samples=300, target=1) > 0.9


def test_intervals_cover_them_with_skewed_columns():
    data = np.random.default_rng(1).lognormal(sigma=1.5, size=(3000, 6))

    def model(rows):
        return rows @ EFFECTS[:6] + rows[:, 0] * rows[:, 1]

    # It is linear in each column, so its mean is its value at the columns' means.
    truth = shapley_values(model(np.where(all_masks(6), 2.0, data.mean(axis=0))))
    assert coverage(table(model, data), np.full(6, 2.0), truth, 30, num_samples=800) > 0.9


@pytest.mark.parametrize(("kind", "d"), [("text", 2), ("text", 12), ("table", 1), ("table", 4)])
def test_intervals_cover_them_for_a_random_model(kind, d):
    rng = np.random.default_rng(2)
    explainer, instance, game = subject(
        kind, d, lambda rows: chance(rows) + 0.3 * rng.normal(size=len(rows))
    )
    assert coverage(explainer, instance, shapley_values(game), 40, num_samples=700) >= 0.9
    exp = explainer.explain(instance, num_samples=700)
    assert exp.model_calls <= 700
    assert total(exp) == pytest.approx(exp.prediction, abs=1e-12)


def test_the_error_of_the_baseline_is_that_of_a_lone_weight():
    explainer, row, game = subject("table", 1)
    runs = [explainer.explain(row, num_samples=200, seed=s, target=1) for s in range(60)]
    misses = np.array([exp.intercept - game[-1] for exp in runs])
    stated = np.mean([exp.attributions[0].stderr for exp in runs])
    assert 0.7 * stated < np.sqrt(np.mean(misses**2)) < 1.3 * stated


def test_the_control_variate_leaves_no_error_in_a_sum_of_effects():
    data = np.random.default_rng(3).integers(3, size=(200, 12)).astype(float)
    exp = table(lambda rows: rows @ EFFECTS, data).explain(data[0], num_features=None)
    assert in_order(exp)[0] == pytest.approx(EFFECTS * (data[0] - data.mean(axis=0)), abs=1e-5)
    assert exp.fidelity == pytest.approx(1)


@pytest.mark.parametrize("options", [{"tolerance": 0.1}, {"num_samples": 40}])
def test_all_rows_have_one_baseline(options):
    data = np.random.default_rng(4).normal(size=(500, 4))
    rows = np.array([3 * ROW, ROW, 0.1 * ROW])
    explainer = table(classes, data)
    alone = [explainer.explain(row, target=1, **options) for row in rows]
    together = explainer.explain_many(rows, **options)
    assert len({exp.intercept for exp in [*alone, *together]}) == 1
    assert [exp.attributions for exp in together] == [exp.attributions for exp in alone]
    assert len({exp.model_calls for exp in alone}) > 1 or "num_samples" in options


def test_many_rows_pay_for_the_baseline_once():
    sent = []

    def model(rows):
        sent.append(len(rows))
        return chance(rows)

    data = np.random.default_rng(4).normal(size=(500, 4))
    table(model, data).explain_many(data[:5], num_samples=400)
    assert sum(sent) == 5 * 300 + 100


@pytest.mark.parametrize("selection", SELECTIONS)
def test_a_selection_is_the_constrained_fit_on_its_features(selection):
    explainer, text, game = subject("text", 7)
    exp = explainer.explain(text, target=1, num_features=3, selection=selection)
    chosen = sorted(item.features[0] for item in exp.attributions)
    assert chosen == sorted(np.argsort(-np.abs(shapley_values(game)))[:3])
    masks, gains = all_masks(7)[1:-1], game[1:-1] - game[-1]
    kernel = np.array([1 / (math.comb(7, k) * k * (7 - k)) for k in masks.sum(axis=1)])
    columns, ones = masks[:, chosen].astype(float), np.ones((1, 3))
    # With a Lagrange multiplier for the sum.
    system = np.block([[(columns.T * kernel) @ columns, ones.T], [ones, 0]])
    right = np.append(columns.T @ (kernel * gains), game[0] - game[-1])
    assert in_order(exp)[0] == pytest.approx(np.linalg.solve(system, right)[:3], abs=1e-12)
    assert exp.rest == 0


def test_fidelity_is_the_r_squared_of_the_constrained_surrogate():
    def score(game):
        d = int(math.log2(len(game)))
        masks = all_masks(d)
        counts = np.clip(masks.sum(axis=1), 1, d - 1)  # An end counts as the mask beside it.
        kernel = np.array([1 / (math.comb(d, k) * k * (d - k)) for k in counts])
        misses = game - game[-1] - masks @ shapley_values(game)
        return 1 - kernel @ misses**2 / (kernel @ (game - np.average(game, weights=kernel)) ** 2)

    explainer, text, game = subject("text", 7)
    assert explainer.explain(text).fidelity == pytest.approx(score(game), abs=1e-8)
    explainer, row, game = subject("table", 4)
    exp = explainer.explain(row, num_samples=20_000)
    assert abs(exp.fidelity - score(game)) < 3 * exp.fidelity_stderr < 0.1


@pytest.mark.parametrize("data", [DATA, DATA[:1]])
def test_a_constant_column_takes_no_share(data):
    data = data.copy()
    data[:, 1] = ROW[1]
    exp = table(chance, data).explain(ROW, num_samples=12 if len(data) == 1 else 4000)
    weights, widths = in_order(exp)
    assert weights[1] == widths[1] == 0
    assert (np.abs(weights - shapley_values(table_game(chance, data, ROW))) <= 1.5 * widths).all()


def test_a_row_that_equals_its_only_background_has_no_weights():
    exp = table(chance, [ROW.tolist()]).explain(ROW)
    assert not in_order(exp).any()
    assert exp.intercept == exp.prediction


def test_one_group_of_all_columns_has_the_mean_prediction_as_baseline():
    exp = table(chance, groups={"all": [0, 1, 2, 3]}).explain(ROW)
    assert exp.intercept == pytest.approx(chance(DATA).mean(), abs=1e-6)
    assert total(exp) == pytest.approx(exp.prediction)


def test_a_sparse_row_shares_out_the_effect_of_its_entries():
    data, row = DATA * (DATA > 0), np.array([1.0, 0.0, 1.5, 1.0])
    explainer = table(lambda rows: chance(rows.toarray()), sparse.csr_array(data))
    exp = explainer.explain(sparse.csr_array(row[None]), num_samples=4000)
    data[:, 1] = 0  # A zero of the row is no feature, and stays.
    truth = shapley_values(table_game(chance, data, row))[[0, 2, 3]]
    weights, widths = in_order(exp)
    assert (np.abs(weights - truth) <= 1.5 * widths).all()
    assert total(exp) == pytest.approx(exp.prediction)


@pytest.mark.parametrize("kind", ["text", "table"])
def test_results_survive_pickling_and_saving(kind, tmp_path):
    explainer, instance, _ = subject(kind, 4)
    exp = explainer.explain(instance, target=1, num_samples=200)
    assert pickle.loads(pickle.dumps(exp)).for_target(0) == exp.for_target(0)
    exp.save(tmp_path / "why.json")
    assert limette.load(tmp_path / "why.json") == exp
    assert exp.options["kernel"] == "shapley"


def test_a_checkpoint_resumes_under_its_own_kernel_alone(tmp_path):
    options = {"checkpoint": tmp_path / "done.jsonl", "num_samples": 100}
    first = table(chance).explain_many(DATA[:3], **options)
    assert list(table(chance).explain_many(DATA[:3], **options)) == list(first)
    with pytest.raises(LimetteError, match="kernel was 'shapley' and is None"):
        limette.TabularExplainer(chance, DATA).explain_many(DATA[:3], **options)


def test_the_default_kernel_is_not_among_the_options():
    assert "kernel" not in limette.TextExplainer(lambda t: [*map(len, t)]).explain("a b").options


def test_a_kernel_that_was_pickled_with_a_width_alone_still_loads():
    kernel = Kernel.__new__(Kernel)
    kernel.__setstate__([2.0])
    assert {kernel} == {Kernel(2.0)}
    assert not kernel.is_shapley


def test_views_speak_of_shapley_values():
    explainer, row, _ = subject("table", 4)
    exp = explainer.explain(row, num_samples=200)
    many = explainer.explain_many(DATA[:3], num_samples=200)
    for view in (" ".join(str(exp).split()), exp.to_html(), many.to_html()):
        assert "Shapley values" in view
        assert "overshoot" not in view


def test_warnings_suggest_nothing_that_this_kernel_refuses():
    parity = subject("text", 6, lambda rows: (rows.sum(axis=1) % 2) + 0.1 * rows[:, 0])
    (warning,) = parity[0].explain(parity[1]).warnings
    assert "Try interactions=3 with the default kernel, which may help" in warning


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"neighborhood": "bins"}, 'Use neighborhood="values"'),
        ({"neighborhood": "slopes"}, 'Use neighborhood="values"'),
        ({"kernel_width": 2}, "has no width"),
    ],
)
def test_options_that_contradict_it_are_refused(options, cause):
    with pytest.raises(LimetteError, match=cause):
        table(chance, **options)


def test_pairs_and_unknown_kernels_are_refused():
    for explain in (table(chance).explain, table(chance).explain_many):
        with pytest.raises(LimetteError, match="counted twice"):
            explain(DATA[:1], interactions=1)
    with pytest.raises(LimetteError, match="Did you mean 'shapley'"):
        limette.TextExplainer(len, kernel="shaply")
