"""Which of the model's outputs to explain."""

import numpy as np

from limette.arrays import Floats
from limette.engine.options import Options
from limette.errors import LimetteError, did_you_mean
from limette.explanation.result import Label
from limette.models.protocol import Decision, Meaning, Target


class Spelling(str):
    """A target as it is typed on the command line: `1` may be a text, a number or a position."""


def choose_target(
    options: Options, meaning: Meaning, prediction: Floats, predicted: tuple[Label, ...] | None
) -> Target:
    """The target asked for, or the default. `predicted` is the model's own decision, if any."""
    check_link(options, meaning)
    if options.target is not None:
        return find_target(options.target, meaning)
    if meaning.reduction and (reduced := meaning.reduction(None)):
        return reduced
    if not meaning.classifies:
        return meaning.target(0)
    if options.comparable and len(prediction) == 2:
        return meaning.target(1)
    if predicted:
        return meaning.target(max(map(meaning.labels.index, predicted), key=prediction.item))
    return meaning.target(int(prediction.argmax()))


def check_link(options: Options, meaning: Meaning) -> None:
    """Refuse log-odds of what is no probability."""
    if options.logits and meaning.unit != "probability":
        raise LimetteError(
            f'link="logit" needs probabilities, and this model gives {meaning.unit}s. '
            'If its outputs are probabilities, give the explainer task="classification".'
        )


def find_target(label: Label, meaning: Meaning) -> Target:
    """One of the model's reductions, or else one of its columns."""
    reduced = meaning.reduction(label) if meaning.reduction else None
    return reduced or meaning.target(find_column(label, meaning.labels))


def predicted_labels(meaning: Meaning, decision: Decision | None) -> tuple[Label, ...] | None:
    """The labels of the model's own decision, if it has one."""
    return None if decision is None else tuple(meaning.labels[c] for c in decision.columns)


def find_column(target: object, labels: tuple[Label, ...]) -> int:
    """The column of a label, or of a position where no label is an integer."""
    if isinstance(target, Spelling):
        otherwise = int(target) if target.removeprefix("-").isdecimal() else str(target)
        target = next((label for label in labels if str(label) == target), otherwise)
    if isinstance(target, np.generic):
        target = target.item()
    if isinstance(target, str | int | float):
        if target in labels:
            return labels.index(target)
        positional = not any(type(label) is int for label in labels)
        if positional and type(target) is int and 0 <= target < len(labels):
            return target
    listed = ", ".join(map(repr, labels[:10])) + (", …" if len(labels) > 10 else "")
    raise LimetteError(
        f"target={target!r} is not one of the model's labels: {listed}."
        + did_you_mean(target, labels)
    )
