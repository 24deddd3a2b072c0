"""Many explanations as one table, with a row for each attribution."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from limette.errors import LimetteError
from limette.explanation.packed import attribution_owners, attribution_values_of, values_of
from limette.explanation.result import Explanation

_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_EXPLANATIONS_PER_WRITE = 4096
_EXPLANATIONS_PER_ROW_GROUP = 16_384
_LABELS = ("target", "name", "description", "concept", "unit")
_OF_ATTRIBUTIONS = ("name", "description", "concept", "weight", "stderr", "low", "high")
_TOTALS = ("prediction", "local_prediction", "intercept", "rest", "fidelity")


def tidy_columns(
    explanations: Sequence[Explanation],
    indices: Sequence[int],
    label_dtypes: Mapping[str, DTypeLike] | None = None,
) -> dict[str, NDArray[Any]]:
    """The table by column. Each holds one type, which for a part of a table can be the whole's."""
    owners = attribution_owners(explanations)
    dtypes = {**(label_dtypes or _label_dtypes(explanations)), "converged": bool}
    columns: dict[str, NDArray[Any]] = {"index": np.array(indices, np.int64)[owners]}
    for field in ("target", *_OF_ATTRIBUTIONS, "unit", *_TOTALS, "converged"):
        values, dtype = list(_values(explanations, field)), dtypes.get(field, float)
        column = np.array(_texts(values) if dtype is object else values, dtype)
        columns[field] = column if field in _OF_ATTRIBUTIONS else column[owners]
    return columns


def write_csv(explanations: Sequence[Explanation], indices: Sequence[int], file: BinaryIO) -> None:
    """Write the table for a spreadsheet, which needs the byte order mark to know UTF-8."""
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(tidy_columns((), ()))
    for start in range(0, len(explanations), _EXPLANATIONS_PER_WRITE):
        part = slice(start, start + _EXPLANATIONS_PER_WRITE)
        columns = tidy_columns(explanations[part], indices[part]).values()
        writer.writerows(zip(*map(_csv_cells, columns), strict=True))
    text.detach()


def write_parquet(
    explanations: Sequence[Explanation], indices: Sequence[int], file: BinaryIO
) -> None:
    """Write the table with its types."""
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError as error:
        raise LimetteError(
            "Writing .parquet needs pyarrow. Install it (pip install pyarrow), or save as .csv."
        ) from error
    label_dtypes = _label_dtypes(explanations)

    def table(part: slice) -> Any:
        columns = tidy_columns(explanations[part], indices[part], label_dtypes)
        arrays = {
            name: pyarrow.array(
                values, pyarrow.string() if values.dtype == object else None, from_pandas=True
            )
            for name, values in columns.items()
        }
        return pyarrow.table(arrays)

    with parquet.ParquetWriter(file, table(slice(0)).schema) as writer:
        for start in range(0, len(explanations), _EXPLANATIONS_PER_ROW_GROUP):
            writer.write_table(table(slice(start, start + _EXPLANATIONS_PER_ROW_GROUP)))


def _values(explanations: Sequence[Explanation], field: str) -> Iterator[Any]:
    return (attribution_values_of if field in _OF_ATTRIBUTIONS else values_of)(explanations, field)


def _label_dtypes(explanations: Sequence[Explanation]) -> dict[str, DTypeLike]:
    return {field: _label_dtype(_values(explanations, field)) for field in _LABELS}


def _label_dtype(labels: Iterator[Any]) -> DTypeLike:
    """Numbers where all are of one type, and otherwise text."""
    least = most = next(labels, "")
    if (kind := type(least)) not in (int, float, bool):
        return object
    for label in labels:
        if type(label) is not kind:
            return object
        least, most = min(least, label), max(most, label)
    dtype = np.array([least, most]).dtype
    return object if dtype.hasobject else dtype


def _texts(values: list[Any]) -> list[Any]:
    """As text that UTF-8 can hold."""
    try:
        "".join(values).encode()
    except (TypeError, UnicodeEncodeError):
        return list(map(_text, values))
    return values


def _text(value: object) -> str | None:
    if value is None:
        return None
    text = str(value)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _csv_cells(column: NDArray[Any]) -> list[Any]:
    if column.dtype != object:
        cells: list[Any] = np.where(np.isnan(column), np.array(None), column).tolist()
        return cells
    # A spreadsheet runs what starts like a formula, unless an apostrophe comes first.
    return [
        f"'{text}" if text and text.lstrip().startswith(_FORMULA_STARTS) else text
        for text in column.tolist()
    ]
