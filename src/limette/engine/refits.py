"""What `for_target` can still explain where not all the evidence is kept."""

from dataclasses import dataclass, replace

import numpy as np

from limette.arrays import Floats, Ints
from limette.engine.targets import find_column
from limette.errors import LimetteError
from limette.explanation.result import Explanation, Label

KEPT_OUTPUTS = 256


def leading_columns(prediction: Floats, wanted: tuple[int, ...]) -> Ints:
    """The wanted columns and those of the largest outputs, in their own order."""
    others = np.argsort(-prediction, kind="stable")
    others = others[~np.isin(others, wanted)]
    return np.union1d(others[: max(KEPT_OUTPUTS - len(wanted), 0)], wanted)


@dataclass(frozen=True, slots=True, eq=False)
class Refits:
    """Explanations of some labels, made beforehand so that the evidence need not be kept.

    Attributes:
        labels: All the model's.
        results: By label.
    """

    labels: tuple[Label, ...]
    results: dict[Label, Explanation]

    def __call__(self, label: Label) -> Explanation:
        if not (isinstance(label, str) and label in self.results):
            label = self.labels[find_column(label, self.labels)]
        if (result := self.results.get(label)) is None:
            raise not_kept(label, len(self.results), len(self.labels))
        return replace(result, _refit=self)


def not_kept(label: Label, kept: int, count: int) -> LimetteError:
    """The error for a label whose outputs were let go."""
    return LimetteError(
        f"Only {kept:,} of the model's {count:,} outputs were kept, the largest at the instance, "
        f"and {label!r} is not among them. Call explain(instance, target={label!r}) instead."
    )
