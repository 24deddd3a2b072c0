"""Many explanations as one table, with a row for each attribution."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from limette.errors import LimetteError
from limette.explanation.frames import are_floats, import_pandas, pandas_frame
from limette.explanation.ids import id_text, plain_id
from limette.explanation.packed import attribution_owners, attribution_values_of, values_of
from limette.explanation.result import Explanation

if TYPE_CHECKING:
    from limette.explanation.many import Explanations

_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_EXPLANATIONS_PER_WRITE = 4096
_EXPLANATIONS_PER_ROW_GROUP = 16_384
_LABELS = ("target", "name", "description", "concept", "unit")
_OF_ATTRIBUTIONS = ("name", "description", "concept", "weight", "stderr", "low", "high")
_PER_ATTRIBUTION = (*_OF_ATTRIBUTIONS, "value")
_TOTALS = ("prediction", "local_prediction", "intercept", "rest", "fidelity")


def tidy_frame(many: "Explanations") -> Any:
    """See `Explanations.to_frame`."""
    columns: dict[str, Any] = _columns(many, slice(None), _dtypes(many))
    ids = import_pandas().Index(list(many.ids), tupleize_cols=False)
    if ids.dtype.kind in "mM":  # As text, they would not merge with the times that they came from.
        columns["id"] = ids.take(attribution_owners(many._items))
    return pandas_frame(columns)


def write_csv(many: "Explanations", file: BinaryIO) -> None:
    """Write the table for a spreadsheet, which needs the byte order mark to know UTF-8."""
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    writer, dtypes = csv.writer(text), _dtypes(many)
    writer.writerow(_columns(many, slice(0), dtypes))
    for start in range(0, len(many), _EXPLANATIONS_PER_WRITE):
        part = slice(start, start + _EXPLANATIONS_PER_WRITE)
        columns = _columns(many, part, dtypes)
        # A negative number among texts is no formula.
        columns["value"] = np.array(list(_values(many._items[part], "value")), object)
        writer.writerows(zip(*map(csv_cells, columns.values()), strict=True))
    text.detach()


def write_parquet(many: "Explanations", file: BinaryIO) -> None:
    """Write the table with its types."""
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError as error:
        raise LimetteError(
            "Writing .parquet needs pyarrow. Install it (pip install pyarrow), or save as .csv."
        ) from error
    dtypes = _dtypes(many)

    def table(part: slice) -> Any:
        arrays = {
            name: pyarrow.array(
                values, pyarrow.string() if values.dtype == object else None, from_pandas=True
            )
            for name, values in _columns(many, part, dtypes).items()
        }
        return pyarrow.table(arrays)

    with parquet.ParquetWriter(file, table(slice(0)).schema) as writer:
        for start in range(0, len(many), _EXPLANATIONS_PER_ROW_GROUP):
            writer.write_table(table(slice(start, start + _EXPLANATIONS_PER_ROW_GROUP)))


def _columns(
    many: "Explanations", part: slice, dtypes: Mapping[str, DTypeLike]
) -> dict[str, NDArray[Any]]:
    """A part of the table. Each column holds one type, which is the whole's."""
    explanations = many._items[part]
    owners = attribution_owners(explanations)
    columns: dict[str, NDArray[Any]] = {"index": np.array(many.indices[part], np.int64)[owners]}
    for field in ("target", *_OF_ATTRIBUTIONS, "unit", *_TOTALS, "converged", "value"):
        values, dtype = list(_values(explanations, field)), dtypes.get(field, float)
        column = np.array(_texts(values) if dtype is object else values, dtype)
        columns[field] = column if field in _PER_ATTRIBUTION else column[owners]
    ids = list(map(plain_id, many.ids[part]))
    if dtypes["id"] is object:
        ids = _texts([None if own is None else id_text(own) for own in ids])
    return columns | {"id": np.array(ids, dtypes["id"])[owners]}


def _values(explanations: Sequence[Explanation], field: str) -> Iterator[Any]:
    return (attribution_values_of if field in _PER_ATTRIBUTION else values_of)(explanations, field)


def _dtypes(many: "Explanations") -> dict[str, DTypeLike]:
    dtypes = {field: _label_dtype(_values(many._items, field)) for field in _LABELS}
    are_numbers = are_floats(_values(many._items, "value"))
    return dtypes | {
        "converged": bool,
        "value": float if are_numbers else object,
        "id": _label_dtype(map(plain_id, many.ids)),
    }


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


def csv_cells(column: NDArray[Any]) -> list[Any]:
    """A column as a spreadsheet may safely read it."""
    if column.dtype != object:
        cells: list[Any] = np.where(np.isnan(column), np.array(None), column).tolist()
        return cells
    return [_inert(cell) if isinstance(cell, str) else cell for cell in column.tolist()]


def _inert(text: str) -> str | None:
    """A spreadsheet runs what starts like a formula, unless an apostrophe comes first."""
    return _text(f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text)
