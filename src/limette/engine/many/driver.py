"""Advance the runs of many instances together, so that they share batches and samples."""

import math
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, final

from limette.engine.batching import Sender
from limette.engine.budget import most_calls
from limette.engine.evaluation import Evaluation, OutputStore
from limette.engine.many.backlog import Result
from limette.engine.many.job import Job
from limette.engine.many.pace import STEP_INPUTS, Pace
from limette.engine.many.shortcuts import offer
from limette.engine.pacing import Pacer
from limette.engine.run import Run
from limette.engine.shortcut import Guide, Shortcut
from limette.errors import ends_everything
from limette.explanation.result import Explanation
from limette.models.protocol import Model
from limette.neighborhoods.base import Neighborhood
from limette.sampling.cache import Cache

# What the runs that have begun may hold between them.
_ALIVE_BYTES = 128 << 20
_STEP_BYTES = 32 << 20
# The model may have broken down, so the step ends there, and what it had answered is finished.
_MAX_FAILURES_IN_A_ROW = 8


@dataclass(slots=True, eq=False)
class _Active:
    """An instance under way, with its size in bytes and the cache's time when it began."""

    position: int
    run: Run
    evaluation: Evaluation
    size: int
    began: int


@dataclass(slots=True)
class _Chunk:
    """Where a chunk's instances stand. Each list has the oldest first.

    Attributes:
        unread: Those not yet begun.
        step: Those whose queries go to the model next.
        waiting: The others that have begun.
        shelved: Those that are sent no more, as the chunk is ending early.
        guides: By position, for those not yet begun.
    """

    unread: Iterator[tuple[int, Neighborhood | Exception]]
    step: list[_Active] = field(default_factory=list)
    waiting: deque[_Active] = field(default_factory=deque)
    shelved: list[_Active] = field(default_factory=list)
    guides: dict[int, Guide | None] = field(default_factory=dict)


