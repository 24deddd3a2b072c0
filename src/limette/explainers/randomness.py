"""Find out whether a model is random, by asking it again about a few inputs."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from limette.surrogate.coding import sum_columns, sum_rows
from limette.surrogate.draws import Floats, Ints
from limette.surrogate.sample import CHECK_CALLS, Sample

# "by batch": an input's output depends on its batch, or on one random draw a batch.
Verdict: TypeAlias = Literal["steady", "random", "by batch", "unknown"]
NOISY = ("random", "by batch")

# A sum that fits this many more masks than it has weights leaves no room for noise.
_SPARE_MASKS = 24
# What single precision may round by: as shares of an output's size, and of the outputs' spread.
_OF_SIZE, _OF_SPREAD = 2e-6, 1e-4
_OF_DOUBLE = 1e-12
# Half precision rounds by less than this share of an output's size, whatever the batch.
_HALF_PRECISION = 0.05


@dataclass(frozen=True, slots=True, eq=False)
class Repeats:
    """The calls that asked about a row of the sample again.

    Attributes:
        rows: The row of each.
        outputs: The model's, at each.
        verdict: What the first few showed.
    """

    rows: Ints
    outputs: Floats
    verdict: Verdict


NO_REPEATS = Repeats(np.zeros(0, np.intp), np.zeros((0, 0)), "steady")


def check_calls(room: int) -> int:
    """How many of the calls that can be spared go on the check. Each input is sent twice."""
    return min(CHECK_CALLS, room // 2 * 2)


def is_plain_sum(sample: Sample, outputs: Floats) -> bool:
    """Whether every mask was tried, and one sum gives them all: as good as many repeats."""
    if sample.training is not None or len(outputs) - sample.law.features - 1 < _SPARE_MASKS:
        return False
    alone = 1 << np.arange(sample.law.features)  # The masks count up in binary.
    misses = outputs - outputs[0] - sum_columns(sample.off, outputs[alone] - outputs[0])
    return bool((np.abs(misses) <= _OF_DOUBLE * np.abs(outputs).max(axis=0)).all())


def rows_to_check(sample: Sample, values: Floats, calls: int) -> Ints:
    """Each twice, in order. `values` are the target's at the sample's first rows.

    An output that noise has moved tends to lie far from a linear fit, and then seldom recurs.
    """
    if sample.series[0].shared:  # By the outputs alone, so that all instances pick the same.
        order = 1 + np.argsort(values[1:], kind="stable")
        suspects = np.column_stack([order, order[::-1]]).ravel()
    else:
        off, law = sample.off[: len(values)], sample.law
        weights = sample.weights[: len(values)]
        weights = weights / (weights.sum() or 1)
        centred = values - weights @ values
        slopes = law.covariance.solve(sum_rows(off, weights * centred))
        misses = np.abs(centred - sum_columns(off, slopes) + slopes @ law.mean)
        misses[0] = np.inf
        suspects = np.argsort(-misses, kind="stable")
    return np.sort(np.resize(suspects, calls // 2)).repeat(2)


def judge(outputs: Floats, rows: Ints, again: Floats, *, probabilities: bool) -> Verdict:
    """Compare the first outputs with those at `rows_to_check`.

    Rounding differs between batches, but hardly between two copies of an input in one batch.
    """
    if not len(rows):
        return "unknown"
    first, (second, third) = outputs[rows[::2]], (again[::2], again[1::2])
    if (first == second).all() and (second == third).all():
        return "steady"
    centre = outputs.mean(axis=0)
    spread = np.abs(outputs - centre).mean(axis=0)
    size = np.ones(first.shape) if probabilities else np.abs(first)
    with np.errstate(over="ignore"):
        single = probabilities or bool((again.astype(np.float32) == again).all())
    rounding = (_OF_SIZE if single else _OF_DOUBLE) * size
    rounding += _OF_SPREAD * (spread + np.abs(first - centre))
    # One pair may have been cut in two by the end of a batch.
    apart = (np.abs(second - third) > rounding).any(axis=1)
    moves = np.maximum(np.abs(second - first), np.abs(third - first))
    far = (moves > _HALF_PRECISION * np.maximum(size, np.abs(outputs).mean(axis=0))).any(axis=1)
    if not far.any():
        return "random" if apart.sum() >= min(2, len(first)) else "steady"
    # Copies that agree mean little where outputs take few values.
    continuous = 2 * len(np.unique(outputs[:, spread.argmax()])) > max(len(outputs), 16)
    return "by batch" if continuous and not apart.any() else "random"
