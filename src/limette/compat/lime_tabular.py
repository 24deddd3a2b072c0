"""`lime`'s explainers for rows of a table, and for windows of time steps."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from limette.compat._call import DEFAULT_LABELS, Call, new_base
from limette.compat._fitting import by_design, by_samples, outputs_at
from limette.compat._frames import Layout, numbers
from limette.compat._locating import Locator
from limette.compat._table_mapper import TableDomainMapper
from limette.compat.discretize import (
    BaseDiscretizer,
    DecileDiscretizer,
    EntropyDiscretizer,
    QuartileDiscretizer,
    StatsDiscretizer,
)
from limette.compat.explanation import Explanation, _checked_mode
from limette.errors import LimetteError, check_choice, check_feature_count, did_you_mean
from limette.neighborhoods.tabular.storage.frames import is_sparse
from limette.optional import is_instance

__all__ = [
    "BaseDiscretizer",
    "DecileDiscretizer",
    "EntropyDiscretizer",
    "LimeTabularExplainer",
    "QuartileDiscretizer",
    "RecurrentTabularExplainer",
    "StatsDiscretizer",
    "TableDomainMapper",
]

_DISCRETIZERS: dict[str, type[BaseDiscretizer]] = {
    "quartile": QuartileDiscretizer,
    "decile": DecileDiscretizer,
    "entropy": EntropyDiscretizer,
}
_STATISTICS = ("means", "mins", "maxs", "stds", "feature_values", "feature_frequencies")


class LimeTabularExplainer:
    """Explains a prediction on a row. `LimeTextExplainer` documents the options not listed.

    Args:
        training_data: An array, a sparse matrix, or a pandas, Polars or Arrow frame. A frame's
            columns that do not hold numbers are categorical.
        mode: `"classification"` or `"regression"`.
        training_labels: Each row's class, for the entropy discretizer.
        feature_names: By default a frame's own, or the columns' numbers.
        categorical_features: The positions or names of columns whose numbers are categories.
        categorical_names: Position to the name of each of those numbers.
        kernel_width: By default 0.75 × √columns.
        discretize_continuous: Whether a number's feature is being in the row's bin, whose values
            are drawn from a truncated normal. Otherwise, and always for sparse data, numbers get
            normal noise, and their weights are slopes per standard deviation.
        discretizer: `"quartile"`, `"decile"`, `"entropy"`, or a `BaseDiscretizer`.
        sample_around_instance: Whether that noise is centred on the row, and not on the mean.
        training_data_stats: Stands in for the data's own bins and frequencies: `bins`, `means`,
            `stds`, `mins`, `maxs`, `feature_values` and `feature_frequencies`, each by position.

    Examples:
        >>> import numpy as np
        >>> from limette.compat.lime_tabular import LimeTabularExplainer
        >>> data = np.arange(18.0).reshape(9, 2)
        >>> explainer = LimeTabularExplainer(data, "regression", feature_names=["a", "b"])
        >>> explainer.explain_instance(data[8], lambda rows: rows[:, 0]).as_list()[0][0]
        'a > 12.00'
    """

    def __init__(
        self,
        training_data: Any,
        mode: str = "classification",
        training_labels: Any = None,
        feature_names: Any = None,
        categorical_features: Any = None,
        categorical_names: Any = None,
        kernel_width: float | None = None,
        kernel: Callable[..., Any] | None = None,
        verbose: bool = False,
        class_names: Any = None,
        feature_selection: str = "auto",
        discretize_continuous: bool = True,
        discretizer: Any = "quartile",
        sample_around_instance: bool = False,
        random_state: Any = None,
        training_data_stats: Any = None,
    ) -> None:
        from sklearn.preprocessing import StandardScaler

        self.mode, self.class_names = _checked_mode(mode), class_names
        self.feature_selection = feature_selection
        self.sample_around_instance = sample_around_instance
        self.training_data_stats = stats = training_data_stats
        if stats:
            self.validate_training_data_stats(stats)
        self._layout, data = Layout.of(training_data)
        self._locator = Locator()
        width = data.shape[1]
        if not is_sparse(data):
            check_feature_count(width, "Give wide data as a sparse matrix.")
        kernel_width = 0.75 * math.sqrt(width) if kernel_width is None else kernel_width
        self.base = new_base(kernel, kernel_width, verbose, random_state)
        self.random_state = self.base.random_state

        if feature_names is None:
            feature_names = map(str, self._layout.header.labels or range(width))
        self.feature_names = list(feature_names)
        if len(self.feature_names) < width:
            raise LimetteError(
                f"training_data has {width:,} columns, and feature_names only "
                f"{len(self.feature_names):,} names. Name every column."
            )
        declared = self._positions(() if categorical_features is None else categorical_features)
        self._layout.declare(declared)
        self.categorical_features = list(dict.fromkeys([*declared, *self._layout.codes]))
        # A list here is a common slip, which `lime` lets pass.
        named = categorical_names.items() if hasattr(categorical_names, "items") else ()
        self.categorical_names = {self._by_name(column): names for column, names in named}

        self.scaler = StandardScaler(with_mean=False).fit(data)
        self.discretizer: Any = None
        if discretize_continuous and not is_sparse(data):
            self.discretizer = self._discretizer(discretizer, data, training_labels)
            self.categorical_features = list(range(width))
            data = data if stats else self.discretizer.discretize(data)
        self.scaler.mean_[self.categorical_features] = 0
        self.scaler.scale_[self.categorical_features] = 1
        self.feature_values: dict[int, Any] = {}
        self.feature_frequencies: dict[int, Any] = {}
        self._count_levels(data.tocsc() if is_sparse(data) else data)

    def _by_name(self, column: Any) -> Any:
        named = isinstance(column, str) and column in self.feature_names
        return self.feature_names.index(column) if named else column

    def _positions(self, columns: Iterable[Any]) -> list[int]:
        width, positions = self._layout.header.width, []
        for column in map(self._by_name, columns):
            whole = isinstance(column, int | np.integer) and not isinstance(column, bool)
            if not (whole and -width <= column < width):
                raise LimetteError(
                    f"categorical_features holds {column!r}. Give names of columns, or positions "
                    f"under {width}.{did_you_mean(column, self.feature_names)}"
                )
            positions.append(int(column) % width)
        return positions

    def _discretizer(self, choice: Any, data: Any, labels: Any) -> BaseDiscretizer:
        given = data, self.categorical_features, self.feature_names, labels, self.random_state
        if self.training_data_stats:
            return StatsDiscretizer(*given, self.training_data_stats)
        if isinstance(choice, BaseDiscretizer):
            return choice
        check_choice("discretizer, unless it is a BaseDiscretizer,", choice, _DISCRETIZERS)
        return _DISCRETIZERS[choice](*given)

    def _count_levels(self, data: Any) -> None:
        stats = self.training_data_stats
        for j in self.categorical_features:
            if not stats:
                column = data[:, [j]].toarray() if is_sparse(data) else data[:, j]
                levels, counts = np.unique(column, return_counts=True)
            else:
                try:
                    levels, counts = stats["feature_values"][j], stats["feature_frequencies"][j]
                except LookupError:
                    raise LimetteError(
                        f"training_data_stats lacks the values or frequencies of column {j}."
                    ) from None
            self.feature_values[j] = list(levels)
            self.feature_frequencies[j] = np.array(counts) / sum(counts)

    @staticmethod
    def convert_and_round(values: Iterable[float]) -> list[str]:
        """Each number as text, with two decimals."""
        return [f"{value:.2f}" for value in values]

    @staticmethod
    def validate_training_data_stats(training_data_stats: Any) -> None:
        """Refuse statistics that lack one of their keys."""
        if lacking := [key for key in _STATISTICS if key not in training_data_stats]:
            raise LimetteError(f"training_data_stats also needs the keys {lacking}.")

    def explain_instance(
        self,
        data_row: Any,
        predict_fn: Callable[[Any], Any],
        labels: Iterable[int] = DEFAULT_LABELS,
        top_labels: int | None = None,
        num_features: int = 10,
        num_samples: int = 5000,
        distance_metric: Any = "euclidean",
        model_regressor: Any = None,
        sampling_method: str = "gaussian",
    ) -> Explanation:
        """Explain one row. `LimeTextExplainer.explain_instance` documents the other options.

        Args:
            data_row: An array, a list, a Series, a dict, or a frame or sparse matrix of one row.
            predict_fn: From a batch of rows to their probabilities, or to a regression's values.
            labels: Of a regression with several outputs, the one to explain. By default the first.
            sampling_method: `"gaussian"` or `"lhs"`. They estimate the same weights, and both
                get Limette's own sampling.
        """
        check_choice("sampling_method", sampling_method, ("gaussian", "lhs"))
        row = self._layout.row(data_row, _integers_wanted(predict_fn))
        options = labels, top_labels, num_features, num_samples, distance_metric, model_regressor
        call = Call(self, predict_fn, *options, classifies=self.mode == "classification")
        kernel = call.native_kernel("euclidean")
        neighborhood, mapper = self._locator.locate(self, row, kernel)
        call.settings["neighborhood"] = "slopes" if neighborhood.numeric.any() else "bins"
        if kernel:
            found = by_design(call, neighborhood, adjust=neighborhood.in_standard_units)
        else:
            drawn, data = neighborhood.plain_sample(call.num_samples - 1, call.seed)
            found = by_samples(call, neighborhood, data, outputs_at(call, neighborhood, drawn))
        explanation = Explanation(mapper, self.mode, self.class_names)
        explanation._record(found, neighborhood.ids.tolist(), ranked=bool(call.top))
        return explanation


def _integers_wanted(predict_fn: Any) -> list[int]:
    """The columns that a CatBoost model takes for categories. It refuses floats in them."""
    model: Any = getattr(predict_fn, "__self__", None)
    return model.get_cat_feature_indices() if is_instance(model, "catboost", "CatBoost") else []


class RecurrentTabularExplainer(LimeTabularExplainer):
    """Explains a prediction on a window, from (windows, time steps, features) training data.

    Each feature at each step is a column, from `x_t-2` to the latest, `x_t-0`. Positions in the
    options count those columns: all steps of the first feature, then all of the second.

    Examples:
        >>> import numpy as np
        >>> from limette.compat.lime_tabular import RecurrentTabularExplainer
        >>> windows = np.arange(18.0).reshape(9, 2, 1)
        >>> explainer = RecurrentTabularExplainer(windows, "regression", feature_names=["rain"])
        >>> explainer.explain_instance(windows[8], lambda batch: batch[:, -1, 0]).as_list()[0][0]
        'rain_t-0 > 13.00'
    """

    def __init__(
        self,
        training_data: Any,
        mode: str = "classification",
        training_labels: Any = None,
        feature_names: Sequence[Any] | None = None,
        categorical_features: Any = None,
        categorical_names: Any = None,
        kernel_width: float | None = None,
        kernel: Callable[..., Any] | None = None,
        verbose: bool = False,
        class_names: Any = None,
        feature_selection: str = "auto",
        discretize_continuous: bool = True,
        discretizer: Any = "quartile",
        random_state: Any = None,
    ) -> None:
        windows = numbers(training_data, "training_data")
        if windows.ndim != 3:
            raise LimetteError(
                f"training_data must be (windows, time steps, features), not {windows.shape}."
            )
        count, self.n_timesteps, self.n_features = windows.shape
        names = range(self.n_features) if feature_names is None else feature_names
        super().__init__(
            windows.swapaxes(1, 2).reshape(count, -1),
            mode,
            training_labels,
            [f"{name}_t-{lag}" for name in names for lag in reversed(range(self.n_timesteps))],
            categorical_features,
            categorical_names,
            kernel_width,
            kernel,
            verbose,
            class_names,
            feature_selection,
            discretize_continuous,
            discretizer,
            random_state=random_state,
        )

    def explain_instance(  # type: ignore[override]
        self,
        data_row: Any,
        classifier_fn: Callable[[Any], Any],
        labels: Iterable[int] = DEFAULT_LABELS,
        top_labels: int | None = None,
        num_features: int = 10,
        num_samples: int = 5000,
        distance_metric: Any = "euclidean",
        model_regressor: Any = None,
    ) -> Explanation:
        """Explain one (time steps, features) window. The model gets a batch of such windows."""
        window, shape = numbers(data_row, "data_row"), (self.n_timesteps, self.n_features)
        if window.squeeze().shape != tuple(size for size in shape if size > 1):
            raise LimetteError(f"data_row must have the shape {shape}, not {window.shape}.")
        return super().explain_instance(
            window.reshape(shape).T.ravel(),
            lambda rows: classifier_fn(rows.reshape(-1, *shape[::-1]).swapaxes(1, 2)),
            labels,
            top_labels,
            num_features,
            num_samples,
            distance_metric,
            model_regressor,
        )
