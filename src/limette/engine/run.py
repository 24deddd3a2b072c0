"""One explanation under way: sample, ask the model, fit, and go on until the fit is good enough."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias, final

import numpy as np

from limette.arrays import Floats
from limette.engine import budget, copies, randomness
from limette.engine.answers import Answers, check_extended, is_extended
from limette.engine.evidence import Evidence
from limette.engine.links import fit_with_link
from limette.engine.options import MIN_SAMPLES, CutShort, Options
from limette.engine.queries import Query
from limette.engine.randomness import NOISY, Repeats, Verdict
from limette.engine.refits import KEPT_OUTPUTS, leading_columns
from limette.engine.shortcut import Guide
from limette.engine.stopping import stopping_rule
from limette.engine.targets import choose_target, predicted_labels
from limette.errors import LimetteError
from limette.explanation.result import Explanation
from limette.models.protocol import Decision, Model, is_known_steady
from limette.neighborhoods.base import Neighborhood
from limette.sampling.cache import Cache
from limette.sampling.design import FIRST_ROUND
from limette.sampling.perturbations import Block
from limette.sampling.sample import WeightedSample
from limette.surrogate.fit import Fit
from limette.surrogate.noise import choose_repeats, repeats_due
from limette.threads import one_blas_thread

# Past this many numbers, a model with many outputs has only the leading ones kept.
_MAX_NUMBERS = 1 << 25
_KEPT_DRAWS = 1 << 17

# A step reads the answers so far, may ask for more, and returns the step that follows those.
_Step: TypeAlias = "Callable[[], _Step] | None"


@final
class Run:
    """Explains one instance, and leaves the calls to the model to its caller.

    While there are `pending` queries, `record` their outputs. Then take the `result`.

    Attributes:
        evidence: Once finished: the sample and its outputs, from which any target can be fitted.
        fit: Once finished: that of the run's own target.
    """

    evidence: Evidence
    fit: Fit

    def __init__(
        self,
        model: Model,
        neighborhood: Neighborhood,
        options: Options,
        cache: Cache | None = None,
        guide: Guide | None = None,
    ) -> None:
        # A guide's small residuals can be believed only after more calls than a ranking takes.
        self._guide, self._least_calls = guide if options.tolerance != "ranking" else None, 0.0
        self.model, self.neighborhood, self._options = model, neighborhood, options
        if neighborhood.calls_spent:
            self._options = replace(options, spent=neighborhood.calls_spent)
        self.cache = Cache() if cache is None else cache
        self._answers = Answers(neighborhood, self.cache)
        self._step: _Step = self._ask_pilot
        self._verdict: Verdict = "unknown"
        self._owes_repeats = False
        self._blocks: Sequence[Block] = ()

    def pending(self) -> list[Query]:
        """What the model must answer next. Nothing, once the run is finished."""
        return self._answers.pending

    def defer_all_but(self, count: int) -> None:
        """Leave only about so many inputs pending. The others follow once those are recorded."""
        self._answers.defer_all_but(count)

    @property
    def options(self) -> Options:
        """The call's."""
        return self._options

    @property
    def is_guided(self) -> bool:
        """Whether the model's insides are known, as they are of quick models alone."""
        return self._guide is not None

    @property
    def calls(self) -> tuple[int, int]:
        """How many inputs have been answered, and how many asked about."""
        return self._answers.answered, self._answers.spent

    def expected_calls(self, sample: WeightedSample, fit: Fit) -> int:
        """A forecast of all its calls, from a fit `so_far`."""
        least = max(self._calls, self._answers.spent)
        return budget.expected_calls(fit, sample, least, self._design, self._options)

    @property
    def can_stop(self) -> bool:
        """Whether there are answers enough for a result, however rough."""
        return 1 + self._answers.rows_answered() >= MIN_SAMPLES

    def record(self, outputs: Sequence[Floats], decision: Decision | None = None) -> None:
        """Take each pending query's outputs, and work on until more are needed."""
        self._answers.record(outputs, decision)
        with one_blas_thread():
            while self._step is not None and not self.pending():
                self._step = self._step()

    def record_first(self, outputs: Sequence[Floats]) -> None:
        """Take what the model had answered when it was cut off, for the result `so_far`."""
        self._answers.record_first(outputs)

    def result(self) -> Explanation:
        """The explanation, without its samples."""
        if self._step is not None:
            raise RuntimeError("The run is not finished: record the outputs of what is pending.")
        with one_blas_thread():
            return self.evidence.explanation(self._target, self.fit, self.cache)

    def so_far(self, why: CutShort) -> tuple[Evidence, Fit] | None:
        """From the answers in hand, if they are enough. It changes nothing of what is to come."""
        with one_blas_thread():
            if not self.can_stop or (sample := self._answered_sample()) is None:
                return None
            evidence = self._evidence(sample, replace(self._options, cut_short=why))
            return fit_with_link(evidence, evidence.target(), Cache())

    def _ask_pilot(self) -> _Step:
        """With the instance's outputs known, draw the first round and ask about its start."""
        answers, options = self._answers, self._options
        self._meaning = self.model.meaning(answers.instance)
        predicted = predicted_labels(self._meaning, answers.decision)
        # Refuse a wrong target or link before the samples are paid for.
        self._target = choose_target(options, self._meaning, answers.instance[0], predicted)

        self._design = budget.planned(self.neighborhood.design, options)
        if self._guide is not None and self._design.distinct_inputs is None:
            self._calls = budget.guided_first_round(self._design, options)
            answers.copying = copies.pay(self.neighborhood, self._calls)
            self._draw(self._calls)
            return self._proceed("steady")
        is_steady = is_known_steady(self.model)
        self._calls, self._checks = budget.first_round(self._design, options, is_steady=is_steady)
        self._draw(self._calls - self._checks)
        if is_steady:
            return self._proceed("steady")
        # The check comes early in a large round, while the rest can still be spent otherwise.
        self._rows = min(self._calls - self._checks, FIRST_ROUND)
        if self._sample.exhaustive:
            self._rows = len(self._sample.weights)
        self._bound_outputs(self._rows)
        # Only a model that can be checked may be trusted to answer alike.
        answers.copying = self._checks > 0 and copies.pay(self.neighborhood, self._calls)
        first, *others = self._sample.blocks
        # The other blocks keep pace, so that the answers are a sample at any time.
        share = self._rows / len(self._sample.weights)
        answers.ask([first.first(self._rows - 1), *(b.first(share * len(b)) for b in others)])
        return self._look_for_coins if answers.copying else self._ask_twice

    def _look_for_coins(self) -> _Step:
        self._answers.ask_more_witnesses(self._sample.blocks[0])
        return partial(self._hear_witnesses, self._ask_twice)

    def _hear_witnesses(self, then: _Step) -> _Step:
        """If equal inputs got unequal answers, send the rows that had been given copies."""
        if not self._answers.witnesses_agree():
            self._answers.stop_copying(self._sample.blocks)
        return then

    def _ask_twice(self) -> _Step:
        """Send a few of those rows again in two equal batches, to see if the model is random."""
        outputs, values = self._pilot()
        if randomness.is_plain_sum(self._sample, outputs):
            return self._proceed("steady")
        rows = randomness.rows_to_check(self._sample, values, self._checks)
        for batch in (1, 2):
            self._answers.ask_again(self._sample.blocks[0], rows, batch)
        return self._judge

    def _judge(self) -> _Step:
        """Compare them. Answers of a few kinds agree by chance, so those get more repeats."""
        answers, (outputs, _) = self._answers, self._pilot()
        rows, again = answers.repeated[: self._checks // 2], answers.outputs_again()
        probabilities = self._meaning.unit == "probability"
        verdict = randomness.judge(outputs, rows, again, probabilities=probabilities)
        # Only where masks can run out could noise that went unseen pass for no error at all.
        if verdict != "steady" or not self._design.distinct_inputs:
            return self._proceed(verdict)
        self._owes_repeats = stopping_rule(self._options).sparing_repeats is not None
        return self._proceed(verdict) if self._owes_repeats else self._ask_more

    def _ask_more(self) -> _Step:
        self._owes_repeats, room = False, self._options.budget - self._calls
        enough = stopping_rule(self._options).sparing_repeats
        more = randomness.more_rows(self._sample, *self._pilot(), room, enough)
        self._answers.ask_again(self._sample.blocks[0], more)
        self._calls += len(more)
        return self._judge_more if self.pending() else self._proceed("steady")

    def _judge_more(self) -> _Step:
        more = slice(self._checks, None)
        rows, again = self._answers.repeated[more], self._answers.outputs_again()[more]
        return self._proceed(
            "random" if randomness.jumps(self._pilot()[0], rows, again) else "steady"
        )

    def _proceed(self, verdict: Verdict) -> _Step:
        self._verdict, options = verdict, self._options
        if verdict != "steady":
            self._answers.stop_copying(self._sample.blocks)
        if verdict in NOISY and self._sample.exhaustive:
            wanted = max(stopping_rule(options).first_round, 2 * self._calls)
            self._calls = options.fixed_budget or budget.round_up(wanted, options.budget)
        return self._ask_round

    def _ask_round(self) -> _Step:
        """Ask about the rest of the sample. A random model gets repeats in place of some rows."""
        answers, calls, noisy = self._answers, self._calls, self._verdict in NOISY
        if noisy and not self._sample.exhaustive:
            repeats = max(len(answers.repeated), repeats_due(self._sample, calls))
            self._rows = max(self._rows, calls - repeats)
            self._draw_again(self._rows)
        self._bound_outputs(calls)
        answers.ask(self._sample.blocks)
        if noisy:
            again = choose_repeats(self._sample, answers.repeated, max(calls - answers.spent, 0))
            answers.ask_again(self._sample.blocks[0], again)
        return partial(self._hear_witnesses, self._fit_round)

    def _fit_round(self) -> _Step:
        """Fit the surrogate. Stop if it is precise enough, or the budget is spent."""
        answers, options, sample = self._answers, self._options, self._sample
        if self._owes_repeats and sample.exhaustive:
            return self._ask_more
        evidence = self._evidence(sample, options)
        if answers.columns is None:  # All outputs tell more of their meaning, and of their mean.
            self._meaning, self._target = evidence.meaning, evidence.target()
        evidence, fit = fit_with_link(evidence, self._target, self.cache)
        options = evidence.options
        if self._calls >= FIRST_ROUND:  # Fewer are too few to settle on a link.
            self._options = options

        exact = sample.exhaustive and self._verdict not in NOISY
        if self._guide is not None and not (exact or options.logits):
            self._least_calls = budget.calls_to_trust_guide(fit)
            if self._least_calls > options.budget:  # Go on as if nothing were known.
                self._guide, self._least_calls = None, budget.first_round(self._design, options)[0]
                return self._fit_round
        growth = 1 if exact else budget.growth(fit, sample, self._calls, options)
        growth = max(growth, self._least_calls / self._calls)
        if growth == 1 or self._calls >= options.budget:
            self.evidence, self.fit = evidence, fit
            return None
        if self._verdict in NOISY:
            self._calls = budget.round_up(self._calls * growth, options.budget)
            return self._ask_round
        repeats = len(answers.repeated)
        size = budget.size_of(self._design, self._calls, repeats) * growth
        self._calls = budget.next_round(self._design, size, repeats, options)
        return self._grow

    def _grow(self) -> _Step:
        self._draw_again(self._calls - len(self._answers.repeated))
        return self._ask_round

    def _evidence(self, sample: WeightedSample, options: Options) -> Evidence:
        answers = self._answers
        outputs, whole = answers.outputs(sample.blocks), answers.columns is None
        again = answers.outputs_again()
        rows = answers.repeated[: len(again)]
        batches = np.searchsorted(answers.pauses, np.arange(len(rows)), side="right")
        among = rows <= len(sample.blocks[0])
        return Evidence(
            self.neighborhood,
            sample,
            outputs,
            self.model.meaning(outputs) if whole else self._meaning,
            options,
            answers.answered + options.spent,
            answers.decision,
            Repeats.of(rows[among], again[among], batches[among], self._verdict),
            None if answers.columns is None else (answers.columns, answers.instance[0]),
            self._guide,
        )

    def _answered_sample(self) -> WeightedSample | None:
        """About the largest of the design's samples whose rows all have outputs."""
        answers, rows = self._answers, 1 + self._answers.rows_answered()
        while rows >= MIN_SAMPLES:
            design = budget.planned(self._design, self._options, most=rows)
            sample = design.sample(rows, self._options.seed, Cache())
            whole = all(answers.rows_answered(block) >= len(block) for block in sample.blocks)
            if whole and is_extended(answers.last_asked(sample.blocks), self._blocks):
                return sample
            rows = rows * 9 // 10
        return None

    def _draw(self, rows: int) -> None:
        is_small = rows * self._design.features <= _KEPT_DRAWS
        cache = self._guide.draws if self._guide is not None and is_small else self.cache
        self._sample = self._design.sample(rows, self._options.seed, cache)
        self._blocks = self._sample.blocks
        if not self._blocks:
            raise LimetteError(
                "The design's sample has no blocks, so there is nothing to ask the model. Make it "
                "with WeightedSample.of, from masks whose first row keeps every feature."
            )

    def _draw_again(self, rows: int) -> None:
        ends = self._answers.last_asked(self._sample.blocks)
        del self._sample  # A wide table's is large, so let go of it before the next is drawn.
        self._blocks = ()
        self._draw(rows)
        check_extended(ends, self._sample.blocks)

    def _pilot(self) -> tuple[Floats, Floats]:
        """The outputs so far, and the target's values at them."""
        outputs = self._answers.outputs(self._sample.blocks[:1])
        return outputs, self._target.values(outputs, self._answers.columns)

    def _bound_outputs(self, rows: int) -> None:
        """Keep only the target and the leading outputs, if so many rows of all are too many."""
        (prediction,) = self._answers.instance
        too_many = len(prediction) > KEPT_OUTPUTS and rows * len(prediction) > _MAX_NUMBERS
        if too_many and self._answers.columns is None and not self._options.keeps_every_output:
            self._answers.keep_only(leading_columns(prediction, self._target.columns))
