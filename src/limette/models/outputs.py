"""Read the many forms that a model's answer takes as one (count, k) array."""

import numbers
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.models.labels import plain_labels
from limette.models.predictor import Label
from limette.models.ranked_labels import EVERY_LABEL_CURE, scores_by_label
from limette.optional import is_instance

# How far from 1 probabilities may sum: wide enough for a softmax in half precision.
SUM_ROUNDING = 5e-3
_NUMBERS_CURE = "Return numbers, such as each class's probability, or pass the estimator itself."


class OutputError(Exception):
    """Something wrong with an answer. The caller adds the input at `row` and tells the user."""

    def __init__(self, fault: str, cure: str, row: int = 0) -> None:
        super().__init__(fault, cure, row)
        self.fault, self.cure, self.row = fault, cure, row


@dataclass(frozen=True, slots=True)
class Named:
    """An answer, with what its form says of its columns.

    Attributes:
        values: The answer.
        names: Of the columns.
        multi_label: Whether it came in scikit-learn's multi-label form.
        ranked: Whether it came as labels with scores, which have no order of their own.
        steps: How many rows of numbers each input got. The columns hold one after another.
    """

    values: Any
    names: tuple[Label, ...] | None
    multi_label: bool = False
    ranked: bool = False
    steps: int = 1


def read_outputs(answer: Any, count: int) -> Named:
    """Finite (count, k) floats in an array of their own, with any names that came with them."""
    named = _split_names(answer, count)
    array, multi_label = _as_array(named.values, count)
    values = _as_floats(_as_rows(array, count))
    axes = [length for length in array.shape[1:] if length > 1]
    finite = np.isfinite(values)
    if not finite.all():
        row, column = np.argwhere(~finite)[0]
        found = "NaN" if np.isnan(values[row, column]) else "an infinite value"
        raise OutputError(
            f"The model returned {found}",
            "It must give finite numbers for every input, with any part removed or redrawn.",
            int(row),
        )
    return Named(values, named.names, multi_label, named.ranked, axes[0] if axes[1:] else 1)


def _split_names(answer: Any, count: int) -> Named:
    if isinstance(answer, Named):
        return answer
    if isinstance(answer, Iterator):
        answer = list(answer)
    if is_instance(answer, "transformers.utils", "ModelOutput") and "logits" in answer:
        return Named(answer["logits"], None)
    if (ranked := scores_by_label(answer, count)) is not None:
        return replace(_split_records(ranked, EVERY_LABEL_CURE), ranked=True)
    if isinstance(answer, Mapping) and answer:
        columns = [_stack(column) for column in answer.values()]
        if any(column.size != columns[0].size or column.squeeze().ndim > 1 for column in columns):
            raise OutputError(
                f"The model returned a mapping of {list(answer)} whose values are not columns",
                "Wrap it in a function that returns the one to explain.",
            )
        return Named(np.column_stack([column.ravel() for column in columns]), _names(answer))
    if isinstance(answer, list | tuple) and answer and isinstance(answer[0], Mapping):
        return _split_records(answer, "Return a number for every class, for every input.")
    names = getattr(answer, "column_names", None) or getattr(answer, "columns", None)
    return Named(answer, None if names is None else _names(names))


def _split_records(records: Sequence[Any], cure: str) -> Named:
    keys = records[0].keys()
    for row, record in enumerate(records):
        if not isinstance(record, Mapping) or record.keys() != keys:
            raise OutputError(
                f"The model returned {reprlib.repr(record)}, after a row with {list(keys)},",
                cure,
                row,
            )
    rows = [[record[key] for key in keys] for record in records]
    return Named(np.array(rows, dtype=object), _names(keys))


def _names(names: Any) -> tuple[Label, ...]:
    return plain_labels(names, "the model's columns")


