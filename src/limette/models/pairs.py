"""Named texts as the pairs that cross-encoders and inference models read."""

import reprlib
from collections.abc import Mapping
from functools import partial
from typing import Any, TypeAlias

from limette.errors import LimetteError
from limette.models.inference import evaluating
from limette.models.predictor import Predictor

Texts: TypeAlias = str | tuple[str, str]


def as_pair(named: Mapping[str, Any]) -> Texts:
    """In the dict's order, unless it has the keys of Transformers. A lone text stays alone."""
    keys = ("text", "text_pair") if named.keys() == {"text", "text_pair"} else named
    texts = [named[key] for key in keys]
    if len(texts) not in (1, 2) or not all(isinstance(text, str) for text in texts):
        raise LimetteError(
            f"This model reads a pair of texts, and was given {reprlib.repr(dict(named))}. Pass a "
            "dict of two strings, in the model's order, or a preprocess= function that makes one."
        )
    return (texts[0], texts[1]) if texts[1:] else str(texts[0])


def cross_encoder_predictor(encoder: Any) -> Predictor:
    """What the `predict` of a Sentence Transformers `CrossEncoder` gives."""
    call, config = partial(_predict, encoder), encoder.model.config
    if config.num_labels == 1:
        return Predictor(call, "value")
    labels = tuple(str(config.id2label[column]) for column in range(config.num_labels))
    return Predictor(call, labels=labels, classifies=True)


def _predict(encoder: Any, inputs: list[Any]) -> Any:
    pairs = [as_pair(item) if isinstance(item, Mapping) else item for item in inputs]
    if any(isinstance(pair, str) for pair in pairs):
        raise LimetteError(
            "A CrossEncoder reads pairs. Explain a dict of two texts, such as "
            '{"query": ..., "passage": ...}.'
        )
    with evaluating(encoder):
        return encoder.predict(pairs, show_progress_bar=False)
