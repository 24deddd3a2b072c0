"""Dates, in ISO 8601, the spelling that a flag gives, or the only one that fits the column."""

import re
from contextlib import suppress
from datetime import date, datetime
from itertools import product
from typing import Any

import pandas as pd

from limette.cli.reading.column import Column, each

# pandas' own inference would guess at the century, and at the order of day and month.
_DAYS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%a %d %b %Y")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_BETWEEN_PARTS = r"(?<!:\d\d)[-/.,\s年月日년월일]+"
_AS_SPOKEN = r"(?i)(?<=\d)(st|nd|rd|th)\b|(?<=\bSep)t\b"


def read_dates(column: Column) -> Any:
    """A moment for each cell, unless it is no date with one reading."""
    spelling = column.source.flags.date_format or ""
    moments = each(lambda cell: _as_declared(cell, spelling), column.cells.value)
    # The year keeps out "now" and "today", which pandas reads under any format.
    others = column.cells.text[moments.isna() & column.cells.text.str.contains(r"\d{4}")]
    if spelling or others.empty:
        return moments
    bare = others.str.replace(_AS_SPOKEN, "", regex=True)
    bare = bare.str.replace(_BETWEEN_PARTS, " ", regex=True).str.strip()
    inferred = column.choose(
        [_as_any(bare, (order, *_DAYS)) for order in ("%d %m %Y", "%m %d %Y")],
        "and the column does not settle whether day or month comes first. Give the spelling "
        f"with {column.source.flag('date_format')}, such as '%d/%m/%Y'.",
    )
    return pd.concat([moments.drop(others.index), inferred]).sort_index()


def _as_declared(cell: Any, spelling: str) -> Any:
    """One at a time, since `pd.to_datetime` takes several zones only by forgetting them."""
    with suppress(ValueError, re.error):
        if isinstance(cell, date):
            return pd.Timestamp(cell)
        text = str(cell).strip()
        if re.match(r"\d{4}-\d\d-\d\d", text) and not spelling.startswith("%Y-%d"):
            return datetime.fromisoformat(text)
        return datetime.strptime(text, spelling) if spelling else None
    return None


def _as_any(texts: Any, days: tuple[str, ...]) -> Any:
    moments = pd.Series(pd.NaT, texts.index, dtype=object)
    for day, time in product(days, _TIMES):
        unread = moments.isna()
        moments[unread] = list(pd.to_datetime(texts[unread], format=day + time, errors="coerce"))
    return moments


def as_timestamps(read: dict[Column, Any], rows: list[Any]) -> Any:
    """The rows in pandas' own dtype. Times in several zones become UTC."""
    offsets = {moment.utcoffset() for moments in read.values() for moment in moments}
    for column, moments in read.items():
        zoned = moments.map(lambda moment: None in offsets and moment.tzinfo is not None)
        column.refuse(zoned, "with a time zone that other dates lack. Give all one, or none.")
        beyond = pd.to_datetime(moments, utc=True, errors="coerce").isna()  # As for 9999-12-31.
        column.refuse(beyond, "a date beyond pandas' range. Pass it to --missing.")
    return pd.Series(pd.to_datetime(rows, utc=len(offsets) > 1))
