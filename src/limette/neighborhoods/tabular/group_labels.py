"""A group's combination in few words: `education = Masters`, or `Garage = none`."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, final

import numpy as np

from limette.arrays import Ints
from limette.explanation.instances import Cell
from limette.neighborhoods.tabular.cells import equation, write
from limette.neighborhoods.tabular.names import (
    common_name,
    is_absence,
    is_no,
    is_yes,
    lead_of,
    prefixes,
    without_prefix,
)
from limette.neighborhoods.tabular.scale import Scale

_DIGITS = 6
_MOST_ITEMS = 12
# A value goes without saying if the lead's has it this often, in at least so many rows.
_IMPLIED, _LEAST_ROWS = 0.95, 5
_NONE_ON = "none of these"


class _Part(NamedTuple):
    """One column, or the one-hot columns of one category."""

    name: str
    members: tuple[int, ...]


@final
class Labels:
    """Writes the values of a group, led by the column that it is named after, if there is one.

    `levels` has each member's level in each combination of the data, and `counts` their rows.
    """

    def __init__(self, name: str, members: Sequence[Scale], levels: Ints, counts: Ints) -> None:
        self._name, self._members, self._levels, self._counts = name, members, levels, counts
        parts = _parts(name, members, levels)
        lead = lead_of(name, [part.name for part in parts])
        flags = [member.name for member in members if _is_flag(member) and _is_digit(member)]
        if name == f"{lead} etc." and lead in flags:  # `x3 etc. = 0` would say nothing.
            lead = None
        self.has_lead = lead is not None
        self._parts = sorted(parts, key=lambda part: part.name != lead)
        self._is_pair = len(parts) == 2 and name == " and ".join(p.name for p in self._parts)

    @property
    def is_one_category(self) -> bool:
        """Whether its lead is a block or no number, and nearly tells the combinations apart."""
        lead = self._parts[0]
        is_word = len(lead.members) > 1 or isinstance(
            self._members[lead.members[0]].value_at(0), str
        )
        return self.has_lead and is_word and len(self._counts) <= 1.5 * (self._codes[0].max() + 1)

    @property
    def has_blocks(self) -> bool:
        """Whether some of its flags encode a category."""
        return len(self._parts) < len(self._members)

    def brief(self, values: Sequence[Any], room: int) -> Cell:
        """As many of the values as fit, so that other combinations may read the same."""
        cells = self._cells(values)
        if _is_nothing(cells):
            return None if all(cell is None for cell in cells) else "none"
        shown = self._telling(values, cells)
        if self._is_pair:
            return ", ".join(write(cell, _DIGITS) for cell in cells)
        if self.has_lead and shown == [0]:
            return cells[0] if cells[0] is None else write(cells[0], _DIGITS)
        head = f"{write(cells[0], _DIGITS)} " if self.has_lead else ""
        items = [self._item(place, cells[place]) for place in shown[self.has_lead :]]
        text = ""
        for count in range(min(len(items), _MOST_ITEMS), -self.has_lead, -1):
            text = f"{head}({', '.join([*items[:count], *['…'] * (count < len(items))])})"
            if len(text) <= room:
                break
        text = text.removesuffix(" (…)")
        return None if text == "missing" and cells[0] is None else text or "none"

    def exact(self, values: Sequence[Any], level: int) -> Cell:
        """Words that no other combination has. `level` is -1 for one that the data lacks."""
        return self._spelled(values) if level < 0 else self._unique[level]

    def heading(self, values: Sequence[Any], exact: Cell, room: int) -> Cell:
        """For one of many combinations: both of two parts, or else the lead, or what fits."""
        if len(self._parts) <= 2:
            return exact
        if self.has_lead:
            return self._cells(values)[0]
        return exact if len(write(exact)) <= room else self.brief(values, room)

    @cached_property
    def _unique(self) -> dict[int, Cell]:
        """Where two combinations would read the same, the rarer is spelled out."""
        pairs = zip(self._members, self._levels, strict=True)
        rows = list(zip(*(own.levels.take(at).values() for own, at in pairs), strict=True))
        found: dict[int, Cell] = {}
        taken: set[str] = set()
        for level in np.argsort(-self._counts, kind="stable").tolist():
            text = self._terse(rows[level])
            text = self._spelled(rows[level]) if write(text) in taken else text
            found[level] = f"{text} #{level}" if write(text) in taken else text
            taken.add(write(found[level]))
        return found

    def _terse(self, values: Sequence[Any]) -> Cell:
        cells = self._cells(values)
        shown = self._telling(values, cells)
        if self.has_lead and (shown == [0] or (self._is_pair and cells[0] == cells[1])):
            return cells[0] if cells[0] is None else write(cells[0])
        if _is_nothing(cells):
            return None if all(cell is None for cell in cells) else "none"
        if self._is_pair:
            return ", ".join(map(write, cells))
        items = [self._item(place, cells[place], is_bare=True) for place in shown]
        if self.has_lead:
            return ", ".join([write(cells[0]), *items[1:]])
        text = ", ".join(items) or "none"
        return f"({text})" if " = " in text or " is missing" in text else text

    def _spelled(self, values: Sequence[Any]) -> str:
        pairs = zip(self._parts, self._cells(values), strict=True)
        return f"({', '.join(equation(self._short(part), cell) for part, cell in pairs)})"

    def _cells(self, values: Sequence[Any]) -> list[Cell]:
        """One for each part."""
        return [
            self._members[first].cell(values[first]) if not more else self._hot(part, values)
            for part in self._parts
            for first, *more in [part.members]
        ]

    def _hot(self, part: _Part, values: Sequence[Any]) -> str:
        names = []
        for place in part.members:
            member, value = self._members[place], values[place]
            name, level = without_prefix(member.name, part.name), member.find(value)
            names += [name if level > 0 else equation(name, member.cell(value))] * bool(level)
        return " + ".join(names) or _NONE_ON

    def _telling(self, values: Sequence[Any], cells: Sequence[Cell]) -> list[int]:
        """The parts that say something: no flag that is off, and nothing that the lead implies."""
        lead = self._code(self._parts[0], values)
        return [
            place
            for place, part in enumerate(self._parts)
            if (self.has_lead and not place)
            or not (
                (self._are_flags[place] and is_no(write(cells[place])))
                or (self.has_lead and self._implied.get((place, lead)) == self._code(part, values))
            )
        ]

    def _item(self, place: int, cell: Cell, *, is_bare: bool = False) -> str:
        name = self._short(self._parts[place])
        if self._are_flags[place] and is_yes(write(cell)):
            return name
        # A word says what it is about, where a number does not.
        if is_bare and isinstance(cell, str) and len(cell) > 2 and not is_absence(cell):
            return cell
        return equation(name, cell, 17 if is_bare else _DIGITS)

    def _short(self, part: _Part) -> str:
        return without_prefix(part.name, self._name)

    def _code(self, part: _Part, values: Sequence[Any]) -> tuple[int, ...]:
        return tuple(self._members[place].find(values[place]) for place in part.members)

    @cached_property
    def _are_flags(self) -> list[bool]:
        """For each part, whether it says yes or no, or else that it does not apply."""
        return [
            len(part.members) == 1 and len(own.levels) <= 3 and _says_yes_or_no(own)
            for part in self._parts
            for own in [self._members[part.members[0]]]
        ]

    @cached_property
    def _codes(self) -> list[Ints]:
        """Each part's level in each combination."""
        return [
            self._levels[members[0]]
            if len(members) == 1
            else np.arange(1, len(members) + 1) @ self._levels[list(members)]
            for _, members in self._parts
        ]

    @cached_property
    def _implied(self) -> dict[tuple[int, tuple[int, ...]], tuple[int, ...]]:
        """By a part's place and the lead's levels, the levels that the part nearly always has."""
        found: dict[tuple[int, tuple[int, ...]], tuple[int, ...]] = {}
        lead = self._codes[0]
        rows = np.bincount(lead, self._counts)[lead]
        # A rare value implies as the common ones do, if each of those implies it all.
        is_enough = rows >= (1 if self.is_one_category else _LEAST_ROWS)
        for place, codes in enumerate(self._codes[1:], 1):
            _, firsts, pairs = np.unique(
                lead * (codes.max() + 1) + codes, return_index=True, return_inverse=True
            )
            is_usual = np.bincount(pairs, self._counts) >= _IMPLIED * rows[firsts]
            own = self._levels[:, firsts[is_usual & is_enough[firsts]]]
            keys, levels = (own[list(self._parts[j].members)].T.tolist() for j in (0, place))
            found |= {(place, tuple(k)): tuple(v) for k, v in zip(keys, levels, strict=True)}
        return found


