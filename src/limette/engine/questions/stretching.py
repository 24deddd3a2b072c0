"""Widen a rule on the model itself, where the emulator saw too few cases to know its edges."""

from collections.abc import Callable, Iterator

import numpy as np

from limette.engine.questions.boxes import Box, Sampler, Samples, with_condition, without
from limette.neighborhoods.space import Attribute, Levels

# What a wider rule takes in is tried on a few samples, and then on more. None may fail.
_FEW, _MORE = 6, 40


def stretched(box: Box, sampler: Sampler, count: int, holds: Callable[[Levels], bool]) -> Box:
    """Double the reach of each condition, or drop it, for as long as the outcome always holds."""
    for place, _, _ in box:
        samples = sampler.samples(count)
        while ends := next((own[1:] for own in box if own[0] == place), None):
            for wider in _wider(box, place, ends, sampler.attributes[place], samples):
                levels = samples.under(wider)
                column = levels[:, sampler.attributes[place].feature]
                added = levels[~sampler.meet(column, place, *ends)][:_MORE]
                if len(added) == _MORE and holds(added[:_FEW]) and holds(added[_FEW:]):
                    box = wider
                    break
            else:
                break
    return box


def _wider(
    box: Box, place: int, ends: tuple[int, int], attribute: Attribute, samples: Samples
) -> Iterator[Box]:
    """With each end in turn moved out, so far that it takes in as many samples again."""
    (first, last), top = ends, attribute.ordered - 1
    if first > top or ends == (0, top):
        yield without(box, place)
        return
    bins = attribute.bins[samples.levels[:, attribute.feature]]
    edges = np.append(0, np.bincount(bins, minlength=top + 1)[: top + 1].cumsum())
    inside = max(1, edges[last + 1] - edges[first])
    lower = min(int(np.abs(edges[first] - inside - edges[: first + 1]).argmin()), first - 1)
    upper = top - int(np.abs(edges[last + 1] + inside - edges[:last:-1]).argmin())
    for low, high in ((lower, last), (first, max(upper, last + 1))):
        if low >= 0 and high <= top:
            is_all = (low, high) == (0, top) and edges[-1] == len(bins)
            yield without(box, place) if is_all else with_condition(box, place, low, high)
