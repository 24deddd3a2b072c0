"""The explainer for rows of a table."""

import inspect
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, final

import numpy as np

from limette.engine.exact.shortcut import ExactShortcut, not_exact
from limette.errors import LimetteError, check_choice
from limette.explainers.base import Explainer
from limette.explanation.groups import SuggestedGroups
from limette.explanation.instances import Cell
from limette.models.adapt import adapt, threshold_setting
from limette.models.predictor import Activation, TaskType
from limette.neighborhoods.base import Neighborhood
from limette.neighborhoods.space import Space
from limette.neighborhoods.tabular.cells import plain
from limette.neighborhoods.tabular.dense import DenseTable
from limette.neighborhoods.tabular.methods import METHODS
from limette.neighborhoods.tabular.options import Header, TableOptions, listed
from limette.neighborhoods.tabular.partial import PartialTable
from limette.neighborhoods.tabular.patterns.hint import warning_on_left_out, warning_on_patterns
from limette.neighborhoods.tabular.rows import Rows, many_rows, one_row
from limette.neighborhoods.tabular.sparse import SparseTable
from limette.neighborhoods.tabular.storage.frames import (
    Frame,
    is_sparse,
    is_table,
    take_apart,
    without_tensor,
)
from limette.neighborhoods.tabular.tally import Tally
from limette.sampling.kernels import Kernel

# Redrawn values are noisy, so rows need more samples than texts do, where memory allows.
_NARROW_COLUMNS = 256
_NARROW_MAX_SAMPLES = 32_768


