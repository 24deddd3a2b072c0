"""A batch as single inputs, and the digest by which the cache knows each."""

import copy
import datetime
import hashlib
import uuid
from collections.abc import Iterable, Mapping
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any

import numpy as np

from limette.errors import LimetteError
from limette.optional import is_instance

_SPELLED = (
    *(complex, Decimal, Enum, PurePath, uuid.UUID, range),
    *(datetime.date, datetime.time, datetime.timedelta),
)


def one_by_one(batch: Any) -> list[Any]:
    """A frame's rows become dicts, which keep each column's type and can be sent as JSON."""
    if hasattr(batch, "tocsr"):
        rows = batch.tocsr()
        return [rows[row : row + 1] for row in range(rows.shape[0])]
    if hasattr(batch, "columns"):
        return _records(batch)
    if isinstance(batch, str | bytes | Mapping) or not isinstance(batch, Iterable):
        raise LimetteError(
            f"A Remote is called with a batch of inputs, such as a list, not a "
            f"{type(batch).__name__}. For one input, pass a list of one."
        )
    return list(batch)


def _records(frame: Any) -> list[Any]:
    names = list(getattr(frame, "column_names", frame.columns))
    if len(set(names)) < len(names):
        raise LimetteError(
            "Two columns share a name, and a Remote's function gets each row as a dict. Rename one."
        )
    if is_instance(frame, "pandas", "DataFrame"):
        return list(frame.to_dict("records"))
    return list(frame.to_pylist() if hasattr(frame, "to_pylist") else frame.to_dicts())


def own_copy(item: Any) -> Any:
    """The function may overwrite its input, and then fail and be called again."""
    # A tensor's deep copy would be of its whole batch.
    return item.clone() if is_instance(item, "torch", "Tensor") else copy.deepcopy(item)


def hashed(*parts: str | bytes) -> bytes:
    """One digest of several parts, whose borders count."""
    found = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        found.update(len(data).to_bytes(8, "little"))
        found.update(data)
    return found.digest()


def digest(item: Any) -> bytes:
    """The same in every process and release, since caches hold it. Refuses an unknown type."""
    if isinstance(item, Mapping):
        return hashed("dict", *(digest(part) for pair in item.items() for part in pair))
    if isinstance(item, list | tuple):
        return hashed("list", *map(digest, item))
    if (found := digest_of_data(item)) is not None:
        return found
    if isinstance(item, np.ndarray):
        return hashed("objects", digest(item.tolist()))
    if is_instance(item, "pandas", "DataFrame", "Series"):  # A time series.
        return hashed(
            "pandas", digest([item.index.tolist(), item.reset_index(drop=True).to_dict()])
        )
    if is_instance(item, "polars", "DataFrame") or is_instance(item, "pyarrow", "Table"):
        return hashed("table", digest(_records(item)))
    raise LimetteError(
        f"The cache cannot tell one {type(item).__name__} from another. Give the model texts, "
        "numbers, dates, arrays or images and convert them in the function, or leave out cache."
    )


def digest_of_data(item: Any) -> bytes | None:
    """Of a single value, or an array of such. None for anything that holds other objects."""
    if isinstance(item, np.ndarray | np.generic):
        return _of_array(np.asarray(item))
    if isinstance(item, _SPELLED) or is_instance(item, "pandas", "Period", "Interval"):
        return hashed(type(item).__name__, str(item), str(getattr(item, "tzinfo", "")))
    if isinstance(item, str | bytes):
        return hashed("str" if isinstance(item, str) else "bytes", item)
    if item is None or isinstance(item, int | float) or type(item).__name__ == "NAType":
        return hashed("scalar", repr(item))
    if is_instance(item, "torch", "Tensor"):
        numbers = item.detach().cpu()
        numbers = numbers.double() if numbers.is_floating_point() else numbers  # For bfloat16.
        return hashed(str(item.dtype), digest(numbers.numpy()))
    if is_instance(item, "PIL.Image", "Image"):
        return hashed("image", item.mode, digest([item.size, item.getpalette()]), item.tobytes())
    if is_instance(item, "scipy.sparse", "sparray", "spmatrix"):
        cells = item.tocsr().sorted_indices().tocoo()
        places = np.array([cells.row, cells.col], dtype=np.int64)
        return hashed("sparse", digest([cells.shape, places, cells.data]))
    return None


def _of_array(array: Any) -> bytes | None:
    if array.dtype.hasobject:
        return None
    if array.dtype.names:  # The padding between fields holds anything.
        return digest({name: array[name] for name in array.dtype.names})
    return hashed("array", array.dtype.str, str(array.shape), array.tobytes())
