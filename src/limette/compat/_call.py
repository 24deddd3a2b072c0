"""What the three explainers share: the options of one call, and what comes of it."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, Protocol

import numpy as np

from limette.arrays import Floats
from limette.compat._model import NumberedModel
from limette.compat.lime_base import LimeBase, _selection
from limette.engine.options import MAX_SAMPLES, MIN_SAMPLES
from limette.errors import LimetteError, check_count, check_positive
from limette.explanation.instances import Cell
from limette.explanation.result import Explanation
from limette.sampling.kernels import Kernel

# Made at run time, so that it is not the same object as a caller's own (1,).
DEFAULT_LABELS = tuple(range(1, 2))


def exponential_kernel(distances: Any, kernel_width: float) -> Floats:
    """The default kernel."""
    return np.asarray(np.exp(-np.square(np.divide(distances, kernel_width)) / 2))


def new_base(kernel: Any, kernel_width: Any, verbose: bool, random_state: Any) -> LimeBase:
    """An explainer's `base`."""
    width = check_positive("kernel_width", kernel_width)
    function = partial(exponential_kernel if kernel is None else kernel, kernel_width=width)
    return LimeBase(function, verbose, random_state)


def is_stock(owner: object, kind: type, *methods: str) -> bool:
    """Whether neither a subclass nor an assignment has replaced these methods of `kind`."""
    return all(
        getattr(getattr(owner, name, None), "__func__", None) is getattr(kind, name)
        for name in methods
    )


@dataclass(frozen=True, slots=True)
class Found:
    """Each label's explanation, the leading label last, and what the model gave on the way."""

    results: dict[int, Explanation]
    outputs: Floats


class _Owner(Protocol):
    base: LimeBase
    feature_selection: str
    random_state: np.random.RandomState


class Call:
    """The checked options of one `explain_instance`."""

    def __init__(
        self,
        explainer: _Owner,
        function: Callable[[Any], Any],
        labels: Iterable[int] | None,
        top_labels: int | None,
        num_features: int,
        num_samples: int,
        distance_metric: Any,
        model_regressor: Any,
        *,
        classifies: bool = True,
    ) -> None:
        self.base, self.method = explainer.base, explainer.feature_selection
        self.selection = _selection(self.method, num_features)
        self.num_features = num_features
        self.num_samples = check_count("num_samples", num_samples, 2)
        if self.num_samples > MAX_SAMPLES:
            raise LimetteError(f"num_samples may be at most {MAX_SAMPLES:,}, not {num_samples:,}.")
        self.metric, self.regressor = distance_metric, model_regressor
        self.top = check_count("top_labels", top_labels) if top_labels and classifies else None
        self.labels = [] if self.top else _listed(labels) if classifies else [0]
        # A regression's are read only if it has several outputs: otherwise `lime` ignores them.
        self._outputs = None if classifies or labels is DEFAULT_LABELS else labels
        self.model = NumberedModel(function, classifies=classifies, second_wanted=1 in self.labels)
        self.seed = int(explainer.random_state.randint(2**31 - 1))
        self.settings: dict[str, Cell] = {}

    @property
    def has_stock_base(self) -> bool:
        """Whether `base` would select and fit as the engine does."""
        methods = "explain_instance_with_data", "feature_selection", "forward_selection"
        return is_stock(self.base, LimeBase, *methods)

    def native_kernel(self, default_metric: str) -> Kernel | None:
        """The kernel, if the engine's designs can express this call. Otherwise None."""
        kernel = self.base.kernel_fn
        plain = self.metric == default_metric and self.regressor is None and self.has_stock_base
        if isinstance(kernel, partial) and kernel.func is exponential_kernel and plain:
            return (
                Kernel(kernel.keywords["kernel_width"]) if self.num_samples >= MIN_SAMPLES else None
            )
        return None

    def columns(self, prediction: Floats) -> list[int]:
        """The labels to explain."""
        if self.top:
            return list(np.argsort(prediction)[-self.top :].tolist())
        if self._outputs is not None and len(prediction) > 1:
            self.labels, self._outputs = _listed(self._outputs), None
            # Programs take label 0 of a regression for the negative of label 1.
            if len(set(self.labels)) > 1:
                warnings.warn(
                    f"An explanation of a regression holds one output, so only {self.labels[0]} "
                    "is explained. Call explain_instance once for each of the labels.",
                    stacklevel=2,
                )
                self.labels = self.labels[:1]
        for label in self.labels:
            if not -len(prediction) <= label < len(prediction):
                raise LimetteError(
                    f"labels holds {label}, but the model has {len(prediction)} outputs. "
                    "Give their positions, from 0."
                )
        return self.labels


def _listed(labels: Any) -> list[int]:
    listed = list(labels) if isinstance(labels, Iterable) else []
    if not listed or not all(isinstance(label, Integral | np.bool_) for label in listed):
        raise LimetteError(
            f"labels must list positions among the model's outputs, such as (1,), not {labels!r}. "
            "Or give top_labels."
        )
    return list(map(int, listed))
