"""How many calls each round of an adapting budget gets."""

import math

import numpy as np

from limette.engine import randomness
from limette.engine.options import Options
from limette.sampling.design import FIRST_ROUND, Design, DrawsBaseline
from limette.sampling.sample import WeightedSample
from limette.surrogate.control.screening import needs_screening
from limette.surrogate.fit import Fit, is_screened

# Aim a little past the estimated need, as another round costs more than a few spare calls.
_OVERSHOOT = 1.1
_MAX_GROWTH = 4
_CALLS_BY_WEIGHT = 20


def growth(fit: Fit, sample: WeightedSample, calls: int, options: Options) -> float:
    """By how much the sample should grow: 1 where it is enough."""
    # What has not moved yet may still do so, and few samples misjudge their spread.
    if fit.solution is None or sample.unsampled or sample.effective < FIRST_ROUND / 8:
        return _MAX_GROWTH
    # A perfect fit has no residuals to show what it has missed, so look further once.
    if not sample.exhaustive and calls < _thorough(options) and fit.is_exact():
        return _MAX_GROWTH
    excess = fit.relative_width() / options.tolerance
    if excess <= 1:
        return 2 if fit.may_miss_levels(options.tolerance) else 1
    return _MAX_GROWTH if is_screened(sample) else min(_OVERSHOOT * excess * excess, _MAX_GROWTH)


def planned(design: Design, options: Options) -> Design:
    """The design as a run with these options samples it."""
    return design.within(options.budget) if isinstance(design, DrawsBaseline) else design


def baseline_calls(design: Design) -> int:
    """How many calls of each sample of a `planned` design go on its baseline."""
    return design.baseline_calls if isinstance(design, DrawsBaseline) else 0


def guided_first_round(design: Design, options: Options) -> int:
    """Its calls where the model is known to be steady, and so is each rare value's own effect."""
    wanted = max(3 * FIRST_ROUND, 2 * design.features) + baseline_calls(design)
    return options.num_samples or round_up(wanted, options.budget)


def calls_to_trust_guide(fit: Fit) -> float:
    """A guide leaves such small residuals that nothing shows if a rare leaf was never met.

    What n calls all missed may move a probability's weight by several n-ths. So the smaller the
    weights are, the more calls it takes for that to be only a part of them.
    """
    largest = float(np.abs(fit.weights).max(initial=0))
    return _CALLS_BY_WEIGHT / largest if largest else math.inf


def first_round(design: Design, options: Options) -> tuple[int, int]:
    """Its calls, and how many of those go on the check for a random model."""
    room = options.budget - (design.distinct_inputs or options.budget + 1)
    # Every mask is tried if that leaves calls for the check, or a fixed budget asks for it.
    if room >= (0 if options.num_samples else 2):
        checks = randomness.check_calls(room)
        return options.budget - room + checks, checks
    # No interval allows for a level that was never drawn, so start with enough to meet each.
    to_meet_levels = min(8 / design.rarest_share, 200 / options.tolerance, 4096)
    # Drawn values have ends that a model may make much of, and fewer rows would not show it.
    to_meet_ends = 0 if design.distinct_inputs else _thorough(options)
    wanted = max(FIRST_ROUND, 2 * design.features, to_meet_levels, to_meet_ends)
    calls = options.num_samples or round_up(wanted + baseline_calls(design), options.budget)
    checks = randomness.check_calls((calls + 2) // 16)
    # The check is not worth the last few rows that a fit of every feature needs.
    rows = calls - baseline_calls(design)
    tips = needs_screening(design.features, rows - checks) > needs_screening(design.features, rows)
    return calls, 0 if tips and options.num_samples else checks


def most_calls(design: Design, options: Options) -> int:
    """The budget, or the number of inputs that exist if that is smaller."""
    return min(options.budget, design.distinct_inputs or options.budget)


def _thorough(options: Options) -> float:
    """The calls that it takes to believe that nothing rare was missed."""
    return min(100 / options.tolerance, 4 * FIRST_ROUND)


def round_up(calls: float, budget: int) -> int:
    """The next size of 512, 768, 1024, 1536 and so on: few, so that instances can share rounds."""
    power = 1 << math.floor(math.log2(calls))
    size = next(size for size in (power, power * 3 // 2, 2 * power) if size >= calls)
    return budget if size > 0.85 * budget else size
