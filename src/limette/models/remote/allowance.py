"""The count of calls and the time of the next, in a file that every copy of a model shares."""

import atexit
import os
import shutil
import socket
import struct
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, final

from limette.errors import LimetteError, OutOfCallsError, give_up

# The calls so far, and the time before which no other may start.
_RECORD = struct.Struct("<qd")


@final
class Allowance:
    """Admits calls. Copies that were pickled or forked draw on the same allowance."""

    def __init__(self, max_calls: int | None, per_minute: float | None) -> None:
        self._max_calls, self._gap = max_calls, 60 / per_minute if per_minute else 0.0
        self._folder, self._host = Path(tempfile.mkdtemp(prefix="limette-")), socket.gethostname()
        self._calls, self._not_before = 0, 0.0
        atexit.register(_remove, self._folder, os.getpid())

    @property
    def calls(self) -> int:
        """How many have been admitted."""
        with self._shared():
            return self._calls

    def admit(self) -> float:
        """Count a call and return 0, or else return the seconds to wait before asking again."""
        with self._shared():
            if self._max_calls is not None and self._calls >= self._max_calls:
                error = OutOfCallsError(
                    f"The model has had all {self._max_calls:,} calls that max_calls allows. Raise "
                    'it, or ask for less with max_samples, or for weights tolerance="ranking". '
                    "With a cache, the answers so far are not paid for again."
                )
                raise give_up(error, on_everything=True)
            now = time.time()
            if now < self._not_before:
                return self._not_before - now
            self._calls, self._not_before = self._calls + 1, now + self._gap if self._gap else 0.0
            return 0

    def pause(self, seconds: float) -> None:
        """Admit nothing for so long."""
        with self._shared():
            self._not_before = max(self._not_before, time.time() + seconds)

    @contextmanager
    def _shared(self) -> Iterator[None]:
        """Within the block, the fields are those of all copies."""
        if not self._folder.is_dir():
            self._start_apart()
        with _locked(self._folder / "calls") as file:
            if record := file.read(_RECORD.size):
                self._calls, self._not_before = _RECORD.unpack(record)
            yield
            file.seek(0)
            file.write(_RECORD.pack(self._calls, self._not_before))

    def _start_apart(self) -> None:
        """On the same machine, the first process has ended, so go on from the last count seen."""
        if socket.gethostname() != self._host and (self._max_calls is not None or self._gap):
            error = LimetteError(
                f"max_calls and per_minute are counted in {str(self._folder)!r} on {self._host}, "
                "which this machine cannot reach. Make the Remote with TMPDIR set to a folder that "
                "all workers share, or use workers on one machine."
            )
            raise give_up(error, on_everything=True)
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)


@contextmanager
def _locked(path: Path) -> Iterator[BinaryIO]:
    """Every call waits on this, and filelock takes several times as long as the bare lock."""
    flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)
    with os.fdopen(os.open(path, flags, 0o600), "r+b", buffering=0) as file:
        if sys.platform == "win32":
            from filelock import FileLock

            with FileLock(f"{path}.lock").acquire(poll_interval=0.001):
                yield file
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
            try:
                yield file
            finally:
                fcntl.flock(file, fcntl.LOCK_UN)  # Closing would leave it with a forked child.


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
