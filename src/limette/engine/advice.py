"""Warnings in plain words. Each names what was seen to help, or says that its cure is a guess."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from limette.arrays import Floats
from limette.engine.faults import LEAST_GAIN, POOR_FIDELITY, Changes, Faults, Outcome, Trial, Trials
from limette.engine.options import Options
from limette.explanation.result import Explanation
from limette.neighborhoods.base import Neighborhood
from limette.sampling.design import FEW_SAMPLES
from limette.sampling.sample import WeightedSample
from limette.surrogate.control.screening import MAX_FITTED
from limette.surrogate.fit import Fit, is_screened

# A probability this close to 0 or 1 has begun to level off.
_NEAR_THE_EDGE = 0.25
# `link="logit"` keeps probabilities this far from 0 and 1.
LOGIT_MARGIN = 1e-6
NEAR_CERTAIN = f"Near this row the model's probabilities come within {LOGIT_MARGIN:g} of 0 or 1"
SAMPLED_FOR_CLIPPING = (
    f'{NEAR_CERTAIN}, where link="logit" clips them, so the weights were sampled. For exact '
    'weights of the true log-odds, try link="auto" in a new explanation.'
)
_NO_WEIGHT = "No weight differs from zero, so no single feature is shown to matter."
_FEW_CLIPPED = 0.01
# With fewer samples a feature than this, the weights' own noise costs fidelity.
_SAMPLES_A_FEATURE = 10


def clipped_share(probabilities: Floats) -> float:
    """Of those that `link="logit"` would clip."""
    return float(np.mean(np.minimum(probabilities, 1 - probabilities) < LOGIT_MARGIN))


def on_clipping(
    result: Explanation, probabilities: Floats, unclipped: Callable[[], Outcome | None]
) -> Iterator[str]:
    """For log-odds. `unclipped` fits the probabilities themselves."""
    if (clipped := clipped_share(probabilities)) <= _FEW_CLIPPED:
        return
    cure, other = "If the model can give its log-odds, explain those.", unclipped()
    if other is not None:
        follows = f"{_percent(other.fidelity)} of the model's variation"
        if other.fidelity > (result.fidelity or 0) - LEAST_GAIN:
            cure = f'Try link="identity", which needs no bound and follows {follows}.'
        else:
            cure = f"Probabilities fit worse, following {follows}. {cure}"
    yield (
        f"{clipped:.0%} of the model's probabilities were within {LOGIT_MARGIN:g} of 0 or 1 and "
        f"were clipped, so the weights depend on that bound. {cure}"
    )


def on_constant(
    sample: WeightedSample, outputs: Floats, options: Options, neighborhood: Neighborhood
) -> Iterator[str]:
    """For a fit that found nothing to follow. `outputs` are the target's, at each row."""
    seen = outputs[sample.weights > 0]
    if options.logits and clipped_share(seen) == 1 and np.ptp(seen):
        yield "The model's output changed only beyond that bound, so every weight is zero."
    elif sample.weights[0] or math.isclose(outputs[0], outputs[1]):
        yield never_changed(neighborhood, None if sample.exhaustive else len(outputs))
    else:
        guesses = neighborhood.poor_fit_cures or [f"a larger {options.budget_name}"]
        yield (
            f"Every sample gave {outputs[1]:.3g} where the instance gives {outputs[0]:.3g}, so "
            f"every weight is zero and the difference is unexplained. {_as_guess(guesses)}"
        )


def never_changed(neighborhood: Neighborhood, samples: int | None = None) -> str:
    """`samples` is None where nothing can have been missed."""
    seen = "" if samples is None else f" in {samples:,} samples"
    return (
        f"The model's output never changed{seen}, so every weight is zero. "
        f"{neighborhood.constant_output_cure}"
    )


def on_screening(sample: WeightedSample, options: Options) -> Iterator[str]:
    """For more features than can be fitted together."""
    if not is_screened(sample):
        return
    features, rows = sample.law.features, len(sample.weights)
    limit, cure = f"{rows:,} samples can resolve", f", or a larger {options.budget_name}"
    if features > MAX_FITTED:  # No budget is large enough.
        limit, cure = f"the {MAX_FITTED:,} that can be fitted together", ""
    yield (
        f"{features:,} features are more than {limit}, so they were screened first, and weak ones "
        f"may be missed or overstated. Try fewer, larger features{cure}."
    )


