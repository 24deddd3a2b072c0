"""`link="auto"`: log-odds where they fit clearly better than probabilities."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from limette.engine.advice import clipped_share
from limette.models.protocol import Target
from limette.sampling.cache import Cache
from limette.surrogate.fit import Fit

if TYPE_CHECKING:
    from limette.engine.evidence import Evidence

# Log-odds are harder to read, so they must gain this much fidelity, and leave at most this share
# of what probabilities leave unexplained. A perfect fit need not gain so much.
_LEAST_GAIN, _MOST_LEFT, _PERFECT = 0.02, 0.85, 0.9999
# With more probabilities clipped than this, a good fit says more of the bound than of the model.
_MOST_CLIPPED = 0.2


def fit_with_link(
    evidence: "Evidence", target: Target, cache: Cache | None
) -> tuple["Evidence", Fit]:
    """The evidence with its link decided, and its fit."""
    if not evidence.options.is_undecided:
        return evidence, evidence.fit(target, cache)
    plain, linked = (replace(evidence, options=evidence.options.decided(x)) for x in (False, True))
    fit = plain.fit(target, cache)
    if not suits_log_odds(evidence, target):
        return plain, fit
    other = linked.fit(target, cache)
    return (linked, other) if _is_clearly_better(other, fit) else (plain, fit)


def suits_log_odds(evidence: "Evidence", target: Target) -> bool:
    """Whether the target is a probability, of which not too much would be clipped."""
    is_probability = evidence.meaning.unit == "probability"
    if target.log_odds is not None:
        return is_probability
    return is_probability and clipped_share(evidence.values(target)) <= _MOST_CLIPPED


def _is_clearly_better(fit: Fit, rival: Fit) -> bool:
    (own, own_error), (other, other_error) = fit.fidelity(), rival.fidelity()
    if own is None or other is None:
        return False
    needed = max(_LEAST_GAIN, math.hypot(own_error or 0, other_error or 0))
    return 1 - own < _MOST_LEFT * (1 - other) and (own > _PERFECT or own - other > needed)
