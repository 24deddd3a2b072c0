"""The model as a search sees it: within a budget, and by its own decision where it has one."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, final

import numpy as np

from limette.arrays import Bools, Floats, Ints
from limette.engine.batching import Sender
from limette.engine.questions.goals import Goal, Start, are_exclusive, gaps
from limette.models.protocol import Decision, Model
from limette.neighborhoods.space import Levels, Space

# Neither the levels nor the outputs that are held at once have more entries than this.
MOST_ENTRIES = 1 << 22
# So many inputs on each side of the boundary are asked about again.
AUDITED = 6
# Under a deadline, the first batch has this many inputs, and a later one takes this share of what
# time is left, or half a second.
_FIRST_TIMED, _TIME_SHARE, _LEAST_TIME = 8, 0.25, 0.5
# Half precision rounds by less than this share of an output's size.
_ROUNDING = 0.01

RANDOM_MODEL = "The model is random: it answered the same input in different ways."


class Answers(NamedTuple):
    """For some inputs: the goal's scores, and whether it is met."""

    scores: Floats
    met: Bools


class Checked(NamedTuple):
    """For some inputs: all that the model says."""

    outputs: Floats
    decisions: Sequence[Decision | None]
    met: Bools


@final
class Oracle:
    """Asks the model about the instance at once, and later about a search's inputs.

    To ask for each input's decision as well as its outputs would double the work, so decisions are
    read from the outputs until an audit near the boundary shows that the model has other ideas.

    Attributes:
        start: What it says of the instance.
        goal: Set by `seek`, and made anew if the model turns out to be multi-label.
        is_strict: Whether an audit has shown that.
        is_random: Whether one has found that an input does not always get the same outputs.
    """

    goal: Goal

    def __init__(
        self, model: Model, space: Space, batch_size: int | None, calls: int, seconds: float | None
    ) -> None:
        self._model, self.space, self._sender = model, space, Sender(batch_size)
        self.budget, self.is_strict, self.is_random = calls, False, False
        self._deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        self._timed_rows = None if seconds is None else _FIRST_TIMED
        neighborhood = space.neighborhood
        outputs, decisions = self._call(
            lambda _: neighborhood.collate([neighborhood.original()]), 1
        )
        meaning = model.meaning(outputs)
        self._is_exclusive = are_exclusive(meaning, outputs, decisions)
        self.start = Start(meaning, outputs[0], decisions[0], self._is_exclusive)
        self.block_rows = max(1, MOST_ENTRIES // max(space.features, outputs.shape[1]))
        self._closest = np.empty((0, space.features), space.dtype), outputs[:0], np.zeros(0, bool)

    def seek(self, make_goal: Callable[[Start], Goal]) -> None:
        """Call this before `ask`."""
        self._make_goal, self.goal = make_goal, make_goal(self.start)

    @property
    def reading(self) -> tuple[bool, bool]:
        """How outputs are read as decisions. Answers from before an audit changed it are void."""
        return self.is_strict, self.start.is_exclusive

    @property
    def calls(self) -> int:
        """So far."""
        return self._sender.sent

    @property
    def is_late(self) -> bool:
        """Whether the time is up."""
        return time.monotonic() >= self._deadline

    @property
    def room(self) -> int:
        """How many more inputs may be sent."""
        return 0 if self.is_late else self.budget - self.calls

    def ask(self, levels: Levels) -> Answers:
        """About all of them, or the first few where the budget or the time runs out."""
        found = [Answers(np.zeros(0), np.zeros(0, bool))]
        for block in self._blocks(levels):
            outputs, decisions = self._call_on(self.space.inputs, block, self.is_strict)
            found.append(Answers(self.goal.scores(outputs), self.goal.met(outputs, decisions)))
            self._keep_closest(block, outputs, found[-1].met)
        return Answers(*map(np.concatenate, zip(*found, strict=True)))

    def ask_real(self, rows: Ints) -> Bools:
        """Whether the goal is met at these rows of the data, or likewise at the first few."""
        answers = (self._call_on(self.space.real_inputs, own, True) for own in self._blocks(rows))
        return np.concatenate([np.zeros(0, bool), *(self.goal.met(*own) for own in answers)])

    def check(self, levels: Levels) -> Checked:
        """With the model's own decisions, whatever the time. It audits in the same batch."""
        closest, before, _ = self._closest
        # So few distinct inputs could agree by chance.
        again = np.resize(np.arange(len(closest)), 2 * AUDITED if len(closest) else 0)
        inputs = np.vstack([levels, closest[again]])
        outputs, decisions = self._call_on(self.space.inputs, inputs, True)
        if self._is_exclusive != self.start.is_exclusive:
            self.start = self.start._replace(is_exclusive=False)
            self.goal = self._make_goal(self.start)
        met, count = self.goal.met(outputs, decisions), len(levels)
        if len(again):
            size = np.abs(before).max() if self.start.meaning.unit != "probability" else 1
            self.is_random |= bool(np.abs(outputs[count:] - before[again]).max() > _ROUNDING * size)
        self.is_strict |= bool((met != self.goal.met(outputs)).any())
        return Checked(outputs[:count], decisions[:count], met[:count])

    def _blocks(self, items: Levels) -> Iterator[Levels]:
        """As many as there is room for. Under a deadline, each is timed to size the next."""
        start = 0
        while size := min(len(items) - start, self.room, self._timed_rows or self.block_rows):
            began = time.monotonic()
            yield items[start : start + size]
            self._pace(size, time.monotonic() - began)
            start += size

    def _call_on(
        self, build: Callable[[Any], Any], items: Levels, decides: bool
    ) -> tuple[Floats, list[Decision | None]]:
        answers = self._call(lambda rows: build(items[rows]), len(items), decides)
        self._is_exclusive = self._is_exclusive and are_exclusive(self.start.meaning, *answers)
        return answers

    def _call(
        self, build: Callable[[slice], Any], count: int, decides: bool = True
    ) -> tuple[Floats, list[Decision | None]]:
        size = self.space.neighborhood.input_bytes
        outputs = self._sender.call(self._model, build, count, size)
        if decides and hasattr(self._model, "decide"):
            return outputs, self._sender.decisions(self._model, build, outputs, size)
        return outputs, [None] * count

    def _keep_closest(self, levels: Levels, outputs: Floats, met: Bools) -> None:
        kept = self._nearest(outputs, met)
        levels = np.vstack([self._closest[0], levels[kept]])
        outputs = np.vstack([self._closest[1], outputs[kept]])
        met = np.append(self._closest[2], met[kept])
        kept = self._nearest(outputs, met)
        self._closest = levels[kept], outputs[kept], met[kept]

    def _nearest(self, outputs: Floats, met: Bools) -> Ints:
        order = np.argsort(np.abs(gaps(self.goal, self.goal.scores(outputs))), kind="stable")
        return np.concatenate([order[met[order]][:AUDITED], order[~met[order]][:AUDITED]])

    def _pace(self, rows: int, seconds: float) -> None:
        if self._timed_rows is not None:
            left = self._deadline - time.monotonic()
            allowed = min(left, max(left * _TIME_SHARE, _LEAST_TIME))
            fitting = int(rows * allowed / max(seconds, 1e-6))
            self._timed_rows = max(1, min(fitting, 8 * self._timed_rows, self.block_rows))
