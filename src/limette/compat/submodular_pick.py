"""SP-LIME, as `lime` programs call it."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from limette.compat.explanation import Explanation
from limette.compat.lime_base import _random_state
from limette.errors import check_choice, check_count
from limette.explanation import result as native
from limette.explanation.concepts import Concepts
from limette.neighborhoods.tabular.rows import many_rows
from limette.neighborhoods.tabular.storage.frames import is_table

__all__ = ["SubmodularPick"]


class SubmodularPick:
    """Explains many instances, and picks the few that cover the most important features.

    Args:
        explainer: A text or tabular explainer.
        data: The instances: an array, a frame, a Series or a list.
        predict_fn: As for `explain_instance`.
        method: `"sample"` explains `sample_size` instances drawn at random, `"full"` all.
        num_exps_desired: How many to pick.
        num_features: Of each explanation.
        **kwargs: Further options of `explain_instance`. `top_labels` is 1 unless given.

    Attributes:
        explanations: All that were made.
        sample_indices: Their instances' positions in `data`.
        sp_explanations: Those picked, the most useful first.
        V: Their instances' positions in `data`. `indices` is the same list.

    Examples:
        >>> from limette.compat.lime_text import LimeTextExplainer
        >>> from limette.compat.submodular_pick import SubmodularPick
        >>> def praise(texts):
        ...     return [[0.2, 0.8] if "good" in text else [0.7, 0.3] for text in texts]
        >>> texts = ["cold tea", "good tea"]
        >>> SubmodularPick(LimeTextExplainer(), texts, praise, "full", num_exps_desired=1).V
        [1]
    """

    def __init__(
        self,
        explainer: Any,
        data: Any,
        predict_fn: Callable[[Any], Any],
        method: str = "sample",
        sample_size: int = 1000,
        num_exps_desired: int = 5,
        num_features: int = 10,
        **kwargs: Any,
    ) -> None:
        check_choice("method", method, ("sample", "full"))
        wanted = check_count("num_exps_desired", num_exps_desired, 0)
        count = data.shape[0] if hasattr(data, "shape") else len(data)
        positions = np.arange(count)
        if method == "sample":
            size = _at_most("sample_size", check_count("sample_size", sample_size), count)
            state = _random_state(getattr(explainer, "random_state", None))
            positions = state.permutation(count)[:size]
        wanted = _at_most("num_exps_desired", wanted, len(positions))

        options = {"top_labels": 1, "num_features": num_features, **kwargs}
        self.sample_indices: list[int] = positions.tolist()
        self.explanations: list[Explanation] = [
            explainer.explain_instance(_instance(data, position), predict_fn, **options)
            for position in self.sample_indices
        ]
        picks = Concepts.of(list(map(_all_labels, self.explanations))).pick(wanted)
        self.sp_explanations = [self.explanations[pick] for pick in picks]
        self.V = self.indices = [self.sample_indices[pick] for pick in picks]


def _at_most(option: str, asked: int, available: int) -> int:
    if asked > available:
        warnings.warn(f"{option} is cut to {available}, as there are no more.", stacklevel=3)
    return min(asked, available)


def _instance(data: Any, position: int) -> Any:
    if is_table(data) and not isinstance(data, np.ndarray):
        return many_rows(data)[position : position + 1].source
    return getattr(data, "iloc", data)[position]


def _all_labels(explanation: Explanation) -> native.Explanation:
    """One result that has every label's weights, in no unit in particular."""
    labels = explanation.available_labels() if explanation.mode == "classification" else [1]
    results = list(map(explanation.to_limette, labels))
    attributions = tuple(item for result in results for item in result.attributions)
    return replace(results[0], attributions=attributions, unit="value")
