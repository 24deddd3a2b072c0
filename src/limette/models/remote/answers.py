"""An answer as plain data, the same whether it has just come or is read from the cache."""

import dataclasses
import json
import numbers
import reprlib
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from limette.errors import LimetteError
from limette.models.labels import plain_labels
from limette.optional import is_instance

# JSON's keys are strings, and a class named 1 must not come back as "1".
_PAIRS = "pairs"


def to_json(answer: Any) -> str:
    """A mapping is written as `{"pairs": [[key, value], ...]}`."""
    return json.dumps(_plain(answer), separators=(",", ":"))


def from_json(text: str) -> Any:
    """Numbers, strings, None, lists and dicts."""
    return json.loads(text, object_hook=lambda form: dict(form[_PAIRS]))


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping) or is_instance(value, "pandas", "Series"):
        keys = plain_labels(value.keys(), "the function's answer")
        pairs = zip(keys, value.items(), strict=True)
        return {_PAIRS: [[key, _plain(item)] for key, (_, item) in pairs]}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, numbers.Real | Decimal):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return _plain(dataclasses.asdict(value))
    if hasattr(value, "tolist"):  # An array or a tensor.
        return _plain(value.tolist())
    raise LimetteError(
        f"The function returned {reprlib.repr(value)}, a {type(value).__name__}. Return a number, "
        "or a list or a dict of numbers: from a response, take them out of its body."
    )
