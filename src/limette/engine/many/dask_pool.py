"""A Dask cluster as a `Pool`. Imported only once the user has passed a `Client`."""

import pickle
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, final

import distributed

from limette.engine.many.backlog import Finished
from limette.engine.many.job import Job
from limette.engine.many.workers import UNPICKLABLE, Assignment, Chunk, Pool, cannot_travel

_unpickling = threading.Lock()


@final
class Carrier(distributed.WorkerPlugin):  # type: ignore[misc]
    """Dask gives a plugin to each worker once, and to those that join or restart later."""

    def __init__(self, job: Job) -> None:
        # As bytes, so that a worker that cannot rebuild the model fails a task and stays alive.
        try:
            self._pickled = distributed.protocol.pickle.dumps(Assignment(job))
        except UNPICKLABLE as error:
            raise cannot_travel(error) from error
        self._assignment: Assignment | None = None

    def assignment(self) -> Assignment:
        """The job, rebuilt on first use."""
        with _unpickling:
            if self._assignment is None:
                self._assignment = pickle.loads(self._pickled)
                self._pickled = b""
        return self._assignment


@contextmanager
def dask_pool(client: Any, carrier: Carrier) -> Iterator[Pool]:
    """Dask's own executor, whose scheduler runs a chunk again when its worker dies."""
    call, executor = f"limette-{uuid.uuid4().hex}", client.get_executor(pure=False)
    try:
        client.register_plugin(carrier, name=call)
        yield Pool(
            submit=lambda chunk, _: executor.submit(_explain_chunk, call, chunk),
            # A cluster that scales with demand starts with none.
            workers=lambda: max(sum(client.nthreads().values()), 1),
        )
    finally:
        # Tidying up must not cost the results, or hide the error that ended the call.
        with suppress(Exception):
            client.unregister_worker_plugin(call)


def _explain_chunk(call: str, chunk: Chunk) -> Finished:
    carrier: Carrier = distributed.get_worker().plugins[call]
    return carrier.assignment().explain(chunk)
