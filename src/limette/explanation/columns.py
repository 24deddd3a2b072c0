"""A list of plain data in a few arrays, from which equal values of the same types come back."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import chain, compress, count, pairwise, repeat
from operator import attrgetter, is_
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Ints
from limette.explanation.instances import TableInstance, TextInstance

# Objects that each stand in so many places are cheaper to keep than to take apart.
_WIDELY_SHARED = 16


class Column(Protocol):
    """Packed values."""

    def take(self, rows: Ints) -> list[Any]:
        """Those at these places."""


def pack(values: Sequence[Any]) -> Column:
    """The values in their smallest form. What is not plain data is kept as it is."""
    if all(map(is_, values, repeat(values[0] if values else None))):
        return _Constant(values[0] if values else None)
    kinds = set(map(type, values))
    if len(kinds) > 1:
        return _Mixed.of(values)
    (kind,) = kinds
    if kind in (float, int, bool):
        return _numbers(values, kind)
    if kind is str:
        return _Texts.of(values)
    if kind in _TAKEN_APART and len(set(map(id, values))) * _WIDELY_SHARED > len(values):
        return _TAKEN_APART[kind](values)
    return _Objects.of(values)


@dataclass(frozen=True, slots=True, eq=False)
class _Constant:
    value: Any

    def take(self, rows: Ints) -> list[Any]:
        return [self.value] * len(rows)


@dataclass(frozen=True, slots=True, eq=False)
class _Objects:
    codes: NDArray[Any]
    objects: list[Any]

    @classmethod
    def of(cls, values: Sequence[Any]) -> "_Objects":
        ids = list(map(id, values))
        return cls(_coded(ids)[0], list(dict(zip(ids, values, strict=True)).values()))

    def take(self, rows: Ints) -> list[Any]:
        return list(map(self.objects.__getitem__, self.codes[rows].tolist()))


@dataclass(frozen=True, slots=True, eq=False)
class _Numbers:
    array: NDArray[Any]

    def take(self, rows: Ints) -> list[Any]:
        numbers: list[Any] = self.array[rows].tolist()
        return numbers


def _numbers(values: Sequence[Any], kind: type) -> Column:
    try:
        array: NDArray[Any] = np.fromiter(values, kind, len(values))
    except OverflowError:
        return _Objects.of(values)
    if kind is int:
        return _Numbers(_narrow(array) if array.min() >= 0 else array)
    if np.isnan(array).any():  # Only the same NaN leaves two explanations equal.
        return _Objects.of(values)
    is_constant = (array == array[0]).all() and not np.diff(np.signbit(array)).any()
    return _Constant(values[0]) if is_constant else _Numbers(array)


@dataclass(frozen=True, slots=True, eq=False)
class _Texts:
    """The distinct texts are joined into one, as a string of its own costs 57 bytes more."""

    codes: NDArray[Any]
    joined: str
    bounds: NDArray[Any]

    @classmethod
    def of(cls, values: Sequence[str]) -> "_Texts":
        codes, distinct = _coded(values)
        return cls(codes, "".join(distinct), _bounds(distinct))

    def take(self, rows: Ints) -> list[Any]:
        codes, which = np.unique(self.codes[rows], return_inverse=True)
        spans = map(slice, self.bounds[codes].tolist(), self.bounds[1:][codes].tolist())
        texts = list(map(self.joined.__getitem__, spans))
        return list(map(texts.__getitem__, which.tolist()))


@dataclass(frozen=True, slots=True, eq=False)
class _Mixed:
    """A column for each type, as 1, 1.0 and True are equal and yet read differently."""

    kinds: NDArray[Any]
    columns: list[Column]

    @classmethod
    def of(cls, values: Sequence[Any]) -> "_Mixed":
        kinds, distinct = _coded(list(map(type, values)))
        parts = (compress(values, (kinds == kind).tolist()) for kind in range(len(distinct)))
        return cls(kinds, [pack(list(part)) for part in parts])

    def take(self, rows: Ints) -> list[Any]:
        kinds = self.kinds[rows]
        parts = [
            iter(column.take(np.flatnonzero(self.kinds == kind).searchsorted(rows[kinds == kind])))
            for kind, column in enumerate(self.columns)
        ]
        return list(map(next, map(parts.__getitem__, kinds.tolist())))


@dataclass(frozen=True, slots=True, eq=False)
class Tuples:
    """Tuples laid end to end.

    Attributes:
        bounds: Where each begins, and where the last ends. One number if all have that length.
        members: What they hold.
    """

    bounds: NDArray[Any] | int
    members: Column

    @classmethod
    def of(
        cls, values: Sequence[Any], pack_members: Callable[[list[Any]], Column] = pack
    ) -> "Tuples":
        """From any collections that have a length."""
        lengths = set(map(len, values))
        bounds = lengths.pop() if len(lengths) == 1 else _bounds(values)
        return cls(bounds, pack_members(list(chain.from_iterable(values))))

    def spans(self, rows: Ints) -> tuple[Ints, Ints]:
        """These tuples' lengths, and the places of all their members."""
        if isinstance(self.bounds, int):
            starts, lengths = rows * self.bounds, np.full(len(rows), self.bounds)
        else:
            starts = self.bounds[rows].astype(np.intp)
            lengths = self.bounds[rows + 1].astype(np.intp) - starts
        shifts = np.repeat(starts - (lengths.cumsum() - lengths), lengths)
        return lengths, shifts + np.arange(len(shifts))

    def take(self, rows: Ints) -> list[Any]:
        lengths, places = self.spans(rows)
        members = self.members.take(places)
        if isinstance(self.bounds, int) and self.bounds:
            return list(zip(*[iter(members)] * self.bounds, strict=True))
        ends = pairwise([0, *lengths.cumsum().tolist()])
        return [tuple(members[start:end]) for start, end in ends]