def _parts(name: str, members: Sequence[Scale], levels: Ints) -> list[_Part]:
    """Flags that never meet are one part if they are all there is, or are named alike."""
    flags = [place for place, member in enumerate(members) if _is_flag(member)]
    is_named = any(member.name == name for member in members)
    if 1 < len(flags) == len(members) and levels.sum(axis=0).max() == 1 and not is_named:
        return [_Part(name, tuple(flags))]
    families: dict[str, list[int]] = defaultdict(list)
    for place in flags:
        for prefix in prefixes(members[place].name):
            families[prefix].append(place)
    parts = {place: _Part(member.name, (place,)) for place, member in enumerate(members)}
    for prefix in sorted(families, key=len):
        own = [place for place in families[prefix] if len(parts[place].members) == 1]
        if len(own) > 1 and levels[own].sum(axis=0).max() == 1:
            block = _Part(common_name([members[place].name for place in own]), tuple(own))
            parts |= dict.fromkeys(own, block)
    return list(dict.fromkeys(parts.values()))


def _is_flag(member: Scale) -> bool:
    """Of two numbers, the larger is on, as after scaling."""
    values = member.levels.values() if len(member.levels) == 2 else [None]
    are_numbers = all(isinstance(value, int | float) and value == value for value in values)
    return are_numbers or (len(values) == 2 and _says_yes_or_no(member))


def _is_digit(member: Scale) -> bool:
    return not isinstance(member.cell(member.value_at(0)), str)


def _says_yes_or_no(member: Scale) -> bool:
    texts = [write(member.cell(value)) for value in member.levels.values()]
    return any(map(is_yes, texts)) and all(is_yes(text) or is_absence(text) for text in texts)


def _is_nothing(cells: Sequence[Cell]) -> bool:
    """Zeros alone are numbers like any other."""
    texts = list(map(write, cells))
    return len(texts) > 1 and all(map(is_absence, texts)) and set(texts) != {"0"}
