"""The processes or the cluster that share a report's work."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, final

from limette import LimetteError
from limette.cli.extras import require
from limette.cli.messages import first_line, quoted
from limette.errors import check_count

_T = TypeVar("_T")
_CONNECT_SECONDS = 10
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def check_workers(jobs: int, scheduler: str | None, model_name: str) -> None:
    """Refuse what `executor` could not start."""
    if check_count("--jobs", jobs) > 1 and scheduler is not None:
        raise LimetteError("Give --jobs or --scheduler, not both.")
    if scheduler is not None:
        if _is_onnx(model_name):
            raise LimetteError("An .onnx model cannot be sent to a cluster. Use --jobs.")
        require("--scheduler", "dask", "distributed")


@contextmanager
def executor(jobs: int, scheduler: str | None, model_name: str) -> Iterator[Any]:
    """What to pass to `explain_many`."""
    if scheduler is not None:
        with _client(scheduler, model_name) as client:
            yield client
    elif jobs > 1 and _is_onnx(model_name):
        # A session cannot be pickled, and lets other threads run while it works.
        with ThreadPoolExecutor(jobs) as threads:
            yield threads
    elif jobs > 1:
        with _Processes(jobs) as pool:
            yield pool
    else:
        yield None


@final
class _Processes(Executor):
    """A pool that starts afresh when a worker has died, and that never outlives this process."""

    def __init__(self, jobs: int) -> None:
        self._max_workers = jobs
        # Only this process holds the pipe's other end, which closes however the process ends.
        self._lifeline, self._held = multiprocessing.Pipe(duplex=False)
        self._pool = self._start()

    def submit(self, task: Callable[..., _T], /, *args: Any, **kwargs: Any) -> Future[_T]:
        try:
            return self._pool.submit(task, *args, **kwargs)
        except BrokenExecutor:
            self._pool = self._start()
            return self._pool.submit(task, *args, **kwargs)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._lifeline, self._held:
            self._pool.shutdown(kill_workers=kind is not None)  # type: ignore[call-arg]

    def _start(self) -> Executor:
        # Unlike the standard pool, it can send lambdas, and never forks a model's threads.
        from joblib.externals.loky import ProcessPoolExecutor, cpu_count

        share = str(max(1, cpu_count() // self._max_workers))
        limits = {name: os.environ.get(name, share) for name in _THREAD_LIMITS}
        pool: Executor = ProcessPoolExecutor(
            self._max_workers, env=limits, initializer=_end_with, initargs=(self._lifeline,)
        )
        return pool


def _end_with(lifeline: Any) -> None:
    """Runs in each worker, and ends it when the command ends."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the command to act on.
    threading.Thread(target=watch, daemon=True).start()


def _is_onnx(model_name: str) -> bool:
    return model_name.lower().endswith(".onnx")


def _client(address: str, model_name: str) -> Any:
    import distributed

    place, colon, _ = model_name.rpartition(".py:")
    if colon:
        # The workers lack the file. Dask sends the code of what it cannot find by its name.
        module = Path(f"{place}.py").resolve().stem
        sys.modules[module] = ModuleType(module)
    cure = "Give a running Dask scheduler's address, such as tcp://127.0.0.1:8786."
    if not address.strip():
        raise LimetteError(f"--scheduler is empty. {cure}")
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise LimetteError(
            f"Cannot connect to {quoted(address)}: {first_line(error)}. {cure}"
        ) from error
