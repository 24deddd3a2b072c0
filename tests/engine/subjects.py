"""One small set-up for each kind of explainer, around a model that is a function of the mask."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import limette

FEATURES = 16
EFFECTS = np.array([(-1) ** i * (FEATURES - i) / 8 for i in range(FEATURES)])
KINDS = ("text", "image", "values", "bins", "slopes")
# "mixed" is a row whose later half of the features are words. A "borrowed" series fills from data.
EVERY_KIND = (*KINDS, "mixed", "pair", "series", "borrowed", "volume")


def additive(masks):
    return 3 + masks @ EFFECTS[: masks.shape[1]]


def tangled(masks):
    """A probability that no part of the estimator can follow exactly."""
    both = masks[:, 0] * masks[:, 3] - masks[:, 1] * masks[:, 2] * masks[:, 4]
    score = masks @ EFFECTS[: masks.shape[1]] + 2 * both + np.sin(masks @ np.arange(masks.shape[1]))
    return 1 / (1 + np.exp(-score))


def two_classes(masks):
    return np.column_stack([1 - tangled(masks), tangled(masks)])


@dataclass
class Reader:
    """Reads the masks back from the inputs, and keeps every batch of them."""

    kind: str
    function: Any
    features: int

    def __post_init__(self):
        self.batches = []

    def __call__(self, inputs):
        if self.kind in ("text", "pair"):
            masks = self._words(
                own if self.kind == "text" else own["a"] + own["b"] for own in inputs
            )
        elif self.kind == "mixed":
            masks = self._words(inputs[:, -1])
            masks[:, : self.features // 2] = inputs[:, :-1] > 0
        elif self.kind in ("image", "volume", "series", "borrowed"):
            masks = inputs.reshape(len(inputs), -1)[:, : 2 * self.features : 2] > 0
        else:
            masks = inputs > 0
        self.batches.append(masks)
        return self.function(masks.astype(float))

    def _words(self, texts):
        words = [set(text.split()) for text in texts]
        return np.array([[f"w{i}" in kept for i in range(self.features)] for kept in words])

    @property
    def sent(self):
        return np.concatenate(self.batches)


def build(kind, function, features=FEATURES, **options):
    """An explainer, its instance and its model. Table columns are 1 in exactly half of the rows."""
    model = Reader(kind, function, features)
    if kind == "text":
        text = " ".join(f"w{i}" for i in range(features))
        return limette.TextExplainer(model, **options), text, model
    half = features // 2
    first, second = ("".join(f"w{i} " for i in some) for some in np.split(range(features), [half]))
    if kind == "pair":
        return limette.TextExplainer(model, **options), {"a": first, "b": second}, model
    if kind in ("image", "volume"):
        segments = np.tile(np.arange(features).repeat(2), (6, 1) if kind == "image" else (2, 3, 1))
        options |= {"segments": segments, "fill": 0, "volume": kind == "volume"}
        return limette.ImageExplainer(model, **options), np.ones(segments.shape), model
    if kind in ("series", "borrowed"):
        data = -np.random.default_rng(0).random((5, 2 * features))
        options |= {"windows": features, "fill": 0 if kind == "series" else "data"}
        return limette.SeriesExplainer(model, data, **options), np.ones(2 * features), model
    data = np.random.default_rng(0).permuted(np.tile([[0.0], [1.0]], (50, features)), axis=0)
    if kind == "mixed":
        data = np.column_stack([data[:, :half].astype(object), ["w0"] * 100])
        options |= {"categorical": range(half), "text": [half]}
        row = np.array([1.0] * half + [second], object)
        return limette.TabularExplainer(model, data, **options), row, model
    explainer = limette.TabularExplainer(
        model, data, neighborhood=kind, categorical=range(features), **options
    )
    return explainer, np.ones(features), model


def explain(kind, function, features=FEATURES, **options):
    explainer, instance, _ = build(kind, function, features)
    return explainer.explain(instance, **options)


def by_feature(explanation, field="weight"):
    singles = sorted((a for a in explanation.attributions if len(a.features) == 1), key=_position)
    return np.array([getattr(attribution, field) for attribution in singles])


def _position(attribution):
    return attribution.features
