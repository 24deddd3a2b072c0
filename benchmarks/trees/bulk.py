"""Exact weights for many rows, beside a loop over `lime` and shap's `TreeExplainer`."""

import contextlib
import io
import math
from dataclasses import dataclass

import numpy as np

from benchmarks.timing import timed

BACKGROUND = 100
# shap gets enough rows that what it pays once a call is at most this share of its time.
FIXED_SHARE = 0.05
_TRIAL_ROWS = 32


@dataclass(frozen=True)
class Pace:
    """A tool's median seconds a row, and the rows on which it was timed."""

    seconds: float
    rows: int


class RefusedError(Exception):
    """A peer cannot explain the model."""


def _read_whole(explanations):
    """Touch every part that is compared, so that none is left to be worked out later."""
    return sum(
        (each.fidelity or 0)
        + sum(item.weight + len(item.description) for item in each.attributions)
        for each in explanations
    )


def with_limette(subject, size):
    """A tool is a function of these two. It gives its rows, and a function that times one turn."""
    options = {"link": subject.link, "progress": False}

    def turn():
        # A new explainer, so that no turn gains from what an earlier one learnt of these rows.
        explainer = subject.explainer(exact=True)
        explainer.explain_many(subject.data[:1], **options)
        return timed(lambda: _read_whole(explainer.explain_many(subject.rows, **options)))[1]

    return size.bulk_rows, turn


def with_lime(subject, size):
    workload = subject.for_lime()
    explainer = workload.lime_explainer(0)

    def loop(rows):
        return [explainer.explain_instance(row, workload.predict) for row in rows]

    loop(workload.data[:1])
    return size.lime_rows, lambda: timed(loop, workload.instances[: size.lime_rows])[1]


def _with_shap(subject, size, background):
    import shap

    trees, transform = subject.for_shap()

    def seconds(count):
        with contextlib.redirect_stderr(io.StringIO()):  # for its progress bar
            rows = subject.rows[:count]
            return timed(lambda: explainer.shap_values(transform(rows), check_additivity=False))[1]

    try:
        data = transform(subject.data[:background]) if background else None
        explainer = shap.TreeExplainer(trees, data)
        seconds(1)
    except Exception as error:  # It raises plain `Exception`s too.
        reason = " ".join(str(error).split()).split(". ")[0]
        raise RefusedError(f"`{type(error).__name__}: {reason}`") from error
    if not background and type(trees).__module__.startswith("catboost"):
        # shap hands this to CatBoost, whose cost a row falls tenfold from 100 rows to 5,000.
        return size.bulk_rows, lambda: seconds(size.bulk_rows)
    one = min(seconds(1), seconds(1))
    each_further = max(seconds(1 + _TRIAL_ROWS) - one, 1e-9) / _TRIAL_ROWS
    wanted = max(size.shap_seconds, one / FIXED_SHARE) / each_further
    count = min(size.bulk_rows, 100 * math.ceil(wanted / 100))
    return count, lambda: seconds(count)


def with_shap(subject, size):
    return _with_shap(subject, size, BACKGROUND)


def with_bare_shap(subject, size):
    return _with_shap(subject, size, None)


TOOLS = {
    "Limette": with_limette,
    "`lime`": with_lime,
    f"shap, {BACKGROUND} rows": with_shap,
    "shap, none": with_bare_shap,
}


def measure(subject, size, tools=TOOLS):
    """Each tool's `Pace`, or the words with which it refused."""
    ready, results = {}, dict.fromkeys(tools)
    for name, tool in tools.items():
        try:
            ready[name] = tool(subject, size)
        except RefusedError as refusal:
            results[name] = str(refusal)
    rounds = [[turn() / rows for rows, turn in ready.values()] for _ in range(size.bulk_rounds)]
    for (name, (rows, _)), seconds in zip(ready.items(), np.median(rounds, axis=0), strict=True):
        results[name] = Pace(float(seconds), rows)
    return results
