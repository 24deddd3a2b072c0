"""`rule`: learn an emulator, have it propose a rule, and test that on fresh samples."""

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, final

import numpy as np
from scipy.special import bdtr

from limette.arrays import Bools
from limette.engine.questions.binomial import clopper_pearson, samples_to_show
from limette.engine.questions.boxes import Box, Sampler, without
from limette.engine.questions.emulator import Emulator
from limette.engine.questions.goals import Goal, Start, named_goal
from limette.engine.questions.oracle import AUDITED, MOST_ENTRIES, RANDOM_MODEL, Oracle
from limette.engine.questions.proposing import Proposer
from limette.engine.questions.stretching import stretched
from limette.errors import LimetteError
from limette.explanation.rule import Condition, Rule
from limette.neighborhoods.space import KEPT, Levels, in_brief
from limette.threads import one_blas_thread

# The first answers: at least so many, and so many for each attribute, up to a limit.
_FIRST, _FIRST_EACH, _MOST_FIRST = 192, 8, 2048
# Rounds of asking about the inputs that the emulator is least sure of, and their size.
_LESSONS, _LESSON, _LESSON_EACH = 2, 64, 5
_MOST_TESTS = 4
_VIRTUAL = 1500
# A proposal should fail this share as often as it may, so that a short test can pass it.
_SLACK = 0.25
# A test allows so many failures, and should pass a rule that is as good as expected this often.
_FAILURES, _POWER = (3, 5, 8, 12, 20), 0.8
_REAL_ROWS = 200


class _Test(NamedTuple):
    """A rule's result on fresh samples."""

    box: Box
    hits: int
    size: int

    @property
    def interval(self) -> tuple[float, float]:
        return clopper_pearson(self.hits, self.size)


def find_rule(
    oracle: Oracle, target: Any, precision: float, length: int, rng: np.random.Generator
) -> Rule:
    """As `Explainer.rule`."""
    oracle.seek(partial(_goal, target))
    space, search = oracle.space, _RuleSearch(oracle, precision, length, rng)
    test = search.run()
    low, high = test.interval
    given = space.given()
    conditions = (*given, *(search.attributes[at].condition(*ends) for at, *ends in test.box))

    covered, real = space.covered(conditions), np.zeros(0, bool)
    if covered is not None:
        real = oracle.ask_real(rng.permutation(np.flatnonzero(covered))[: search.real_rows])
    warnings = list(space.neighborhood.warnings)
    if oracle.is_random:
        warnings.append(f"{RANDOM_MODEL} That counts against a rule's precision.")
    if search.was_cut and low < precision:
        option = "max_seconds" if oracle.is_late else "max_samples"
        warnings.append(f"The search was cut short, so a rule may exist. Raise {option}.")
    elif low < precision and len(test.box) == length:
        warnings.append("A longer rule may reach the precision. Try raising max_conditions.")
    if len(real) and clopper_pearson(int(real.sum()), len(real))[1] < precision <= low:
        warnings.append(
            "The rule is less precise on the real rows that it covers than on its samples, as "
            "those rows have more in common than its conditions. Do not apply it to them."
        )
    return Rule(
        conditions=conditions,
        found=low >= precision,
        precision=test.hits / test.size,
        low=low,
        high=high,
        samples=test.size,
        coverage=None if covered is None else float(covered.mean()),
        data_precision=float(real.mean()) if len(real) else None,
        data_rows=len(real),
        outcome=oracle.goal.outcome,
        prediction=oracle.start.shown_value(oracle.goal),
        required=precision,
        max_conditions=length,
        model_calls=oracle.calls,
        warnings=tuple(warnings),
        original=space.neighborhood.instance,
        _words=space.words,
        _sampling=space.sampling + _on_given(given),
        _reading=space.reading,
        _find_tokens=space.find_tokens,
    )


def _on_given(given: Sequence[Condition]) -> str:
    names = in_brief([own.name for own in given])
    return f" The explainer never varies {names}, which may not matter." * bool(given)


def _goal(target: Any, start: Start) -> Goal:
    goal = named_goal(target, start)
    if not start.meets(goal):
        value = start.shown_value(goal)
        raise LimetteError(
            f"The model's output here, {value:.4g}, does not meet the target, and a rule says "
            "when an instance's own outcome holds. For the way to another, ask for a what-if."
        )
    return goal


