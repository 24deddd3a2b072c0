"""Dates, in the spelling that a flag gives or the only one that fits the column."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import pandas as pd

from limette.cli.messages import quoted
from limette.cli.reading.column import Cell, Column
from limette.cli.reading.source import Source

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
# Wider than what is read: such cells must not pass as texts without the user's word.
LIKE_DATE = (
    r"(?i:(\w{3,9},? )?(\d{1,4} ?[-/.年년] ?\d{1,2} ?[-/.月월] ?\d{1,4}[日일.]?"
    rf"|\d{{1,2}}(st|nd|rd|th|\.)?[- /]{_MONTH}[- /,]+\d{{2,4}}"
    rf"|{_MONTH} \d{{1,2}}(st|nd|rd|th)?,? \d{{4}})(,?[ T]\d{{1,2}}:\d\d.{{0,24}})?)"
)
# pandas would guess at a year of two digits, at the order of day and month, and at a zone's name.
_ONE_READING = re.compile(
    r"(?i)(\d{4}([-/.]\d{1,2}){2}|[\w., /-]*[a-z]{3}[\w., /-]*[ /,-]\d{4})"
    r"(,?[ T]\d{1,2}(:\d\d){1,2}(\.\d+)?( ?[ap]m)?( ?(z|utc|gmt|[-+]\d\d:?\d\d))?)?"
)
_YEAR_LAST = re.compile(r"^(\d{1,2}) ?[-/.] ?(\d{1,2}) ?[-/.] ?(\d{4})")
_EAST_ASIAN = re.compile(r"^(\d{4}) ?[年년] ?(\d{1,2}) ?[月월] ?(\d{1,2})[日일]")


def read_dates(column: Column) -> list[datetime]:
    """A moment for each cell: all with a time zone, or all without."""
    moments = [one for sheet, own in column.by_file() for one in _read(column, sheet.source, own)]
    if not all(moment.tzinfo for moment in moments):
        column.refuse(
            (cell for cell, moment in zip(column.cells, moments, strict=True) if moment.tzinfo),
            "with a time zone that other dates there lack. Give all of them one, or none.",
        )
    return moments


def as_timestamps(column: Column, moments: list[datetime], rows: list[Any]) -> Any:
    """The rows in pandas' own dtype. Times in several zones become UTC."""
    try:
        return pd.to_datetime(rows, utc=len({moment.utcoffset() for moment in moments}) > 1)
    except pd.errors.OutOfBoundsDatetime as error:  # Before pandas 3, as for 9999-12-31.
        cell, _ = max(zip(column.cells, moments, strict=True), key=lambda p: abs(p[1].year - 1970))
        cause = "a date beyond pandas' range. Pass it to --missing, or the column to --as-text."
        raise column.refusal(cell, cause) from error


def _read(column: Column, source: Source, cells: list[Cell]) -> Iterator[datetime]:
    spelling = source.flags.date_format
    cure = (
        f"the spelling with {source.flag('date_format')}, such as '%d/%m/%Y', or pass the column "
        "to --as-text."
    )
    pairs = [(c, int(m[1]), int(m[2])) for c in cells if (m := _YEAR_LAST.match(c.text))]
    day_first = any(first > 12 for _, first, _ in pairs)
    if not spelling and day_first == any(second > 12 for _, _, second in pairs):
        column.refuse(
            (cell for cell, first, second in pairs if first != second),
            f"and the column does not settle whether day or month comes first. Give {cure}",
        )
    for cell in cells:
        if not isinstance(cell.value, str):
            moment = _moment(cell.text, None)
        elif spelling:
            moment = _moment(cell.value.strip(), spelling) or _moment(cell.text, spelling)
        else:
            text = _YEAR_LAST.sub(r"\3-\2-\1" if day_first else r"\3-\1-\2", cell.text)
            moment = _moment(_EAST_ASIAN.sub(r"\1-\2-\3", text), None)
        if moment is None:
            known = f"written as {quoted(spelling)}" if spelling else "with one reading"
            raise column.refusal(cell, f"which is not a date {known}. Mend it; or give {cure}")
        yield moment


def _moment(text: str, spelling: str | None) -> datetime | None:
    with suppress(ValueError):
        if re.match(r"\d{4}-\d\d-\d\d", text) and not (spelling or "").startswith("%Y-%d"):
            return datetime.fromisoformat(text)
    with suppress(ValueError, re.error):
        if spelling is not None:
            return datetime.strptime(text, spelling)
        if _ONE_READING.fullmatch(text) and re.fullmatch(LIKE_DATE, text):
            moment: datetime = pd.Timestamp(text).to_pydatetime(warn=False)
            return moment
    return None
