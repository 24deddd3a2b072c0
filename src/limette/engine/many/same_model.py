"""Whether a model is the one that gave some saved outputs, allowing for its noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, final

import numpy as np

from limette.arrays import Floats
from limette.engine.batching import Sender
from limette.engine.evaluation import Evaluation
from limette.engine.queries import Query
from limette.explanation.result import Explanation
from limette.models.protocol import Model
from limette.neighborhoods.base import Neighborhood
from limette.sampling.cache import Cache

# Outputs are the same within a float32's rounding by batch, or if the weights dwarf the difference.
ROUNDING = 1e-5
_NEGLIGIBLE = 1e-3
_HELD_BYTES = 256 << 20
_MAX_COLUMNS = 64
# Once an output differs, each instance is asked about this often. The first rounds are a pilot.
_ROUNDS, _PILOT_ROUNDS = 32, 8
# So many instances are enough to judge by their number, and by the scatter among them.
_MANY = 16
_RARE_NOISE_CALLS = 256
# Student's t passes this a few times in a million.
_STANDARD_ERRORS = 6


class Difference(NamedTuple):
    """An instance's saved output, and the model's mean output for it now."""

    position: int
    saved: float
    now: float


@dataclass(frozen=True, slots=True)
class _Probe:
    position: int
    model: Model
    neighborhood: Neighborhood
    saved: Floats
    now: Floats
    slack: float

    @property
    def differs(self) -> bool:
        return bool(np.abs(self.now - self.saved).max() > self.slack)


@final
class Comparison:
    """Asks the model about saved instances: once each, and many times if any answer differs."""

    def __init__(self, sender: Sender) -> None:
        self._sender = sender
        self._probes: list[_Probe] = []
        self._bytes = 0

    def ask(self, model: Model, queries: Sequence[Query]) -> Evaluation:
        """The complete evaluation of some queries."""
        self._sender.insist([evaluation := Evaluation(model, queries)])
        return evaluation

    def add(
        self,
        position: int,
        model: Model,
        neighborhood: Neighborhood,
        saved: Explanation,
        now: Floats,
    ) -> None:
        """Note the model's first answer for a saved instance."""
        before = np.array(list(saved.outputs.values())[: len(now)])
        slack = ROUNDING * np.abs(before).max()
        if saved.unit != "log-odds":
            slack += _NEGLIGIBLE * max((abs(a.weight) for a in saved.attributions), default=0)
        probe = _Probe(position, model, neighborhood, before, now, slack)
        self._bytes += 8 * neighborhood.input_bytes  # An image keeps much beside its pixels.
        if self._bytes < _HELD_BYTES or (probe.differs and not self._differing()):
            self._probes.append(probe)

    def difference(self) -> Difference | None:
        """The clearest sign that this is another model, if noise cannot account for them."""
        differing = self._differing()
        if not differing:
            return None
        saved = _padded([probe.saved for probe in self._probes])
        first = _padded([probe.now for probe in self._probes])
        columns = np.argsort(-np.abs(first - saved).max(axis=0))[:_MAX_COLUMNS]
        saved, first = saved[:, columns], first[:, columns]
        slack = np.array([[probe.slack] for probe in self._probes])

        rounds = np.array([self._ask_all()[:, columns] for _ in range(_PILOT_ROUNDS)])
        # Chance does not spoil many saved outputs, and then none of eight times as many.
        plain = len(differing) >= _MANY and (np.abs(rounds - first) <= slack).all()
        if not plain:
            more = [self._ask_all()[:, columns] for _ in range(_ROUNDS - _PILOT_ROUNDS)]
            rounds = np.concatenate([rounds, more])
            jump = float(np.abs(np.array([first, *rounds]) - rounds.mean(axis=0)).max())
            if (np.abs(rounds - first) <= slack).all():
                jump = max(jump, self._rare_noise(differing[0]))
            if within_noise(saved, rounds, jump, slack):
                return None
        mean = rounds.mean(axis=0)
        row, column = np.unravel_index((np.abs(mean - saved) - slack).argmax(), saved.shape)
        return Difference(
            self._probes[row].position, saved.item(row, column), mean.item(row, column)
        )

    def _differing(self) -> list[_Probe]:
        return [probe for probe in self._probes if probe.differs]

    def _ask_all(self) -> Floats:
        evaluations = [Evaluation(p.model, [Query(p.neighborhood)]) for p in self._probes]
        self._sender.insist(evaluations)
        return _padded([evaluation.outputs()[0] for evaluation in evaluations])

    def _rare_noise(self, probe: _Probe) -> float:
        """A model that is all but sure of an instance may still show its noise near it."""
        model, neighborhood, change = probe.model, probe.neighborhood, 0.0
        itself = self.ask(model, [Query(neighborhood)] * _RARE_NOISE_CALLS).outputs()
        blocks = neighborhood.design.sample(_RARE_NOISE_CALLS // 2, 0, Cache()).blocks
        if near := [Query(neighborhood, b.perturbations) for b in blocks if b.perturbations]:
            change = np.abs(self.ask(model, near).outputs() - self.ask(model, near).outputs()).max()
        return float(max(np.ptp(itself, axis=0).max(), change))


def _padded(rows: Sequence[Floats]) -> Floats:
    """One row an instance, with zeros where it has fewer outputs than others."""
    padded = np.zeros((len(rows), max(map(len, rows))))
    for place, row in enumerate(rows):
        padded[place, : len(row)] = row
    return padded


def within_noise(saved: Floats, rounds: Floats, jump: float, slack: Floats | float) -> bool:
    """Whether each saved output could be one more draw like those of `rounds`, or a mean of some.

    Args:
        saved: (instances, outputs).
        rounds: (rounds, instances, outputs).
        jump: The most that noise was seen to move an output. Rare events have no standard error
            to speak of, so every limit allows for two such jumps.
        slack: Differences that do not count.
    """
    pilot, draws = rounds[:_PILOT_ROUNDS].mean(axis=0), rounds[_PILOT_ROUNDS:]
    gaps = saved - draws.mean(axis=0)
    gaps = np.sign(gaps) * np.maximum(np.abs(gaps) - slack, 0)
    if (np.abs(gaps) > _STANDARD_ERRORS * draws.std(axis=0, ddof=1) + 2 * jump).any():
        return False
    # Noise can hide a change in each instance, as it does for answers of 0 or 1. Then look at all
    # together, for a shift of every output, and for a change between the high and the low.
    for signs in (np.ones_like(gaps), np.sign(pilot - pilot.mean(axis=0))):
        signed = signs * gaps
        of_a_round = (signs * draws).sum(axis=1).var(axis=0, ddof=1)
        of_the_saved = of_a_round
        if len(saved) >= _MANY:  # A saved mean is steadier than one draw, as the scatter shows.
            of_the_saved = np.maximum(len(saved) * signed.var(axis=0, ddof=1), of_a_round / 4)
        error = np.sqrt(of_the_saved + of_a_round / len(draws))
        if (np.abs(signed.sum(axis=0)) > _STANDARD_ERRORS * error + 2 * jump).any():
            return False
    return True
