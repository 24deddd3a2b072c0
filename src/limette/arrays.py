"""Names for arrays, and products with masks that never hold them all as floats."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Bools: TypeAlias = NDArray[np.bool_]

# Small enough to stay in the cache.
_BLOCK_ENTRIES = 1 << 15


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    """Slices of a matrix's rows that are small enough to hold as floats."""
    step = max(1, _BLOCK_ENTRIES // max(width, 1))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def sum_rows(off: NDArray[Any], weights: Floats) -> Floats:
    """weights @ off, without a float copy of all the masks."""
    return np.asarray(
        sum(weights[rows] @ off[rows].astype(float) for rows in row_blocks(*off.shape))
    )


def sum_columns(off: NDArray[Any], weights: Floats) -> Floats:
    """off @ weights, without a float copy of all the masks."""
    return np.concatenate([off[rows].astype(float) @ weights for rows in row_blocks(*off.shape)])
