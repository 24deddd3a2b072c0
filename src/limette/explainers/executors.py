"""Explain chunks of instances on the user's executor."""

import os
import pickle
import sys
import threading
import time
import traceback
import uuid
from collections.abc import Generator, Iterable
from concurrent import futures
from dataclasses import dataclass, field
from typing import Any, Protocol, final

from limette.errors import LimetteError
from limette.explainers.backlog import MAX_CHUNK, Backlog, Finished, Result
from limette.explainers.driver import Driver, Work
from limette.explainers.failures import add_note
from limette.explainers.pace import SHARE_AT_RISK

# Long enough to hide a task's overhead, short enough that a kill loses little.
_CHUNK_SECONDS = 1.0
_MAX_GROWTH = 4
_CHUNKS_PER_WORKER = 2


class Pool(Protocol):
    """Workers that can be given the chunks of one call."""

    def open(self) -> None:
        """Make ready for the first chunk."""

    def close(self) -> None:
        """Drop the chunks in flight, and all that the call has left with the workers."""

    def workers(self) -> int:
        """How many chunks can run at once."""

    def submit(self, chunk: Any, first: int) -> None:
        """Send a chunk, whose first instance has that position."""

    def next_finished(self) -> Finished:
        """Wait for any one of the chunks in flight."""


def pool_for(executor: Any, work: Work) -> Pool:
    """The user's executor as a `Pool`."""
    if isinstance(executor, futures.Executor):
        return _FuturesPool(executor, work)
    distributed = sys.modules.get("distributed")
    if distributed is not None and isinstance(executor, distributed.Client):
        from limette.explainers.dask_pool import DaskPool

        return DaskPool(executor, work)
    raise LimetteError(
        f"executor must be a concurrent.futures.Executor or a Dask Client, not {executor!r}. "
        "For two processes, pass concurrent.futures.ProcessPoolExecutor(2)."
    )


