"""Columns of pandas frames that NumPy could not hold: categories, nullable types, times."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Bools, Floats, Ints
from limette.neighborhoods.tabular.cells import is_missing, kind_of, plain
from limette.neighborhoods.tabular.storage.arrow_column import ArrowColumn, arrow_column
from limette.neighborhoods.tabular.storage.numpy_column import NumpyColumn
from limette.neighborhoods.tabular.storage.protocol import Column


def pandas_column(series: Any) -> Column:
    """A Series as a `Column`."""
    if isinstance(series.dtype, np.dtype) and series.dtype.kind not in "mM":
        return NumpyColumn(series.to_numpy())
    if _is_beyond_pandas(series.dtype):
        import pyarrow as pa

        return arrow_column(pa.array(series))
    return PandasColumn(series.array)


def _is_beyond_pandas(dtype: Any) -> bool:
    """Whether it is an Arrow type that pandas can hold, and can do little else with."""
    kind = str(getattr(dtype, "pyarrow_dtype", ""))
    return "_view" in kind or "list<" in kind


def pandas_frame(labels: Any, columns: Sequence[Column]) -> Any:
    """A frame of the columns, under an Index of labels."""
    import pandas as pd

    def array(column: Column) -> Any:
        native = column.native
        if isinstance(column, ArrowColumn):
            return pd.arrays.ArrowExtensionArray(native)
        # pandas would infer another dtype for a bare array of objects.
        return pd.Series(native, dtype=object, copy=False) if native.dtype == object else native

    frame = pd.DataFrame(dict(enumerate(map(array, columns))))
    frame.columns = labels.copy(deep=True)
    return frame


@final
@dataclass(frozen=True, slots=True, eq=False)
class PandasColumn:
    """A `Column` over an extension array."""

    native: Any

    @property
    def is_categorical(self) -> bool:
        return str(self.native.dtype).startswith(("category", "dictionary"))

    def __len__(self) -> int:
        return len(self.native)

    def values(self) -> list[Any]:
        return [None if is_missing(v) else plain(v) for v in self.native.astype(object)]

    def ordered(self) -> tuple[NDArray[Any], Bools] | None:
        array, dtype = self.native, self.native.dtype
        if dtype.kind in "iuf" and hasattr(dtype, "numpy_dtype"):
            return array.to_numpy(dtype.numpy_dtype, na_value=0), array.isna()
        if dtype.kind in "mM" and hasattr(array, "unit"):
            return array.to_numpy(f"{dtype.kind}8[{array.unit}]"), array.isna()
        return None

    def ranking(self) -> list[Any]:
        dtype = self.native.dtype
        return list(dtype.categories) if getattr(dtype, "ordered", False) else []

    def take(self, positions: Ints) -> Column:
        return PandasColumn(self.native.take(positions))

    def matches(self, other: Column) -> bool:
        return isinstance(other, PandasColumn) and other.native.dtype == self.native.dtype

    def followed_by(self, other: Column) -> Column:
        return PandasColumn(self.native._concat_same_type([self.native, other.native]))

    def holding(self, values: Sequence[Any]) -> Column:
        import pandas as pd

        dtype = self.native.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            wanted = pd.Index(values, dtype=object, tupleize_cols=False)
            codes = dtype.categories.get_indexer(wanted)
            return PandasColumn(pd.Categorical.from_codes(codes, dtype=dtype))
        return PandasColumn(pd.array([None if is_missing(v) else v for v in values], dtype=dtype))

    def widened(self, value: Any) -> Column:
        if self.native.dtype == "category":
            return PandasColumn(self.native.add_categories([value]))
        if self.native.dtype.kind in "iuf" and kind_of(value) == "number":
            return self._as("Int64" if isinstance(value, int) else "Float64")
        return NumpyColumn(np.asarray(self.native, dtype=object))

    def as_floats(self) -> Column:
        return self if self.native.dtype.kind == "f" else self._as("Float64")

    def shifted(self, amounts: Floats) -> Column:
        return PandasColumn((self.native + amounts).astype(self.native.dtype))

    def _as(self, dtype: str) -> Column:
        in_arrow = str(self.native.dtype).endswith("[pyarrow]")
        return PandasColumn(self.native.astype(f"{dtype.lower()}[pyarrow]" if in_arrow else dtype))
