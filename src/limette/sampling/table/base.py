"""What the designs that draw a table's values have in common."""

from collections.abc import Sequence
from dataclasses import dataclass

from limette.sampling.table.marginal import Marginal


@dataclass(frozen=True, eq=False)
class MarginalDesign:
    """Draws each feature from its distribution in the data, so a mask does not fix the input."""

    marginals: Sequence[Marginal]
    distinct_inputs = None

    @property
    def features(self) -> int:
        return len(self.marginals)

    @property
    def rarest_share(self) -> float:
        return min(marginal.rarest_share for marginal in self.marginals)
