"""The options that `what_if` and `rule` check."""

from limette.engine.options import MAX_SAMPLES
from limette.errors import LimetteError, check_count, check_positive

_LEAST_SAMPLES = 32
_MOST_PRECISION = 0.999
_MOST_CONDITIONS = 20


def checked_budget(
    max_samples: object, max_seconds: object, default: int
) -> tuple[int, float | None]:
    """The most calls, and the most seconds if there is a limit."""
    calls = check_count(
        "max_samples", default if max_samples is None else max_samples, _LEAST_SAMPLES
    )
    if calls > MAX_SAMPLES:
        raise LimetteError(f"max_samples may be at most {MAX_SAMPLES:,}, not {calls:,}.")
    return calls, None if max_seconds is None else check_positive("max_seconds", max_seconds)


def checked_rule(
    precision: object, max_conditions: object, calls: int = MAX_SAMPLES
) -> tuple[float, int]:
    """The precision and the length, if so many calls could show that a rule has them."""
    from limette.engine.questions.binomial import samples_to_show

    share = check_positive("precision", precision)
    if not 0.5 <= share <= _MOST_PRECISION:
        raise LimetteError(
            f"precision must be a share from 0.5 to {_MOST_PRECISION}, such as 0.95, not "
            f"{precision!r}. No number of samples could show a precision of 1."
        )
    length = check_count("max_conditions", max_conditions)
    if length > _MOST_CONDITIONS:
        raise LimetteError(f"max_conditions may be at most {_MOST_CONDITIONS}, not {length:,}.")
    if calls < (least := 4 * samples_to_show(share, 0) + 64):
        raise LimetteError(
            f"To find a rule and show a precision of {share:g} takes at least {least:,} inputs, "
            f"and the budget is {calls:,}. Allow more samples, or lower precision."
        )
    return share, length
