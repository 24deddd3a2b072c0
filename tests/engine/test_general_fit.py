"""The fit on samples whose design offers no closed form."""

import numpy as np
import pytest

import limette
from limette.sampling.sample import WeightedSample
from limette.surrogate.fit import fit_surrogate
from tests.engine.references import all_masks, least_squares
from tests.engine.subjects import by_feature, tangled
from tests.engine.toy_kinds import BiasedCoins, ChordExplainer

D = 6
EVERY_MASK = all_masks(D).astype(float)
CHANCES = np.where(EVERY_MASK, 0.7, 0.3).prod(axis=1)


def in_order(fit, numbers):
    return numbers[np.argsort([term[0] for term in fit.terms])]


def draw(seed, count):
    masks = (np.random.default_rng(seed).random((count, D)) < 0.7).astype(float)
    masks[0] = 1
    return masks


def test_the_weights_are_those_of_weighted_least_squares():
    masks = draw(0, 200)
    masks[1:, 1] = np.where(masks[1:, 2], masks[1:, 1], masks[1:, 0])
    weights = np.exp(masks.sum(axis=1))
    fit = fit_surrogate(WeightedSample.of(masks, weights), tangled(masks))
    expected = least_squares(masks, tangled(masks), weights)[0]
    assert [fit.intercept, *in_order(fit, fit.weights)] == pytest.approx(expected)


def test_a_pair_is_found_and_fitted():
    masks = draw(1, 400)
    values = masks @ np.arange(D) + 5 * (1 - masks[:, 1]) * (1 - masks[:, 4])
    fit = fit_surrogate(WeightedSample.of(masks, np.ones(400)), values, interactions=1)
    assert dict(zip(fit.terms, fit.weights, strict=True)) == pytest.approx(
        {(1, 4): 5, **{(j,): j for j in range(D)}}
    )


@pytest.mark.parametrize("copies", [1, 2])
def test_intervals_cover_the_limit_also_where_rows_were_drawn_together(copies):
    limit, covered, misses = least_squares(EVERY_MASK, tangled(EVERY_MASK), CHANCES)[0][1:], [], []
    for seed in range(150):
        masks = draw(seed, 400).repeat(copies, axis=0)
        partners = np.arange(len(masks)) ^ (copies - 1)
        fit = fit_surrogate(WeightedSample.of(masks, np.ones(len(masks)), partners), tangled(masks))
        miss = in_order(fit, fit.weights) - limit
        covered.append(np.abs(miss) <= in_order(fit, fit.widths))
        misses.append(miss / in_order(fit, fit.errors))
    assert np.mean(covered) >= 0.94
    assert 0.8 < np.std(misses) < 1.1


def test_a_run_on_such_a_design_adapts_its_budget_and_converges():
    limit = least_squares(EVERY_MASK, tangled(EVERY_MASK), CHANCES)[0][1:]
    exp = ChordExplainer(tangled, BiasedCoins(D)).explain(np.ones(D), tolerance=0.025)
    assert exp.converged
    assert 2048 < exp.model_calls <= 8192
    assert (np.abs(by_feature(exp) - limit) < 3 * by_feature(exp, "stderr")).all()


class SizesFirst(BiasedCoins):
    """Draws every mask's size before any mask, so that its rows depend on their number."""

    def sample(self, calls, seed, cache):
        rng = np.random.default_rng(seed)
        sizes = rng.integers(1, self.features + 1, calls)
        masks = rng.random((calls, self.features)).argsort(axis=1) >= sizes[:, None]
        masks[0] = True
        return WeightedSample.of(masks, np.ones(calls))


@pytest.mark.parametrize("noise", [0, 1])
def test_a_design_whose_rows_move_between_rounds_is_refused(noise):
    rng = np.random.default_rng(0)
    explainer = ChordExplainer(
        lambda batch: tangled(batch) + noise * rng.normal(size=len(batch)), SizesFirst(D)
    )
    with pytest.raises(limette.LimetteError, match="begins with the smaller one"):
        explainer.explain(np.ones(D), tolerance=0.01)


class WithoutTheInstance(BiasedCoins):
    def sample(self, calls, seed, cache):
        return WeightedSample.of(1 - draw(seed, calls), np.ones(calls))


def test_a_design_must_begin_with_the_instance():
    with pytest.raises(limette.LimetteError, match="first row keeps every feature"):
        ChordExplainer(tangled, WithoutTheInstance(D)).explain(np.ones(D))


@pytest.mark.parametrize("partners", [[2, 3, 0, 1], [1, 2, 3, 2]])
def test_partners_must_be_neighbours_that_name_each_other(partners):
    with pytest.raises(limette.LimetteError, match="Interleave the pairs"):
        WeightedSample.of(draw(0, 4), np.ones(4), np.array(partners))
