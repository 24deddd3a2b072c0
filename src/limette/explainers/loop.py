"""The one loop: sample, ask the model, fit, and go on until the intervals are narrow enough."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeAlias

from limette.errors import LimetteError
from limette.explainers import randomness
from limette.explainers.evidence import Evidence, predicted_labels
from limette.explainers.options import Options, find_target
from limette.explainers.orders import Answers, Order, Orders
from limette.explainers.randomness import NOISY, Repeats, Verdict
from limette.explainers.refits import KEPT_OUTPUTS, leading_columns
from limette.explanation.instances import Cell
from limette.explanation.result import Label
from limette.models.protocol import Meaning, Model
from limette.neighborhoods.protocol import Neighborhood
from limette.surrogate.draws import Floats
from limette.surrogate.fit import Fit, is_screened
from limette.surrogate.noise import choose_repeats, repeats_due
from limette.surrogate.sample import FIRST_ROUND, Design, Sample, Series, Shared
from limette.surrogate.screening import needs_screening

# Aim a little past the estimated need, as another round costs more than a few spare calls.
_OVERSHOOT = 1.1
_MAX_GROWTH = 4
# Past this many numbers, a model with many outputs has only the leading ones kept.
_MAX_NUMBERS = 1 << 25


@dataclass(frozen=True, slots=True)
class Outcome:
    """Where the loop ended."""

    evidence: Evidence
    column: int
    fit: Fit


@dataclass(frozen=True, slots=True)
class Job:
    """What all the instances of one call have in common.

    Attributes:
        model: The model.
        options: The call's options.
        settings: Those and the explainer's, as plain data.
        target: The label asked for, if any.
        comparable: Whether two classes default to the second, so that signs can be compared.
        keeps_every_output: However many there are.
    """

    model: Model
    options: Options
    settings: dict[str, Cell]
    target: Label | None
    comparable: bool = False
    keeps_every_output: bool = False

    def column(
        self, meaning: Meaning, prediction: Floats, predicted: tuple[Label, ...] | None = None
    ) -> int:
        """The output to explain. `predicted` is the model's own decision, if it has one."""
        if self.options.link == "logit" and meaning.unit != "probability":
            raise LimetteError(
                f'link="logit" needs probabilities, and this model gives {meaning.unit}s. '
                'If its outputs are probabilities, give the explainer task="classification".'
            )
        if self.target is not None:
            return find_target(self.target, meaning.labels)
        if not meaning.classifies:
            return 0
        if self.comparable and len(prediction) == 2:
            return 1
        if predicted:
            return max(map(meaning.labels.index, predicted), key=prediction.item)
        return int(prediction.argmax())


# Yields what it needs next, and goes on once each order's outputs are in its ledger.
Loop: TypeAlias = Generator[Orders, None, Outcome]


def explain_loop(job: Job, neighborhood: Neighborhood, shared: Shared) -> Loop:
    """Explain one instance, leaving the calls to the model to whoever drives this."""
    design, options = neighborhood.design, job.options
    answers = Answers(neighborhood, shared)
    yield [(Order(neighborhood, None), answers.instance)]
    prediction, decision = answers.instance.first(1), answers.instance.decision
    meaning = job.model.meaning(prediction)
    # Refuse a wrong target or link before the samples are paid for.
    column = job.column(meaning, prediction[0], predicted_labels(meaning, decision))

    calls, checks = _first_round(design, options)
    sample = design.sample(calls - checks, options.seed, shared)
    exhaustive = sample.training is None
    # The check comes early in a large round, while the rest can still be spent otherwise.
    size = len(sample.weights) if exhaustive else min(calls - checks, FIRST_ROUND)
    _bound_outputs(job, answers, size, column)
    verdict = yield from _check(job, answers, sample, size, checks, column, meaning)
    noisy = verdict in NOISY
    if noisy and exhaustive:
        calls = options.num_samples or _round_up(max(FIRST_ROUND, 2 * calls), options.budget)

    while True:
        if noisy and not exhaustive:
            size = max(size, calls - max(len(answers.repeated), repeats_due(sample, calls)))
            sample = design.sample(size, options.seed, shared)
        _bound_outputs(job, answers, calls, column)
        orders = answers.order(sample.series)
        if noisy:
            again = choose_repeats(sample, answers.repeated, max(calls - answers.spent, 0))
            orders += answers.order_again(sample, again)
        yield orders

        outputs = answers.outputs(sample.series)
        if answers.columns is None:
            meaning = job.model.meaning(outputs)
        repeats = Repeats.of(answers.repeated, answers.outputs_again(), verdict)
        evidence = Evidence(
            neighborhood,
            sample,
            outputs,
            meaning,
            options,
            job.settings,
            answers.spent,
            decision,
            repeats,
            None if answers.columns is None else (answers.columns, prediction[0]),
        )
        if answers.columns is None:
            column = job.column(meaning, evidence.prediction, evidence.predicted_labels)
        fit = evidence.fit(column, shared)

        growth = _growth(fit, sample, calls, options) if noisy or not exhaustive else 1
        if calls >= options.budget or growth == 1:
            return Outcome(evidence, column, fit)
        calls = _round_up(calls * growth, options.budget)
        # A wide table's round is large, so let go of it before the next is drawn.
        del orders, outputs, evidence, fit
        if not noisy:
            del sample
            sample = design.sample(calls - len(answers.repeated), options.seed, shared)


