"""The user's options on columns, checked, and with every column turned into its position."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, final

from limette.errors import LimetteError, check_choice, check_count, did_you_mean
from limette.explanation.groups import SuggestedGroups
from limette.neighborhoods.tabular.cells import loose_key, plain

_BIN_COUNTS = {"quartile": 4, "decile": 10}


@final
class Header:
    """What the columns are called: by the table (labels), and for people (names)."""

    def __init__(
        self, width: int, labels: Sequence[Hashable] | None, feature_names: Iterable[Any] | None
    ) -> None:
        self.width = width
        given = None if feature_names is None else listed("feature_names", feature_names)
        if given is not None and len(given) != width:
            raise LimetteError(
                f"feature_names has {len(given):,} names, but the data has {width:,} columns. "
                "Give one name a column."
            )
        self.labels = given if labels is None else list(labels)
        shown = self.labels if given is None else given
        # pandas numbers the columns that have no names, and `1 < 0 <= 2` would read badly.
        self._names = None if shown is None or shown == list(range(width)) else _distinct(shown)

    def name(self, position: int) -> str:
        """A column's name for people."""
        return f"x{position}" if self._names is None else self._names[position]

    def has(self, name: str) -> bool:
        """Whether some column is called so."""
        return name in (self.labels or ()) or name in map(self.name, range(self.width))

    def positions(self, option: str, columns: Iterable[Any]) -> list[int]:
        """The columns that an option means, by label, by name or by position."""
        wanted = listed(option, columns)
        if not wanted:
            return []
        labels = self.labels or []
        known: dict[Hashable, int] = {self.name(j): j for j in range(self.width)}
        known |= {label: j for j, label in enumerate(labels)}
        repeated = {label for label, count in Counter(labels).items() if count > 1}
        by_position = not any(isinstance(label, Integral) for label in labels)

        def position(column: Any) -> int:
            if isinstance(column, Hashable) and not isinstance(column, bool):
                if column in repeated:
                    raise LimetteError(
                        f"{option} names {column!r}, but several columns are called so. "
                        "Give its position instead."
                    )
                if column in known:
                    return known[column]
                if by_position and isinstance(column, int) and 0 <= column < self.width:
                    return column
            raise LimetteError(
                f"{option} names {column!r}, which is not a column of the data. Give names, or "
                f"positions from 0 to {self.width - 1}.{did_you_mean(column, labels)}"
            )

        return list(map(position, wanted))


@dataclass(frozen=True, slots=True)
class ColumnOptions:
    """All that the user said of one column. `bins` is a count, or the edges."""

    name: str
    bins: int | Sequence[Any]
    categorical: bool
    level_names: Mapping[Hashable, Any] | None


