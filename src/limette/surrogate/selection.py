"""Choose K features from the moments of a weighted least-squares problem."""

from typing import Literal, TypeAlias

import numpy as np

from limette.arrays import Floats, Ints
from limette.sampling.covariance import Covariance

Selection: TypeAlias = Literal["highest_weights", "forward", "lasso_path"]

# Selections look at this many more features than they need, from each end of the full ranking.
_SPARE_CANDIDATES = 256


def along_path(covariance: Covariance, moments: Floats, count: int, method: Selection) -> Ints:
    """Up to `count` features, by forward selection or else by the lasso."""
    candidates = covariance.candidates(moments, count + _SPARE_CANDIDATES)
    choose = forward if method == "forward" else lasso_path
    return candidates[choose(covariance.dense(candidates), moments[candidates], count)]


def highest_weights(weights: Floats, count: int) -> Ints:
    """The features of largest absolute weight, largest first."""
    return np.argsort(-np.abs(weights), kind="stable")[:count]


def forward(covariance: Floats, moments: Floats, count: int) -> Ints:
    """Add, one at a time, the feature that explains most of what is left."""
    variances, moments = np.diagonal(covariance).copy(), moments.copy()
    floor = 1e-12 * variances
    factors = np.zeros((count, len(moments)))
    chosen: list[int] = []
    for step in range(min(count, len(moments))):
        free = variances > floor
        gains = np.where(free, moments**2 / np.where(free, variances, 1), 0)
        gains[chosen] = -1
        best = int(gains.argmax())
        chosen.append(best)
        if free[best]:
            # One column of a Cholesky factor takes the feature out of all the others.
            root = np.sqrt(variances[best])
            factors[step] = (covariance[best] - factors[:step, best] @ factors[:step]) / root
            moments -= factors[step] * moments[best] / root
            variances -= factors[step] ** 2
    return np.array(chosen, dtype=np.intp)


def lasso_path(covariance: Floats, moments: Floats, count: int) -> Ints:
    """The features at the last point of the lasso path that has at most `count` of them."""
    import warnings

    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import lars_path_gram

    # The path's own stopping rules are absolute, and the choice should not depend on units.
    moments = moments / (np.abs(moments).max() or 1)
    covariance = covariance / (np.diagonal(covariance).max() or 1)
    with warnings.catch_warnings():
        # Ties between features end the path early, which is harmless here.
        warnings.simplefilter("ignore", ConvergenceWarning)
        path = lars_path_gram(
            moments, covariance, n_samples=1, method="lasso", max_iter=4 * count + 64
        )[2]
    sizes = np.count_nonzero(path, axis=0)
    return np.flatnonzero(path[:, np.flatnonzero(sizes <= count)[-1]])
