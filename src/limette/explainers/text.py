"""The explainer for texts."""

import reprlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, final

from limette.errors import LimetteError
from limette.explainers.base import Explainer
from limette.explanation.instances import Cell
from limette.models.adapt import adapt, threshold_setting
from limette.models.pipelines import wants_logits
from limette.models.predictor import Activation, TaskType
from limette.models.text_pipeline import TextPipeline, is_text_pipeline
from limette.neighborhoods.text.neighborhood import TextNeighborhood
from limette.neighborhoods.text.tokens import MAX_CHARACTERS, Tokenizer, TokenUnit, token_finder


@final
class TextExplainer(Explainer):
    """Explains a prediction on a text by removing some of its words.

    Args:
        model: A function of a list of texts, a scikit-learn pipeline, a Transformers pipeline,
            a PyTorch module, a Keras model or an ONNX Runtime session.
        unit: What a feature is: `"word"`, `"sentence"` or `"character"`. Words are found in any
            script, and emoji count as words.
        tokenizer: In place of `unit`: a regular expression that matches tokens, or a function
            from a text to its tokens or to their (start, end) offsets.
        positional: Whether each occurrence of a token is a feature of its own. Otherwise all
            its occurrences are removed together.
        mask: What takes a removed token's place, such as `"[MASK]"`. By default, nothing.
        preprocess: A function from a list of texts to the model's input, such as padded ids.
        class_names: A name for each of the model's outputs. By default, the model's own.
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
    ) -> None:
        self._pipeline, self._preprocess = None, preprocess or list
        if is_text_pipeline(model):
            self._pipeline = TextPipeline(model, raw=wants_logits(task, activation))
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
        }

    def _neighborhood(self, instance: Any) -> TextNeighborhood:
        if isinstance(instance, list | tuple):
            raise LimetteError("explain takes one text, as a str. For several, use explain_many.")
        text = _checked_text(instance, "The text")
        start, end = 0, len(text)
        if self._pipeline is not None:
            start, end = self._pipeline.window(text, self._preprocess)
        spans = self._find_tokens(text[start:end]) + start
        if not len(spans):
            marks = text.strip() and self._unit != "character" and self._tokenizer is None
            raise LimetteError(
                f"There is nothing to explain: {reprlib.repr(text)} has no "
                f"{self._token}s."
                + (" With unit='character', punctuation counts too." if marks else "")
            )
        if self._pipeline is not None:
            self._pipeline.verify(self._preprocess([text[start:end]])[0])
        return TextNeighborhood(
            text,
            spans,
            self._kernel,
            token=self._token,
            positional=self._positional,
            mask=self._mask,
            window=(start, end),
        )

    def _collect(self, instances: Any) -> list[Any]:
        if isinstance(instances, str):
            raise LimetteError("explain_many takes a list of texts. For one text, use explain.")
        if len(getattr(instances, "shape", (0,))) != 1 or isinstance(instances, Mapping):
            raise LimetteError(
                f"explain_many takes one column of texts, and this {type(instances).__name__} is "
                "not one. Pass the column that holds them."
            )
        if hasattr(instances, "to_pylist"):  # Arrow's own scalars are not strings.
            instances = instances.to_pylist()
        if not isinstance(instances, Iterable):
            raise LimetteError(f"explain_many takes a list of texts, not {instances!r}.")
        return list(instances)

    def _check_all(self, instances: list[Any]) -> None:
        texts = [_checked_text(text, f"Text {index}") for index, text in enumerate(instances)]
        # All at once and before any work, as real data sets tend to hold a few.
        empty = [index for index, text in enumerate(texts) if not len(self._find_tokens(text))]
        if empty:
            raise LimetteError(
                f"There is nothing to explain in {len(empty):,} of the texts, which have no "
                f"{self._token}s. Leave out positions "
                f"{', '.join(map(str, empty[:20]))}{', …' if len(empty) > 20 else '.'}"
            )


def _checked_text(text: object, subject: str) -> str:
    if not isinstance(text, str):
        cure = "Decode it first" if isinstance(text, bytes) else "Give every text as a str"
        raise LimetteError(
            f"{subject} is {reprlib.repr(text)} ({type(text).__name__}), not a string. {cure}."
        )
    if len(text) > MAX_CHARACTERS:
        raise LimetteError(
            f"{subject} has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Explain a part of it."
        )
    return text if type(text) is str else "".join(text)


def _tokenizer_name(tokenizer: Any) -> str | None:
    """The pattern, or the function's name: its `repr` would differ between processes."""
    if tokenizer is None or isinstance(tokenizer, str):
        return tokenizer
    name = getattr(tokenizer, "__qualname__", type(tokenizer).__qualname__)
    return str(getattr(tokenizer, "pattern", name))
