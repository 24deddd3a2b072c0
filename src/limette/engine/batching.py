"""Call the model, in batches that are bounded by memory and may span instances."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast, final

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats
from limette.engine.evaluation import Evaluation, OutputStore, Task
from limette.engine.queries import Query
from limette.errors import LimetteError, is_given_up
from limette.models.caller import Caller
from limette.models.protocol import Decider, Decision, Model
from limette.models.remote.receipt import Receipt
from limette.neighborhoods.base import Neighborhood
from limette.threads import user_blas_threads

_T = TypeVar("_T")

_MAX_ROWS = 16_384
# Large inputs go in small batches, which stay in the cache and keep a network's activations small.
_LARGE_INPUT = 32 << 10
_LARGE_BATCH_BYTES = 4 << 20
_BATCH_BYTES = 32 << 20
# A fault has recurred once the same inputs have failed this often in a row.
ATTEMPTS = 3


def evaluate(
    model: Model,
    neighborhood: Neighborhood,
    masks: NDArray[Any],
    *,
    seed: int = 0,
    batch_size: int | None = None,
) -> Floats:
    """The model's outputs at chosen masks. `seed` draws any values that they leave open."""
    design, masks = neighborhood.design, np.asarray(masks)
    if masks.ndim != 2 or not len(masks) or masks.shape[1] != design.features:
        raise LimetteError(
            f"The masks have the shape {masks.shape}. Give one or more rows, with a column for "
            f"each of the {design.features:,} features."
        )
    query = Query(neighborhood, design.perturbations(masks, seed))
    return Sender(batch_size).ask(model, [query]).outputs()


@final
class Sender:
    """Calls models, and counts what it sends. `report` hears the size of each finished batch."""

    def __init__(
        self, batch_size: int | None = None, report: Callable[[int], None] = lambda _: None
    ) -> None:
        self._batch_size, self.report = batch_size, report
        self._outputs = 1  # The most that an answer has had.
        self.sent = 0
        self.caller = Caller()

    def ask(self, model: Model, queries: Sequence[Query]) -> Evaluation:
        """The complete evaluation of some queries."""
        evaluation = Evaluation(model, queries)
        self.send([evaluation])
        return evaluation

    def send(self, evaluations: Sequence[Evaluation]) -> None:
        """Complete them. If the model raises, they keep what it had answered."""
        promised: dict[OutputStore, int] = {}
        groups: dict[Hashable, tuple[Model, list[Task]]] = {}
        for evaluation in evaluations:
            for task in evaluation.owed(promised):
                key = id(evaluation.model), _batch_key(task)
                groups.setdefault(key, (evaluation.model, []))[1].append(task)
        for model, tasks in groups.values():
            for batch in self._batches(tasks):
                self._call(model, batch)
        self._decide(evaluations)

    def insist(self, evaluations: Sequence[Evaluation]) -> None:
        """As `send`, but raise the model's error only once it has recurred or is past curing."""
        failures, last_owed = 0, None
        while True:
            try:
                return self.send(evaluations)
            except Exception as error:
                owed = sum(len(task.rows) for each in evaluations for task in each.owed({}))
                failures, last_owed = failures + 1 if owed == last_owed else 1, owed
                if failures == ATTEMPTS or is_given_up(error):
                    raise

    def spend(self, call: Callable[[], _T]) -> _T:
        """Count a call on one input whose answer is no numbers, and make it as their caller."""
        self.sent += 1
        with user_blas_threads(), self.caller.calling():
            return call()

    def spend_insisting(self, call: Callable[[], _T]) -> _T:
        """As `insist` is to `send`."""
        for _ in range(ATTEMPTS - 1):
            try:
                return self.spend(call)
            except Exception as error:
                if is_given_up(error):
                    raise
        return self.spend(call)

    def call(self, model: Model, build: Callable[[slice], Any], count: int, size: int) -> Floats:
        """The outputs at inputs of `size` bytes each, of which `build` makes any batch."""
        batches = self._slices(count, size)
        return np.vstack(
            [self._outputs_of(model, build(b), b.stop - b.start, Receipt()) for b in batches]
        )

    def decisions(
        self, model: Model, build: Callable[[slice], Any], outputs: Floats, size: int
    ) -> list[Decision | None]:
        """Likewise the model's own decisions, given those outputs."""
        decide, batches = cast(Decider, model).decide, self._slices(len(outputs), size)
        with user_blas_threads():
            return [own for b in batches for own in decide(partial(build, b), outputs[b])]

    def _slices(self, count: int, input_bytes: int) -> list[slice]:
        limit = self._batch_size or _rows_per_batch(input_bytes, self._outputs)
        return [slice(start, min(start + limit, count)) for start in range(0, count, limit)]

    def _outputs_of(self, model: Model, inputs: Any, count: int, receipt: Receipt) -> Floats:
        self.sent += count
        outputs = self._answer(model, inputs, count, receipt)
        self._outputs = max(self._outputs, outputs.shape[1])
        self.report(count)
        return outputs

    def _answer(self, model: Model, inputs: Any, count: int, receipt: Receipt) -> Floats:
        self.caller.memory[Receipt] = receipt
        try:
            with user_blas_threads(), self.caller.calling():
                return model(inputs, count)
        except BaseException:
            for refund in reversed(receipt.refunds):
                refund()
            raise
        finally:
            self.caller.memory.pop(Receipt, None)

    def _call(self, model: Model, batch: Sequence[Task]) -> None:
        count, receipt = sum(len(task.rows) for task in batch), _receipt(batch)
        try:
            outputs = self._outputs_of(model, _inputs(batch), count, receipt)
        except BaseException:
            if receipt.in_hand:
                self._salvage(model, batch, receipt.in_hand)
            raise
        _store(batch, outputs)

    def _salvage(self, model: Model, batch: Sequence[Task], count: int) -> None:
        """Take the answers that a `Remote` had got for the start of a batch that failed."""
        first = next(_filled(batch, count))
        deadline, self.caller.deadline = self.caller.deadline, -math.inf  # So it makes no call.
        try:
            with suppress(Exception):
                _store(first, self._answer(model, _inputs(first), count, _receipt(first)))
        finally:
            self.caller.deadline = deadline

    def _decide(self, evaluations: Sequence[Evaluation]) -> None:
        groups: dict[Hashable, dict[Task, Evaluation]] = defaultdict(dict)
        for evaluation in evaluations:
            if (task := evaluation.undecided) is not None:
                groups[id(evaluation.model), _batch_key(task)][task] = evaluation
        for owners in groups.values():
            for batch in self._batches(list(owners)):
                outputs = np.concatenate([task.store.get(0, 1) for task in batch])
                model = cast(Decider, owners[batch[0]].model)
                with user_blas_threads():
                    decisions = model.decide(partial(_inputs, batch), outputs)
                for task, decision in zip(batch, decisions, strict=True):
                    owners[task].decision, owners[task].undecided = decision, None

    def _batches(self, tasks: Sequence[Task]) -> Iterator[list[Task]]:
        largest = max(task.query.neighborhood.input_bytes for task in tasks)
        return _filled(tasks, self._batch_size or _rows_per_batch(largest, self._outputs))


