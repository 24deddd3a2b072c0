"""Tables and rows as the floats that `lime` works on, and frames again for the model."""

import math
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, final

import numpy as np

from limette.arrays import Floats, Ints
from limette.errors import LimetteError
from limette.neighborhoods.tabular.cells import is_missing, kind_of, loose_key
from limette.neighborhoods.tabular.conform import held
from limette.neighborhoods.tabular.options import Header
from limette.neighborhoods.tabular.rows import check_width, one_row
from limette.neighborhoods.tabular.storage.frames import is_sparse, is_table, take_apart
from limette.neighborhoods.tabular.storage.protocol import Column


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    """One instance.

    Attributes:
        numbers: (d,), with a code for each value that is not a number.
        originals: Position to the value that such a code stands for.
        stored: The columns of a sparse row that are not zero. None for a dense row.
        wrap: From floats to the model's input. A sparse row's is its own matrix type.
    """

    numbers: Floats
    originals: dict[int, Any]
    stored: Ints | None
    wrap: Callable[..., Any]


@final
class Layout:
    """The training data's columns. Those of a frame that hold no numbers are coded by level."""

    def __init__(self, width: int, labels: Sequence[Hashable] | None = None) -> None:
        self.header = Header(width, labels, None)
        self.codes: dict[int, dict[Hashable, int]] = {}
        self._columns: list[Column] = []
        self._assemble: Callable[[Sequence[Column]], Any] | None = None
        # An empty column in the data's own dtype, for each that holds integers.
        self._integers: dict[int, Column] = {}

    def declare(self, categories: Collection[int]) -> None:
        """Of a frame's integers, only these columns' are sent as such: others get fractions."""
        self._integers = {j: like for j, like in self._integers.items() if j in categories}

    @classmethod
    def of(cls, data: Any) -> tuple["Layout", Any]:
        """The layout, and the data as a dense or sparse matrix of numbers."""
        if not is_table(data) or isinstance(data, np.ndarray):
            data = numbers(data, "training_data")
        if len(data.shape) != 2 or 0 in data.shape:
            raise LimetteError(
                f"training_data must have rows and columns, but its shape is {data.shape}."
            )
        if isinstance(data, np.ndarray) or is_sparse(data):
            return cls(data.shape[1]), data
        frame = take_apart(data)
        layout = cls(len(frame.columns), frame.labels)
        layout._assemble = frame.assemble
        matrix = [layout._take_in(j, column) for j, column in enumerate(frame.columns)]
        return layout, numbers(np.column_stack(matrix), "training_data")

    def _take_in(self, position: int, column: Column) -> Floats:
        ordered = None if column.is_categorical else column.ordered()
        if ordered is not None and ordered[0].dtype.kind in "iuf":
            self._columns.append(column.take(np.arange(0)).as_floats())
            if ordered[0].dtype.kind != "f":
                self._integers[position] = column.take(np.arange(0))
            return np.where(ordered[1], np.nan, ordered[0])
        values = column.values()
        if not column.is_categorical and all(map(_is_number, values)):
            self._columns.append(column.take(np.arange(0)))
            if all(isinstance(value, int) or is_missing(value) for value in values):
                self._integers[position] = self._columns[-1]
            return numbers(values, "training_data")
        codes = self.codes[position] = {}
        coded = np.array([codes.setdefault(loose_key(value), len(codes)) for value in values])
        self._columns.append(column.take(np.unique(coded, return_index=True)[1]))
        return coded

    def row(self, given: Any, integers: Sequence[int]) -> Row:
        """Read `data_row`. The model gets frames if both are frames, or a column needs them.

        Otherwise it gets arrays: of floats, or of objects if it wants `integers` in some columns.
        """
        as_array = partial(_with_integers, integers) if integers else np.asarray
        if is_sparse(given) and not self.codes:
            matrix = one_row(given).source.tocsr()
            check_width(self.header, matrix.shape[1])
            values = numbers(matrix.toarray()[0], "data_row")
            return Row(values, {}, np.flatnonzero(values), type(matrix))
        if isinstance(given, np.ndarray) and given.ndim == 1 and not self.codes:
            check_width(self.header, len(given))
            return Row(numbers(given, "data_row"), {}, None, as_array)

        read = one_row(given).columns(self.header)
        cells = [(column if isinstance(column, list) else column.values())[0] for column in read]
        originals, columns = {j: cells[j] for j in self.codes}, self._columns.copy()
        for j, codes in self.codes.items():
            cells[j] = codes.get(loose_key(originals[j]), len(codes))
            if cells[j] == len(codes):
                columns[j] = self._with_level(j, originals[j])
        framed = self._assemble and (self.codes or not isinstance(given, list | tuple | np.ndarray))
        wrap = partial(self._frame, columns) if framed else as_array
        return Row(numbers(cells, "data_row"), originals, None, wrap)

    def _with_level(self, position: int, value: Any) -> Column:
        levels = self._columns[position]
        if held(levels, [value]) is None and levels.is_categorical:
            levels = levels.widened(value)
        if (extra := held(levels, [value])) is None:
            raise LimetteError(
                f"The column {self.header.name(position)!r} cannot hold the row's {value!r}. "
                "Give a value of the same type as in training_data."
            )
        return levels.followed_by(extra)

    def _frame(self, columns: Sequence[Column], matrix: Floats) -> Any:
        assert self._assemble is not None
        return self._assemble(list(map(self._column, range(len(columns)), columns, matrix.T)))

    def _column(self, position: int, like: Column, values: Floats) -> Column:
        if position in self.codes:
            return like.take(values.astype(np.intp))
        if position in self._integers:
            levels, codes = np.unique(values, return_inverse=True)
            whole = [None if math.isnan(level) else _whole(level) for level in levels.tolist()]
            if (column := held(self._integers[position], whole)) is not None:
                return column.take(codes)
        return like.holding(values.tolist())


def _with_integers(columns: Sequence[int], matrix: Floats) -> Any:
    objects = matrix.astype(object)
    objects[:, columns] = np.frompyfunc(_whole, 1, 1)(objects[:, columns])
    return objects


def _whole(number: float) -> float:
    return int(number) if number.is_integer() else number


def _is_number(value: Any) -> bool:
    return is_missing(value) or kind_of(value) == "number"


def numbers(values: Any, what: str) -> Floats:
    """As floats, with NaN for what is missing."""
    try:
        array = np.asarray(values)
        if array.dtype == object:
            array = np.where(np.vectorize(is_missing, [bool])(array), np.nan, array)
        floats = np.asarray(array, dtype=float)
    except (ValueError, TypeError) as error:
        raise LimetteError(
            f"{what} must hold numbers ({error}). Encode its categories as integers, or give "
            "training_data as a DataFrame."
        ) from None
    if np.isinf(floats).any():
        raise LimetteError(f"{what} holds infinite values. Replace them, with NaN if missing.")
    return floats