@final
class TabularExplainer(Explainer):
    """Explains a model's predictions on rows of a table.

    Strings, categories, booleans, dates and missing values need no declaring. The model is sent
    tables of the same type, columns and dtypes as `data`. A row to explain may be a Series, a
    one-row table, a dict, a list or an array; named values are matched by name.

    Args:
        model: A function of a table, or a fitted estimator or pipeline.
        data: The rows to compare with, usually the training rows without their label: a pandas
            or Polars frame, an Arrow table, a NumPy array or a SciPy sparse matrix. Later changes
            to it have no effect. With sparse data, a row's features are its non-zero entries.
        neighborhood: What a weight means. `"values"`: what the row's own value adds over a value
            drawn from the column. `"bins"`: what being in the row's bin or category adds over
            being outside it. `"slopes"`: what one standard deviation more adds.
        bins: How numbers and dates are cut: `"quartile"`, `"decile"`, a count, or a dict from
            column to its edges (or to one of the former). An edge belongs to the bin below it.
        categorical: Columns whose numbers are codes, or a dict from such a column to its levels'
            names: a list by code, or a dict by value.
        feature_names: A name for each column. By default the table's own, else `x0`, `x1`, ….
        groups: A dict from a name to columns that are one feature and are drawn together, such
            as the one-hot columns of a category. `"auto"` takes those of `suggest_groups`. By
            default there are none, and a warning says if some are plainly needed; `{}` omits it.
        class_names: A label for each of the model's outputs.
        task: `"classification"` or `"regression"`, where the model does not tell.
        kernel_width: How far the neighborhood reaches. By default 0.75 √(number of features).
        batch_size: The most rows to send the model at once. By default memory sets it.
        activation: `"softmax"` or `"sigmoid"`, to turn raw scores into probabilities.
        threshold: The probability of the second of two classes from which it is predicted. By
            default the model's own `predict` decides, or else the largest output.
        exact: By default, weights are worked out from a tree or linear model's insides wherever
            they can be, and are otherwise sampled. True: exact weights, or an error that says why
            not. False: always sample.
        kernel: `"shapley"` makes the weights Shapley values, which add up to the prediction from
            one baseline for all rows. Only with `neighborhood="values"`.
        text: Columns whose words are features, beside the other columns and on one scale with
            them. Only with `neighborhood="values"`.
        fixed: Columns or groups that keep the row's own values, and so have no weights.

    Raises:
        LimetteError: For empty data, over 20,000 features, or an option that does not fit.

    Examples:
        >>> import limette
        >>> def price(rows):
        ...     return 10 * rows[:, 0] + rows[:, 1]
        >>> data = [[1, 40], [2, 60], [3, 80]]
        >>> explainer = limette.TabularExplainer(price, data, feature_names=["rooms", "area"])
        >>> [(name, round(weight)) for name, weight in explainer.explain([3, 40]).as_list()]
        [('area = 40', -20), ('rooms = 3', 10)]
    """

    # For the pickles of earlier releases.
    _dense: tuple[DenseTable, TableOptions] | None = None
    _suggested: SuggestedGroups | None = None
    _warning: str | None = None

    def __init__(
        self,
        model: Any,
        data: Any,
        *,
        neighborhood: Literal["values", "bins", "slopes"] = "values",
        bins: Literal["quartile", "decile"] | int | Mapping[Any, Any] = "quartile",
        categorical: Iterable[Hashable] | Mapping[Any, Any] | None = None,
        feature_names: Iterable[str] | None = None,
        groups: Mapping[str, Iterable[Hashable]] | Literal["auto"] | None = None,
        class_names: Iterable[Any] | None = None,
        task: TaskType | None = None,
        kernel_width: float | None = None,
        batch_size: int | None = None,
        activation: Activation | None = None,
        threshold: float | None = None,
        exact: bool | None = None,
        kernel: Literal["shapley"] | None = None,
        text: Iterable[Hashable] | None = None,
        fixed: Iterable[Hashable] | None = None,
    ) -> None:
        if not (exact is None or isinstance(exact, bool | np.bool_)):
            raise LimetteError(f"exact must be None, True or False, not {exact!r}.")
        exact = None if exact is None else bool(exact)
        adapted = adapt(
            model, class_names=class_names, task=task, activation=activation, threshold=threshold
        )
        super().__init__(adapted, kernel_width, batch_size, kernel)
        check_choice("neighborhood", neighborhood, METHODS)
        if self._kernel.is_shapley and neighborhood != "values":
            raise LimetteError(
                f'kernel="shapley" does not go with neighborhood="{neighborhood}", whose weights '
                "are not about the row's own values and so cannot add up to its prediction. Use "
                'neighborhood="values", or leave out kernel.'
            )
        data = _checked_table(data)
        frame = None if is_sparse(data) else take_apart(data)
        header = Header(data.shape[1], frame.labels if frame else None, feature_names)
        tallies: dict[int, Tally] = {}
        if isinstance(groups, str) and groups == "auto":
            # They are read twice, and may be iterators.
            text, fixed = _once("text", text), _once("fixed", fixed)
            categorical = _once("categorical", categorical)
            groups, tallies = _automatic(frame, header, bins, categorical, text, fixed)
            self._suggested = groups
        options = TableOptions(header, bins, categorical, groups, text, fixed)
        self._table, dense = _table(data, frame, options, neighborhood, self._kernel, tallies)
        if dense is not None:
            self._dense = dense, options
            if groups is None:
                self._warning = warning_on_patterns(dense, {*options.text, *options.fixed})
            elif isinstance(groups, SuggestedGroups):
                self._warning = warning_on_left_out(groups)
        # A function has nothing to read, and need not pay for importing the readers.
        reads = exact or (exact is None and not inspect.isfunction(model))
        if reads and isinstance(self._table, DenseTable) and neighborhood != "slopes":
            self._shortcut = ExactShortcut(model, adapted, self._table, self._kernel, bool(exact))
        elif exact and (options.text or options.fixed):
            raise not_exact("text= and fixed= are always sampled")
        elif exact:
            raise not_exact("the data is sparse" if frame is None else '"slopes" adds normal noise')
        if frame is not None and data.shape[1] <= _NARROW_COLUMNS and not options.text:
            self._default_max_samples = _NARROW_MAX_SAMPLES
        roles = {"text": options.text, "fixed": options.fixed}
        self._options: dict[str, Cell] = {
            "neighborhood": neighborhood,
            "bins": "by column" if isinstance(bins, Mapping) else plain(bins),
            "data": f"{data.shape[0]} × {data.shape[1]}, checksum {self._table.digest}",
            **threshold_setting(threshold),
            **({} if exact is None else {"exact": exact}),
            **{role: ", ".join(map(header.name, own)) for role, own in roles.items() if own},
        }

    def suggest_groups(self) -> SuggestedGroups:
        """Find the columns of `data` that only occur in certain combinations.

        They are one-hot blocks, codes with their names, values that are absent together, totals
        with their parts or factors, and values that never meet. Correlation alone joins nothing.
        The result has the evidence for each group, and can be passed as `groups`. It heeds `text`,
        `fixed` and the edges in `bins`. The model is not called.

        Raises:
            LimetteError: For sparse data, or over 2,000 columns.

        Examples:
            >>> import limette
            >>> data = [[n % 3 == 0, n % 3 == 1, n % 3 == 2, n % 7] for n in range(63)]
            >>> names = ["color_red", "color_green", "color_blue", "size"]
            >>> dict(limette.TabularExplainer(sum, data, feature_names=names).suggest_groups())
            {'color': ['color_red', 'color_green', 'color_blue']}
        """
        from limette.neighborhoods.tabular.patterns.search import groups_in_table

        if isinstance(self._table, SparseTable):
            raise _not_dense("suggest_groups()")
        if self._dense is None:
            raise LimetteError(
                "This explainer was pickled by an earlier release, which did not keep the data's "
                "rows. Make it again."
            )
        return groups_in_table(*self._dense) if self._suggested is None else self._suggested

    def _settings(self) -> dict[str, Cell]:
        return dict(self._options)

    def _neighborhood(self, instance: Any) -> Neighborhood:
        return self._neighborhoods(one_row(instance))[0]

    def _space(self, instance: Any) -> Space:
        from limette.neighborhoods.tabular.space import row_space

        return row_space(self._table, self._neighborhood(instance))

    def _collect(self, instances: Any) -> Rows:
        return many_rows(instances)

    def _neighborhoods(self, chunk: Rows) -> Sequence[Neighborhood]:
        found = self._table.neighborhoods(chunk)
        for neighborhood in found if self._warning else ():
            neighborhood.warnings += (str(self._warning),)
        return found


