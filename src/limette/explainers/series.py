"""The explainer for time series."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from numbers import Integral
from typing import Any, Literal, final, get_args

from limette.errors import LimetteError, check_choice
from limette.explainers.base import Explainer
from limette.explanation.instances import Cell
from limette.models.adapt import adapt, threshold_setting
from limette.models.predictor import Activation, TaskType
from limette.models.series import WithSum, as_table, is_aeon, of_batches
from limette.neighborhoods.named import fixed_names
from limette.neighborhoods.series.donors import SeriesData
from limette.neighborhoods.series.fills import check_fill
from limette.neighborhoods.series.neighborhood import By, SeriesNeighborhood
from limette.neighborhoods.series.options import SeriesOptions
from limette.neighborhoods.series.reading import is_labelled, shape_of
from limette.neighborhoods.series.windows import check_windows
from limette.neighborhoods.tabular.options import listed


@final
class SeriesExplainer(Explainer):
    """Explains a prediction on a time series by what its windows or channels add over a fill.

    A series is an array or tensor of shape (steps,), (channels, steps) or (steps, channels), or a
    Series or frame with a row for each step. The model gets one array or tensor with a batch axis
    in front, in the same layout and dtype, or a list of frames. For a forecast of several horizons,
    `target` is one's position, or `"sum"`.

    Args:
        model: A function of a batch, an estimator of scikit-learn or aeon, or a network.
        data: Series to fill from: a list or a stack of them, or one long history.
        windows: How many equal windows (by default 12); the steps or times at which a new one
            begins; or `"changes"`, for up to 16 that end where the level or the spread changes.
        by: What a feature is: a `"window"` of all channels, a whole `"channel"`, or `"both"`.
        fill: What replaces a feature that is off. `"interpolate"`, the default without `data`: a
            straight line between its neighbours. `"blend"`, the default with it: another series,
            shifted and tilted to meet them. `"data"`: another series as it is. `"average"`: the
            mean of those at each step. `"mean"`: the channel's own mean. Or a number, or a list or
            dict with a value for each channel.
        time_axis: Of one series' array. By default the longer one, unless `channel_names`, `data`
            or an aeon model show otherwise.
        channel_names: By default a frame's own.
        categorical: Channels whose numbers are codes. Strings and booleans need no declaring.
        fixed: Channels that are never changed, such as a calendar's.
        preprocess: Maps each batch to the model's input.
        class_names: A label for each of the model's outputs.
        task: `"classification"` or `"regression"`, where the model does not tell.
        kernel_width: How far the neighborhood reaches. By default 0.75 √(number of features).
        batch_size: The most series in one call. By default, it is set by their size.
        activation: `"softmax"` or `"sigmoid"`, to turn raw scores into probabilities.
        threshold: The probability of the second of two classes from which it is predicted.
        kernel: `"shapley"` makes the weights Shapley values.

    Examples:
        >>> import limette
        >>> def peak(batch):
        ...     return batch.max(axis=1)
        >>> explainer = limette.SeriesExplainer(peak, windows=3, fill=0)
        >>> strongest = explainer.explain([0, 0, 0, 5, 0, 0]).attributions[0]
        >>> strongest.description, strongest.spans, round(strongest.weight)
        ('steps 2–3', ((2, 4),), 5)
    """

    def __init__(
        self,
        model: Any,
        data: Any = None,
        *,
        windows: int | Iterable[Any] | Literal["changes"] | None = None,
        by: By = "window",
        fill: Any = None,
        time_axis: int | None = None,
        channel_names: Iterable[str] | None = None,
        categorical: Iterable[Hashable] | None = None,
        fixed: Iterable[Hashable] | None = None,
        preprocess: Callable[[Any], Any] | None = None,
        class_names: Iterable[Any] | None = None,
        task: TaskType | None = None,
        kernel_width: float | None = None,
        batch_size: int | None = None,
        activation: Activation | None = None,
        threshold: float | None = None,
        kernel: Literal["shapley"] | None = None,
    ) -> None:
        owner = getattr(model, "__self__", model)
        if preprocess is None and hasattr(owner, "feature_names_in_"):
            preprocess = partial(as_table, list(owner.feature_names_in_))
        adapted = adapt(
            of_batches(model),
            class_names=class_names,
            task=task,
            activation=activation,
            threshold=threshold,
            preprocess=preprocess,
        )
        super().__init__(WithSum(adapted), kernel_width, batch_size, kernel)
        check_choice("by", by, get_args(By))
        if by == "channel" and windows is not None:
            raise LimetteError('by="channel" has no windows. Use by="both", or leave out windows.')
        if time_axis is None and is_aeon(model):
            time_axis = 1
        self._options = SeriesOptions(
            data=None if data is None else SeriesData(data),
            windows=check_windows(windows),
            by=by,
            fill=check_fill(fill, has_data=data is not None),
            time_axis=_checked_axis(time_axis),
            channel_names=None if channel_names is None else listed("channel_names", channel_names),
            categorical=listed("categorical", () if categorical is None else categorical),
            fixed=fixed_names(fixed),
            channels_first=is_aeon(model) and preprocess is None,
        )
        self._threshold = threshold_setting(threshold)

    def _settings(self) -> dict[str, Cell]:
        options = self._options
        return {
            "windows": options.windows
            if isinstance(options.windows, int)
            else str(options.windows),
            "by": options.by,
            "fill": str(options.fill),
            "time_axis": options.time_axis,
            "categorical": ", ".join(map(str, options.categorical)) or None,
            "data": None if options.data is None else options.data.description,
            **self._threshold,
        }

    def _neighborhood(self, instance: Any) -> SeriesNeighborhood:
        return self._options.neighborhood(instance, self._kernel)

    def _collect(self, instances: Any) -> Any:
        is_one = is_labelled(instances) or isinstance(instances, str | Mapping)
        if not is_one and len(getattr(instances, "shape", ())) > 1:
            return instances
        if not is_one and isinstance(instances, Iterable):
            each = list(instances)
            if all(isinstance(own, Iterable) or is_labelled(own) for own in each):
                return each
        raise LimetteError(
            "explain_many takes a list of series, or series stacked along a first axis, not this "
            f"{type(instances).__name__}. For one series call explain. For a frame with a series "
            "in each row, pass its to_numpy()."
        )

    def _check_all(self, instances: Any) -> None:
        if isinstance(instances, list):
            arrays = [own for own in instances if len(shape_of(own)) == 2 and not is_labelled(own)]
            if len({self._options.axis_of(own)[0] for own in arrays}) > 1:
                raise LimetteError(
                    "The longer axis is the first in some of the series and the second in others. "
                    "Set time_axis to 0 for (steps, channels), or to 1 for (channels, steps)."
                )


def _checked_axis(axis: object) -> int | None:
    if axis is None:
        return None
    if isinstance(axis, bool) or not isinstance(axis, Integral) or not -2 <= int(axis) <= 1:
        raise LimetteError(
            "time_axis must be 0 for (steps, channels) or 1 for (channels, steps), not "
            f"{axis!r}. It counts the axes of one series, not of a batch."
        )
    return int(axis) % 2
