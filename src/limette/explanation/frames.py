"""Results as pandas frames."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from limette.errors import LimetteError


def import_pandas() -> Any:
    """The module, or an error that says how to get it."""
    try:
        import pandas
    except ImportError as error:
        raise LimetteError("A frame needs pandas. Install it: pip install pandas") from error
    return pandas


def pandas_frame(columns: Mapping[str, Any], index: Any = None) -> Any:
    """A frame of these columns."""
    return import_pandas().DataFrame(columns, index)


def pandas_index(labels: Sequence[Hashable], name: str) -> Any:
    """Tuples make an index of several levels, as they did where they came from."""
    index = import_pandas().Index(list(labels))
    return index if index.nlevels > 1 else index.rename(name)
