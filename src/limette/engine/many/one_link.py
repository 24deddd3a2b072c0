"""`link="auto"` for many instances: one choice for all, so that their weights can be added up."""

from typing import Any

from limette.engine.many.backlog import Finished, Result
from limette.engine.many.driver import Driver
from limette.engine.many.job import Job
from limette.explanation.result import Explanation

_VOTERS = 5


def vote(job: Job, instances: Any) -> tuple[bool, Finished]:
    """Whether most of a few instances, from all over the input, choose log-odds.

    With that come the explanations that chose so. An error is dropped, as it will come again.
    """
    driver, count, found = Driver(job), len(instances), []
    for position in sorted({voter * count // _VOTERS for voter in range(_VOTERS) if count}):
        [(_, result)] = driver.explain(instances[position : position + 1], position)
        if isinstance(result, Explanation):
            if result.exact:  # The model alone decides, and its rows are best done together.
                return is_in_logits(result), Finished([], driver.sent)
            found.append((position, result))
    logits = 2 * sum(is_in_logits(result) for _, result in found) > len(found)
    kept: list[Result] = [pair for pair in found if is_in_logits(pair[1]) == logits]
    return logits, Finished(kept, driver.sent)


def is_in_logits(explanation: Explanation) -> bool:
    """Whether that is what it chose."""
    return explanation.unit == "log-odds"
