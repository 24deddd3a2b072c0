"""The distribution of one table feature."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.sampling.table.tails import RARE_LEVEL, Tail

# The control variate sees a feature through at most this many cells.
MAX_CELLS = 32
# One more stands for the row's own value, which the data may not hold.
OWN_CELL = MAX_CELLS
_MAX_WAVES = 11
# More rare levels than this are names or codes, of which plain draws are a fair sample.
_MAX_RARE_LEVELS = 64


@dataclass(frozen=True, eq=False)
class Marginal:
    """A feature's distinct values, in the order that quantiles run through them.

    Attributes:
        counts: How often each occurs; all above zero.
        numbers: Each as a number, ascending, then NaN for those that have no order: the missing
            value, or every level of a category.
        bins: The bin of each, never decreasing. Values without order have a bin each.
        members: For a group, the numbers that its columns have at each value.
    """

    counts: Ints
    numbers: Floats
    bins: Ints
    members: tuple[Floats, ...] = ()

    @classmethod
    def of_switch(cls, total: int) -> "Marginal":
        """Of a feature that is merely on or off, among others with so many observations."""
        return cls(np.array([total]), np.array([np.nan]), np.zeros(1, np.intp))

    @cached_property
    def total(self) -> int:
        """How many observations there are."""
        return int(self.counts.sum())

    @cached_property
    def rarest_share(self) -> float:
        """Of the rarest among a few values, or of all but the commonest among many."""
        few = len(self.counts) <= MAX_CELLS
        return int(self.counts.min() if few else self.total - self.counts.max()) / self.total

    @cached_property
    def tail(self) -> Tail | None:
        """The values that are far from the rest, if there are enough to matter."""
        columns = self.members if np.isnan(self.numbers[0]) else (self.numbers,)
        return Tail.of(self.counts, columns) if columns else None

    def rare_levels(self, *, with_numbers: bool) -> Tail | None:
        """The rare values of which no neighbour tells what the model does with them.

        `with_numbers` counts those of a column that has only a few, which may well be codes.
        """
        apart = ~np.isfinite(self.numbers) | (with_numbers and len(self.counts) <= MAX_CELLS)
        apart[0] |= self.numbers[0] == 0  # A model may divide by it, or take its logarithm.
        levels = np.flatnonzero(apart & (self.counts < RARE_LEVEL * self.total))
        return Tail.of_levels(self.counts, levels) if 0 < len(levels) <= _MAX_RARE_LEVELS else None

    @cached_property
    def outlier(self) -> int | None:
        """The position of a lone value that dwarfs the others, if there is one."""
        if self.tail is None or self.tail.outlier is None:
            return None
        start = self.tail.starts[self.tail.outlier]
        return int(np.cumsum(self.counts).searchsorted(start, side="right"))

    @cached_property
    def bin_ends(self) -> Ints:
        """Bin b holds observations bin_ends[b] up to bin_ends[b + 1]."""
        sizes = np.bincount(self.bins, self.counts).astype(np.intp)
        return np.concatenate([[0], np.cumsum(sizes)])

    @cached_property
    def cells(self) -> NDArray[np.uint8]:
        """The cell of each value. Numbers come first; the rarest levels share the last cell."""
        ordered = int((~np.isnan(self.numbers)).sum())
        levels = self.counts[ordered:]
        room = MAX_CELLS - min(len(levels), MAX_CELLS // 4)
        cells = self._number_cells(ordered, room)
        ranks = np.argsort(np.argsort(-levels, kind="stable"))
        level_cells = np.minimum(cells.max(initial=-1) + 1 + ranks, MAX_CELLS - 1)
        return np.concatenate([cells, level_cells]).astype(np.uint8)

    def _number_cells(self, ordered: int, room: int) -> Ints:
        if ordered <= room:
            return np.arange(ordered)
        counts, bins = self.counts[:ordered], self.bins[:ordered]
        cuts = np.diff(bins) > 0
        if cuts.sum() > room // 3:
            cuts[:] = False
        # Capping the counts keeps one common value, such as 0, from using up the cells.
        mass = np.minimum(counts, counts.sum() / room / 2)
        ranks = (np.cumsum(mass) - mass / 2) / mass.sum()
        # Trees follow ranks, and other models follow values, which density^⅓ quantises best.
        numbers = self.numbers[:ordered] / (np.abs(self.numbers[:ordered]).max() or 1)
        widths = np.cbrt(mass * np.gradient(numbers) ** 2)
        stretched = (ranks + (np.cumsum(widths) - widths / 2) / (widths.sum() or 1)) / 2
        cuts |= np.diff((stretched * (room - cuts.sum())).astype(np.intp)) > 0
        return np.concatenate([[0], np.cumsum(cuts)])

    @cached_property
    def cell_counts(self) -> Floats:
        """Observations in each cell, with none in `OWN_CELL`."""
        return np.bincount(self.cells, self.counts, OWN_CELL + 1).astype(float)

    def levels_in(self, bin_number: int) -> slice:
        """The values in one bin."""
        return slice(*self.bins.searchsorted((bin_number, bin_number + 1)).tolist())

    def cell_counts_in(self, bin_number: int) -> Floats:
        """As `cell_counts`, within one bin."""
        inside = self.levels_in(bin_number)
        return np.bincount(self.cells[inside], self.counts[inside], OWN_CELL + 1).astype(float)

    @cached_property
    def _runs(self) -> tuple[Ints, NDArray[np.uint8]]:
        last = np.append(np.flatnonzero(np.diff(self.cells)), len(self.cells) - 1)
        return np.cumsum(self.counts)[last], self.cells[last]

    @cached_property
    def _cell_of_each(self) -> NDArray[np.uint8]:
        return np.repeat(self.cells, self.counts)

    def cells_at(self, observations: NDArray[np.integer[Any]]) -> NDArray[np.uint8]:
        """The cell of each observation, given by its number."""
        if self.total <= 32 * len(observations):
            return self._cell_of_each.take(observations)
        ends, cells = self._runs
        return cells[ends.searchsorted(observations, side="right")]

    @cached_property
    def basis(self) -> tuple[Floats, Floats]:
        """Centred basis functions of the cell, one a row, and each one's prior variance.

        Numbers get their value and cosines of their rank, which together make a random walk's
        prior. Levels get an indicator each.
        """
        shares = self.cell_counts / self.total
        used = int((shares > 0).sum())
        ordered = ~np.isnan(self.numbers)
        number_cells = int(self.cells[ordered].max()) + 1 if ordered.any() else 0
        # Of two cells, one indicator says it all.
        first_level = max(number_cells, 1) if used <= 2 else number_cells
        rows = [np.eye(OWN_CELL + 1)[first_level:used]]
        priors = [np.ones(len(rows[0]))]
        if number_cells > 1:
            waves = np.arange(1, min(number_cells, _MAX_WAVES + 1) if number_cells > 2 else 1)
            ranks = (np.arange(number_cells) + 0.5) / number_cells
            curves = np.zeros((1 + len(waves), OWN_CELL + 1))
            curves[0, :number_cells] = self._standard_centres(number_cells)
            curves[1:, :number_cells] = np.cos(np.pi * waves[:, None] * ranks)
            rows.insert(0, curves)
            priors.insert(0, np.concatenate([[1.0], 1.0 / waves**2]))
        table = np.vstack(rows)
        return (table - (table @ shares)[:, None]) * (shares > 0), np.concatenate(priors)

    def _standard_centres(self, number_cells: int) -> Floats:
        ordered = ~np.isnan(self.numbers)
        numbers, counts = self.numbers[ordered], self.counts[ordered]
        numbers = numbers / (np.abs(numbers).max() or 1)
        sizes = self.cell_counts[:number_cells]
        centres = np.bincount(self.cells[ordered], counts * numbers) / sizes
        centres -= np.average(centres, weights=sizes)
        return np.asarray(centres / (np.sqrt(np.average(centres**2, weights=sizes)) or 1.0))
