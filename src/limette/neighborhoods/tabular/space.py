"""The rows that a search may try: the row, with some columns set to other values of the data."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, final

import numpy as np

from limette.arrays import Bools, Ints
from limette.errors import LimetteError
from limette.explanation.rule import Condition, Reading
from limette.explanation.what_ifs import Step
from limette.neighborhoods.covering import meets
from limette.neighborhoods.space import (
    KEPT,
    Allowed,
    Attribute,
    Changed,
    Levels,
    Space,
    in_brief,
    limits_in_words,
    names_in,
)
from limette.neighborhoods.tabular import attributes, cells
from limette.neighborhoods.tabular.dense import DenseTable
from limette.neighborhoods.tabular.field import Field
from limette.neighborhoods.tabular.group import Group
from limette.neighborhoods.tabular.moves import Limited, is_encoded
from limette.neighborhoods.tabular.neighborhood import RowNeighborhood
from limette.neighborhoods.tabular.partial import PartialRow, PartialTable
from limette.neighborhoods.tabular.ranges import Range, column_range, group_range
from limette.neighborhoods.tabular.scale import Scale
from limette.neighborhoods.tabular.sparse import SparseTable
from limette.neighborhoods.text.tokens import token_finder
from limette.sampling.perturbations import Perturbations

_STUCK_LISTED = 4


def row_space(table: DenseTable | PartialTable | SparseTable, neighborhood: Any) -> "RowSpace":
    """That of one of the table's neighborhoods."""
    if isinstance(table, PartialTable):
        return RowSpace(table.whole, neighborhood, neighborhood.row, neighborhood.drawn)
    return RowSpace(table, neighborhood, neighborhood, range(len(neighborhood.scales)))


