"""The neighborhood of one row, as a view into rows that were read together."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, final

import numpy as np

from limette.explanation.instances import TableInstance
from limette.neighborhoods.protocol import Feature
from limette.neighborhoods.tabular.cells import exact_key, write
from limette.neighborhoods.tabular.group import Group
from limette.neighborhoods.tabular.scale import Scale
from limette.surrogate.designs import Columns, Design
from limette.surrogate.draws import Draws, Floats

Method: TypeAlias = Literal["values", "bins", "slopes"]

_UNSEEN_NAMED = 3


class Part(NamedTuple):
    """Inputs yet to be built: around one of the located rows, or that row itself."""

    located: "Located"
    row: int
    draws: Draws | None

    def amounts(self) -> Floats:
        """Input by feature: what `"slopes"` adds to the row's own numbers."""
        features = self.located.features
        if self.draws is None or self.draws.shifts is None:
            return np.zeros((1 if self.draws is None else len(self.draws), len(features.names)))
        return np.where(self.located.sloped[self.row], self.draws.shifts * features.spreads, 0.0)


class Builder(Protocol):
    """Turns parts into a table of the user's own type."""

    @property
    def input_bytes(self) -> int:
        """About how much memory one input takes."""

    @property
    def batch_key(self) -> Hashable:
        """Equal for builders that can build each other's parts."""

    def build(self, parts: Sequence[Part]) -> Any:
        """One batch for the model."""


@dataclass(frozen=True, slots=True)
class Features:
    """The features that some rows have in common, and how to sample them."""

    method: Method
    scales: Sequence[Scale | Group]
    names: tuple[str, ...]
    spreads: Floats
    columns: Columns

    @classmethod
    def of(
        cls, method: Method, scales: Sequence[Scale | Group], kernel_width: float | None
    ) -> "Features":
        """Gather the scales' names and marginals."""
        columns = Columns([scale.marginal for scale in scales], kernel_width)
        spreads = np.array([scale.spread for scale in scales])
        return cls(method, scales, tuple(scale.name for scale in scales), spreads, columns)


@final
class Located:
    """Some rows, placed on every feature's scale. `values` has a sequence for each feature."""

    def __init__(
        self, features: Features, values: Sequence[Sequence[Any]], builder: Builder
    ) -> None:
        self.features, self.values, self.builder = features, values, builder
        shape = len(values[0]), len(values)
        self.levels, self.bins = np.empty(shape, np.intp), np.empty(shape, np.intp)
        self.sloped = np.zeros(shape, np.bool_)
        cells = []
        for j, (scale, column) in enumerate(zip(features.scales, values, strict=True)):
            self.levels[:, j], self.bins[:, j] = scale.locate(column)
            cells.append(scale.cells(column, self.levels[:, j]))
            # A column with one number has no step to take, so it counts as a category.
            if features.method == "slopes" and isinstance(scale, Scale) and scale.spread:
                self.sloped[:, j] = np.isfinite(scale.measure(column))
        self.cells = list(zip(*cells, strict=True))
        self.unseen: dict[int, dict[int, Hashable]] = {}
        places = self.levels if features.method == "values" else self.bins
        for row, j in np.argwhere((places < 0) & ~self.sloped).tolist():
            value = values[j][row]
            key = tuple(map(exact_key, value)) if isinstance(value, tuple) else exact_key(value)
            self.unseen.setdefault(row, {})[j] = key


@final
class RowNeighborhood:
    """A `Neighborhood` for one row of a table."""

    __slots__ = ("_design", "_located", "_row")

    def __init__(self, located: Located, row: int) -> None:
        self._located, self._row = located, row
        self._design: Design | None = None

    @property
    def design(self) -> Design:
        if self._design is None:
            self._design = self._new_design()
        return self._design

    @property
    def instance(self) -> TableInstance:
        return TableInstance(self._located.features.names, self._located.cells[self._row])

    @property
    def warnings(self) -> tuple[str, ...]:
        unseen = [j for j in self._located.unseen.get(self._row, ()) if not self._is_ordinary(j)]
        if not unseen:
            return ()
        listed = "; ".join(_shortened(self.feature(j).description) for j in unseen[:_UNSEEN_NAMED])
        if len(unseen) > _UNSEEN_NAMED:
            listed += f"; and {len(unseen) - _UNSEEN_NAMED:,} more"
        return (
            f"This row has {'a value' if len(unseen) == 1 else 'values'} unseen in the data "
            f"({listed}), where the model may be guessing. Check for a typo, or give the "
            "explainer data that has such rows.",
        )

    @property
    def constant_output_cure(self) -> str:
        return "Check that the data varies in the columns that the model uses."

    @property
    def input_bytes(self) -> int:
        return self._located.builder.input_bytes

    @property
    def batch_key(self) -> Hashable:
        return self._located.builder.batch_key

    def feature(self, position: int) -> Feature:
        located, row = self._located, self._row
        scale, cell = located.features.scales[position], located.cells[row][position]
        level, bin_ = located.levels.item(row, position), located.bins.item(row, position)
        description = rule = scale.rule(located.values[position][row], cell, level, bin_)
        if located.sloped.item(row, position):
            description = f"{scale.equation(cell)} (per +{write(scale.spread, 3)})"
        elif located.features.method == "values" and scale.kind != "category":
            description = scale.equation(cell)
        concept = scale.concept if isinstance(scale, Group) else None
        concept = rule if concept is None else concept
        return Feature(scale.name, description, concept, cell, outlier=scale.outlier)

    def original(self) -> Part:
        return Part(self._located, self._row, None)

    def part(self, draws: Draws) -> Part:
        return Part(self._located, self._row, draws)

    def join(self, parts: Sequence[Part]) -> Any:
        return self._located.builder.build(parts)

    def _is_ordinary(self, position: int) -> bool:
        scale, values = self._located.features.scales[position], self._located.values[position]
        return isinstance(scale, Group) and scale.is_ordinary(values[self._row])

    def _new_design(self) -> Design:
        located, row = self._located, self._row
        columns, unseen = located.features.columns, located.unseen.get(row, {})
        if located.features.method == "values":
            return columns.values_design(located.levels[row])
        if located.features.method == "bins":
            return columns.bins_design(located.bins[row], unseen)
        sloped = located.sloped[row]
        return columns.slopes_design(np.where(sloped, 0, located.bins[row]), unseen, sloped)


def _shortened(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:59]}…"
