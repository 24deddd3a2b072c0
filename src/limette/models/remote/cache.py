"""Answers in a SQLite file, which several processes may share. See docs/file-format.md."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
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
_SELECT = "SELECT answer FROM answers WHERE model = ? AND input = ? AND occurrence = ?"

# A connection that is open during a fork leaves the child with wrong ideas of the file's locks.
_connected = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_connected.acquire,
        after_in_parent=_connected.release,
        after_in_child=_connected.release,
    )


class Key(NamedTuple):
    """Which call an answer is to. An input that is sent again has an answer for each time."""

    model: str
    input: bytes
    occurrence: int


@final
class Cache:
    """Holds no connection between uses, so it can be pickled, and its file moved or deleted."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise LimetteError(f"cache must be a file's path, such as 'answers.db', not {path!r}.")
        # A worker may have another working folder.
        self.path, self._name = Path(path).expanduser().resolve(), f"The cache {str(path)!r}"
        self._unsaved: list[tuple[str, bytes, int, str]] = []
        self.get([])

    def get(self, keys: Iterable[Key]) -> dict[Key, str]:
        """The JSON of those that it has."""
        found = {}
        with self._transaction("BEGIN") as database:
            for key in keys:
                # A damaged answer is asked for again, and replaced.
                with suppress(ValueError, TypeError, KeyError):
                    (text,) = database.execute(_SELECT, key).fetchone()
                    from_json(text)
                    found[key] = text
        return found

    def put(self, key: Key, text: str) -> None:
        """On return the answer is on the disk. Those that come during one write share the next."""
        self._unsaved.append((*key, text))
        with _connected:
            if rows := self._unsaved[:]:
                with self._transaction("BEGIN IMMEDIATE") as database:
                    database.executemany("REPLACE INTO answers VALUES (?, ?, ?, ?)", rows)
                del self._unsaved[: len(rows)]

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            with (
                _connected,
                closing(
                    sqlite3.connect(self.path, _BUSY_SECONDS, isolation_level=None)
                ) as database,
            ):
                self._prepare(database)
                database.execute(begin)
                yield database
                database.execute("COMMIT")
        except sqlite3.Error as error:
            raise self._refusal(
                f"cannot be used: {error}. Name a cache or a new file, in a folder that exists, "
                "that has room and that you may write to."
            ) from error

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

    def _refusal(self, fault: str) -> LimetteError:
        return give_up(LimetteError(f"{self._name} {fault}"), on_everything=True)
