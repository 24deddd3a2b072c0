"""What `for_target` can still explain where not all the evidence is kept."""

from dataclasses import dataclass, replace

import numpy as np

from limette.errors import LimetteError
from limette.explainers.options import find_target
from limette.explanation.result import Explanation, Label
from limette.surrogate.draws import Floats, Ints

KEPT_OUTPUTS = 256


def leading_columns(prediction: Floats, target: int) -> Ints:
    """The target and the largest outputs, in their own order."""
    others = np.argsort(-prediction, kind="stable")
    return np.union1d(others[others != target][: KEPT_OUTPUTS - 1], [target])


@dataclass(frozen=True, slots=True, eq=False)
class Refits:
    """Explanations of some labels, made beforehand so that the evidence need not be kept.

    Attributes:
        labels: All the model's.
        results: By column.
    """

    labels: tuple[Label, ...]
    results: dict[int, Explanation]

    def __call__(self, label: Label) -> Explanation:
        result = self.results.get(find_target(label, self.labels))
        if result is None:
            raise not_kept(label, len(self.results), len(self.labels))
        return replace(result, _refit=self)


def not_kept(label: Label, kept: int, count: int) -> LimetteError:
    """The error for a label whose outputs were let go."""
    return LimetteError(
        f"Only {kept:,} of the model's {count:,} outputs were kept, the largest at the instance, "
        f"and {label!r} is not among them. Call explain(instance, target={label!r}) instead."
    )
