"""The one loop: sample, ask the model, fit, and go on until the intervals are narrow enough."""

import math
from collections.abc import Generator, Hashable
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from limette.errors import LimetteError
from limette.explainers.advice import effective_samples
from limette.explainers.evidence import Evidence
from limette.explainers.options import Options, find_target
from limette.explanation.instances import Cell
from limette.explanation.result import Label
from limette.models.protocol import Decision, Meaning, Model
from limette.neighborhoods.protocol import Neighborhood
from limette.surrogate.draws import Draws, Floats
from limette.surrogate.fit import Fit, is_screened
from limette.surrogate.sample import FIRST_ROUND, Design, Series, Shared

# Aim a little past the estimated need, as another round costs more than a few spare calls.
_OVERSHOOT = 1.1
_MAX_GROWTH = 4


@dataclass(frozen=True, slots=True)
class Order:
    """Inputs for the model: the instance itself where `draws` is None."""

    neighborhood: Neighborhood
    draws: Draws | None

    @property
    def universal(self) -> bool:
        """Whether the inputs take nothing from the instance."""
        quantiles = None if self.draws is None else self.draws.quantiles
        return quantiles is not None and not np.isnan(quantiles.sum())


@dataclass(slots=True)
class Ledger:
    """The outputs of one series, and how many of its inputs have been ordered.

    The instance's own ledger also gets the model's decision, if it has one.
    """

    outputs: list[Floats] = field(default_factory=list)
    ordered: int = 0
    decision: Decision | None = None

    def first(self, rows: int) -> Floats:
        """The outputs of the series' first rows."""
        if len(self.outputs) > 1:
            self.outputs[:] = [np.concatenate(self.outputs)]
        return self.outputs[0][:rows]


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
    """

    model: Model
    options: Options
    settings: dict[str, Cell]
    target: Label | None
    comparable: bool = False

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
Loop: TypeAlias = Generator[list[tuple[Order, Ledger]], None, Outcome]


def explain_loop(job: Job, neighborhood: Neighborhood, shared: Shared) -> Loop:
    """Explain one instance, leaving the calls to the model to whoever drives this."""
    design, options = neighborhood.design, job.options
    own: Shared = {}
    instance = Ledger()
    yield [(Order(neighborhood, None), instance)]
    # Refuse a wrong target or link before the samples are paid for.
    job.column(job.model.meaning(instance.first(1)), instance.first(1)[0])

    calls = _first_round(design, options)
    used: dict[Hashable, int] = {}
    while True:
        sample = design.sample(calls, options.seed, shared)
        ledgers = [_ledger(series, shared if series.shared else own) for series in sample.series]
        orders = []
        for series, ledger in zip(sample.series, ledgers, strict=True):
            used[series.key] = max(used.get(series.key, 0), len(series.draws))
            if ledger.ordered < len(series.draws):
                orders.append((Order(neighborhood, series.draws[ledger.ordered :]), ledger))
                ledger.ordered = len(series.draws)
        yield orders

        parts = [
            ledger.first(len(series.draws))
            for series, ledger in zip(sample.series, ledgers, strict=True)
        ]
        outputs = np.concatenate([instance.first(1), *parts])
        meaning = job.model.meaning(outputs)
        spent = 1 + sum(used.values())
        evidence = Evidence(
            neighborhood, sample, outputs, meaning, options, job.settings, spent, instance.decision
        )
        column = job.column(meaning, outputs[0], evidence.predicted_labels)
        fit = evidence.fit(column, shared)

        excess = fit.relative_width() / options.tolerance
        # What has not moved yet may still do so, and few samples misjudge their spread.
        doubtful = (
            fit.solution is None or sample.unmet or effective_samples(sample) < FIRST_ROUND / 8
        )
        if calls >= options.budget or (excess <= 1 and not doubtful):
            return Outcome(evidence, column, fit)
        growth = _MAX_GROWTH if doubtful or is_screened(sample) else _OVERSHOOT * excess * excess
        calls = _round_up(calls * min(growth, _MAX_GROWTH), options.budget)
        # A wide table's round is large, so let go of it before the next is drawn.
        del sample, series, orders, evidence, fit


def _ledger(series: Series, store: Shared) -> Ledger:
    ledger: Ledger = store.setdefault(("outputs", series.key), Ledger())
    return ledger


def _first_round(design: Design, options: Options) -> int:
    exhaustible = design.distinct_inputs is not None and design.distinct_inputs <= options.budget
    if options.num_samples or exhaustible:
        return options.budget
    # No interval allows for a level that was never drawn, so start with enough to meet each.
    to_meet_levels = min(8 / design.rarest_share, 200 / options.tolerance, 4096)
    return _round_up(max(FIRST_ROUND, 2 * design.features, to_meet_levels), options.budget)


def _round_up(calls: float, budget: int) -> int:
    """The next size of 512, 768, 1024, 1536 and so on: few, so that instances can share rounds."""
    power = 1 << math.floor(math.log2(calls))
    size = next(size for size in (power, power * 3 // 2, 2 * power) if size >= calls)
    return budget if size > 0.85 * budget else size
