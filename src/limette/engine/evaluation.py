"""Queries on their way through the model. What is answered is kept, and never sent again."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, final

import numpy as np

from limette.arrays import Floats
from limette.engine.queries import Query
from limette.models.protocol import Decision, Model
from limette.sampling.cache import Cache


@final
class OutputStore:
    """The outputs of a sequence of inputs. Its length is the number known from the first on."""

    def __init__(self) -> None:
        self._known: list[Floats] = []
        self._length = 0
        # Instances that share the sequence but not a batch may answer it out of turn.
        self._early: dict[int, Floats] = {}

    def __len__(self) -> int:
        return self._length

    def put(self, start: int, outputs: Floats) -> None:
        """Keep the outputs from that place on."""
        self._early[start] = outputs
        while (next_ := self._early.pop(self._length, None)) is not None:
            self._known.append(next_)
            self._length += len(next_)

    def get(self, start: int, count: int) -> Floats:
        """Some of those that are known."""
        if len(self._known) > 1:
            self._known = [np.concatenate(self._known)]
        return self._known[0][start : start + count]


class Task(NamedTuple):
    """Some rows of a query. The output of its row i belongs in `store` at `offset` + i."""

    query: Query
    rows: range
    store: OutputStore
    offset: int


@final
class Evaluation:
    """Some queries to one model. With a cache, shared inputs are paid for once among instances.

    Attributes:
        undecided: The task of the query that still wants the model's own decision, if any.
    """

    def __init__(self, model: Model, queries: Sequence[Query], cache: Cache | None = None) -> None:
        self.model = model
        self._tasks = [_task(query, cache) for query in queries]
        self.decision: Decision | None = None
        deciding = [task for task in self._tasks if task.query.decides]
        self.undecided = deciding[0] if deciding and hasattr(model, "decide") else None

    def owed(self, promised: dict[OutputStore, int]) -> Iterator[Task]:
        """What is neither answered nor `promised`: the length that each store is about to have."""
        for query, rows, store, offset in self._tasks:
            start = promised.get(store, len(store)) - offset
            if start < rows.stop:
                promised[store] = offset + rows.stop
                yield Task(query, rows[start:], store, offset)

    @property
    def is_complete(self) -> bool:
        """Whether the model has no more to say."""
        return self.undecided is None and all(
            len(store) >= offset + rows.stop for _, rows, store, offset in self._tasks
        )

    def answers(self) -> tuple[list[Floats], Decision | None]:
        """Once it is complete: each query's outputs, and the decision."""
        return [task.store.get(task.offset, len(task.rows)) for task in self._tasks], self.decision

    def first_answers(self) -> list[Floats]:
        """If it was cut off: the outputs of its first queries, of which the last may lack some."""
        known = []
        for _, rows, store, offset in self._tasks:
            if len(store) > offset:
                known.append(store.get(offset, len(rows)))
            if len(store) < offset + len(rows):
                break
        return known

    def outputs(self) -> Floats:
        """Those outputs, as one array."""
        return np.concatenate(self.answers()[0])


def _task(query: Query, cache: Cache | None) -> Task:
    if cache is not None and query.shared_as is not None:
        store = cache.get(("outputs", query.shared_as), OutputStore)
        if len(store) >= query.start:  # Or the cache has forgotten the earlier ones.
            return Task(query, range(len(query)), store, query.start)
    return Task(query, range(len(query)), OutputStore(), 0)
