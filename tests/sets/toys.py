"""Small models and made-up data. They stand in a module so that other processes can load them."""

import os
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import limette
from tests.views import made_up

WORDS = ("good", "bad", "fish", "chips", "soggy", "crisp", "late", "warm")


def texts(count):
    """All different, and short enough for every mask to be tried."""
    rng = np.random.default_rng(0)
    return [" ".join([*rng.choice(WORDS, 3, replace=False), f"n{i}"]) for i in range(count)]


def sentiment(batch):
    scores = np.array([2 * ("good" in t) - 3 * ("soggy" in t) + len(t) / 20 for t in batch])
    second = 1 / (1 + np.exp(-scores))
    return np.column_stack([1 - second, second])


def frame(rows):
    rng = np.random.default_rng(0)
    cities = rng.choice(["Lyon", "Oslo", "Kyiv"], rows)
    return pd.DataFrame({"x": rng.normal(size=rows), "n": rng.integers(0, 9, rows), "city": cities})


def price(rows):
    return (np.tanh(rows["x"]) * rows["n"] + 2 * (rows["city"] == "Oslo")).to_numpy()


class Counting:
    """A model that keeps the size of each batch."""

    def __init__(self, model):
        self.model, self.batches = model, []

    def __call__(self, batch):
        self.batches.append(batch.shape[0] if hasattr(batch, "shape") else len(batch))
        return self.model(batch)


class Fragile:
    """The sentiment model, but for texts with one word, at which it raises or ends its process."""

    def __init__(self, word, error=None, once=None):
        self.word, self.error, self.once = word, error, once

    def __call__(self, batch):
        if any(self.word in text.split() for text in batch):
            if self.error is not None:
                raise self.error("no good")
            if self.once is None or not Path(self.once).exists():
                if self.once is not None:
                    Path(self.once).touch()
                os._exit(9)
        return sentiment(batch)


class Failing:
    """A model that raises on the calls that `when` picks, by their number and the inputs so far."""

    def __init__(self, model, when, error=ConnectionError):
        self.model, self.when, self.error = model, when, error
        self.calls = self.answered = 0

    def __call__(self, batch):
        self.calls += 1
        if self.when(self.calls, self.answered + len(batch)):
            raise self.error("no good")
        self.answered += len(batch)
        return self.model(batch)


class Traveller:
    """The sentiment model, which logs the process each time that it is unpickled."""

    def __init__(self, log):
        self.log = log

    def __setstate__(self, state):
        self.log = state["log"]
        with Path(self.log).open("a") as file:
            print(os.getpid(), file=file)

    def __call__(self, batch):
        return sentiment(batch)


@contextmanager
def room_for(size):
    """No file may grow past so many bytes, as on a disk that fills up."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        # An import would leave its cached bytecode cut short, and break every later one.
        with mock.patch("sys.dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def of_weights(rows, **fields):
    """Explanations of made-up texts, from a dict of word to weight for each."""
    return limette.Explanations([made_up.text(" ".join(row), row, **fields) for row in rows])


def assert_same(found, expected):
    """The explanations are equal, to rounding."""
    assert len(found) == len(expected)
    for one, other in zip(found, expected, strict=True):
        assert (one.instance, one.target, one.unit) == (other.instance, other.target, other.unit)
        assert (one.converged, one.warnings) == (other.converged, other.warnings)
        assert _numbers(one) == pytest.approx(_numbers(other), rel=1e-9, abs=1e-12)


def _numbers(explanation):
    names = "prediction", "intercept", "rest", "local_prediction", "fidelity"
    numbers = {name: getattr(explanation, name) for name in names}
    for item in explanation.attributions:
        numbers |= {(item.description, "weight"): item.weight, (item.description, "low"): item.low}
    return numbers