def _as_array(answer: Any, count: int) -> tuple[NDArray[Any], bool]:
    """The answer as one array, and whether it came in scikit-learn's multi-label form."""
    if not (isinstance(answer, list | tuple) and answer and getattr(answer[0], "ndim", 0) == 2):
        return _stack(answer), False
    blocks = [_stack(block) for block in answer]
    if len(blocks) == count and all(block.shape == (1, blocks[0].size) for block in blocks):
        return np.concatenate(blocks), False
    if all(block.shape == (count, 2) and not _misses_one(block) for block in blocks):
        # Each label's probabilities of being absent and present.
        return np.column_stack([block[:, 1] for block in blocks]), True
    if isinstance(answer, list) and len(blocks) == count and len({b.shape for b in blocks}) == 1:
        return np.stack(blocks), False  # Each input's steps.
    raise OutputError(
        f"The model returned several arrays, of shapes {[block.shape for block in blocks[:5]]},",
        "Wrap it in a function that returns the one to explain.",
    )


def _misses_one(block: NDArray[Any]) -> bool:
    return block.dtype.kind not in "biuf" or bool((abs(block.sum(1) - 1) > SUM_ROUNDING).any())


def _stack(answer: Any) -> NDArray[Any]:
    if is_instance(answer, "torch", "Tensor"):
        # NumPy has no bfloat16, and MPS no float64.
        answer = answer.detach().cpu().double().numpy()
    elif hasattr(answer, "toarray"):
        answer = answer.toarray()
    elif isinstance(answer, np.ma.MaskedArray):
        answer = np.where(np.ma.getmaskarray(answer), np.nan, answer.data)
    elif isinstance(answer, list | tuple) and answer and hasattr(answer[0], "detach"):
        answer = [_stack(row) for row in answer]
    try:
        array = np.asarray(answer)
        if array.dtype.name == "bfloat16":  # Keras and JAX add this type to NumPy.
            array = array.astype(np.float64)
        if array.dtype == object and array.size and np.ndim(array.flat[0]):
            array = np.array(array.tolist())  # A column whose cells are rows.
    except ValueError:
        lengths = [len(row) if hasattr(row, "__len__") else 1 for row in answer]
        raise OutputError(
            "The model returned rows of different lengths",
            "Return the same outputs, in the same order, for every input.",
            next((row for row, length in enumerate(lengths) if length != lengths[0]), 0),
        ) from None
    return array


def _as_rows(array: NDArray[Any], count: int) -> NDArray[Any]:
    if array.ndim == 0 and array.dtype.kind not in "biuf":
        raise OutputError(f"The model returned {reprlib.repr(array.item())}", _NUMBERS_CURE)
    if count == 1 and array.ndim < 2:
        array = array.reshape(1, -1)  # The model squeezed a batch of one.
    if array.ndim == 0 or len(array) != count:
        rows = f"{len(array):,} row{'s' * (len(array) != 1)}" if array.ndim else "one number"
        raise OutputError(
            f"The model returned {rows} (shape {array.shape}) for a batch of {count:,}, and so "
            "no clear answer",
            "It is called on a whole batch, and must return one row for each input.",
        )
    if array.size == 0 or sum(length > 1 for length in array.shape[1:]) > 2:
        raise OutputError(
            f"The model returned an array of shape {array.shape[1:]}",
            "Return one number, one row of numbers, or one row a step, for each input.",
        )
    return array.reshape(count, -1)


def _as_floats(array: NDArray[Any]) -> NDArray[np.float64]:
    if array.dtype.kind not in "biuf":
        for (row, _), value in np.ndenumerate(array):
            if isinstance(value, str | bytes):
                found = f"a string, {reprlib.repr(str(value))},"
            elif not isinstance(value, numbers.Real | Decimal | np.bool_):
                found = f"{reprlib.repr(value)}, which is not a real number,"
            else:
                continue
            raise OutputError(f"The model returned {found}", _NUMBERS_CURE, row)
    return np.array(array, dtype=np.float64, order="C")
