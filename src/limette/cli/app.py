"""The commands under one name, and what each kind of failure prints and returns."""

import io
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from cyclopts import App, CycloptsError, Parameter

from limette import Explanations, LimetteError
from limette.cli.advice import as_flags
from limette.cli.commands import explain, report
from limette.cli.demo import demo
from limette.cli.messages import pending_notes, tell, tell_notes
from limette.cli.results import rescue
from limette.cli.saved import compare, show
from limette.engine.many.failures import finished_note
from limette.errors import OutOfCallsError
from limette.explanation.files import NO_ROOM

_FAILED, _BAD_INPUT, _OUT_OF_CALLS, _INTERRUPTED, _TERMINATED = 1, 2, 3, 130, 143


class _Terminated(KeyboardInterrupt):
    """SIGTERM has come."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    app = App(
        name="limette",
        help="Explain a model's predictions with LIME.",
        version=lambda: f"limette {version('limette')}",
        default_parameter=Parameter(negative=()),
    )
    commands: list[Callable[..., None]] = [explain, report, show, compare, demo]
    for position, command in enumerate(commands):
        app.command(command, sort_key=position)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A legacy encoding may lack a user's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        tokens = sys.argv[1:] if arguments is None else arguments
        chosen, bound, _ = app.parse_args(tokens, print_error=False, exit_on_error=False)
        with _keeping_finished_work(bound.arguments), _stopping_on_sigterm():
            chosen(*bound.args, **bound.kwargs)
        sys.stdout.flush()
    except CycloptsError as error:
        tell(f"Error: {' '.join(str(error).split())} See --help.")
        return _BAD_INPUT
    except OutOfCallsError as error:
        _tell_with_notes(f"Stopped. {as_flags(str(error))}", error)
        return _OUT_OF_CALLS
    except LimetteError as error:
        _tell_with_notes(f"Error: {error}", error)
        return _BAD_INPUT
    except KeyboardInterrupt as error:
        if hasattr(error, "__notes__"):
            _tell_with_notes("Stopped.", error)
        return _TERMINATED if isinstance(error, _Terminated) else _INTERRUPTED
    except BrokenExecutor as error:
        _tell_with_notes(
            "Error: A worker process died, and so did its replacement. The model may crash, or "
            "need more memory: try fewer --jobs.",
            error,
        )
        return _FAILED
    except BrokenPipeError:
        _drop_output()  # The reader has left, as `head` does.
        return _FAILED
    except Exception as error:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            _drop_output()
            _tell_with_notes(f"Error: {error.strerror}. Free some space.", error)
            return _BAD_INPUT
        tell_notes()
        # Usually the model's own, whose message may quote the user's text.
        for line in traceback.format_exc().rstrip().split("\n"):
            tell(line)
        return _FAILED
    finally:
        pending_notes.clear()
    return 0


@contextmanager
def _keeping_finished_work(arguments: Mapping[str, Any]) -> Iterator[None]:
    """The results on an error would end with this process, so put them in a file."""
    try:
        yield
    except BaseException as error:
        finished = getattr(error, "finished", None)
        if isinstance(finished, Explanations) and finished and arguments.get("out"):
            kept = finished._shared(not arguments.get("no_instance"))
            note = rescue(kept, arguments["out"][0], arguments.get("checkpoint"))
            error.__notes__[error.__notes__.index(finished_note(finished))] = note
        raise


@contextmanager
def _stopping_on_sigterm() -> Iterator[None]:
    """Stop as for Ctrl-C, which ends the workers and keeps what is finished."""

    def stop(*_: object) -> None:
        raise _Terminated

    if threading.current_thread() is not threading.main_thread():  # Only that one gets signals.
        yield
        return
    before = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _tell_with_notes(line: str, error: BaseException) -> None:
    tell(" ".join([line, *getattr(error, "__notes__", ())]))


def _drop_output() -> None:
    """Output that cannot be written would fail again when Python flushes it at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
