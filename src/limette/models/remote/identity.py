"""What a cache knows a function by.

A fingerprint changes with all that the function reads, its own memos and counters too. What changes
during its calls is its own doing, and leaves it the same model. Any other change makes another.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, final

from limette.errors import LimetteError
from limette.models.remote.fingerprint import fingerprint

_MAX_ALIASES = 4096
# By a fingerprint that calls have led to, the model that it was before them.
_aliases: dict[bytes, str] = {}


@final
class Identity:
    """In a `with` block the function may be called, as the model that the block is given."""

    def __init__(
        self,
        function: Callable[[Any], Any],
        name: str | None,
        alias: dict[bytes, str] | None = None,
    ) -> None:
        self._function, self._name = function, name
        self._model, self._latest, self._blocks = "", alias or {}, 0
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Identity, (self._function, self._name, self._latest)

    def __enter__(self) -> str:
        if self._name is not None:
            return f"name:{self._name}"
        with self._lock:
            if not self._blocks:  # Otherwise another thread's calls are changing the function.
                found = fingerprint(self._function)
                known = self._latest.get(found) or _aliases.get(found)
                self._model = known or f"function:{found.hex()}"
            self._blocks += 1
            return self._model

    def __exit__(self, *_: object) -> None:
        if self._name is not None:
            return
        with self._lock, suppress(LimetteError):  # The next block will ask for a name.
            self._blocks -= 1
            if not self._blocks:
                self._latest = {fingerprint(self._function): self._model}
                _aliases.update(self._latest)
                for oldest in list(_aliases)[:-_MAX_ALIASES]:
                    _aliases.pop(oldest, None)
