"""The inverse of a Gram matrix, as a triangular factor.

NumPy's general inverse takes over twice as long. SciPy's would bring a second pool of threads.
"""

import numpy as np

from limette.arrays import Floats

# Below this size, halving saves less than it costs.
_SMALL = 48


def inverse_root(matrix: Floats) -> Floats:
    """The lower triangular R for which Rᵀ R is the inverse of a positive definite matrix."""
    root: Floats = np.asarray(np.linalg.cholesky(matrix), dtype=float)
    _invert_in_place(root)
    return root


def _invert_in_place(lower: Floats) -> None:
    if len(lower) <= _SMALL:
        lower[:] = np.linalg.inv(lower)
        return
    half = len(lower) // 2
    first, between, second = lower[:half, :half], lower[half:, :half], lower[half:, half:]
    _invert_in_place(first)
    _invert_in_place(second)
    np.matmul(second @ between, -first, out=between)
