"""Notice that a model has changed since it was read, without reading it again."""

from collections.abc import Callable, Collection
from operator import is_
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Beyond these, only some entries are compared, so that a check stays under a millisecond.
_MOST_NUMBERS = 100_000
_MOST_MEMBERS = 5_000


def watch(model: object) -> Callable[[], bool]:
    """Whether the attributes of a model, and of the estimators within it, are as they are now.

    Fitting binds new objects to them, which identity shows. The old ones are held, so that no
    address is used again. Only arrays of numbers are also changed in place.
    """
    containers: list[tuple[Collection[Any], tuple[Any, ...]]] = []
    arrays: list[tuple[NDArray[Any], bytes]] = []
    members: list[Any] = []
    seen: set[int] = set()
    waiting: list[Any] = [model]
    while waiting:
        value = waiting.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, np.ndarray):
            if value.dtype.kind in "biuf":
                some = value if value.size <= _MOST_NUMBERS else _thinned(value)
                arrays.append((some, some.tobytes()))
        elif isinstance(value, list | tuple):
            if isinstance(value, list):
                containers.append((value, tuple(value[:_MOST_MEMBERS])))
            waiting += [member for member in value[:_MOST_MEMBERS] if _may_hold_steps(member)]
        elif _is_estimator(value):
            attributes = vars(value)
            containers.append((attributes.values(), tuple(attributes.values())))
            for name, member in attributes.items():
                if name == "estimators_" and isinstance(member, list):
                    # A forest's members are too many to look into, and a fit replaces their trees.
                    first = tuple(member[:_MOST_MEMBERS])
                    containers.append((member, first))
                    members += [own for own in first if hasattr(own, "tree_")]
                else:
                    waiting.append(member)
    lengths = [len(live) for live, _ in containers]
    trees = [own.tree_ for own in members]
    return lambda: (
        lengths == [len(live) for live, _ in containers]
        and all(all(map(is_, live, held)) for live, held in containers)
        and trees == [own.tree_ for own in members]
        and all(live.tobytes() == held for live, held in arrays)
    )


def unchanged(fingerprint: Callable[[], object]) -> Callable[[], bool]:
    """For state that lives outside Python: whether `fingerprint` still returns the same."""
    first = fingerprint()
    return lambda: fingerprint() == first


def no_hidden_state() -> bool:
    """For a model whose attributes are all there is, so that `watch` sees every change."""
    return True


def _thinned(array: NDArray[Any]) -> NDArray[Any]:
    return array.ravel(order="K")[:: 10 * array.size // _MOST_NUMBERS]


def _is_estimator(value: object) -> bool:
    return hasattr(value, "__dict__") and any(
        hasattr(type(value), method) for method in ("fit", "transform")
    )


def _may_hold_steps(value: object) -> bool:
    return isinstance(value, tuple) or _is_estimator(value)
