"""Cut numeric columns into bins, and draw numbers back from the bins."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from limette.arrays import Floats
from limette.compat._sources import normals_of, truncated_normal
from limette.compat.lime_base import _random_state
from limette.errors import LimetteError

__all__ = [
    "BaseDiscretizer",
    "DecileDiscretizer",
    "EntropyDiscretizer",
    "QuartileDiscretizer",
    "StatsDiscretizer",
]


class BaseDiscretizer(ABC):
    """A subclass says in `bins` where to cut. A missing value is in no bin, and stays NaN.

    Args:
        data: (n, d) numbers.
        categorical_features: The positions of the columns to leave as they are.
        feature_names: A name for each column.
        labels: Each row's class, for `bins`.
        random_state: A seed or a `RandomState`, for `undiscretize`.
        data_stats: The bins' `means`, `stds`, `mins` and `maxs`, in place of those of `data`.

    Attributes:
        to_discretize: The positions of the other columns.
        names: Position to a rule for each bin, such as `2.00 < x <= 3.00`.
        lambdas: Position to a function from values to their bins' numbers.
        means: Position to each bin's mean. `stds`, `mins` and `maxs` are alike.

    Examples:
        >>> import numpy as np
        >>> from limette.compat.discretize import QuartileDiscretizer
        >>> QuartileDiscretizer(np.arange(9.0)[:, None], [], ["age"]).names[0]
        ['age <= 2.00', '2.00 < age <= 4.00', '4.00 < age <= 6.00', 'age > 6.00']
    """

    def __init__(
        self,
        data: Any,
        categorical_features: Sequence[int],
        feature_names: Sequence[Any],
        labels: Any = None,
        random_state: Any = None,
        data_stats: Any = None,
    ) -> None:
        data, kept = np.asarray(data), set(categorical_features)
        self.to_discretize = [j for j in range(data.shape[1]) if j not in kept]
        self.data_stats = data_stats
        self.random_state = _random_state(random_state)
        self.names: dict[int, list[str]] = {}
        self.lambdas: dict[int, Any] = {}
        given = data_stats or {}
        self.means, self.stds = given.get("means", {}), given.get("stds", {})
        self.mins, self.maxs = given.get("mins", {}), given.get("maxs", {})

        all_edges = [np.unique(np.asarray(cuts, dtype=float)) for cuts in self.bins(data, labels)]
        usable = all(len(edges) and not np.isnan(edges).any() for edges in all_edges)
        if len(all_edges) < len(self.to_discretize) or not usable:
            raise LimetteError(
                f"{type(self).__name__}.bins must give at least one edge, and no NaN, for each of "
                f"the {len(self.to_discretize)} columns in to_discretize."
            )
        for feature, edges in zip(self.to_discretize, all_edges, strict=False):
            name, cuts = feature_names[feature], _written(edges)
            inner = [f"{low} < {name} <= {high}" for low, high in pairwise(cuts)]
            self.names[feature] = [f"{name} <= {cuts[0]}", *inner, f"{name} > {cuts[-1]}"]
            self.lambdas[feature] = partial(_bin_numbers, edges)
            if not data_stats:
                self._describe(feature, _present(data[:, feature]), edges)

    def _describe(self, feature: int, values: Floats, edges: Floats) -> None:
        bins = edges.searchsorted(values)
        means, deviations = [], []
        for number in range(len(edges) + 1):
            inside = values[bins == number]
            # Measured from one of its own values, a bin that holds no other gives it back exactly.
            offsets, anchor = (inside - inside[0], inside[0]) if len(inside) else (np.zeros(1), 0)
            means.append(float(anchor + offsets.mean()))
            deviations.append(float(offsets.std()))
        self.means[feature], self.stds[feature] = means, deviations
        self.mins[feature] = [float(values.min()), *edges.tolist()]
        self.maxs[feature] = [*edges.tolist(), float(values.max())]

    @abstractmethod
    def bins(self, data: Any, labels: Any) -> Sequence[Any]:
        """The edges for each column in `to_discretize`. A bin includes its upper edge."""

    def discretize(self, data: Any) -> Any:
        """A copy of a row or of rows, with each number replaced by its bin's number."""
        result = np.array(data)
        for feature, bin_numbers in self.lambdas.items():
            result[..., feature] = bin_numbers(result[..., feature])
        return result

    def get_undiscretize_values(self, feature: int, values: Any) -> Floats:
        """For each bin number, a draw from that bin's truncated normal."""
        bins = np.asarray(values, dtype=float)
        normals = normals_of(self._statistics(feature), np.nan_to_num(bins))
        drawn = truncated_normal(self.random_state.random_sample(bins.shape), *normals.T)
        return np.where(np.isnan(bins), np.nan, drawn)

    def undiscretize(self, data: Any) -> Floats:
        """A copy of a row or of rows, with each bin number replaced by a draw from its bin."""
        result = np.array(data, dtype=float)
        rows = np.atleast_2d(result)
        for feature in self.means:
            bins = rows[:, feature]
            known = ~np.isnan(bins)
            bins[known] = self.get_undiscretize_values(feature, bins[known].astype(int))
        return result

    def _statistics(self, feature: int) -> list[Any]:
        return [table.get(feature, ()) for table in (self.mins, self.maxs, self.means, self.stds)]

    def _columns(self, data: Any) -> Iterator[Floats]:
        return (_present(data[:, feature]) for feature in self.to_discretize)


