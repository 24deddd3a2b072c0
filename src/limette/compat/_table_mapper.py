"""The names and values of one row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from limette.compat.explanation import DomainMapper
from limette.explanation.instances import Cell, TableInstance
from limette.neighborhoods.base import Feature
from limette.neighborhoods.tabular.storage.frames import is_sparse


class TableDomainMapper(DomainMapper):
    """Names a row's features. Assign to its lists to change what the views show.

    Attributes:
        exp_feature_names: A name for each column, such as `age` or `sex=male`.
        feature_names: The same list. If another is assigned, the row is shown with that.
        discretized_feature_names: A rule for each column. If not None, weights carry these.
        feature_values: The row's values as text, for `feature_indexes` or else for all columns.
        feature_indexes: The columns that are features of a sparse row.
        scaled_row: The row as the surrogate sees it.
        categorical_features: The positions of those that are on or off.

    Examples:
        >>> from limette.compat.lime_tabular import TableDomainMapper
        >>> TableDomainMapper(["age", "fee"], ["40", "9"], [0, 0], []).map_exp_ids([(1, 0.5)])
        [('fee', 0.5)]
    """

    def __init__(
        self,
        feature_names: Sequence[Any],
        feature_values: Sequence[Any],
        scaled_row: Any,
        categorical_features: Sequence[int],
        discretized_feature_names: Sequence[Any] | None = None,
        feature_indexes: Any = None,
    ) -> None:
        self.exp_feature_names = self.feature_names = self._first_names = feature_names
        self.discretized_feature_names = discretized_feature_names
        self.feature_values, self.feature_indexes = feature_values, feature_indexes
        self.scaled_row, self.categorical_features = scaled_row, categorical_features
        self.all_categorical = not is_sparse(scaled_row) and (
            len(categorical_features) == len(scaled_row)
        )
        # What a position, name and text stand for, such as ("sex", "male") for `sex=male`, True.
        self._cells: dict[tuple[int, str, str], tuple[str, Cell]] = {}

    def map_exp_ids(self, exp: Any) -> Any:  # type: ignore[override]
        """(name, weight) pairs for (column, weight) pairs."""
        names = self.discretized_feature_names
        names = self.exp_feature_names if names is None else names
        return [(names[id_], weight) for id_, weight, *_ in exp]

    def visualize_instance_html(  # type: ignore[override]
        self,
        exp: Any,
        label: int,
        div_name: str,
        exp_object_name: str,
        show_table: bool = True,
        show_all: bool = False,
    ) -> str:
        """See `DomainMapper.visualize_instance_html`."""
        return super().visualize_instance_html(exp, label, div_name, exp_object_name)

    def _cell(self, position: int) -> tuple[str, Cell]:
        assigned = self.feature_names is not self._first_names
        names = self.feature_names if assigned else self.exp_feature_names
        column = position if self.feature_indexes is None else self.feature_indexes[position]
        written = str(names[column]), str(self.feature_values[position])
        return self._cells.get((position, *written), written)

    def _instance(self) -> TableInstance:
        cells = [self._cell(position) for position in range(len(self.feature_values))]
        return TableInstance(tuple(name for name, _ in cells), tuple(cell for _, cell in cells))

    def _describe(self, id_: int, description: str) -> tuple[int, Feature]:
        position = id_
        if self.feature_indexes is not None:
            position = int(np.flatnonzero(np.asarray(self.feature_indexes) == id_)[0])
        name, value = self._cell(position)
        return position, Feature(name, description, description, value)
