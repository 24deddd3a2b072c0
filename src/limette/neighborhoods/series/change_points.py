"""Find where a series changes its level or its spread, by merging blocks from the bottom up."""

import math
from itertools import pairwise

import numpy as np

from limette.arrays import Floats, Ints

MOST_WINDOWS = 16
_BLOCKS, _SHORTEST = 512, 3
# Of a channel's variance. Without it, a flat stretch would be endlessly likely.
_LEAST_VARIANCE = 1e-2


def change_points(numbers: Floats) -> Ints:
    """The edges of windows in which each channel is taken to be normal, with 0 and the end."""
    channels, steps = numbers.shape
    known = ~np.isnan(numbers)
    counts = np.maximum(known.sum(axis=1, keepdims=True), 1)
    values = np.where(known, numbers - np.nansum(numbers, axis=1, keepdims=True) / counts, 0)
    spreads = np.sqrt((values**2).sum(axis=1, keepdims=True) / counts)
    values /= np.where(spreads > 0, spreads, 1)
    totals = np.pad(np.cumsum([known, values, values**2], axis=2), ((0, 0), (0, 0), (1, 0)))

    def cost(starts: Ints, ends: Ints) -> Floats:
        """−2 log likelihood, less a constant."""
        count, sums, squares = totals[..., ends] - totals[..., starts]
        size = np.maximum(count, 1)
        variances = np.maximum(squares / size - (sums / size) ** 2, 0)
        return np.asarray((count * np.log(variances + _LEAST_VARIANCE)).sum(axis=0))

    blocks = max(min(_BLOCKS, steps // _SHORTEST), 1)
    edges = np.arange(blocks + 1) * steps // blocks
    # Schwarz's criterion, for an edge and each channel's mean and variance.
    penalty = (2 * channels + 1) * math.log(steps)

    def merged(edges: Ints) -> Ints:
        while len(edges) > 2:
            own = cost(edges[:-1], edges[1:])
            losses = cost(edges[:-2], edges[2:]) - own[:-1] - own[1:]
            if losses.min() > penalty and len(edges) - 1 <= MOST_WINDOWS:
                break
            edges = np.delete(edges, 1 + losses.argmin())
        return edges

    def best_cuts(start: int, end: int) -> list[int]:
        """The one step at which to cut, if there is room for any."""
        choices = np.arange(start + _SHORTEST, end - _SHORTEST + 1)
        costs = cost(np.array([start]), choices) + cost(choices, np.array([end]))
        return [int(choices[costs.argmin()])] if len(choices) else []

    # A change within a block may have been merged away, so each window is cut once more on trial.
    found = merged(edges).tolist()
    found = sorted(found + [cut for ends in pairwise(found) for cut in best_cuts(*ends)])
    found = merged(np.array(found)).tolist()
    for place in range(1, len(found) - 1):  # From the blocks' grid to the best step.
        (found[place],) = best_cuts(found[place - 1], found[place + 1])
    return merged(np.array(found))
