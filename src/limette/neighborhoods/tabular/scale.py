"""One column as a feature: its distribution, and where a row's value falls in it."""

import math
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any, final

import numpy as np

from limette.arrays import Floats, Ints
from limette.errors import LimetteError
from limette.explanation.instances import Cell
from limette.neighborhoods.tabular import cells
from limette.neighborhoods.tabular.bins import interval, quantile_cuts, short_edge
from limette.neighborhoods.tabular.options import ColumnOptions
from limette.neighborhoods.tabular.prose import is_prose
from limette.neighborhoods.tabular.tally import Tally
from limette.sampling.table.marginal import Marginal

_VALUE_DIGITS = 6


@final
class Scale:
    """A column's levels and bins. A level or bin of -1 is one that the data does not have."""

    is_prose = False  # for the pickles of the first release

    def __init__(self, options: ColumnOptions, tally: Tally, counts: Ints) -> None:
        self.name = options.name
        self.kind = tally.kind
        self.levels = tally.levels
        self._level_names = options.level_names
        self._example = self._level(0)
        self._rules: dict[int | tuple[int, bool], str] = {}

        ordered = len(tally.numbers)
        numbers = tally.numbers
        if ordered < len(counts):
            numbers = np.append(numbers, np.full(len(counts) - ordered, np.nan))
        if counts.max() == 1:  # Measurements seldom repeat, and ones need no memory.
            counts = np.broadcast_to(counts[0], len(counts))
        self._numbers = numbers[:ordered]
        self._others = self.levels.take(np.arange(ordered, len(counts))).values()
        # An exact match overwrites a loose one, such as 1 for 1.0 or None for NaN.
        self._index: dict[Hashable, int] = {
            key(value): level
            for key in (cells.loose_key, cells.exact_key)
            for level, value in enumerate(self._others, ordered)
        }
        self._other_cells = list(map(self.cell, self._others))
        self._check_level_names()
        is_declared = options.categorical or self.levels.is_categorical
        self.is_prose = not is_declared and is_prose(self._others)

        self._edges, self._edge_texts = self._cut(options.bins, counts[:ordered])
        places = np.searchsorted(self._edges, self._numbers)
        self._sizes = np.bincount(places, minlength=len(self._edges) + 1)
        self._bin_at = np.where(self._sizes > 0, np.cumsum(self._sizes > 0) - 1, -1)
        # Missing values come last, and share a bin however they are spelled.
        present = sum(cell is not None for cell in self._other_cells)
        other_bins = self._bin_at.max() + 1 + np.arange(len(self._others)).clip(max=present)
        self.marginal = Marginal(counts, numbers, np.append(self._bin_at[places], other_bins))
        self.spread = _spread(self._numbers, counts[:ordered]) if self.kind == "number" else 0.0
        self._digits = _digits(self._numbers[-1], self.spread) if self.spread else _VALUE_DIGITS

    def accept(self, value: Any) -> Any:
        """A row's value in the form that the column has, where that keeps its meaning."""
        value = cells.plain(value)
        if (level := self.find(value)) >= 0:
            return self._others[level - len(self._numbers)]
        if cells.is_missing(value):
            return value
        if self.kind == "time":
            if (time := cells.as_time(value, self._example)) is None:
                raise self.refusal(value)
            return time
        if isinstance(value, int | float | Decimal):
            return self._like_example(value)
        if self.kind == "number":
            raise self.refusal(value)
        return value

    def refusal(self, value: Any) -> LimetteError:
        """The error for a value that the column cannot hold."""
        return LimetteError(
            f"Column {self.name!r} holds values such as {self._example!r}, and cannot take "
            f"{value!r}. Convert it to the type that the column has in the data."
        )

    def find(self, value: Any) -> int:
        """The level of a value that has no order."""
        level = self._index.get(cells.exact_key(value))
        return self._index.get(cells.loose_key(value), -1) if level is None else level

    def measure(self, values: Sequence[Any]) -> Floats:
        """Values as numbers; not finite for those that have no order."""
        if self.kind == "number" and set(map(type, values)) <= {int, float, type(None)}:
            return np.array(values, np.float64)
        return np.array([cells.measure(value, self.kind) for value in values])

    def value_at(self, level: int) -> Any:
        """One level, as the data has it."""
        return self.levels.take(np.array([level])).values()[0]

    def locate(self, values: Sequence[Any]) -> tuple[Ints, Ints]:
        """Each value's level (a number's nearest) and bin."""
        if self.kind == "category":
            find: Callable[[Any], int] = self.find
            if set(map(type, values)) in ({int}, {float}, {str}):  # Then equal values are alike.
                find = {value: self.find(value) for value in set(values)}.__getitem__
            levels = np.array(list(map(find, values)), np.intp)
            return levels, np.where(levels < 0, -1, self.marginal.bins[levels])
        known, numbers = self._numbers, self.measure(values)
        levels = known[:-1].searchsorted(numbers)
        levels -= (levels > 0) & (numbers < known[levels - 1] / 2 + known[levels] / 2)
        bins = self._bin_at[self._edges.searchsorted(numbers)]
        if known[0] == known[-1]:  # One value says nothing of any other.
            levels[numbers != known[0]] = bins[numbers != known[0]] = -1
        for row in (~np.isfinite(numbers)).nonzero()[0].tolist():
            levels[row] = level = self.find(values[row])
            bins[row] = -1 if level < 0 else self.marginal.bins[level]
        return levels, bins

    def cell(self, value: Any) -> Cell:
        """A value as plain data, by its level's name if it has one."""
        if self._level_names is not None:
            value = self._level_names.get(cells.loose_key(value), value)
        return cells.to_cell(value)

    def cells(self, values: Sequence[Any], levels: Ints) -> list[Cell]:
        """`cell` for many values. Those of one category share their text."""
        if self.kind == "number":
            return [
                v if type(v) is int or (type(v) is float and math.isfinite(v)) else self.cell(v)
                for v in values
            ]
        first = len(self._numbers)
        return [
            self._other_cells[level - first] if level >= first else self.cell(value)
            for value, level in zip(values, levels.tolist(), strict=True)
        ]

    def equation(self, cell: Cell) -> str:
        """`Age = 29`."""
        return cells.equation(self.name, cell, self._digits if self.kind == "number" else 17)

    @cached_property
    def outlier(self) -> str | None:
        """The data's lone extreme value, as an equation, if it has one."""
        level = self.marginal.outlier
        return None if level is None else self.equation(self.cell(self._level(level)))

    def rule(self, value: Any, cell: Cell, level: int, bin_: int) -> str:
        """The row's bin in words: `28 < Age <= 38`, or the value if the bin has no other."""
        if bin_ < 0:
            return self.equation(cell)
        if (text := self._rules.get(bin_)) is not None:
            return text
        if level >= len(self._numbers):
            place, alone = -1 - level, True
        else:
            number = cells.measure(value, self.kind)
            place = int(self._edges.searchsorted(number))
            only = self._sizes[place] == 1 or not self._edge_texts
            if not only:  # Any value in this bin has the same words.
                return self._rules.setdefault(bin_, interval(self.name, self._edge_texts, place))
            alone = bool(self._numbers[level] == number)
        if (text := self._rules.get((place, alone))) is None:
            text = self.equation(cell) if alone else interval(self.name, self._edge_texts, place)
            self._rules[place, alone] = text
        return text

    def contents(self) -> tuple[Any, ...]:
        """What tells this feature from another, beyond its marginal."""
        return self.name, self._edge_texts, self._other_cells

    def _level(self, level: int) -> Any:
        return self.levels.take(np.array([level])).values()[0]

    def _like_example(self, number: Any) -> Any:
        if type(self._example) is float:
            return float(number)
        if type(self._example) is int and abs(number) < 2**63 and number == int(number):
            return int(number)
        return Decimal(str(number)) if isinstance(self._example, Decimal) else number

    def _cut(self, bins: int | Sequence[Any], counts: Ints) -> tuple[Floats, list[str]]:
        """The edges between bins, as numbers and as text."""
        if not isinstance(bins, int):
            return self._given_edges(bins)
        if self.kind == "category":
            return np.empty(0), []
        cuts = quantile_cuts(counts, bins)
        edges, written = self._numbers[cuts], self.levels.take(cuts).values()
        ordered = self.levels.ordered() if isinstance(self._example, float) else None
        precision = float if ordered is None else ordered[0].dtype.type
        for place, cut in enumerate(cuts):
            if isinstance(written[place], float):
                last, following = self._numbers[cut : cut + 2].tolist()
                written[place], edges[place] = short_edge(last, following, precision)
        return edges, [cells.write(cells.to_cell(edge)) for edge in written]

    def _given_edges(self, given: Sequence[Any]) -> tuple[Floats, list[str]]:
        if self.kind == "category":
            raise LimetteError(
                f"bins gives edges for {self.name!r}, which is a category or in a group. "
                "Leave it out: only numbers and dates are cut."
            )
        # Infinite ends, as pandas.cut wants them, are what the outer bins have anyway.
        written = [self.accept(edge) for edge in given if edge not in (-math.inf, math.inf)]
        edges = self.measure(written)
        if not len(edges) or not np.isfinite(edges).all() or (np.diff(edges) <= 0).any():
            raise LimetteError(
                f"The edges for {self.name!r} must be one or more finite values that increase, "
                f"not {list(given)!r}."
            )
        if isinstance(self._example, float):  # Round as the column's own values were rounded.
            edges = self.measure(self.levels.holding(written).values())
        return edges, [cells.write(cells.to_cell(edge)) for edge in written]

    def _check_level_names(self) -> None:
        if self._level_names is None:
            return
        for value in self._others:
            if not cells.is_missing(value) and cells.loose_key(value) not in self._level_names:
                raise LimetteError(
                    f"categorical has no name for the value {value!r} of {self.name!r}. Give a "
                    "list with a name for each code from 0, or a dict from value to name."
                )


def _spread(numbers: Floats, counts: Ints) -> float:
    """The standard deviation, computed at a size where squares cannot overflow."""
    size = max(abs(numbers[0]), abs(numbers[-1]))
    if numbers[0] == numbers[-1]:
        return 0.0
    deviations = numbers / size - np.average(numbers / size, weights=counts)
    return float(size * np.sqrt(np.average(deviations**2, weights=counts)))


def _digits(largest: float, spread: float) -> int:
    """Enough to show how values differ, also where they crowd far from zero."""
    return min(17, max(_VALUE_DIGITS, 3 + math.ceil(math.log10(abs(largest) / spread + 1))))
