"""Keep what a model was sent, so that an error can show it though the model overwrote it."""

import reprlib
from typing import Any

import numpy as np

_SHOWN_CELLS = 40
_SHORT = reprlib.Repr()
_SHORT.maxstring = 240
_SHORT.maxother = 80


def snapshot(inputs: Any) -> Any:
    """A copy of texts or rows. Images are too large to copy, and their pixels are not shown."""
    if isinstance(inputs, list):
        return inputs.copy()
    if len(getattr(inputs, "shape", ())) != 2:
        return inputs
    for method in ("copy", "clone"):
        if hasattr(inputs, method):
            return getattr(inputs, method)()
    return inputs  # Arrow's tables cannot be changed.


def describe(inputs: Any, row: int) -> str:
    """One input of what `snapshot` returned, as a noun phrase."""
    if isinstance(inputs, list) and isinstance(inputs[row], str):
        return f"the text {_SHORT.repr(inputs[row])}"
    if isinstance(inputs, list) and isinstance(inputs[row], dict):
        return f"the inputs {_SHORT.repr(inputs[row])}"
    shape = tuple(getattr(inputs, "shape", ()))
    if len(shape) != 2:
        layout = f" (shape {shape[1:]}, {inputs.dtype})" if shape else ""
        return f"input {row} of its batch{layout}"
    cells = _cells(inputs, row)
    more = f", and {len(cells) - _SHOWN_CELLS:,} more" if len(cells) > _SHOWN_CELLS else ""
    return f"the row ({', '.join(cells[:_SHOWN_CELLS])}{more})"


def _cells(inputs: Any, row: int) -> list[str]:
    if hasattr(inputs, "tocsr"):
        entries = inputs.tocsr()[[row]]
        pairs = zip(entries.indices, entries.data, strict=True)
        return [f"column {column} = {_cell(value)}" for column, value in pairs]
    # By position, as pandas and Arrow let columns share a name.
    if hasattr(inputs, "iloc"):
        names, values = inputs.columns, [column.iloc[row] for _, column in inputs.items()]
    elif hasattr(inputs, "column_names"):
        names, values = inputs.column_names, [column[row].as_py() for column in inputs.columns]
    elif hasattr(inputs, "columns"):
        names, values = inputs.columns, inputs.row(row)
    else:
        return [_cell(value) for value in inputs[row].tolist()]
    return [f"{name} = {_cell(value)}" for name, value in zip(names, values, strict=True)]


def _cell(value: Any) -> str:
    return _SHORT.repr(value.item() if isinstance(value, np.number | np.bool_) else value)
