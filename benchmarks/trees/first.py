"""The first answer from a new explainer, which pays for reading and checking the model."""

import copy
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.timing import timed
from benchmarks.trees.single import is_exact


@dataclass(frozen=True)
class FirstAnswer:
    """Median seconds at the defaults and with `exact=False`, and the share that was exact."""

    default: float
    sampled: float
    exact: float


def _answer(subject, position, **options):
    # A copy, so that nothing that is remembered of a model can count.
    new = replace(subject, model=copy.deepcopy(subject.model))
    return timed(lambda: new.explainer(**options).explain(new.row(position), progress=False))


def measure(subject, size):
    rounds = []
    for position in range(1 + size.rounds):
        result, default = _answer(subject, position)
        _, sampled = _answer(subject, position, exact=False)
        rounds.append((default, sampled, is_exact(result)))
    default, sampled, exact = np.array(rounds[1:]).T  # The first round pays for imports.
    return FirstAnswer(np.median(default), np.median(sampled), exact.mean())
