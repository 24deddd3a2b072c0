"""Changes that get a refused row of Adult accepted, beside dice-ml and brute force."""

import pandas as pd

from benchmarks.questions.subjects import Meter, fitted, one_by_one
from benchmarks.questions.what_if.judge import Judge
from benchmarks.questions.what_if.limits import SETTINGS
from benchmarks.questions.what_if.methods import METHODS, attempt
from benchmarks.questions.what_if.report import section


def _trials(subject, methods, quick):
    """A record for each setting, row and method. The methods take turns on a row."""
    judge, meter = Judge(subject.model, subject.train), Meter(subject.model)
    askers = {name: METHODS[name](meter, subject) for name in methods}
    refused = one_by_one(subject.test[subject.model.predict(subject.test) == 0].head(101))
    spare = refused.pop()
    for ask in askers.values():  # What a method prepares once is not timed.
        attempt(ask, spare, SETTINGS[0].limits(spare, subject.train))
    for setting in SETTINGS:
        for number, row in enumerate(refused[: 2 if quick else setting.rows]):
            limits = setting.limits(row, subject.train)
            singles = judge.single_changes(row, limits)
            case = {"case": f"{subject.name}, {setting.name}", "row": number}
            case["one call"] = meter.measure(meter.predict_proba, row)[1]["seconds"]
            for name, ask in askers.items():
                (results, ending), cost = meter.measure(attempt, ask, row, limits)
                verdict = judge.answer(row, limits, results, singles)
                yield case | {"method": name, "ending": ending} | cost | verdict


def run(quick=False, methods=tuple(METHODS)):
    """The results as a section of Markdown."""
    trials = [trial for subject in fitted(quick) for trial in _trials(subject, methods, quick)]
    return section(pd.DataFrame(trials))
