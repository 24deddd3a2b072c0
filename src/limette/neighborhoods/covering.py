"""Which rows or texts meet a rule's conditions."""

import math
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from limette.arrays import Bools, Ints
from limette.errors import LimetteError
from limette.explanation.rule import Check, Condition, Reading
from limette.neighborhoods.tabular import cells
from limette.neighborhoods.tabular.options import Header
from limette.neighborhoods.tabular.rows import Given, many_rows
from limette.neighborhoods.text.tokens import checked_text, token_finder


def covers(
    conditions: Sequence[Condition],
    reading: Reading | None,
    find_tokens: Callable[[str], Ints] | None,
    data: Any,
) -> Bools:
    """As `Rule.covers`."""
    if reading is None:
        raise LimetteError(
            "covers takes rows or texts. The parts of a picture or a series belong to that one "
            "alone, so a rule on them says nothing of others. A rule that was saved with "
            "include_instance=False lacks its fixed columns' values: make it again."
        )
    if find_tokens is None and reading.unit is None:
        raise LimetteError(
            "This rule was made with a tokenizer of your own, which a file does not keep. Look for "
            "its conditions' names among your own tokens, or make the rule again."
        )
    find_tokens = find_tokens or token_finder(reading.unit or "word", None)
    checks = [check for condition in conditions for check in condition.checks or ()]
    count, column_at = _texts(data) if reading.columns is None else _table(data, reading)
    met = np.ones(count, bool)
    for check in checks if count else ():
        met &= meets(check, column_at(check.place), find_tokens)
    return met


def meets(check: Check, column: Given, find_tokens: Callable[[str], Ints]) -> Bools:
    """For each of a column's values."""
    ordered = None if isinstance(column, list) else column.ordered()
    if check.kind == "number" and ordered is not None and ordered[0].dtype.kind in "iuf":
        return _within(check, np.where(ordered[1], np.nan, ordered[0].astype(float)))
    values = list(map(cells.plain, column)) if isinstance(column, list) else column.values()
    if check.kind == "equals":
        return np.array([cells.to_cell(value) == check.value for value in values], bool)
    if check.kind == "token":
        return np.array([_has(text, str(check.value), find_tokens) for text in values], bool)
    for value in values:
        if not cells.is_missing(value) and cells.kind_of(value) != check.kind:
            raise LimetteError(
                f"The rule compares column {check.place} as a {check.kind}, but it holds "
                f"{reprlib.repr(value)}. Give it the type that it has in the explainer's data."
            )
    return _within(check, np.array([cells.measure(value, check.kind) for value in values]))


def _within(check: Check, numbers: Any) -> Bools:
    above = -math.inf if check.above is None else check.above
    up_to = math.inf if check.up_to is None else check.up_to
    return np.asarray(np.isfinite(numbers) & (numbers > above) & (numbers <= up_to))


def _has(text: Any, token: str, find_tokens: Callable[[str], Ints]) -> bool:
    if cells.is_missing(text) or token not in checked_text(text, "One of the texts"):
        return False
    return any(text[start:end] == token for start, end in find_tokens(text).tolist())


def _table(data: Any, reading: Reading) -> tuple[int, Callable[[Any], Given]]:
    try:
        rows = many_rows(data)
    except LimetteError:
        raise LimetteError(
            f"covers takes a table or a list of rows, not this {type(data).__name__}."
        ) from None
    assert reading.columns is not None
    return len(rows), rows.columns(Header(reading.columns, reading.labels, None)).__getitem__


def _texts(data: Any) -> tuple[int, Callable[[Any], Given]]:
    is_flat = len(getattr(data, "shape", (0,))) == 1
    if isinstance(data, str | Mapping) or not (is_flat and isinstance(data, Iterable)):
        raise LimetteError(f"covers takes a list of texts, not this {type(data).__name__}.")
    texts = data.to_pylist() if hasattr(data, "to_pylist") else list(data)

    def column_at(name: str | None) -> list[Any]:
        if name is not None and not all(isinstance(own, Mapping) and name in own for own in texts):
            raise LimetteError(f"The rule reads the text {name!r}. Give dicts that have that key.")
        return texts if name is None else [own[name] for own in texts]

    return len(texts), column_at
