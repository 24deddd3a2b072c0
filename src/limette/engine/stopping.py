"""Whether a fit is as precise as was asked, and what to say if sampling ended before it was."""

from collections.abc import Iterator

from limette.engine.options import MAX_SAMPLES, Options
from limette.explanation.result import Explanation
from limette.surrogate.fit import Fit


def is_precise(fit: Fit, options: Options) -> bool:
    """Whether it meets the tolerance."""
    return fit.relative_width() <= options.tolerance


def on_budget(result: Explanation, fit: Fit, rows: int, options: Options) -> Iterator[str]:
    excess = fit.relative_width() / options.tolerance
    # A fixed budget is the user's own choice, and `converged` says what it bought.
    if options.num_samples or excess <= 2:
        return
    # A budget also counts the rows that were not sent, as they were copies of others.
    spent = max(result.model_calls, rows)
    unit = "model calls" if spent == result.model_calls else "samples"
    needed = spent * min(excess, 1e6) ** 2
    rounded = int(float(f"{needed:.2g}"))
    if spent < 0.85 * options.budget:  # Sampling stopped when another fit was settled.
        yield (
            f"These {spent:,} samples were drawn for another target or other options, and leave "
            f"intervals {excess:.1f} times as wide as the tolerance asks. Call explain with this "
            "target and these options, to draw as many as they need."
        )
        return
    cure = f"Try max_samples={rounded}, or" if rounded <= MAX_SAMPLES else "Try"
    yield (
        f"The budget ran out after {spent:,} {unit}, with intervals "
        f"{excess:.1f} times as wide as the tolerance asks. About {rounded:,} "
        f"{unit.removeprefix('model ')} would do. {cure} a larger tolerance."
    )
