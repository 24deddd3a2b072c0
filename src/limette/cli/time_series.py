"""From the flags to an explainer of time series, and the series."""

import inspect
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from limette import Remote, SeriesExplainer
from limette.cli.extras import require
from limette.cli.flags import count_or_name, stated
from limette.cli.reading.names import named
from limette.cli.reading.schema import Schema, schema_of
from limette.cli.request import Request
from limette.models.series import as_table, is_aeon


def series_subject(
    model: Any, path: Path, request: Request, shared: dict[str, Any]
) -> tuple[SeriesExplainer, list[Any], list[Hashable] | None]:
    """A function gets frames, and any other model arrays."""
    require("Reading a time series", "files", "pandas")
    from limette.cli.reading.time_series import read_series

    flags, cells = request.flags.for_series, request.flags.for_tables
    schema = Schema() if is_aeon(model) else schema_of(model)
    (*background, series), ids = read_series(
        request.tables(path), schema, flags, cells, request.ids
    )
    takes_frames = inspect.isfunction(model) or isinstance(model, Remote) or is_aeon(model)
    preprocess: Callable[[Any], Any] | None = None
    if cells.as_array or flags.channels_first or not takes_frames:
        preprocess = None if is_aeon(model) else partial(_stacked, flags.channels_first)
    if flags.wide and schema.names:
        preprocess = partial(as_table, list(schema.names))
    names = [] if flags.wide else list(series[0].columns)
    explainer = SeriesExplainer(
        model,
        background[0] if background else None,
        windows=_windows(flags.windows),
        by=flags.by,
        fill=_fill(stated(fill=request.flags.for_images.fill).get("fill")),
        categorical=named("--categorical", cells.categorical, names),
        fixed=named("--fixed", cells.fixed, names),
        preprocess=preprocess,
        **shared,
    )
    return explainer, series, ids


def _stacked(channels_first: bool, batch: Sequence[Any]) -> Any:
    """(n, steps, channels), or (n, steps) for one channel; or else (n, channels, steps)."""
    array = np.atleast_3d(np.array(batch))
    if channels_first:
        return np.ascontiguousarray(array.swapaxes(1, 2))
    return array[..., 0] if array.shape[2] == 1 else array


def _windows(given: Sequence[str]) -> Any:
    values = list(map(count_or_name, given))
    is_one_setting = len(values) == 1 and (isinstance(values[0], int) or values[0].isalpha())
    return values[0] if is_one_setting else values or None


def _fill(given: str | None) -> str | float | None:
    with suppress(ValueError):
        return float(given or "")
    return given
