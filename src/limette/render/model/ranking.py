"""Columns or words by their mean absolute weight, each with the dots of its plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from limette.arrays import Floats
from limette.explanation.many import Explanations
from limette.explanation.result import Explanation
from limette.explanation.weight_matrix import cells_by_name
from limette.render import wording
from limette.render.chart import Axis, axis_over
from limette.render.formats import counted
from limette.render.model import overview
from limette.render.model.values import Colouring, Values, by_level, by_sign

# The dots, and the means by level, are of at most so many instances.
SAMPLE = 10_000


@dataclass(frozen=True, eq=False)
class Column:
    """A column or a word.

    Attributes:
        name: Its name.
        mean_abs: Its mean absolute weight, over all the instances.
        presence: The share of them that have it.
        weights: Its weight in each sampled instance that has it.
        values: Its value in those. None for a word.
        targets: The label that each of those explains, unless all explain the same.
    """

    name: str
    mean_abs: float
    presence: float
    weights: Floats
    values: Values | None
    targets: list[str] | None

    @cached_property
    def colouring(self) -> Colouring:
        """In a beeswarm."""
        return by_sign(self.weights) if self.values is None else self.values.colouring()

    @cached_property
    def dependence_colouring(self) -> Colouring:
        """Weights for different labels follow different curves."""
        return self.colouring if self.targets is None else by_level(self.targets)

    @property
    def axis(self) -> Axis:
        """A range that holds zero and its weights."""
        return axis_over([0.0, self.weights.min(initial=0), self.weights.max(initial=0)])


@dataclass(frozen=True, eq=False)
class Ranking:
    """The leading columns or words of some explanations.

    Attributes:
        columns: Those.
        total: How many have any weight.
        many: The explanations.
    """

    columns: list[Column]
    total: int
    many: Explanations

    @classmethod
    def of(cls, many: Explanations, count: int) -> "Ranking":
        """Up to so many."""
        matrix = many._matrix
        total = int(np.count_nonzero(matrix.mean_abs))
        return cls.named(many, [matrix.names[j] for j in matrix.ranked[: min(count, total)]])

    @classmethod
    def named(cls, many: Explanations, names: Sequence[str]) -> "Ranking":
        """These, in this order."""
        matrix, sample = many._matrix, many
        if len(many) > SAMPLE:
            places = np.random.default_rng(0).choice(len(many), SAMPLE, replace=False)
            sample = many._take(np.sort(places).tolist())
        cells, example = cells_by_name(sample._values("instance"), names), many[0]
        labels = [wording.output_name(example, target) for target in sample._values("target")]
        coded, columns = set[str]().union(*set(sample._values("_coded"))), []
        for name in names:
            (rows, weights), j = sample._matrix.column(name), matrix.numbers[name]
            own = rows.tolist()
            read = Values.of_levels if name in coded else Values.of
            values = read([cells[name][row] for row in own]) if name in cells else None
            targets = None if many._has_one_target else [labels[row] for row in own]
            presence = matrix.counts.item(j) / len(many)
            columns.append(
                Column(name, matrix.mean_abs.item(j), presence, weights, values, targets)
            )
        return cls(columns, int(np.count_nonzero(matrix.mean_abs)), many)

    @property
    def has_one_target(self) -> bool:
        return self.many._has_one_target

    @property
    def example(self) -> Explanation:
        return self.many[0]

    @cached_property
    def axis(self) -> Axis:
        """A range that holds zero and every weight."""
        return axis_over(
            [0.0, *(end for own in self.columns for end in (own.axis.low, own.axis.high))]
        )

    @property
    def noun(self) -> str:
        """What is ranked."""
        return overview.ranked_noun(self.example)

    @property
    def has_ramp(self) -> bool:
        """Whether any dots are coloured from low to high."""
        return any(own.values and own.values.are_ordered for own in self.columns)

    def quantity(self) -> str:
        """What the weights are in."""
        return overview.quantity(self.many)

    def directions(self) -> tuple[str, str]:
        """The words for a positive and a negative weight."""
        return overview.directions(self.many)

    def note(self, most_dots: int) -> str:
        """How to read the ranking and its beeswarm, and what they leave out."""
        words, count = wording.vocabulary(self.example), len(self.many)
        notes = [
            f"A bar is the mean size of a {self.noun}'s weight over all the {words.instances}, "
            f"whether their explanations show it or not. Each dot is one {words.instance}."
        ]
        if any(own.presence < 1 for own in self.columns):
            notes.append(f"A {words.instance} without the {self.noun} counts as 0, and has no dot.")
        if any(len(own.weights) > most_dots for own in self.columns) or count > SAMPLE:
            most = min(most_dots, SAMPLE)
            notes.append(f"Up to {most:,} are drawn: the outermost, and others at random.")
        if wording.is_shapley(self.example):
            notes.append("The weights are Shapley values.")
        if self.total > len(self.columns):
            notes.append(
                f"These are the top {len(self.columns)} of {counted(self.total, self.noun)}."
            )
        return " ".join(notes)
