"""Explain chunks of instances on the user's executor."""

import os
import sys
import uuid
from collections.abc import Generator, Iterator
from concurrent import futures
from contextlib import AbstractContextManager, contextmanager
from typing import Any, final

from limette.engine.many.backlog import Backlog, Finished
from limette.engine.many.job import Job
from limette.engine.many.pace import SHARE_AT_RISK
from limette.engine.many.workers import UNPICKLABLE, Assignment, Chunk, Pool, cannot_travel
from limette.errors import LimetteError, add_note

# Long enough to hide a task's overhead, short enough that a kill loses little.
_CHUNK_SECONDS = 1.0
_MAX_GROWTH = 4
_CHUNKS_PER_WORKER = 2
_WAIT_SECONDS = 0.2


def pool_for(executor: Any, job: Job) -> AbstractContextManager[Pool]:
    """The user's executor as a `Pool`, which leaves nothing with the workers when it is closed."""
    if isinstance(executor, futures.Executor):
        return _plain_pool(executor, Assignment(job))
    distributed = sys.modules.get("distributed")
    if distributed is not None and isinstance(executor, distributed.Client):
        from limette.engine.many.dask_pool import Carrier, dask_pool

        return dask_pool(executor, Carrier(job))
    raise LimetteError(
        f"executor must be a concurrent.futures.Executor or a Dask Client, not {executor!r}. "
        "For two processes, pass concurrent.futures.ProcessPoolExecutor(2)."
    )


def explain_on(
    unopened: AbstractContextManager[Pool], backlog: Backlog, job: Job
) -> Generator[Finished, None, None]:
    """Yield chunks as they finish, until the backlog is empty and all are back."""
    if not backlog:
        return
    size, returned = 1, 0
    with unopened as pool, _InFlight(pool) as in_flight:
        while in_flight or backlog:
            try:
                room = _CHUNKS_PER_WORKER * pool.workers()
                if job.checkpointed:
                    size = min(size, 1 + int(returned * SHARE_AT_RISK / room))
                while backlog and len(in_flight) < room:
                    # Smaller towards the end, so that the workers finish together.
                    in_flight.submit(Chunk(*backlog.take(min(size, 1 + len(backlog) // room))))
            except Exception as error:  # A broken pool may still hold finished chunks.
                backlog.clear()
                yield Finished([], 0, failure=error)
            if in_flight:
                finished = in_flight.next_finished()
                returned += len(finished.results)
                growth = _CHUNK_SECONDS / max(finished.seconds, _CHUNK_SECONDS / _MAX_GROWTH)
                size = max(1, min(job.largest_chunk, round(len(finished.results) * growth)))
                yield finished


@final
class _InFlight:
    """The chunks that are with the workers. Leaving its block drops them."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._chunks: dict[futures.Future[Finished | None], Chunk] = {}
        self._sent_again: set[int] = set()

    def __enter__(self) -> "_InFlight":
        return self

    def __exit__(self, *_: object) -> None:
        for future in self._chunks:
            future.cancel()

    def __len__(self) -> int:
        return len(self._chunks)

    def submit(self, chunk: Chunk, *, with_job: bool = False) -> None:
        self._chunks[self._pool.submit(chunk, with_job)] = chunk

    def next_finished(self) -> Finished:
        while True:
            # Once Polars is imported, Ctrl-C no longer breaks a wait that has no end.
            if not (
                done := futures.wait(self._chunks, _WAIT_SECONDS, futures.FIRST_COMPLETED).done
            ):
                continue
            chunk = self._chunks.pop(future := done.pop())
            try:
                if (finished := future.result()) is not None:
                    return finished
                self.submit(chunk, with_job=True)
            except UNPICKLABLE as error:
                return Finished([], 0, failure=cannot_travel(error))
            except Exception as error:  # As when its worker died.
                if not self._send_again(chunk):
                    last = chunk.first + len(chunk.instances) - 1
                    add_note(error, f"Limette was waiting for instances {chunk.first} to {last}.")
                    return Finished([], 0, failure=error)

    def _send_again(self, chunk: Chunk) -> bool:
        """Give a lost chunk a second chance, if the executor still takes work."""
        if chunk.first in self._sent_again:
            return False
        self._sent_again.add(chunk.first)
        try:
            self.submit(chunk)
        except Exception:
            return False
        return True


# A worker of a plain executor cannot be told that a call is over, so it keeps only the latest few.
_MAX_ASSIGNMENTS = 2
_assignments: dict[str, Assignment] = {}


@contextmanager
def _plain_pool(executor: futures.Executor, assignment: Assignment) -> Iterator[Pool]:
    """The model travels only when a worker lacks it."""
    call = uuid.uuid4().hex

    def submit(chunk: Chunk, with_job: bool) -> futures.Future[Finished | None]:
        return executor.submit(_explain_chunk, call, assignment if with_job else None, chunk)

    # Executors have no public size, but the standard ones and most others have this.
    workers = getattr(executor, "_max_workers", None) or os.cpu_count() or 1
    try:
        yield Pool(submit, lambda: workers)
    finally:
        _assignments.pop(call, None)  # Threads keep it in this process.
        for driver in list(assignment.drivers.values()):
            driver.abandon()


def _explain_chunk(call: str, assignment: Assignment | None, chunk: Chunk) -> Finished | None:
    """Runs on a worker."""
    kept = _assignments.get(call) or assignment
    if kept is None:
        return None
    _assignments[call] = kept
    for older in list(_assignments)[:-_MAX_ASSIGNMENTS]:
        _assignments.pop(older, None)
    return kept.explain(chunk)
