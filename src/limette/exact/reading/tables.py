"""Take columns from any table, as the numbers that a library would make of them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.neighborhoods.tabular.storage.frames import is_arrow, is_sparse
from limette.optional import is_instance

Precision: TypeAlias = type[np.float32] | type[np.float64]
Coder: TypeAlias = Callable[[Any], Floats]


def is_pandas(table: object) -> bool:
    return is_instance(table, "pandas", "DataFrame")


def column_names(table: Any) -> list[Any] | None:
    names = getattr(table, "column_names" if is_arrow(table) else "columns", None)
    return None if names is None else list(names)


def positions_by_name(table: Any, fitted: Sequence[Any] | None, *, as_text: bool = False) -> Ints:
    """Where the fitted columns stand in a table, for a model that finds them by name."""
    names = column_names(table) or []
    found = {name: position for position, name in enumerate(map(str, names) if as_text else names)}
    if fitted is not None and all(name in found for name in fitted):
        return np.array([found[name] for name in fitted], dtype=np.intp)
    return np.arange(table.shape[1])


def category_columns(table: Any) -> list[int]:
    """The positions of a frame's columns that have a categorical type."""
    if is_pandas(table):
        return [position for position, kind in enumerate(table.dtypes) if kind.name == "category"]
    if column_names(table) is None:
        return []
    kinds = nw.from_native(table, eager_only=True).schema.values()
    return [position for position, kind in enumerate(kinds) if kind in (nw.Categorical, nw.Enum)]


def numbers(
    table: Any,
    columns: Ints,
    precision: Precision,
    *,
    absent: float = 0.0,
    coders: Mapping[int, Coder] | None = None,
) -> Floats:
    """A new array of some columns, rounded to `precision`.

    `absent` stands for what a sparse table does not store. `coders` read a frame's categories.
    """
    with np.errstate(over="ignore"):
        if is_sparse(table):
            stored = table.tocsr()[:, columns].tocoo()
            stored.sum_duplicates()
            found = np.full(stored.shape, absent, dtype=precision)
            found[stored.row, stored.col] = stored.data
        elif isinstance(table, np.ndarray):
            found = _cast(np.asarray(table)[:, columns], precision)
        elif not coders and is_pandas(table) and _is_plain(table):
            found = table.to_numpy(precision)[:, columns]
        else:
            found = np.empty((table.shape[0], len(columns)), dtype=precision, order="F")
            series = _all_series(table)
            for place, column in enumerate(columns.tolist()):
                coder = coders.get(column) if coders else None
                own = series[column]
                found[:, place] = coder(own) if coder else _cast(_values(own), precision)
    return found.astype(np.float64, copy=False)


def as_lists(table: Any, columns: list[int]) -> list[list[Any]]:
    """The plain values of some columns."""
    if isinstance(table, np.ndarray):
        return [table[:, column].tolist() for column in columns]
    series = _all_series(table)
    return [_values(series[column]).tolist() for column in columns]


def take_rows(table: Any, rows: list[int]) -> Any:
    return table.take(rows) if is_pandas(table) or is_arrow(table) else table[rows]


def category_coder(codes_of: Callable[[list[Any]], Sequence[float]]) -> Coder:
    """Read a categorical column, given the model's codes for a list of levels."""
    # Batches share one index of categories, so it is looked up once.
    last: tuple[object, Floats] = (None, np.empty(0))

    def code(series: Any) -> Floats:
        nonlocal last
        if not is_instance(series, "pandas", "Series"):
            values = nw.from_native(series, series_only=True).to_list()
            levels = [level for level in dict.fromkeys(values) if level is not None]
            lookup = {None: np.nan, **dict(zip(levels, codes_of(levels), strict=True))}
            return np.array([lookup[value] for value in values], dtype=np.float64)
        column, (known, codes) = series.array, last
        if column.categories is not known:
            codes = np.array([*codes_of(column.categories.tolist()), np.nan])  # Missing is -1.
            last = column.categories, codes
        return np.asarray(codes[column.codes])

    return code


def _is_plain(frame: Any) -> bool:
    return all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in frame.dtypes)


def _all_series(frame: Any) -> Any:
    if is_pandas(frame):
        return [series for _, series in frame.items()]
    return frame.columns if is_arrow(frame) else frame.get_columns()


def _values(series: Any) -> NDArray[Any]:
    return np.asarray(series.array if is_instance(series, "pandas", "Series") else series)


def _cast(values: NDArray[Any], precision: Precision) -> NDArray[Any]:
    try:
        return values.astype(precision, copy=False)
    except TypeError:  # pandas' NA is no float.
        absent = np.frompyfunc(lambda value: type(value).__name__ == "NAType", 1, 1)(values)
        return np.where(absent.astype(bool), np.nan, values).astype(precision)
