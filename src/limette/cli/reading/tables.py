"""Files as frames that have the model's columns, in its order and of the same types."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any

import pandas as pd

from limette import LimetteError
from limette.cli.flags import TableFlags
from limette.cli.messages import listed, note
from limette.cli.reading.column import Column
from limette.cli.reading.formats import Sheet, read_sheet
from limette.cli.reading.ids import id_column, read_ids
from limette.cli.reading.layout import check_last_label, check_last_sums
from limette.cli.reading.lightgbm import with_levels
from limette.cli.reading.names import Names, named
from limette.cli.reading.numbers import check_dots
from limette.cli.reading.schema import Expectation, Kind, Schema
from limette.cli.reading.series import typed
from limette.cli.reading.source import Source
from limette.errors import did_you_mean


def read_tables(
    sources: Sequence[Source], schema: Schema, flags: TableFlags, ids: str | None = None
) -> list[Any]:
    """As `read_frames`, where the first file holds the rows to compare with."""
    frames = read_frames(sources, schema, flags, ids)
    if len(frames[0]) == 1:
        cure = "Pass rows like those that the model was trained on as --background."
        raise LimetteError(f"{sources[0]} has one row, and nothing to compare it with. {cure}")
    return frames


def read_frames(
    sources: Sequence[Source], schema: Schema, flags: TableFlags, ids: str | None = None
) -> list[Any]:
    """A frame for each file. Where the model names no columns, the first file does.

    `ids` is the column of the last file that becomes its frame's index.
    """
    first = read_sheet(sources[0], schema.names)
    if schema.names:
        names = list(schema.names)
        if needed := [name for name in flags.drop if Names(names).candidates(name)]:
            raise LimetteError(f"The model takes {listed(needed)}, so --drop cannot leave it out.")
    else:
        names = _own_columns(first, schema.width, flags.drop, ids)
    sheets = [first, *(read_sheet(source, names) for source in sources[1:])]
    key = None if ids is None else id_column(ids, list(sheets[-1].cells))
    matched = [_matched(sheet, names, bool(schema.names), flags, ids) for sheet in sheets]
    columns = [list(files) for files in zip(*matched, strict=True)]
    may_end_in_totals = [s for s in sheets if not s.typed and s.source.flags.skip_footer != 0]
    levels = {str(level) for column in schema.expected.values() for level in column.levels}
    for sheet in may_end_in_totals:
        check_last_label(sheet.source, sheet.cells, levels)
    forced = _forced_kinds(flags, names)
    if schema.booster is not None:
        schema = with_levels(schema, columns)
    series = {
        name: typed(columns[j], schema.expected.get(j, Expectation()), forced.get(name))
        for j, name in enumerate(names)
    }
    frame = pd.DataFrame(series)
    for own in matched:
        check_dots([column for column in own if frame[column.name].dtype.kind == "f"])
    ends = accumulate((len(sheet.cells) for sheet in sheets), initial=0)
    frames = [frame.iloc[start:end].reset_index(drop=True) for start, end in pairwise(ends)]
    for sheet, own in zip(sheets, frames, strict=True):
        if sheet in may_end_in_totals:
            check_last_sums(sheet.source, own.set_axis(sheet.cells.index))
    if key is not None:
        frames[-1].index = pd.Index(read_ids(sheets[-1].cells[key]), dtype=object)
    return frames


def _own_columns(
    sheet: Sheet, width: int | None, drop: Sequence[str], ids: str | None
) -> list[str]:
    header = list(sheet.cells.columns)
    dropped = named("--drop", drop, header)
    # pandas and R write the rows' index as a column without a name.
    names = [name for name in header if name.strip() and name not in dropped]
    if width != len(names):  # An id is no feature, unless the model needs it.
        names = _without(names, ids)
    if not names or width not in (None, len(names)):
        wanted = "some" if width is None else f"{width:,}"
        raise LimetteError(
            f"The model takes {wanted} columns and does not name them, but {sheet.source} gives "
            f"{len(names):,}: {listed(names)}. Give the model's, in its order, and leave out the "
            "others with --drop."
        )
    if width is not None:
        note(f"The model does not name its columns, so it gets {listed(names)}, in that order.")
    return names


def _without(names: list[str], ids: str | None) -> list[str]:
    """All but the column of ids, if one is named."""
    meant = () if ids is None else Names(names).candidates(ids)
    return [name for position, name in enumerate(names) if position not in meant]


def _matched(
    sheet: Sheet, names: list[str], named_by_model: bool, flags: TableFlags, ids: str | None
) -> list[Column]:
    """The sheet's column for each of `names`."""
    header = list(sheet.cells.columns)
    index = Names(header)
    found = {name: index.find(name, str(sheet.source)) for name in names}
    positions = [position for position in found.values() if position is not None]
    used = set(positions)
    others = [name for position, name in enumerate(header) if position not in used]
    if lacking := [name for name in names if found[name] is None]:
        cure = "Add it to the file" if named_by_model else "If the model needs none, use --drop"
        raise LimetteError(
            f"{sheet.source} lacks {listed(lacking)}, which the "
            f"{'model takes' if named_by_model else 'background has'}. "
            + (f"{cure}." if positions else f"Its header is {listed(header, 4)}; check the file.")
            + did_you_mean(lacking[0], others).replace("Did you mean", "Is it the one called")
        )
    if len(used) < len(names):
        meant = [name for name in names if list(found.values()).count(found[name]) > 1]
        raise LimetteError(f"{sheet.source} has one column for {listed(meant)}. Give each its own.")
    if others := _without(others, ids):
        note(f"Left out of {sheet.source}, as the model does not take them: {listed(others)}.")
    sheet = replace(sheet, cells=sheet.cells.iloc[:, positions].set_axis(names, axis=1))
    columns = [Column(sheet, name, flags) for name in names]
    for column in columns:
        if sheet.typed and column.rows.dtype.kind == "O":
            nested = column.rows.astype(object).map(pd.api.types.is_list_like)
            column.refuse(nested, "which is not one value. Flatten it, or pass it to --drop.")
    return columns


def _forced_kinds(flags: TableFlags, names: Sequence[str]) -> dict[str, Kind]:
    texts = named("--as-text", flags.as_text, names)
    texts += named("--text-columns", flags.text_columns, names)
    numbers = named("--as-number", flags.as_number, names)
    if both := [name for name in texts if name in numbers]:
        raise LimetteError(f"Pass {listed(both)} to --as-text or to --as-number, not to both.")
    kinds: dict[str, Kind] = dict.fromkeys(texts, "text")
    kinds.update(dict.fromkeys(numbers, "number"))
    return kinds
