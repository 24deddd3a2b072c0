"""Warnings about the evidence itself: why narrow intervals may not be believed."""

from collections.abc import Iterator, Sequence

from limette.engine.options import Options
from limette.engine.randomness import Repeats, Verdict
from limette.engine.stopping import is_precise, stopping_rule
from limette.neighborhoods.base import Neighborhood
from limette.sampling.design import CHECK_CALLS
from limette.sampling.sample import WeightedSample
from limette.surrogate.fit import Fit

_OUTLIERS_NAMED = 3
# An effect that n samples all missed may move a weight by this many n-ths of its own size.
_UNSEEN, _ALWAYS_ENOUGH = 8, 160
_CUT_SHORT = {
    "under way": "Sampling is still under way, so these weights are not final.{}",
    "stopped": "Sampling was stopped before its end, so these weights are not final.{}",
    "out of time": "Time ran out before sampling was done.{} Try a larger max_seconds.",
}


def doubts(fit: Fit, sample: WeightedSample, verdict: Verdict, options: Options) -> Iterator[str]:
    """Each of these keeps an explanation from being settled."""
    budget, rows = options.budget_name, len(sample.weights)
    has_width = sample.baseline is None  # Shapley's kernel has none.
    rule = stopping_rule(options)
    if options.cut_short:
        assumed = " The intervals assume that the model is not random." * (verdict == "unknown")
        yield _CUT_SHORT[options.cut_short].format(assumed)
    if sample.effective < rule.fewest:
        narrow = has_width and sample.effective < rows / 4
        yield (
            f"Too few samples carry weight: they count for about {max(sample.effective, 1):.0f}, "
            "so neither the weights nor their intervals can be trusted. "
            + ("Try a larger kernel_width." if narrow else f"Try a larger {budget}.")
        )
    elif fit.solution is not None and not options.cut_short and is_precise(fit, options):
        needed = round(min(_UNSEEN / rule.precision, _ALWAYS_ENOUGH))
        if max(sample.effective, rows) < needed:
            yield (
                f"The intervals are narrow, but {rows} samples could all have missed an effect "
                f"that is larger than they allow. Try {budget}={needed + CHECK_CALLS} or more."
            )
        elif fit.may_miss_levels(rule.precision):
            yield (
                "The intervals are narrow, but no sample drew some of the data's rare levels or "
                f"missing values, which the model may make much of. Try a larger {budget}."
            )
    if sample.unsampled:
        yield (
            f"No sample drew another value for {sample.unsampled:,} of the features, or none drew "
            f"their extreme values, so their weights and intervals say nothing. Try a larger "
            f"{budget}."
        )
    if not fit.plausible:
        yield (
            "A weight is far larger than any change in the model's output, so the fit has failed "
            f"and neither the weights nor their intervals can be trusted. Try a larger {budget}"
            + (" or kernel_width." if has_width else ".")
        )
    if verdict == "unknown" and sample.exhaustive and not options.cut_short:
        yield (
            "Every variant was tried once, and no call was left to see whether the model is "
            f"random. The weights are exact only if it is not. Try {budget}={rows + CHECK_CALLS}."
        )
    if verdict == "by batch":
        yield (
            "The model's output for an input changes with the batch that it is in, so the "
            "intervals cannot be trusted. Put a network in evaluation mode, or try batch_size=1."
        )


def notes_on_evidence(fit: Fit, repeats: Repeats, neighborhood: Neighborhood) -> Iterator[str]:
    """What the reader should know even of a settled explanation."""
    if repeats.verdict == "random":
        calls = 1 + int((repeats.rows == 0).sum())
        prediction = "a single call's" if calls == 1 else f"the mean of {calls:,} calls"
        yield (
            "The model is random: it gave different outputs for the same input. The weights "
            f"explain its mean output, and the prediction is {prediction}. If it should not be "
            "random, turn off its dropout or sampling."
        )
    yield from notes_on_outliers(fit.led_by_outliers(), neighborhood)


def notes_on_outliers(features: Sequence[int], neighborhood: Neighborhood) -> Iterator[str]:
    """For features whose weights are mostly due to one value in the data."""
    for feature in map(neighborhood.feature, features[:_OUTLIERS_NAMED]):
        value = f" ({feature.outlier})" if feature.outlier else ""
        yield (
            f"One extreme value in the data{value} is behind most of the weight of "
            f"{feature.name}. If it is a slip, or a code for a missing value, mend it in the data."
        )
