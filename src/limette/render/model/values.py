"""A column's values on a line, or as levels: how plots place them and colour them."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from limette.arrays import Floats, Ints
from limette.explanation.instances import Cell
from limette.render import formats, palette

# From low to high. They differ in lightness too, show on white and on black, and are not the
# blue and orange of the signs.
RAMP = ("#b3c417", "#5cb85c", "#1fa391", "#2f83ad", "#6362c6", "#9a3cc0")
_LEVEL_COLOURS = ("#cc6fa8", "#c79a00", "#4aa8e0", "#b0503a", "#4f9d69")
COLOURS = (*RAMP, *_LEVEL_COLOURS, palette.NEUTRAL, palette.POSITIVE, palette.NEGATIVE)
GREY = COLOURS.index(palette.NEUTRAL)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DURATION = re.compile(r"(-?\d+) days?,? \+?(\d+):(\d\d):(\d\d(?:\.\d+)?)")
_SECONDS_A_DAY = 86_400


class Colouring(NamedTuple):
    """A place in `COLOURS` for each dot, and a key of names and colours where `RAMP` is not it."""

    codes: Ints
    key: list[tuple[str, str]]


@dataclass(frozen=True, slots=True, eq=False)
class Values:
    """One column's.

    Attributes:
        cells: As the instances have them.
        numbers: Each one's place on a line, or NaN. Durations are in days, and dates in days
            since 1970.
        kind: Which of those they are.
    """

    cells: Sequence[Cell]
    numbers: Floats
    kind: str = "numbers"

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> "Values":
        """They lie on a line where most of those that are not missing can."""
        given = sum(cell is not None for cell in cells)
        for kind, read in (("numbers", _number), ("dates", _date), ("durations", _duration)):
            numbers = np.fromiter(map(read, cells), float, len(cells))
            if 2 * np.count_nonzero(~np.isnan(numbers)) > given:
                return cls(cells, numbers, kind)
        return cls.of_levels(cells)

    @classmethod
    def of_levels(cls, cells: Sequence[Cell]) -> "Values":
        """They have no order, whatever they look like."""
        return cls(cells, np.full(len(cells), np.nan))

    @property
    def are_ordered(self) -> bool:
        return bool((~np.isnan(self.numbers)).any())

    def labels(self) -> list[str]:
        """Each as a level. Long ones stay whole, so that they stay apart."""
        return [cell if isinstance(cell, str) else formats.cell(cell) for cell in self.cells]

    def colouring(self) -> Colouring:
        """By rank among the distinct numbers, so that no outlier takes all the colour."""
        if not self.are_ordered:
            return by_level(self.labels())
        known = ~np.isnan(self.numbers)
        distinct, ranks = np.unique(self.numbers[known], return_inverse=True)
        codes = np.full(len(known), GREY)
        if len(distinct) > 1:
            codes[known] = np.minimum(ranks * len(RAMP) // (len(distinct) - 1), len(RAMP) - 1)
        return Colouring(codes, [])


def by_level(labels: Sequence[str]) -> Colouring:
    """The most common get colours of their own."""
    counts = Counter(labels).most_common()
    named = commonest(counts, len(_LEVEL_COLOURS))
    codes = {label: len(RAMP) + place for place, (label, _) in enumerate(named)}
    key = [(label, COLOURS[code]) for label, code in codes.items()]
    key += [(others(len(counts) - len(named), len(counts)), palette.NEUTRAL)] * (
        len(named) < len(counts)
    )
    return Colouring(np.array([codes.get(label, GREY) for label in labels], np.intp), key)


def commonest(counts: list[tuple[str, int]], most: int) -> list[tuple[str, int]]:
    """Those that stand alone, with room for the others. Among many, none that occurs only once."""
    return counts if len(counts) <= most else [own for own in counts[: most - 1] if own[1] > 1]


def others(count: int, total: int) -> str:
    """The name of so many levels together."""
    return f"{count:,} {'others' if count < total else 'different values'}"


def by_sign(weights: Floats) -> Colouring:
    """For what has no value, such as a word."""
    return Colouring(GREY + (weights > 0) + 2 * (weights < 0), [])


def _number(cell: Cell) -> float:
    return float(cell) if type(cell) in (int, float) and abs(cell) < 1e300 else np.nan  # type: ignore[arg-type]


def _date(cell: Cell) -> float:
    if isinstance(cell, str) and _DATE.match(cell):
        with suppress(ValueError):
            # By its own clock, as the cell shows it.
            moment = datetime.fromisoformat(cell)
            return moment.replace(tzinfo=UTC).timestamp() / _SECONDS_A_DAY
    return np.nan


def _duration(cell: Cell) -> float:
    if not (isinstance(cell, str) and (parts := _DURATION.fullmatch(cell))):
        return np.nan
    days, hours, minutes, seconds = map(float, parts.groups())
    return days + (3600 * hours + 60 * minutes + seconds) / _SECONDS_A_DAY
