"""What a model may learn of the explanation that is calling it, however the user has wrapped it."""

import math
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


class OutOfTimeError(Exception):
    """A model gave up a batch, as its caller's deadline had passed."""


@dataclass(slots=True, eq=False)
class Caller:
    """One `Sender`. It sends an input again only if it wants a fresh answer, or after an error.

    Attributes:
        deadline: By `time.monotonic`. After it, a model that is waiting may give up.
        note_answers: May be told, in the calling thread, how many of a batch are answered so far.
        width: How many inputs take no longer than one. A model that works concurrently raises it.
        memory: What models keep for as long as this caller lasts, each under a key of its own.
    """

    deadline: float = math.inf
    note_answers: Callable[[int], None] = lambda _: None
    width: int = 1
    memory: dict[Hashable, Any] = field(default_factory=dict)

    def calling(self) -> ExitStack:
        """For a `with` block, within which it is the `current_caller`."""
        # Not by `contextmanager`, which fails on a model's error that is a frozen dataclass.
        block = ExitStack()
        block.callback(_current.reset, _current.set(self))
        return block


_current: ContextVar[Caller] = ContextVar("caller")


def current_caller() -> Caller:
    """A new one, where the user calls the model directly."""
    return _current.get(None) or Caller()
