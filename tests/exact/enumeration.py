"""LIME's weights by listing every input of a small table. It uses none of Limette's code."""

import itertools
import math
from typing import NamedTuple

import numpy as np
import pandas as pd

EDGES = {"size": [1.5], "age": [25, 45]}


def small_frame(rows=400, seed=0, *, missing=False):
    """Few values a column, so that all their combinations can be listed; and a tangled label."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": rng.choice([0.5, 1.0, 2.0, 4.0], rows, p=[0.4, 0.3, 0.2, 0.1]),
            "age": rng.choice([20.0, 30.0, 40.0, 50.0, 60.0], rows),
            "flag": rng.choice([0.0, 1.0], rows, p=[0.7, 0.3]),
            "code": rng.choice([0.0, 1.0, 2.0], rows, p=[0.5, 0.3, 0.2]),
        }
    )
    label = frame["size"] * (frame.flag - 0.4) + (frame.age > 35) * (frame.code == 1) - 0.2
    if missing:
        frame.loc[rng.random(rows) < 0.15, "age"] = np.nan
    return frame, label + 0.6 * rng.normal(size=rows)


class Truth(NamedTuple):
    weights: dict
    intercept: float
    fidelity: float


def _levels(data, columns):
    counted = data[columns].value_counts(dropna=False).reset_index()
    return counted[columns].astype(data[columns].dtypes), counted["count"].to_numpy() / len(data)


def _grid(data, choices):
    """Every combination of each feature's choices, with its chance, and which choice each made."""
    picks = np.array(list(itertools.product(*(range(len(shares)) for _, shares in choices))))
    pairs = list(zip(choices, picks.T, strict=True))
    parts = [values.iloc[own].reset_index(drop=True) for (values, _), own in pairs]
    chances = np.prod([shares[own] for (_, shares), own in pairs], axis=0)
    return pd.concat(parts, axis=1)[list(data.columns)], chances, picks


def _features(data, groups):
    grouped = {columns[0]: (name, columns) for name, columns in (groups or {}).items()}
    hidden = {column for columns in (groups or {}).values() for column in columns[1:]}
    return dict(grouped.get(column, (column, [column])) for column in data if column not in hidden)


def mask_means(function, data, row, groups=None):
    """Every mask, and the mean output at it. `row` is a one-row frame."""
    features = _features(data, groups)
    choices = []
    for columns in features.values():
        values, shares = _levels(data, columns)
        choices.append((pd.concat([row[columns], values]), np.append(1, shares)))
    table, chances, picks = _grid(data, choices)
    masks, which = np.unique(picks == 0, axis=0, return_inverse=True)
    return list(features), masks, np.bincount(which.ravel(), chances * function(table))


def least_squares(names, masks, outputs, weights, kept=None, pairs=()):
    kept = names if kept is None else kept
    columns = [masks[:, names.index(name)] for name in kept]
    columns += [~masks[:, names.index(a)] & ~masks[:, names.index(b)] for a, b in pairs]
    matrix = np.column_stack([np.ones(len(masks)), *columns])
    roots = np.sqrt(weights / weights.sum())
    found = np.linalg.lstsq(matrix * roots[:, None], outputs * roots, rcond=None)[0]
    total = np.average((outputs - np.average(outputs, weights=weights)) ** 2, weights=weights)
    fidelity = 1 - np.average((outputs - matrix @ found) ** 2, weights=weights) / total
    terms = [*kept, *(f"{a} & {b}" for a, b in pairs)]
    return Truth(dict(zip(terms, found[1:], strict=True)), found[0], fidelity)


def by_values(function, data, row, width=None, groups=None, **terms):
    names, masks, means = mask_means(function, data, row, groups)
    d, counts = len(names), (~masks).sum(axis=1)
    kernel = np.exp(-counts / 2 / (width or 0.75 * math.sqrt(d)) ** 2)
    return least_squares(names, masks, means, kernel / [math.comb(d, k) for k in counts], **terms)


def by_bins(function, data, row, width=None, groups=None, **terms):
    """Columns are cut at `EDGES`, or are categories."""
    features = _features(data, groups)
    table, chances, _ = _grid(data, [_levels(data, columns) for columns in features.values()])

    def bins(frame, columns):
        if len(columns) == 1 and columns[0] in EDGES:
            numbers = frame[columns[0]].to_numpy(float)
            return np.where(np.isnan(numbers), -1, np.searchsorted(EDGES[columns[0]], numbers))
        return frame[columns].astype(object).map(str).agg("|".join, axis=1).to_numpy()

    masks = np.column_stack([bins(table, own) == bins(row, own) for own in features.values()])
    kernel = np.exp(-(~masks).sum(axis=1) / 2 / (width or 0.75 * math.sqrt(len(features))) ** 2)
    return least_squares(list(features), masks, function(table), chances * kernel, **terms)


def shapley(function, data, row):
    """By Shapley's own formula, with the baseline as the intercept."""
    names, masks, means = mask_means(function, data, row)
    worth, d = dict(zip(map(tuple, masks.tolist()), means, strict=True)), len(names)
    values = {
        name: sum(
            (worth[(*mask[:j], True, *mask[j + 1 :])] - mean) / d / math.comb(d - 1, sum(mask))
            for mask, mean in worth.items()
            if not mask[j]
        )
        for j, name in enumerate(names)
    }
    return Truth(values, worth[(False,) * d], math.nan)


def log_odds(model):
    def function(table):
        chances = model.predict_proba(table)[:, 1].astype(float)
        return np.log(chances / (1 - chances))

    return function


def weights_of(explanation):
    return {item.name: item.weight for item in explanation.attributions}
