"""The time series in a table: a row for each step, or with `--wide` a row for each series."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from limette import LimetteError
from limette.cli.flags import SeriesFlags, TableFlags
from limette.cli.messages import listed, note, quoted
from limette.cli.reading.names import named
from limette.cli.reading.schema import Schema
from limette.cli.reading.source import Source
from limette.cli.reading.tables import read_frames
from limette.neighborhoods.series.reading import ISO_TIME


def read_series(
    sources: Sequence[Source],
    schema: Schema,
    flags: SeriesFlags,
    cells: TableFlags,
    ids: str | None,
) -> tuple[list[list[Any]], list[Hashable] | None]:
    """Each file's series: frames with their times as the index, or with `--wide` arrays.

    They come with the ids of the last file's, from the column `ids` or from `--series-id`.
    """
    if ids is not None and not flags.wide:
        raise LimetteError("--id is for one series a row, with --wide. Here, use --series-id.")
    frames = read_frames(sources, schema if flags.wide else Schema(), cells, ids)
    if flags.wide:
        if replace(flags, time=None, series_id=None) != flags:
            raise LimetteError(
                "--wide takes no --time or --series-id. Use --drop for such columns."
            )
        return list(map(_rows, sources, frames)), None if ids is None else list(frames[-1].index)
    each = [_steps(source, frame, flags) for source, frame in zip(sources, frames, strict=True)]
    if flags.series_id is None:
        return each, None
    (key,) = named("--series-id", [flags.series_id], list(frames[-1].columns))
    return each, frames[-1][key].drop_duplicates().tolist()


def _rows(source: Source, frame: Any) -> list[Any]:
    if others := [name for name, column in frame.items() if column.dtype.kind not in "iuf"]:
        raise LimetteError(
            f"With --wide each column is a step, but {source} has other things than numbers in "
            f"{listed(others)}. Leave those out with --drop."
        )
    return list(frame.to_numpy(float, na_value=np.nan))


def _steps(source: Source, frame: Any, flags: SeriesFlags) -> list[Any]:
    names = list(frame.columns)
    time = next((name for name in names if frame[name].dtype.kind == "M"), None)
    if flags.time is not None:
        (time,) = named("--time", [flags.time], names)
    if flags.series_id is None:
        each = [frame]
    else:
        (key,) = named("--series-id", [flags.series_id], names)
        groups = frame.groupby(key, sort=False, dropna=False)
        each = [own.drop(columns=key).reset_index(drop=True) for _, own in groups]
    if time is None:
        if len(each[0].columns) > 1:
            note(f"{source} has no dates, so each column is a channel. Name any times with --time.")
        return each
    for own in each:
        if own[time].isna().any() or own[time].duplicated().any():
            raise LimetteError(
                f"In {source}, {quoted(time)} has a gap or repeats a time. Mend it; or if the file "
                "holds several series, name the column that tells them apart with --series-id."
            )
    if not all(own[time].is_monotonic_increasing for own in each):
        if frame[time].dtype.kind in "Miuf" or all(map(ISO_TIME.fullmatch, map(str, frame[time]))):
            note(f"The rows of {source} were put in the order of {quoted(time)}.")
            each = [own.sort_values(time) for own in each]
        else:
            note(f"{quoted(time)} holds no dates or numbers, so the rows stay in the file's order.")
    return [own.set_index(time) for own in each]
