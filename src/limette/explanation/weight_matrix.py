"""Every weight of many explanations, shown or not, by column or word."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, final

import numpy as np

from limette.arrays import Bools, Floats, Ints
from limette.errors import LimetteError, did_you_mean
from limette.explanation.concepts import check_one_unit, incomparable
from limette.explanation.instances import Cell, Instance, TableInstance
from limette.explanation.packed import values_of
from limette.explanation.result import Explanation
from limette.explanation.vocabulary import OF_VALUES


@final
@dataclass(frozen=True, eq=False)
class WeightMatrix:
    """Explanation by column or word. What an instance does not have counts as zero.

    Attributes:
        names: The columns or words, as they first occur.
        weights: A SciPy CSR array, with an entry for each that an instance has, even if it is 0.
            The weights of a word's occurrences are added up.
        partial: Which explanations have only the weights that they show.
    """

    names: tuple[str, ...]
    weights: Any
    partial: Bools

    @classmethod
    def of(cls, explanations: Sequence[Explanation]) -> "WeightMatrix":
        """Gather the weights, if they can be compared."""
        from scipy import sparse

        check_one_unit(explanations)
        numbers: dict[str, int] = defaultdict(count().__next__)
        # Arrays that grow, since a million rows' weights would not fit as Python's own floats.
        columns, weights, ends = array("i"), array("d"), array("q", [0])
        partial = np.zeros(len(explanations), bool)
        fields = (values_of(explanations, f) for f in ("_feature_names", "_feature_weights"))
        for place, (names, own) in enumerate(zip(*fields, strict=True)):
            if not names:
                names, own = _shown(explanations[place])
                partial[place] = len(names) < explanations[place].feature_count
            columns.extend(map(numbers.__getitem__, names))
            weights.extend(own)
            ends.append(len(columns))
        entries = np.asarray(weights), np.asarray(columns), np.asarray(ends)
        # csr_matrix keeps 32-bit indices where they do.
        matrix = sparse.csr_array(sparse.csr_matrix(entries, (len(explanations), len(numbers))))
        matrix.sum_duplicates()
        return cls(tuple(numbers), matrix, partial)

    def __len__(self) -> int:
        return len(self.partial)

    @cached_property
    def mean_abs(self) -> Floats:
        """Each name's mean absolute weight, over all the explanations."""
        return self.mean_of(np.abs(self.weights.data))

    @cached_property
    def ranked(self) -> list[int]:
        """The names' numbers, from the largest mean absolute weight down."""
        order: list[int] = np.argsort(-self.mean_abs, kind="stable").tolist()
        return order

    @cached_property
    def counts(self) -> Ints:
        """How many of the instances have each."""
        return np.bincount(self.weights.indices, minlength=len(self.names))

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each name's place."""
        return {name: number for number, name in enumerate(self.names)}

    def mean_of(self, entries: Floats) -> Floats:
        """By name, of a number for each entry."""
        sums = np.bincount(self.weights.indices, entries, len(self.names))
        return sums / max(len(self), 1)

    def column(self, name: str) -> tuple[Ints, Floats]:
        """The places of the explanations that have it, and its weight in each."""
        entries = np.flatnonzero(self.weights.indices == self.numbers.get(name, -1))
        return self.weights.indptr.searchsorted(entries, "right") - 1, self.weights.data[entries]

    def checked_name(self, given: object) -> str:
        """A column's label, which need not be a text, as its name here."""
        if (name := str(given)) not in self.numbers:
            leading = ", ".join(repr(self.names[number]) for number in self.ranked[:5])
            raise LimetteError(
                f"{given!r} has no weights here.{did_you_mean(name, self.names)} The index of "
                f"summary() lists those that have, such as {leading}."
            )
        return name

    def caution(self) -> str:
        """What to know of the means, if some weights are lacking."""
        if not (lacking := np.count_nonzero(self.partial)):
            return ""
        return (
            f"{lacking:,} of the {len(self):,} explanations have only the weights that they show, "
            "as they were saved by an earlier release or without their instance. The other weights "
            "count as zero, so means are too low. Explain those instances again to mend that."
        )


def cells_of(instance: Instance) -> dict[str, Cell]:
    """Each column's value, in whichever parts are rows of a table."""
    rows = (part.content for part in instance.parts if isinstance(part.content, TableInstance))
    return {name: cell for row in rows for name, cell in zip(row.names, row.values, strict=True)}


def cells_by_name(instances: Iterator[Instance], names: Collection[str]) -> dict[str, list[Cell]]:
    """Of those names that are columns, the value in each instance."""
    found: dict[str, list[Cell]] = {name: [] for name in names}
    columns: set[str] = set()
    for cells in map(cells_of, instances):
        columns.update(cells)
        for name, values in found.items():
            values.append(cells.get(name))
    return {name: values for name, values in found.items() if name in columns}


def shown_names(explanation: Explanation) -> list[str]:
    """The column or word of each single feature that it shows."""
    singles = [item for item in explanation.attributions if len(item.features) == 1]
    if explanation._feature_names:
        return [explanation._feature_names[item.features[0]] for item in singles]
    names, is_row = [], explanation._words.instance == OF_VALUES.instance
    for item in singles:
        if item.concept is None:
            raise incomparable(explanation)
        is_word = explanation.instance.part_of(item.features[0]).content.naming == "quoted"
        names.append(str(item.name) if is_row and not is_word else item.concept)
    return names


def _shown(explanation: Explanation) -> tuple[list[str], list[float]]:
    weights = [item.weight for item in explanation.attributions if len(item.features) == 1]
    return shown_names(explanation), weights
