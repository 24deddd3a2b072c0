"""Warnings in plain words, each with what to try next."""

import math
from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from limette.arrays import Floats
from limette.engine.options import Options
from limette.explanation.result import Explanation
from limette.neighborhoods.base import Neighborhood
from limette.sampling.sample import WeightedSample
from limette.surrogate.fit import Fit, is_screened

# `link="logit"` keeps probabilities this far from 0 and 1.
LOGIT_MARGIN = 1e-6
_POOR_FIDELITY = 0.5
# A model and its surrogate that are closer than this agree, on whichever sides they are.
_SAME_PREDICTION = 0.1
_NO_WEIGHT = "No weight differs from zero, so no single feature is shown to matter."


def advise(
    result: Explanation,
    fit: Fit,
    sample: WeightedSample,
    outputs: Floats,
    options: Options,
    neighborhood: Neighborhood,
    threshold: float | None,
) -> Iterator[str]:
    """What the reader of this result should be told.

    `outputs` are the target's, at each row, and `threshold` is that of the model's `Decision`.
    """
    budget, untried = options.budget_name, _untried(result, options, neighborhood)
    if options.logits:
        clipped = clipped_share(outputs)
        if clipped > 0.01:
            yield (
                f"{clipped:.0%} of the model's probabilities were within {LOGIT_MARGIN:g} of 0 or "
                '1 and were clipped, so the weights depend on that bound. Try link="identity".'
            )
    if result.fidelity is None:
        if sample.weights[0] or math.isclose(outputs[0], outputs[1]):
            seen = "" if sample.exhaustive else f" in {len(outputs):,} samples"
            yield (
                f"The model's output never changed{seen}, so every weight is zero. "
                f"{neighborhood.constant_output_cure}"
            )
        else:
            yield (
                f"Every sample gave {outputs[1]:.3g} where the instance gives {outputs[0]:.3g}, so "
                f"every weight is zero and the difference is unexplained. Try {untried[0]}."
            )
        return
    if is_screened(sample):
        yield (
            f"{result.feature_count:,} features are more than {len(outputs):,} samples can "
            "resolve, so they were screened first, and weak ones may be missed or overstated. "
            f"Try fewer, larger features, or a larger {budget}."
        )
    # The weights shown are the largest of many, so they must clear a wider mark (Bonferroni's).
    mark = NormalDist().inv_cdf(1 - 0.025 / result.feature_count) / NormalDist().inv_cdf(0.975)
    if (np.abs(fit.weights) <= mark * fit.widths).all():
        cures = [f"a larger {budget}"] if fit.widths.any() else []
        cures += untried
        yield f"{_NO_WEIGHT} Try {' or '.join(cures[:2])}."
    else:
        yield from _on_fit(result, f"Try {' or '.join(untried[:2])}.", threshold)


def advise_exact(
    result: Explanation, options: Options, neighborhood: Neighborhood, threshold: float | None
) -> Iterator[str]:
    """As `advise`, where nothing was sampled."""
    if result.fidelity is None:
        yield (
            "The model's output never changed, so every weight is zero. "
            f"{neighborhood.constant_output_cure}"
        )
    elif not any(item.weight for item in result.attributions):
        yield f"{_NO_WEIGHT} Try {' or '.join(_untried(result, options, neighborhood)[:2])}."
    elif result.fidelity < _POOR_FIDELITY or _opposed(result, threshold):
        cures = _untried(result, options, neighborhood)
        yield from _on_fit(result, f"Try {' or '.join(cures[:2])}.", threshold)


def clipped_share(probabilities: Floats) -> float:
    """Of those that `link="logit"` would clip."""
    return float(np.mean(np.minimum(probabilities, 1 - probabilities) < LOGIT_MARGIN))


def _untried(result: Explanation, options: Options, neighborhood: Neighborhood) -> list[str]:
    """What might give a better surrogate, likeliest first."""
    cures = list(neighborhood.poor_fit_cures)
    if result.unit == "probability" and options.link != "auto":
        cures.append('link="logit"')
    if options.selection is not None:
        cures.append("a larger num_features")
    if options.settings.get("kernel") == "shapley":  # It has neither pairs nor a width.
        cures.append("interactions=3 with the default kernel")
    elif not options.interactions:
        cures.append("interactions=3")
    return cures or ["a smaller kernel_width"]


def _on_fit(result: Explanation, cure: str, threshold: float | None) -> Iterator[str]:
    if result.fidelity is not None and result.fidelity < _POOR_FIDELITY:
        percent = max(math.floor(100 * result.fidelity), 0)
        yield (
            f"The surrogate fits poorly: it follows {percent}% of the model's "
            f"variation around this instance, so the weights tell only part of the story. {cure}"
        )
    if _opposed(result, threshold):
        yield (
            "The surrogate lands on the other side of the decision: it gives "
            f"{result.local_prediction:.2f} where the model gives {result.prediction:.2f}. {cure}"
        )


def _opposed(result: Explanation, threshold: float | None) -> bool:
    """Whether the surrogate and the model disagree on the target being the answer."""
    model, surrogate = result.prediction, result.local_prediction
    close = result.unit != "score" and abs(model - surrogate) < _SAME_PREDICTION
    if result.unit == "value" or close:
        return False
    border, predicted = _border(result, threshold), result.predicted_labels
    if predicted is not None and (result.target in predicted) != (model > border):
        return False  # The model decides by some other rule, whose border is unknown.
    return (model - border) * (surrogate - border) < 0


def _border(result: Explanation, threshold: float | None) -> float:
    """The target's output at which it becomes the answer. NaN where that is unknown."""
    model, scores = result.prediction, result.unit == "score"
    if threshold is not None:
        if result.target == next(iter(result.outputs)):
            return -threshold if scores else 1 - threshold
        return threshold
    others = [output for label, output in result.outputs.items() if label != result.target]
    if scores:
        return 0 if others == [-model] else math.nan
    if sum(others) > 0 and abs(model + sum(others) - 1) < 1e-3:
        # The other classes share what the target leaves, so it wins once it passes their best.
        best = max(others) / sum(others)
        return best / (1 + best)
    return 0.5
