"""The fit on samples that the caller has drawn, with `lime`'s own penalties and ranking."""

from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.errors import LimetteError, check_choice, check_count
from limette.neighborhoods.tabular.storage.frames import is_sparse
from limette.sampling.sample import WeightedSample
from limette.surrogate.selection import Selection, along_path, highest_weights

__all__ = ["LimeBase"]

# The intercept, (feature, weight) pairs, the R² and the surrogate's prediction in an array of one.
_Answer: TypeAlias = tuple[float, list[tuple[int, float]], float, Floats]

_RANKING_ALPHA = 0.01
_FINAL_ALPHA = 1.0
_MOST_FOR_FORWARD = 6


class LimeBase:
    """Fits a sparse linear surrogate to given samples, the first of which is the instance.

    Args:
        kernel_fn: From the samples' distances to their weights.
        verbose: Whether to print the intercept and both predictions after each fit.
        random_state: A seed or a `RandomState`. The fit itself draws nothing.

    Examples:
        >>> import numpy as np
        >>> from limette.compat.lime_base import LimeBase
        >>> data = np.array([[1, 1], [1, 0], [0, 1], [0, 0]])
        >>> base = LimeBase(lambda distances: np.exp(-distances))
        >>> answer = base.explain_instance_with_data(data, data * 3, 2 - data.sum(axis=1), 0, 1)
        >>> [feature for feature, weight in answer[1]]
        [0]
    """

    def __init__(
        self, kernel_fn: Callable[..., Any], verbose: bool = False, random_state: Any = None
    ) -> None:
        self.kernel_fn = kernel_fn
        self.verbose = verbose
        self.random_state = _random_state(random_state)

    @staticmethod
    def generate_lars_path(weighted_data: Any, weighted_labels: Any) -> tuple[Floats, Floats]:
        """The penalties along the lasso path, and the (features, steps) coefficients at them."""
        from sklearn.linear_model import lars_path

        penalties, _, path = lars_path(weighted_data, weighted_labels, method="lasso")
        return penalties, path

    def forward_selection(self, data: Any, labels: Any, weights: Any, num_features: int) -> Ints:
        """Features in the order in which each adds most to the weighted R²."""
        return _select_given(data, labels, weights, num_features, "forward")

    def feature_selection(
        self, data: Any, labels: Any, weights: Any, num_features: int, method: str
    ) -> Ints:
        """The columns of `data` to explain with.

        `method` is `"forward_selection"`, `"highest_weights"` (coefficient × the instance's
        value), `"lasso_path"`, `"none"` for all, or `"auto"`: forward for up to six features.
        """
        selection = _selection(method, num_features)
        if selection is None:
            return np.arange(np.shape(data)[1])
        if selection == "forward":
            return self.forward_selection(data, labels, weights, num_features)
        return _select_given(data, labels, weights, num_features, selection)

    def explain_instance_with_data(
        self,
        neighborhood_data: Any,
        neighborhood_labels: Any,
        distances: Any,
        label: int,
        num_features: int,
        feature_selection: str = "auto",
        model_regressor: Any = None,
    ) -> _Answer:
        """Select features, and fit one output on them.

        Args:
            neighborhood_data: (n, d), dense or sparse: the samples' readable features.
            neighborhood_labels: (n, k), the model's outputs at them.
            distances: (n,), from the instance.
            label: The column to explain.
            num_features: At most this many features are kept.
            feature_selection: See `feature_selection`.
            model_regressor: An estimator with `coef_` and `intercept_`, whose `fit` takes
                `sample_weight`. By default, Ridge regression with a penalty of 1.

        Returns:
            The intercept; (feature, weight) pairs, largest absolute weight first; the weighted R²
            on these samples; and the surrogate at the instance, in an array of one.
        """
        weights = self._weights(distances)
        values = _floats(neighborhood_labels, "neighborhood_labels")[:, label]
        data = neighborhood_data
        data = data.tocsr() if is_sparse(data) else _floats(data, "neighborhood_data")
        if not data.shape[0] == len(values) == len(weights):
            raise LimetteError(
                f"There are {data.shape[0]:,} samples, {len(values):,} rows of outputs and "
                f"{len(weights):,} distances. Give one of each for every sample."
            )
        features = np.asarray(
            self.feature_selection(data, values, weights, num_features, feature_selection), np.intp
        )
        if model_regressor is None:
            coefficients, intercept = _ridge(data[:, features], values, weights, _FINAL_ALPHA)
            fitted = data[:, features] @ coefficients + intercept
            spread = weights @ (values - np.average(values, weights=weights)) ** 2
            varies = np.ptp(values[weights > 0]) > 0
            score = 1 - float(weights @ (values - fitted) ** 2 / spread) if varies else 1.0
            answer = intercept, _ranked(features, coefficients), score, fitted[:1]
        else:
            answer = _regress(model_regressor, data, values, weights, features)
        self._tell(answer[0], answer[3][0], values[0])
        return answer

    def _weights(self, distances: Any) -> Floats:
        weights = np.asarray(self.kernel_fn(distances), dtype=float).ravel()
        usable = np.isfinite(weights).all() and (weights >= 0).all() and weights.any()
        if len(weights) != np.size(distances) or not usable:
            raise LimetteError(
                "The kernel must give each distance a finite weight of 0 or more, and not all 0. "
                "Check the kernel, its width and the distance metric."
            )
        return weights

    def _tell(self, intercept: float, local: float, prediction: float) -> None:
        if self.verbose:
            print(f"Intercept {intercept:.6g}, surrogate {local:.6g}, model {prediction:.6g}")