@final
class TableOptions:
    """`bins`, `categorical`, `groups`, `text` and `fixed` for a whole table."""

    def __init__(
        self,
        header: Header,
        bins: Any,
        categorical: Any,
        groups: Any,
        text: Any = None,
        fixed: Any = None,
    ) -> None:
        self.header = header
        self._bins = {j: _binning(given) for j, given in self._by_column("bins", bins).items()}
        self._default_bins = 4 if isinstance(bins, Mapping) else _bin_count(bins)
        self._level_names = {
            j: _level_names(names)
            for j, names in self._by_column("categorical", categorical).items()
        }
        declared = [] if categorical is None else categorical
        self._categorical = set(header.positions("categorical", declared))
        self.groups = self._groups({} if groups is None else groups)
        self.codes = frozenset(self._categorical)  # Those that the user said are codes.
        self.text = sorted(set(header.positions("text", [] if text is None else text)))
        held = [] if fixed is None else listed("fixed", fixed)
        self.is_suggested = isinstance(groups, SuggestedGroups)
        self.fixed = self._fixed(held, by_column=self.is_suggested)
        if isinstance(groups, SuggestedGroups):
            self._give_way(groups)
        self._categorical.update(*self.groups.values())
        self._check_groups_are_whole()

    def column(self, position: int) -> ColumnOptions:
        """The options of one column."""
        return ColumnOptions(
            self.header.name(position),
            self._bins.get(position, self._default_bins),
            position in self._categorical,
            self._level_names.get(position),
        )

    def mentioned(self) -> list[int]:
        """The columns that have bins or level names of their own."""
        return [*self._bins, *self._level_names]

    @property
    def cut(self) -> list[int]:
        """The columns that have edges of their own."""
        return [position for position, bins in self._bins.items() if not isinstance(bins, int)]

    def contents(self) -> tuple[Any, ...]:
        """What tells these options from others."""
        return self._bins, self._default_bins, self._level_names, sorted(self._categorical)

    def _by_column(self, option: str, given: Any) -> dict[int, Any]:
        if not isinstance(given, Mapping):
            return {}
        return dict(zip(self.header.positions(option, given), given.values(), strict=True))

    def _fixed(self, given: list[Any], *, by_column: bool) -> list[int]:
        """A group's name stands for its columns, unless it is a column's too and `by_column`."""
        groups = [name for name in given if isinstance(name, str) and name in self.groups]
        groups = [name for name in groups if not (by_column and self.header.has(name))]
        columns = self.header.positions("fixed", [name for name in given if name not in groups])
        return sorted({*columns, *(j for name in groups for j in self.groups[name])})

    def _give_way(self, suggested: SuggestedGroups) -> None:
        """What the user said of a column comes before what was only suggested."""
        evidence = (own for group in suggested.groups for own in group.evidence)
        ties = [(own.kind, self.header.positions("groups", own.columns)) for own in evidence]
        fixed, apart = held_with(self.fixed, ties), {*self.text, *self.cut}
        self.fixed, groups, self.groups = sorted(fixed), self.groups, {}
        for name, members in groups.items():
            left = [j for j in members if j not in apart]
            left = left if fixed.issuperset(left) else [j for j in left if j not in fixed]
            is_taken = any(self.header.name(j) == name for j in members if j not in left)
            if len(left) > 1:
                self.groups[f"{name} (the rest)" if is_taken else name] = left

    def _check_groups_are_whole(self) -> None:
        text, fixed = set(self.text), set(self.fixed)
        for name, members in self.groups.items():
            if text.intersection(members) or 0 < len(fixed.intersection(members)) < len(members):
                raise LimetteError(
                    f"The columns of the group {name!r} move together, so none can be a text, "
                    "and all or none are fixed. Take those that differ out of the group."
                )

    def _groups(self, groups: Any) -> dict[str, list[int]]:
        if not isinstance(groups, Mapping):
            raise LimetteError(
                "groups must be a dict from a name to its columns, such as "
                f"{{'color': ['color_red', 'color_blue']}}, or 'auto', not {groups!r}."
            )
        found = {str(k): self.header.positions(f"groups[{k!r}]", v) for k, v in groups.items()}
        uses = Counter(position for members in found.values() for position in members)
        for position, count in uses.items():
            if count > 1:
                name = self.header.name(position)
                raise LimetteError(f"groups has {name!r} twice. Put a column in one group at most.")
        single = (
            {self.header.name(j) for j in range(self.header.width) if j not in uses}
            if found
            else ()
        )
        for name, members in found.items():
            if not members:
                raise LimetteError(f"The group {name!r} has no columns. Give some, or drop it.")
            if name in single:
                raise LimetteError(f"The group {name!r} has another column's name. Rename it.")
        return found


def held_with(fixed: Iterable[int], ties: Sequence[tuple[str, Sequence[int]]]) -> set[int]:
    """The fixed columns and all that they determine, by each pattern's kind and columns."""
    held, size = set(fixed), 0
    while len(held) > size:
        size = len(held)
        for kind, columns in ties:
            keys = {"one-hot": columns, "one-to-one": columns, "many-to-one": columns[:1]}
            if held.intersection(keys.get(kind, ())):
                held.update(columns)
    return held


def listed(option: str, given: Any) -> list[Any]:
    """An option's values. A lone string would pass for a list of its letters."""
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise LimetteError(f"{option} must be a list, such as [{given!r}], not {given!r}.")
    return list(map(plain, given))


def _distinct(labels: Sequence[Any]) -> list[str]:
    """Labels as text, with repeats numbered so that no two features read the same."""
    names: dict[str, None] = {}
    uses: Counter[str] = Counter()
    for label in labels:
        name = text = " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)
        while name in names:
            uses[text] += 1
            name = f"{text} ({uses[text] + 1})"
        names[name] = None
    return list(names)


def _bin_count(bins: Any) -> int:
    if isinstance(bins, str):
        check_choice("bins", bins, _BIN_COUNTS)
        return _BIN_COUNTS[bins]
    if isinstance(bins, Iterable):
        raise LimetteError("bins takes edges by column, such as {'Age': [18, 65]}.")
    return check_count("bins", bins, minimum=2)


def _binning(given: Any) -> int | list[Any]:
    is_edges = isinstance(given, Iterable) and not isinstance(given, str)
    return listed("bins", given) if is_edges else _bin_count(given)


def _level_names(names: Any) -> dict[Hashable, Any] | None:
    if names is None:
        return None
    if isinstance(names, Mapping):
        return {loose_key(plain(code)): plain(name) for code, name in names.items()}
    return dict(enumerate(listed("A column's level names in categorical", names)))
