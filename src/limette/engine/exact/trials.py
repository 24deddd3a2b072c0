"""What other options would give exact rows, at a cost in keeping with those rows' own.

The other link has no closed form, and sampling it costs a hundred rows, so it is not tried.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from limette.engine.faults import (
    PAIRS_TRIED,
    Changes,
    Faults,
    Outcome,
    Trial,
    Trials,
    more_pairs,
    no_selection,
)
from limette.engine.options import Options
from limette.exact.fits import Fits
from limette.exact.fitter import Fitter, Rows
from limette.explanation.result import Explanation
from limette.surrogate.links import sigmoid

# A selection that costs less fidelity than this may as well stay.
_SLIGHT = 0.02


@dataclass(frozen=True, slots=True, eq=False)
class ExactTrier:
    """For one output, which is sign × the `source` sum + shift. `scale` has those two."""

    fitter: Fitter
    source: int
    scale: tuple[int, float]
    options: Options

    def trials(
        self, rows: Rows, fits: Fits, faulty: dict[int, Faults], results: Sequence[Explanation]
    ) -> list[Trials]:
        """For each faulty row. Its key is its place in the rows, their fits and their results."""
        places, faults = np.array(list(faulty)), list(faulty.values())
        rows, fits = rows.take(places), fits.take(places)
        done: list[list[Trial]] = [[] for _ in faults]
        every = no_selection(self.options, results[0])
        if every:
            fits = self._fit(rows, every)
            for trials, outcome in zip(done, self._outcomes(fits), strict=True):
                trials.append(Trial(every, outcome))
        pairs = [more_pairs(self.options, results[place]) for place in faulty]
        glances = self._glances(rows, fits, faults) if any(pairs) else {}
        for row, (own, more) in enumerate(zip(faults, pairs, strict=True)):
            if more is None:
                continue
            is_costly = every and done[row][0].outcome.fidelity - own.own.fidelity > _SLIGHT
            changes = {**more, **(every or {})} if is_costly else more
            glance = glances.get(row)
            if self.options.interactions or (glance and _is_close_call(own, glance)):
                (outcome,) = self._outcomes(self._fit(rows.take(np.array([row])), changes))
                done[row].append(Trial(changes, outcome))
            elif glance:
                done[row].append(Trial(changes, glance, rough=True))
        considered = ([changes for changes in (more, every) if changes] for more in pairs)
        return list(map(Trials, considered, done))

    def _glances(self, rows: Rows, fits: Fits, faults: list[Faults]) -> dict[int, Outcome]:
        """With the first few pairs, for the rows where those may gain enough."""
        if self.options.interactions:  # Such rows are dear already, and get a proper trial.
            return {}
        wanted = np.array([own.own.fidelity + own.gain_to_look_for for own in faults])
        # Dropping a selection may have gained all that already.
        gains = np.maximum(wanted * fits.total - fits.explained, _SLIGHT * fits.total)
        paired = self.fitter.glance_at_pairs(self.source, rows, fits, PAIRS_TRIED, gains)
        outcomes = self._outcomes(fits) if paired else []
        return {row: outcomes[row] for row in paired}

    def _fit(self, rows: Rows, changes: Changes) -> Fits:
        options, d = self.options.changed(changes), rows.places.shape[1]
        count = min(options.num_features or d, d)
        return self.fitter.fit(self.source, rows, count, options.selection, options.interactions)

    def _outcomes(self, fits: Fits) -> list[Outcome]:
        sign, shift = self.scale
        local = sign * fits.at_instance + shift
        local = sigmoid(local) if self.options.logits else local
        counts = np.count_nonzero(fits.slopes, axis=1).tolist()
        scores = zip(*fits.fidelities(), local.tolist(), counts, strict=True)
        return [
            Outcome(fidelity or 0, error or 0, prediction, count > 0 or row in fits.pairs)
            for row, (fidelity, error, prediction, count) in enumerate(scores)
        ]


def _is_close_call(faults: Faults, glance: Outcome) -> bool:
    """Whether it crosses the border by so little that another choice of pairs may undo it."""
    shift = glance.local_prediction - faults.own.local_prediction
    beyond = glance.local_prediction - faults.border
    return faults.opposed and faults.agrees(glance) and abs(beyond) < abs(shift) / 4