def _random_state(seed: Any) -> np.random.RandomState:
    """None stands for NumPy's global state, which is how many `lime` programs seed."""
    from sklearn.utils import check_random_state

    try:
        state: np.random.RandomState = check_random_state(seed)
    except ValueError:
        raise LimetteError(
            f"random_state must be None, a seed under 2³² or a numpy RandomState, not {seed!r}."
        ) from None
    return state


def _selection(method: str, num_features: int) -> Selection | None:
    """The engine's name for one of `lime`'s selections."""
    names = ("auto", "none", "forward_selection", "highest_weights", "lasso_path")
    check_choice("feature_selection", method, names)
    if method == "none":
        return None
    few = check_count("num_features", num_features) <= _MOST_FOR_FORWARD
    if method == "auto":
        return "forward" if few else "highest_weights"
    return cast(Selection, method.removesuffix("_selection"))


def _floats(array: Any, what: str) -> Floats:
    floats = np.asarray(array, dtype=float)
    if not np.isfinite(floats).all():
        raise LimetteError(f"{what} holds NaN or infinite values. Give finite numbers.")
    return floats


def _filled_columns(data: Any) -> tuple[Ints, Floats]:
    """The columns that hold anything, and those as a dense array."""
    if not is_sparse(data):
        return np.arange(np.shape(data)[1]), _floats(data, "The samples")
    data = data.tocsr()
    columns = np.unique(data.indices).astype(np.intp)
    return columns, _floats(data[:, columns].toarray(), "The samples")


def _select(sample: WeightedSample, values: Floats, count: int, method: Selection | None) -> Ints:
    """The features that the engine's fit would keep."""
    covariance, weights = sample.law.covariance, sample.weights
    if method is None:
        return np.arange(sample.law.features)
    moments = weights * (values - weights @ values) @ sample.off
    if method == "highest_weights":
        return highest_weights(covariance.solve(moments), count)
    return along_path(covariance, moments, min(count, len(moments)), method)


def _select_given(data: Any, labels: Any, weights: Any, count: int, method: Selection) -> Ints:
    columns, dense = _filled_columns(data)
    values, weights = _floats(labels, "labels"), _floats(weights, "weights")
    if method != "highest_weights":
        return columns[_select(WeightedSample.of(dense, weights), values, count, method)]
    coefficients, _ = _ridge(dense, values, weights, _RANKING_ALPHA)
    return columns[highest_weights(coefficients * dense[0], count)]


def _ridge(data: Any, values: Floats, weights: Floats, alpha: float) -> tuple[Floats, float]:
    """The coefficients and the intercept. Made dense, as the solver for sparse data is rough."""
    from sklearn.linear_model import Ridge

    (columns, dense), coefficients = _filled_columns(data), np.zeros(data.shape[1])
    if not len(columns):
        return coefficients, float(np.average(values, weights=weights))
    ridge = Ridge(alpha).fit(dense, values, weights)
    coefficients[columns] = ridge.coef_
    return coefficients, float(ridge.intercept_)


def _ranked(features: Ints, weights: Floats) -> list[tuple[int, float]]:
    order = highest_weights(weights, len(weights))
    return list(zip(features[order].tolist(), weights[order].tolist(), strict=True))


def _regress(
    regressor: Any, data: NDArray[Any], values: Floats, weights: Floats, features: Ints
) -> _Answer:
    """The fit by the user's own estimator."""
    chosen = data[:, features]
    regressor.fit(chosen, values, sample_weight=weights)
    if not (hasattr(regressor, "coef_") and hasattr(regressor, "intercept_")):
        raise LimetteError(
            f"A fitted {type(regressor).__name__} has no coef_ and intercept_. "
            "Give a linear model as model_regressor."
        )
    return (
        float(np.ravel(regressor.intercept_)[0]),
        _ranked(features, np.ravel(regressor.coef_)),
        float(regressor.score(chosen, values, sample_weight=weights)),
        np.asarray(regressor.predict(chosen[:1])),
    )
