"""Take one run to its end in batches that grow, so that there is an answer at any time."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import final

from limette.engine import budget
from limette.engine.batching import Sender
from limette.engine.evaluation import Evaluation
from limette.engine.evidence import Evidence
from limette.engine.options import CutShort
from limette.engine.progress import Progress
from limette.engine.run import Run
from limette.errors import add_note
from limette.explanation.result import Explanation
from limette.models.caller import OutOfTimeError
from limette.sampling.design import CHECK_CALLS
from limette.surrogate.ranking import LEADERS
from limette.threads import one_blas_thread

_FIRST_BATCH = 32
# A model that works concurrently loses little by pausing after so many calls on each connection.
_MOST_IN_TURN = 64
# Under a deadline, a batch is at most one part in so many of the calls before it.
_HURRIED_PARTS = 8
# A round is worth showing if it has so many times the calls of the last.
_WORTH_SHOWING = 1.4
# The display's own fits take at most one part in so many of the time.
_DISPLAY_PARTS = 10
_ENDINGS = Exception, KeyboardInterrupt, SystemExit


@final
class Pacer:
    """Sends a run's inputs to its model.

    A network's rounding depends on its batch. So the batches are set by counts, and by the clock
    only as a deadline nears: `explain`, `rounds` and a progress display all give one answer.
    """

    def __init__(self, run: Run, sender: Sender, began: float) -> None:
        """`began` is by `time.monotonic`."""
        self._run, self._sender = run, sender
        self._send: Callable[[Sequence[Evaluation]], None] = sender.send
        self._deadline = began + (run.options.max_seconds or math.inf)
        self._seconds_an_input = math.inf
        self._seconds_to_fit = 0.0
        self._display_due = 0.0

    def finish(self, progress: bool | None) -> Explanation:
        """The explanation, with its samples."""
        try:
            for _ in self._batches(progress):
                pass
            return Evidence.with_samples(*self._result())
        except _ENDINGS as error:
            self._leave_explanation_in(error)
            raise

    def finish_one_of_many(self) -> Explanation:
        """The explanation alone. A batch that fails is sent again, as in any long job."""
        self._send = self._sender.insist
        for _ in self._batches(progress=False):
            pass
        return self._result()[1]

    def rounds(self, progress: bool) -> Iterator[Explanation]:
        """Explanations on the way, and then that one."""
        shown = 0
        try:
            for size in self._batches(progress):
                answered = self._run.calls[0]
                # The check for a random model makes no weight more precise.
                is_due = answered >= _WORTH_SHOWING * shown and size > CHECK_CALLS
                if is_due and (found := self._so_far("under way")) is not None:
                    shown = answered
                    yield Evidence.with_samples(*found)
            yield Evidence.with_samples(*self._result())
        except _ENDINGS as error:
            self._leave_explanation_in(error)
            raise

    def _batches(self, progress: bool | None) -> Iterator[int]:
        """Yield the size of each batch before it is sent. It ends early only if time runs out."""
        run, sender = self._run, self._sender
        most = budget.most_calls(run.neighborhood.design, run.options)
        with Progress("calls", most, progress, self._deadline) as bar:
            sender.report, sender.caller.note_answers = bar.advance, bar.advance_partly
            while run.pending() and not self._is_late():
                run.defer_all_but(self._batch_size())
                yield sum(map(len, run.pending()))
                if self._is_late():
                    return
                try:
                    self._send_pending()
                except OutOfTimeError:
                    return
                if bar.is_shown and run.pending():
                    self._display(bar)

    def _is_late(self) -> bool:
        return self._run.can_stop and time.monotonic() >= self._deadline - self._seconds_to_fit

    def _batch_size(self) -> int:
        (answered, asked), width = self._run.calls, self._sender.caller.width
        size = math.inf if self._run.is_guided else max(_FIRST_BATCH, answered)
        if width > 1:
            size = min(width * math.ceil(size / width), width * _MOST_IN_TURN)
        if asked - answered < 1.5 * size:
            size = asked - answered
        return int(size if self._deadline == math.inf else min(size, self._most_in_time()))

    def _most_in_time(self) -> float:
        if not self._run.can_stop:  # Such a batch is waited for, however long it takes.
            return CHECK_CALLS
        # Half of what is left, as the model's speed is only roughly known, and may change.
        left = self._deadline - self._seconds_to_fit - time.monotonic()
        width = self._sender.caller.width
        small = max(_FIRST_BATCH, self._run.calls[0] / _HURRIED_PARTS) * width
        return max(min(left / 2 / self._seconds_an_input, small), CHECK_CALLS, width)

    def _send_pending(self) -> None:
        run, caller, began = self._run, self._sender.caller, time.monotonic()
        evaluation, count = Evaluation(run.model, run.pending()), sum(map(len, run.pending()))
        caller.deadline = self._deadline if run.can_stop else math.inf
        try:
            self._send([evaluation])
        except BaseException:
            run.record_first(evaluation.first_answers())
            raise
        finally:
            caller.deadline = math.inf
        answered = time.monotonic()
        self._seconds_an_input = max(answered - began, 1e-9) / count
        run.record(*evaluation.answers())
        self._seconds_to_fit = max(self._seconds_to_fit, time.monotonic() - answered)

    def _display(self, bar: Progress) -> None:
        run, began = self._run, time.monotonic()
        if began >= self._display_due and (found := run.so_far("under way")) is not None:
            evidence, fit = found
            leaders = [
                (" & ".join(run.neighborhood.feature(j).description for j in term), weight)
                for term, weight in fit.leaders(LEADERS)
            ]
            bar.foresee(run.expected_calls(evidence.sample, fit), leaders)
            self._display_due = began + _DISPLAY_PARTS * (time.monotonic() - began)

    def _result(self) -> tuple[Evidence, Explanation]:
        run = self._run
        while run.pending():
            if (found := self._so_far("out of time")) is not None:
                return found
            # The answers are no sample yet, which is rare and soon mended.
            self._deadline = math.inf
            run.defer_all_but(CHECK_CALLS)
            self._send_pending()
        return run.evidence, run.result()

    def _so_far(self, why: CutShort) -> tuple[Evidence, Explanation] | None:
        if (found := self._run.so_far(why)) is None:
            return None
        evidence, fit = found
        with one_blas_thread():
            return evidence, evidence.explanation(evidence.target(), fit)

    def _leave_explanation_in(self, error: BaseException) -> None:
        # A library's exception may have its own attribute of that name.
        if not isinstance(getattr(error, "explanation", None), Explanation | None):
            return
        vars(error)["explanation"] = None
        with suppress(Exception):  # The fault may be in the fit, and must not be hidden.
            if (found := self._so_far("stopped")) is not None:
                vars(error)["explanation"] = explanation = Evidence.with_samples(*found)
                add_note(
                    error,
                    f"The explanation so far, from {explanation.model_calls:,} calls, is in this "
                    "error's `explanation`. At a prompt: sys.last_value.explanation",
                )
