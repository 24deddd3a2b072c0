"""When a ranking of sources is settled. Calls are dear, and few sources matter."""

import math
from functools import partial

import numpy as np

from limette.engine.options import Options
from limette.engine.stopping import StoppingRule
from limette.explanation.phrases import slight_weight
from limette.surrogate.fit import Fit
from limette.surrogate.ranking import expected_loss

# The loss is reckoned as if any source might lead, and the masks were independent. As most weigh
# nothing and the masks are near orthogonal, the true loss was measured at about 5%.
_LOSS = 0.12
# The second and third are often the luckiest of many sources that weigh nothing. Plain intervals
# were measured to hold as few as 77% of the three leaders' weights, and these 91% or more.
_WIDENING = 1.3
# Of what the sources do together, the weights must account for this share.
_ACCOUNTED = 1 / 8


def source_ranking(options: Options) -> StoppingRule:
    """See `Options.ranking_rule`."""
    slight = slight_weight(options.logits)
    return StoppingRule(
        excess=partial(_excess, slight),
        precision=0.5,
        first_round=14,
        thorough=24,
        first_for_values=0,
        most_growth=1.3,
        planned_for=256,
        fewest=13,
        slight=slight,
        widening=_WIDENING,
        sparing_repeats=40,
    )


def _excess(slight: float, fit: Fit) -> float:
    if (solution := fit.unselected or fit.solution) is None:
        return 0.0
    # Sources that stand in for each other are seldom all removed, but for the empty prompt.
    values, off = solution.estimator.values, solution.estimator.sample.off
    together = abs(values[0] - values[off.sum(axis=1).argmax()])
    if together * fit.unit > slight and np.abs(solution.slopes).sum() < _ACCOUNTED * together:
        return math.inf
    return math.sqrt(expected_loss(fit, slight / _LOSS) / _LOSS)
