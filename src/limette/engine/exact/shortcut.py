"""Decide, for each row of a table, between exact weights and sampling."""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, final

from limette.engine.batching import Sender
from limette.engine.options import Options
from limette.engine.shortcut import Start
from limette.errors import LimetteError
from limette.exact.structure import MisreadError, NotExactError, TooLargeError
from limette.models.protocol import Model
from limette.neighborhoods.base import Neighborhood
from limette.neighborhoods.tabular.dense import DenseTable
from limette.sampling.kernels import Kernel

if TYPE_CHECKING:
    from limette.engine.exact.checked import CheckedModel

# Reading so many nodes costs about twice as much as sampling around one row.
_MAX_NODES = 70_000
# For so many rows reading hardly counts. Past this many nodes, each row costs more than sampling.
_MANY_ROWS, _MAX_NODES_FOR_MANY = 50, 700_000


def not_exact(reason: object) -> LimetteError:
    """The error for `exact=True`."""
    return LimetteError(
        f"exact=True, but these weights have no closed form, because {reason}. "
        "Leave out exact, to sample where that is needed."
    )


@final
class ExactShortcut:
    """The `Shortcut` of a dense table. It reads the model when first asked, and after a refit.

    `forced` refuses whatever would be sampled, and reads a model however large it is.
    """

    def __init__(
        self, given: Any, model: Model, table: DenseTable, kernel: Kernel, forced: bool
    ) -> None:
        """`given` is the model as the user gave it."""
        self._arguments = given, model, table, kernel, forced
        self._given, self._model, self._table, self._kernel, self._forced = self._arguments
        self._lock = threading.Lock()
        self._checked: CheckedModel | NotExactError = NotExactError()
        # The limit under which that was read, and whether the model is still as it was.
        self._max_nodes = 0.0
        self._is_current: Callable[[], bool] = lambda: False

    def __reduce__(self) -> tuple[Any, ...]:
        return ExactShortcut, self._arguments

    def take(
        self, neighborhoods: Sequence[Neighborhood], options: Options, sender: Sender
    ) -> list[Start]:
        return self._take(neighborhoods, options, sender, whole=False)

    def take_one(self, neighborhood: Neighborhood, options: Options, sender: Sender) -> Start:
        return self._take([neighborhood], options, sender, whole=True)[0]

    def _take(
        self, neighborhoods: Sequence[Any], options: Options, sender: Sender, whole: bool
    ) -> list[Start]:
        checked = self._current(options, sender)
        if isinstance(checked, NotExactError):
            return [self._sampled(checked)] * len(neighborhoods)
        if reason := checked.why_not(options):
            self._sampled(reason)
        alike: dict[Hashable, list[int]] = defaultdict(list)
        for place, neighborhood in enumerate(neighborhoods[: checked.most_rows(options)]):
            alike[neighborhood.batch_key].append(place)
        found: dict[int, Start | NotExactError] = {}
        for places in alike.values():
            rows = [neighborhoods[place] for place in places]
            starts: Sequence[Start | NotExactError]
            try:
                starts = (
                    checked.guides(rows, options)
                    if reason
                    else checked.explain(rows, options, sender, forced=self._forced, whole=whole)
                )
            except NotExactError as error:  # A row cannot be encoded.
                if len(rows) > 1:
                    raise  # Fewer will be offered.
                starts = [error]
            found |= zip(places, starts, strict=True)
        misread = any(isinstance(start, MisreadError) for start in found.values())
        if misread and not checked.still_agrees(sender):  # It has changed in a way that was missed.
            self._is_current = lambda: False
            return self._take(neighborhoods, options, sender, whole)
        ordered = (found[place] for place in range(len(found)))
        return [self._sampled(own) if isinstance(own, NotExactError) else own for own in ordered]

    def _sampled(self, reason: object) -> Start:
        if self._forced:
            raise not_exact(reason)
        return None

    def _current(self, options: Options, sender: Sender) -> "CheckedModel | NotExactError":
        """What a call gets depends on its own size, and never on the calls before it."""
        limits = [math.inf] if self._forced else [_MAX_NODES]
        if options.instances >= _MANY_ROWS:
            limits.append(_MAX_NODES_FOR_MANY)
        with self._lock:
            if not self._is_current():
                self._read(limits[0], sender)
            if isinstance(self._checked, TooLargeError) and self._max_nodes < limits[-1]:
                self._read(limits[-1], sender)
            return self._checked if self._max_nodes <= max(limits) else TooLargeError()

    def _read(self, max_nodes: float, sender: Sender) -> None:
        from limette.exact.reading import Watch, read

        is_current = Watch(self._given).is_current
        try:
            structure = read(self._given, self._table.example(), max_nodes)
            is_current = structure.is_current
            # Only now, as it brings in SciPy.
            from limette.engine.exact.checked import CheckedModel

            self._checked = CheckedModel(
                structure, self._table, self._kernel, self._model, sender, max_nodes
            )
        except NotExactError as error:
            self._checked = error.with_traceback(None)
        self._max_nodes, self._is_current = max_nodes, is_current
