"""The estimator converges to the weighted least-squares fit, and its intervals hold that."""

import numpy as np
import pytest

import limette
from tests.engine import references
from tests.engine.subjects import FEATURES, build, by_feature, explain, tangled

MASK_WEIGHTS = {"text": references.text_weights, "image": references.image_weights}
# The last column's level 2 is rare, and the third column is nearly always 0.
DATA = np.random.default_rng(0).permuted(
    np.column_stack(
        [
            np.arange(400) % 8,
            np.arange(400) % 4,
            np.repeat([0, 1, 2], [370, 20, 10]),
            np.arange(400) % 3,
            np.repeat([0, 1, 2], [200, 198, 2]),
        ]
    ).astype(float),
    axis=0,
)
ROW = np.array([6.0, 1, 0, 2, 2])


def table_model(rows):
    a, b, c, d, e = rows.T
    return 1 / (1 + np.exp(-(a - 4) * (b - 0.5) / 3 - c * d + np.sin(a * d) - e + d))


def mask_reference(kind, count=FEATURES, **fit):
    masks = references.all_masks(count)
    return references.least_squares(masks, tangled(masks * 1.0), MASK_WEIGHTS[kind](masks), **fit)


def table_reference(neighborhood, **fit):
    if neighborhood == "values":
        listed = references.values_neighborhood(table_model, DATA, ROW)
    else:
        listed = references.bins_neighborhood(
            table_model, DATA, ROW, lambda rows: rows // [2, 1, 1, 1, 1]
        )
    return references.least_squares(*listed, **fit)


def table_explainer(neighborhood):
    return limette.TabularExplainer(
        table_model,
        DATA,
        neighborhood=neighborhood,
        bins={0: [1.5, 3.5, 5.5]},
        categorical=[1, 2, 3, 4],
        task="classification",
    )


def runs(kind, seeds, **options):
    if kind in MASK_WEIGHTS:
        options["num_features"] = options.get("num_features")
        return [explain(kind, tangled, seed=seed, **options) for seed in range(seeds)]
    explainer = table_explainer(kind)
    return [explainer.explain(ROW, target=1, seed=seed, **options) for seed in range(seeds)]


def reference(kind, **fit):
    return mask_reference(kind, **fit) if kind in MASK_WEIGHTS else table_reference(kind, **fit)


every_design = pytest.mark.parametrize("kind", ["text", "image", "values", "bins"])


@pytest.mark.parametrize("kind", MASK_WEIGHTS)
def test_trying_every_mask_is_exact(kind):
    result = explain(kind, tangled, 7, num_features=None)
    fitted, fidelity = mask_reference(kind, 7)
    assert result.model_calls == 2**7 + 8  # and the repeats
    assert [result.intercept, *by_feature(result)] == pytest.approx(fitted, abs=1e-10)
    assert result.fidelity == pytest.approx(fidelity)
    assert all(a.stderr == 0 and a.low == a.weight == a.high for a in result.attributions)


@every_design
@pytest.mark.parametrize("options", [{"num_samples": 400}, {"tolerance": 0.07}], ids=str)
def test_intervals_hold_the_converged_weights_and_nothing_is_shrunk(kind, options):
    results, (fitted, fidelity) = runs(kind, 80, **options), reference(kind)
    weights, lows, highs = (
        np.array([by_feature(result, field) for result in results])
        for field in ("weight", "low", "high")
    )
    assert 0.90 <= ((lows <= fitted[1:]) & (fitted[1:] <= highs)).mean() <= 0.99
    coefficients = np.column_stack([[result.intercept for result in results], weights])
    errors_of_the_mean = coefficients.std(axis=0) / np.sqrt(len(results))
    assert (np.abs(coefficients.mean(axis=0) - fitted) < 4 * errors_of_the_mean).all()
    assert np.mean([result.fidelity for result in results]) == pytest.approx(fidelity, abs=0.02)


@every_design
@pytest.mark.parametrize("selection", ["highest_weights", "forward", "lasso_path"])
def test_a_selection_refits_on_its_features_alone(kind, selection):
    (result,) = runs(kind, 1, num_features=3, selection=selection, num_samples=20_000)
    features = sorted(a.features[0] for a in result.attributions)
    misses = by_feature(result) - reference(kind, features=features)[0][1:]
    assert (np.abs(misses) < 4 * by_feature(result, "stderr")).all()


@every_design
def test_pairs_converge_to_the_joint_fit(kind):
    (result,) = runs(kind, 1, interactions=2, num_samples=20_000)
    pairs = [a for a in result.attributions if len(a.features) == 2]
    fitted, fidelity = reference(kind, pairs=[a.features for a in pairs])
    found = np.array([*by_feature(result), *(a.weight for a in pairs)])
    errors = np.array([*by_feature(result, "stderr"), *(a.stderr for a in pairs)])
    assert len(pairs) == 2
    assert (np.abs(found - fitted[1:]) < 4 * errors).all()
    assert result.fidelity == pytest.approx(fidelity, abs=0.02)


def test_slopes_converge_to_the_kernel_weighted_regression():
    data = np.random.default_rng(0).standard_normal((500, 3)) * [1, 2, 5]
    row, spread = np.array([0.3, -1.0, 2.0]), data.std(axis=0)
    explainer = limette.TabularExplainer(
        lambda rows: np.sin(rows[:, 0]) + rows[:, 1] ** 3, data, neighborhood="slopes"
    )
    result = explainer.explain(row, num_samples=20_000)
    # Under normal noise, the regression slope is the mean derivative (Stein's lemma).
    variances = spread**2 / (1 + 1 / (0.75**2 * 3))
    derivatives = [np.cos(0.3) * np.exp(-variances[0] / 2), 3 * (1 + variances[1]), 0]
    misses = by_feature(result) - derivatives * spread
    assert (np.abs(misses) < 4 * by_feature(result, "stderr")).all()


def test_a_rare_level_gets_a_usable_interval():
    (result,) = runs("bins", 1, num_samples=1000)
    rare = next(a for a in result.attributions if a.features == (4,))
    # Plain sampling would meet the level five times, which leaves a half-width of about 0.25.
    assert rare.high - rare.weight < 0.06
    assert rare.weight == pytest.approx(table_reference("bins")[0][5], abs=3 * rare.stderr)


def test_the_kernel_width_is_the_one_given():
    masks = references.all_masks(6)
    fitted, _ = references.least_squares(
        masks, tangled(masks * 1.0), references.text_weights(masks, width=8)
    )
    explainer, text, _ = build("text", tangled, 6, kernel_width=8)
    assert by_feature(explainer.explain(text)) == pytest.approx(fitted[1:], abs=1e-9)
