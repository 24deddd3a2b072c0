"""Files as frames that have the model's columns, in its order and of the same types."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import pandas as pd

from limette import LimetteError
from limette.cli.flags import TableFlags
from limette.cli.messages import listed, note, quoted
from limette.cli.reading.column import Column
from limette.cli.reading.footer import check_last_label, check_last_sums
from limette.cli.reading.formats import read_sheet
from limette.cli.reading.lightgbm import with_levels
from limette.cli.reading.names import Names, named
from limette.cli.reading.schema import Expectation, Kind, Schema
from limette.cli.reading.series import typed
from limette.cli.reading.sheet import Sheet
from limette.cli.reading.source import Source
from limette.errors import did_you_mean


def read_tables(sources: Sequence[Source], schema: Schema, flags: TableFlags) -> list[Any]:
    """A frame for each file. Where the model names no columns, the first file does."""
    first = read_sheet(sources[0], schema.names)
    if schema.names:
        names = list(schema.names)
        if needed := [name for name in flags.drop if Names(names).candidates(name)]:
            raise LimetteError(f"The model takes {listed(needed)}, so --drop cannot leave it out.")
    else:
        names = _own_columns(first, schema.width, flags.drop)
    sheets = [first, *(read_sheet(source, names) for source in sources[1:])]
    cells = [_matched(sheet, names, bool(schema.names)) for sheet in sheets]
    for sheet in sheets:
        check_last_label(sheet, schema)
    forced = _forced_kinds(flags, names)
    columns: Iterable[Column] = (
        Column(name, sheets, given, flags) for name, *given in zip(names, *cells, strict=True)
    )
    if schema.booster is not None:
        columns = list(columns)
        schema = with_levels(schema, columns)
    series = {
        one.name: typed(one, schema.expected.get(j, Expectation()), forced.get(one.name), flags)
        for j, one in enumerate(columns)
    }
    frame = pd.DataFrame(series)
    if len(first.numbers) == 1:
        raise LimetteError(
            f"{first.source} has one row, and nothing to compare it with. Pass rows like those "
            "that the model was trained on as --background."
        )
    ends = accumulate((len(sheet.numbers) for sheet in sheets), initial=0)
    frames = [frame.iloc[start:end].reset_index(drop=True) for start, end in pairwise(ends)]
    for sheet, own in zip(sheets, frames, strict=True):
        check_last_sums(sheet, own)
    return frames


def _own_columns(sheet: Sheet, width: int | None, drop: Sequence[str]) -> list[str]:
    dropped = named("--drop", drop, sheet.names)
    # pandas and R write the rows' index as a column without a name.
    names = [name for name in sheet.names if name.strip() and name not in dropped]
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


def _matched(sheet: Sheet, names: Sequence[str], are_the_models: bool) -> list[Any]:
    """The sheet's cells for each of `names`."""
    index = Names(sheet.names)
    found = [index.find(name, str(sheet.source)) for name in names]
    positions = [position for position in found if position is not None]
    used = Counter(positions)
    others = [name for position, name in enumerate(sheet.names) if position not in used]
    if lacking := [name for name, position in zip(names, found, strict=True) if position is None]:
        cure = "Add it to the file" if are_the_models else "If the model needs none, use --drop"
        if not positions:
            cure = f"Its header is {listed(sheet.names, 4)}; check that it is the right file"
        raise LimetteError(
            f"{sheet.source} lacks {listed(lacking)}, which the "
            f"{'model takes' if are_the_models else 'background has'}. {cure}."
            + did_you_mean(lacking[0], others).replace("Did you mean", "Is it the one called")
        )
    for position, count in used.items():
        if count > 1:
            meant = [name for name, at in zip(names, found, strict=True) if at == position]
            raise LimetteError(
                f"In {sheet.source}, the column {quoted(sheet.names[position])} could be any of "
                f"{listed(meant)}. Give each of them, spelled exactly."
            )
    if others:
        note(f"Left out of {sheet.source}, as the model does not take them: {listed(others)}.")
    return [sheet.columns[position] for position in positions]


def _forced_kinds(flags: TableFlags, names: Sequence[str]) -> dict[str, Kind]:
    texts = named("--as-text", flags.as_text, names)
    numbers = named("--as-number", flags.as_number, names)
    if both := [name for name in texts if name in numbers]:
        raise LimetteError(f"Pass {listed(both)} to --as-text or to --as-number, not to both.")
    kinds: dict[str, Kind] = dict.fromkeys(texts, "text")
    kinds.update(dict.fromkeys(numbers, "number"))
    return kinds