def _filled(tasks: Sequence[Task], limit: int) -> Iterator[list[Task]]:
    batch, room = [], limit
    for query, rows, store, offset in tasks:
        while rows:
            taken, rows = rows[:room], rows[room:]
            batch.append(Task(query, taken, store, offset))
            room -= len(taken)
            if not room:
                yield batch
                batch, room = [], limit
    if batch:
        yield batch


def _receipt(batch: Sequence[Task]) -> Receipt:
    return Receipt(
        [(len(rows), q.neighborhood if q.shared_as is None else None) for q, rows, _, _ in batch]
    )


def _store(batch: Sequence[Task], outputs: Floats) -> None:
    start = 0
    for query, rows, store, offset in batch:
        own, start = outputs[start : start + len(rows)], start + len(rows)
        store.put(offset + rows.start, own if query.columns is None else own[:, query.columns])


def _rows_per_batch(input_bytes: int, outputs: int) -> int:
    room = _LARGE_BATCH_BYTES if input_bytes > _LARGE_INPUT else _BATCH_BYTES
    return max(1, min(_MAX_ROWS, room // max(input_bytes, 1), _BATCH_BYTES // (8 * outputs)))


def _batch_key(task: Task) -> Hashable:
    query = task.query
    # A row's own value may widen a batch's dtypes, which must not touch shared outputs.
    keeps_any = query.perturbations is None or query.perturbations.keep_any(task.rows.start)
    return query.neighborhood.batch_key, keeps_any, query.batch


def _inputs(batch: Sequence[Task]) -> Any:
    inputs = [task.query.inputs(slice(task.rows.start, task.rows.stop)) for task in batch]
    return batch[0].query.neighborhood.collate(inputs)
