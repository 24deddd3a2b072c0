"""Reading and writing the user's files, so that a failed write loses nothing."""

import errno
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from limette.errors import LimetteError, did_you_mean

FilePath: TypeAlias = str | os.PathLike[str]

# The failures that the path itself causes, as opposed to a full or broken disk.
_BAD_PATH = (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError)
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class NoRoomError(LimetteError, OSError):
    """A full disk. It is an `OSError` too, for the programs that catch that."""


def no_room(path: FilePath, error: OSError) -> NoRoomError:
    """The error for a file that there is no room for."""
    refusal = NoRoomError(
        f"Cannot write {os.fspath(path)!r}: {error.strerror}. "
        "Free some space, or name a file on another disk."
    )
    refusal.errno = error.errno
    return refusal


def as_path(path: FilePath) -> Path:
    """The path with `~` expanded. Anything that is not a path is refused."""
    if not isinstance(path, str | os.PathLike):
        raise LimetteError(f"Give a file's path, not an object of type {type(path).__name__}.")
    return Path(path).expanduser()


def check_suffix(path: FilePath, suffixes: Collection[str]) -> str:
    """The path's suffix in lower case, if it is one of `suffixes`."""
    suffix = as_path(path).suffix.lower()
    if suffix not in suffixes:
        raise LimetteError(
            f"Cannot tell which format to write to {os.fspath(path)!r}: end the name with one of "
            f"{', '.join(suffixes)}.{did_you_mean(suffix, suffixes)}"
        )
    return suffix


@contextmanager
def writing_to(path: FilePath) -> Iterator[None]:
    """Turn the system's refusal to write into a message with a cure."""
    try:
        yield
    except _BAD_PATH as error:
        raise LimetteError(
            f"Cannot write {os.fspath(path)!r}: {error.strerror}. "
            "Name a file in a folder that exists and that you may write to."
        ) from error
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise no_room(path, error) from None


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only once the block has succeeded."""
    # Resolved, so that a symbolic link is written through rather than replaced.
    final = as_path(path).resolve()
    draft = final.parent / f".limette-{os.urandom(8).hex()}.tmp"
    with writing_to(path):
        if final.exists() and not final.is_file():  # A device or a pipe must not be replaced.
            with final.open("wb") as stream:
                yield stream
            return
        file = draft.open("xb")
        try:
            with file:
                if final.is_file():
                    shutil.copymode(final, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def reading(path: FilePath) -> Iterator[BinaryIO]:
    """The file, open for reading."""
    try:
        with as_path(path).open("rb") as file:
            yield file
    except _BAD_PATH as error:
        raise LimetteError(
            f"Cannot read {os.fspath(path)!r}: {error.strerror}. Check the path."
        ) from error
