"""An explanation of a text or a row, in the form that `lime` programs read."""

import string
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from limette.compat._call import Found
from limette.compat._weights import UnexplainedLabelError, Weights
from limette.compat.exceptions import LimeError
from limette.compat.lime_base import _random_state
from limette.explanation import result as native
from limette.explanation.files import FilePath, replacing
from limette.explanation.instances import Instance, TableInstance
from limette.explanation.withholding import without_instance
from limette.models.labels import plain_label
from limette.neighborhoods.base import Feature

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["DomainMapper", "Explanation", "LimeError", "id_generator"]


def id_generator(size: int = 15, random_state: Any = None) -> str:
    """Random capitals and digits."""
    characters = list(string.ascii_uppercase + string.digits)
    return "".join(_random_state(random_state).choice(characters, size))


class DomainMapper:
    """Turns features' numbers into names. This base class leaves them as they are.

    Examples:
        >>> from limette.compat.explanation import DomainMapper
        >>> DomainMapper().map_exp_ids([(1, 0.5)])
        [(1, 0.5)]
    """

    def __init__(self) -> None:
        """It has no state, but subclasses call this."""

    def map_exp_ids(self, exp: Any, **kwargs: Any) -> Any:
        """(name, weight) pairs for (number, weight) pairs."""
        return exp

    def visualize_instance_html(
        self, exp: Any, label: int, div_name: str, exp_object_name: str, **kwargs: Any
    ) -> str:
        """The script that draws the instance: always empty, as Limette's pages draw it without."""
        return ""

    def _instance(self) -> Instance:
        return TableInstance((), ())

    def _describe(self, id_: int, description: str) -> tuple[int, Feature]:
        """The feature's position in the instance, and its names."""
        return id_, Feature(description, description, description)


