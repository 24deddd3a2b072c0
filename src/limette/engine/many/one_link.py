"""`link="auto"` for many instances: one choice for all, so that their weights can be added up."""

from typing import Any

from limette.engine.many.backlog import Finished, Result
from limette.engine.many.driver import Driver
from limette.engine.many.job import Job
from limette.explanation.result import Explanation

_VOTERS = 5


def vote(job: Job, instances: Any) -> Finished:
    """Explain a few instances from all over the input, and keep those that chose as most did.

    An instance's error is dropped, as it will come again in its turn.
    """
    driver, count = Driver(job), len(instances)
    found = [
        (position, result)
        for position in sorted({voter * count // _VOTERS for voter in range(_VOTERS) if count})
        for _, result in driver.explain(instances[position : position + 1], position)
        if isinstance(result, Explanation)
    ]
    logits = 2 * sum(is_in_logits(result) for _, result in found) > len(found)
    kept: list[Result] = [pair for pair in found if is_in_logits(pair[1]) == logits]
    return Finished(kept, driver.sent)


def is_in_logits(explanation: Explanation) -> bool:
    """Whether that is what it chose."""
    return explanation.unit == "log-odds"