@final
class _RuleSearch:
    """All that the model has answered so far, and the calls that are set aside."""

    def __init__(
        self, oracle: Oracle, precision: float, length: int, rng: np.random.Generator
    ) -> None:
        self._oracle, self._space, self._rng = oracle, oracle.space, rng
        self._precision, self._length = precision, length
        self._sampler = Sampler(oracle.space, rng)
        self.attributes, self.was_cut = self._sampler.attributes, False
        has_rows = oracle.space.covered(()) is not None
        self.real_rows = min(_REAL_ROWS, oracle.budget // 8) if has_rows else 0
        self._least = samples_to_show(precision, 0)
        self._answers: dict[bytes, tuple[Levels, float, bool]] = {}
        self._repeats: list[tuple[Levels, float, bool]] = []
        count = min(_VIRTUAL, max(200, MOST_ENTRIES // self._space.features))
        self._virtual = self._sampler.samples(count)

    def run(self) -> _Test:
        """The first rule that passes its test, or else the best that was tried, tested anew."""
        self._first_answers()
        aim, failed = 1 - _SLACK * (1 - self._precision), []
        for round_ in range(_LESSONS + _MOST_TESTS):
            emulator, proposer = self._proposer(aim)
            with one_blas_thread():
                box = proposer.propose()
            expected = proposer.precision(box)
            if self._room <= self._least:
                self.was_cut = True
                break
            if round_ < _LESSONS or expected < self._precision:
                self._learn(emulator, box)
                if round_ > _LESSONS and expected < 1 - 3 * (1 - self._precision):
                    break
                continue
            test = self._test(box, expected)
            if self._passes(test):
                return self._stretched(test) if test.hits == test.size else test
            failed.append(test)
            aim = 1 - (1 - aim) * 0.7
        best = max(failed, key=lambda test: test.interval[0]).box if failed else box
        count = min(
            samples_to_show(self._precision, _FAILURES[0]), self._oracle.room - self.real_rows
        )
        return self._measure(best, max(count, 0))

    @property
    def _room(self) -> int:
        """Without what a last measurement, an audit and the real rows need."""
        return max(0, self._oracle.room - self._least - 2 * AUDITED - self.real_rows)

    def _first_answers(self) -> None:
        """Half are drawn freely. Half keep part of the instance, whose outcome may be rare."""
        count = int(np.clip(_FIRST_EACH * len(self.attributes), _FIRST, _MOST_FIRST))
        levels = self._space.draw(max(2, min(count, self._room // 3)), self._rng)
        near = levels[1::2]
        near[self._rng.random(near.shape, np.float32) < self._rng.random((len(near), 1))] = KEPT
        levels[0] = KEPT
        self._ask(levels)
        if not self._passes_audit():
            self._ask(levels[: self._room // 3])

    def _proposer(self, aim: float) -> tuple[Emulator, Proposer]:
        own = self._oracle.goal.scores(self._oracle.start.outputs[np.newaxis]).item()
        start = np.full(self._space.features, KEPT, self._space.dtype), own, True
        levels, scores, met = map(
            np.array, zip(start, *self._answers.values(), *self._repeats, strict=True)
        )
        with one_blas_thread():
            emulator = Emulator(
                self.attributes, levels, scores, met, int(self._rng.integers(2**31))
            )
        return emulator, Proposer(self.attributes, self._virtual, emulator, aim, self._length)

    def _learn(self, emulator: Emulator, box: Box) -> None:
        """Ask about the doubtful inputs within the rule, and just outside it."""
        samples = self._sampler.samples(len(self._virtual.levels) // 2)
        size = min(
            max(_LESSON, _LESSON_EACH * len(emulator.places)), self._room // 4, len(samples.levels)
        )
        shares = [(box, size // 2 if box else size)]
        shares += [(without(box, place), size // 2 // len(box)) for place, _, _ in box]
        chosen = []
        for own, count in shares:
            levels = samples.under(own)
            chances = emulator(levels)
            doubt = chances * (1 - chances) + 1e-3
            chosen.append(levels[self._rng.choice(len(levels), count, False, doubt / doubt.sum())])
        self._ask(np.vstack(chosen))

    def _test(self, box: Box, expected: float) -> _Test:
        """Its size is set beforehand. It ends early only once it has failed."""
        for failures in _FAILURES:
            count = samples_to_show(self._precision, failures)
            if bdtr(failures, count, 1 - expected) >= _POWER:
                break
        if count > self._room:
            count = self._room
            failures = sum(samples_to_show(self._precision, n) <= count for n in range(1, failures))
        levels, met = self._sampler.samples(count).under(box), np.zeros(0, bool)
        for block in np.array_split(levels, 4):
            answers = self._ask(block)
            met = np.append(met, answers)
            if len(answers) < len(block) or (~met).sum() > failures:
                break
        return _Test(box, int(met.sum()), len(met))

    def _passes(self, test: _Test) -> bool:
        return test.interval[0] >= self._precision and self._passes_audit()

    def _stretched(self, passed: _Test) -> _Test:
        """A rule that never failed may be too narrow, as a rare outcome's often is."""

        def holds(levels: Levels) -> bool:
            has_room = self._room >= len(levels) + self._least
            return has_room and self._ask(levels).sum() == len(levels)

        box = stretched(passed.box, self._sampler, len(self._virtual.levels), holds)
        if box == passed.box or self._room < self._least:
            return passed
        test = self._test(box, 1 - _SLACK * (1 - self._precision))
        return test if self._passes(test) else passed

    def _measure(self, box: Box, count: int) -> _Test:
        met = self._ask(self._sampler.samples(count).under(box))
        if not len(met):  # The time is up, and a rule has to come with some figure.
            met = self._oracle.check(self._sampler.samples(2 * AUDITED).under(box)).met
        return _Test(box, int(met.sum()), len(met))

    def _ask(self, levels: Levels) -> Bools:
        """Of a steady model, an input is asked once. It may answer only the first few."""
        if self._oracle.is_random:
            scores, met = self._oracle.ask(levels)
            self._repeats += zip(levels, scores.tolist(), met.tolist(), strict=False)
            return met
        keys = [hashlib.blake2b(row.tobytes(), digest_size=16).digest() for row in levels]
        new = {key: row for row, key in enumerate(keys) if key not in self._answers}
        asked = levels[list(new.values())]
        scores, met = self._oracle.ask(asked)
        answers = zip(asked, scores.tolist(), met.tolist(), strict=False)
        self._answers.update(zip(new, answers, strict=False))
        known = next((row for row, key in enumerate(keys) if key not in self._answers), len(keys))
        return np.array([self._answers[key][2] for key in keys[:known]], bool)

    def _passes_audit(self) -> bool:
        """Whether the answers so far were read rightly. If not, they are dropped."""
        oracle = self._oracle
        before = oracle.reading, oracle.is_random
        if self._answers or self._repeats:
            oracle.check(self._virtual.levels[:0])
        if before == (oracle.reading, oracle.is_random):
            return True
        self._answers, self._repeats = {}, []
        return False
