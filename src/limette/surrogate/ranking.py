"""How much more sampling could change which features lead."""

from functools import cache

import numpy as np

from limette.arrays import Floats
from limette.surrogate.fit import Fit
from limette.surrogate.intervals import Z

LEADERS = 3
# A feature behind so many others has no chance to speak of.
_CONTENDERS = 128
_DRAWS = 512


def expected_loss(fit: Fit, least: float = 0.0) -> float:
    """The share of the true leaders' weight that those shown are expected to lack, signs counted.

    Features that nearly tie cost next to nothing if they swap, so they keep no run going. Where
    the leaders together have under the `least` weight, it is a share of that.
    """
    solution = fit.unselected or fit.solution
    if solution is None:
        return 0.0
    sizes = np.abs(solution.slopes)
    contenders = np.argsort(-sizes, kind="stable")[:_CONTENDERS]
    spreads = solution.errors(contenders)[1][: len(contenders)] / Z
    if not spreads.any():
        return 0.0
    shown = min(LEADERS, sum(len(term) == 1 for term in fit.terms))
    # Each row is what the true weights might be, with the sign that is shown taken as positive.
    truths = sizes[contenders] + spreads * _normal_draws()[:, : len(contenders)]
    best = np.sort(np.abs(truths), axis=1)[:, -shown:].sum(axis=1)
    shares = (best - truths[:, :shown].sum(axis=1)) / np.maximum(best, least / fit.unit)
    return max(float(shares.mean()), 0.0)


@cache
def _normal_draws() -> Floats:
    """Always the same, so that the loss is a function of the fit."""
    half = np.random.default_rng(0).standard_normal((_DRAWS // 2, _CONTENDERS))
    return np.vstack([half, -half])
