"""The work that runs have in common: draws, control variates and the model's outputs."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, final

import numpy as np

_T = TypeVar("_T")

_MAX_BYTES = 128 << 20
# A rough cost of any Python object, so that many small entries count too.
_OBJECT_BYTES = 64
_MAX_DEPTH = 6


@final
class Cache:
    """Serves one model, explainer and set of options. A `Run` owns one, or borrows its `Driver`'s.

    What it forgets is made again, so it changes no result.

    Attributes:
        clock: Counts the calls to `trim`, and so dates each use.
    """

    def __init__(self) -> None:
        self.clock = 0
        self._values: dict[Hashable, Any] = {}
        self._used: set[Hashable] = set()
        # Each key's last use and size, oldest first.
        self._entries: dict[Hashable, tuple[int, int]] = {}
        self._bytes = 0

    def __len__(self) -> int:
        return len(self._values)

    def get(self, key: Hashable, make: Callable[[], _T]) -> _T:
        """What `make` returned for this key. It is called if that is not kept."""
        if key not in self._values:
            self._values[key] = make()
        self._used.add(key)
        value: _T = self._values[key]
        return value

    def trim(self, needed_since: int) -> None:
        """Shrink to the bound, but keep all that was used since that time: it may exceed it."""
        for key in self._used:
            size = _size(self._values[key])
            self._bytes += size - self._entries.pop(key, (0, 0))[1]
            self._entries[key] = self.clock, size
        self._used.clear()
        self.clock += 1
        while self._bytes > _MAX_BYTES:
            key, (last_use, size) = next(iter(self._entries.items()))
            if last_use >= needed_since:
                break
            del self._values[key], self._entries[key]
            self._bytes -= size


def _size(value: Any, depth: int = 0) -> int:
    """About how many bytes a value holds, in arrays at any depth."""
    if isinstance(value, np.ndarray):
        return 2 * _OBJECT_BYTES + value.nbytes
    if depth == _MAX_DEPTH:
        return _OBJECT_BYTES
    if isinstance(value, dict):  # A table of like entries, which may be long.
        return _OBJECT_BYTES + len(value) * _size(next(iter(value.values()), None), depth + 1)
    if isinstance(value, list | tuple):
        parts = value
    else:
        names = getattr(value, "__dict__", None) or getattr(value, "__slots__", ())
        parts = [getattr(value, name, None) for name in names]
    return _OBJECT_BYTES + sum(_size(part, depth + 1) for part in parts)
