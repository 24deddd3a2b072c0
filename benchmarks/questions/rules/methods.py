"""Each method, as a function from a row to a rule."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

PRECISION = 0.95
_INTERVAL = re.compile(r"(?:(\S+) < )?(\S+)(?: > (\S+)| <= (\S+))")


@dataclass(frozen=True)
class Rule:
    """`precision` is the method's own figure, and `found` whether it claims what was asked."""

    covers: Callable
    precision: float
    found: bool


def meets_all(conditions, frame):
    """Which rows meet conditions that are written as anchor-exp prints them."""
    covered = np.ones(len(frame), bool)
    for text in conditions:
        if " = " in text:
            name, value = text.split(" = ")
            covered &= frame[name].to_numpy() == value
        else:
            low, name, above, high = _INTERVAL.fullmatch(text).groups()
            values = frame[name].to_numpy()
            covered &= (float(low or above or "-inf") < values) & (values <= float(high or "inf"))
    return covered


def _limette(model, subject):
    import limette

    explainer = limette.TabularExplainer(model, subject.train)

    def ask(row):
        rule = explainer.rule(row, precision=PRECISION)
        return Rule(rule.covers, rule.precision, rule.found)

    return ask


def _anchor(model, subject):
    from anchor.anchor_tabular import AnchorTabularExplainer

    names, whole = list(subject.train), pd.concat([subject.train, subject.test])
    levels = {name: np.unique(whole[name]) for name in names if name not in subject.numbers}

    def encoded(frame):
        codes = {name: own.searchsorted(frame[name]) for name, own in levels.items()}
        return frame.assign(**codes).to_numpy(float)

    def predict(rows):
        columns = dict(zip(names, rows.T, strict=True))
        columns |= {name: own[columns[name].astype(int)] for name, own in levels.items()}
        return model.predict(pd.DataFrame(columns))

    categories = {names.index(name): list(own) for name, own in levels.items()}
    explainer = AnchorTabularExplainer(["<=50K", ">50K"], names, encoded(subject.train), categories)

    def ask(row):
        anchor = explainer.explain_instance(encoded(row)[0], predict, threshold=PRECISION)
        precision = anchor.precision()
        return Rule(partial(meets_all, anchor.names()), precision, precision >= PRECISION)

    return ask


METHODS = {"Limette": _limette, "anchor-exp": _anchor}
