"""Send again what a failed call left unanswered, and nothing that was answered."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from limette.explainers.batching import Sender
from limette.explainers.orders import Ledger, Order

# A fault has recurred once an instance's inputs, sent alone, have failed this often in a row.
_ATTEMPTS = 3


@dataclass(frozen=True, slots=True)
class Pending:
    """An order whose outputs will be its ledger's rows from `start` to `end`."""

    order: Order
    ledger: Ledger
    start: int
    end: int


def book(orders: Iterable[tuple[Order, Ledger]], ends: dict[int, int]) -> list[Pending]:
    """Note where the outputs will go. `ends` follows the ledgers of one step, by their ids."""
    booked = []
    for order, ledger in orders:
        start = ends[id(ledger)] if id(ledger) in ends else _rows_in(ledger)
        ends[id(ledger)] = start + _size(order)
        booked.append(Pending(order, ledger, start, ends[id(ledger)]))
    return booked


def unanswered(booked: Sequence[Pending]) -> list[tuple[Order, Ledger]]:
    """What is left of some orders after a call that did not return."""
    left = []
    for pending in booked:
        order, ledger = pending.order, pending.ledger
        if ledger.decides and ledger.decision is None:
            ledger.outputs.clear()  # The model's decision comes later, and may have been cut off.
        rows = _rows_in(ledger)
        if rows < pending.end:
            draws = None if order.draws is None else order.draws[max(rows - pending.start, 0) :]
            left.append((replace(order, draws=draws), ledger))
    return left


def cancel(booked: Sequence[Pending]) -> None:
    """Take back the orders that were not answered in full, so that another loop may place them."""
    for pending in reversed(booked):
        ledger = pending.ledger
        if (rows := _rows_in(ledger)) < pending.end:
            ledger.ordered = min(rows, pending.start)
            ledger.outputs[:] = [ledger.first(ledger.ordered)] if ledger.ordered else []


def insist(sender: Sender, booked: Sequence[Pending]) -> None:
    """Get what is unanswered, or raise the model's error once it has recurred."""
    failures, last_owed = 0, None
    while orders := unanswered(booked):
        try:
            sender.fill(orders)
            return
        except Exception:
            owed = sum(_size(order) for order, _ in unanswered(booked))
            failures, last_owed = failures + 1 if owed == last_owed else 1, owed
            if failures == _ATTEMPTS:
                raise


def _rows_in(ledger: Ledger) -> int:
    return sum(map(len, ledger.outputs))


def _size(order: Order) -> int:
    return 1 if order.draws is None else len(order.draws)
