"""Fit the samples in hand with other options, to learn which of them would mend a fault."""

from functools import cache
from itertools import combinations
from typing import TYPE_CHECKING, final

from limette.engine.faults import (
    LEAST_GAIN,
    PROMISING,
    Changes,
    Faults,
    Outcome,
    Trial,
    Trials,
    has_weights,
    more_pairs,
    no_selection,
)
from limette.engine.links import fit_with_link, suits_log_odds
from limette.errors import LimetteError
from limette.explanation.result import Explanation
from limette.models.protocol import Target
from limette.sampling.cache import Cache
from limette.sampling.design import FEW_SAMPLES
from limette.surrogate.links import sigmoid
from limette.surrogate.sketch import Sketch

if TYPE_CHECKING:
    from limette.engine.evidence import Evidence

# Pairs must show this share of the gain looked for under one link, to be tried under the other.
_ANY_GAIN = 0.2


@final
class Trier:
    """For one target. It makes fits and never explanations, so a trial has no trials of its own."""

    def __init__(self, evidence: "Evidence", target: Target, shared: Cache | None) -> None:
        self._evidence, self._target, self._shared = evidence, target, shared
        self._outcomes: dict[object, Outcome | None] = {}

    def outcome(self, changes: Changes) -> Outcome | None:
        """That of `refit` with these changes, if it has one."""
        if (key := tuple(changes.items())) not in self._outcomes:
            self._outcomes[key] = self._fitted(changes)
        return self._outcomes[key]

    def trials(self, faults: Faults, result: Explanation) -> Trials:
        """Of each change and each combination, if a sketch shows promise in it."""
        evidence, options = self._evidence, self._evidence.options
        own = self._sketch(options.logits)
        if own is None or evidence.sample.effective < FEW_SAMPLES:
            return Trials()
        offered = self._other_link(), more_pairs(options, result), no_selection(options, result)
        singles = [changes for changes in offered if changes]
        sketches = {options.logits: own}
        if offered[0] and (other := self._sketch(not options.logits)):
            sketches[not options.logits] = other
        paired = cache(lambda logits, n: sketches[logits].with_pairs(n) if n else (0.0, 0.0))

        def hoped(changes: Changes) -> Outcome | None:
            logits = options.logits != ("link" in changes)
            before, after = options.interactions, changes.get("interactions", options.interactions)
            if logits not in sketches:
                return None
            had, sketch = paired(options.logits, before)[0], sketches[logits]
            added = paired(options.logits, after)[0] - had
            if after != before and added < _ANY_GAIN * faults.gain_to_look_for:
                return None
            gain, shift = paired(logits, after)
            # A sketch flatters, so go by what it gains over the sketch of the fit in hand.
            fidelity = sketch.share + gain
            if "selection" not in changes:
                fidelity += faults.own.fidelity - own.share - had
            local = sketch.at_instance + shift
            return Outcome(fidelity, 0, float(sigmoid(local)) if logits else local, True)

        done: list[Trial] = []
        for size in range(1, len(singles) + 1):
            simpler = [trial.outcome for trial in done]
            for some in combinations(singles, size):
                changes = {name: value for single in some for name, value in single.items()}
                hope = hoped(changes)
                is_worth_it = hope is not None and _is_promising(hope, faults, simpler)
                if is_worth_it and (outcome := self.outcome(changes)):
                    done.append(Trial(changes, outcome))
        return Trials(singles, done)

    def _other_link(self) -> Changes | None:
        if self._evidence.options.logits:
            return {"link": "identity"}
        return {"link": "logit"} if suits_log_odds(self._evidence, self._target) else None

    def _sketch(self, logits: bool) -> Sketch | None:
        return Sketch.of(self._evidence.sample, *self._evidence.linked(self._target, logits))

    def _fitted(self, changes: Changes) -> Outcome | None:
        try:
            evidence, fit = fit_with_link(self._evidence.under(changes), self._target, self._shared)
        except LimetteError:  # A fit that fails is no cure, and must not cost the one in hand.
            return None
        fidelity, error = fit.fidelity()
        if fidelity is None or not fit.plausible:
            return None
        local = float(sigmoid(fit.at_instance)) if evidence.options.logits else fit.at_instance
        return Outcome(fidelity, error or 0, local, has_weights(fit, evidence.sample.law.features))


def _is_promising(hope: Outcome, faults: Faults, simpler: list[Outcome]) -> bool:
    """Whether it may mend a fault, and do better than the trials with fewer changes."""
    if hope.fidelity - faults.own.fidelity < faults.gain_to_look_for:
        return False
    if faults.opposed and faults.agrees(hope) and not any(map(faults.agrees, simpler)):
        return True
    if faults.own.has_weights and not faults.is_poor:
        return False
    marks = [
        other.fidelity + PROMISING * LEAST_GAIN for other in filter(faults.fits_better, simpler)
    ]
    return hope.fidelity >= max([faults.own.fidelity + PROMISING * faults.gain_needed, *marks])
