"""Send orders to the model in batches that are bounded by memory, across instances."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from limette.explainers.orders import Ledger, Order
from limette.models.protocol import Decider, Model
from limette.surrogate.draws import Floats

_MAX_ROWS = 16_384
# Large inputs go in small batches, which stay in the cache and keep a network's activations small.
_LARGE_INPUT = 32 << 10
_LARGE_BATCH_BYTES = 4 << 20
_BATCH_BYTES = 32 << 20


def _rows_per_batch(input_bytes: int, outputs: int) -> int:
    room = _LARGE_BATCH_BYTES if input_bytes > _LARGE_INPUT else _BATCH_BYTES
    return max(1, min(_MAX_ROWS, room // max(input_bytes, 1), _BATCH_BYTES // (8 * outputs)))


class Sender:
    """Calls the model, and counts what it sends."""

    def __init__(self, model: Model, batch_size: int | None, report: Callable[[int], None]) -> None:
        """`report` hears the size of each batch that is done."""
        self._model, self._batch_size, self._report = model, batch_size, report
        self._decider = model if isinstance(model, Decider) else None
        self._outputs = 1  # Until the model has answered.
        self.sent = 0

    def fill(self, orders: Sequence[tuple[Order, Ledger]]) -> None:
        """Append each order's outputs to its ledger, and give an instance's its decision."""
        groups: dict[Hashable, list[tuple[Order, Ledger]]] = {}
        for order, ledger in orders:
            # A row's own value may widen a batch's dtypes, which must not touch shared outputs.
            key = (order.neighborhood.batch_key, order.universal, order.batch)
            groups.setdefault(key, []).append((order, ledger))
        for group in groups.values():
            for batch in self._batches(group):
                outputs, start = self._call([order for order, _ in batch]), 0
                for order, ledger in batch:
                    ledger.add(outputs[start : start + _size(order)])
                    start += _size(order)
            self._decide([(order, ledger) for order, ledger in group if ledger.decides])

    def _decide(self, instances: Sequence[tuple[Order, Ledger]]) -> None:
        if self._decider is None or not instances:
            return
        for batch in self._batches(instances):
            inputs = partial(_inputs, [order for order, _ in batch])
            outputs = np.concatenate([ledger.first(1) for _, ledger in batch])
            for (_, ledger), decision in zip(
                batch, self._decider.decide(inputs, outputs), strict=True
            ):
                ledger.decision = decision

    def _batches(
        self, orders: Sequence[tuple[Order, Ledger]]
    ) -> Iterator[list[tuple[Order, Ledger]]]:
        largest = max(order.neighborhood.input_bytes for order, _ in orders)
        limit = self._batch_size or _rows_per_batch(largest, self._outputs)
        batch, room = [], limit
        for order, ledger in orders:
            start, size = 0, _size(order)
            while start < size:
                taken = min(room, size - start)
                draws = None if order.draws is None else order.draws[start : start + taken]
                batch.append((Order(order.neighborhood, draws), ledger))
                start, room = start + taken, room - taken
                if not room:
                    yield batch
                    batch, room = [], limit
        if batch:
            yield batch

    def _call(self, orders: Sequence[Order]) -> Floats:
        count = sum(map(_size, orders))
        self.sent += count
        outputs = self._model(_inputs(orders), count)
        self._outputs = outputs.shape[1]
        self._report(count)
        return outputs


def _inputs(orders: Sequence[Order]) -> Any:
    parts = [
        order.neighborhood.original()
        if order.draws is None
        else order.neighborhood.part(order.draws)
        for order in orders
    ]
    return orders[0].neighborhood.join(parts)


def _size(order: Order) -> int:
    return 1 if order.draws is None else len(order.draws)
