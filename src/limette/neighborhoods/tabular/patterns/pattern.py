"""A rule that the data keeps, and the standards of evidence that all kinds of rule share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias, final

from limette.arrays import Bools
from limette.neighborhoods.tabular.patterns.variable import Codes, Variable

# The surest come first, and have the first claim on a column.
PatternKind: TypeAlias = Literal[
    "one-hot",
    "one-to-one",
    "shared absence",
    "sum",
    "product",
    "many-to-one",
    "exclusion",
    "order",
]

# The data may break a pattern this often, as a share of how often independent draws do.
DIRT = 0.015
# Less between flags, where that much dirt would be a correlation of 0.985.
FLAG_DIRT = 0.004
# A pattern that fewer independent draws break is not worth a group.
LEAST_SHARE = 0.005


def least_surprise(variables: int) -> float:
    """How unlikely by chance, in nats, a pattern must be. Each pair of variables is one try."""
    return 9 + 2 * math.log(max(variables, 2))


@final
@dataclass(frozen=True, eq=False)
class Pattern:
    """What holds among some variables.

    Attributes:
        kind: Which sort of rule it is.
        variables: The one that says most about the others comes first.
        claim: The rule, as a clause.
        breaks: Which rows break it, from each variable's levels in them.
    """

    kind: PatternKind
    variables: tuple[Variable, ...]
    claim: str
    breaks: Callable[[Sequence[Codes]], Bools]

    @cached_property
    def columns(self) -> frozenset[int]:
        """Their positions in the table."""
        return frozenset(column for variable in self.variables for column in variable.columns)

    def broken_draws(self) -> Bools:
        """Which rows of independently drawn columns break it."""
        return self.breaks([variable.drawn for variable in self.variables])

    @cached_property
    def share(self) -> float:
        """Of such rows, those that break it."""
        return float(self.broken_draws().mean())

    def holds(self, dirt: float, surprise: float) -> bool:
        """Whether the sample keeps it, and far better than chance would."""
        broken = self.breaks([variable.sample for variable in self.variables])
        if self.share < LEAST_SHARE or broken.mean() > dirt * self.share:
            return False
        # Some rows went into choosing the rule, and one that is never kept by chance has no log.
        rows = len(broken) - 2 * len(self.variables)
        return rows * -math.log1p(-min(self.share, 0.75)) >= surprise

    def sentence(self) -> str:
        """The claim, with a count over all the rows."""
        broken = self.breaks([variable.codes for variable in self.variables])
        rows, kept = len(broken), int((~broken).sum())
        count = f"all {rows:,}" if kept == rows else f"{kept:,} of {rows:,}"
        return f"In {count} rows, {self.claim}."
