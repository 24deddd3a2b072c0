"""What a Transformers classification head says of its logits."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from limette.models.predictor import Predictor

_TASKS = {
    "ForSequenceClassification": "text-classification",
    "ForImageClassification": "image-classification",
}


def task_of(architectures: Iterable[str]) -> str | None:
    """The pipeline's task for a model with one of these class names, if it is a classifier."""
    return next((_TASKS[head] for name in architectures for head in _TASKS if head in name), None)


def head_predictor(config: Any, logits: Callable[[Any], Any]) -> Predictor:
    """A function that gives the head's logits, with its labels and activation."""
    names = [str(config.id2label[column]) for column in range(config.num_labels)]
    # ImageNet has two classes named "crane".
    repeats = Counter(names)
    labels = tuple(
        name if repeats[name] == 1 else f"{name} ({column})" for column, name in enumerate(names)
    )
    if config.problem_type == "regression":
        return Predictor(logits, "value", labels)
    if len(labels) == 1:
        return Predictor(logits, "probability", (f"not {labels[0]}", labels[0]), "sigmoid")
    several = config.problem_type == "multi_label_classification"
    return Predictor(logits, "probability", labels, "sigmoid" if several else "softmax")