def explain_on(
    pool: Pool, backlog: Backlog, *, checkpointed: bool
) -> Generator[Finished, None, None]:
    """Yield chunks as they finish, until the backlog is empty and all are back."""
    if not backlog:
        return
    size, in_flight, returned = 1, 0, 0
    try:
        pool.open()
        while in_flight or backlog:
            try:
                room = _CHUNKS_PER_WORKER * pool.workers()
                if checkpointed:
                    size = min(size, 1 + int(returned * SHARE_AT_RISK / room))
                while backlog and in_flight < room:
                    # Smaller towards the end, so that the workers finish together.
                    chunk, first = backlog.take(min(size, 1 + len(backlog) // room))
                    # A tensor's slice would be pickled with the whole tensor's storage.
                    pool.submit(chunk.clone() if hasattr(chunk, "clone") else chunk, first)
                    in_flight += 1
            except Exception as error:  # A broken pool may still hold finished chunks.
                backlog.clear()
                yield Finished([], 0, failure=error)
            if in_flight:
                finished = pool.next_finished()
                in_flight, returned = in_flight - 1, returned + len(finished.results)
                size = _next_size(finished)
                yield finished
    finally:
        pool.close()


def _next_size(finished: Finished) -> int:
    growth = _CHUNK_SECONDS / max(finished.seconds, _CHUNK_SECONDS / _MAX_GROWTH)
    return max(1, min(MAX_CHUNK, round(len(finished.results) * growth)))


@final
@dataclass(frozen=True, slots=True)
class Assignment:
    """A call's work as a worker keeps it. Each thread has a driver, whose memo outlives a chunk."""

    work: Work
    home: int = field(default_factory=os.getpid)
    drivers: dict[int, Driver] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return Assignment, (self.work, self.home)

    def explain(self, chunk: Any, first: int) -> Finished:
        """Explain a chunk. A failure is returned, so that what was finished before it is kept."""
        thread = threading.get_ident()
        if thread not in self.drivers:
            self.drivers[thread] = Driver(self.work)
        driver = self.drivers[thread]
        began, sent = time.perf_counter(), driver.sent
        results: list[Result] = []
        failure: BaseException | None = None
        try:
            for position, result in driver.explain(chunk, first):
                if isinstance(result, Exception):
                    result = self._fit_to_travel(result)
                results.append((position, result))
        except Exception as error:
            failure = self._fit_to_travel(error)
        except BaseException as error:
            failure = error
        return Finished(results, driver.sent - sent, time.perf_counter() - began, failure)

    def _fit_to_travel(self, error: Exception) -> Exception:
        return error if os.getpid() == self.home else _with_traceback(error)


def _with_traceback(error: Exception) -> Exception:
    """The error with its traceback as a note, or a stand-in if it cannot be unpickled."""
    if type(error) is LimetteError:
        return error
    frames = "".join(traceback.format_tb(error.__traceback__))
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        error = RuntimeError("".join(traceback.format_exception_only(error)).rstrip())
    add_note(error, f"The worker's traceback:\n{frames.rstrip()}")
    return error


def cannot_travel(error: Exception) -> LimetteError:
    """The error for a model or an instance that cannot be pickled."""
    refusal = LimetteError(
        f"The explainer or an instance could not be sent to the workers: {error}. Define the "
        "model's function at the top level of a module, or use a ThreadPoolExecutor."
    )
    refusal.__cause__ = error
    return refusal


def lost(positions: range, error: Exception) -> Finished:
    """The report for a chunk that never came back, as when its worker died."""
    add_note(error, f"Limette was waiting for instances {positions[0]} to {positions[-1]}.")
    return Finished([], 0, failure=error)


# A worker of a plain executor cannot be told that a call is over, so it keeps only the latest few.
_MAX_ASSIGNMENTS = 2
_assignments: dict[str, Assignment] = {}


def _explain_chunk(
    call: str, assignment: Assignment | None, chunk: Any, first: int
) -> Finished | None:
    """Runs on a worker. None asks for the chunk again, this time with the assignment."""
    kept = _assignments.get(call) or assignment
    if kept is None:
        return None
    _assignments[call] = kept
    _forget(list(_assignments)[:-_MAX_ASSIGNMENTS])
    return kept.explain(chunk, first)


def _forget(calls: Iterable[str]) -> None:
    for call in calls:
        _assignments.pop(call, None)


@final
class _FuturesPool:
    """A `concurrent.futures.Executor`. The model travels only when a worker lacks it."""

    def __init__(self, executor: futures.Executor, work: Work) -> None:
        self._executor, self._assignment = executor, Assignment(work)
        self._call = uuid.uuid4().hex
        self._in_flight: dict[futures.Future[Finished | None], tuple[Any, int]] = {}
        self._sent_again: set[int] = set()

    def open(self) -> None:
        pass

    def close(self) -> None:
        for future in self._in_flight:
            future.cancel()
        _forget([self._call])  # Threads keep it in this process.

    def workers(self) -> int:
        # Executors have no public size, but the standard ones and most others have this.
        return getattr(self._executor, "_max_workers", None) or os.cpu_count() or 1

    def submit(self, chunk: Any, first: int, assignment: Assignment | None = None) -> None:
        future = self._executor.submit(_explain_chunk, self._call, assignment, chunk, first)
        self._in_flight[future] = chunk, first

    def next_finished(self) -> Finished:
        while True:
            future = futures.wait(self._in_flight, return_when=futures.FIRST_COMPLETED).done.pop()
            chunk, first = self._in_flight.pop(future)
            try:
                if (finished := future.result()) is not None:
                    return finished
                self.submit(chunk, first, self._assignment)
            except (pickle.PicklingError, AttributeError, TypeError) as error:
                return Finished([], 0, failure=cannot_travel(error))
            except Exception as error:
                if not self._send_again(chunk, first):
                    return lost(range(first, first + len(chunk)), error)

    def _send_again(self, chunk: Any, first: int) -> bool:
        """Give a lost chunk a second chance, if the executor still takes work."""
        if first in self._sent_again:
            return False
        self._sent_again.add(first)
        try:
            self.submit(chunk, first)
        except Exception:
            return False
        return True
