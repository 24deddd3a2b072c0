"""Answers in a SQLite file, which several processes may share. See docs/file-format.md."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, final

from limette.errors import LimetteError, give_up
from limette.models.remote.answers import from_json

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"LIME")
_BUSY_SECONDS = 60
_TABLE = """CREATE TABLE answers (
    model TEXT NOT NULL, input BLOB NOT NULL, occurrence INTEGER NOT NULL, answer TEXT NOT NULL,
    PRIMARY KEY (model, input, occurrence)
) WITHOUT ROWID"""
_OF_KEY = "FROM answers WHERE model = ? AND input = ? AND occurrence = ?"

_connections: dict[Path, sqlite3.Connection] = {}
_using = threading.RLock()


def _before_fork() -> None:
    """A connection that is open during a fork gives the child wrong ideas of the file's locks."""
    _using.acquire()
    while _connections:
        _connections.popitem()[1].close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_using.release, after_in_child=_using.release
    )


class Key(NamedTuple):
    """Which call an answer is to. An input that is sent again has an answer for each time."""

    model: str
    input: bytes
    occurrence: int


@final
class Cache:
    """Connects on demand. Once closed, its file is whole, and may be copied or deleted."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise LimetteError(f"cache must be a file's path, such as 'answers.db', not {path!r}.")
        # A worker may have another working folder.
        self.path, self._name = Path(path).expanduser().resolve(), f"The cache {str(path)!r}"
        self.get([])  # Refuse a bad file at once.
        self.close()

    def get(self, keys: Iterable[Key]) -> dict[Key, str]:
        """The JSON of those that it has."""
        found = {}
        with self._connected() as database:
            for key in keys:
                # A damaged answer is asked for again, and replaced.
                with suppress(ValueError, TypeError, KeyError):
                    (text,) = database.execute(f"SELECT answer {_OF_KEY}", key).fetchone()
                    from_json(text)
                    found[key] = text
        return found

    def put(self, key: Key, text: str) -> None:
        """From then on the answer survives a kill."""
        with self._connected() as database:
            database.execute("REPLACE INTO answers VALUES (?, ?, ?, ?)", (*key, text))

    def forget(self, keys: Iterable[Key]) -> None:
        """So that they are asked for again."""
        with self._connected() as database:
            database.executemany(f"DELETE {_OF_KEY}", keys)

    def close(self) -> None:
        """From then on the answers survive a power cut."""
        with _using:
            if (database := _connections.pop(self.path, None)) is not None:
                database.close()

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with _using:
                if self.path not in _connections:
                    _connections[self.path] = self._connect()
                yield _connections[self.path]
        except sqlite3.Error as error:
            self.close()
            raise self._refusal(
                f"cannot be used: {error}. Name a cache or a new file, in a folder that exists, "
                "that has room and that you may write to."
            ) from error

    def _connect(self) -> sqlite3.Connection:
        end = time.monotonic() + _BUSY_SECONDS
        while True:
            database = sqlite3.connect(
                self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                self._prepare(database)
                return database
            except BaseException as error:
                database.close()
                # A change of journal does not wait for another process, as statements do.
                is_busy = getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
                if not is_busy or time.monotonic() > end:
                    raise
            time.sleep(0.01)

    def _prepare(self, database: sqlite3.Connection) -> None:
        def number(query: str) -> int:
            return int(database.execute(query).fetchone()[0])

        if not number("PRAGMA application_id"):
            database.execute("BEGIN IMMEDIATE")  # Another process may be making it too.
            if not number("SELECT count(*) FROM sqlite_master"):
                database.execute(_TABLE)
                database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            database.execute("COMMIT")
        if number("PRAGMA application_id") != _APPLICATION_ID:
            raise self._refusal("is another program's database. Name another file.")
        if (version := number("PRAGMA user_version")) != FORMAT_VERSION:
            raise self._refusal(
                f"has format version {version}, and this release reads {FORMAT_VERSION}. Upgrade "
                "Limette, or name another file."
            )
        # An answer is then saved without a wait for the disk, and no power cut spoils the file.
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")

    def _refusal(self, fault: str) -> LimetteError:
        return give_up(LimetteError(f"{self._name} {fault}"), on_everything=True)
