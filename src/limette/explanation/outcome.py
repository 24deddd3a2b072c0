"""What a what-if seeks, or a rule keeps."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Outcome:
    """A decision, or a range of one of the model's outputs.

    Attributes:
        label: The class or output.
        unit: Of that output.
        is_predicted: For a decision: whether the label is predicted, or anything but the label.
        low: For a range, its least value. None where it is open.
        high: Its greatest.
    """

    label: str | int | float | bool
    unit: Literal["probability", "score", "value"]
    is_predicted: bool = True
    low: float | None = None
    high: float | None = None

    @property
    def is_range(self) -> bool:
        """Whether it is no decision."""
        return self.low is not None or self.high is not None
