"""Explanations built by hand, with made-up weights, so that views can be tested on any shape."""

import re
from dataclasses import replace

import numpy as np

from limette import Attribution, Explanation
from limette.explanation.instances import ImageInstance, TableInstance, TextInstance

HOSTILE = "</script><mark>\"'&amp; [red]fee_$_per_$"


def attribution(position, name, weight, *, description=None, margin=0.01, **fields):
    return Attribution(
        features=position if isinstance(position, tuple) else (position,),
        name=name,
        description=description or str(name),
        concept=str(name),
        weight=weight,
        stderr=margin / 1.96,
        low=weight - margin,
        high=weight + margin,
        **fields,
    )


def explanation(instance, items, **changes):
    items = sorted(items, key=lambda item: -abs(item.weight))
    singles = [item.weight for item in items if len(item.features) == 1]
    fields = {
        "target": "good",
        "prediction": 0.83,
        "outputs": {"bad": 0.17, "good": 0.83},
        "attributions": tuple(items),
        "unit": "probability",
        "intercept": 0.4,
        "rest": 0.02,
        "local_prediction": 0.42 + sum(singles),
        "fidelity": 0.93,
        "model_calls": 1024,
        "converged": True,
        "warnings": (),
        "instance": instance,
        "feature_count": len(singles) + 2,
        "options": {"seed": 0, "tolerance": 0.05, "selection": None},
    }
    return Explanation(**fields | changes)


def text(words="great food, slow service, great view", weights=None, extra=(), **changes):
    weights = weights or {"great": 0.5, "slow": -0.2, "view": 0.08}
    items = [
        attribution(
            i, word, weight, spans=tuple(m.span() for m in re.finditer(re.escape(word), words))
        )
        for i, (word, weight) in enumerate(weights.items())
    ]
    return explanation(TextInstance(words), [*items, *extra], **changes)


def table(row=None, weights=(0.5, -0.2, 0.08), extra=(), **changes):
    row = row or {"age": 29, "city": "Lyon", "debt": None, "owner": True, "rate": 0.25}
    items = [
        attribution(i, name, weight, description=f"{name} = {value}", value=value)
        for i, ((name, value), weight) in enumerate(zip(row.items(), weights, strict=False))
    ]
    instance = TableInstance(tuple(row), tuple(row.values()))
    return explanation(instance, [*items, *extra], **{"feature_count": len(row)} | changes)


def image(crop=None, **changes):
    """A grey picture whose quarters are segments 1, 4, 7 and 9, in reading order."""
    preview = np.full((60, 80, 3), 128, np.uint8)
    segments = np.array([[1, 4], [7, 9]], np.int16).repeat(60, axis=0).repeat(80, axis=1)
    items = [
        attribution(3, 9, 0.5, description="segment 9"),
        attribution(0, 1, -0.2, description="segment 1"),
    ]
    items = [replace(item, concept=None) for item in items]
    return explanation(ImageInstance(preview, segments, crop), items, **changes)


def pair(weight=0.3):
    return attribution((0, 1), "great & slow", weight)


def hostile_text():
    return text(
        f"so {HOSTILE} it is",
        {HOSTILE: 0.4},
        target=HOSTILE,
        outputs={HOSTILE: 0.83, "bad": 0.17},
        warnings=(HOSTILE,),
    )


def hostile_table():
    return table({HOSTILE: HOSTILE, "b": 1}, (0.4,))


KINDS = {"text": text, "table": table, "image": image}
