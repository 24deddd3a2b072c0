"""One column of a feature, set beside the row's own value."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, final

import numpy as np

from limette.arrays import Bools, Floats, Ints
from limette.neighborhoods.tabular import cells
from limette.neighborhoods.tabular.scale import Scale

# None, NaN and the like are levels of their own, and come last.
_SPELLINGS_OF_MISSING = 4
# From here on, several integers share a float.
_EXACT_INTEGERS = 2**53


@final
@dataclass(frozen=True, eq=False)
class Field:
    """Its arrays have an entry for each level of the feature, which may be a group.

    Attributes:
        position: The column's.
        scale: Reads its values.
        codes: The scale's level at each of the feature's.
        own: The row's value.
    """

    position: int
    scale: Scale
    codes: Ints
    own: Any

    @cached_property
    def numbers(self) -> Floats:
        """NaN where a value has no order."""
        return self.scale.marginal.numbers[self.codes]

    @cached_property
    def own_number(self) -> float:
        """Likewise."""
        number = cells.measure(self.own, self.scale.kind)
        return number if math.isfinite(number) else math.nan

    @cached_property
    def is_missing(self) -> Bools:
        """Where there is no value."""
        last = range(len(self.scale.levels))[-_SPELLINGS_OF_MISSING:]
        gaps = [level for level in last if cells.is_missing(self.scale.value_at(level))]
        return np.isin(self.codes, gaps)

    @cached_property
    def is_own(self) -> Bools:
        """Where the value is the row's."""
        return self.equals(self.own)

    def equals(self, value: Any) -> Bools:
        """Where it is this one."""
        if cells.is_missing(value):
            return self.is_missing
        number = cells.measure(value, self.scale.kind)
        if math.isfinite(number):
            return np.asarray(self.offsets(value, number) == 0)
        return np.asarray(self.codes == self.scale.find(value))

    def offsets(self, value: Any, number: float) -> Floats:
        """Each level less a value, which measures as `number`. The sign is always exact."""
        offsets = self.numbers - number
        if self.scale.kind == "number" and abs(number) >= _EXACT_INTEGERS:
            for code in np.unique(self.codes[offsets == 0]).tolist():
                own = self.scale.value_at(code)
                offsets[self.codes == code] = (own > value) - (own < value)
        return offsets

    @cached_property
    def steps(self) -> Floats:
        """From the row's value: in standard deviations, or 1 where that has no meaning."""
        spread = self.scale.spread or self._spread_of_times()
        steps = np.abs(self.numbers - self.own_number) / (spread or math.nan)
        return np.where(self.is_own, 0.0, np.where(np.isfinite(steps), steps, 1.0))

    def value(self, level: int) -> Any:
        """As the data has it."""
        return self.scale.value_at(int(self.codes[level]))

    def _spread_of_times(self) -> float:
        if self.scale.kind != "time":
            return 0.0
        marginal = self.scale.marginal
        known = np.isfinite(marginal.numbers)
        return math.sqrt(np.cov(marginal.numbers[known], fweights=marginal.counts[known], ddof=0))
