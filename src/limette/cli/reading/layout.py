"""Which of a file's rows are the header and the data, and which are titles, totals or notes."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from statistics import median_high
from typing import Any

import numpy as np

from limette import LimetteError
from limette.cli.messages import listed, note, quoted
from limette.cli.reading.names import Names, loosely
from limette.cli.reading.source import Source
from limette.errors import check_count
from limette.render.formats import counted

_HEADER_SEARCH = 30
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|average|mean|summe|gesamt|totale|totaal|somme|итого"
    r"|[合总總小][計计]|합계)( ?:| \(.*\))?"
)
# In fewer cells than this, a sum such as 1 + 2 + 3 = 6 may well be chance.
_FEWEST_ADDENDS = 5


def is_number(cell: Any) -> bool:
    """Whether a cell is digits, with any sign and marks."""
    return bool(re.fullmatch(r"\s*-?[.,]?\d[\d.,]*\s*", str(cell)))


def _is_filled(cell: Any) -> bool:
    return cell is not None and bool(str(cell).strip())


def names_found(rows: Iterable[Sequence[Any]], wanted: Sequence[str]) -> list[int]:
    """How many of the names each of the first rows has."""
    heads = (Names(list(map(str, filter(_is_filled, row)))) for row in islice(rows, _HEADER_SEARCH))
    return [sum(map(bool, map(head.candidates, wanted))) for head in heads]


def under_header(source: Source, cells: Any, wanted: Sequence[str]) -> Any:
    """The rows below the first one that has the most of the `wanted` names."""
    skipped = check_count(source.flag("skip_rows"), source.flags.skip_rows, 0)
    footer = check_count(source.flag("skip_footer"), source.flags.skip_footer or 0, 0)
    filled = np.array([any(map(_is_filled, row)) for row in cells.to_numpy()], bool)
    cells = cells[filled & (cells.index > skipped)].iloc[: -footer or None]
    if cells.empty:
        return cells
    if source.flags.no_header:
        width = cells.iloc[0].count()
        names = list(wanted) if len(wanted) == width else [f"x{j}" for j in range(width)]
    else:
        found = names_found(cells.to_numpy(), wanted)
        at = found.index(max(found))
        if not found[at]:
            _check_header(source, cells.head(_HEADER_SEARCH))
        elif at:
            note(f"Left out of {source}: {counted(at, 'row')} above the header.")
        names, cells = list(map(str, cells.iloc[at].dropna())), cells.iloc[at + 1 :]
    while not names[-1].strip() and not any(map(_is_filled, cells[len(names) - 1])):
        names.pop()
    too_long = cells.iloc[:, len(names) :].map(_is_filled).any(axis=1)
    if (ragged := too_long | cells[len(names) - 1].isna()).any():
        raise source.error(
            ragged.idxmax(),
            f"has {counted(cells[ragged].iloc[0].count(), 'cell')}, but the header has "
            f"{len(names)}. Mend or remove it, and quote a cell that holds the delimiter; or if "
            f"{listed(names, 3)} is no header, pass {source.flag('delimiter')} or "
            f"{source.flag('skip_rows')}.",
        )
    return cells.iloc[:, : len(names)].set_axis(names, axis=1)


def _check_header(source: Source, head: Any) -> None:
    """Refuse a title or a row of data, where no known name vouches for the header."""
    rows = [list(filter(_is_filled, row)) for row in head.to_numpy()]
    names, usual = list(map(str, rows[0])), median_high(map(len, rows[len(rows) // 2 :]))
    skip, line = source.flag("skip_rows"), head.index[0]
    # pandas and R write the rows' index as a first column without a name.
    has_index = not _is_filled(head.iat[0, 0]) and _is_filled(head.iat[-1, 0])
    if len(names) + has_index < usual:
        full = next(j for j, row in enumerate(rows) if len(row) >= usual)
        if 2 * len(names) <= usual or not any(map(is_number, rows[full])):
            cure = f"If the header is {listed(rows[full], 3)}, pass {skip} {head.index[full] - 1}."
            raise source.error(line, f"has only {listed(names, 3)}, like a title. {cure}")
    numbers = list(filter(is_number, names))
    if 2 * len(numbers) >= len(names) and not _count_up(numbers, len(names)):
        cure = f"Name the columns, or pass {source.flag('no_header')}; or {skip} if it is a note."
        raise source.error(line, f"has {listed(names, 3)}, and looks like data. {cure}")


def _count_up(numbers: list[str], columns: int) -> bool:
    """Whether they are every column's position, or a run of years."""
    if len(numbers) > 1 and re.fullmatch(r"(19|20)\d\d", numbers[0]):
        return numbers == [str(int(numbers[0]) + step) for step in range(len(numbers))]
    return numbers == list(map(str, range(columns)))


def check_last_label(source: Source, cells: Any, levels: Collection[str]) -> None:
    """Refuse a last row that calls itself a total, or that holds nothing but a remark."""
    filled = list(filter(_is_filled, cells.iloc[-1]))
    label, width = filled[0], cells.shape[1]
    labels = cells.iloc[:, list(cells.iloc[-1]).index(label)]
    is_data = label in levels or (labels == label).sum() > 1 or 1 in cells.shape
    if is_data or not isinstance(label, str):
        return
    if _SUMMARY.fullmatch(loosely(label)):
        raise _footer(source, cells, f"starts with {quoted(label)}, like a row of totals")
    if len(filled) == 1 and re.search(r": |\w \w" if width > 2 else ": ", label):
        raise _footer(source, cells, f"has only {quoted(label)}, like a note")


def check_last_sums(source: Source, frame: Any) -> None:
    """Refuse a last row of which half the numbers are the sums of their columns."""
    numbers = frame.select_dtypes("number", exclude="timedelta").astype(float)
    last, above = numbers.iloc[-1], numbers.iloc[:-1].fillna(0)
    # The cells may have been rounded for show, after they were added up.
    sums = np.isclose(last, above.sum(), rtol=1e-3, atol=0) & (last.abs() > above.abs().max())
    if 2 * sums.sum() >= last.count() and np.count_nonzero(above.loc[:, sums]) >= _FEWEST_ADDENDS:
        raise _footer(source, frame, f"has the sum of {quoted(sums.idxmax())}, like totals")


def _footer(source: Source, frame: Any, cause: str) -> LimetteError:
    flag, count = source.flag("skip_footer"), (source.flags.skip_footer or 0) + 1
    cure = f"Pass {flag} {count} to leave it out, or {flag} 0 if every row is data."
    return source.error(frame.index[-1], f"{cause}. {cure}")
