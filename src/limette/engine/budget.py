"""How many calls each round of an adapting budget gets."""

import math

import numpy as np

from limette.engine import randomness
from limette.engine.options import Options
from limette.engine.stopping import stopping_rule
from limette.sampling.design import CHECK_CALLS, FIRST_ROUND, Budgeted, Design, DrawsBaseline
from limette.sampling.sample import WeightedSample
from limette.surrogate.control.screening import needs_screening
from limette.surrogate.fit import Fit, is_screened

# Aim a little past the estimated need, as another round costs more than a few spare calls.
_OVERSHOOT = 1.1
_CALLS_BY_WEIGHT = 20
# Fewer samples than this misjudge their own spread.
_ENOUGH_SAMPLES = 64


def growth(fit: Fit, sample: WeightedSample, calls: int, options: Options) -> float:
    """By how much the sample should grow: 1 where it is enough."""
    rule = stopping_rule(options)
    too_few = sample.effective < min(_ENOUGH_SAMPLES, rule.first_round)
    # What has not moved yet may still do so.
    if fit.solution is None and rule.slight and calls >= rule.thorough:
        return 1
    if fit.solution is None or sample.unsampled or too_few:
        return rule.most_growth
    # A perfect fit has no residuals to show what it has missed, so look further once.
    if not sample.exhaustive and calls < rule.thorough and fit.is_exact():
        return rule.most_growth
    excess = rule.excess(fit)
    if excess <= 1:
        return 2 if fit.may_miss_levels(rule.precision) else 1
    wanted = math.inf if is_screened(sample) else _OVERSHOOT * excess * excess
    return min(wanted, rule.most_growth)


def expected_calls(
    fit: Fit, sample: WeightedSample, asked: int, design: Design, options: Options
) -> int:
    """A forecast of a run's calls, from a fit to some of the `asked` of its current round."""
    needed = len(sample.weights) * min(stopping_rule(options).excess(fit), 1e3) ** 2
    if options.num_samples or needed <= asked:
        return asked
    return max(asked, min(round_up(needed, options.budget), most_calls(design, options)))


def planned(design: Design, options: Options, most: float = math.inf) -> Design:
    """The design as a run with these options samples it, if it has at `most` so many calls."""
    calls = int(min(options.budget, stopping_rule(options).planned_for, most))
    return design.within(calls) if isinstance(design, Budgeted) else design


def baseline_calls(design: Design) -> int:
    """How many calls of each sample of a `planned` design go on its baseline."""
    return design.baseline_calls if isinstance(design, DrawsBaseline) else 0


def guided_first_round(design: Design, options: Options) -> int:
    """Its calls where the model is known to be steady, and so is each rare value's own effect."""
    wanted = max(3 * FIRST_ROUND, 2 * design.features) + baseline_calls(design)
    return options.fixed_budget or round_up(wanted, options.budget)


def calls_to_trust_guide(fit: Fit) -> float:
    """A guide leaves such small residuals that nothing shows if a rare leaf was never met.

    What n calls all missed may move a probability's weight by several n-ths. So the smaller the
    weights are, the more calls it takes for that to be only a part of them.
    """
    largest = float(np.abs(fit.weights).max(initial=0))
    return _CALLS_BY_WEIGHT / largest if largest else math.inf


def first_round(design: Design, options: Options, *, is_steady: bool = False) -> tuple[int, int]:
    """Its calls, and how many of those go on the check for a random model, if it may be one."""
    size = options.fixed_budget or round_up(_first_size(design, options), options.budget)
    if is_steady:
        return min(size, most_calls(design, options)), 0
    room = options.budget - (design.distinct_inputs or options.budget + 1)
    # Every mask is tried if that costs no more and leaves calls for the check. A fixed budget
    # need leave none.
    if options.budget - room <= size and room >= (0 if options.num_samples else 2):
        checks = randomness.check_calls(room)
        return options.budget - room + checks, checks
    calls = _with_repeats(design, size, CHECK_CALLS, options)
    checks = randomness.check_calls(max((calls + 2) // 16, calls - size))
    # The check is not worth the last few rows that a fit of every feature needs.
    rows = calls - baseline_calls(design)
    tips = needs_screening(design.features, rows - checks) > needs_screening(design.features, rows)
    return calls, 0 if tips and options.num_samples else checks


def _first_size(design: Design, options: Options) -> float:
    rule = stopping_rule(options)
    wanted = [rule.first_round, 0 if design.distinct_inputs else rule.first_for_values]
    if rule.first_round >= FIRST_ROUND:  # Fewer are to find the leaders, which screening can.
        # No interval allows for a level that was never drawn, so start with enough to meet each.
        wanted += [2 * design.features, min(8 / design.rarest_share, 200 / rule.precision, 4096)]
    return max(wanted) + baseline_calls(design)


def next_round(design: Design, size: float, repeats: int, options: Options) -> int:
    """The calls of a steady model's round of at least that `size_of`, with its repeats."""
    return _with_repeats(design, round_up(size, options.budget), repeats, options)


def size_of(design: Design, calls: int, repeats: int) -> int:
    """A round's calls, less the repeats that came on top."""
    return calls if design.distinct_inputs is None else calls - repeats


def _with_repeats(design: Design, size: int, repeats: int, options: Options) -> int:
    """Where masks can run out, repeats come on top, or all masks would cost more than a sample."""
    if design.distinct_inputs is None:
        return size
    return min(min(size, design.distinct_inputs) + repeats, options.budget)


def most_calls(design: Design, options: Options) -> int:
    """The budget, or the number of inputs that exist if that is smaller."""
    return min(options.budget, design.distinct_inputs or options.budget)


def round_up(calls: float, budget: int) -> int:
    """The next size of 512, 768, 1024, 1536 and so on: few, so that instances can share rounds."""
    power = 1 << math.floor(math.log2(calls))
    size = next(size for size in (power, power * 3 // 2, 2 * power) if size >= calls)
    return budget if size > 0.85 * budget else size