@final
class RowSpace(Space):
    """Its features are some of the row's, and then the words of its texts.

    Args:
        table: The data.
        neighborhood: Builds the inputs.
        row: That with all the row's features, those that are held still included.
        drawn: Those of them that are not.
    """

    def __init__(
        self,
        table: DenseTable | SparseTable,
        neighborhood: RowNeighborhood | PartialRow,
        row: RowNeighborhood,
        drawn: Sequence[int],
    ) -> None:
        header = self._header = table.header
        labels = None if header.labels is None else tuple(map(_plain_label, header.labels))
        super().__init__(neighborhood, Reading(header.width, labels))
        self._table, self._row, self._drawn = table, row, drawn
        self._scales = [row.scales[feature] for feature in drawn]
        self._switches = range(len(drawn), self.features)
        self._ends = [scale.marginal.counts.cumsum() for scale in self._scales]

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.min_scalar_type(-max(map(len, self._ends), default=1))

    @property
    def sampling(self) -> str:
        words = (
            "A sample is a row of the data, in which each value that fails the rule is replaced "
            "by one of its column's that meets it."
        )
        if self._switches:
            words += " Its texts are this row's, with other words removed at random."
        return words

    def given(self) -> list[Condition]:
        found = []
        for own in sorted(set(range(len(self._row.scales))) - set(self._drawn)):
            scale, fields = self._row.scales[own], self._fields_of(own)
            if isinstance(scale, Group) and scale.concept is None:
                words = scale.equation(self._row.instance.values[own])
                found.append(attributes.unchanged(None, scale.name, words, fields))
            elif fields[0].position not in self._varied_columns:
                found += [attributes.equal_to_own(None, field) for field in fields]
        return found

    def inputs(self, levels: Levels) -> Any:
        quantiles = np.where(levels == KEPT, np.nan, 0.5)
        for feature in np.flatnonzero((levels[:, : len(self._ends)] != KEPT).any(axis=0)).tolist():
            ends, own = self._ends[feature], levels[:, feature]
            quantiles[:, feature] = np.where(own == KEPT, np.nan, (ends[own] - 0.5) / ends[-1])
        return self._batch(Perturbations(quantiles=quantiles))

    def single(self, levels: Levels) -> Any:
        return self.inputs(levels[np.newaxis])

    def allowed(self, change: Any, fixed: Any, ranges: Any, rng: np.random.Generator) -> Allowed:
        wanted, held = names_in("change", change), names_in("fixed", fixed)
        free = None if wanted is None else self._columns("change", wanted)
        still = self._columns("fixed", held or [])
        closed = still | (set() if free is None else set(range(self._header.width)) - free)
        within = self._ranges(ranges)
        limited = {
            feature: Limited(scale, fields, closed, within.get(feature, {}))
            for feature, (scale, fields) in enumerate(zip(self._scales, self._fields, strict=True))
            if any(field.position not in closed for field in fields)
        }
        moves = [own.moves(feature) for feature, own in limited.items()]
        stuck = [limited[own.feature] for own in moves if not len(own.levels)]
        words = [None if n is None else self._words_in(n) for n in (wanted, held)]
        moves = [own for own in moves if len(own.levels)]
        moves += self._switch_moves(words[0], words[1], 0)
        stuck = [own for own in stuck if own.within or free is not None or not moves]
        warnings = [own.why_stuck() for own in stuck[:_STUCK_LISTED]]

        ranged = [own for by_column in within.values() for own in by_column.values()]
        if outside := [own.words for own in ranged if not own.holds_own]:
            warnings.append(
                f"This row is not within its limits to begin with ({in_brief(outside)}). They "
                "bind a value that changes, and a result may leave it as it is."
            )
        if isinstance(self._table, SparseTable):
            warnings.append(
                "With sparse data, only the row's non-zero entries can change. For the others "
                "too, give the explainer data.toarray()."
            )
        elif idle := sorted((free or set()) - self._varied_columns):
            names = in_brief(list(map(self._header.name, idle)))
            warnings.append(f"The explainer's own fixed= holds {names} still, despite change=.")
        limits = limits_in_words(*map(self._shown, (wanted, held)))
        return Allowed(moves, limits + [own.words for own in ranged], warnings)

    def changed(self, feature: int, level: int) -> Changed:
        if feature in self._switches:
            return super().changed(feature, level)
        scale = self._scales[feature]
        fields = [field for field in self._fields[feature] if not field.is_own[level]]
        values = [field.value(level) for field in fields]
        steps = [Step(feature, field.scale.name, _move(field, level)) for field in fields]
        if isinstance(scale, Group) and is_encoded(scale, self._fields[feature]):
            texts = _apart(self._cell(feature), _label(scale, level))
            steps = [Step(feature, scale.name, texts)]
        names = (field.scale.name for field in fields)
        return Changed(
            dict(zip(names, values, strict=True)), list(map(cells.to_cell, values)), steps
        )

    def attributes(self) -> list[Attribute]:
        self._dense()
        found = []
        for feature, (scale, fields) in enumerate(zip(self._scales, self._fields, strict=True)):
            counts = scale.marginal.counts
            if isinstance(scale, Group) and scale.concept is None:
                words = scale.equation(self._cell(feature))
                found.append(attributes.of_group(feature, scale.name, words, fields, counts))
            if not is_encoded(scale, fields):
                found += [attributes.of_column(feature, field, counts) for field in fields]
        return found + super().attributes()

    def draw(self, count: int, rng: np.random.Generator) -> Levels:
        levels = super().draw(count, rng)
        rows = getattr(self._table, "rows", ())
        picked = rng.integers(len(rows[0]), size=count) if rows else None
        for feature, (own, ends) in enumerate(zip(self._drawn, self._ends, strict=True)):
            if picked is None:  # Sparse data is kept by column alone.
                levels[:, feature] = ends.searchsorted(rng.random(count) * ends[-1], side="right")
            else:
                levels[:, feature] = rows[own][picked]
        return levels

    def counts(self, feature: int) -> Ints | None:
        return None if feature in self._switches else self._scales[feature].marginal.counts

    def covered(self, conditions: Sequence[Condition]) -> Bools:
        table, find_words = self._dense(), token_finder("word", None)
        feature_of = {j: feature for feature, members in enumerate(table.members) for j in members}
        met = np.ones(len(table.rows[0]), bool)
        for check in (check for condition in conditions for check in condition.checks or ()):
            assert isinstance(check.place, int)
            by_level = meets(check, table.column(check.place)[1], find_words)
            met &= by_level[table.rows[feature_of[check.place]]]
        return met

    def real_inputs(self, rows: Ints) -> Any:
        table = self._dense()
        return table.at_levels(np.array([levels[rows] for levels in table.rows], np.intp))

    @cached_property
    def _fills(self) -> int:
        return 1

    def _place_of(self, part: str) -> int:
        return self._positions[part]

    def _dense(self) -> DenseTable:
        if isinstance(self._table, SparseTable):
            raise LimetteError(
                "A rule is tried on whole rows of the data, which a sparse matrix is not kept as. "
                "Give the explainer data.toarray(), or for texts use TextExplainer."
            )
        if not self._table.rows:
            raise LimetteError(
                "This explainer was pickled by an earlier release, which kept no rows of the "
                "data. Make it again."
            )
        return self._table

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {self._header.name(j): j for j in range(self._header.width)}

    @cached_property
    def _fields(self) -> list[list[Field]]:
        """Each drawn feature's columns."""
        return list(map(self._fields_of, self._drawn))

    def _fields_of(self, own: int) -> list[Field]:
        """By the feature's place among all the row's."""
        scale, value = self._row.scales[own], self._row.value(own)
        if isinstance(scale, Scale):
            return [Field(self._positions[scale.name], scale, np.arange(len(scale.levels)), value)]
        assert isinstance(self._table, DenseTable)
        members = self._table.members[own]
        columns = zip(members, map(self._table.column, members), value, strict=True)
        return [Field(j, s, s.locate(c.values())[0], v) for j, (s, c), v in columns]

    @cached_property
    def _varied_columns(self) -> set[int]:
        parts = {self.neighborhood.instance.part_of(at).name for at in self._switches}
        drawn = {field.position for fields in self._fields for field in fields}
        return drawn | set(map(self._place_of, parts))

    @cached_property
    def _groups(self) -> dict[Any, list[int]]:
        """The columns of each, by its name. A name that a column has too means just that column."""
        members = self._table.members if isinstance(self._table, DenseTable) else []
        scales = enumerate(self._row.scales)
        return {own.name: members[at] for at, own in scales if own.name not in self._positions}

    def _columns(self, option: str, names: list[Any]) -> set[int]:
        """A group's name stands for all its columns. A text's words are no columns."""
        others = [name for name in names if name not in self._groups and not self._is_word(name)]
        grouped = (j for name in names for j in self._groups.get(name, ()))
        return {*self._header.positions(option, others), *grouped}

    def _is_word(self, name: Any) -> bool:
        return isinstance(name, str) and name not in self._positions and name in self._named

    def _words_in(self, names: list[Any]) -> list[Any]:
        columns = map(self._header.name, self._columns("", names))
        return [*filter(self._is_word, names), *columns]

    def _shown(self, names: list[Any] | None) -> list[Any] | None:
        return names and [
            name if isinstance(name, str) else self._header.name(*self._columns("", [name]))
            for name in names
        ]

    def _ranges(self, ranges: Any) -> dict[int, dict[int | None, Range]]:
        """By feature, and then by column. None stands for a whole group."""
        if not (ranges is None or isinstance(ranges, Mapping)):
            raise LimetteError(
                "ranges must be a dict from a column to its limits, such as "
                f"{{'age': 'up', 'hours': (20, 60)}}, not {ranges!r}."
            )
        fields = {f.position: (at, f) for at, own in enumerate(self._fields) for f in own}
        found: dict[int, dict[int | None, Range]] = {}
        for name, given in (ranges or {}).items():
            is_group = name in self._groups
            position = (
                self._groups[name] if is_group else self._header.positions("ranges", [name])
            )[0]
            if position not in fields:
                if position in self._varied_columns:
                    raise LimetteError(f"ranges names the text {name!r}. Use fixed to keep words.")
                continue  # It is held still anyway.
            feature, field = fields[position]
            if isinstance(scale := self._scales[feature], Group) and is_group:
                labels = [_label(scale, level) for level in range(len(field.codes))]
                own = group_range(name, labels, given)
            else:
                own = column_range(field, given)
            found.setdefault(feature, {})[None if is_group else position] = own
        return found

    def _cell(self, feature: int) -> Any:
        return self._row.instance.values[self._drawn[feature]]


