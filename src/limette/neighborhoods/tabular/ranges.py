"""The option `ranges` of `what_if`: which of a column's values it leaves open."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from limette.arrays import Bools, Floats
from limette.errors import LimetteError, did_you_mean
from limette.neighborhoods.space import in_brief
from limette.neighborhoods.tabular import cells
from limette.neighborhoods.tabular.conform import held
from limette.neighborhoods.tabular.field import Field
from limette.neighborhoods.tabular.group import FLAG_LEVELS

_DIRECTIONS = {"up": "rise", "down": "fall"}


class Range(NamedTuple):
    """The levels within it, its words, and whether the row lies between its ends, if it has any."""

    inside: Bools
    words: str
    holds_own: bool = True


def column_range(field: Field, given: Any) -> Range:
    """From a direction, a pair of ends or a collection of values."""
    name = field.scale.name
    if isinstance(given, str) and given in _DIRECTIONS:
        return _direction(field, given)
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise LimetteError(
            f'ranges gives {given!r} for {name!r}. Give "up", "down", (low, high) with None for '
            "an open end, or a list of the values that are allowed."
        )
    values = list(map(cells.plain, given))
    are_ends = field.scale.kind != "category"
    if not are_ends and isinstance(given, tuple) and len(values) == 2:
        # Two words may be meant as a list, unless the column has an order for them to be ends in.
        are_ends = bool(_ranks(field)) or not all(isinstance(value, str) for value in values)
    elif not are_ends and len(values) == 2 and _flag_numbers(field) is not None:
        are_ends = not all(field.equals(value).any() for value in values)
    if not are_ends or isinstance(given, Set | range):
        return _among(field, values)
    if len(values) != 2:
        raise LimetteError(
            f"ranges gives {len(values)} values for {name!r}, which has an order. Give (low, "
            "high), or a set such as {36, 48, 60} for just those values."
        )
    return _between(field, *values)


def group_range(name: str, labels: Sequence[Any], given: Any) -> Range:
    """From a collection of a group's values, as the views write them."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    values = list(given) if is_list else [given]
    for value in values:
        if not is_list or value not in labels:
            raise LimetteError(
                f"ranges gives {value!r} for the group {name!r}. Give a list of its values, such "
                f"as [{labels[0]!r}], or name one of its columns.{did_you_mean(value, labels)}"
            )
    inside = np.array([label in values for label in labels])
    return Range(inside, _only(name, values))


def _direction(field: Field, direction: str) -> Range:
    offsets = _offsets(field, field.own, _places(field)[1])
    inside = offsets >= 0 if direction == "up" else offsets <= 0
    return Range(inside, f"{field.scale.name} may only {_DIRECTIONS[direction]}")


def _offsets(field: Field, value: Any, place: float) -> Floats:
    """How far each level comes after a value, which has that place in the column's order."""
    is_measured = field.scale.kind != "category"
    return field.offsets(value, place) if is_measured else _places(field)[0] - place


def _places(field: Field) -> tuple[Floats, float]:
    """Each level's place in the column's order, and the row's. NaN where there is none."""
    if field.scale.kind != "category":
        return field.numbers, field.own_number
    if (flags := _flag_numbers(field)) is not None:
        return flags[field.codes], _as_number(field.own)
    if not (ranks := _ranks(field)):
        raise LimetteError(
            f"ranges gives a direction or two ends for {field.scale.name!r}, whose values have no "
            "order. Give a list of the values that are allowed."
        )
    places = np.array([ranks.get(value, math.nan) for value in field.scale.levels.values()])
    return places[field.codes], ranks.get(field.own, math.nan)


def _ranks(field: Field) -> dict[Any, float]:
    """Empty unless its dtype is a category with an order."""
    return {value: float(rank) for rank, value in enumerate(field.scale.levels.ranking())}


def _flag_numbers(field: Field) -> Floats | None:
    """Of a category that is two numbers or truth values, as a group holds those."""
    levels = field.scale.levels
    if len(levels) > FLAG_LEVELS or levels.is_categorical:
        return None
    values = levels.values()
    numbers = np.array(list(map(_as_number, values)))
    gaps = np.array(list(map(cells.is_missing, values)))
    is_named = any(isinstance(field.scale.cell(value), str) for value in values)
    return None if is_named or (~gaps).sum() > 2 or np.isnan(numbers[~gaps]).any() else numbers


def _as_number(value: Any) -> float:
    return float(value) if isinstance(value, bool) else cells.measure(value, "number")


def _between(field: Field, low: Any, high: Any) -> Range:
    name, own = field.scale.name, _places(field)[1]
    least, most = _end(field, low, -math.inf), _end(field, high, math.inf)
    if least > most:
        raise LimetteError(f"ranges gives {name!r} the ends {low!r} and {high!r}. Swap them.")
    ends = [
        f" {word} {cells.write(cells.to_cell(end))}"
        for word, end, number in (("from", low, least), ("up to", high, most))
        if math.isfinite(number)
    ]
    words = name + ("".join(ends) or " free")
    inside = (_offsets(field, low, least) >= 0) & (_offsets(field, high, most) <= 0)
    return Range(inside, words, bool(least <= own <= most))


def _end(field: Field, end: Any, open_end: float) -> float:
    if end is None:
        return open_end
    scale = field.scale
    if scale.kind == "time":
        number = cells.measure(cells.as_time(end, scale.value_at(0)), "time")
    elif ranks := _ranks(field):
        number = ranks.get(end, math.nan)
    else:
        number = _as_number(end)
        # Rounded as the column's own values were, so that 0.1 is within (0.1, 0.2) as a float32.
        if isinstance(scale.value_at(0), float) and (rounded := held(scale.levels, [number])):
            number = _as_number(rounded.values()[0])
    if math.isnan(number):
        zone = ", with its time zone" * bool(getattr(scale.value_at(0), "tzinfo", None))
        raise LimetteError(
            f"ranges gives {scale.name!r} the end {end!r}, but it holds values such as "
            f"{scale.value_at(0)!r}. Give such a value{zone}, or None for an open end."
        )
    return number


def _among(field: Field, values: list[Any]) -> Range:
    scale, inside = field.scale, np.zeros(len(field.codes), bool)
    known = [] if scale.kind != "category" else scale.levels.values()
    by_name = {cells.write(scale.cell(value)): value for value in known}  # As the views show them.
    for given in values:
        is_name = bool(known) and scale.find(given) < 0
        value = scale.accept(by_name.get(str(given), given) if is_name else given)
        value = fitted.values()[0] if (fitted := held(scale.levels, [value])) else value
        found, is_own = field.equals(value), cells.loose_key(value) == cells.loose_key(field.own)
        if scale.kind == "category" and not (found.any() or is_own):
            raise LimetteError(
                f"ranges allows {given!r} for {scale.name!r}, but the data has no such value."
                + did_you_mean(given, by_name)
            )
        inside |= found
    texts = [cells.write(cells.to_cell(value)) for value in values]
    ordered = texts if scale.kind == "category" else sorted(texts, key=lambda t: (len(t), t))
    return Range(inside, _only(scale.name, ordered))


def _only(name: str, values: Sequence[Any]) -> str:
    return f"{name} only to {in_brief(values, 'or')}"
