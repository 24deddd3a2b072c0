"""Run the loops of many instances together, so that they share batches and samples."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, final

from limette.explainers.backlog import Result
from limette.explainers.batching import Sender
from limette.explainers.loop import Job, Loop, explain_loop
from limette.explainers.memo import Memo
from limette.explainers.orders import Order
from limette.explainers.pace import STEP_INPUTS, Pace
from limette.explainers.retries import Pending, book, cancel, insist, unanswered
from limette.explanation.result import Explanation
from limette.neighborhoods.protocol import Neighborhood

# What the loops that have begun may hold between them.
_ALIVE_BYTES = 128 << 20
_STEP_BYTES = 32 << 20
# The model may have broken down, so the step ends there, and what it had answered is finished.
_MAX_FAILURES_IN_A_ROW = 8


@dataclass(frozen=True, slots=True)
class Work:
    """One call of `explain_many` without its instances: all that a worker needs.

    Attributes:
        job: The model and the options.
        neighborhoods: Gives those of a slice of the instances.
        batch_size: The explainer's.
        skips: Whether to go on past an instance that fails.
        checkpointed: Whether results are saved as they finish.
    """

    job: Job
    neighborhoods: Callable[[Any], Iterable[Neighborhood]]
    batch_size: int | None
    skips: bool
    checkpointed: bool


@dataclass(slots=True, eq=False)
class _Begun:
    """An instance under way, with its size in bytes and the memo's time when it began."""

    position: int
    neighborhood: Neighborhood
    loop: Loop
    size: int
    began: int
    orders: list[Pending] = field(default_factory=list)


@dataclass(slots=True)
class _Chunk:
    """Where a chunk's instances stand.

    Attributes:
        unread: Those not yet begun.
        again: Those to begin again, each alone, as their orders were withdrawn.
        waiting: Those whose orders are in this step, oldest first.
        ready: Those whose orders are answered, oldest first.
        shelved: Ready ones that are sent no more, as the chunk is ending early.
    """

    unread: Iterator[tuple[int, Neighborhood | Exception]]
    again: deque[tuple[int, Neighborhood]] = field(default_factory=deque)
    waiting: list[_Begun] = field(default_factory=list)
    ready: deque[_Begun] = field(default_factory=deque)
    shelved: list[_Begun] = field(default_factory=list)

    def withdraw(self, place: int) -> None:
        """Cancel the orders from a waiting instance on. Those after it will begin again."""
        withdrawn, self.waiting = self.waiting[place:], self.waiting[:place]
        cancel([pending for begun in withdrawn for pending in begun.orders])
        self.again += [(begun.position, begun.neighborhood) for begun in withdrawn[1:]]

    def end_early(self) -> None:
        """Send nothing more, but for the waiting instances."""
        self.unread = iter(())
        self.shelved += self.ready
        self.ready.clear()
        self.again.clear()


