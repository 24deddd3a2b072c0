"""What one instance asks of the model, and where the answers are kept."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias, final

import numpy as np

from limette.models.protocol import Decision
from limette.neighborhoods.protocol import Neighborhood
from limette.surrogate.draws import Draws, Floats, Ints
from limette.surrogate.sample import Sample, Series, Shared


@dataclass(frozen=True, slots=True)
class Order:
    """Inputs for the model: the instance itself where `draws` is None.

    Orders share a batch only if their `batch` is the same, so that one can be sent twice alike.
    """

    neighborhood: Neighborhood
    draws: Draws | None
    batch: int = 0

    @property
    def universal(self) -> bool:
        """Whether the inputs take nothing from the instance."""
        quantiles = None if self.draws is None else self.draws.quantiles
        return quantiles is not None and not np.isnan(quantiles.sum())


@dataclass(slots=True)
class Ledger:
    """The outputs of one series, and how many of its inputs have been ordered.

    Attributes:
        decides: Whether this is the instance's own, and gets the model's `decision` on it.
        columns: The outputs that are kept, if not all.
    """

    outputs: list[Floats] = field(default_factory=list)
    ordered: int = 0
    decides: bool = False
    decision: Decision | None = None
    columns: Ints | None = None

    def add(self, outputs: Floats) -> None:
        """Keep the outputs of the next rows."""
        self.outputs.append(outputs if self.columns is None else outputs[:, self.columns])

    def first(self, rows: int) -> Floats:
        """The outputs of the series' first rows."""
        if len(self.outputs) > 1:
            self.outputs[:] = [np.concatenate(self.outputs)]
        return self.outputs[0][:rows]


Orders: TypeAlias = list[tuple[Order, Ledger]]


@final
class Answers:
    """The ledgers of one instance. No input is ordered twice, but on purpose.

    Attributes:
        instance: The first answer about the instance itself, which keeps every output.
        columns: The outputs that the other ledgers keep, if not all.
        repeated: The rows of the sample that were asked about again, in order.
    """

    def __init__(self, neighborhood: Neighborhood, shared: Shared) -> None:
        self._neighborhood, self._shared = neighborhood, shared
        self._ledgers: dict[Hashable, Ledger] = {}
        self._used: dict[Hashable, int] = {}
        self._repeats: list[Hashable] = []
        self.instance = Ledger(decides=True)
        self.columns: Ints | None = None
        self.repeated: Ints = np.zeros(0, np.intp)

    @property
    def spent(self) -> int:
        """How many inputs the model would have been sent for this instance alone."""
        return 1 + sum(self._used.values())

    def order(self, series: Sequence[Series]) -> Orders:
        """What is still to be asked of these series."""
        orders = []
        for one in series:
            ledger = self._ledger(one.key, len(one.draws), shared=one.shared)
            if ledger.ordered < len(one.draws):
                orders.append((Order(self._neighborhood, one.draws[ledger.ordered :]), ledger))
                ledger.ordered = len(one.draws)
        return orders

    def order_again(self, sample: Sample, rows: Ints, batch: int = 0) -> Orders:
        """Ask again about the instance, as row 0, or rows of the first series. They ascend."""
        if not len(rows):
            return []
        first, own = sample.series[0], int((rows == 0).sum())
        shared = first.shared and not own
        key = first.key, "again", batch, rows.tobytes() if shared else len(self._repeats)
        ledger = self._ledger(key, len(rows), shared=shared)
        self._repeats.append(key)
        self.repeated = np.concatenate([self.repeated, rows])
        if ledger.ordered:
            return []
        ledger.ordered = len(rows)
        orders = [Order(self._neighborhood, None, batch)] * own
        if own < len(rows):
            orders.append(Order(self._neighborhood, first.draws[rows[own:] - 1], batch))
        return [(order, ledger) for order in orders]

    def outputs(self, series: Sequence[Series]) -> Floats:
        """At the instance, and then at these series."""
        own = self.instance.first(1)
        parts = [self._ledgers[one.key].first(len(one.draws)) for one in series]
        return np.concatenate([own if self.columns is None else own[:, self.columns], *parts])

    def outputs_again(self) -> Floats:
        """At the rows that were repeated."""
        parts = [self._ledgers[key].first(self._used[key]) for key in self._repeats]
        return np.concatenate([self.outputs(())[:0], *parts])

    def keep_only(self, columns: Ints) -> None:
        """Let go of the other outputs. Other instances may need others, so nothing is shared."""
        self.columns = columns
        for key, ledger in self._ledgers.items():
            rows = self._used[key]
            self._ledgers[key] = Ledger([ledger.first(rows)[:, columns]], rows, columns=columns)

    def _ledger(self, key: Hashable, rows: int, *, shared: bool) -> Ledger:
        self._used[key] = max(self._used.get(key, 0), rows)
        if shared and self.columns is None:
            self._ledgers[key] = self._shared.setdefault(("outputs", key), Ledger())
        return self._ledgers.setdefault(key, Ledger(columns=self.columns))
