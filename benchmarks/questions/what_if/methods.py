"""Each method, as a function from a row and its limits to changed rows."""

import contextlib
import io
import signal
import warnings
from functools import partial

from benchmarks.questions.subjects import one_by_one
from benchmarks.questions.what_if.judge import TARGET

COUNT = 3
SECONDS = 5


class _OutOfTime(BaseException):
    """No `Exception`, so that a method cannot swallow it."""


class GaveUpError(Exception):
    """A peer raised an error. One of Limette's stops the study instead."""


def attempt(ask, row, limits, seconds=SECONDS):
    """A method's results, and how it ended: "answered", "raised" or "timed out"."""

    def stop(*_):
        raise _OutOfTime

    before = signal.signal(signal.SIGPROF, stop)
    try:
        try:
            signal.setitimer(signal.ITIMER_PROF, seconds)
            return ask(row.copy(), limits), "answered"
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except _OutOfTime:
        return [], "timed out"
    except GaveUpError:
        return [], "raised"
    finally:
        signal.signal(signal.SIGPROF, before)


def _limette(model, subject):
    import limette

    explainer = limette.TabularExplainer(model, subject.train)

    def ask(row, limits):
        found = explainer.what_if(
            row, target=TARGET, count=COUNT, change=list(limits), ranges=limits
        )
        return [result.instance for result in found]

    return ask


@contextlib.contextmanager
def _hushed():
    with (
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        yield


def _dice(method, model, subject):
    import dice_ml

    data = dice_ml.Data(
        dataframe=subject.train.assign(income=subject.labels),
        continuous_features=subject.numbers,
        outcome_name="income",
    )
    explainer = dice_ml.Dice(data, dice_ml.Model(model=model, backend="sklearn"), method=method)

    def ask(row, limits):
        try:
            with _hushed():
                (found,) = explainer.generate_counterfactuals(
                    row,
                    total_CFs=COUNT,
                    desired_class=TARGET,
                    features_to_vary=list(limits),
                    permitted_range={name: list(limit) for name, limit in limits.items()},
                ).cf_examples_list
        except Exception as error:  # This is also how it says that it found nothing.
            raise GaveUpError from error
        # It shows the sparse ones by default.
        return one_by_one(found.final_cfs_df_sparse[list(row)])

    return ask


METHODS = {
    "Limette": _limette,
    "dice-random": partial(_dice, "random"),
    "dice-genetic": partial(_dice, "genetic"),
}
