"""Telling the libraries' tables apart, taking them apart, and putting them together again."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.neighborhoods.tabular.storage.arrow_column import arrow_column, arrow_table
from limette.neighborhoods.tabular.storage.numpy_column import NumpyColumn
from limette.neighborhoods.tabular.storage.pandas_column import pandas_column, pandas_frame
from limette.neighborhoods.tabular.storage.polars_column import PolarsColumn, polars_frame
from limette.neighborhoods.tabular.storage.protocol import Column
from limette.optional import is_instance


@dataclass(frozen=True, slots=True)
class Frame:
    """A dense table, taken apart.

    Attributes:
        labels: The columns' own names. None for an array.
        columns: Views of the table's memory.
        assemble: Makes a table of the same type from such columns. It can be pickled.
    """

    labels: list[Hashable] | None
    columns: list[Column]
    assemble: Callable[[Sequence[Column]], Any]


def is_sparse(value: object) -> bool:
    """Whether this is a SciPy sparse matrix or array."""
    return is_instance(value, "scipy.sparse", "spmatrix", "sparray")


def is_arrow(value: object) -> bool:
    """Whether this is an Arrow table or record batch."""
    return is_instance(value, "pyarrow", "Table", "RecordBatch")


def is_table(value: object) -> bool:
    """Whether this is a frame, or a dense or sparse array of rows and columns."""
    if isinstance(value, np.ndarray) or is_sparse(value):
        return np.ndim(value) == 2  # type: ignore[arg-type]
    frames = is_instance(value, "pandas", "DataFrame") or is_instance(value, "polars", "DataFrame")
    return frames or is_arrow(value)


def without_tensor(value: Any) -> Any:
    """A PyTorch tensor as an array, and anything else as it is."""
    if not is_instance(value, "torch", "Tensor"):
        return value
    # NumPy has no bfloat16.
    return (value.float() if str(value.dtype) == "torch.bfloat16" else value).numpy(force=True)


def take_apart(table: Any) -> Frame:
    """The columns of anything that `is_table`."""
    if is_instance(table, "pandas", "DataFrame"):
        columns = [pandas_column(series) for _, series in table.items()]
        return Frame(list(table.columns), columns, partial(pandas_frame, table.columns.copy()))
    if is_instance(table, "polars", "DataFrame"):
        assemble = partial(polars_frame, table.columns)
        return Frame(list(table.columns), list(map(PolarsColumn, table)), assemble)
    if is_arrow(table):
        assemble = partial(arrow_table, type(table), table.schema)
        return Frame(list(table.column_names), list(map(arrow_column, table.columns)), assemble)
    array = table.toarray() if is_sparse(table) else table
    if is_instance(array, "numpy.ma", "MaskedArray") and np.ma.is_masked(array):
        array = array.astype(np.promote_types(array.dtype, np.float16)).filled(np.nan)
    return Frame(None, list(map(NumpyColumn, np.asarray(array).T)), _array)


def _array(columns: Sequence[Column]) -> NDArray[Any]:
    return np.stack([column.native for column in columns], axis=1)
