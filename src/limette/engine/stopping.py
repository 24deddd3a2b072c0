"""Whether a fit is as precise as was asked, and what to say if sampling ended before it was."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from limette.engine.options import MAX_SAMPLES, Options
from limette.explanation.result import Explanation
from limette.sampling.design import FEW_SAMPLES, FIRST_ROUND
from limette.surrogate.fit import Fit
from limette.surrogate.ranking import expected_loss

# The share of the leading weight that `tolerance="ranking"` expects to leave unshown.
_LOSS = 0.05


@dataclass(frozen=True, slots=True, kw_only=True)
class StoppingRule:
    """What a tolerance asks of a run.

    Attributes:
        excess: How many times too large a fit's errors are. Sampling may stop at 1 or less.
        precision: The share of the largest weight that an effect may have, and still be missed.
        first_round: The fewest samples to start with.
        thorough: The calls that it takes to believe that nothing rare was missed.
        first_for_values: The fewest to start with where values are drawn. They have ends that a
            model may make much of, and fewer rows would not show it.
        most_growth: From one round to the next.
        planned_for: The most calls that a design should make its choices for.
        fewest: So many effective samples are the least that can settle anything.
        slight: Weights below this do not matter, and most are expected to be such. 0 where any may.
        widening: Of the intervals, where those that lead often do so by their errors.
        sparing_repeats: If set, answers of few kinds pass as steady once there are so many, and are
            repeated only when every mask has been tried.
    """

    excess: Callable[[Fit], float]
    precision: float
    first_round: int
    thorough: float
    first_for_values: float
    most_growth: float
    planned_for: int
    fewest: int = FEW_SAMPLES
    slight: float = 0.0
    widening: float = 1.0
    sparing_repeats: int | None = None


_RANKING = StoppingRule(
    excess=lambda fit: (expected_loss(fit) / _LOSS) ** 0.5,
    precision=0.25,
    first_round=32,
    thorough=64,
    first_for_values=64,
    most_growth=1.3,
    planned_for=1024,
)


def stopping_rule(options: Options) -> StoppingRule:
    """That of their tolerance."""
    if (tolerance := options.tolerance) == "ranking":
        return options.ranking_rule(options) if options.ranking_rule else _RANKING
    thorough = min(100 / tolerance, 4 * FIRST_ROUND)
    return StoppingRule(
        excess=lambda fit: fit.relative_width() / tolerance,
        precision=tolerance,
        first_round=FIRST_ROUND,
        thorough=thorough,
        first_for_values=thorough,
        most_growth=4,
        planned_for=MAX_SAMPLES,
    )


def is_precise(fit: Fit, options: Options) -> bool:
    """Whether it meets the tolerance."""
    return stopping_rule(options).excess(fit) <= 1


def on_budget(result: Explanation, fit: Fit, rows: int, options: Options) -> Iterator[str]:
    """Where an adapting budget ended far short of the tolerance."""
    # A fixed budget is the user's own choice, and `converged` says what it bought.
    if options.num_samples or options.cut_short:
        return
    excess = stopping_rule(options).excess(fit)
    if excess <= (1 if options.tolerance == "ranking" else 2):
        return
    # A budget also counts the rows that were not sent, as they were copies of others.
    spent = max(result.model_calls, rows)
    unit = "model calls" if spent == result.model_calls else "samples"
    ran_out = f"The budget ran out after {spent:,} {unit}"
    fault = f"intervals {excess:.1f} times as wide as the tolerance asks"
    if options.tolerance == "ranking":
        fault = "some doubt over which features lead"
    if spent < 0.85 * options.budget:  # Sampling stopped when another fit was settled.
        yield (
            f"These {spent:,} samples were drawn for another target or other options, and leave "
            f"{fault}. Call explain with this target and these options, to draw as many as they "
            "need."
        )
        return
    if options.tolerance == "ranking":
        yield f"{ran_out}, with {fault}. Try a larger max_samples."
        return
    rounded = int(float(f"{spent * min(excess, 1e6) ** 2:.2g}"))
    cure = f"Try max_samples={rounded}, or" if rounded <= MAX_SAMPLES else "Try"
    yield (
        f"{ran_out}, with {fault}. About {rounded:,} {unit.removeprefix('model ')} would do. "
        f"{cure} a larger tolerance."
    )
