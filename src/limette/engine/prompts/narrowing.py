"""Among hundreds of sources, find first the documents or passages that matter."""

from dataclasses import replace

import numpy as np

from limette.arrays import Bools, Ints
from limette.engine.options import MIN_SAMPLES, Options
from limette.engine.preparation import Finish
from limette.engine.run import Run
from limette.explanation.result import Explanation
from limette.models.protocol import Model
from limette.neighborhoods.prompt.neighborhood import OTHERS, PromptNeighborhood, one_each
from limette.neighborhoods.prompt.sources import Break

# So many sources are weighed one by one.
_MOST_WEIGHED = 64
# More groups than the first are joined into as many as the second.
_MOST_GROUPS, _JOINED_GROUPS = 40, 24
_MOST_KEPT = 8
# With fewer features a run tries every mask, and then needs many repeats to call that exact.
_FEWEST = 6
# A group with less than this share of the leader's weight is not looked into.
_LEAST_SHARE = 0.15
# A fixed budget of so many calls a source is enough to weigh them all.
_AMPLE = 3


def narrowed(
    neighborhood: PromptNeighborhood, model: Model, options: Options, finish: Finish
) -> PromptNeighborhood:
    """Its other sources stay in the prompt as one feature, whose weight shows what was missed.

    The run that follows draws afresh, so the choice does not flatter its weights.
    """
    count, spent = len(neighborhood.sources), neighborhood.calls_spent
    is_ample = (options.num_samples or 0) >= _AMPLE * count
    if count <= _MOST_WEIGHED or options.tolerance != "ranking" or is_ample:
        return neighborhood
    chosen, breaks, level = np.ones(count, bool), neighborhood.sources.breaks(), Break.DOCUMENT
    while chosen.sum() > _MOST_WEIGHED and (calls := (options.budget - spent) // 2) >= MIN_SAMPLES:
        groups, level = _grouped(chosen, breaks, level)
        seconds = options.max_seconds and options.max_seconds / 2
        glance = replace(
            options,
            num_features=None,
            selection=None,
            interactions=0,
            num_samples=None,
            max_samples=calls,
            max_seconds=seconds,
        )
        found = finish(Run(model, replace(neighborhood, groups=groups, calls_spent=0), glance))
        chosen, spent = _leading(found, groups), spent + found.model_calls
    return replace(neighborhood, groups=one_each(chosen), calls_spent=spent)


def _grouped(chosen: Bools, breaks: Ints, most: Break) -> tuple[Ints, Break]:
    """The chosen sources, parted at the strongest breaks that are many enough; and the next."""
    own = breaks[chosen][1:]
    level = min(most, np.sort(own)[-_FEWEST])
    numbers = np.concatenate([[0], np.cumsum(own >= level)])
    if numbers[-1] >= _MOST_GROUPS:
        numbers = numbers * _JOINED_GROUPS // (numbers[-1] + 1)
    else:
        level -= 1
    groups = np.full(len(chosen), OTHERS)
    groups[chosen] = numbers
    return groups, Break(level)


def _leading(found: Explanation, groups: Ints) -> Bools:
    """The sources of the groups that clearly move the answer or a sentence of it, or may do so."""
    count = groups.max() + 1
    shares, sizes = np.zeros(count), np.zeros(count)
    for attributions in (*(own.attributions for own in found.sentences), found.attributions):
        items = [item for item in attributions if item.features[0] < count]
        for item in items:
            sizes[item.features] = share = abs(item.weight) / (abs(items[0].weight) or 1)
            if share >= _LEAST_SHARE and (item.low > 0 or item.high < 0):
                shares[item.features] = max(shares[item.features], share)
    chosen = np.zeros(len(groups), bool)
    for group in np.lexsort((-sizes, -shares))[:_MOST_KEPT]:
        if shares[group] or chosen.sum() < _FEWEST:
            chosen |= groups == group
    return chosen
