"""A Transformers zero-shot pipeline, through its own call."""

from collections.abc import Callable, Sequence
from typing import Any, final

from limette.errors import LimetteError
from limette.models.arrays import is_texts
from limette.models.inference import evaluating
from limette.models.predictor import Label, Predictor
from limette.models.text_window import window_read
from limette.models.tokenizing import borrowed, encodable
from limette.optional import is_instance


def is_zero_shot(model: object) -> bool:
    """Whether this is what `transformers.pipeline("zero-shot-classification")` returns."""
    module = "transformers.pipelines.zero_shot_classification"
    return is_instance(model, module, "ZeroShotClassificationPipeline")


@final
class ZeroShotPipeline:
    """The scores of the `class_names`, or else of the labels that the pipeline was made with."""

    def __init__(self, pipeline: Any, class_names: Sequence[Label] | None) -> None:
        labels = class_names or pipeline._preprocess_params.get("candidate_labels")
        if not labels:
            raise LimetteError(
                "A zero-shot pipeline needs labels. Give them as class_names=, or make the "
                "pipeline with candidate_labels=."
            )
        self._pipeline, self._labels = pipeline, list(map(str, labels))
        self.predictor = Predictor(self._score, "probability", tuple(self._labels))

    def verify(self, text: object) -> None:
        """Its own call needs no check."""

    def window(self, text: str, prepare: Callable[[str], Any]) -> tuple[int, int]:
        """As `TextPipeline.window`."""
        pipeline = self._pipeline
        options = pipeline._preprocess_params | {"candidate_labels": self._labels}

        def ids(part: str) -> list[int]:
            with borrowed(pipeline.tokenizer):
                pairs = list(pipeline.preprocess(_readable([prepare(part)])[0], **options))
            return [token for pair in pairs for token in pair["input_ids"][0].tolist()]

        from_end = pipeline.tokenizer.truncation_side == "left"
        if ids(text) != ids(f"a {text}" if from_end else f"{text} a"):  # It would read more.
            return 0, len(text)
        return window_read(text, ids, from_end=from_end)

    def _score(self, texts: Any) -> list[list[float]]:
        with evaluating(self._pipeline.model), borrowed(self._pipeline.tokenizer):
            answers = self._pipeline(_readable(texts), candidate_labels=self._labels)
        scores = (dict(zip(own["labels"], own["scores"], strict=True)) for own in answers)
        return [[own[label] for label in self._labels] for own in scores]


def _readable(texts: Any) -> list[str]:
    if not is_texts(texts):
        raise LimetteError(
            "A zero-shot pipeline reads one text. Explain a str, or let a preprocess= function "
            "return a list of them."
        )
    # The pipeline refuses an empty text.
    return [encodable(text) or " " for text in texts]
