"""Made-up series, half of which have a shape planted at a random place, and models that find it."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

STEPS, WIDTH, TRAINING = 120, 12, 400
_TIME, _ARCH = np.arange(STEPS), np.hanning(WIDTH + 2)[1:-1]


def _noise(rng, count, size=0.3):
    return rng.normal(0, size, (count, STEPS))


def _seasons(rng, count):
    phases, trends = rng.uniform(0, 2 * np.pi, (count, 1)), rng.normal(0, 0.03, (count, 1))
    return 2 * np.sin(_TIME / 8 + phases) + trends * _TIME + _noise(rng, count, 0.15)


BACKGROUNDS = {
    "Noise": _noise,
    "Random walk": lambda rng, count: _noise(rng, count).cumsum(axis=1),
    "Seasons and a trend": _seasons,
    "Noise at its own level": lambda rng, count: rng.normal(0, 4, (count, 1)) + _noise(rng, count),
}
SHAPES = {
    "bump": 3 * _ARCH,
    "burst": 1.5 * _ARCH * np.sin(2.0 * np.arange(WIDTH)),
    "plateau": np.full(WIDTH, -1.5),
}


def _filtered(series):
    """The extremes under random filters, as in ROCKET (Dempster, Petitjean and Webb, 2020)."""
    filters = np.random.default_rng(0).normal(size=(5, 8))
    filters = (filters - filters.mean(axis=0)).astype(np.float32)
    found = []
    for step in (1, 2, 4):
        taps = np.lib.stride_tricks.sliding_window_view(series, 4 * step + 1, axis=1)[..., ::step]
        responses = filters.T @ taps.astype(np.float32).swapaxes(1, 2)
        found += responses.max(axis=2), responses.min(axis=2)
    return np.hstack(found)


def _changes(series):
    """The largest and the usual change over a few lags. A jump upsets these most of all."""
    changes = [np.abs(series[:, lag:] - series[:, :-lag]) for lag in (1, 2, 3, 6)]
    return np.column_stack([sum_up(own, axis=1) for own in changes for sum_up in (np.max, np.std)])


MODELS = {
    "filters": lambda: (FunctionTransformer(_filtered), StandardScaler(), LogisticRegression()),
    "changes": lambda: (FunctionTransformer(_changes), RandomForestClassifier(30, random_state=0)),
}


@dataclass(frozen=True)
class Task:
    """A model, its training series, and new ones in which it finds the shape at `starts`."""

    model: object
    data: np.ndarray
    series: np.ndarray
    starts: np.ndarray


def _planted(rng, background, shape, count):
    series, starts = BACKGROUNDS[background](rng, count), rng.integers(STEPS - WIDTH, size=count)
    series[np.arange(count)[:, None], starts[:, None] + np.arange(WIDTH)] += SHAPES[shape]
    return series, starts


@cache
def task(background, shape, model, cases, seed):
    rng, half = np.random.default_rng(seed), TRAINING // 2
    data = np.vstack(
        [BACKGROUNDS[background](rng, half), _planted(rng, background, shape, half)[0]]
    )
    fitted = make_pipeline(*MODELS[model]()).fit(data, np.repeat([0, 1], half))
    series, starts = _planted(rng, background, shape, 4 * cases)
    found = np.flatnonzero(fitted.predict(series))[:cases]
    return Task(fitted, data, series[found], starts[found])
