"""The attributes that `lime`'s two kinds of explanation share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, final

import numpy as np

from limette.compat._call import Found
from limette.compat._fitting import NO_INTERVALS
from limette.errors import LimetteError
from limette.explanation.instances import Instance
from limette.explanation.result import Attribution, Explanation
from limette.neighborhoods.base import Feature


@final
class UnexplainedLabelError(LimetteError, KeyError):
    """`lime` programs catch a KeyError for this."""

    __str__ = LimetteError.__str__


class Weights:
    """Each label's weights. Programs build and edit them by hand, so the views read them anew."""

    def __init__(self) -> None:
        self.local_exp: dict[int, list[tuple[int, float]]] = {}
        self.intercept: dict[int, float] = {}
        self.score: Any = None
        self.local_pred: Any = None
        self.top_labels: list[int] | None = None
        # They hold no samples, as programs keep thousands of explanations.
        self._results: dict[int, Explanation] = {}

    def _record(self, found: Found, ids: Sequence[int], *, ranked: bool) -> None:
        """`ids` has the number by which programs know each feature."""
        self._results = found.results
        for label, result in found.results.items():
            self.local_exp[label] = [(ids[a.features[0]], a.weight) for a in result.attributions]
            self.intercept[label] = result.intercept
            self.score = 1.0 if result.fidelity is None else result.fidelity
            self.local_pred = np.array([result.local_prediction])
        if ranked:
            self.top_labels = list(found.results)[::-1]

    def _pairs(self, label: int) -> list[tuple[int, float]]:
        if label not in self.local_exp:
            raise UnexplainedLabelError(
                f"Label {label!r} was not explained, only {list(self.local_exp)}. Ask for one of "
                "those, or give explain_instance other labels or top_labels."
            )
        return self.local_exp[label]

    def _leading_label(self) -> int:
        return next(iter(self.top_labels or self.local_exp), 1)

    def _native(
        self, label: int, instance: Instance, describe: Callable[[int], tuple[int, Feature]]
    ) -> Explanation:
        """The label's weights as they now stand. `describe` gives an id's position and names."""
        pairs = self._pairs(label)
        result = self._results.get(label) or self._blank(label, instance)
        fitted = {(item.features[0], item.weight): item for item in result.attributions}
        attributions, edited = [], False
        for id_, weight in sorted(pairs, key=lambda pair: -abs(pair[1])):
            (position, feature), weight = describe(id_), float(weight)
            known = fitted.get((position, weight))
            edited |= known is None
            spread = (known.stderr, known.low, known.high) if known else (math.inf, weight, weight)
            names = feature.name, feature.description, feature.concept
            attributions.append(
                Attribution((position,), *names, weight, *spread, feature.value, feature.spans)
            )
        if edited and NO_INTERVALS not in result.warnings:
            result = replace(result, converged=False, warnings=(*result.warnings, NO_INTERVALS))
        if label in self._results:
            dropped = math.fsum([*(w for _, w in fitted), *(-a.weight for a in attributions)])
            result = replace(result, rest=result.rest + dropped)
        count = max([result.feature_count, *(item.features[0] + 1 for item in attributions)])
        return replace(
            result,
            attributions=tuple(attributions),
            instance=instance,
            feature_count=count,
            # The user may have edited the weights, and a summary must go by those.
            _feature_names=(),
            _feature_weights=(),
        )

    def _blank(self, label: int, instance: Instance) -> Explanation:
        """What the attributes say of a label that was filled in by hand."""
        intercept = float(self.intercept.get(label, math.nan))
        return Explanation(
            target=label,
            prediction=math.nan,
            outputs={label: math.nan},
            attributions=(),
            unit="score",
            intercept=intercept,
            rest=0.0,
            local_prediction=intercept + sum(weight for _, weight in self.local_exp[label])
            if self.local_pred is None or len(self.local_exp) > 1
            else float(np.ravel(self.local_pred)[0]),
            fidelity=math.nan if self.score is None else float(self.score),
            model_calls=0,
            converged=False,
            warnings=(),
            instance=instance,
            feature_count=0,
            options={},
        )
