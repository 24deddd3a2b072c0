"""Any JSON answers for a list of inputs: from those in hand, from the cache, or by calling."""

import asyncio
import os
import time
import uuid
from collections.abc import Sequence
from concurrent import futures
from contextlib import closing, nullcontext
from functools import partial
from itertools import takewhile
from typing import Any, final

from limette.errors import LimetteError
from limette.models.caller import Caller, OutOfTimeError, current_caller
from limette.models.outputs import OutputError, read_outputs
from limette.models.remote.account import Account
from limette.models.remote.answers import from_json
from limette.models.remote.background import event_loop, is_on_loop
from limette.models.remote.cache import Cache, Key
from limette.models.remote.calls import Calls, Terms, Traffic
from limette.models.remote.identity import Identity
from limette.models.remote.inputs import digest
from limette.models.remote.receipt import Receipt

_TICK_SECONDS = 0.1
_LEAST_GRACE_SECONDS, _GRACE_CALLS = 1.0, 4


@final
class Service:
    """A function on its terms. A cache knows it by its `identity`."""

    def __init__(self, terms: Terms, identity: Identity) -> None:
        self.terms, self._identity = terms, identity
        self._key = uuid.uuid4().hex
        self._traffic_by_process: dict[int, Traffic] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Service, (self.terms, self._identity)

    def answers(self, inputs: Sequence[Any], *, as_outputs: bool = False) -> list[Any]:
        """`as_outputs` says that these are the sender's very batch, and each must be numbers."""
        caller = current_caller()
        # For each batch anew, as the function's globals may have been changed since the last.
        with nullcontext(self._key) if self.terms.cache is None else self._identity as model:
            account = caller.memory.setdefault((Service, model), Account(model))
            return self._answers(inputs, account, caller, as_outputs)

    def _answers(
        self, inputs: Sequence[Any], account: Account, caller: Caller, as_outputs: bool
    ) -> list[Any]:
        caller.width = max(caller.width, self.terms.concurrency)
        receipt: Receipt = caller.memory.get(Receipt) or Receipt()
        owners = [owner for count, owner in receipt.owners for _ in range(count)]
        if not as_outputs or self.terms.cache is None or len(owners) != len(inputs):
            owners = [None] * len(inputs)
        keys, give = account.next_keys([self._digest(item) for item in inputs], owners)
        try:
            self._obtain(keys, inputs, account, caller, as_outputs)
        except BaseException:
            if as_outputs:
                receipt.in_hand = len(list(takewhile(account.in_hand.__contains__, keys)))
            raise
        answers = [from_json(account.in_hand[key]) for key in keys]
        receipt.refunds.append(give())
        if as_outputs and self.terms.cache is not None:
            for key, answer in zip(keys, answers, strict=True):
                account.note_form(key, answer)
            receipt.refunds.append(partial(_forget_odd_ones, self.terms.cache, account))
        return answers

    def _digest(self, item: Any) -> bytes:
        try:
            return digest(item)
        except LimetteError:
            if self.terms.cache is not None:
                raise
            return uuid.uuid4().bytes

    def _obtain(
        self,
        keys: list[Key],
        inputs: Sequence[Any],
        account: Account,
        caller: Caller,
        as_outputs: bool,
    ) -> None:
        """Have an answer in hand for each."""
        if self.terms.cache is not None:
            with closing(self.terms.cache) as cache:
                account.in_hand |= cache.get(key for key in keys if key not in account.in_hand)
        pairs = zip(keys, inputs, strict=True)
        missing = {key: item for key, item in pairs if key not in account.in_hand}
        if not missing:
            return
        if (key := next((key for key in missing if key in account.errors), None)) is not None:
            raise _placed(account.errors.pop(key), keys.index(key))
        check = _check_numbers if as_outputs else lambda _: None
        traffic = self._traffic_by_process.setdefault(os.getpid(), Traffic(self.terms.concurrency))
        calls = Calls(self.terms, traffic, missing, check)
        try:
            _wait_for(calls, traffic, caller, len(inputs) - len(missing))
        finally:
            account.in_hand |= calls.answers.copy()
        if calls.failure is not None:
            key, error = calls.failure
            if isinstance(error, Exception):
                account.errors[key] = error
            raise _placed(error, keys.index(key))


def _wait_for(calls: Calls, traffic: Traffic, caller: Caller, known: int) -> None:
    if is_on_loop():
        raise LimetteError(
            "A Remote cannot be called from the async function of a Remote, as each would wait "
            "for the other. Await the inner function itself."
        )
    if time.monotonic() >= caller.deadline:
        raise OutOfTimeError
    loop = event_loop()
    try:
        running = asyncio.run_coroutine_threadsafe(calls.run(), loop)
        while not futures.wait([running], _next_look(caller)).done:
            caller.note_answers(known + len(calls.answers))
            if calls.failure is None:
                if time.monotonic() >= caller.deadline:
                    raise OutOfTimeError
            elif time.monotonic() >= min(caller.deadline, _end_of_grace(calls, traffic)):
                return
        running.result()
    finally:
        loop.call_soon_threadsafe(calls.stop)


def _next_look(caller: Caller) -> float:
    return min(_TICK_SECONDS, max(caller.deadline - time.monotonic(), 0))


def _end_of_grace(calls: Calls, traffic: Traffic) -> float:
    """Calls under way are paid for, so an error waits for them, but not for one that hangs."""
    return calls.failed_at + max(_LEAST_GRACE_SECONDS, _GRACE_CALLS * traffic.slowest_seconds)


def _forget_odd_ones(cache: Cache, account: Account) -> None:
    """Once a batch is refused. Kept, the answer that was to blame would fail every later run."""
    with closing(cache):
        cache.forget(account.odd_ones())


def _check_numbers(text: str) -> None:
    """Cached, an error message that came as an answer would fail every later run."""
    read_outputs([from_json(text)], 1)


def _placed(error: BaseException, row: int) -> BaseException:
    if isinstance(error, OutputError):
        error.row = row
    return error