class Explanation(Weights):
    """What `explain_instance` returns for a text or a row.

    Attributes:
        local_exp: Label to (feature number, weight) pairs, largest absolute weight first. A
            regression has its weights under 1, and their negatives under 0.
        intercept: Label to the surrogate's intercept.
        score: The surrogate's held-out R², for the top label or else the last of `labels`.
        local_pred: That surrogate at the instance, in an array of one.
        predict_proba: Classification: the model's outputs.
        top_labels: Classification: the labels explained, likeliest first, if asked for so.
        predicted_value: Regression: the model's output. `min_value` and `max_value` give its
            range over the samples.
        class_names: The views' name for each label.
        domain_mapper: Names the features.

    Examples:
        >>> from limette.compat.lime_text import LimeTextExplainer
        >>> def praise(texts):
        ...     return [[0.2, 0.8] if "good" in text else [0.7, 0.3] for text in texts]
        >>> exp = LimeTextExplainer().explain_instance("good tea", praise, labels=[0, 1])
        >>> exp.available_labels(), exp.to_limette(0).prediction
        ([0, 1], 0.2)
    """

    # Of a regression with several outputs, the position of the one explained.
    _output: int | None = None

    def __init__(
        self,
        domain_mapper: Any,
        mode: str = "classification",
        class_names: Any = None,
        random_state: Any = None,
    ) -> None:
        super().__init__()
        self.domain_mapper = domain_mapper
        self.mode = _checked_mode(mode)
        self.class_names = class_names
        self.random_state = random_state
        if mode == "classification":
            self.predict_proba: Any = None
        else:
            self.class_names = ["negative", "positive"]
            self.predicted_value: Any = None
            self.min_value, self.max_value = 0.0, 1.0
            self.dummy_label = 1

    def _record(self, found: Found, ids: Sequence[int], *, ranked: bool) -> None:
        super()._record(found, ids, ranked=ranked)
        if self.mode == "classification":
            self.predict_proba = found.outputs[0].copy()
            if self.class_names is None:
                self.class_names = list(map(str, range(len(self.predict_proba))))
            return
        (output,) = found.results
        self._output = output if found.outputs.shape[1] > 1 else None
        values = found.outputs[:, output]
        self.predicted_value, self.min_value, self.max_value = values[0], values.min(), values.max()
        self._results, pairs = {1: found.results[output]}, self.local_exp[output]
        self.intercept |= dict.fromkeys((0, 1), self.intercept[output])
        self.local_exp |= {0: [(id_, -weight) for id_, weight in pairs], 1: pairs}

    def available_labels(self) -> list[int]:
        """The labels that were explained."""
        if self.mode != "classification":
            raise NotImplementedError("A regression has no labels. Call as_list() without one.")
        return list(self.top_labels or self.local_exp)

    def as_list(self, label: int = 1, **kwargs: Any) -> list[tuple[Any, float]]:
        """(name, weight) pairs. Further options go to `domain_mapper.map_exp_ids`."""
        named = self.domain_mapper.map_exp_ids(self._pairs(self._key(label)), **kwargs)
        return [(name, float(weight)) for name, weight, *_ in named]

    def as_map(self) -> dict[int, list[tuple[int, float]]]:
        """`local_exp` itself."""
        return self.local_exp

    def to_limette(self, label: int | None = None) -> native.Explanation:
        """One label's explanation as a `limette.Explanation`, with intervals and warnings.

        Args:
            label: By default, the first of `available_labels()`.
        """
        return self._converted(self._leading_label() if label is None else label)

    def as_pyplot_figure(
        self, label: int = 1, figsize: tuple[float, float] | None = None, **kwargs: Any
    ) -> "Figure":
        """The weights as bars, on a new pyplot figure of `figsize` inches."""
        import matplotlib

        from limette.render.canvas import new_figure

        result = self._converted(label, **kwargs)
        width, height = matplotlib.rcParams["figure.figsize"] if figsize is None else figsize
        figure = new_figure(width, height, pyplot=True)
        figure.set_layout_engine("tight")
        return result.plot(ax=figure.add_subplot())

    def show_in_notebook(
        self,
        labels: Iterable[int] | None = None,
        predict_proba: bool = True,
        show_predicted_value: bool = True,
        **kwargs: Any,
    ) -> None:
        """Display what `as_html` describes."""
        from IPython.display import HTML, display

        for view in self._views(labels, predict_proba, kwargs):
            display(HTML(view._repr_html_()))

    def save_to_file(
        self,
        file_path: FilePath,
        labels: Iterable[int] | None = None,
        predict_proba: bool = True,
        show_predicted_value: bool = True,
        **kwargs: Any,
    ) -> None:
        """Write what `as_html` returns. If that fails, an older file stays as it was."""
        with replacing(file_path) as file:
            file.write(self.as_html(labels, predict_proba, show_predicted_value, **kwargs).encode())

    def as_html(
        self,
        labels: Iterable[int] | None = None,
        predict_proba: bool = True,
        show_predicted_value: bool = True,
        **kwargs: Any,
    ) -> str:
        """One self-contained page, with Limette's view of each label.

        Args:
            labels: By default, all that were explained.
            predict_proba: Whether to list the other labels' outputs.
            show_predicted_value: Has no effect: the opening sentence gives the prediction.
            **kwargs: `text=False` and `show_table=False` leave the instance out.
        """
        from limette.render.html import several_to_html

        return several_to_html("Explanation", self._views(labels, predict_proba, kwargs))

    def _key(self, label: int) -> int:
        if self._output is not None and label not in (self._output, self.dummy_label):
            raise UnexplainedLabelError(
                f"Output {label!r} was not explained, only {self._output}. "
                f"Give explain_instance labels=({label!r},)."
            )
        return label if self.mode == "classification" else self.dummy_label

    def _leading_label(self) -> int:
        return super()._leading_label() if self._output is None else self._output

    def _converted(self, label: int, **naming: Any) -> native.Explanation:
        label, mapper = self._key(label), self.domain_mapper
        plain = mapper if isinstance(mapper, DomainMapper) else DomainMapper()

        def describe(id_: int) -> tuple[int, Feature]:
            name = mapper.map_exp_ids([(id_, 0.0)], **naming)[0][0]
            return plain._describe(int(id_), str(name))

        result = self._native(label, plain._instance(), describe)
        if self.mode != "classification":
            name = "output" if self._output is None else result.target
            value = result.prediction if self.predicted_value is None else self.predicted_value
            outputs: dict[native.Label, float] = {name: float(value)}
            result = replace(result, unit="value", target=name)
        else:
            numbered: dict[Any, float] = result.outputs
            if self.predict_proba is not None:
                numbered = dict(enumerate(np.ravel(self.predict_proba).tolist()))
            names = _names(self.class_names, max(label, *numbered) + 1)
            outputs = {names[number]: output for number, output in numbered.items()}
            result = replace(result, target=names[label])
        return replace(result, outputs=outputs, prediction=outputs[result.target])

    def _views(
        self, labels: Iterable[int] | None, all_outputs: bool, options: dict[str, Any]
    ) -> list[native.Explanation]:
        if labels is None or self.mode != "classification":
            labels = self.available_labels() if self.mode == "classification" else [1]
        views = []
        for view in map(self._converted, labels):
            if not all_outputs:
                view = replace(view, outputs={view.target: view.prediction})
            option = {"text": "text", "table": "show_table"}.get(view.instance.kind, "")
            views.append(view if options.get(option, True) else without_instance(view))
        return views


def _checked_mode(mode: str) -> str:
    if mode not in ("classification", "regression"):
        raise LimeError(f"mode must be 'classification' or 'regression', not {mode!r}.")
    return mode


def _names(class_names: Any, count: int) -> list[native.Label]:
    """A name for each output, all different. `lime` programs often give too few, or repeat one."""
    if isinstance(class_names, dict):
        class_names = [class_names.get(number, number) for number in range(count)]
    given = [] if class_names is None else [plain_label(name) for name in class_names][:count]
    names: dict[native.Label, None] = {}
    for number, name in enumerate([*given, *range(len(given), count)]):
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)
