"""The calls for one batch, on the event loop: in turn, timed out, tried again, and saved."""

import asyncio
import inspect
import random
import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, final
from urllib.error import HTTPError

from limette.errors import add_note, give_up
from limette.models.remote.allowance import Allowance
from limette.models.remote.answers import to_json
from limette.models.remote.background import Outcome, in_thread, offloaded
from limette.models.remote.cache import Cache, Key
from limette.models.remote.faults import Fault, diagnose
from limette.models.remote.inputs import own_copy

_FIRST_WAIT_SECONDS, _DOUBLINGS = 0.25, 7
# Not the module's own generator, which the user may have seeded.
_jitter = random.SystemRandom()


@dataclass(frozen=True, slots=True)
class Terms:
    """A function, and how it may be called. `Remote` documents these."""

    function: Callable[[Any], Any]
    concurrency: int
    retries: int
    timeout: float | None
    allowance: Allowance
    cache: Cache | None


@final
class Traffic:
    """What the batches of one model share, from all the threads of one process."""

    def __init__(self, concurrency: int) -> None:
        self.slots = asyncio.Semaphore(concurrency)
        self.turn = asyncio.Lock()
        self.claims = weakref.WeakValueDictionary[Key, asyncio.Lock]()
        self.answered = 0
        self.slowest_seconds = 0.0


@final
class Calls:
    """Once stopped it starts no call, but those under way have been paid for, and are still saved.

    Attributes:
        answers: The JSON of each so far.
        failure: The first error that was given up on, with the call that it came from.
        failed_at: When, by `time.monotonic`.
    """

    def __init__(
        self, terms: Terms, traffic: Traffic, inputs: dict[Key, Any], check: Callable[[str], None]
    ) -> None:
        """`check` raises for the JSON of an answer that is not to be kept."""
        self._terms, self._traffic, self._check = terms, traffic, check
        self._waiting = deque(inputs.items())
        self._stopped = asyncio.Event()
        self.answers: dict[Key, str] = {}
        self.failure: tuple[Key, BaseException] | None = None
        self.failed_at = 0.0

    async def run(self) -> None:
        """Until all are answered, or it is stopped."""
        lanes = min(self._terms.concurrency, len(self._waiting))
        await asyncio.gather(*(self._lane() for _ in range(lanes)))
        if self._terms.cache is not None:
            await offloaded(self._terms.cache.close)

    def stop(self) -> None:
        """To be called on the loop."""
        self._stopped.set()

    async def _lane(self) -> None:
        while self._waiting and not self._stopped.is_set():
            key, item = self._waiting.popleft()
            try:
                await self._settle(key, item)
            except Exception as error:
                self._fail(key, error)

    async def _settle(self, key: Key, item: Any) -> None:
        if (cache := self._terms.cache) is None:
            await self._answer(key, item)
            return
        # Another thread, or a batch that was given up, may be paying for this very answer.
        async with self._traffic.claims.setdefault(key, asyncio.Lock()):
            self.answers |= await offloaded(cache.get, [key])
            if key not in self.answers:
                await self._answer(key, item)

    async def _answer(self, key: Key, item: Any) -> None:
        traffic, failures, answered = self._traffic, 0, None
        # The slot is kept while backing off, so a server in trouble gets fewer calls.
        async with traffic.slots:
            while await self._is_admitted():
                value, error = await self._attempt(item)
                if error is None:
                    await self._keep(key, value)
                    return
                fault = diagnose(error)
                # Losing a race for the server's quota, while others get through, is no failure.
                failures += not (fault.is_rate_limit and answered not in (None, traffic.answered))
                answered = traffic.answered
                if not fault.may_heal or failures > self._terms.retries:
                    self._fail(key, _explained(error, fault, failures))
                    return
                if isinstance(error, HTTPError):
                    error.close()  # It holds the connection.
                backoff = _FIRST_WAIT_SECONDS * 2 ** min(failures - 1, _DOUBLINGS)
                seconds = fault.seconds or backoff * _jitter.uniform(0.5, 1)
                if fault.is_rate_limit:
                    self._terms.allowance.pause(seconds)
                await self._sleep(seconds)

    async def _is_admitted(self) -> bool:
        """Wait for the rate limit, in the order of arrival. False if it is stopped meanwhile."""
        async with self._traffic.turn:
            while not self._stopped.is_set():
                if not (seconds := self._terms.allowance.admit()):
                    return True
                await self._sleep(seconds)
        return False

    async def _attempt(self, item: Any) -> Outcome:
        began, timeout = time.monotonic(), self._terms.timeout
        call = asyncio.ensure_future(_call(self._terms.function, own_copy(item)))
        await asyncio.wait([call], timeout=timeout)
        if not call.done():
            call.cancel()  # A thread cannot be stopped, and is left behind.
            cure = "If it needs longer, raise timeout."
            return Outcome(error=TimeoutError(f"The model gave no answer in {timeout:g} s. {cure}"))
        self._traffic.slowest_seconds = max(self._traffic.slowest_seconds, time.monotonic() - began)
        return call.result()

    async def _keep(self, key: Key, value: Any) -> None:
        self._check(text := to_json(value))
        self._traffic.answered += 1
        if self._terms.cache is not None:
            await offloaded(self._terms.cache.put, key, text)
        self.answers[key] = text

    async def _sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), seconds)

    def _fail(self, key: Key, error: BaseException) -> None:
        if self.failure is None:
            self.failed_at, self.failure = time.monotonic(), (key, give_up(error))
        self.stop()


async def _call(function: Callable[[Any], Any], item: Any) -> Outcome:
    try:
        if inspect.iscoroutinefunction(function):
            return Outcome(await function(item))
        outcome = await in_thread(function, item)
        # A lambda may return a coroutine.
        return Outcome(await outcome.value) if inspect.isawaitable(outcome.value) else outcome
    except BaseException as error:
        return Outcome(error=error)


def _explained(error: BaseException, fault: Fault, failures: int) -> BaseException:
    if fault.may_heal:
        cure = "Set per_minute, or lower concurrency." if fault.is_rate_limit else "Raise retries."
        add_note(error, f"The model failed {failures} time(s) in a row on one input. {cure}")
    elif fault.seconds:
        add_note(error, f"The server asks for a wait of {fault.seconds:,.0f} s. Try again then.")
    return give_up(error, on_everything=fault.stops_everything)