def _label(group: Group, level: int) -> Any:
    return group.cells([group.value_at(level)], np.array([level]))[0]


def _move(field: Field, level: int) -> tuple[str, str]:
    """The next value of the data may not do, so the new one must not read as that."""
    scale, code = field.scale, int(field.codes[level])
    near = (at for at in (code - 1, code + 1) if 0 <= at < len(scale.levels))
    return _apart(*map(scale.cell, (field.own, field.value(level), *map(scale.value_at, near))))


def _apart(before: Any, after: Any, *others: Any) -> tuple[str, str]:
    """Two cells as text, with enough digits to tell the second from all the rest."""
    for digits in _digits(after):
        new = cells.write(after, digits)
        if all(cells.write(other, digits) != new for other in (before, *others)):
            break
    # The row's own value reads the same in every result, unless it would pass for the new one.
    fewest = _digits(before)[0]
    is_apart = cells.write(before, fewest) != cells.write(after, fewest)
    return cells.write(before, fewest if is_apart else digits), new


def _digits(cell: Any) -> tuple[int, ...]:
    is_short = cells.write(cell, 10) == cells.write(cell, 14)  # Then it is written whole.
    return (10, 17) if is_short else (6, 7, 8, 10, 12, 17)


def _plain_label(label: Any) -> Any:
    label = cells.plain(label)
    return tuple(map(_plain_label, label)) if isinstance(label, tuple) else cells.to_cell(label)
