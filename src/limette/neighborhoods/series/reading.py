"""Read a series, in whatever form the user has it, as numbers by channel and step."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats
from limette.errors import LimetteError
from limette.neighborhoods.series.forms import ArrayForm, ColumnsForm, Form, laid_out
from limette.neighborhoods.tabular.cells import is_missing, kind_of, loose_key
from limette.neighborhoods.tabular.storage.frames import is_table, take_apart, without_tensor
from limette.neighborhoods.tabular.storage.pandas_column import pandas_column
from limette.neighborhoods.tabular.storage.protocol import Column
from limette.optional import is_instance

MAX_VALUES = 20_000_000
ISO_TIME = re.compile(r"\d{4}-\d\d(-\d\d([ T]\d\d:\d\d.*)?)?")
_UNLIMITED = np.nan, np.nan

Levels = Sequence[list[Any] | None]


@dataclass(frozen=True, slots=True, eq=False)
class Series:
    """One time series.

    Attributes:
        numbers: (channels, steps). A gap is NaN, and a channel with levels has their positions.
        levels: For each channel that holds no numbers, its values.
        limits: (2, channels), the range of each whose dtype is of whole numbers. NaN for others.
        labels: The channels' own names, if they have any.
        times: Of the steps, if it has any.
        form: Gives its `Form`, once all the levels are known that it may be filled with.
        held: The labels of further columns of times, which are no channels.
    """

    numbers: Floats
    levels: Levels
    limits: Floats
    labels: list[Hashable] | None
    times: Column | None
    form: Callable[[Levels], Form]
    held: Sequence[Hashable] = ()


def is_labelled(value: object) -> bool:
    """Whether it is a frame or a Series, in which time runs down the rows."""
    is_series = is_instance(value, "pandas", "Series") or is_instance(value, "polars", "Series")
    return is_series or (is_table(value) and hasattr(value, "columns"))


def as_array(value: Any) -> NDArray[Any]:
    """Of a tensor, nested lists or an array. What is masked becomes NaN."""
    value = without_tensor(value)
    if np.ma.is_masked(value):
        return np.asarray(value.astype(np.promote_types(value.dtype, np.float16)).filled(np.nan))
    try:
        array = np.asarray(value)
    except ValueError:
        raise LimetteError(
            "A series has channels of different lengths. Give each the same steps, with NaN for "
            "the gaps. For several series, use explain_many."
        ) from None
    # NumPy would turn the numbers beside a string into strings.
    return np.array(value, object) if isinstance(value, list) and array.dtype.kind == "U" else array


def shape_of(value: Any) -> tuple[int, ...]:
    """That of one series, which is checked."""
    shape = tuple(value.shape if hasattr(value, "shape") else as_array(value).shape)
    if len(shape) not in (1, 2) or 0 in shape:
        cure = " For a batch, pass one of its series or call explain_many." * (len(shape) == 3)
        raise LimetteError(
            "A series has the shape (steps,), (channels, steps) or (steps, channels), none of them "
            f"0, but this {type(value).__name__} has {shape}.{cure}"
        )
    if (size := int(np.prod(shape))) > MAX_VALUES:
        raise LimetteError(
            f"The series has {size:,} values, and the limit is {MAX_VALUES:,}. Explain the stretch "
            "that the model reads."
        )
    return shape


def read_series(value: Any, time_axis: int) -> Series:
    """`time_axis` counts only for an array with two axes."""
    axis = time_axis if len(shape_of(value)) == 2 else None
    if is_labelled(value):
        return _from_frame(value)
    array = as_array(value)
    by_channel = array[None] if axis is None else array.T if axis == 0 else array
    if array.dtype.kind not in "biuf":
        frame = take_apart(by_channel.T)
        return _from_columns(frame.columns, None, None, frame.assemble, partial(_stacked, axis))
    tensor = value.new_empty(0) if is_instance(value, "torch", "Tensor") else None
    form = ArrayForm(by_channel.copy(), axis, tensor)
    limits = np.repeat([_limits(array.dtype)], len(by_channel), axis=0).T
    numbers = _with_gaps(by_channel.astype(float))
    return Series(numbers, [None] * len(numbers), limits, None, None, lambda _: form)


def _stacked(time_axis: int | None, each: list[NDArray[Any]]) -> NDArray[Any]:
    return laid_out(np.stack(each).swapaxes(1, 2), time_axis)


def _from_frame(value: Any) -> Series:
    is_lone = len(value.shape) == 1
    frame, index = take_apart(value.to_frame() if is_lone else value), getattr(value, "index", None)
    assert frame.labels is not None
    if getattr(index, "nlevels", 1) > 1:
        raise LimetteError(
            "The frame's index has several levels, as that of many series has. Pass one series "
            "with its times as the index, or a list of such frames to explain_many."
        )
    times, assemble = None, frame.assemble
    if index is not None:
        assemble = partial(_indexed, assemble, index)
        counts_steps = index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))
        times = None if counts_steps else pandas_column(index.to_series())
    if is_lone:
        assemble = partial(_only_column, assemble, value.name)
    is_named = frame.labels not in (list(range(len(frame.labels))), [""])
    return _from_columns(frame.columns, frame.labels if is_named else None, times, assemble, list)


def _indexed(assemble: Callable[[Any], Any], index: Any, columns: Sequence[Column]) -> Any:
    frame = assemble(columns)
    frame.index = index.copy()
    return frame


def _only_column(assemble: Callable[[Any], Any], name: Any, columns: Sequence[Column]) -> Any:
    frame = assemble(columns)
    return frame.iloc[:, 0].rename(name) if hasattr(frame, "iloc") else frame.to_series()


def _from_columns(
    columns: Sequence[Column],
    labels: list[Hashable] | None,
    times: Column | None,
    assemble: Callable[[Sequence[Column]], Any],
    stack: Callable[[list[Any]], Any],
) -> Series:
    """A column of times is no channel. One that rises names the steps, if the index does not."""
    read = {j: own for j, column in enumerate(columns) if (own := _channel(column)) is not None}
    if not read:
        raise LimetteError("The series has times and no values. Pass its channels too.")
    held = [j for j in range(len(columns)) if j not in read]
    rising = [j for j in held if rises(columns[j].values())]
    if rising and (times is None or _channel(times) is not None):
        times = columns[rising[0]]
    numbers, levels, limits = zip(*read.values(), strict=True)
    return Series(
        _with_gaps(np.array(numbers)),
        levels,
        np.array(limits).T,
        None if labels is None else [labels[j] for j in read],
        times,
        partial(ColumnsForm, columns, list(read), assemble=assemble, stack=stack),
        [labels[j] if labels else j for j in held if columns[j] is not times],
    )


def _channel(column: Column) -> tuple[Floats, list[Any] | None, tuple[float, float]] | None:
    """Its numbers, levels and limits. None for times."""
    if (ordered := column.ordered()) is not None:
        array, gaps = ordered
        if array.dtype.kind in "mM":
            return None
        return np.where(gaps, np.nan, array.astype(float)), None, _limits(array.dtype)
    values = column.values()
    known = {loose_key(value): value for value in values if not is_missing(value)}
    kinds = set() if column.is_categorical else set(map(kind_of, known.values()))
    if kinds == {"time"} or (len(known) == len(values) and all(map(_spells_a_time, values))):
        return None
    if any(isinstance(value, Decimal) for value in known.values()) and kinds == {"number"}:
        raise LimetteError("A channel holds decimals, which cannot be filled. Cast it to floats.")
    if kinds == {"number"}:
        return np.array([np.nan if is_missing(v) else float(v) for v in values]), None, _UNLIMITED
    codes = {key: code for code, key in enumerate(known)}
    numbers = np.array([codes.get(loose_key(value), np.nan) for value in values], float)
    return numbers, list(known.values()), _UNLIMITED


def _spells_a_time(value: Any) -> bool:
    is_iso = isinstance(value, str) and bool(ISO_TIME.fullmatch(value))
    return is_iso or is_instance(value, "pandas", "Period")


def rises(times: list[Any]) -> bool:
    """Whether they are in order, with no gap."""
    return not any(map(is_missing, times)) and times == sorted(times)


def _limits(dtype: np.dtype[Any]) -> tuple[float, float]:
    if dtype.kind == "f":
        return _UNLIMITED
    return (0, 1) if dtype.kind == "b" else (float(np.iinfo(dtype).min), float(np.iinfo(dtype).max))


def _with_gaps(numbers: Floats) -> Floats:
    """No line can be drawn to an infinity. Where it is kept, the model still gets it."""
    numbers[np.isinf(numbers)] = np.nan
    return numbers


def recoded(codes: Floats, own: Sequence[Any], shared: list[Any]) -> Floats:
    """Positions among `own` levels as those among the `shared`, to which any new are added."""
    places = {loose_key(value): place for place, value in enumerate(shared)}
    for value in own:
        if places.setdefault(loose_key(value), len(shared)) == len(shared):
            shared.append(value)
    table = np.array([*(places[loose_key(value)] for value in own), np.nan])
    return table[np.nan_to_num(codes, nan=len(own)).astype(np.intp)]
