"""Read what Transformers pipelines return: for each input, labels and scores, the best first."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from limette.errors import LimetteError
from limette.models.predictor import Label

EVERY_LABEL_CURE = (
    "Ask the pipeline for every label: top_k=None for texts, and for images the number of labels."
)


def scores_by_label(answer: Any, count: int) -> list[dict[str, Any]] | None:
    """Each input's scores, in the labels' alphabetical order. None for any other form."""
    # A pipeline may unwrap a batch of one.
    if count == 1 and (pairs := _pairs(answer)) is not None:
        return [_sorted(pairs)]
    if not (isinstance(answer, list | tuple) and answer):
        return None
    rows = []
    for row in answer:
        if (pairs := _pairs(row)) is None:
            return None
        rows.append(_sorted(pairs))
    return rows


def in_order_of(class_names: Sequence[Label], labels: Sequence[Label]) -> tuple[Label, ...]:
    """The labels, each in the place of the user's name for it."""
    by_spelling = {str(label).casefold(): label for label in labels}
    spellings = [str(name).casefold() for name in class_names]
    if sorted(spellings) == sorted(by_spelling):
        return tuple(map(by_spelling.__getitem__, spellings))
    if list(labels) == [f"LABEL_{column}" for column in range(len(class_names))]:
        return tuple(labels)
    raise LimetteError(
        f"The model returns the labels {list(labels[:10])} in no fixed order, so class_names "
        "cannot be matched to them. Leave it out, or list those same labels in it."
    )


def _pairs(row: Any) -> Iterable[tuple[Any, Any]] | None:
    if isinstance(row, Mapping) and isinstance(row.get("labels"), list) and "scores" in row:
        return zip(row["labels"], row["scores"], strict=False)  # Zero-shot classification.
    entries = row if isinstance(row, list) else [row]
    if entries and all(map(_is_entry, entries)):
        return [(entry["label"], entry["score"]) for entry in entries]
    return None


def _is_entry(entry: Any) -> bool:
    # A record of two numbers that happen to have these names is two columns.
    return (
        isinstance(entry, Mapping)
        and entry.keys() == {"label", "score"}
        and isinstance(entry["label"], str)
    )


def _sorted(pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    scores, seen = {}, Counter[str]()
    for label, score in pairs:
        seen[label] += 1  # ImageNet has two classes named "crane".
        scores[str(label) if seen[label] == 1 else f"{label} ({seen[label]})"] = score
    return {label: scores[label] for label in sorted(scores, key=_alphabetical)}


def _alphabetical(label: str) -> str:
    """With `LABEL_2` before `LABEL_10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), label)
