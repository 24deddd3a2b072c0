"""SP-LIME: what many explanations have in common, and the few that cover it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import final

import numpy as np
from numpy.typing import NDArray

from limette.errors import LimetteError
from limette.explanation.packed import attribution_owners, attribution_values_of, values_of
from limette.explanation.result import Explanation


@final
@dataclass(frozen=True, slots=True, eq=False)
class Concepts:
    """The sparse matrix of explanation by concept, with an entry for each attribution.

    Attributes:
        names: The concepts, most important first.
        importance: For each, the square root of its summed absolute weights.
        explanations: How many explanations there are.
        rows: Each entry's explanation, ascending.
        columns: Each entry's concept.
        weights: Each entry's weight.
    """

    names: tuple[str, ...]
    importance: NDArray[np.float64]
    explanations: int
    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    weights: NDArray[np.float64]

    @classmethod
    def of(cls, explanations: Sequence[Explanation]) -> "Concepts":
        """Gather the attributions, if they can be compared."""
        check_one_unit(explanations)
        concepts = attribution_values_of(explanations, "concept")
        numbers: dict[str | None, int] = {}
        found = np.fromiter((numbers.setdefault(c, len(numbers)) for c in concepts), np.intp)
        if None in numbers:
            raise incomparable(explanations[0])
        weights = np.fromiter(attribution_values_of(explanations, "weight"), float, len(found))
        importance = np.sqrt(np.bincount(found, np.abs(weights), len(numbers)))
        order = np.argsort(-importance, kind="stable")
        names = list(map(str, numbers))
        return cls(
            names=tuple(names[number] for number in order.tolist()),
            importance=importance[order],
            explanations=len(explanations),
            rows=attribution_owners(explanations),
            columns=np.argsort(order)[found],
            weights=weights,
        )

    def covered_by(self, row: int) -> NDArray[np.intp]:
        """The concepts to which one explanation gives any weight, most important first."""
        entries = slice(*self.rows.searchsorted([row, row + 1]))
        return np.unique(self.columns[entries][self.weights[entries] != 0])

    def pick(self, count: int) -> list[int]:
        """Rows that each add the most importance not yet covered. A tie goes to the first."""
        from scipy import sparse

        used = self.weights != 0
        starts = self.rows[used].searchsorted(np.arange(self.explanations + 1))
        covers = sparse.csr_array(
            (used[used], self.columns[used], starts), shape=(self.explanations, len(self.names))
        )
        # Before the cast, so that a repeat counts once. SciPy 1.13.0 does not do this itself.
        covers.sum_duplicates()
        covers = covers.astype(float)
        uncovered = self.importance.copy()
        # Gains only fall, so a stale one is an upper bound, and few need working out again.
        bounds = covers @ uncovered
        picks: list[int] = []
        while len(picks) < count and bounds.max(initial=0) > 0:
            assured = (covers[[bounds.argmax()]] @ uncovered)[0]
            rivals = np.flatnonzero(bounds >= assured)
            bounds[rivals] = covers[rivals] @ uncovered
            best = int(bounds.argmax())
            picks.append(best)
            bounds[best] = -1
            uncovered[self.covered_by(best)] = 0
        # The others add nothing.
        picks += np.flatnonzero(bounds >= 0)[: count - len(picks)].tolist()
        return picks


def check_one_unit(explanations: Sequence[Explanation]) -> None:
    """Refuse weights that cannot be added up."""
    units = sorted(set(values_of(explanations, "unit")))
    if len(units) > 1:
        raise LimetteError(
            f"Weights in {' and in '.join(units)} cannot be added up. Explain every instance "
            "with the same link, and give the explainer a task."
        )


def incomparable(example: Explanation) -> LimetteError:
    """The error for features that other instances have no counterpart of."""
    return LimetteError(
        f"{example._words.incomparable} Browse them with save('model.html'), or sort them by "
        "fidelity."
    )
