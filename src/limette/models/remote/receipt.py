"""What a `Sender` and a `Remote` tell each other of a batch, so that none of it is paid twice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field


@dataclass(slots=True)
class Receipt:
    """The sender puts a new one in its caller's `memory` for each batch, under this class.

    Attributes:
        owners: For each run of the batch's inputs, its length and the neighborhood that it is for.
            None for inputs that instances share.
        in_hand: How many of the batch's first inputs can be asked about again at no call.
        refunds: Each takes back some answers that were given, to give them again when next asked.
    """

    owners: Sequence[tuple[int, object]] = ()
    in_hand: int = 0
    refunds: list[Callable[[], None]] = field(default_factory=list)