def _check(
    job: Job, answers: Answers, sample: Sample, size: int, calls: int, column: int, meaning: Meaning
) -> Generator[Orders, None, Verdict]:
    """Ask about the sample's first rows, and then about a few of them again."""
    first, room = sample.series[0], job.options.budget - size
    pilot = [Series(first.key, first.draws[: size - 1], first.shared)]
    yield answers.order(pilot)
    outputs = answers.outputs(pilot)
    if randomness.is_plain_sum(sample, outputs):
        return "steady"
    place = column if answers.columns is None else int(answers.columns.searchsorted(column))
    rows = randomness.rows_to_check(sample, outputs[:, place], calls)
    yield answers.order_again(sample, rows, batch=1) + answers.order_again(sample, rows, batch=2)
    probabilities = meaning.unit == "probability"
    verdict = randomness.judge(outputs, rows, answers.outputs_again(), probabilities=probabilities)
    more = randomness.more_rows(sample, outputs, place, room - calls)
    if verdict != "steady" or not len(more):
        return verdict
    yield answers.order_again(sample, more)
    return "random" if randomness.jumps(outputs, more, answers.outputs_again()[calls:]) else verdict


def _bound_outputs(job: Job, answers: Answers, rows: int, column: int) -> None:
    """Keep only the target and the leading outputs, if all of so many rows would be too many."""
    (prediction,) = answers.instance.first(1)
    too_many = len(prediction) > KEPT_OUTPUTS and rows * len(prediction) > _MAX_NUMBERS
    if too_many and answers.columns is None and not job.keeps_every_output:
        answers.keep_only(leading_columns(prediction, column))


def _growth(fit: Fit, sample: Sample, calls: int, options: Options) -> float:
    """By how much the sample should grow: 1 where it is enough."""
    sampled = sample.training is not None
    # What has not moved yet may still do so, and few samples misjudge their spread.
    if fit.solution is None or sample.unmet or sample.effective < FIRST_ROUND / 8:
        return _MAX_GROWTH
    # A perfect fit has no residuals to show what it has missed, so look further once.
    if sampled and calls < _thorough(options) and fit.is_exact():
        return _MAX_GROWTH
    excess = fit.relative_width() / options.tolerance
    if excess <= 1:
        return 2 if fit.may_miss_levels(options.tolerance) else 1
    return _MAX_GROWTH if is_screened(sample) else min(_OVERSHOOT * excess * excess, _MAX_GROWTH)


def _first_round(design: Design, options: Options) -> tuple[int, int]:
    """Its calls, and how many of those go on the check for a random model."""
    room = options.budget - (design.distinct_inputs or options.budget + 1)
    # Every mask is tried if that leaves calls for the check, or a fixed budget asks for it.
    if room >= (0 if options.num_samples else 2):
        checks = randomness.check_calls(room)
        return options.budget - room + checks, checks
    # No interval allows for a level that was never drawn, so start with enough to meet each.
    to_meet_levels = min(8 / design.rarest_share, 200 / options.tolerance, 4096)
    # Drawn values have ends that a model may make much of, and fewer rows would not show it.
    to_meet_ends = 0 if design.distinct_inputs else _thorough(options)
    wanted = max(FIRST_ROUND, 2 * design.features, to_meet_levels, to_meet_ends)
    calls = options.num_samples or _round_up(wanted, options.budget)
    checks = randomness.check_calls((calls + 2) // 16)
    # The check is not worth the last few rows that a fit of every feature needs.
    tips = needs_screening(design.features, calls - checks) > needs_screening(
        design.features, calls
    )
    return calls, 0 if tips and options.num_samples else checks


def _thorough(options: Options) -> float:
    """The calls that it takes to believe that nothing rare was missed."""
    return min(100 / options.tolerance, 4 * FIRST_ROUND)


def _round_up(calls: float, budget: int) -> int:
    """The next size of 512, 768, 1024, 1536 and so on: few, so that instances can share rounds."""
    power = 1 << math.floor(math.log2(calls))
    size = next(size for size in (power, power * 3 // 2, 2 * power) if size >= calls)
    return budget if size > 0.85 * budget else size
