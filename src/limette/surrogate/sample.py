"""What a design gives the loop to send, and the estimator to fit."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from limette.older_pickles import reads_older_pickles
from limette.surrogate.coding import Coding, Shapes, States
from limette.surrogate.draws import Bools, Draws, Floats, Ints
from limette.surrogate.laws import Law

# An adapting budget starts with at least this many calls.
FIRST_ROUND = 512
# This many of a budget's calls are repeats, which show whether the model is random.
CHECK_CALLS = 8
# Fewer samples than this settle nothing.
FEW_SAMPLES = 30

# Work that the instances of one call have in common, by key.
Shared: TypeAlias = dict[Hashable, Any]
T = TypeVar("T")


def once(shared: Shared, key: Hashable, make: Callable[[], T]) -> T:
    """What `make` returns, made at most once for each key."""
    if key not in shared:
        shared[key] = make()
    made: T = shared[key]
    return made


def balanced(weights: Floats) -> Floats:
    """The rows' weights, with at most half on the instance.

    A narrow kernel gives it nearly all, and yet a weight rests as much on the other rows.
    """
    capped = np.concatenate([[min(weights[0], weights[1:].sum())], weights[1:]])
    return np.asarray(capped / capped.sum())


@dataclass(frozen=True, slots=True)
class Series:
    """Draws that a larger budget only ever extends, so that earlier outputs stay valid.

    Attributes:
        key: Names the series within its sample.
        draws: All of it so far.
        shared: Whether it gives the same inputs for every instance that has this key.
    """

    key: Hashable
    draws: Draws
    shared: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Training:
    """The samples that the control variate learns from, and how.

    Attributes:
        start: The first of their rows in the sample. Later rows, if any, are only predicted.
        coding: Their cells.
        shapes: The functions to build on.
        weights: Their weights in that fit.
        partners: The neighbouring row drawn together with each, or the row itself.
        chance: 1 − the probability that each was bound to be drawn; 0 adds no sampling error.
        key: Equal for all instances that can share the fit. None where none can.
    """

    start: int
    coding: Coding
    shapes: Shapes
    weights: Floats
    partners: Ints
    chance: Floats
    key: Hashable | None = None

    @property
    def rows(self) -> slice:
        """Where they stand in the sample."""
        return slice(self.start, self.start + len(self.weights))


@reads_older_pickles
@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Sample:
    """Row 0 is the instance; the rows of each series follow in order.

    Attributes:
        series: The draws to send to the model.
        off: (n, d), 1 − mask. A number's shift counts as its negative.
        weights: (n,), each row's share of the kernel-weighted neighborhood.
        partners: As in `Training`, for all rows.
        chance: As in `Training`, for all rows.
        law: The distribution that the weighted rows stand for.
        states: The cells under that distribution.
        training: None where every mask is tried, and nothing is left to estimate.
        later: The cells of the rows after the training rows.
        forced: Rare features that were switched on in those rows.
        unmet: How many features could have been changed but never were, or never to a far value.
        twins: Whether partners share a mask and differ only in the values drawn.
        constant: Which features have no other value to take, where the law cannot say so.
        shifts: Which features are shifts of a number, not switches. None where none can be.
        density: With twins, how much likelier each row's values were to be drawn than plainly.
        outliers: For each feature whose outlier was drawn: the rows, and its chance given the
            feature's state in them.
        worth: The most plain draws from `law` that the rows can stand for.
        missed: The largest share of one feature that is in rare levels which were never drawn.
    """

    series: tuple[Series, ...]
    off: NDArray[Any]
    weights: Floats
    partners: Ints
    chance: Floats
    law: Law
    states: States
    training: Training | None
    later: Coding | None = None
    forced: tuple[int, ...] = ()
    unmet: int = 0
    twins: bool = False
    constant: Bools | None = None
    shifts: Bools | None = None
    density: Floats | None = None
    outliers: Mapping[int, tuple[Ints, float]] | None = None
    worth: float = math.inf
    missed: float = 0.0

    @property
    def effective(self) -> float:
        """How many equally weighted draws the rows are worth; endless if all were tried."""
        shares = self.weights[1:] / self.weights[1:].sum()
        unsure = float(shares**2 @ self.chance[1:])
        return min(1 / unsure, self.worth) if unsure else math.inf

    def masks(self) -> NDArray[Any]:
        """The rows as users see them."""
        # A shift is 0 at the instance, and a switch is 1.
        return ~self.off if self.shifts is None else ~self.shifts - self.off


class Design(Protocol):
    """How to sample around one instance."""

    @property
    def features(self) -> int:
        """How many features there are."""

    @property
    def distinct_inputs(self) -> int | None:
        """How many inputs exist, where each mask fixes one."""

    @property
    def rarest_share(self) -> float:
        """The share of the rarest level that the draws should meet; 1 where there are none."""

    def sample(self, calls: int, seed: int, shared: Shared) -> Sample:
        """A sample that costs at most `calls` inputs, the instance included."""
