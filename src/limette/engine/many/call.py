"""`explain_many`: hand out the instances that are still to do, and gather the results."""

from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any, final

from limette.engine.many import failures
from limette.engine.many.backlog import Backlog, Finished
from limette.engine.many.checkpoint import Checkpoint
from limette.engine.many.done import Done
from limette.engine.many.driver import Driver
from limette.engine.many.executors import explain_on, pool_for
from limette.engine.many.job import Job
from limette.engine.many.one_link import is_in_logits, vote
from limette.engine.progress import Progress
from limette.errors import add_note
from limette.explanation.files import FilePath
from limette.explanation.ids import Identities
from limette.explanation.json_lines import Record
from limette.explanation.many import Explanations
from limette.explanation.result import Explanation

# After this many skips in a row, see whether any instance at all can be explained.
_SUSPICIOUS_RUN = 16
_TRIALS = 32


def explain_all(
    job: Job,
    instances: Any,
    known: Identities | None,
    executor: Any,
    path: FilePath | None,
    progress: bool | None,
) -> Explanations:
    """See `Explainer.explain_many`."""
    tally = _Tally(job, instances, known)
    try:
        if executor is not None:
            pool_for(executor, job)  # Refuse a wrong one before any work.
        with ExitStack() as stack:
            checkpoint = None
            if path is not None:
                checkpoint = stack.enter_context(Checkpoint(path, len(instances)))
                tally.done, tally.calls = checkpoint.resume(job, instances)

            def keep(finished: Finished) -> None:
                for position, explanation in tally.add(finished):
                    if checkpoint is not None:
                        checkpoint.append(Record(position, explanation, tally.calls))

            if job.options.is_undecided:
                if tally.done:
                    logits = is_in_logits(tally.done[tally.done.latest()])
                else:
                    logits, voters = vote(job, instances)
                    keep(voters)
                tally.job = job = replace(job, options=job.options.decided(logits))
            backlog = Backlog(instances, tally.to_do())
            bar = stack.enter_context(Progress("instances", len(backlog), progress))
            reports = _explain_here(job, backlog)
            if executor is not None:
                reports = explain_on(pool_for(executor, job), backlog, job)
            for finished in stack.enter_context(closing(reports)):
                keep(finished)
                bar.advance(len(finished.results))
                tally.check_skips()
                if tally.has_failed():
                    backlog.clear()  # What is under way is still gathered.
        tally.raise_failure()
        return tally.explanations()
    except BaseException as error:
        failures.attach(error, tally.explanations())
        raise


def _explain_here(job: Job, backlog: Backlog) -> Generator[Finished, None, None]:
    driver, counted = Driver(job), 0
    while backlog:
        try:
            for result in driver.explain(*backlog.take(job.largest_chunk)):
                yield Finished([result], driver.sent - counted)
                counted = driver.sent
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            yield Finished([], driver.sent - counted, failure=error)
            return


@final
class _Tally:
    """What has come of a call so far."""

    def __init__(self, job: Job, instances: Any, known: Identities | None) -> None:
        self.job, self._instances, self._known = job, instances, known
        self.done = Done()
        self.calls = 0
        self._skipped: dict[int, str] = {}
        # The instances that have failed since the last success, and the error of the first.
        self._run: list[int] = []
        self._fault: tuple[int, Exception] | None = None
        self._suspicious_run = _SUSPICIOUS_RUN
        self._failure: BaseException | None = None

    def to_do(self) -> list[int]:
        everything = range(len(self._instances))
        return [i for i in everything if i not in self.done and i not in self._skipped]

    def explanations(self) -> Explanations:
        positions, items = self.done.in_order()
        known = self._known
        ids = None if known is None else [known.ids[position] for position in positions]
        many = Explanations(
            items, indices=positions, model_calls=self.calls, skipped=self._skipped, ids=ids
        )
        if known is not None:
            many._skipped_ids = {position: known.ids[position] for position in self._skipped}
            if known.labels is known.ids:
                many._labels = many._ids
            elif known.labels is not None:
                many._labels = tuple(known.labels[position] for position in positions)
        return many

    def add(self, finished: Finished) -> list[tuple[int, Explanation]]:
        """Take in a report, and return its explanations."""
        self.calls += finished.model_calls
        if self._failure is None:
            self._failure = finished.failure
        explained = []
        for position, result in finished.results:
            if isinstance(result, Explanation):
                if self._known is not None:
                    result = replace(result, id=self._known.ids[position])
                self.done[position] = result
                explained.append((position, result))
                if self.job.skips:
                    self._run, self._fault = [], None
                continue
            if self._fault is None or position < self._fault[0]:
                self._fault = position, result
            if self.job.skips:
                self._skipped[position] = failures.reason(result)
                self._run.append(position)
        return explained

    def has_failed(self) -> bool:
        return self._failure is not None or (self._fault is not None and not self.job.skips)

    def check_skips(self) -> None:
        """Raise if a run of skips is the fault of the call, or of a model that has broken down."""
        if len(self._run) < self._suspicious_run or self._failure is not None:
            return
        if self.done:
            trials = [self.done.latest()]
            evidence = f"So did instance {trials[0]}, which had been explained before."
        else:
            others = self.to_do()
            trials = others[:: -1 - len(others) // _TRIALS]
            evidence = f"So did {len(trials):,} others from all over the input." if trials else ""
        if not any(map(self._can_explain, trials)):
            self._give_up(f"{len(self._run):,} instances in a row failed. {evidence}".strip())
        self._suspicious_run = 2 * len(self._run)

    def raise_failure(self) -> None:
        """Raise what ended the call early, if anything did."""
        if self._failure is not None:
            raise self._failure
        if self._fault is not None and not self.job.skips:
            raise failures.named(self._fault[1], self._fault[0])
        if self._fault is not None and not self.done:
            self._give_up("Every instance failed.")

    def _can_explain(self, position: int) -> bool:
        driver = Driver(self.job)
        [(_, result)] = driver.explain(self._instances[position : position + 1], position)
        self.calls += driver.sent
        return isinstance(result, Explanation)

    def _give_up(self, evidence: str) -> None:
        assert self._fault is not None
        for position in self._run:
            del self._skipped[position]
        error = failures.named(self._fault[1], self._fault[0])
        add_note(error, f"{evidence} Skipping cannot help: check the model and the options.")
        raise error
