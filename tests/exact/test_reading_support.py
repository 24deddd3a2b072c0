"""What the readers' tests share: data, and a plain walker to compare a structure with its model."""

import numpy as np
import pandas as pd
from scipy.special import expit

from limette.exact.reading import read
from limette.exact.structure import Linear, Structure, Trees

RNG = np.random.default_rng(0)
X = RNG.normal(size=(240, 4)).round(2)
X[:, 3] = RNG.integers(0, 6, len(X))
Y = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] % 2 + 1
TWO, THREE = (Y > 1.5).astype(int), np.digitize(Y, [1, 2])
PAIR = np.c_[Y, X[:, 0] - X[:, 2]]
HOLES = np.where(RNG.random(X.shape) < [0.2, 0, 0.2, 0.1], np.nan, X)
FRAME = pd.DataFrame(
    {
        "a": X[:, 0],
        "kind": pd.Categorical.from_codes(X[:, 3].astype(int), list("uvwxyz")),
        "b": HOLES[:, 2],
        "size": pd.Categorical(np.where(X[:, 1] > 0, 30, 10)),
        "count": (X[:, 1] * 4).astype(int),
    }
)


def walk(trees, row):
    total = np.zeros(trees.values.shape[1])
    for node in trees.roots:
        while trees.left[node] >= 0:
            value = row[trees.inputs[node]]
            if np.isnan(value):
                left = trees.missing_left[node]
            elif node in trees.categories:
                left = value in trees.categories[node]
            else:
                left = value <= trees.thresholds[node]
            node = trees.left[node] if left else trees.right[node]
        total += trees.values[node]
    return total


def outputs(structure, table):
    inputs, terms = structure.encode(table), structure.terms
    assert inputs.dtype == np.float64
    assert inputs.shape == (len(table), len(structure.sources))
    if isinstance(terms, Linear):
        sums = inputs @ terms.coefficients
    else:
        sums = np.array([walk(terms, row) for row in inputs])
    sums = sums + structure.offsets
    return expit(sums) if structure.link == "logit" else sums


def assert_read(model, table, call=None, example=None):
    """Read a model, and require the same outputs from what was read."""
    structure = read(model, table[:3] if example is None else example)
    if call is None:
        methods = ("predict_proba", "decision_function", "predict", "__call__")
        call = next(getattr(model, name) for name in methods if hasattr(model, name))
    found, expected = outputs(structure, table), np.reshape(call(table), (len(table), -1))
    if (found.shape[1], expected.shape[1]) == (1, 2):
        expected = expected[:, 1:]
    np.testing.assert_allclose(found, expected, rtol=2e-5, atol=2e-6)
    if isinstance(terms := structure.terms, Trees):
        splits = terms.left >= 0
        assert set(terms.inputs[splits]) == set(range(len(structure.sources)))
        reached = np.r_[terms.roots, terms.left[splits], terms.right[splits]]
        assert sorted(reached) == list(range(len(splits)))
        assert all((np.diff(codes) > 0).all() for codes in terms.categories.values())
    assert structure.is_current()
    return structure


def awkward(model, extremes=(np.nan, np.inf, -np.inf)):
    """Rows of `X` with values on and beside the model's thresholds, and other odd ones."""
    structure, rng = read(model, X[:3]), np.random.default_rng(1)
    terms, rows = structure.terms, X[:150].copy()
    for row, node in zip(rows[:100], rng.choice(np.flatnonzero(terms.left >= 0), 100), strict=True):
        limit = np.clip(terms.thresholds[node], -1e30, 1e30)
        single = np.float32(limit)
        near = [limit, single, np.nextafter(limit, 1e31), np.nextafter(single, np.float32(1e31))]
        row[min(structure.sources[terms.inputs[node]])] = rng.choice(near)
    odd = [0.0, -0.5, 2.5, -1.0, 1e-36, -1e-36, 2.0**24 + 1, 1e12, *extremes]
    rows[100:] = np.where(rng.random((50, 4)) < 0.5, rng.choice(odd, (50, 4)), rows[100:])
    return rows


def test_the_walker_follows_thresholds_categories_and_missing_values():
    trees = Trees(
        roots=np.array([0]),
        left=np.array([1, -1, 3, -1, -1]),
        right=np.array([2, -1, 4, -1, -1]),
        inputs=np.array([0, 0, 1, 0, 0]),
        thresholds=np.ones(5),
        missing_left=np.array([False, False, True, False, False]),
        categories={2: np.array([4])},
        values=np.arange(5.0)[:, None],
    )
    sources = (frozenset({0}), frozenset({1}))
    structure = Structure(trees, np.zeros(1), "identity", np.array, sources, lambda: True)
    rows = [[1.0, 0], [2, 4], [2, 0], [np.nan, np.nan]]
    assert outputs(structure, rows).ravel().tolist() == [1, 3, 4, 3]
