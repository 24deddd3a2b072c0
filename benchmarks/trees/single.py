"""`explain` at every default, beside `lime` and beside `exact=False`."""

from dataclasses import dataclass

import numpy as np

from benchmarks.lime_error import relative_error
from benchmarks.timing import timed

_LONG_RUN_SEED = 1_000_000


@dataclass(frozen=True)
class Times:
    """Median seconds a row."""

    lime: float
    default: float
    sampled: float


@dataclass(frozen=True)
class Quality:
    """Mean model calls, the RMS relative error, and the share of results that were exact."""

    calls: float
    error: float
    exact: float


def is_exact(explanation):
    return all(item.stderr == 0 and item.low == item.high for item in explanation.attributions)


def times(subject, size):
    workload = subject.for_lime()
    theirs = workload.lime_explainer(0)
    default, sampled = subject.explainer(), subject.explainer(exact=False)
    tools = (
        lambda position: theirs.explain_instance(workload.instances[position], workload.predict),
        lambda position: default.explain(subject.row(position), progress=False),
        lambda position: sampled.explain(subject.row(position), progress=False),
    )
    # No row is explained twice. The first is not timed: first answers have a table of their own.
    rows = range(1 + size.rounds * size.rows_a_round)
    seconds = np.array([[timed(tool, position)[1] for tool in tools] for position in rows])[1:]
    return Times(*np.median(seconds.reshape(size.rounds, -1, len(tools)).mean(axis=1), axis=0))


def _true_weights(explainer, row, size):
    options = {"num_features": None, "progress": False}
    result = explainer.explain(row, **options)
    if not is_exact(result):
        result = explainer.explain(row, num_samples=size.long_run, seed=_LONG_RUN_SEED, **options)
    return {item.features: item.weight for item in result.attributions}


def _quality(explainer, rows, truths, seeds):
    runs = []
    for position, (row, truth) in enumerate(zip(rows, truths, strict=True)):
        # Rows of a table share their draws for one seed, so each gets its own.
        for seed in range(position * seeds, (position + 1) * seeds):
            result = explainer.explain(row, seed=seed, progress=False)
            pairs = np.array([(item.weight, truth[item.features]) for item in result.attributions])
            runs.append((result.model_calls, relative_error(*pairs.T) ** 2, is_exact(result)))
    calls, square, exact = np.mean(runs, axis=0)
    return Quality(calls, np.sqrt(square), exact)


def qualities(subject, size):
    """The `Quality` at the defaults, and with `exact=False`."""
    explainers = subject.explainer(), subject.explainer(exact=False)
    rows = [subject.row(position) for position in range(size.judged_rows)]
    truths = [_true_weights(explainers[0], row, size) for row in rows]
    return [_quality(explainer, rows, truths, size.seeds) for explainer in explainers]
