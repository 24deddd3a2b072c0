"""What a `Remote` tells the `Sender` of a batch, so that no answer is lost if the batch fails."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(slots=True)
class Receipt:
    """The sender puts a new one in its caller's `memory` for each batch, under this class.

    Attributes:
        in_hand: How many of the batch's first inputs can be asked about again at no call.
        refunds: Each takes back some answers that were given, to give them again when next asked.
    """

    in_hand: int = 0
    refunds: list[Callable[[], None]] = field(default_factory=list)
