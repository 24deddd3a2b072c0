"""How the sums that were read become the outputs that the model gives."""

from dataclasses import dataclass

import numpy as np

from limette.arrays import Bools, Floats
from limette.exact.structure import MisreadError, Structure
from limette.models.protocol import Meaning
from limette.surrogate.links import sigmoid

# What a model's own rounding may move a sum by, as a share of its size: in each precision.
_OF_SINGLE, _OF_DOUBLE = 1e-5, 1e-9


@dataclass(frozen=True, slots=True)
class Outputs:
    """Each sum is one output, or a single sum is the second of two classes.

    Attributes:
        meaning: The model's.
        log_odds: Whether an output is the sigmoid of its sum.
        two_sided: Whether there is one sum for two classes.
        precision: What rounding may move a sum by, as a share of its size.
        size: Of the sums and their terms, where a sum itself may come out small.
    """

    meaning: Meaning
    log_odds: bool
    two_sided: bool
    precision: float
    size: Floats

    @classmethod
    def matching(
        cls, structure: Structure, sums: Floats, outputs: Floats, meaning: Meaning, inputs: Floats
    ) -> "Outputs":
        """The reading under which some rows' sums are the model's outputs at them."""
        two_sided = (sums.shape[1], outputs.shape[1]) == (1, 2)
        if two_sided or sums.shape == outputs.shape:
            with np.errstate(over="ignore"):
                single = (outputs[:, -1].astype(np.float32) == outputs[:, -1]).all()
            size = np.abs(structure.offsets) + structure.terms.sizes(inputs)
            # An explainer's `activation` may put a sigmoid after a model that has none.
            for log_odds in dict.fromkeys([structure.link == "logit", True]):
                found = cls(
                    meaning, log_odds, two_sided, _OF_SINGLE if single else _OF_DOUBLE, size
                )
                if found.agree(sums, outputs).all():
                    return found
        raise MisreadError

    def of(self, sums: Floats) -> Floats:
        """The model's outputs at (rows, sums)."""
        outputs = sigmoid(sums) if self.log_odds else sums
        return np.hstack([self._both - outputs, outputs]) if self.two_sided else outputs

    def agree(self, sums: Floats, outputs: Floats) -> Bools:
        """For each row, whether the outputs are those of the sums, but for rounding."""
        slack = self.precision * (self.size + np.abs(sums))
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
