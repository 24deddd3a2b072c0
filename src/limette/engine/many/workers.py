"""What runs on a worker, and how its errors get back."""

import os
import pickle
import threading
import time
import traceback
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass, field
from typing import Any, NamedTuple, final

from limette.engine.many.backlog import Finished, Result
from limette.engine.many.driver import Driver
from limette.engine.many.job import Job
from limette.errors import LimetteError, OutOfCallsError, add_note

# What `pickle` raises for an object that it cannot save.
UNPICKLABLE = (pickle.PicklingError, AttributeError, TypeError)


@final
class Chunk:
    """Neighbouring instances, and the position of the first. No tuple, which Dask would search."""

    def __init__(self, instances: Any, first: int) -> None:
        # A tensor's slice would be pickled with the whole tensor's storage.
        self.instances = instances.clone() if hasattr(instances, "clone") else instances
        self.first = first


class Pool(NamedTuple):
    """Workers that are ready for the chunks of one call.

    Attributes:
        submit: Sends a chunk, with the job itself if the flag is set. A worker that lacks the
            job gives None.
        workers: How many chunks can run at once.
    """

    submit: Callable[[Chunk, bool], "futures.Future[Finished | None]"]
    workers: Callable[[], int]


@final
@dataclass(frozen=True, slots=True)
class Assignment:
    """A job as a worker keeps it. Each thread has a driver, whose cache outlives a chunk."""

    job: Job
    home: int = field(default_factory=os.getpid)
    drivers: dict[int, Driver] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return Assignment, (self.job, self.home)

    def explain(self, chunk: Chunk) -> Finished:
        """Explain a chunk. A failure is returned, so that what was finished before it is kept."""
        thread = threading.get_ident()
        if thread not in self.drivers:
            self.drivers[thread] = Driver(self.job)
        driver = self.drivers[thread]
        began, sent = time.perf_counter(), driver.sent
        results: list[Result] = []
        failure: BaseException | None = None
        try:
            for position, result in driver.explain(chunk.instances, chunk.first):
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
    if type(error) in (LimetteError, OutOfCallsError):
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