@final
class Driver:
    """Explains one chunk after another, and owns the cache that they share. For one thread only."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._sender = Sender(job.batch_size)
        self._pace = Pace(checkpointed=job.checkpointed)
        self._model: Model | None = None
        self._cache = Cache()
        self._outputs: int | None = None

    @property
    def sent(self) -> int:
        """How many inputs the model has been sent."""
        return self._sender.sent

    def abandon(self) -> None:
        """From any thread: nobody wants its results now, so a `Remote` should stop calling."""
        self._sender.caller.deadline = -math.inf

    def explain(self, instances: Any, first: int) -> Generator[Result, None, None]:
        """Yield each position with its explanation or its error. `first` is the chunk's own.

        Unless the job skips, an error ends the chunk once the instances before it are finished.
        One that no instance could avoid, such as a refused key, is raised.
        """
        chunk = _Chunk(enumerate(_read(self._job, instances), first))
        if self._job.shortcut is not None:
            yield from self._take_shortcut(self._job.shortcut, chunk, first)
        if self._job.options.max_seconds is not None:
            yield from self._explain_in_turn(chunk)
        while True:
            yield from self._fill_step(chunk)
            if not chunk.step:
                break
            try:
                if not self._send_together(chunk.step):
                    yield from self._send_apart(chunk)
            except (Exception, KeyboardInterrupt, SystemExit):
                yield from self._finish_answered([*chunk.step, *chunk.waiting, *chunk.shelved])
                raise
            chunk.waiting.extendleft(reversed(chunk.step))
            chunk.step.clear()
        yield from self._finish_answered(chunk.shelved)

    def _take_shortcut(self, shortcut: Shortcut, chunk: _Chunk, first: int) -> Iterator[Result]:
        """Yield the instances that need no run, and leave the others in the chunk."""
        job, left = self._job, deque[tuple[int, Neighborhood | Exception]]()
        offered = offer(shortcut, (own for _, own in chunk.unread), job.options, self._sender)
        for position, (neighborhood, start) in enumerate(offered, first):
            if isinstance(start, Explanation):
                yield position, start
            elif isinstance(neighborhood, Exception) and job.skips:
                yield position, neighborhood
            else:
                left.append((position, neighborhood))
                chunk.guides[position] = start
                if isinstance(neighborhood, Exception):
                    break
        chunk.unread = (left.popleft() for _ in range(len(left)))

    def _explain_in_turn(self, chunk: _Chunk) -> Iterator[Result]:
        """Each instance has its own time, so none may wait on another's inputs."""
        while (entry := next(chunk.unread, None)) is not None:
            began, position = time.monotonic(), entry[0]
            if isinstance(begun := self._begin(*entry, chunk), Exception):
                yield self._failed(chunk, position, begun)
                continue
            try:
                result = Pacer(begun.run, self._sender, began).finish_one_of_many()
            except Exception as error:
                if ends_everything(error):
                    raise
                yield self._failed(chunk, position, error)
            else:
                self._cache.trim(begun.began)
                yield position, result

    def _fill_step(self, chunk: _Chunk) -> Iterator[Result]:
        """Advance the oldest runs, and begin new ones, until there is enough to send."""
        promised: dict[OutputStore, int] = {}
        load, step_bytes, needed_since = 0.0, 0, None
        while load < 1:
            if not chunk.waiting:
                has_room = self._pace.has_room(len(chunk.step), self.sent)
                entry = next(chunk.unread, None) if has_room and step_bytes < _ALIVE_BYTES else None
                if entry is None:
                    break
                if isinstance(begun := self._begin(*entry, chunk), Exception):
                    yield self._failed(chunk, entry[0], begun)
                    continue
                chunk.waiting.append(begun)
            active = chunk.waiting.popleft()
            result = self._advance(active)
            if result is None:
                chunk.step.append(active)
                step_bytes += active.size
                each = max(1 / STEP_INPUTS, active.run.neighborhood.input_bytes / _STEP_BYTES)
                load += each * sum(len(task.rows) for task in active.evaluation.owed(promised))
            elif isinstance(result, Exception):
                yield self._failed(chunk, active.position, result)
            else:
                needed_since = active.began
                yield active.position, result
        if needed_since is not None:
            self._cache.trim(needed_since)

    def _begin(
        self, position: int, neighborhood: Neighborhood | Exception, chunk: _Chunk
    ) -> _Active | Exception:
        if isinstance(neighborhood, Exception):
            return neighborhood
        try:
            neighborhood = self._prepared(neighborhood)
            model, design = self._job.model_for(neighborhood), neighborhood.design
        except Exception as error:
            if ends_everything(error):
                raise
            return error
        if model is not self._model:  # One model's outputs are of no use to another.
            self._model, self._cache = model, Cache()
        options = self._job.options
        run = Run(model, neighborhood, options, self._cache, chunk.guides.pop(position, None))
        size = _ALIVE_BYTES  # The first runs alone, as the number of outputs is not yet known.
        if self._outputs is not None:
            sample_bytes = 128 + 16 * (design.features + self._outputs)
            size = most_calls(design, options) * sample_bytes
            # An image keeps its fill, its segments and its preview beside its pixels.
            size += 8 * neighborhood.input_bytes + (32 << 10)
        return _Active(position, run, Evaluation(model, run.pending()), size, self._cache.clock)

    def _prepared(self, neighborhood: Neighborhood) -> Neighborhood:
        if (preparation := self._job.preparation) is None:
            return neighborhood
        began = time.monotonic()
        return preparation.prepare(
            neighborhood,
            self._job.options,
            self._sender.spend_insisting,
            lambda run: Pacer(run, self._sender, began).finish_one_of_many(),
        )

    def _advance(self, active: _Active) -> Explanation | Exception | None:
        """How the run ended, or None once it needs the model."""
        run = active.run
        try:
            while run.pending():
                if not active.evaluation.is_complete:
                    return None
                run.record(*active.evaluation.answers())
                active.evaluation = Evaluation(run.model, run.pending(), run.cache)
            explanation = run.result()
        except Exception as error:
            return error
        self._outputs = run.evidence.outputs.shape[1]
        self._pace.note_finished()
        return explanation

    def _send_together(self, step: list[_Active]) -> bool:
        began = time.perf_counter()
        try:
            self._sender.send([active.evaluation for active in step])
        except Exception as error:
            if ends_everything(error):
                raise
            return False  # If it matters, it comes again.
        self._pace.note_step(time.perf_counter() - began)
        return True

    def _send_apart(self, chunk: _Chunk) -> Iterator[Result]:
        """A batch holds many instances, so find those at fault by sending each one's alone."""
        place = in_a_row = 0
        while place < len(chunk.step) and in_a_row < _MAX_FAILURES_IN_A_ROW:
            active = chunk.step[place]
            try:
                self._sender.insist([active.evaluation])
                place, in_a_row = place + 1, 0
                continue
            except Exception as error:
                if ends_everything(error):
                    raise
                failure, in_a_row = error, in_a_row + 1
            del chunk.step[place : place + 1 if self._job.skips else None]
            yield self._failed(chunk, active.position, failure)

    def _failed(self, chunk: _Chunk, position: int, error: Exception) -> Result:
        if not self._job.skips:  # Send nothing more, but for the instances in the step.
            chunk.unread = iter(())
            chunk.shelved += chunk.waiting
            chunk.waiting.clear()
        return position, error

    def _finish_answered(self, begun: Iterable[_Active]) -> Iterator[Result]:
        """The explanations that need no more from the model."""
        for active in begun:
            if isinstance(result := self._advance(active), Explanation):
                yield active.position, result


def _read(job: Job, instances: Any) -> Iterator[Neighborhood | Exception]:
    """Each instance's neighborhood, or why it has none."""
    count = 0
    try:
        for neighborhood in _released(job.neighborhoods(instances)):
            yield neighborhood
            count += 1
    except Exception:
        pass  # Rows are read together, so the error may be any one's.
    for place in range(count, len(instances)):
        try:
            yield from job.neighborhoods(instances[place : place + 1])
        except Exception as error:
            yield error


def _released(neighborhoods: Iterable[Neighborhood]) -> Iterator[Neighborhood]:
    """Each in turn, without a list that would keep what the finished ones have cached."""
    if isinstance(neighborhoods, list):
        neighborhoods.reverse()
        while neighborhoods:
            yield neighborhoods.pop()
    else:
        yield from neighborhoods
