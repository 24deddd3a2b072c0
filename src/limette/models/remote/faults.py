"""Whether an error may heal, and when. Clients are known by their errors' public attributes."""

import json
import math
import ssl
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

_TOO_MANY = 429
_PASSING = {408, 409, 425, _TOO_MANY, *range(500, 600)} - {501, 505}
# These are about the account, so no other input would fare better.
_OF_THE_ACCOUNT = {401, 402, 407}
_LONGEST_WAIT_SECONDS = 600
_BUGS = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    FileNotFoundError,
    ImportError,
    LookupError,
    NameError,
    NotImplementedError,
    PermissionError,
    RecursionError,
    StopIteration,
    SyntaxError,
    TypeError,
    ValueError,
)
# A bad address or header, where http.client and httpx raise no ValueError for it.
_BUGS_BY_NAME = {"InvalidURL", "UnsupportedProtocol", "LocalProtocolError"}
_MAX_CAUSES = 8


@dataclass(frozen=True, slots=True)
class Fault:
    """What to make of an error.

    Attributes:
        may_heal: Whether the same call is worth making again.
        stops_everything: Whether no other call is worth making either.
        is_rate_limit: Whether all calls should pause.
        seconds: How long the server asked us to wait.
    """

    may_heal: bool
    stops_everything: bool = False
    is_rate_limit: bool = False
    seconds: float = 0.0


def diagnose(error: BaseException) -> Fault:
    """An error of no known kind may heal: a few calls are cheaper than a lost run."""
    if not isinstance(error, Exception):
        return Fault(may_heal=False, stops_everything=True)
    causes = _causes(error)
    for cause in causes:
        for reply in (cause, getattr(cause, "response", None)):
            if (status := _status(reply)) is not None:
                return _of_status(status, cause)
    # A reply that was cut short, or a gateway's error page, is not JSON.
    is_bug = isinstance(error, _BUGS) and not isinstance(error, json.JSONDecodeError)
    is_refused = any(
        isinstance(cause, ssl.SSLCertVerificationError) or type(cause).__name__ in _BUGS_BY_NAME
        for cause in causes
    )
    return Fault(may_heal=not (is_bug or is_refused))


def _causes(error: BaseException) -> list[BaseException]:
    """The error and those that it wraps. A bug in a handler does not wrap what was handled."""
    found = [error]
    while len(found) < _MAX_CAUSES:
        last = found[-1]
        cause = last.__cause__ or (None if isinstance(last, _BUGS) else last.__context__)
        if cause is None:
            break
        found.append(cause)
    return found


def _status(reply: object) -> int | None:
    for name in ("status_code", "status", "code"):
        if isinstance(status := getattr(reply, name, None), int):
            return status if 300 <= status < 600 else None
    return None


def _of_status(status: int, error: Any) -> Fault:
    headers = getattr(error, "headers", None)
    seconds = _asked_wait(headers or getattr(getattr(error, "response", None), "headers", None))
    # OpenAI answers 429 for an account that has run out of credit.
    is_broke = status == _TOO_MANY and "insufficient_quota" in vars(error).values()
    if status in _OF_THE_ACCOUNT or is_broke or seconds > _LONGEST_WAIT_SECONDS:
        return Fault(may_heal=False, stops_everything=True, seconds=seconds)
    return Fault(status in _PASSING, is_rate_limit=status == _TOO_MANY, seconds=seconds)


def _asked_wait(headers: Any) -> float:
    pairs = headers.items() if hasattr(headers, "items") else ()
    given = {str(name).lower(): str(value) for name, value in pairs}
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(given[name]) * unit) < math.inf:
                return seconds
    with suppress(KeyError, ValueError, OverflowError):
        # By the server's own clock, which may differ from ours.
        now = _moment(given["date"]) if "date" in given else time.time()
        return max(_moment(given["retry-after"]) - now, 0)
    return 0


def _moment(date: str) -> float:
    moment = parsedate_to_datetime(date)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
