"""The exact surrogates of some rows, side by side."""

from copy import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.surrogate.solver import Surrogate

# Numbers below this share of the size of the model's sums are rounding error.
_ROUNDING = 2e-14


@dataclass(eq=False, kw_only=True)
class Fits:
    """The surrogates of some rows, in terms of `off`, without the sum's offset. A row for each.

    Attributes:
        own: The sum at the row itself.
        mean: Its mean over the neighborhood.
        singles: Its covariance with each feature.
        slopes: The surrogate's.
        at_instance: The surrogate where nothing is off.
        explained: The sum's variance, less the surrogate's mean squared miss.
        probes: (rows, k), the sum's mean in some parts of the neighborhood.
        intercept: The surrogate where all is off, if that is the same for every row.
        pairs: For the rows that have any: the pairs, and their weights.
        total: The sum's variance. Only this is estimated.
        total_error: Its standard error.
        shown: The features of each row that are to be shown.
        led_by_outliers: For the rows that have any: as in `Fit.led_by_outliers`.
    """

    own: Floats
    mean: Floats
    singles: Floats
    slopes: Floats
    at_instance: Floats
    explained: Floats
    probes: Floats
    intercept: float | None = None
    pairs: dict[int, tuple[Ints, Floats]] = field(default_factory=dict)
    total: Floats = field(init=False)
    total_error: Floats = field(init=False)
    shown: list[list[int]] = field(init=False)
    led_by_outliers: dict[int, list[int]] = field(default_factory=dict)

    def fidelities(self) -> tuple[list[float | None], list[float | None]]:
        """Each row's, and their standard errors. None where the sum never changes."""
        total = np.where(self.total > 0, self.total, np.nan)
        fidelity = np.minimum(self.explained / total, 1)
        error = np.minimum(np.abs(fidelity) * self.total_error / total, 1)
        # Rounded, so that an exact fit scores exactly 1.
        fidelities, errors = np.where(
            self.total > 0, np.round([fidelity, error], 9), np.array(None)
        )
        return fidelities.tolist(), errors.tolist()

    def rounding(self) -> Floats:
        """For each row, the size below which a weight or a miss is no more than that."""
        sizes = np.maximum(np.abs(self.probes).max(axis=1), np.abs(self.slopes).sum(axis=1))
        return np.asarray(_ROUNDING * self.slopes.shape[1] ** 0.5 * sizes)

    def round_slopes(self) -> None:
        """Drop the digits that rounding has set, so that zeros are zero and ties are ties."""
        steps = np.ldexp(1.0, np.frexp(self.rounding())[1])[:, None]
        self.slopes = np.round(self.slopes / steps) * steps

    def take(self, some: Ints) -> "Fits":
        """A copy of the numbers of the rows at some positions, without their pairs."""
        taken = copy(self)
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                setattr(taken, name, value[some])
        taken.pairs, taken.shown, taken.led_by_outliers = {}, [], {}
        return taken

    def paired(self, row: int, off: NDArray[Any]) -> Floats | float:
        """What one row's pairs add to its surrogate at some masks."""
        if row not in self.pairs:
            return 0.0
        pairs, strengths = self.pairs[row]
        return np.asarray((off[:, pairs[:, 0]] * off[:, pairs[:, 1]]) @ strengths)

    def put(self, row: int, surrogate: Surrogate) -> None:
        """Replace one row's surrogate."""
        self.slopes[row], self.explained[row] = surrogate.slopes, surrogate.explained
        self.at_instance[row] = surrogate.at_instance
        if len(surrogate.pairs):
            self.pairs[row] = surrogate.pairs, surrogate.strengths
