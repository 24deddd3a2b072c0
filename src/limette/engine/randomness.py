"""Find out whether a model is random, by asking it again about a few inputs."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from limette.arrays import Floats, Ints, sum_columns, sum_rows
from limette.sampling.design import CHECK_CALLS
from limette.sampling.sample import WeightedSample

# "by batch": an input's output depends on its batch, or on one random draw a batch.
Verdict: TypeAlias = Literal["steady", "random", "by batch", "unknown"]
NOISY = ("random", "by batch")

# A sum that fits this many more masks than it has weights leaves no room for noise.
_SPARE_MASKS = 24
# What single precision may round by: as shares of an output's size, and of the outputs' spread.
_OF_SINGLE, _OF_SPREAD = 5e-7, 1e-4
_OF_DOUBLE = 1e-12
# A probability also has the rounding of its logit, whose terms may be this large.
_OF_LOGITS = 200
# Half precision rounds by less than this share of an output's size, whatever the batch.
_HALF_PRECISION = 0.05
# So many answers all but rule out a coin that lands the same way 19 times in 20.
_ENOUGH_ANSWERS = 96
_FEWEST_REPEATS, _FEW_KINDS = 16, 3
# So many copies in a row do not agree by chance.
_MANY_COPIES = 200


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

    @classmethod
    def of(cls, rows: Ints, outputs: Floats, batches: Ints, verdict: Verdict) -> "Repeats":
        """With a second look at a random model: whether it draws only once a batch."""
        copies = np.flatnonzero((np.diff(rows) == 0) & (np.diff(batches) == 0))
        if verdict == "random" and len(copies) >= _MANY_COPIES:
            verdict = "by batch" if (outputs[copies] == outputs[copies + 1]).all() else verdict
        return cls(rows, outputs, verdict)


NO_REPEATS = Repeats(np.zeros(0, np.intp), np.zeros((0, 0)), "steady")


def check_calls(room: int) -> int:
    """How many of the calls that can be spared go on the check: one batch, sent twice."""
    return min(CHECK_CALLS, room // 2 * 2)


def is_plain_sum(sample: WeightedSample, outputs: Floats) -> bool:
    """Whether every mask was tried, and one sum gives them all: as good as many repeats."""
    if not sample.exhaustive or len(outputs) - sample.law.features - 1 < _SPARE_MASKS:
        return False
    if _are_of_few_kinds(outputs):
        return False  # A coin may have had a run.
    singles = np.flatnonzero(sample.off.sum(axis=1) == 1)
    alone = singles[sample.off[singles].argmax(axis=0)]
    misses = outputs - outputs[0] - sum_columns(sample.off, outputs[alone] - outputs[0])
    return bool((np.abs(misses) <= _OF_DOUBLE * np.abs(outputs).max(axis=0)).all())


def rows_to_check(sample: WeightedSample, values: Floats, calls: int) -> Ints:
    """A batch to send twice, in order. `values` are the target's at the sample's first rows."""
    # A full batch has the first of them twice.
    return np.sort(np.resize(_suspects(sample, values)[:3], calls // 2))


def _suspects(sample: WeightedSample, values: Floats) -> Ints:
    """An output that noise has moved tends to lie far from a linear fit, and then seldom recurs."""
    if sample.blocks[0].shared:  # By the outputs alone, so that all instances pick the same.
        drawn = values[1:]
        # At the extremes a classifier is too sure for its noise to show.
        middle = np.abs(drawn - (drawn.min() / 2 + drawn.max() / 2)).argmin()
        return 1 + np.array([middle, drawn.argmax(), drawn.argmin()])
    off, law = sample.off[: len(values)], sample.law
    weights = sample.weights[: len(values)]
    weights = weights / (weights.sum() or 1)
    centred = values - weights @ values
    slopes = law.covariance.solve(sum_rows(off, weights * centred))
    misses = np.abs(centred - sum_columns(off, slopes) + slopes @ law.mean)
    misses[0] = np.inf
    return np.argsort(-misses, kind="stable")


def judge(outputs: Floats, rows: Ints, again: Floats, *, probabilities: bool) -> Verdict:
    """Compare the first outputs with those of `rows_to_check`, sent twice.

    Rounding differs with a batch's size and an input's place in it, but not between equal batches.
    """
    if not len(rows):
        return "unknown"
    first, second, third = outputs[rows], again[: len(rows)], again[len(rows) :]
    if (first == second).all() and (second == third).all():
        return "steady"
    centre = outputs.mean(axis=0)
    spread = np.abs(outputs - centre).mean(axis=0)
    rounding = _rounding(first, again, probabilities=probabilities)
    if not probabilities:  # A small value may be a sum of large terms.
        rounding += _OF_SPREAD * (spread + np.abs(first - centre))
    copy = np.flatnonzero(np.diff(rows) == 0)
    gaps = np.maximum(abs(second[copy] - second[copy + 1]), abs(third[copy] - third[copy + 1]))
    size = 1 if probabilities else np.maximum(np.abs(first), np.abs(outputs).mean(axis=0))
    redrawn = (np.abs(second - third) > rounding).any()
    # A model that is seeded at each call gives equal batches the same noise.
    by_place = (gaps > rounding[copy] + _HALF_PRECISION * spread).any()
    if not (redrawn or by_place or (np.abs(second - first) > _HALF_PRECISION * size).any()):
        return "steady"
    # Copies that agree mean little where outputs take few values.
    continuous = 2 * len(np.unique(outputs[:, spread.argmax()])) > max(len(outputs), 16)
    copies_agree = len(copy) and (gaps <= _OF_DOUBLE * np.abs(first[copy])).all()
    return "by batch" if continuous and (copies_agree or not (redrawn or by_place)) else "random"


def _rounding(values: Floats, again: Floats, *, probabilities: bool) -> Floats:
    """How far the order of a sum may move each value."""
    if probabilities:
        values = values.clip(0, 1)  # Rounding may have put one just outside.
        # A small one is precise for its size, unless it is what a float32 leaves of 1.
        coarse = (again * 2**24 % 1 == 0).all(axis=0)
        sizes = np.where(coarse, 1, values) + _OF_LOGITS * np.minimum(values, 1 - values)
        return np.asarray(_OF_SINGLE * sizes + 4 * np.finfo(float).eps)
    with np.errstate(over="ignore"):
        single = (again.astype(np.float32) == again).all()
    return np.asarray((_OF_SINGLE if single else _OF_DOUBLE) * np.abs(values))


def more_rows(
    sample: WeightedSample, outputs: Floats, values: Floats, room: int, enough: int | None = None
) -> Ints:
    """Rows to ask about before answers of few kinds, which agree by chance, pass as steady."""
    if not (_are_of_few_kinds(outputs) or _whole(outputs)):
        return np.zeros(0, np.intp)
    wanted = max((enough or _ENOUGH_ANSWERS) - len(outputs), _FEWEST_REPEATS)
    return np.sort(np.resize(_suspects(sample, values), min(wanted, room)))


def _are_of_few_kinds(outputs: Floats) -> bool:
    count = len(outputs)
    return count < _ENOUGH_ANSWERS and len(np.unique(outputs, axis=0)) < min(count, _FEW_KINDS + 1)


def jumps(outputs: Floats, rows: Ints, again: Floats) -> bool:
    """Whether any of `more_rows` got an answer of another kind."""
    return bool((np.abs(again - outputs[rows]) > _HALF_PRECISION * np.abs(outputs).max()).any())


def _whole(outputs: Floats) -> bool:
    return bool((outputs % 1 == 0).all())
