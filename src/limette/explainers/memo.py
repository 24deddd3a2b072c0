"""The work that instances share, kept within a bound."""

from collections.abc import Hashable
from typing import Any, final

import numpy as np

_MAX_BYTES = 128 << 20
# A rough cost of any Python object, so that many small entries count too.
_OBJECT_BYTES = 64
_MAX_DEPTH = 6


@final
class Memo(dict[Hashable, Any]):
    """A `Shared` that can forget what was used least recently. The loop makes it again if need be.

    Attributes:
        clock: Counts the calls to `trim`, and so dates each use.
    """

    def __init__(self) -> None:
        self.clock = 0
        self._used: set[Hashable] = set()
        # Each key's last use and size, oldest first.
        self._entries: dict[Hashable, tuple[int, int]] = {}
        self._bytes = 0

    def __getitem__(self, key: Hashable) -> Any:
        value = super().__getitem__(key)
        self._used.add(key)
        return value

    def __setitem__(self, key: Hashable, value: Any) -> None:
        self._used.add(key)
        super().__setitem__(key, value)

    def get(self, key: Hashable, default: Any = None, /) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def setdefault(self, key: Hashable, default: Any = None, /) -> Any:
        self._used.add(key)
        return super().setdefault(key, default)

    def holds(self, value: object) -> bool:
        """Whether this very object is shared."""
        return any(kept is value for kept in self.values())

    def trim(self, needed_since: int) -> None:
        """Shrink to the bound, but keep all that was used since that time: it may exceed it."""
        for key in self._used:
            size = _size(super().__getitem__(key))
            self._bytes += size - self._entries.pop(key, (0, 0))[1]
            self._entries[key] = self.clock, size
        self._used.clear()
        self.clock += 1
        while self._bytes > _MAX_BYTES:
            key, (last_use, size) = next(iter(self._entries.items()))
            if last_use >= needed_since:
                break
            del self[key], self._entries[key]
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
