"""A table's columns as what a rule can speak of: fine bins with round edges, and their words."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from limette.arrays import Bools, Floats, Ints
from limette.explanation.rule import Check, Condition
from limette.neighborhoods.space import Attribute
from limette.neighborhoods.tabular import cells
from limette.neighborhoods.tabular.field import Field

# So many edges are spread by the rows, and as many by the distinct values, which reaches the tails.
_EDGES = 48
# Rarer categories than these share a bin.
_CATEGORIES = 24


class _Edge(NamedTuple):
    """The number that ends a bin, and its text."""

    number: float
    text: str


def of_column(feature: int, field: Field, counts: Ints) -> Attribute:
    """`counts` are those of the feature's levels."""
    equal = equal_to_own(feature, field)
    if field.scale.kind == "category":
        return of_category(feature, field.is_own, field.codes, counts, equal)
    edges = _edges(field)
    numbers = np.append(field.numbers, field.own_number)
    bins = np.searchsorted([edge.number for edge in edges], numbers)
    # What has no order comes after the others: the row's own kind of it, and the rest.
    is_own = np.append(field.is_own, True)
    bins = np.where(np.isnan(numbers), len(edges) + 2 - is_own, bins).astype(np.uint8)
    condition = partial(_interval, feature, field, edges, equal)
    return Attribute(feature, bins, len(edges) + 1, condition)


def of_group(
    feature: int, name: str, description: str, fields: Sequence[Field], counts: Ints
) -> Attribute:
    """All of its columns are as in the row."""
    is_own = np.logical_and.reduce([field.is_own for field in fields])
    equal = unchanged(feature, name, description, fields)
    return of_category(feature, is_own, np.arange(len(counts)), counts, equal)


def of_category(
    feature: int, is_own: Bools, codes: Ints, counts: Ints, equal: Condition
) -> Attribute:
    """The row's own value is bin 0, and the others follow by how common they are."""
    totals = np.bincount(codes, np.where(is_own, 0, counts))
    ranks = np.argsort(np.argsort(-totals, kind="stable"))
    bins = np.where(is_own, 0, 1 + ranks[codes].clip(max=_CATEGORIES))
    return Attribute(feature, np.append(bins, 0).astype(np.uint8), 0, partial(_constant, equal))


def equal_to_own(feature: int | None, field: Field) -> Condition:
    """The column is as in the row."""
    scale = field.scale
    return unchanged(feature, scale.name, scale.equation(scale.cell(field.own)), [field])


def unchanged(feature: int | None, name: str, words: str, fields: Sequence[Field]) -> Condition:
    """All these columns are."""
    checks = (Check(own.position, "equals", cells.to_cell(own.own)) for own in fields)
    return Condition(feature, name, words, tuple(checks))


def _constant(condition: Condition, _first: int, _last: int) -> Condition:
    return condition


def _interval(
    feature: int, field: Field, edges: list[_Edge], equal: Condition, first: int, last: int
) -> Condition:
    if first > len(edges):
        return equal
    name, kind = field.scale.name, field.scale.kind
    assert kind != "category"
    low, high = edges[first - 1] if first else None, edges[last] if last < len(edges) else None
    check = Check(field.position, kind, None, low and low.number, high and high.number)
    numbers = np.append(field.numbers, field.own_number)
    inside = (numbers > (low.number if low else -math.inf)) & (
        numbers <= (high.number if high else math.inf)
    )
    if (numbers[inside] == field.own_number).all():  # `term = 36` says more than `term <= 36`.
        return equal
    if low and high:
        words = f"{low.text} < {name} <= {high.text}"
    elif low:
        words = f"{name} > {low.text}"
    else:
        words = f"{name} <= {high.text}" if high else f"{name} is not missing"
    return Condition(feature, name, words, (check,))


def _edges(field: Field) -> list[_Edge]:
    """Ascending. Every bin holds some of the data."""
    scale = field.scale
    known = np.isfinite(scale.marginal.numbers)
    numbers, ends = scale.marginal.numbers[known], scale.marginal.counts[known].cumsum()
    marks = np.arange(len(numbers))
    if len(numbers) > 2 * _EDGES:
        shares, own = np.linspace(0, 1, _EDGES), numbers.searchsorted(field.own_number)
        by_value = (shares * (len(numbers) - 1)).astype(np.intp)
        # A row that lies close to the model's boundary needs edges close to itself.
        near = own + np.outer((-1, 1), 4 ** np.arange(5)).ravel()
        marks = np.concatenate([ends.searchsorted(shares * ends[-1]), by_value, near, [own]])
        marks = np.unique(marks.clip(0, len(numbers) - 1))
    marks = marks[np.unique(numbers[marks], return_index=True)[1]]  # Huge integers share floats.
    if not isinstance(scale.value_at(0), int | float):
        values = scale.levels.take(marks[:-1]).values()
        texts = (cells.write(cells.to_cell(value)) for value in values)
        return list(map(_Edge, numbers[marks[:-1]].tolist(), texts))
    ordered = scale.levels.ordered()
    is_narrow = ordered is not None and ordered[0].dtype.kind == "f"
    precision = ordered[0].dtype.type if ordered and is_narrow else float
    return [
        _round_edge(numbers, *pair, precision)
        for pair in zip(marks[:-1].tolist(), marks[1:].tolist(), strict=True)
    ]


def _round_edge(numbers: Floats, start: int, end: int, precision: Callable[..., float]) -> _Edge:
    """The roundest number from one value up to a later one, which is excluded."""
    least, limit = float(numbers[start]), float(numbers[end])
    if end == start + 1 and least.is_integer():
        return _Edge(least, cells.write(least))
    if least <= 0 < limit:
        return _Edge(0.0, "0")
    size = math.ceil(math.log10(max(abs(least), abs(limit))))
    for digits in range(-size, 17 - size):
        for near in (least, least / 2 + limit / 2):
            written = round(near, digits)
            # As a float32, 0.3 is a little more than as a double.
            with np.errstate(over="ignore"):
                if least <= (compared := float(precision(written))) < limit:
                    return _Edge(compared, cells.write(written))
    return _Edge(least, cells.write(least))