def _automatic(
    frame: Frame | None, header: Header, bins: Any, categorical: Any, text: Any, fixed: Any
) -> tuple[SuggestedGroups, dict[int, Tally]]:
    from limette.neighborhoods.tabular.patterns.search import groups_in_frame

    if frame is None:
        raise _not_dense('groups="auto"')
    # The other names may be those of the groups that are yet to be found.
    columns = [name for name in fixed or () if not isinstance(name, str) or header.has(name)]
    return groups_in_frame(frame, TableOptions(header, bins, categorical, None, text, columns))


def _once(option: str, given: Any) -> Any:
    return given if given is None or isinstance(given, Mapping) else listed(option, given)


def _not_dense(what: str) -> LimetteError:
    return LimetteError(
        f"{what} needs dense data, since a sparse row's features are its non-zero entries and "
        "cannot be grouped. Pass data.toarray()."
    )


def _table(
    data: Any,
    frame: Frame | None,
    options: TableOptions,
    neighborhood: str,
    kernel: Kernel,
    tallies: Mapping[int, Tally],
) -> tuple[SparseTable | DenseTable | PartialTable, DenseTable | None]:
    """The table that makes neighborhoods, and the dense one that it is or holds."""
    is_partial = options.text or options.fixed
    if options.text and neighborhood != "values":
        raise LimetteError(
            f'text does not go with neighborhood="{neighborhood}": a word has no bin and no slope. '
            'Use neighborhood="values", or leave out text.'
        )
    if frame is None:
        if is_partial:
            raise LimetteError("text and fixed need dense data. Pass a frame or an array.")
        return SparseTable(data, options, METHODS[neighborhood], kernel), None
    table = DenseTable(frame, options, METHODS[neighborhood], kernel, tallies)
    return PartialTable(table, frame, options, kernel) if is_partial else table, table


def _checked_table(data: Any) -> Any:
    if isinstance(data, list) and all(isinstance(row, list | tuple | np.ndarray) for row in data):
        objects = np.array(data, dtype=object)
        # NumPy would turn the numbers beside a string into strings.
        typed = np.array(data) if objects.ndim == 2 else objects
        data = typed if typed.dtype.kind in "biuf" else objects
    data = without_tensor(data)
    if not is_table(data):
        shape = f" of shape {data.shape}" if hasattr(data, "shape") else ""
        raise LimetteError(
            f"data must be a table of rows and columns, not {type(data).__name__}{shape}. Pass a "
            "pandas or Polars DataFrame, an Arrow table, a 2-D NumPy array or a sparse matrix."
        )
    if 0 in data.shape:
        raise LimetteError(
            f"data is empty: {data.shape[0]:,} rows and {data.shape[1]:,} columns. "
            "Pass rows like those that the model was trained on."
        )
    return data
