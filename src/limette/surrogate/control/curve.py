"""A smooth function of one additive index, whose moments have a closed form.

The function is kept as a cosine series. Each wave is then a product over the features, and the
law is a mixture of independent coins, so an expectation is a sum of products.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints, row_blocks
from limette.sampling.cells import CellShares, Coding
from limette.sampling.laws import ClosedFormLaw

_WAVES = 64
# The series is read off a table of this many steps, between which it is as good as straight.
_STEPS = 1024
# Room on each side of the samples' range, as a share of it, in which the function levels off.
_MARGIN = 0.2
# Waves that together hold less than this share of the function's variance are dropped.
_NEGLIGIBLE = 1e-5

_GRID = (np.arange(_WAVES) + 0.5) / _WAVES
_ANALYSIS = np.cos(np.pi * np.outer(_GRID, np.arange(_WAVES))) * 2 / _WAVES
_ANALYSIS[:, 0] /= 2


@cache
def _synthesis() -> Floats:
    return np.asarray(np.cos(np.pi * np.outer(np.arange(_WAVES), np.linspace(0, 1, _STEPS + 1))))


def _level_off(places: Floats) -> Floats:
    """The identity on [0, 1], bending to a flat line at the end of each margin."""
    beyond = np.maximum(np.abs(places - 0.5) - 0.5, 0)
    bent = (beyond + _MARGIN / np.pi * np.sin(np.pi * beyond / _MARGIN)) / 2
    return np.asarray(places - np.sign(places - 0.5) * (beyond - bent))


@dataclass(frozen=True, slots=True, eq=False)
class Curve:
    """Σₜ amplitudes[count, t] × cos(t π (index − low) / width).

    Attributes:
        effects: (d, cells), the index as an additive function.
        low: Where the series starts.
        width: Half its period.
        amplitudes: (counts, waves). One row where the law has no count.
        active: The features that the index depends on.
        phases: (active, cells, waves), exp(i t π effect / width).
    """

    effects: Floats
    low: float
    width: float
    amplitudes: Floats
    active: Ints
    phases: NDArray[np.complex128]

    @classmethod
    def through(
        cls,
        function: Callable[[Floats, Ints], Floats],
        effects: Floats,
        reach: tuple[float, float],
        law: ClosedFormLaw,
    ) -> "Curve | None":
        """The series that follows function(index, count) between the two ends of `reach`.

        None where its moments under this law have no closed form.
        """
        least, span = reach[0], (reach[1] - reach[0]) or 1.0
        counts = len(law.count_weights)
        places = least + span * _level_off(_GRID * (1 + 2 * _MARGIN) - _MARGIN)
        table = function(np.tile(places, counts), np.repeat(np.arange(counts), _WAVES))
        amplitudes = table.reshape(counts, _WAVES) @ _ANALYSIS
        tail = np.cumsum(law.count_weights @ amplitudes[:, :0:-1] ** 2)
        waves = max(2, 1 + int((tail > _NEGLIGIBLE * tail[-1]).sum()))
        if not law.mixes(amplitudes[:, :waves], float(np.sqrt(tail[-1]))):
            return None
        # Take the series whose moments are exact for the curve itself, so nothing is biased.
        amplitudes = law.as_coins(amplitudes[:, :waves])[2]

        width = span * (1 + 2 * _MARGIN)
        active = np.flatnonzero(effects.any(axis=1))
        phases = np.ones((len(active), effects.shape[1], waves), dtype=complex)
        phases[:, :, 1:] = np.exp(1j * np.pi / width * effects[active])[:, :, None]
        return cls(effects, least - _MARGIN * span, width, amplitudes, active, phases.cumprod(2))

    def at(self, index: Floats, counts: Ints) -> Floats:
        """The curve at given values of the index."""
        table = self.amplitudes @ _synthesis()[: self.amplitudes.shape[1]]
        # The series is even and periodic, so a place beyond either end folds back.
        places = np.abs(((index - self.low) / self.width + 1) % 2 - 1) * _STEPS
        steps = np.minimum(places.astype(np.intp), _STEPS - 1)
        flat = counts * (_STEPS + 1) + steps
        before, after = table.take(flat), table.take(flat + 1)
        return np.asarray(before + (places - steps) * (after - before))

    def predict(self, coding: Coding) -> Floats:
        """The curve at some samples."""
        return self.at(coding.evaluate(self.effects), coding.counts)

    def given_masks(self, off: NDArray[np.bool_], counts: Ints, shares: CellShares) -> Floats:
        """The curve's mean over the values drawn, at some masks."""
        when_on, when_off = (np.log(part + 1e-30) for part in self._by_state(shares))
        steps = np.ascontiguousarray(when_off - when_on, dtype=np.complex64).view(np.float32)
        logs = (off[:, self.active].astype(np.float32) @ steps).view(np.complex64)
        logs += (when_on.sum(axis=0) + self._start()).astype(np.complex64)
        waves = np.exp(logs.real) * np.cos(logs.imag)
        return np.asarray((waves * self.amplitudes[counts]).sum(axis=1))

    def _start(self) -> NDArray[np.complex128]:
        """The log of each wave's phase where the index is zero."""
        waves = np.arange(self.amplitudes.shape[1])
        return np.asarray(-1j * np.pi * self.low / self.width * waves)

    def _by_state(self, shares: CellShares) -> NDArray[np.complex128]:
        """(2, active, waves): each feature's mean phase when it is on, and when it is off."""
        both = np.stack([shares.on[self.active], shares.off[self.active]], axis=1)
        # A real product, as NumPy would otherwise make the shares complex first.
        return np.asarray((both @ self.phases.view(float)).view(complex).swapaxes(0, 1))

    def moments(
        self, law: ClosedFormLaw, shares: CellShares, pairs: Ints
    ) -> tuple[float, Floats, Floats]:
        """E[curve], E[curve × off] for each feature, and E[curve × off × off] for each pair."""
        chances, mixtures, _ = law.as_coins(self.amplitudes)
        mixtures = mixtures * np.exp(self._start())
        on, off = np.ones((2, law.features, mixtures.shape[1]), dtype=complex)
        on[self.active], off[self.active] = self._by_state(shares)

        mean, singles, doubles = 0.0, np.zeros(law.features), np.zeros(len(pairs))
        for coins in row_blocks(len(chances), 4 * on.size):
            chance = chances[coins, :, None]
            when_off = chance * off
            factors: NDArray[Any] = when_off + (1 - chance) * on
            factors[factors == 0] = 1e-150
            whole = mixtures[coins] * factors.prod(axis=1)
            given_off = when_off / factors
            mean += whole.sum().real
            singles += (given_off @ whole[:, :, None]).sum(axis=(0, 2)).real
            if len(pairs):
                both = given_off[:, pairs[:, 0]] * given_off[:, pairs[:, 1]]
                doubles += (both @ whole[:, :, None]).sum(axis=(0, 2)).real
        return mean, singles, doubles
