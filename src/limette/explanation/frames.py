"""Results as pandas frames."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from limette.errors import LimetteError
from limette.explanation.instances import Cell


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


def are_floats(cells: Iterable[Cell]) -> bool:
    """Whether floats hold them all without loss. NaN stands for a missing one."""
    return all(
        cell is None or type(cell) is float or (type(cell) is int and abs(cell) <= 2**53)
        for cell in cells
    )


def of_one_type(cells: Sequence[Cell]) -> Sequence[Cell]:
    """As they are if all are numbers, and otherwise as texts, so that any format can hold them."""
    return cells if are_floats(cells) else [cell if cell is None else str(cell) for cell in cells]
