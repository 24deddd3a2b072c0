"""The explanations that a call has so far."""

from collections.abc import Sequence
from typing import final

from limette.explanation.packed import Packer
from limette.explanation.result import Explanation


@final
class Done:
    """By position, as in a dict, but packed once they are many. They may come in any order."""

    def __init__(self) -> None:
        self._packer = Packer()
        self._places: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, position: int) -> bool:
        return position in self._places

    def __getitem__(self, position: int) -> Explanation:
        return self._packer[self._places[position]]

    def __setitem__(self, position: int, explanation: Explanation) -> None:
        place = len(self._packer)
        self._packer.append(explanation)
        self._places[position] = place

    def __delitem__(self, position: int) -> None:
        del self._places[position]

    def latest(self) -> int:
        """The position of the one that came last."""
        return next(reversed(self._places))

    def in_order(self) -> tuple[list[int], Sequence[Explanation]]:
        """The positions, ascending, and their explanations."""
        positions = sorted(self._places)
        return positions, self._packer.at([self._places[position] for position in positions])
