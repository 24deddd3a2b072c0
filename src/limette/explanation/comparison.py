"""Two sets of explanations, side by side."""

from collections.abc import Iterator
from typing import Any, NamedTuple, final
from warnings import warn

import numpy as np

from limette.errors import LimetteError, check_count
from limette.explanation.changes import ColumnChanges, Side, distances
from limette.explanation.files import FilePath
from limette.explanation.frames import pandas_frame, pandas_index
from limette.explanation.ids import id_text
from limette.explanation.many import Explanations
from limette.explanation.pairing import pairs_of

# Each of these changes what a weight means.
_MEANINGS = ("neighborhood", "kernel", "kernel_width", "selection", "unit", "mask", "fill", "by")


class Shift(NamedTuple):
    """One column's or word's weight in two explanations of the same instance."""

    name: str
    before: float
    after: float


class Changed(NamedTuple):
    """An instance, by its place in each set, with the sum of its weights' absolute changes."""

    before: int
    after: int
    change: float


@final
class Comparison:
    """What `Explanations.compare` gives: how `after` differs from `before`.

    An instance is in both where its id and its values agree. Such pairs narrow the intervals,
    and have explanations that can be compared one by one.

    Attributes:
        before: The explanations that `compare` was called on.
        after: The others.
        paired: How many instances are in both.
        warnings: Plain sentences on what to be careful of.

    Examples:
        >>> import limette
        >>> texts = ["good tea", "good jam", "good bun", "good cold tea"]
        >>> old = limette.TextExplainer(lambda batch: [t.count("good") for t in batch])
        >>> new = limette.TextExplainer(lambda batch: [3 * t.count("good") for t in batch])
        >>> comparison = old.explain_many(texts).compare(new.explain_many(texts))
        >>> comparison.paired, round(float(comparison.to_frame().loc["good", "change"]), 2)
        (4, 2.0)
    """

    def __init__(self, before: Explanations, after: Explanations) -> None:
        _check_comparable(before, after)
        self.before, self.after = before, after
        self._names = tuple(dict.fromkeys(before._matrix.names + after._matrix.names))
        self._sides = [Side.of(many._items, many._matrix, self._names) for many in (before, after)]
        self._pairs = pairs_of(before, after)
        self._columns = ColumnChanges.of(self._sides[0], self._sides[1], self._pairs)
        self._ranked: list[int] = np.argsort(-abs(self._columns.change), kind="stable").tolist()
        self.paired = len(self._pairs[0])
        self.warnings = tuple(dict.fromkeys(self._warnings()))

    def to_frame(self) -> Any:
        """A pandas frame with a row for each column or word, the largest change first.

        `before` and `after` are its mean absolute weights, as in `summary`. `change` is their
        difference, and `low` and `high` are its 95% interval, which allows for the choice of
        instances and for sampling. `clear` says whether it stands out even among so many columns.
        """
        self._warn()
        columns = self._table()
        names = columns.pop("name").tolist()
        return pandas_frame(columns, pandas_index(names, "name"))

    def most_changed(self, n: int | None = None) -> Any:
        """A pandas frame of the instances in both, by id: those that changed most come first.

        `change` is the sum of the absolute changes of an instance's weights. `name` is the column
        or word that changed most. It has `weight_before` and `weight_after`, and so have `index`,
        `target` and `prediction`. The frame is empty for cohorts with no instance in common.

        Args:
            n: How many to give. By default all.
        """
        self._warn()
        changed = self._changed(None if n is None else check_count("n", n))
        shifts = [self._shifts(own, 1)[0] for own in changed]
        columns: dict[str, Any] = {
            "change": np.array([own.change for own in changed]),
            "name": [shift.name for shift in shifts],
            "weight_before": np.array([shift.before for shift in shifts]),
            "weight_after": np.array([shift.after for shift in shifts]),
        }
        for field in ("target", "prediction", "index"):
            for side, many in (("before", self.before), ("after", self.after)):
                values = many.indices if field == "index" else list(many._values(field))
                columns[f"{field}_{side}"] = [values[getattr(own, side)] for own in changed]
        ids = [self._named.ids[self._named_place(own)] for own in changed]
        return pandas_frame(columns, pandas_index(ids, "id"))

    def to_html(self) -> str:
        """The comparison as one self-contained page, which makes no network request."""
        from limette.render.model.comparison import to_html

        return to_html(self)

    def save(self, path: FilePath) -> None:
        """Write a file. If that fails, an older file of the same name stays as it was.

        Args:
            path: Its ending picks the format: `.html` for the page, or `.csv` for `to_frame`.
        """
        from limette.render.model.comparison import save

        save(self, path)

    def _repr_html_(self) -> str:
        from limette.render.model.comparison import to_embedded_html

        return to_embedded_html(self)

    def __str__(self) -> str:
        from limette.render.model.comparison import to_text

        return to_text(self)

    def __repr__(self) -> str:
        return (
            f"<Comparison of {len(self.before):,} explanations with {len(self.after):,}, "
            f"{self.paired:,} paired: {self._columns.clear.sum():,} of {len(self._names):,} "
            "features clearly differ>"
        )

    def _warn(self) -> None:
        """A frame has no other way to show them."""
        for warning in self.warnings:
            warn(warning, stacklevel=3)

    def _table(self) -> dict[str, Any]:
        own = self._columns
        columns = {
            "name": np.array(self._names, object),
            "before": own.before,
            "after": own.after,
            "change": own.change,
            "low": own.change - own.width,
            "high": own.change + own.width,
            "clear": own.clear,
        }
        return {name: column[self._ranked] for name, column in columns.items()}

    def _changed(self, count: int | None) -> list[Changed]:
        changes = distances(self._sides[0], self._sides[1], self._pairs)
        order = np.argsort(-changes, kind="stable")[:count]
        return list(map(Changed, *(own[order].tolist() for own in (*self._pairs, changes))))

    def _shifts(self, changed: Changed, count: int) -> list[Shift]:
        """The largest changes of one instance."""
        both = []
        for side, place in zip(self._sides, changed[:2], strict=True):
            own = slice(*side.weights.indptr[place : place + 2])
            numbers, weights = side.weights.indices[own], side.weights.data[own]
            both.append(dict(zip(numbers.tolist(), weights.tolist(), strict=True)))
        before, after = both
        shifts = [Shift(self._names[j], before.get(j, 0), after.get(j, 0)) for j in before | after]
        return sorted(shifts, key=lambda shift: -abs(shift.after - shift.before))[:count]

    @property
    def _named(self) -> Explanations:
        """The set whose ids name the instances in both."""
        return (
            self.after if self.before._ids is None and self.after._ids is not None else self.before
        )

    def _named_place(self, changed: Changed) -> int:
        return changed.before if self._named is self.before else changed.after

    def _warnings(self) -> Iterator[str]:
        before, after = self.before, self.after
        yield from filter(None, (many._matrix.caution() for many in (before, after)))
        for name in _MEANINGS:
            mine, theirs = before[0].options.get(name), after[0].options.get(name)
            if mine != theirs:
                yield (
                    f"The two were explained with {name}={mine!r} and {name}={theirs!r}, so their "
                    "weights mean different things. Explain both with the same options."
                )
        if before[0].options.get("data") != after[0].options.get("data"):
            yield (
                "The two were measured against different data, or other columns of it. Other rows "
                "there change the weights even of the same model. Give both explainers the same "
                "rows as data: on the command line, as --background."
            )
        if before[0].outputs.keys() != after[0].outputs.keys():
            yield (
                f"The two name their outputs differently, as in {before[0].target!r} and "
                f"{after[0].target!r}. Check that they explain the same thing."
            )
        if before._ids is not None and after._ids is not None and not self.paired:
            same = set(map(id_text, before.ids)) == set(map(id_text, after.ids))
            if same and before.ids != before.indices:
                yield (
                    "The two have the same ids but other values, so they are compared as two "
                    "cohorts. To compare them one by one, give both models the same columns."
                )


def _check_comparable(before: Explanations, after: object) -> None:
    if not isinstance(after, Explanations):
        raise LimetteError(
            f"compare takes what explain_many returns, not this {type(after).__name__}."
        )
    if not (before and after):
        raise LimetteError("One of the two has no explanations. Check how they were selected.")
    if not set(before._matrix.names) & set(after._matrix.names):
        raise LimetteError(
            "The two have no column or word in common. Explain the same kind of data, with the "
            "same names for its columns."
        )
    mine, theirs = before[0], after[0]
    if mine.unit != theirs.unit:
        cure = "Compare the `share` of each one's summary() instead."
        if {mine.unit, theirs.unit} == {"probability", "log-odds"}:
            cure = 'Explain both with the same link, such as link="identity".'
        raise LimetteError(
            f"Weights in {mine.unit} cannot be compared with weights in {theirs.unit}. {cure}"
        )
    is_one_each = before._has_one_target and after._has_one_target
    if is_one_each and mine.target != theirs.target and theirs.target in mine.outputs:
        raise LimetteError(
            f"One explains {mine.target!r} and the other {theirs.target!r}, so their weights are "
            "about different things. Explain both with the same target."
        )
