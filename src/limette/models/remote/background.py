"""One event loop and some threads for all calls. They are daemons, so a hung call lets us exit."""

import asyncio
import os
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, final

_IDLE_SECONDS = 30


class Outcome(NamedTuple):
    """What a call returned or raised. Raised in a task, `SystemExit` would stop the loop."""

    value: Any = None
    error: BaseException | None = None


@final
class _Background:
    """What a fork cannot inherit."""

    def __init__(self) -> None:
        self.starting = threading.Lock()
        self.loop: asyncio.AbstractEventLoop | None = None
        self.jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self.idle = threading.Semaphore(0)


# A child holds on to its parent's loop, as closing that would unhook the parent's sockets.
_by_generation = [_Background()]
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _by_generation.append(_Background()))


def event_loop() -> asyncio.AbstractEventLoop:
    """It lasts as long as the process, as an async client is bound to one loop."""
    own = _by_generation[-1]
    with own.starting:
        if own.loop is None:
            loop = asyncio.new_event_loop()
            threading.Thread(target=_run, args=(loop,), name="limette-loop", daemon=True).start()
            own.loop = loop
        return own.loop


def is_on_loop() -> bool:
    """Whether this thread is the one that runs it."""
    with suppress(RuntimeError):
        return asyncio.get_running_loop() is _by_generation[-1].loop
    return False


async def in_thread(function: Callable[..., Any], *arguments: Any) -> Outcome:
    """Threads are used again, so a function's thread-local connection is too."""
    own, loop = _by_generation[-1], asyncio.get_running_loop()
    future: asyncio.Future[Outcome] = loop.create_future()

    def deliver(outcome: Outcome) -> None:
        if not future.cancelled():
            future.set_result(outcome)

    def job() -> None:
        try:
            outcome = Outcome(function(*arguments))
        except BaseException as error:
            outcome = Outcome(error=error)
        own.idle.release()  # First, so that the call that follows starts no other thread.
        loop.call_soon_threadsafe(deliver, outcome)

    if not own.idle.acquire(blocking=False):
        threading.Thread(target=_work, args=(own,), name="limette-call", daemon=True).start()
    own.jobs.put(job)
    return await future


async def offloaded(function: Callable[..., Any], *arguments: Any) -> Any:
    """Likewise for blocking work of our own, whose errors may simply be raised."""
    value, error = await in_thread(function, *arguments)
    if error is not None:
        raise error
    return value


def _run(loop: asyncio.AbstractEventLoop) -> None:
    while not loop.is_closed():
        with suppress(KeyboardInterrupt, SystemExit):  # From a task that the function made.
            loop.run_forever()


def _work(own: _Background) -> None:
    while True:
        try:
            own.jobs.get(timeout=_IDLE_SECONDS)()
        except queue.Empty:
            if own.idle.acquire(blocking=False):
                return
