"""scikit-learn's linear models."""

from functools import partial
from typing import Any

import numpy as np

from limette.arrays import Floats, Ints
from limette.exact.reading import tables
from limette.exact.reading.freshness import no_hidden_state
from limette.exact.reading.kinds import kind_of, named
from limette.exact.reading.request import Link, Request, check_two_classes, not_a_sum
from limette.exact.structure import Linear, NotExactError, Structure
from limette.neighborhoods.tabular.storage.frames import is_sparse

_EXPONENTIAL = named("sklearn", "PoissonRegressor GammaRegressor")
_KERNEL_MACHINES = named("sklearn", "SVC NuSVC SVR NuSVR")
KINDS = (
    _EXPONENTIAL
    | _KERNEL_MACHINES
    | named(
        "sklearn",
        """LinearRegression Ridge RidgeCV Lasso LassoCV ElasticNet ElasticNetCV Lars LarsCV
        LassoLars LassoLarsCV LassoLarsIC MultiTaskLasso MultiTaskLassoCV MultiTaskElasticNet
        MultiTaskElasticNetCV OrthogonalMatchingPursuit OrthogonalMatchingPursuitCV BayesianRidge
        ARDRegression HuberRegressor QuantileRegressor TheilSenRegressor SGDRegressor
        PassiveAggressiveRegressor TweedieRegressor LinearSVR LogisticRegression
        LogisticRegressionCV SGDClassifier LinearDiscriminantAnalysis LinearSVC RidgeClassifier
        RidgeClassifierCV Perceptron PassiveAggressiveClassifier""",
    )
)


def read(model: Any, request: Request) -> Structure:
    link = _link(model, request.method)
    stored = model.coef_
    coefficients = np.atleast_2d(stored.toarray() if is_sparse(stored) else stored)
    coefficients = np.array(coefficients.T, dtype=np.float64)
    request.check_width(len(coefficients))
    offsets = np.zeros(coefficients.shape[1]) + model.intercept_
    if link == "logit" and getattr(model, "multi_class", None) == "multinomial":
        # Before scikit-learn 1.8, this took the softmax of the score and its negative.
        coefficients, offsets = 2 * coefficients, 2 * offsets
    columns = np.flatnonzero(coefficients.any(axis=1))
    if is_sparse(request.example):
        return _by_source(coefficients, columns, offsets, link, request)
    encode = partial(tables.numbers, columns=columns, precision=np.float64)
    terms, sources = Linear(coefficients[columns]), request.sources_of(columns)
    return Structure(terms, offsets, link, encode, sources, no_hidden_state)


def _link(model: Any, method: str) -> Link:
    kind = kind_of(model)
    if kind in _EXPONENTIAL or (
        kind == "sklearn.TweedieRegressor"
        and (model.link == "log" or (model.link == "auto" and model.power > 0))
    ):
        raise NotExactError("the model's output is the exponential of a sum")
    if kind in _KERNEL_MACHINES:
        if model.kernel != "linear":
            raise NotExactError("the model's kernel is not linear")
        if method == "predict_proba":
            raise NotExactError("the model's probabilities are calibrated")
        if len(getattr(model, "classes_", ())) > 2:
            raise NotExactError("the model's scores are votes among pairs of classes")
    if method != "predict_proba":
        return "identity"
    check_two_classes(len(model.classes_))
    if kind == "sklearn.SGDClassifier" and model.loss != "log_loss":
        raise not_a_sum(model.loss)
    return "logit"


def _by_source(
    coefficients: Floats, columns: Ints, offsets: Floats, link: Link, request: Request
) -> Structure:
    """The inputs are each source's shares of the sums, so that a one-hot is never made dense."""
    from scipy.sparse import csr_array

    own, sums = request.sources_of(columns), len(offsets)
    places = {source: place for place, source in enumerate(dict.fromkeys(own))}
    first = sums * np.array([places[source] for source in own], dtype=np.intp)
    entries = np.repeat(columns, sums), (first[:, None] + np.arange(sums)).ravel()
    shape = len(coefficients), len(places) * sums
    shares = csr_array((coefficients[columns].ravel(), entries), shape=shape)

    def encode(table: Any) -> Floats:
        found = table @ shares
        return np.asarray(found.toarray() if is_sparse(found) else found)

    terms = Linear(np.tile(np.eye(sums), (len(places), 1)))
    sources = tuple(source for source in places for _ in range(sums))
    return Structure(terms, offsets, link, encode, sources, no_hidden_state)
