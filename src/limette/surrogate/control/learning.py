"""Fit the control variate, part by part."""

from dataclasses import replace
from functools import partial

import numpy as np

from limette.arrays import Floats
from limette.sampling.cells import TrainingSet
from limette.sampling.laws import MAX_MIXTURE_FEATURES
from limette.surrogate.control.additive import MIN_SAMPLES, AdditiveModel
from limette.surrogate.control.products import Products, find_products
from limette.surrogate.control.ridge import Ridge, precision_for
from limette.surrogate.control.sigmoids import SigmoidBasis
from limette.surrogate.control.variate import ControlVariate
from limette.surrogate.links import logit

# A fit that leaves this share of the variance is exact, but for rounding.
_EXACT = 1e-11
# The most by which a curve may magnify the rows' influence on their own predictions.
_MOST_MAGNIFIED = 4
# An influence of this share of the residuals is slight.
_SLIGHT = 1 / 16


def learn_control(
    training: TrainingSet, values: Floats, *, probabilities: Floats | None, all_pairs: bool
) -> ControlVariate:
    """Fit effects, then a curve, then products, and keep each only if it helps unseen samples.

    `values` are in standard units. `probabilities` are the same outputs as given, if they are such.
    """
    weights = training.weights

    def error(held_out: Floats | float) -> float:
        """In proportion to the variance that these predictions leave in the weights."""
        residuals = values - held_out
        residuals -= weights @ residuals / weights.sum()
        return float((weights * residuals) ** 2 @ training.exclusion)

    def in_sample(control: ControlVariate) -> ControlVariate:
        return replace(control, held_out=control.predict(training.coding))

    def influence(control: ControlVariate) -> float:
        """As `error`, for what the rows add to their own predictions."""
        return error(values - (in_sample(control).held_out - control.held_out))

    def better(first: ControlVariate, second: ControlVariate) -> ControlVariate:
        return second if error(second.held_out) < error(first.held_out) else first

    additive = AdditiveModel(training, values)
    ridge = additive.ridge()
    direct = index = additive.fit(ridge, values)
    exact = _EXACT * error(0.0)
    if len(values) < MIN_SAMPLES or error(direct.held_out) <= exact:
        return direct

    stretch = np.ones(len(additive.stretch))
    curved = training.curved and training.law.features <= MAX_MIXTURE_FEATURES
    if curved and probabilities is not None:
        # Outputs of exactly 0 or 1, as a forest gives, are only known to be beyond the rest.
        nearest = np.minimum(probabilities, 1 - probabilities)
        margin = max(1e-6 * nearest.max(), nearest[nearest > 0].min(initial=0.1) / 2, 1e-16)
        stretch = additive.stretch
        log_odds = logit(probabilities, margin)
        index = additive.fit(ridge, log_odds / stretch[training.coding.counts])
    del ridge

    basis_on = partial(SigmoidBasis, training, stretch=stretch, log_odds=probabilities is not None)
    sigmoids = basis_on(index)

    def with_curve(straight: ControlVariate) -> ControlVariate:
        if not (curved and sigmoids.vary and error(straight.held_out) > exact):
            return straight
        best = better(straight, sigmoids.blend(straight, values))
        if best is straight:
            return straight
        # Leaving a row out moves its index away from its value, and a curve can read the value back
        # from that. It then hides errors that it does not mend. Where no row has much influence on
        # the straight fit, none need be left out of the index.
        usual, own = influence(straight), influence(best)
        is_magnified = own > _MOST_MAGNIFIED**2 * usual
        if usual > _SLIGHT**2 * error(straight.held_out):
            return straight if is_magnified else best
        if not (is_magnified or own > (_MOST_MAGNIFIED * _SLIGHT) ** 2 * error(best.held_out)):
            return best
        whole = basis_on(in_sample(index))
        if not whole.vary:
            return straight
        return better(straight, whole.blend(in_sample(straight), values))

    best = with_curve(direct)
    # On tables, products were measured to save no calls, and serve only the pairs asked for.
    if not (all_pairs or training.coding.is_switches):
        return best
    residuals = values - (direct if all_pairs else best).held_out
    products = find_products(training, direct.polynomial.effects, residuals, everywhere=all_pairs)
    if not products:
        return best
    if not all_pairs:
        mended = _mend(best, products, residuals, training)
        if error(mended.held_out) > error(best.held_out) / 2:
            return better(best, mended)
        best = mended
    # Such strong products were noise to the first fit, so fit the effects again beside them.
    return better(best, with_curve(additive.fit(additive.ridge(products), values, products)))


def _mend(
    control: ControlVariate, products: Products, residuals: Floats, training: TrainingSet
) -> ControlVariate:
    """Add products, fitted to its residuals, to a control variate that has none."""
    count = len(products)
    dtype = precision_for(len(residuals), count)
    matrix = np.vstack([np.ones(len(residuals), dtype), products.matrix(training.coding, dtype).T])
    fit = Ridge(matrix.T, np.arange(-1, count), np.ones(count + 1), training).fit(residuals)
    polynomial = replace(
        control.polynomial,
        by_count=control.polynomial.by_count + fit.coefficients[0],
        left=products.left,
        right=products.right,
        strengths=fit.coefficients[1:],
    )
    return ControlVariate(polynomial, control.curve, control.held_out + fit.held_out)
