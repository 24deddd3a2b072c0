"""The tree models, each set up as the users of Limette, `lime` and shap would."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import limette
from benchmarks import workloads
from benchmarks.data import data_file
from benchmarks.trees.rows import distinct_rows


@dataclass(frozen=True)
class Subject:
    """A model of numbers and codes, which all three tools take as it is.

    `link` is the one under which its weights are exact.
    """

    name: str
    model: Any
    data: Any
    rows: Any
    categorical: tuple[int, ...]
    link: str = "identity"

    def row(self, position):
        return self.rows[position]

    def explainer(self, **options):
        categorical = list(self.categorical) or None
        return limette.TabularExplainer(self.model, self.data, categorical=categorical, **options)

    def for_lime(self):
        """The model's function, training rows and rows to explain, as arrays of numbers."""
        regression = not hasattr(self.model, "predict_proba")
        predict = self.model.predict if regression else self.model.predict_proba
        return workloads.Workload(
            self.name, "table", predict, self.rows, self.data, (), self.categorical, regression
        )

    def for_shap(self):
        """The trees, and the function that makes their input from rows."""
        return self.model, np.asarray


class PipelineSubject(Subject):
    """A pipeline on a frame with strings and gaps, which neither peer takes as it is."""

    def row(self, position):
        return self.rows.iloc[position : position + 1]

    def for_lime(self):
        strings = self.data.select_dtypes(exclude="number")
        levels = {name: np.unique(column.dropna()) for name, column in strings.items()}
        fills = {**self.data.median(numeric_only=True), **strings.mode().iloc[0]}
        names = list(self.data)

        def encoded(frame):
            filled = frame.fillna(fills)
            codes = {name: np.searchsorted(levels[name], filled[name]) for name in levels}
            return filled.assign(**codes).to_numpy(float)

        def predict(rows):
            columns = dict(zip(names, rows.T, strict=True))
            columns |= {name: levels[name][columns[name].astype(int)] for name in levels}
            return self.model.predict_proba(pd.DataFrame(columns))

        rows, data = encoded(self.rows), encoded(self.data)
        categorical = tuple(map(names.index, levels))
        return workloads.Workload(self.name, "table", predict, rows, data, (), categorical)

    def for_shap(self):
        return self.model[-1], self.model[:-1].transform


def _of(workload, link="identity"):
    model, rows = workload.predict.__self__, np.array(workload.instances)
    return Subject(workload.name, model, workload.data, rows, workload.categorical, link)


def titanic(trees):
    table = pd.read_csv(data_file("titanic.csv"))
    frame, (train, test) = table[workloads.TITANIC_COLUMNS], workloads.split(len(table))
    strings = ["Sex", "Embarked"]
    one_hot = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
    )
    model = make_pipeline(
        make_column_transformer((one_hot, strings), remainder=SimpleImputer(strategy="median")),
        RandomForestClassifier(trees, random_state=0),
    )
    data = frame.iloc[train]
    model.fit(data, table["Survived"].iloc[train])
    return PipelineSubject("Titanic, forest pipeline", model, data, frame.iloc[test], ())


def catboost(trees):
    from catboost import CatBoostClassifier

    model = CatBoostClassifier(trees, random_seed=0, verbose=False, allow_writing_files=False)
    return _of(workloads.on_adult("CatBoost", model), "logit")


def adult():
    return _of(workloads.adult(), "logit")


def deep_forest(trees):
    return _of(workloads.on_adult("deep forest", RandomForestClassifier(trees, random_state=0)))


def fitted(size):
    """The four models that are set beside the peers, each with enough rows to explain."""
    subjects = (
        adult(),
        _of(workloads.ames()),
        titanic(size.forest_trees),
        catboost(size.catboost_trees),
    )
    return [replace(each, rows=distinct_rows(each.rows, size.bulk_rows)) for each in subjects]
