"""The calls behind the stored fixtures. Their data is made up, by arithmetic alone.

To store a release's, check it out into OLD, and from this project's root run

    PYTHONPATH=OLD/src python -m tests.release.stored tests/fixtures/release-N
"""

import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np

import limette

SAVED = 2
ROWS = np.array([[i % 7 + 0.5, (3 * i) % 5, i % 2] for i in range(40)])
NEW_ROWS = np.array([[1.25, 2, 0], [5.75, 0, 1], [3.5, 4, 1], [0.25, 1, 0]])
TEXTS = ["good chips", "soggy chips and peas", "good fish, good tea", "soggy toast"]
IMAGES = np.arange(2 * 8 * 8 * 3).reshape(2, 8, 8, 3).astype(np.uint8)


def price(rows):
    return np.asarray(rows, float) @ [2.0, -1.0, 0.5]


def praise(texts):
    chances = np.array([0.5 + 0.25 * ("good" in t) - 0.375 * ("soggy" in t) for t in texts])
    return np.column_stack([1 - chances, chances])


def corner(images):
    return np.asarray(images, float)[:, 0, 0, 0]


def table(model, **options):
    names = ["width", "depth", "oak"]
    return limette.TabularExplainer(model, ROWS, feature_names=names, task="regression", **options)


def grouped(model, **options):
    return table(model, groups={"size": ["width", "depth"]}, **options)


def text(model):
    return limette.TextExplainer(model, class_names=["bad", "good"])


def image(model):
    quarters = np.kron([[1, 2], [3, 4]], np.ones((4, 4), int))
    return limette.ImageExplainer(model, segments=quarters, fill=0, task="regression")


# For each kind: what makes the explainer, the model, and the instances.
CALLS = {
    "table": (table, price, NEW_ROWS),
    "grouped": (grouped, price, NEW_ROWS),
    "text": (text, praise, TEXTS),
    "image": (image, corner, IMAGES),
}
CHECKPOINTS = ("table", "grouped", "text")
PICKLES = ("table", "text", "image")


def store(prefix):
    for kind, (make, model, instances) in CALLS.items():
        with tempfile.TemporaryDirectory() as folder:
            whole = Path(folder, "whole")
            many = make(model).explain_many(instances, checkpoint=whole)
            lines = whole.read_bytes().splitlines(keepends=True)
        if kind in CHECKPOINTS:  # As a kill leaves it: some lines, and a part of the next.
            cut = b"".join(lines[:SAVED]) + lines[SAVED][:40]
            Path(f"{prefix}-{kind}.checkpoint").write_bytes(cut)
        if kind in PICKLES:
            if kind != "image":
                many.importance()  # What this works out is kept, and so is pickled too.
            Path(f"{prefix}-{kind}.pickle").write_bytes(pickle.dumps(many, protocol=4))
            many.save(f"{prefix}-{kind}-as-pickled.jsonl")


if __name__ == "__main__":
    store(sys.argv[1])
