"""`for_target` and `refit`, and what they can do where not all the evidence is kept."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from limette.arrays import Floats, Ints
from limette.engine.faults import Changes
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

    def refit(self, label: Label, changes: Changes) -> Explanation:
        """There is nothing to fit."""
        raise LimetteError(
            "This explanation was pickled, which leaves out what a refit needs, as that "
            "holds values of the explainer's data. Refit before pickling, or call explain with "
            "these options."
        )


class Refittable(Protocol):
    """Evidence from which other targets can be explained, and with other options."""

    def for_target(self, label: Label) -> Explanation:
        """Without its samples, which the caller gives it."""

    def refit(self, label: Label, changes: Changes) -> Explanation:
        """Likewise, with other options, which it checks."""

    def without_data(self, result: Explanation) -> Refits | None:
        """What to pickle in its place, if it holds values of the explainer's `data`."""


@dataclass(frozen=True, slots=True, eq=False)
class Refit:
    """One result's `for_target` and `refit`, in a form that can be pickled."""

    evidence: Refittable
    result: Explanation

    def __call__(self, label: Label) -> Explanation:
        return self.evidence.for_target(label)

    def refit(self, label: Label, changes: Changes) -> Explanation:
        """See `Refittable`."""
        return self.evidence.refit(label, changes)

    def __deepcopy__(self, memo: object) -> "Refit":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        if (refits := self.evidence.without_data(self.result)) is None:
            return Refit, (self.evidence, self.result)
        return Refits, (refits.labels, refits.results)


def not_kept(label: Label, kept: int, count: int) -> LimetteError:
    """The error for a label whose outputs were let go."""
    return LimetteError(
        f"Only {kept:,} of the model's {count:,} outputs were kept, the largest at the instance, "
        f"and {label!r} is not among them. Call explain(instance, target={label!r}) instead."
    )
