"""A progress bar that appears only once work has proved long, and only where someone watches."""

import math
import sys
import time
from collections.abc import Sequence
from types import TracebackType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

_PATIENCE_SECONDS = 1.0
_BAR_CELLS, _NAME_CELLS = 8, 16


def _watched() -> bool:
    ipython = sys.modules.get("IPython")
    in_notebook = ipython is not None and hasattr(ipython.get_ipython(), "kernel")
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """Counts up to `total`. `show` is True, False, or None to decide by the rule above.

    It keeps to one line, as a notebook can redraw no more. `deadline` is by `time.monotonic`.
    """

    def __init__(
        self, unit: str, total: int, show: bool | None, deadline: float = math.inf
    ) -> None:
        self._unit, self._total, self._deadline = unit, total, deadline
        self._wanted = _watched() if show is None else show
        self._began = self._advanced = time.monotonic()
        self._due = self._began + (0 if show else _PATIENCE_SECONDS)
        self._done = self._partly_done = 0
        self._leaders: Sequence[tuple[str, float]] = ()
        self._live: Live | None = None

    def __enter__(self) -> "Progress":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._live is not None:
            if kind is None:
                self._total = self._done
            self._live.stop()

    @property
    def is_shown(self) -> bool:
        """Whether it has appeared."""
        return self._live is not None

    def advance(self, count: int) -> None:
        """Note more work done."""
        self._done += count
        self.advance_partly(0)

    def advance_partly(self, count: int) -> None:
        """Note how much is done so far of what the next `advance` will count."""
        self._partly_done, self._advanced = count, time.monotonic()
        if self._live is None and self._wanted and self._advanced >= self._due:
            self._live = self._start()

    def foresee(self, total: int, leaders: Sequence[tuple[str, float]]) -> None:
        """Note a new estimate of all the work, and the names and weights that lead so far."""
        self._total, self._leaders = total, leaders
        if self._live is not None:
            self._live.refresh()

    def _start(self) -> "Live":
        from rich.console import Console
        from rich.live import Live

        # A notebook draws carriage returns and colours in a stream, and needs no widget for them.
        console = Console(stderr=True, force_jupyter=False, force_terminal=_watched())
        live = Live(
            get_renderable=self._line,
            console=console,
            transient=console.is_terminal,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        live.start(refresh=True)
        return live

    def _line(self) -> "RenderableType":
        from rich.progress_bar import ProgressBar
        from rich.table import Column, Table
        from rich.text import Text

        from limette.render.formats import column_format, short

        done = self._done + self._partly_done
        total = max(self._total, done)
        written = column_format(weight for _, weight in self._leaders)
        leaders = [f"{short(name, _NAME_CELLS)} {written(size)}" for name, size in self._leaders]
        line = Table.grid(
            *(Column(no_wrap=True) for _ in range(3)),
            Column(no_wrap=True, ratio=1),
            padding=(0, 1),
            expand=True,
        )
        line.add_row(
            "Explaining",
            ProgressBar(total, done, width=_BAR_CELLS),
            Text(f"{done:,}/{total:,} {self._unit}, {self._time_left(done, total)} left"),
            Text(" · ".join(leaders)),
        )
        return line

    def _time_left(self, done: int, total: int) -> str:
        end = self._began + (self._advanced - self._began) * total / done if done else math.inf
        if (end := min(end, self._deadline)) == math.inf:
            return "-:--"
        minutes, seconds = divmod(math.ceil(max(end - time.monotonic(), 0)), 60)
        return f"{minutes}:{seconds:02}" if minutes < 60 else f"{minutes / 60:.1f} h"
