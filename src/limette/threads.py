"""Keep BLAS to one thread in Limette's own work, and leave the model the user's settings.

Our matrices are too small to gain from threads, and BLAS's idle ones spin for a while after each
product, on the cores that a model's OpenMP threads are about to need.

The limit may hold for the whole process, and threadpoolctl lets only the thread that set it undo
it. So a thread sets it only if no other is in Limette's work or in a model call, and a model call
that begins meanwhile waits until it is undone.
"""

import os
import sys
import threading
import warnings
from collections import Counter
from contextlib import AbstractContextManager, ExitStack
from typing import Any, final


def one_blas_thread() -> AbstractContextManager[None]:
    """Around Limette's own work. It may be nested, and entered by several threads at once."""
    return _Span(own_work=1, model_calls=0)


def user_blas_threads() -> AbstractContextManager[None]:
    """Around a call to the model, which then has the user's settings wherever it is made."""
    return _Span(own_work=0, model_calls=1)


@final
class _Span:
    """Not made by `contextmanager`, which fails on a model's error that is a frozen dataclass."""

    def __init__(self, own_work: int, model_calls: int) -> None:
        self._limit, self._own_work, self._model_calls = _limit, own_work, model_calls

    def __enter__(self) -> None:
        try:
            self._limit.count(self._own_work, self._model_calls)
        except BaseException:  # As for Ctrl-C while it waits.
            self.__exit__()
            raise

    def __exit__(self, *_: object) -> None:
        self._limit.count(-self._own_work, -self._model_calls)


@final
class _Limit:
    """Counts what is under way, and sets the libraries to match."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._own_work: Counter[int] = Counter()  # By thread: how deep it is.
        self._model_calls = 0
        self._blas: Any = None
        self._modules_at_search = 0
        # While the limit is on: the thread that set it, and threadpoolctl's means to undo it.
        self._holder: int | None = None
        self._undo = ExitStack()

    def lift(self) -> None:
        self._undo.close()
        self._holder = None

    def count(self, own_work: int, model_calls: int) -> None:
        thread = threading.get_ident()
        with self._changed:
            self._model_calls += model_calls
            self._own_work[thread] += own_work
            if not self._own_work[thread]:
                del self._own_work[thread]
            wanted = self._own_work.keys() == {thread} and not self._model_calls
            if wanted and self._holder is None:
                self._impose(thread)
            elif not wanted and self._holder == thread:
                self.lift()
                self._changed.notify_all()
            while model_calls > 0 and self._holder is not None:
                self._changed.wait()

    def _impose(self, thread: int) -> None:
        # A search takes milliseconds, and a new BLAS comes with an import.
        if len(sys.modules) != self._modules_at_search:
            self._blas = _find_blas()
            self._modules_at_search = len(sys.modules)
        if any((library.num_threads or 1) > 1 for library in self._blas.lib_controllers):
            self._holder = thread
            self._undo.enter_context(self._blas.limit(limits=1))


def _find_blas() -> Any:
    from threadpoolctl import ThreadpoolController

    with warnings.catch_warnings():
        # It warns of two OpenMP libraries in one process, which is not of our making.
        warnings.simplefilter("ignore", RuntimeWarning)
        return ThreadpoolController().select(user_api="blas")


def _start_afresh() -> None:
    """A forked child has none of the threads that were counted, or that held the lock."""
    global _limit
    _limit.lift()
    _limit = _Limit()


_limit = _Limit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
