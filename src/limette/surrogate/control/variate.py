"""A cheap model of the model, richer than the surrogate.

Its own surrogate is known exactly, so sampling is left to estimate only what it misses.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.sampling.cells import CellShares, Coding
from limette.sampling.laws import ClosedFormLaw
from limette.surrogate.control.curve import Curve
from limette.surrogate.control.polynomial import CellPolynomial


@dataclass(frozen=True, slots=True, eq=False)
class ControlVariate:
    """polynomial + curve, and what it predicts for each training sample when that is left out."""

    polynomial: CellPolynomial
    curve: Curve | None
    held_out: Floats

    def predict(self, coding: Coding) -> Floats:
        """The value at samples that it was not trained on."""
        values = self.polynomial.predict(coding)
        return values if self.curve is None else values + self.curve.predict(coding)

    def given_masks(self, off: NDArray[np.bool_], counts: Ints, shares: CellShares) -> Floats:
        """The mean over the values drawn, at some masks."""
        values = self.polynomial.given_masks(shares).predict(off, counts)
        return (
            values if self.curve is None else values + self.curve.given_masks(off, counts, shares)
        )

    def moments(
        self, law: ClosedFormLaw, shares: CellShares, pairs: Ints
    ) -> tuple[float, Floats, Floats]:
        """E[h], E[h × off] for each feature, and E[h × off × off] for each pair."""
        mean, singles, doubles = self.polynomial.given_masks(shares).moments(law, pairs)
        if self.curve is None:
            return mean, singles, doubles
        more = self.curve.moments(law, shares, pairs)
        return mean + more[0], singles + more[1], doubles + more[2]
