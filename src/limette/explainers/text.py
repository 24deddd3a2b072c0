"""The explainer for texts."""

import reprlib
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Literal, final

from limette.errors import LimetteError
from limette.explainers.base import Explainer
from limette.explanation.instances import Cell, TextInstance
from limette.explanation.result import Span
from limette.explanation.rule import Reading
from limette.models.adapt import adapt, threshold_setting
from limette.models.labels import read_class_names
from limette.models.pairs import cross_encoder_predictor
from limette.models.pipelines import wants_logits
from limette.models.predictor import Activation, TaskType
from limette.models.text_pipeline import TextPipeline, is_text_pipeline
from limette.models.zero_shot import ZeroShotPipeline, is_zero_shot
from limette.neighborhoods.composite import Member
from limette.neighborhoods.named import NamedInputs, check_names, fixed_names, fixed_setting
from limette.neighborhoods.space import Space
from limette.neighborhoods.text.neighborhood import TextNeighborhood
from limette.neighborhoods.text.tokens import Tokenizer, TokenUnit, checked_text, token_finder
from limette.optional import is_instance


@final
class TextExplainer(Explainer):
    """Explains a prediction on a text by removing some of its words.

    An instance is a text, or a dict of named texts. A function then gets a list of such dicts, and
    a Transformers pipeline or a cross-encoder gets two texts as a true pair, in the dict's order.

    Args:
        model: A function of a list of texts, a scikit-learn pipeline, a Transformers pipeline,
            a `CrossEncoder`, a PyTorch module, a Keras model or an ONNX Runtime session.
        unit: What a feature is: `"word"`, `"sentence"` or `"character"`. Words are found in any
            script, and emoji count as words.
        tokenizer: In place of `unit`: a regular expression that matches tokens, or a function
            from a text to its tokens or to their (start, end) offsets.
        positional: Whether each occurrence of a token is a feature of its own. Otherwise all
            its occurrences are removed together.
        mask: What takes a removed token's place, such as `"[MASK]"`. By default, nothing.
        preprocess: A function from a list of texts to the model's input, such as padded ids.
        class_names: A name for each of the model's outputs. By default, the model's own. A
            zero-shot pipeline takes them as its labels.
        task: Whether outputs are probabilities or plain numbers. By default the model says, or
            else rows that lie in [0, 1] and sum to 1 are probabilities.
        activation: `"softmax"` or `"sigmoid"`, to turn raw scores into probabilities.
        kernel_width: How fast a sample's weight falls with its distance from the text, which is
            100 times the cosine distance. By default 25.
        batch_size: The most texts to send the model at once. By default, memory decides.
        threshold: The probability of the second of two classes from which it is predicted. By
            default the model's own `predict` decides, or else the largest output.
        kernel: `"shapley"` makes the weights Shapley values, which add up to the prediction from
            the output with every token removed.
        fixed: Those of a dict's texts that are never changed.

    Examples:
        >>> import limette
        >>> def praise(texts):
        ...     return [0.5 + 0.25 * ("good" in text) for text in texts]
        >>> strongest = limette.TextExplainer(praise).explain("good chips").attributions[0]
        >>> strongest.name, round(strongest.weight, 2)
        ('good', 0.25)
    """

    def __init__(
        self,
        model: Any,
        *,
        unit: TokenUnit = "word",
        tokenizer: Tokenizer | None = None,
        positional: bool = False,
        mask: str = "",
        preprocess: Callable[[list[str]], Any] | None = None,
        class_names: Iterable[Any] | None = None,
        task: TaskType | None = None,
        activation: Activation | None = None,
        kernel_width: float | None = None,
        batch_size: int | None = None,
        threshold: float | None = None,
        kernel: Literal["shapley"] | None = None,
        fixed: Iterable[str] | None = None,
    ) -> None:
        self._pipeline: TextPipeline | ZeroShotPipeline | None = None
        self._preprocess, self._fixed = preprocess or list, fixed_names(fixed)
        if is_text_pipeline(model):
            self._pipeline = TextPipeline(model, raw=wants_logits(task, activation))
        elif is_zero_shot(model):
            class_names = None if class_names is None else read_class_names(class_names)
            self._pipeline = ZeroShotPipeline(model, class_names)
        elif is_instance(model, "sentence_transformers", "CrossEncoder"):
            model = cross_encoder_predictor(model)
        if self._pipeline is not None:
            model = self._pipeline.predictor
        adapted = adapt(
            model,
            class_names=class_names,
            task=task,
            activation=activation,
            threshold=threshold,
            preprocess=preprocess,
        )
        super().__init__(adapted, kernel_width, batch_size, kernel)
        if not isinstance(mask, str):
            raise LimetteError(f"mask must be a string, or '' to delete tokens, not {mask!r}.")
        if positional not in (True, False):
            raise LimetteError(f"positional must be True or False, not {positional!r}.")
        self._find_tokens = token_finder(unit, tokenizer)
        self._unit, self._tokenizer = unit, _tokenizer_name(tokenizer)
        self._token = "token" if self._tokenizer else unit
        self._positional, self._mask = bool(positional), mask
        self._threshold = threshold_setting(threshold)

    def _settings(self) -> dict[str, Cell]:
        return {
            "unit": self._unit,
            "tokenizer": self._tokenizer,
            "positional": self._positional,
            "mask": self._mask,
            **self._threshold,
            **fixed_setting(self._fixed),
        }

    def _neighborhood(self, instance: Any) -> TextNeighborhood | NamedInputs:
        if isinstance(instance, list | tuple):
            raise LimetteError(
                "explain takes one text, as a str. For several, use explain_many. For a pair that "
                "the model reads together, pass a dict of named texts."
            )
        check_names(instance, self._fixed)
        if isinstance(instance, Mapping):
            return self._named(instance)
        text = checked_text(instance, "The text")
        if (found := self._of_text(text, self._window(text, self._prepared))) is None:
            marks = text.strip() and self._unit != "character" and self._tokenizer is None
            raise LimetteError(
                f"There is nothing to explain: {reprlib.repr(text)} has no "
                f"{self._token}s."
                + (" With unit='character', punctuation counts too." if marks else "")
            )
        self._verify(found)
        return found

    def _space(self, instance: Any) -> Space:
        if self._tokenizer is None:
            return Space(self._neighborhood(instance), Reading(unit=self._unit))
        return Space(self._neighborhood(instance), Reading(unit=None), self._find_tokens)

    def _named(self, inputs: Mapping[str, Any]) -> NamedInputs:
        texts = {
            name: checked_text(value, f"The text {name!r}")
            for name, value in inputs.items()
            if isinstance(value, str | bytes)
        }
        read, windows = {**inputs, **texts}, {name: (0, len(own)) for name, own in texts.items()}

        def prepared(name: str, part: str) -> Any:
            return self._prepared(read | {name: part})

        # Twice, as a tokenizer's cut of one text depends on the other's length.
        for name in [*texts, *texts]:
            start, end = self._window(read[name], partial(prepared, name))
            windows[name] = windows[name][0] + start, windows[name][0] + end
            read[name] = read[name][start:end]
        members = {
            name: Member(name, TextInstance(own)) for name, own in texts.items() if own.strip()
        }
        for name, text in texts.items():
            if name not in self._fixed and (found := self._of_text(text, windows[name])):
                members[name] = Member.of(name, found)
        named = NamedInputs(read, members, self._kernel)
        self._verify(named)
        return named

    def _window(self, text: str, prepare: Callable[[str], Any]) -> Span:
        """The part that the model reads. `prepare` puts any part into the model's input."""
        return (0, len(text)) if self._pipeline is None else self._pipeline.window(text, prepare)

    def _of_text(self, text: str, window: Span) -> TextNeighborhood | None:
        """None if it has no tokens."""
        spans = self._find_tokens(text[slice(*window)]) + window[0]
        if not len(spans):
            return None
        return TextNeighborhood(
            text,
            spans,
            self._kernel,
            token=self._token,
            positional=self._positional,
            mask=self._mask,
            window=window,
        )

    def _prepared(self, instance: Any) -> Any:
        """One input of a pipeline."""
        batch = self._preprocess([instance])
        return batch[0] if isinstance(batch, list) and batch else batch

    def _verify(self, neighborhood: TextNeighborhood | NamedInputs) -> None:
        if self._pipeline is not None:
            self._pipeline.verify(self._prepared(neighborhood.original()[0]))

    def _collect(self, instances: Any) -> list[Any]:
        if isinstance(instances, str):
            raise LimetteError("explain_many takes a list of texts. For one text, use explain.")
        if len(getattr(instances, "shape", (0,))) != 1 or isinstance(instances, Mapping):
            raise LimetteError(
                f"explain_many takes one column of texts, and this {type(instances).__name__} is "
                "not one. Pass the column that holds them, or a list of dicts of named texts."
            )
        if hasattr(instances, "to_pylist"):  # Arrow's own scalars are not strings.
            instances = instances.to_pylist()
        if not isinstance(instances, Iterable):
            raise LimetteError(f"explain_many takes a list of texts, not {instances!r}.")
        return list(instances)

    def _check_all(self, instances: list[Any]) -> None:
        texts = {
            index: checked_text(text, f"Text {index}")
            for index, text in enumerate(instances)
            if not isinstance(text, Mapping)
        }
        if 0 < len(texts) < len(instances):
            raise LimetteError("Some instances are texts and some are dicts. Keep each kind apart.")
        # All at once and before any work, as real data sets tend to hold a few.
        empty = [index for index, text in texts.items() if not len(self._find_tokens(text))]
        if empty:
            raise LimetteError(
                f"There is nothing to explain in {len(empty):,} of the texts, which have no "
                f"{self._token}s. Leave out positions "
                f"{', '.join(map(str, empty[:20]))}{', …' if len(empty) > 20 else '.'}"
            )


def _tokenizer_name(tokenizer: Any) -> str | None:
    """The pattern, or the function's name: its `repr` would differ between processes."""
    if tokenizer is None or isinstance(tokenizer, str):
        return tokenizer
    name = getattr(tokenizer, "__qualname__", type(tokenizer).__qualname__)
    return str(getattr(tokenizer, "pattern", name))
