"""Instances on their way out, and results on their way back."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias, final

from limette.explanation.result import Explanation

MAX_CHUNK = 1024

# An instance's position, with its explanation or the error that it keeps causing.
Result: TypeAlias = tuple[int, Explanation | Exception]


@final
class Backlog:
    """Some of the instances, to be taken in chunks of neighbours."""

    def __init__(self, instances: Any, positions: Iterable[int]) -> None:
        """`positions` ascend."""
        self._instances, self._positions = instances, deque(positions)

    def __len__(self) -> int:
        return len(self._positions)

    def clear(self) -> None:
        """Hand out no more."""
        self._positions.clear()

    def take(self, most: int = MAX_CHUNK) -> tuple[Any, int]:
        """The next slice of the instances, and the position of its first."""
        first = self._positions.popleft()
        end = first + 1
        while end - first < most and self._positions and self._positions[0] == end:
            end = self._positions.popleft() + 1
        return self._instances[first:end], first


@dataclass(frozen=True, slots=True)
class Finished:
    """Work done since the last report.

    Attributes:
        results: What came of each instance.
        model_calls: How many inputs the model was sent.
        seconds: How long a worker took.
        failure: What ends the call and is no instance's fault: an interruption, or a lost worker.
    """

    results: list[Result]
    model_calls: int
    seconds: float = 0.0
    failure: BaseException | None = None