def guesses(
    faults: Faults,
    options: Options,
    neighborhood: Neighborhood,
    sampled: tuple[WeightedSample, Fit] | None = None,
) -> list[str]:
    """What could matter but takes other samples to judge, likeliest first."""
    found, is_noisy = list(neighborhood.poor_fit_cures), False
    if sampled is not None and sampled[1].widths.any():
        own, sample = faults.own, sampled[0]
        is_noisy = (
            not own.has_weights
            or sample.effective < max(_SAMPLES_A_FEATURE * sample.law.features, FEW_SAMPLES)
            or (faults.is_poor and own.fidelity + own.fidelity_stderr > POOR_FIDELITY + LEAST_GAIN)
        )
    if is_noisy:
        return [f"a larger {options.budget_name}", *found]
    if options.is_shapley:  # It has neither pairs nor a width.
        return [*found, "interactions=3 with the default kernel"]
    # No kernel narrows a bin or shortens a shift, and those neighborhoods have their own cure.
    return found or ["a smaller kernel_width"]


def on_faults(faults: Faults, trials: Trials, untested: Sequence[str]) -> Iterator[str]:
    """Each fault, with the trial that cures it, or else with what is `untested`."""
    own = faults.own

    def cure(helps: Callable[[Outcome], bool], effect: Callable[[Outcome, str], str]) -> str:
        helpful = [trial for trial in trials.done if helps(trial.outcome)]
        if not helpful:
            return _no_gain(trials.considered) + _as_guess(untested)
        best = max(helpful, key=_worth)
        about = "about " if best.rough else ""
        return f"Try {_spelled(best.changes)}, which {effect(best.outcome, about)}."

    if not own.has_weights:
        found = cure(
            lambda other: other.has_weights and faults.fits_better(other),
            lambda other, about: (
                f"finds a weight, and follows {about}{_percent(other.fidelity)} of the model's "
                "variation"
            ),
        )
        yield f"{_NO_WEIGHT} {found}"
        return
    if faults.is_poor:
        found = cure(
            faults.fits_better,
            lambda other, about: f"raises that to {about}{_percent(other.fidelity)}",
        )
        yield (
            f"The surrogate fits poorly: it follows {_percent(own.fidelity)} of the model's "
            f"variation around this instance, so the weights tell only part of the story. {found}"
        )
    if faults.opposed:
        found = cure(
            faults.agrees, lambda other, about: f"gives {about}{other.local_prediction:.2f}"
        )
        yield (
            "The surrogate lands on the other side of the decision: it gives "
            f"{own.local_prediction:.2f} where the model gives {faults.prediction:.2f}. {found}"
        )
    if faults.overshoots:
        yield _on_overshoot(faults, suits_logit={"link": "logit"} in trials.considered)


def _on_overshoot(faults: Faults, *, suits_logit: bool) -> str:
    """Both cures hold by construction, so neither needs a trial."""
    cure = 'link="logit", which stays between 0 and 1'
    if not suits_logit:  # Probabilities at 0 or 1 have no log-odds, and a forest gives many.
        cure += " but suits only a model that seldom gives 0 or 1"
        if faults.allows_shapley:
            cure = f'kernel="shapley", whose weights add up to the prediction, or {cure}'
    surrogate = faults.own.local_prediction
    edge, cause = int(surrogate > 1), ","
    if abs(faults.prediction - edge) < _NEAR_THE_EDGE:  # Further off, a poor fit is likelier.
        cause = f": it levels off near {edge} and a sum does not,"
    return (
        f"The surrogate gives {surrogate:.2f}, which is outside the range of a probability. The "
        f"model gives {faults.prediction:.2f}{cause} so the weights overstate what these features "
        f"do together. Try {cure}."
    )


def _worth(trial: Trial) -> float:
    """Each further change must earn its place."""
    return trial.outcome.fidelity - LEAST_GAIN * len(trial.changes)


def _spelled(changes: Changes) -> str:
    return " with ".join(f"{name}={value!r}".replace("'", '"') for name, value in changes.items())


def _no_gain(considered: Sequence[Changes]) -> str:
    """In words, so that no reader takes them for options to try."""
    words = {"link": "the other link", "interactions": "adding pairs", "selection": "more features"}
    names = [words[name] for changes in considered for name in changes]
    return f"No clear gain was found from {' or from '.join(names)}. " if names else ""


def _as_guess(cures: Sequence[str]) -> str:
    return f"Try {' or '.join(cures[:2])}, which may help but is untested."


def _percent(fidelity: float) -> str:
    return f"{max(math.floor(100 * fidelity), 0)}%"
