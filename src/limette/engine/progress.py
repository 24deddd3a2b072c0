"""A progress bar that appears only once work has proved long, and only where someone watches."""

import sys
import time
from types import TracebackType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

_PATIENCE_SECONDS = 1.0


def _watched() -> bool:
    ipython = sys.modules.get("IPython")
    in_notebook = ipython is not None and hasattr(ipython.get_ipython(), "kernel")
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """Counts up to `total`. `show` is True, False, or None to decide by the rule above."""

    def __init__(self, unit: str, total: int, show: bool | None) -> None:
        self._unit, self._total, self._done = unit, total, 0
        self._wanted = _watched() if show is None else show
        self._due = time.monotonic() + (0 if show else _PATIENCE_SECONDS)
        self._bar: Bar | None = None

    def __enter__(self) -> "Progress":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._bar is not None:
            self._bar.stop()

    def advance(self, count: int) -> None:
        """Note more work done."""
        self._done += count
        if self._bar is None and self._wanted and time.monotonic() >= self._due:
            self._bar = self._start()
        if self._bar is not None:
            self._bar.update(self._bar.task_ids[0], completed=self._done)

    def _start(self) -> "Bar":
        from rich import progress
        from rich.console import Console

        # A notebook draws carriage returns and colours in a stream, and needs no widget for them.
        console = Console(stderr=True, force_jupyter=False, force_terminal=_watched())
        bar = progress.Progress(
            progress.TextColumn("Explaining"),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TextColumn(self._unit),
            progress.TimeRemainingColumn(),
            console=console,
            transient=console.is_terminal,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        bar.add_task("", total=self._total, completed=self._done)
        bar.start()
        return bar