@final
class Driver:
    """Explains one chunk after another, and keeps what they share. For one thread only."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._sender = Sender(work.job.model, work.batch_size, lambda _: None)
        self._memo = Memo()
        self._pace = Pace(checkpointed=work.checkpointed)
        self._outputs: int | None = None

    @property
    def sent(self) -> int:
        """How many inputs the model has been sent."""
        return self._sender.sent

    def explain(self, instances: Any, first: int) -> Generator[Result, None, None]:
        """Yield each position with its explanation or its error. `first` is the chunk's own.

        Unless the work skips, an error ends the chunk once the instances before it are finished.
        """
        chunk = _Chunk(enumerate(_read(self._work, instances), first))
        try:
            while True:
                needed_since = yield from self._take_orders(chunk)
                if not chunk.waiting:
                    break
                yield from self._send(chunk)
                if needed_since is not None:
                    self._memo.trim(needed_since)
            yield from self._finish_answered(chunk.shelved)
            if needed_since is not None:
                self._memo.trim(needed_since)
        except BaseException:
            self._memo = Memo()  # It may count on outputs that will never come.
            raise

    def _take_orders(self, chunk: _Chunk) -> Generator[Result, None, int | None]:
        """Advance loops until a step is full. Returns when the last one to finish had begun."""
        # Every order of a step is filled before any of its loops goes on, since one loop may
        # wait for shared outputs that another ordered.
        ends: dict[int, int] = {}
        load, waiting_bytes, needed_since = 0.0, 0, None
        while load < 1:
            if chunk.ready:
                begun = chunk.ready.popleft()
            elif waiting_bytes >= _ALIVE_BYTES or not self._pace.has_room(
                len(chunk.waiting), self.sent
            ):
                break
            elif chunk.again:
                begun = self._begin(*chunk.again.popleft(), alone=True)
            elif (entry := next(chunk.unread, None)) is None:
                break
            elif isinstance(entry[1], Exception):
                yield self._failed(chunk, entry[0], entry[1])
                continue
            else:
                # The first runs alone, as the number of outputs is not yet known.
                begun = self._begin(entry[0], entry[1], alone=self._outputs is None)
            result = self._advance(begun, ends)
            if result is None:
                chunk.waiting.append(begun)
                waiting_bytes += begun.size
                load += sum(_load(pending.order) for pending in begun.orders)
            elif isinstance(result, Exception):
                yield self._failed(chunk, begun.position, result)
            else:
                needed_since = begun.began
                yield begun.position, result
        return needed_since

    def _begin(self, position: int, neighborhood: Neighborhood, *, alone: bool) -> _Begun:
        job, design = self._work.job, neighborhood.design
        size = _ALIVE_BYTES
        if self._outputs is not None and not alone:
            samples = min(job.options.budget, design.distinct_inputs or job.options.budget)
            sample_bytes = 128 + 16 * (design.features + self._outputs)
            # An image keeps its fill, its segments and its preview beside its pixels.
            size = samples * sample_bytes + 8 * neighborhood.input_bytes + (32 << 10)
        loop = explain_loop(job, neighborhood, self._memo)
        return _Begun(position, neighborhood, loop, size, self._memo.clock)

    def _advance(self, begun: _Begun, ends: dict[int, int]) -> Explanation | Exception | None:
        """How the loop ended, or None once it has new orders."""
        try:
            try:
                begun.orders = book(next(begun.loop), ends)
            except StopIteration as end:
                outcome = end.value
            else:
                return None
            explanation: Explanation = outcome.evidence.explanation(outcome.column, outcome.fit)
        except Exception as error:
            return error
        self._outputs = outcome.evidence.outputs.shape[1]
        self._pace.note_finished()
        return explanation

    def _send(self, chunk: _Chunk) -> Iterator[Result]:
        """Fill the orders of the waiting instances, and make those ready."""
        try:
            if not self._send_together(chunk.waiting):
                yield from self._send_apart(chunk)
        except (KeyboardInterrupt, SystemExit):
            owed = (place for place, each in enumerate(chunk.waiting) if unanswered(each.orders))
            chunk.withdraw(next(owed, len(chunk.waiting)))
            yield from self._finish_answered([*chunk.waiting, *chunk.ready, *chunk.shelved])
            raise
        chunk.ready.extendleft(reversed(chunk.waiting))
        chunk.waiting.clear()

    def _send_together(self, waiting: list[_Begun]) -> bool:
        orders = [(pending.order, pending.ledger) for begun in waiting for pending in begun.orders]
        began = time.perf_counter()
        try:
            self._sender.fill(orders)
        except Exception:
            return False  # If it matters, it comes again.
        if orders:
            self._pace.note_step(time.perf_counter() - began)
        return True

    def _send_apart(self, chunk: _Chunk) -> Iterator[Result]:
        """A batch holds many instances, so find those at fault by sending each one's alone."""
        place = in_a_row = 0
        while place < len(chunk.waiting):
            begun = chunk.waiting[place]
            try:
                insist(self._sender, begun.orders)
                place, in_a_row = place + 1, 0
                continue
            except Exception as error:
                failure, in_a_row = error, in_a_row + 1
            # Those after it may be counting on samples that it ordered for them all.
            shared = any(self._memo.holds(ledger) for _, ledger in unanswered(begun.orders))
            if shared or in_a_row == _MAX_FAILURES_IN_A_ROW or not self._work.skips:
                chunk.withdraw(place)
            else:
                del chunk.waiting[place]
            yield self._failed(chunk, begun.position, failure)

    def _failed(self, chunk: _Chunk, position: int, error: Exception) -> Result:
        if not self._work.skips:
            chunk.end_early()
        return position, error

    def _finish_answered(self, answered: Iterable[_Begun]) -> Iterator[Result]:
        """The explanations that need no more from the model."""
        for begun in answered:
            while (result := self._advance(begun, {})) is None and not begun.orders:
                pass
            if result is None:
                cancel(begun.orders)
            elif isinstance(result, Explanation):
                yield begun.position, result


def _load(order: Order) -> float:
    """How much of a step an order fills."""
    inputs = 1 if order.draws is None else len(order.draws)
    return inputs * max(1 / STEP_INPUTS, order.neighborhood.input_bytes / _STEP_BYTES)


def _read(work: Work, instances: Any) -> Iterator[Neighborhood | Exception]:
    """Each instance's neighborhood, or why it has none."""
    count = 0
    try:
        for neighborhood in _released(work.neighborhoods(instances)):
            yield neighborhood
            count += 1
    except Exception:
        pass  # Rows are read together, so the error may be any one's.
    for place in range(count, len(instances)):
        try:
            yield from work.neighborhoods(instances[place : place + 1])
        except Exception as error:
            yield error


def _released(neighborhoods: Iterable[Neighborhood]) -> Iterator[Neighborhood]:
    """Each in turn, without a list that would keep what the finished ones have cached."""
    if isinstance(neighborhoods, list):
        neighborhoods.reverse()
        while neighborhoods:
            yield neighborhoods.pop()
    else:
        yield from neighborhoods
