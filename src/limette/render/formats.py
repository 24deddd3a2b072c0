"""Numbers and users' text, as every view writes them."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np

from limette.explanation.instances import Cell
from limette.render.rounding import Column

# Controls, line separators, bidirectional overrides and what UTF-8 or XML cannot hold. Joiners
# and direction marks are not here: emoji, Persian and Hebrew are spelled with them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# The least length at which each member of a pair can keep both its ends.
_PAIR_LIMIT = 11


def visible(text: str, keep: str = "") -> str:
    r"""The text with control characters spelled out, as in `\x1b`, but for those in `keep`."""
    return _UNSAFE.sub(lambda hit: hit[0] if hit[0] in keep else ascii(hit[0])[1:-1], text)


def short(text: object, limit: int = 80) -> str:
    """A name or label on one line, safe to show, of at most `limit` characters."""
    whole = str(text)
    line = visible(whole[: limit + 1])
    if len(line) <= limit:
        return line if line.strip() else repr(line)
    first, joint, second = whole.partition(" & ")
    if limit >= _PAIR_LIMIT and first.strip() and second.strip():
        # One cut across a pair would give the first member's name the second's value.
        room = limit - len(joint)
        first = short(first, max(room // 2, room - max(len(visible(second[:room])), 4)))
        return first + joint + short(second, room - len(first))
    # Both ends stay, since long names often differ only at the end, and values stand there.
    tail = limit // 3
    return f"{line[: limit - tail - 1]}…{visible(whole[-tail:])[-tail:]}"


def runs_leftward(text: str) -> bool:
    """Whether the first letter is of a right-to-left script, as Unicode decides a paragraph."""
    directions = (unicodedata.bidirectional(char) for char in text)
    return next((way for way in directions if way in ("L", "R", "AL")), "L") != "L"


def number(value: float) -> str:
    """One number to four significant digits, or all its whole digits."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:z.4g}"


def probability(value: float) -> str:
    """Three decimals, with no rounding to a certainty that the model did not claim."""
    if 0 < value < 0.0005:
        return "<0.001"
    return ">0.999" if 0.9995 <= value < 1 else f"{value:z.3f}"


def column_format(values: Iterable[float], *, signed: bool = True) -> Callable[[float], str]:
    """One format for a column of numbers, with three significant digits for the largest."""
    column = Column(values)
    return lambda value: column.written(column.rounded(value), signed=signed and value != 0)


def typeset(figure: str) -> str:
    """A formatted number with a true minus sign, for pages and figures."""
    return figure.replace("-", "−")


def cell(value: Cell) -> str:
    """A table cell for people. A number keeps all its whole digits."""
    if not isinstance(value, float):
        return "missing" if value is None else short(value)
    if abs(value) < 1e16 and (value.is_integer() or abs(value) >= 1e9):
        return f"{value:z.0f}"
    # Widened to a double, a float32 column's 12.29 would read 12.28999996.
    with np.errstate(over="ignore"):
        single = np.float32(value)
    return f"{float(str(single)) if float(single) == value else value:.10g}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """A count with its noun: `1 word`, `2,000 words`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
