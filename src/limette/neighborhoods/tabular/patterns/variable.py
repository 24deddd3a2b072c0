"""A column as the search sees it: a level for each row."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Bools, Floats, Ints
from limette.explanation.instances import Cell
from limette.neighborhoods.tabular import cells
from limette.neighborhoods.tabular.names import is_absence
from limette.neighborhoods.tabular.options import TableOptions
from limette.neighborhoods.tabular.tally import Tally

Codes: TypeAlias = NDArray[np.unsignedinteger[Any]]

_DRAWS = 16_384
_DAY = 86_400e6
_LONGEST_VALUE = 40


@final
@dataclass(frozen=True, eq=False)
class Variable:
    """One column, or a block of one-hot columns as the category that it encodes.

    Attributes:
        name: For people.
        columns: Its positions in the table.
        kind: How its values are ordered.
        numbers: Each level as a number, with times in days. NaN where it has no order.
        missing: The level of the missing value, or -1.
        value_at: A level as plain data.
        codes: Each row's level.
        drawn: Levels drawn apart from every other column's, as samples have them.
        distinct: `codes`, without the rows that are mere copies.
        sample: Some of `distinct`, in an order that does not depend on the data's.
    """

    name: str
    columns: tuple[int, ...]
    kind: cells.Kind
    numbers: Floats
    missing: int
    value_at: Callable[[int], Cell]
    codes: Codes
    drawn: Codes
    distinct: Codes
    sample: Codes

    @property
    def size(self) -> int:
        """How many levels it has."""
        return len(self.numbers)

    @cached_property
    def counts(self) -> Ints:
        """Of each level, among the distinct rows."""
        return np.bincount(self.distinct, minlength=self.size)

    @cached_property
    def ordered(self) -> int:
        """How many levels have an order. They come first."""
        return int(np.isfinite(self.numbers).sum())

    @property
    def is_flag(self) -> bool:
        """Whether it has two values, of which the second counts as on."""
        return self.size == 2 and self.missing < 0

    @cached_property
    def is_serial(self) -> bool:
        """Whether it numbers the rows, and so follows whatever they were sorted by."""
        if self.kind != "number" or self.ordered <= max(len(self.distinct) / 5, 20):
            return False
        steps = np.diff(self.numbers[: self.ordered])
        is_unique = self.size == len(self.distinct)
        return bool((steps % 1 == 0).all() and (is_unique or (steps == 1).mean() > 0.99))

    def is_absent(self, level: int) -> bool:
        """Whether a level says that there is nothing: a gap, a zero, or a word such as None."""
        return is_absence(cells.write(self.value_at(level)))

    def text(self, level: int) -> str:
        """A level, short enough for a sentence."""
        text = cells.write(self.value_at(level), 6)
        return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"

    def mask(self, levels: Sequence[int]) -> Bools:
        """For each level, whether it is one of these."""
        found = np.zeros(self.size, np.bool_)
        found[list(levels)] = True
        return found

    def on_rows(self, distinct: Ints | None, sample: Ints) -> "Variable":
        """With its distinct rows and its sample chosen. None stands for all rows."""
        kept = self.codes if distinct is None else self.codes[distinct]
        return replace(self, distinct=kept, sample=self.codes[sample])


def read_variable(
    position: int, counted: Tally, rows: NDArray[np.integer[Any]] | None, options: TableOptions
) -> Variable:
    """From the tally of a whole column, or of its values with the one that each row has."""
    ordered, size = len(counted.numbers), len(counted.levels)
    others = counted.levels.take(np.arange(ordered, size)).values()
    gaps = sum(map(cells.is_missing, others))
    size -= max(gaps - 1, 0)  # They come last, and are one level however they are spelled.
    codes = counted.codes.clip(max=size - 1).astype(np.min_scalar_type(size))
    codes = codes if rows is None else codes[rows]
    kind = "category" if position in options.codes else counted.kind
    numbers = np.full(size, np.nan)
    if kind != "category":
        numbers[:ordered] = counted.numbers / (_DAY if kind == "time" else 1)
    names = options.column(position).level_names or {}
    if not names and others == [False, True] and not ordered:  # Flags add up as numbers do.
        numbers[:] = 0, 1

    def value_at(level: int) -> Cell:
        value = counted.levels.take(np.array([level])).values()[0]
        return cells.to_cell(names.get(cells.loose_key(value), value))

    name, missing = options.header.name(position), size - 1 if gaps else -1
    drawn = _draws(codes, position)
    return Variable(name, (position,), kind, numbers, missing, value_at, codes, drawn, codes, codes)


def _draws(codes: Codes, seed: int) -> Codes:
    ends = np.bincount(codes).cumsum()
    levels = ends.searchsorted((np.arange(_DRAWS) + 0.5) * len(codes) / _DRAWS, side="right")
    return np.random.default_rng(seed).permutation(levels.astype(codes.dtype))


def rounding_step(variable: Variable) -> float:
    """The unit in which its numbers are written, such as 0.01. Zero if they are not rounded."""
    numbers = variable.numbers[: variable.ordered : math.ceil(variable.ordered / 1000)]
    slack = float_precision(variable)
    for digits in range(-3, 9):
        scaled = numbers * 10.0**digits
        allowed = np.minimum(slack * np.abs(scaled), 0.05)
        if (np.abs(scaled - scaled.round()) <= allowed).all():
            return 10.0**-digits
    return 0.0


def float_precision(variable: Variable) -> float:
    """The relative error that arithmetic may have left in its numbers."""
    numbers = variable.numbers[: variable.ordered : math.ceil(variable.ordered / 1000)]
    is_single = (numbers.astype(np.float32) == numbers).all() and (numbers % 1).any()
    return 3e-7 if is_single else 1e-12
