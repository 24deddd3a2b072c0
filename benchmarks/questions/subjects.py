"""Adult, the models fitted to it, and the meter that every method is put on."""

import random
import time
import warnings
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.data import data_file
from benchmarks.studies import ADULT
from benchmarks.workloads import split

MODELS = """Adult is without `fnlwgt`, a survey weight, and `education`, which repeats
`education-num`. XGBoost has 300 trees of depth 5, and the MLP layers of 64 and 32 units. Each ends
a pipeline that scales and one-hot encodes, fitted to 80% of the rows. No method sees inside it."""


@dataclass(frozen=True)
class Subject:
    """A classifier of frames, whose classes are 0 and 1."""

    name: str
    model: Any
    train: pd.DataFrame
    labels: np.ndarray
    test: pd.DataFrame

    @property
    def numbers(self):
        return list(self.train.select_dtypes("number"))


class Meter:
    """A model that counts its inputs, and shows nothing of its insides."""

    def __init__(self, model):
        self._model = model
        self.classes_ = model.classes_
        self._cost = Counter(inputs=0, batches=0)

    def predict_proba(self, frame):
        self._cost.update(inputs=len(frame), batches=1)
        return self._model.predict_proba(frame)

    def predict(self, frame):
        self._cost.update(inputs=len(frame), batches=1)
        return self._model.predict(frame)

    def measure(self, ask, *arguments):
        """A method's answer, and its cost in the model's inputs and the processor's seconds."""
        # The peers draw from the global generators.
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        self._cost, began = Counter(inputs=0, batches=0), time.process_time()
        answer = ask(*arguments)
        return answer, {**self._cost, "seconds": time.process_time() - began}


def _classifiers(quick):
    from xgboost import XGBClassifier

    trees = 20 if quick else 300
    yield "XGBoost", XGBClassifier(n_estimators=trees, max_depth=5, learning_rate=0.1, n_jobs=1)
    if not quick:
        yield "MLP", MLPClassifier((64, 32), max_iter=30, early_stopping=True, random_state=0)


def fitted(quick=False):
    """Each model in turn."""
    frame = pd.read_csv(data_file(ADULT)).drop(columns=["fnlwgt", "education"])
    labels = frame.pop("income").str.startswith(">").to_numpy(int)
    train, test = split(len(frame))
    data, unseen = (frame.iloc[rows].reset_index(drop=True) for rows in (train, test))
    strings = list(frame.select_dtypes(exclude="number"))
    for name, classifier in _classifiers(quick):
        one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        encoder = make_column_transformer((one_hot, strings), remainder=StandardScaler())
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = make_pipeline(encoder, classifier).fit(data, labels[train])
        yield Subject(name, model, data, labels[train], unseen)


def one_by_one(frame):
    """Each row, as a frame."""
    return [frame.iloc[[position]].reset_index(drop=True) for position in range(len(frame))]


def with_values(row, name, values):
    """A copy of a row for each of these values in one column."""
    return row.iloc[np.zeros(len(values), int)].reset_index(drop=True).assign(**{name: values})
