"""The weights of many explanations as frames: in all, and summed up by column or word."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from limette.explanation.frames import import_pandas, pandas_frame, pandas_index
from limette.explanation.weight_matrix import WeightMatrix

# Past so many cells, a frame that is mostly zeros is sparse.
_MOST_DENSE, _MOSTLY_ZEROS = 20_000_000, 0.25


def summary_frame(matrix: WeightMatrix, has_one_target: bool) -> Any:
    """See `Explanations.summary`."""
    signed = matrix.mean_of(matrix.weights.data)
    columns = {
        "mean_abs_weight": matrix.mean_abs,
        "share": matrix.mean_abs / (matrix.mean_abs.sum() or 1),
        "mean_weight": signed if has_one_target else np.full(len(signed), np.nan),
        "count": matrix.counts,
    }
    return pandas_frame(columns, pandas_index(matrix.names, "name")).iloc[matrix.ranked]


def weights_frame(matrix: WeightMatrix, ids: Sequence[Hashable]) -> Any:
    """See `Explanations.weights`."""
    pandas, weights = import_pandas(), matrix.weights
    index, cells = pandas_index(ids, "id"), len(matrix) * len(matrix.names)
    if cells > _MOST_DENSE and weights.nnz < _MOSTLY_ZEROS * cells:
        by_name = weights.tocsc()
        # The frame's own constructor fills with zeros or with NaN, depending on the release.
        sparse = pandas.arrays.SparseArray.from_spmatrix
        columns = {name: sparse(by_name[:, [j]]) for j, name in enumerate(matrix.names)}
        return pandas_frame(columns, index)
    dense = np.zeros(weights.shape)
    dense[matrix.partial] = np.nan
    dense[np.repeat(np.arange(len(matrix)), np.diff(weights.indptr)), weights.indices] = (
        weights.data
    )
    return pandas.DataFrame(dense, index, list(matrix.names))