class StatsDiscretizer(BaseDiscretizer):
    """Cuts at `data_stats["bins"]`, which maps each column's position to its edges.

    Examples:
        >>> import numpy as np
        >>> from limette.compat.discretize import StatsDiscretizer
        >>> ages, stats = np.arange(9.0)[:, None], {"bins": {0: [5]}}
        >>> StatsDiscretizer(ages, [], ["age"], data_stats=stats).names[0]
        ['age <= 5.00', 'age > 5.00']
    """

    def bins(self, data: Any, labels: Any) -> Sequence[Any]:
        """The edges that were given."""
        given = (self.data_stats or {}).get("bins") or {}
        if lacking := [feature for feature in self.to_discretize if given.get(feature) is None]:
            raise LimetteError(
                f"The statistics have no 'bins' for the columns {lacking[:10]}. Give their edges, "
                "or list them in categorical_features."
            )
        return [np.array(given[feature]) for feature in self.to_discretize]


class _FromData(BaseDiscretizer):
    def __init__(
        self,
        data: Any,
        categorical_features: Sequence[int],
        feature_names: Sequence[Any],
        labels: Any = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(data, categorical_features, feature_names, labels, random_state)


class QuartileDiscretizer(_FromData):
    """Four bins a column, or fewer where values tie.

    Examples:
        >>> import numpy as np
        >>> from limette.compat.discretize import QuartileDiscretizer
        >>> QuartileDiscretizer(np.arange(9.0)[:, None], [], ["age"]).names[0][0]
        'age <= 2.00'
    """

    def bins(self, data: Any, labels: Any) -> Sequence[Any]:
        """The quartiles."""
        return [np.percentile(values, [25, 50, 75]) for values in self._columns(data)]


class DecileDiscretizer(_FromData):
    """Ten bins a column, or fewer where values tie.

    Examples:
        >>> import numpy as np
        >>> from limette.compat.discretize import DecileDiscretizer
        >>> DecileDiscretizer(np.arange(11.0)[:, None], [], ["age"]).names[0][0]
        'age <= 1.00'
    """

    def bins(self, data: Any, labels: Any) -> Sequence[Any]:
        """The deciles."""
        return [np.percentile(values, range(10, 100, 10)) for values in self._columns(data)]


class EntropyDiscretizer(_FromData):
    """Up to eight bins a column, which part the classes in `labels` best.

    Examples:
        >>> import numpy as np
        >>> from limette.compat.discretize import EntropyDiscretizer
        >>> EntropyDiscretizer(np.arange(4.0)[:, None], [], ["age"], [0, 0, 0, 1]).names[0]
        ['age <= 2.50', 'age > 2.50']
    """

    def bins(self, data: Any, labels: Any) -> Sequence[Any]:
        """The thresholds of a tree of depth 3 on each column, or its median if there are none."""
        from sklearn.tree import DecisionTreeClassifier

        if labels is None or len(labels) != len(data):
            raise LimetteError("The entropy discretizer needs training_labels, one for each row.")
        edges = []
        for feature, values in zip(self.to_discretize, self._columns(data), strict=True):
            known, cuts = ~np.isnan(data[:, feature].astype(float)), []
            if known.any():
                # With a single column, the seed breaks no tie.
                learner = DecisionTreeClassifier(criterion="entropy", max_depth=3, random_state=0)
                tree = learner.fit(values[:, None], np.asarray(labels)[known]).tree_
                cuts = sorted(tree.threshold[tree.feature == 0])
            edges.append(np.array(cuts or [np.median(values)]))
        return edges


def _written(edges: Floats) -> list[str]:
    """With two decimals, or as many more as tell the edges apart and show that they are not 0."""
    for decimals in range(2, 17):
        texts = [f"{edge:.{decimals}f}" for edge in edges]
        shown = set(map(float, texts))
        if len(shown) == len(edges) and any(shown) == edges.any():
            return texts
    return list(map(repr, edges.tolist()))


def _present(column: Any) -> Floats:
    """The values that are not missing, or a lone zero if none is left."""
    values = np.asarray(column, dtype=float)
    values = values[~np.isnan(values)]
    return values if len(values) else np.zeros(1)


def _bin_numbers(edges: Floats, values: Any) -> Any:
    values = np.asarray(values, dtype=float)
    numbers, missing = edges.searchsorted(values), np.isnan(values)
    return np.where(missing, np.nan, numbers) if missing.any() else numbers
