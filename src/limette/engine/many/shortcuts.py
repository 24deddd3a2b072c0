"""Offer a chunk's instances to the explainer's shortcut, many at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import cast

from limette.engine.batching import ATTEMPTS, Sender
from limette.engine.options import Options
from limette.engine.shortcut import Shortcut, Start
from limette.neighborhoods.base import Neighborhood


def offer(
    shortcut: Shortcut, read: Iterable[Neighborhood | Exception], options: Options, sender: Sender
) -> Iterator[tuple[Neighborhood | Exception, Start]]:
    """Each instance in turn, or the error that it keeps causing, with what was made of it."""
    waiting = deque(read)
    size, failures = len(waiting), 0
    while waiting:
        if isinstance(waiting[0], Exception):
            yield waiting.popleft(), None
            continue
        good = takewhile(lambda own: not isinstance(own, Exception), islice(waiting, size))
        some = cast(list[Neighborhood], list(good))
        try:
            starts = shortcut.take(some, options, sender)
        except Exception as error:
            # Any of them may be at fault, so halve them until one is left.
            size, failures = max(len(some) // 2, 1), failures + (len(some) == 1)
            if failures == ATTEMPTS:
                waiting[0], failures = error, 0
            continue
        size, failures = 2 * size if len(starts) == size else size, 0
        for start in starts:
            yield waiting.popleft(), start
