"""True weights, from their definition and with none of Limette's code."""

import math
from dataclasses import dataclass

import numpy as np

_MONTE_CARLO = 1_000_000
_BLOCKS = 20


@dataclass(frozen=True)
class Truth:
    """Each feature's weight, and its own 95% half-width where it was sampled."""

    weights: np.ndarray
    widths: np.ndarray | float = 0.0


class SumOfProducts:
    """A model whose terms are (factor, {column: function}), so that its means have closed forms."""

    def __init__(self, *terms):
        self.terms = terms

    def __call__(self, rows):
        return sum(
            factor * math.prod(function(rows[:, j]) for j, function in parts.items())
            for factor, parts in self.terms
        )

    def mean(self, of_column):
        """Under independent columns, given `of_column(j, function)` for the mean of each."""
        return sum(
            factor * math.prod(of_column(j, function) for j, function in parts.items())
            for factor, parts in self.terms
        )


def all_masks(features):
    return (np.arange(1 << features)[:, None] >> np.arange(features) & 1) == 0


def _regression(masks, outputs, weights):
    """Weighted least squares, about the first mask so that a narrow kernel loses no digits."""
    weights, off = weights / weights.sum(), 1.0 - masks
    centred = off - weights @ off
    weighted = centred.T * weights
    return -np.linalg.solve(weighted @ centred, weighted @ (outputs - outputs[0]))


def _uniform_counts(masks):
    d = masks.shape[1]
    return np.array([1 / math.comb(d, kept) for kept in range(d + 1)])[masks.sum(axis=1)]


def by_enumeration(kind, function, features, width):
    """For a text or an image whose model is a function of the mask."""
    masks = all_masks(features)
    distances = 1 - np.sqrt(masks.mean(axis=1))
    if kind == "text":
        weights = _uniform_counts(masks) * np.exp(-((100 * distances / (width or 25)) ** 2) / 2)
    else:
        weights = np.exp(-((distances / (width or 0.25)) ** 2) / 2)
    return Truth(_regression(masks, function(masks * 1.0), weights))


def quartiles(data):
    return np.quantile(data, [0.25, 0.5, 0.75], axis=0).T


def _in_bin(rows, row, edges):
    return (rows[..., None] > edges).sum(axis=-1) == (row[:, None] > edges).sum(axis=-1)


def _decay(features, width):
    return 0.5 / (width or 0.75 * math.sqrt(features)) ** 2


def by_closed_form(neighborhood, model, data, row, width):
    """For a `SumOfProducts` on a table."""
    d, decay = len(row), _decay(len(row), width)
    if neighborhood == "slopes":
        return _slopes(model, data.std(axis=0), row, 1 / (1 + 2 * decay))
    masks = all_masks(d)
    if neighborhood == "values":
        on, off, chances = row[:, None], data.T, _uniform_counts(masks)
    else:
        inside = _in_bin(data, row, quartiles(data))
        on, off = ([data[side[:, j], j] for j in range(d)] for side in (inside, ~inside))
        chances = np.where(masks, inside.mean(axis=0), 1 - inside.mean(axis=0)).prod(axis=1)
    means = model.mean(lambda j, g: np.where(masks[:, j], g(on[j]).mean(), g(off[j]).mean()))
    return Truth(_regression(masks, means, chances * np.exp(-decay * (~masks).sum(axis=1))))


def _slopes(model, spreads, row, variance):
    shifts = np.linspace(-12, 12, 400_001) * math.sqrt(variance)
    shares = np.exp(-(shifts**2) / (2 * variance))
    shares /= shares.sum()

    def slope(feature):
        def of_column(j, function):
            values = function(row[j] + spreads[j] * shifts)
            return shares @ (values * shifts / variance if j == feature else values)

        return SumOfProducts(*(t for t in model.terms if feature in t[1])).mean(of_column)

    return Truth(np.array([slope(feature) for feature in range(len(row))], dtype=float))


def by_monte_carlo(neighborhood, model, data, row, width):
    """For any model of a table: plain draws, the kernel, and least squares."""
    rng, (rows, d), count = np.random.default_rng(1), data.shape, _MONTE_CARLO // _BLOCKS
    blocks = []
    for _ in range(_BLOCKS):
        inputs = data[rng.integers(rows, size=(count, d)), np.arange(d)]
        if neighborhood == "slopes":
            shifts = rng.standard_normal((count, d))
            inputs, masks = row + shifts * data.std(axis=0), 1 + shifts
        elif neighborhood == "bins":
            masks = _in_bin(inputs, row, quartiles(data))
        else:
            masks = rng.random((count, d)).argsort(axis=1) >= rng.integers(d + 1, size=(count, 1))
            inputs = np.where(masks, row, inputs)
        kernel = np.exp(-_decay(d, width) * ((1.0 - masks) ** 2).sum(axis=1))
        blocks.append(_regression(masks, model(inputs), kernel))
    return Truth(np.mean(blocks, axis=0), 2.1 * np.std(blocks, axis=0, ddof=1) / math.sqrt(_BLOCKS))
