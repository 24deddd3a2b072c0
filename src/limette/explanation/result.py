"""One explained prediction, as frozen data."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from limette.errors import LimetteError, check_count
from limette.explanation.files import FilePath
from limette.explanation.frames import of_one_type, pandas_frame
from limette.explanation.instances import Cell, Instance, Part
from limette.explanation.rule import Rule
from limette.explanation.vocabulary import Vocabulary
from limette.explanation.what_ifs import WhatIfs
from limette.older_pickles import reads_older_pickles

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Label: TypeAlias = str | int | float | bool
Unit: TypeAlias = Literal["probability", "log-odds", "score", "value"]
Span: TypeAlias = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Attribution:
    """What one feature, or one pair of features, adds to the prediction.

    Attributes:
        features: The feature's position, as a tuple. A pair has two.
        name: The column's name, the token, the source's text, or the segment's label in `segments`.
            A pair's name is its members' names, joined by " & ".
        description: The feature for people, such as `Age = 29`.
        concept: What stands for the same thing in other instances' explanations: a word, or a
            column with its category or bin. SP-LIME counts by it. None for a segment.
        weight: The surrogate's coefficient. A pair's applies when both members are off.
        stderr: The weight's standard error; 0 where it is exact, or every mask was tried on a
            steady model.
        low: Lower end of the 95% interval for the weight that endless sampling would give.
        high: Its upper end.
        value: Tables: the row's value. Prompts: the position of the source's document. Series: that
            of the channel, if the feature has only one. Named inputs: the text's or image's name.
        spans: Texts and prompts: the (start, end) character offsets of each occurrence. Series:
            the window's steps, end excluded.

    Examples:
        >>> import limette
        >>> explainer = limette.TextExplainer(lambda texts: [t.count("no") for t in texts])
        >>> item = explainer.explain("no tea, no toast").attributions[0]
        >>> item.name, round(item.weight), item.spans
        ('no', 2, ((0, 2), (8, 10)))
    """

    features: tuple[int, ...]
    name: str | int
    description: str
    concept: str | None
    weight: float
    stderr: float
    low: float
    high: float
    value: Cell = None
    spans: tuple[Span, ...] = ()


@dataclass(frozen=True, slots=True)
class AnswerSentence:
    """One sentence of a language model's answer, with its own sources.

    Attributes:
        span: Its (start, end) character offsets in `instance.answer`.
        attributions: As `for_target` would give them for it.
        from_memory: As in `Explanation`.

    Examples:
        >>> import limette
        >>> def recite(prompts):
        ...     return [" ".join(s for s in ("Tea.", "Jam.") if s in p) for p in prompts]
        >>> exp = limette.PromptExplainer(recite).explain("Jam. Salt. Tea.")
        >>> [sentence.attributions[0].name for sentence in exp.sentences]
        ['Tea.', 'Jam.']
    """

    span: Span
    attributions: tuple[Attribution, ...]
    from_memory: bool


@dataclass(frozen=True, slots=True, eq=False)
class Samples:
    """The evidence behind a fit, one row a sample. Deliberate repeats of a row come last.

    Each row is one model call, but for a table with few possible rows: a steady model is not sent
    those that are drawn again, so there `model_calls` is less than the number of rows here.

    Attributes:
        masks: (n, d), true where a feature is on. Under `"slopes"` they are floats, and a
            number's entry is its shift in standard deviations.
        outputs: (n, k), the model's outputs, in the order of `Explanation.outputs`.
        weights: (n,), each sample's share of the kernel-weighted neighborhood. They sum to 1.

    Examples:
        >>> import limette
        >>> explainer = limette.TextExplainer(lambda texts: [len(text) for text in texts])
        >>> samples = explainer.explain("good chips").samples
        >>> samples.masks[:2].tolist(), samples.outputs[:2].tolist()
        ([[True, True], [False, True]], [[10.0], [6.0]])
    """

    masks: NDArray[Any]
    outputs: NDArray[np.float64]
    weights: NDArray[np.float64]


class LazySamples(Samples):
    """Samples that are drawn when they are first read."""

    __slots__ = ("_draw",)
    _draw: Callable[[], Samples]

    def __init__(self, draw: Callable[[], Samples]) -> None:
        object.__setattr__(self, "_draw", draw)

    def __getattr__(self, name: str) -> Any:
        """Python asks only for a field that is not yet set."""
        if name not in Samples.__slots__:
            raise AttributeError(name)
        drawn = self._draw()
        for own in Samples.__slots__:
            object.__setattr__(self, own, getattr(drawn, own))
        return getattr(drawn, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Samples, (self.masks, self.outputs, self.weights)


@reads_older_pickles
@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Explanation:
    """Why a model gave one output for one instance.

    Attributes:
        target: The label explained.
        prediction: The model's output for it: for a random model, the mean of several calls.
        outputs: Label to output, for all labels.
        attributions: The features shown, largest absolute weight first.
        unit: Of the weights. Under `"log-odds"`, `intercept` and `rest` are log-odds too, while
            `prediction` and `local_prediction` stay probabilities.
        intercept: The surrogate with every feature off, before any pair's weight.
        rest: The sum of the surrogate's weights that are not shown.
        local_prediction: The surrogate at the instance: `intercept`, `rest` and the single
            features' weights together. Pairs, and numbers under `"slopes"`, add nothing there.
        fidelity: The surrogate's weighted R² on samples that it was not fitted to. None for a
            constant output.
        model_calls: How many inputs the model was sent for this instance.
        converged: Whether every interval shown is within `tolerance`, and can be believed.
        warnings: Plain sentences on what to be careful of, and what to try.
        instance: The text, row or picture, as the views need it.
        feature_count: How many features the instance has, shown or not.
        options: The explainer's and the call's options, the seed included, as plain data.
        samples: The evidence. None after `load` or `explain_many`, and where a model's outputs
            were too many to keep.
        predicted_labels: The model's own decision, by its `predict` or by `threshold=`: one label,
            or any number for a multi-label model. None where it has only its outputs.
        fidelity_stderr: The standard error of `fidelity`.
        effective_samples: How many equally weighted samples the fit rests on. An effect in under
            3 of that many variants may have been missed. None where every variant was tried,
            or the weights are exact.
        exact: Whether the weights were worked out from the model's trees or coefficients, with no
            sampling. `samples` are then drawn when they are first read.
        sentences: Prompts: where the target is an answer of several sentences, those.
        from_memory: Prompts: whether the model gives the target without any source too.
        what_ifs: Those that `including` has added.
        rule: Likewise.
        id: What `explain_many` knew its instance by, if by more than its position.

    Examples:
        >>> import limette
        >>> def praise(texts):
        ...     return [0.5 + 0.25 * ("good" in text) for text in texts]
        >>> exp = limette.TextExplainer(praise).explain("good chips")
        >>> exp.prediction, round(exp.intercept, 2), exp.converged
        (0.75, 0.5, True)
        >>> exp.save("why.html")
    """

    target: Label
    prediction: float
    outputs: dict[Label, float]
    attributions: tuple[Attribution, ...]
    unit: Unit
    intercept: float
    rest: float
    local_prediction: float
    fidelity: float | None
    model_calls: int
    converged: bool
    warnings: tuple[str, ...]
    instance: Instance
    feature_count: int
    options: dict[str, Cell]
    samples: Samples | None = field(default=None, compare=False)
    _refit: "Callable[[Label], Explanation] | None" = field(default=None, compare=False)
    predicted_labels: tuple[Label, ...] | None = None
    fidelity_stderr: float | None = None
    effective_samples: int | None = None
    # None where the instance's kind and the options imply it.
    _vocabulary: Vocabulary | None = None
    exact: bool = field(default=False, compare=False)
    sentences: tuple[AnswerSentence, ...] = ()
    from_memory: bool = False
    what_ifs: WhatIfs | None = None
    rule: Rule | None = None
    # Of every feature by position, shown or not, for a model's summary. Empty for an image, and in
    # what earlier releases saved.
    _feature_names: tuple[str, ...] = field(default=(), compare=False)
    _feature_weights: tuple[float, ...] = field(default=(), compare=False)
    # The columns whose value is a number, and yet a category.
    _coded: tuple[str, ...] = field(default=(), compare=False)
    id: Hashable = field(default=None, compare=False)

    @property
    def segments(self) -> NDArray[np.integer[Any]] | None:
        """Images: the (H, W) label array, or a volume's (D, H, W). Otherwise None."""
        varied = (part for part in self.instance.parts if self._is_varied(part))
        found = (getattr(part.content, "segments", None) for part in varied)
        return next((labels for labels in found if labels is not None), None)

    def _is_varied(self, part: Part) -> bool:
        return (
            part.start < self.feature_count and self.instance.part_of(part.start).name == part.name
        )

    @property
    def _words(self) -> Vocabulary:
        return self._vocabulary or self.instance.default_vocabulary(self.options)

    def for_target(self, label: Label) -> "Explanation":
        """Another label's explanation from the same samples, with no model call.

        For a prompt, the label is any phrase of the answer.
        """
        if self._refit is None:
            raise _no_samples(f"explain(instance, target={label!r})")
        return self._carried_to(self._refit(label))

    def refit(
        self,
        *,
        link: Literal["identity", "logit", "auto"] | EllipsisType = ...,
        interactions: int | EllipsisType = ...,
        num_features: int | EllipsisType | None = ...,
        selection: Literal["highest_weights", "forward", "lasso_path"] | EllipsisType | None = ...,
    ) -> "Explanation":
        """The same target and samples fitted with other options, with no model call.

        The options are as in `explain`, and one that is left out stays as it is. Samples that
        settled one fit may not settle another, so look at `converged` again.

        Examples:
            >>> import limette
            >>> def mood(texts):
            ...     return [0.1 if ("not" in t) != ("bad" in t) else 0.9 for t in texts]
            >>> exp = limette.TextExplainer(mood).explain("the food was not bad")
            >>> exp.fidelity < 0.5, round(exp.refit(interactions=1).fidelity, 6)
            (True, 1.0)
        """
        if self._refit is None:
            raise _no_samples("explain with these options")
        given = {
            "link": link,
            "interactions": interactions,
            "num_features": num_features,
            "selection": selection,
        }
        changes = {name: value for name, value in given.items() if value is not ...}
        # The first release pickled a method of the evidence, and not the evidence itself.
        evidence: Any = getattr(self._refit, "__self__", self._refit)
        return self._carried_to(evidence.refit(self.target, changes))

    def _carried_to(self, refitted: "Explanation") -> "Explanation":
        return replace(refitted, samples=self.samples, what_ifs=self.what_ifs, rule=self.rule)

    def including(self, *answers: WhatIfs | Rule) -> "Explanation":
        """A copy whose page, text and JSON form also hold these results of `what_if` and `rule`.

        Raises:
            LimetteError: For a result about another instance, or from another model.

        Examples:
            >>> import limette
            >>> def mood(texts):
            ...     return [0.9 if "soggy" in text else 0.1 for text in texts]
            >>> explainer = limette.TextExplainer(mood, class_names=["fine", "bad"])
            >>> text = "soggy chips"
            >>> exp = explainer.explain(text)
            >>> exp.including(explainer.what_if(text), explainer.rule(text)).save("why.html")
        """
        from limette.explanation.including import checked_fields

        return replace(self, **checked_fields(self, answers))

    def reasons(self, n: int = 3) -> list[str]:
        """The features that speak most for the outcome, each as a plain sentence.

        The outcome is what the opening sentence states. Where the model predicts the target, or
        its outputs do not say what it predicts, the reasons speak for the target. Where it does
        not predict the target, the outcome is just that, and the reasons speak against the
        target: with two classes, that is for the predicted one. A regression has no side to
        take, so its largest weights are given, each as raising or lowering the prediction.

        Args:
            n: The most to give. There are fewer where fewer of `attributions` are single features
                on that side, with an interval clear of zero and at least 0.5% of the largest
                weight. For a prompt, they are the sources that clearly matter.

        Raises:
            LimetteError: Under `neighborhood="slopes"`, whose weights are no reasons.

        Examples:
            >>> import limette
            >>> def mood(texts):
            ...     return [0.7 + 0.2 * ("soggy" in t) - 0.3 * ("tasty" in t) for t in texts]
            >>> explainer = limette.TextExplainer(mood, class_names=["fine", "bad"])
            >>> explainer.explain("tasty but soggy").reasons()
            ['“soggy” speaks for “bad”.']
        """
        from limette.render.layouts import layout_of

        count = check_count("n", n, 0)
        return layout_of(self).reasons()[:count]

    def as_list(self) -> list[tuple[str, float]]:
        """(description, weight) pairs, largest absolute weight first."""
        return [(item.description, item.weight) for item in self.attributions]

    def to_dict(self, *, include_instance: bool = True) -> dict[str, Any]:
        """The JSON form as plain data: all that the views need, without `samples`.

        Args:
            include_instance: As in `save`.
        """
        from limette.explanation.json_writing import to_dict

        return to_dict(self._shared(include_instance))

    def to_frame(self) -> Any:
        """A pandas frame with a row for each attribution.

        Its columns are `name`, `description`, `weight`, `stderr`, `low`, `high` and `value`. Where
        some values are texts, all are.
        """
        names = ("name", "description", "weight", "stderr", "low", "high", "value")
        columns = {name: [getattr(item, name) for item in self.attributions] for name in names}
        return pandas_frame({**columns, "value": of_one_type(columns["value"])})

    def to_html(self, *, include_instance: bool = True) -> str:
        """The report as one self-contained page. It needs no network, and is whole without scripts.

        Args:
            include_instance: As in `save`.
        """
        from limette.render.html import to_html

        return to_html(self._shared(include_instance))

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        """Draw the explanation with Matplotlib, and return the figure.

        Args:
            ax: Axes of your own to draw on. They get the bars alone, or for an image the shaded
                picture alone. Without them, a new figure also holds the opening sentence, the
                sum, the fidelity and any warnings.
        """
        from limette.render.figure import plot

        return plot(self, ax)

    def save(self, path: FilePath, *, include_instance: bool = True) -> None:
        """Write a file. If that fails, an older file of the same name stays as it was.

        Args:
            path: Its ending picks the format: `.html` for a page, `.png`, `.svg` or `.pdf` for a
                figure, `.json` for data that `limette.load` reads back.
            include_instance: `False` leaves out the text, row, picture, series or prompt. The
                features shown keep their descriptions, such as `age = 29`, since they are the
                explanation. So does a language model's answer.
        """
        from limette.render.saving import save

        save(self._shared(include_instance), path)

    def _shared(self, include_instance: bool) -> "Explanation":
        from limette.explanation.withholding import check_include_instance, without_instance

        return self if check_include_instance(include_instance) else without_instance(self)

    def _repr_html_(self) -> str:
        from limette.render.html import to_embedded_html

        return to_embedded_html(self)

    def __str__(self) -> str:
        from limette.render.terminal import to_text

        return to_text(self)

    def __repr__(self) -> str:
        from limette.render.formats import short

        leading = ", ".join(
            f"{short(repr(a.description), 42)}: {a.weight:+.3g}" for a in self.attributions[:3]
        )
        return (
            f"<Explanation of {self.target!r} = {self.prediction:.4g}, weights in {self.unit}: "
            f"{{{leading}{', ...' if len(self.attributions) > 3 else ''}}}>"
        )


def _no_samples(call: str) -> LimetteError:
    return LimetteError(
        "This explanation was loaded or came from explain_many, so it has no samples to refit. "
        f"Call {call} instead."
    )
