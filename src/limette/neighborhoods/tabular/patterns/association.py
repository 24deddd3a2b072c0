"""Two accounts of a contingency table with empty cells: a rule, or a mere correlation."""

import numpy as np

from limette.arrays import Bools, Floats

_MOST_MISFIT = 0.1
_CORRELATIONS = 1 - np.geomspace(0.5, 0.003, 24)
_NODES = 16


def is_quasi_independent(observed: Floats, empty: Bools) -> bool:
    """Whether the empty cells are all that ties the two."""
    return _misfit(observed, _quasi_independent(observed, empty)) <= _MOST_MISFIT


def is_polychoric(observed: Floats, empty: Bools) -> bool:
    """Whether two correlated normal scores, each cut into levels, fit well, and better."""
    table = observed[np.ix_(observed.any(axis=1), observed.any(axis=0))]
    if min(table.shape) < 2:
        return False
    table = _in_latent_order(table)
    misfit = min(_misfit(table, _polychoric(table, own)) for own in _CORRELATIONS)
    rival = _misfit(observed, _quasi_independent(observed, empty | (observed == 0)))
    return misfit <= _MOST_MISFIT / 2 and misfit < rival - 1 / observed.sum()


def _misfit(observed: Floats, fitted: Floats) -> float:
    """The summed errors beyond those of chance, as a share of the rows."""
    noise = 0.8 * np.sqrt(fitted).sum()
    return float(max(np.abs(observed - fitted).sum() - noise, 0) / observed.sum())


def _quasi_independent(observed: Floats, empty: Bools) -> Floats:
    """By iterative proportional fitting."""
    fitted = (~empty).astype(np.float64)
    for _ in range(20):
        for axis in (0, 1):
            wanted, sums = observed.sum(axis, keepdims=True), fitted.sum(axis, keepdims=True)
            fitted *= wanted / np.maximum(sums, 1e-9)
    return fitted


def _in_latent_order(table: Floats) -> Floats:
    """Sorted along the first axis of correspondence analysis, as words have no order to go by."""
    down, across = np.sqrt(table.sum(axis=1)), np.sqrt(table.sum(axis=0))
    scale = np.outer(down, across)
    left, _, right = np.linalg.svd(table / scale - scale / table.sum(), full_matrices=False)
    return np.asarray(table[np.ix_((left[:, 0] / down).argsort(), (right[0] / across).argsort())])


def _polychoric(table: Floats, correlation: float) -> Floats:
    """The counts under a bivariate normal with the table's margins, by the midpoint rule."""
    from scipy.special import ndtr, ndtri

    rows, columns = table.sum(axis=1, keepdims=True), table.sum(axis=0)
    ranks = rows.cumsum(axis=0) - rows * (np.arange(_NODES) + 0.5) / _NODES
    scores, cuts = ndtri(ranks / table.sum()), ndtri(columns.cumsum()[:-1] / table.sum())
    below = ndtr((cuts - correlation * scores[..., None]) / np.sqrt(1 - correlation**2))
    return np.asarray(rows * np.diff(below.mean(axis=1), prepend=0, append=1).clip(min=0))
