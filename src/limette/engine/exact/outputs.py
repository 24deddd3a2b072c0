"""How the sums that were read become the outputs that the model gives."""

from dataclasses import dataclass

import numpy as np

from limette.arrays import Bools, Floats
from limette.exact.structure import MisreadError, Structure
from limette.models.protocol import Meaning
from limette.surrogate.links import sigmoid

# What a model's own rounding may move a sum by, as a share of its size: in each precision.
_OF_SINGLE, _OF_DOUBLE = 1e-5, 1e-9
# But a model that rounds by more than this share of its outputs' spread is not its sum any more.
_OF_SPREAD, _LAST_DIGITS = 1e-3, 1e-14


@dataclass(frozen=True, slots=True)
class Outputs:
    """Each sum is one output, or a single sum is the second of two classes.

    Attributes:
        meaning: The model's.
        log_odds: Whether an output is the sigmoid of its sum.
        two_sided: Whether there is one sum for two classes.
        precision: What rounding may move a sum by, as a share of its size.
        centre: Each sum's usual value.
        slack: What rounding may move it by there.
    """

    meaning: Meaning
    log_odds: bool
    two_sided: bool
    precision: float
    centre: Floats
    slack: Floats

    @classmethod
    def matching(
        cls, structure: Structure, sums: Floats, outputs: Floats, meaning: Meaning, inputs: Floats
    ) -> "Outputs":
        """The reading under which some rows' sums are the model's outputs at them."""
        two_sided = (sums.shape[1], outputs.shape[1]) == (1, 2)
        if not (two_sided or sums.shape == outputs.shape):
            raise MisreadError
        with np.errstate(over="ignore"):
            single = (outputs[:, -1].astype(np.float32) == outputs[:, -1]).all()
        centre = np.median(sums, axis=0)
        size = np.abs(centre) + np.abs(structure.offsets) + structure.terms.sizes(inputs)
        most = _OF_SPREAD * sums.std(axis=0) + _LAST_DIGITS * size
        # An explainer's `activation` may add a sigmoid, which hides the model's precision.
        readings = [(structure.link == "logit", _OF_SINGLE if single else _OF_DOUBLE)]
        for log_odds, precision in readings + [(True, _OF_SINGLE)] * (structure.link != "logit"):
            slack = np.minimum(precision * size, most)
            found = cls(meaning, log_odds, two_sided, precision, centre, slack)
            if found.agree(sums, outputs).all():
                return found
        raise MisreadError

    def of(self, sums: Floats) -> Floats:
        """The model's outputs at (rows, sums)."""
        outputs = sigmoid(sums) if self.log_odds else sums
        return np.hstack([self._both - outputs, outputs]) if self.two_sided else outputs

    def agree(self, sums: Floats, outputs: Floats) -> Bools:
        """For each row, whether the outputs are those of the sums, but for rounding."""
        slack = self.slack + self.precision * np.abs(sums - self.centre)
        low, high = np.sort([self.of(sums - slack), self.of(sums + slack)], axis=0)
        last_digit = self.precision / 50 * (self.log_odds or self.two_sided)
        return np.asarray(((low - last_digit <= outputs) & (outputs <= high + last_digit)).all(1))

    def source(self, column: int) -> tuple[int, int, float]:
        """An output, or its log-odds, is sign × sum + shift: which sum, the sign and the shift."""
        if not self.two_sided:
            return column, 1, 0.0
        return (0, 1, 0.0) if column else (0, -1, 0.0 if self.log_odds else self._both)

    @property
    def _both(self) -> float:
        """What two classes' outputs add up to."""
        return float(self.meaning.unit == "probability")
