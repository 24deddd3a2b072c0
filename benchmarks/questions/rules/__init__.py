"""Rules that hold a prediction on Adult, beside anchor-exp."""

import pandas as pd

from benchmarks.questions.rules.judge import verdict
from benchmarks.questions.rules.methods import METHODS
from benchmarks.questions.rules.report import section
from benchmarks.questions.subjects import Meter, fitted, one_by_one

ROWS = 100


def _trials(subject, methods, count):
    """A record for each row and method. The methods take turns on a row."""
    meter = Meter(subject.model)
    askers = {name: METHODS[name](meter, subject) for name in methods}
    *rows, spare = one_by_one(subject.test.head(count + 1))
    held_out = subject.test.iloc[count + 1 :]
    for ask in askers.values():  # What a method prepares once is not timed.
        ask(spare)
    for number, row in enumerate(rows):
        case = {"model": subject.name, "row": number, "class": subject.model.predict(row)[0]}
        for name, ask in askers.items():
            rule, cost = meter.measure(ask, row)
            said = {"method": name, "found": rule.found, "stated": rule.precision}
            yield case | said | cost | verdict(subject.model, held_out, row, rule.covers)


def run(quick=False, methods=tuple(METHODS)):
    """The results as a section of Markdown."""
    count = 2 if quick else ROWS
    trials = [trial for subject in fitted(quick) for trial in _trials(subject, methods, count)]
    return section(pd.DataFrame(trials))
