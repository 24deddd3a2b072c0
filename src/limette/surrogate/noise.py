"""A random model's mean output at each row, and how well repeated calls have fixed it."""

from dataclasses import dataclass

import numpy as np

from limette.arrays import Floats, Ints
from limette.sampling.design import FIRST_ROUND
from limette.sampling.sample import WeightedSample, balanced

# However little the instance counts in the fit, its own mean output is shown.
_INSTANCE_SHARE = 1 / 32
_MAX_FOR_INSTANCE = 64
# The rest of a budget goes on new rows.
_MAX_SHARE = 0.75


@dataclass(frozen=True, slots=True, eq=False)
class Noise:
    """The error in each row's mean.

    Attributes:
        variances: (n,), of each mean.
        calls: (n,), how many outputs each is the mean of.
    """

    variances: Floats
    calls: Ints

    @property
    def freedom(self) -> int:
        """Of the variance that all rows have in common."""
        return int(self.calls.sum()) - len(self.calls)


def average(values: Floats, rows: Ints, repeated: Floats) -> tuple[Floats, Noise]:
    """Each row's mean, given its first value and more values at some rows."""
    count = len(values)
    calls = 1 + np.bincount(rows, minlength=count)
    means = (values + np.bincount(rows, repeated, count)) / calls
    squares = (values - means) ** 2 + np.bincount(rows, (repeated - means[rows]) ** 2, count)
    # One more call of typical spread, as a few that agree do not show that a row is steady.
    return means, Noise((squares + squares.sum() / len(rows)) / calls**2, calls)


def repeats_due(sample: WeightedSample, calls: int) -> int:
    """How many of a budget's calls should be repeats."""
    due = int(max(min(_certain(sample).sum(), _MAX_SHARE) * calls, _for_instance(calls)))
    if sample.baseline is None or sample.baseline.draws is None:
        return due
    # A baseline's draws never give way, and nor may the rows that were asked about first.
    return min(due, max(calls - len(sample.baseline.draws.weights) - FIRST_ROUND, 0))


def choose_repeats(sample: WeightedSample, earlier: Ints, count: int) -> Ints:
    """The rows to ask about again, so that each row's calls are in proportion to its weight."""
    shares, total = _certain(sample), len(earlier) + count
    due = shares / (shares.sum() or 1) * total
    due[0] = max(due[0], _for_instance(len(shares) + total))
    lacking = np.maximum(due - np.bincount(earlier, minlength=len(due)), 0)
    ends = np.cumsum(lacking)
    return np.asarray(ends.searchsorted((np.arange(count) + 0.5) * (ends[-1] / max(count, 1))))


def _for_instance(calls: int) -> float:
    return min(_INSTANCE_SHARE * calls, _MAX_FOR_INSTANCE)


def _certain(sample: WeightedSample) -> Floats:
    """The weight of each row that no other could stand in for: only repeats lessen its noise."""
    return balanced(sample.weights) * (1 - sample.exclusion)
