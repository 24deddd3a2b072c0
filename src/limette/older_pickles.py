"""Let a frozen dataclass with slots gain fields, and still read what earlier releases pickled."""

from dataclasses import fields
from typing import Any, TypeVar

_T = TypeVar("_T")


def reads_older_pickles(cls: type[_T]) -> type[_T]:
    """Give missing fields their defaults. The state is a list, so new fields must come last."""
    # Not a method in the class body, which `dataclass` overwrites before Python 3.11.4.
    cls.__setstate__ = _set_state  # type: ignore[attr-defined]
    return cls


def _set_state(self: Any, state: list[Any]) -> None:
    for place, field in enumerate(fields(self)):
        object.__setattr__(self, field.name, state[place] if place < len(state) else field.default)