@dataclass(frozen=True, slots=True, eq=False)
class _Dicts:
    keys: Column
    values: Column

    @classmethod
    def of(cls, dicts: Sequence[dict[Any, Any]]) -> "_Dicts":
        return cls(Tuples.of(dicts), Tuples.of(list(map(dict.values, dicts))))

    def take(self, rows: Ints) -> list[Any]:
        return list(map(dict, map(zip, self.keys.take(rows), self.values.take(rows))))


@dataclass(frozen=True, slots=True, eq=False)
class Records:
    """Instances of one dataclass with slots, as a column for each field."""

    kind: type
    columns: dict[str, Column]

    @classmethod
    def of(cls, values: Sequence[Any], **ready: Column) -> "Records":
        """`ready` has the columns that are packed already."""
        kind = type(values[0])
        names = [field.name for field in fields(kind) if field.name not in ready]
        columns = {name: pack(list(map(attrgetter(name), values))) for name in names}
        return cls(kind, _sharing_equal_numbers(columns) | ready)

    def take(self, rows: Ints) -> list[Any]:
        # Slot by slot, which is several times quicker than a frozen dataclass's constructor.
        records: list[Any] = list(map(object.__new__, repeat(self.kind, len(rows))))
        for field in fields(self.kind):
            values = self.column(field.name).take(rows)
            deque(map(getattr(self.kind, field.name).__set__, records, values), maxlen=0)
        return records

    def column(self, name: str) -> Column:
        """One field's. A pickle lacks the fields that came after it, so those have defaults."""
        if name in self.columns:
            return self.columns[name]
        return _Constant(next(field.default for field in fields(self.kind) if field.name == name))


_TAKEN_APART: dict[type, Callable[[Sequence[Any]], Column]] = {
    tuple: Tuples.of,
    dict: _Dicts.of,
    TableInstance: Records.of,
    TextInstance: Records.of,
}


def _sharing_equal_numbers(columns: dict[str, Column]) -> dict[str, Column]:
    """As both ends of an exact weight's interval are that weight."""
    seen: dict[object, Column] = {}
    for name, column in columns.items():
        if isinstance(column, _Numbers):
            columns[name] = seen.setdefault((column.array.dtype, column.array.tobytes()), column)
    return columns


def _coded(values: Sequence[Any]) -> tuple[NDArray[Any], list[Any]]:
    """Each value's place among the distinct ones, and those."""
    places = dict(zip(dict.fromkeys(values), count()))
    codes = np.fromiter(map(places.__getitem__, values), np.intp, len(values))
    return _narrow(codes), list(places)


def _bounds(values: Iterable[Any]) -> NDArray[Any]:
    return _narrow(np.fromiter(chain([0], map(len, values)), np.intp).cumsum())


def _narrow(counts: NDArray[Any]) -> NDArray[Any]:
    return counts.astype(np.min_scalar_type(counts.max()))
