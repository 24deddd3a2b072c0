"""Notice that a model has changed since it was read, without reading it again."""

from collections.abc import Callable
from operator import is_
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Beyond these, only some entries are compared, so that a check stays under a millisecond.
_MOST_NUMBERS = 100_000
_MOST_MEMBERS = 5_000


class Watch:
    """The attributes of a model, and of the estimators within it, as they are now.

    Fitting binds new objects to them, which identity shows. The old ones are held, so that no
    address is used again. Only lists and arrays of numbers are also changed in place.
    """

    def __init__(self, model: object) -> None:
        self._attributes: list[tuple[dict[str, Any], dict[str, Any]]] = []
        self._lists: list[tuple[list[Any], int, list[Any]]] = []
        self._arrays: list[tuple[NDArray[Any], bytes]] = []
        self._forest: list[Any] = []
        seen, waiting = set(), [model]
        while waiting:
            if id(value := waiting.pop()) not in seen:
                seen.add(id(value))
                waiting += self._note(value)
        self._trees = [member.tree_ for member in self._forest]

    def ignore_scratch(self) -> None:
        """Stop watching what has been bound since, as some steps do in every `transform`."""
        for live, held in self._attributes:
            for name in [name for name, value in held.items() if live.get(name) is not value]:
                del held[name]

    def is_current(self) -> bool:
        return (
            all(
                all(map(is_, map(live.get, held), held.values())) for live, held in self._attributes
            )
            and all(
                len(live) == size and all(map(is_, live, held)) for live, size, held in self._lists
            )
            and all(live.tobytes() == held for live, held in self._arrays)
            and self._trees == [member.tree_ for member in self._forest]
        )

    def _note(self, value: Any) -> list[Any]:
        """Note one value, and return those within it."""
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            some = value if value.size <= _MOST_NUMBERS else _thinned(value)
            self._arrays.append((some, some.tobytes()))
        elif isinstance(value, list | tuple):
            members = list(value[:_MOST_MEMBERS])
            if isinstance(value, list):
                self._lists.append((value, len(value), members))
            if not all(hasattr(member, "tree_") for member in members):
                return [own for own in members if isinstance(own, tuple) or _is_estimator(own)]
            self._forest += members  # Too many to look into, and a fit replaces `tree_`.
        elif _is_estimator(value):
            self._attributes.append((vars(value), dict(vars(value))))
            return list(vars(value).values())
        return []


def unchanged(fingerprint: Callable[[], object]) -> Callable[[], bool]:
    """For state that lives outside Python: whether `fingerprint` still returns the same."""
    first = fingerprint()
    return lambda: fingerprint() == first


def no_hidden_state() -> bool:
    """For a model whose attributes are all there is, so that `Watch` sees every change."""
    return True


def _thinned(array: NDArray[Any]) -> NDArray[Any]:
    return array.ravel(order="K")[:: 10 * array.size // _MOST_NUMBERS]


def _is_estimator(value: object) -> bool:
    return hasattr(value, "__dict__") and any(
        hasattr(type(value), method) for method in ("fit", "transform")
    )
