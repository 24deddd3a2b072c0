"""The neighborhood of one row, as a view into rows that were read together."""

import math
from collections.abc import Container, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol, final

import numpy as np

from limette.arrays import Floats, Ints
from limette.explanation.instances import TableInstance
from limette.neighborhoods.base import Feature, Neighborhood
from limette.neighborhoods.tabular.cells import exact_key, write
from limette.neighborhoods.tabular.group import Group
from limette.neighborhoods.tabular.methods import Method
from limette.neighborhoods.tabular.prose import prose_warning
from limette.neighborhoods.tabular.scale import Scale
from limette.sampling.design import Design
from limette.sampling.kernels import Kernel
from limette.sampling.perturbations import Perturbations
from limette.sampling.table.designs import TableDesigns
from limette.sampling.table.marginal import Marginal

_UNSEEN_NAMED = 3


class RowInputs(NamedTuple):
    """Inputs yet to be built: around one of some rows, or that row itself."""

    rows: "BinnedRows"
    row: int
    perturbations: Perturbations | None

    def amounts(self) -> Floats:
        """Input by feature: what `"slopes"` adds to the row's own numbers."""
        features = self.rows.features
        if self.perturbations is None or self.perturbations.shifts is None:
            return np.zeros(
                (1 if self.perturbations is None else len(self.perturbations), len(features.names))
            )
        return np.where(
            self.rows.sloped[self.row], self.perturbations.shifts * features.spreads, 0.0
        )


class Builder(Protocol):
    """Turns `RowInputs` into a table of the user's own type."""

    @property
    def input_bytes(self) -> int:
        """About how much memory one input takes."""

    @property
    def batch_key(self) -> Hashable:
        """Equal for builders that can build each other's inputs."""

    def build(self, inputs: Sequence[RowInputs]) -> Any:
        """One batch for the model."""


@dataclass(frozen=True, slots=True)
class Features:
    """The features that some rows have in common, and how to sample them."""

    method: Method
    scales: Sequence[Scale | Group]
    names: tuple[str, ...]
    spreads: Floats
    designs: TableDesigns

    @classmethod
    def of(cls, method: Method, scales: Sequence[Scale | Group], kernel: Kernel) -> "Features":
        """Gather the scales' names and marginals."""
        designs = TableDesigns([scale.marginal for scale in scales], kernel)
        spreads = np.array([scale.spread for scale in scales])
        return cls(method, scales, tuple(scale.name for scale in scales), spreads, designs)


@final
class BinnedRows:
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
            if features.method.shifts and isinstance(scale, Scale) and scale.spread:
                self.sloped[:, j] = np.isfinite(scale.measure(column))
        self.cells = list(zip(*cells, strict=True))
        self.unseen: dict[int, dict[int, Hashable]] = {}
        self.places = self.bins if features.method.by_bin else self.levels
        for row, j in np.argwhere((self.places < 0) & ~self.sloped).tolist():
            self.unseen.setdefault(row, {})[j] = _key(values[j][row])

    @cached_property
    def categories(self) -> list[int]:
        """The features that are."""
        return [j for j, scale in enumerate(self.features.scales) if scale.kind == "category"]

    @cached_property
    def prose(self) -> list[int]:
        """The features that look like prose, and were not declared to be categories."""
        scales = enumerate(self.features.scales)
        return [j for j, scale in scales if isinstance(scale, Scale) and scale.is_prose]


Located = BinnedRows  # Its name in the pickles of the first release.


@final
class RowNeighborhood(Neighborhood):
    """That of one row of a table. Rows are read many at a time, so the dear things are put off."""

    constant_output_cure = "Check that the data varies in the columns that the model uses."
    holds_data = True
    instance: TableInstance

    def __init__(self, rows: BinnedRows, row: int) -> None:
        self._rows, self._row = rows, row
        method, builder = rows.features.method, rows.builder
        self.instance = TableInstance(rows.features.names, rows.cells[row])
        self.input_bytes, self.batch_key = builder.input_bytes, builder.batch_key
        self.vocabulary, self.poor_fit_cures = method.vocabulary, method.poor_fit_cures

    @property
    def scales(self) -> Sequence[Scale | Group]:
        """Each feature's."""
        return self._rows.features.scales

    @property
    def places(self) -> Ints:
        """The row's level or bin of each feature, whichever the method goes by."""
        places: Ints = self._rows.places[self._row]
        return places

    @cached_property
    def design(self) -> Design:  # type: ignore[override]
        rows, row, features = self._rows, self._row, self._rows.features
        unseen = rows.unseen.get(row, {})
        return features.method.design(features.designs, rows.places[row], unseen, rows.sloped[row])

    def design_for(self, features: list[int], switches: int, kernel: Kernel) -> Design:
        """For some features alone, then so many that are merely on or off.

        It shares no samples with other rows, which differ in what stays as it is.
        """
        rows, row = self._rows, self._row
        marginals = [rows.features.scales[j].marginal for j in features]
        marginals += [Marginal.of_switch(marginals[0].total)] * switches
        unseen = rows.unseen.get(row, {})
        return rows.features.method.design(
            TableDesigns(marginals, kernel),
            np.pad(rows.places[row, features], (0, switches), constant_values=-1),
            {place: unseen[j] for place, j in enumerate(features) if j in unseen},
            np.pad(rows.sloped[row, features], (0, switches)),
        )

    def value(self, position: int) -> Any:
        """A feature's, as the model gets it."""
        return self._rows.values[position][self._row]

    @cached_property
    def warnings(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.warnings_on(range(len(self.instance.names)))

    def warnings_on(self, features: Container[int]) -> tuple[str, ...]:
        """Those about some of the features."""
        rows = self._rows
        prose = [j for j in rows.prose if j in features]
        unseen = [j for j in rows.unseen.get(self._row, ()) if j in features and j not in prose]
        found = self._on_unseen([j for j in unseen if not self._is_ordinary(j)])
        return (prose_warning([self.instance.names[j] for j in prose]), *found) if prose else found

    def _on_unseen(self, unseen: list[int]) -> tuple[str, ...]:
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

    def feature(self, position: int) -> Feature:
        rows, row = self._rows, self._row
        scale, cell = rows.features.scales[position], rows.cells[row][position]
        level, bin_ = rows.levels.item(row, position), rows.bins.item(row, position)
        description = rule = scale.rule(rows.values[position][row], cell, level, bin_)
        if rows.sloped.item(row, position):
            description = f"{scale.equation(cell)} (per +{write(scale.spread, 3)})"
        elif not rows.features.method.by_bin and scale.kind != "category":
            description = scale.equation(cell)
        concept = scale.concept if isinstance(scale, Group) else None
        concept = rule if concept is None else concept
        return Feature(scale.name, description, concept, cell, outlier=scale.outlier)

    def coded(self) -> tuple[str, ...]:
        names, cells = self.instance.names, self.instance.values
        return tuple(names[j] for j in self._rows.categories if type(cells[j]) in (int, float))

    def feature_names(self) -> tuple[str, ...]:
        return self.instance.names

    def original(self) -> RowInputs:
        return RowInputs(self._rows, self._row, None)

    def perturb(self, perturbations: Perturbations) -> RowInputs:
        return RowInputs(self._rows, self._row, perturbations)

    def collate(self, inputs: Sequence[RowInputs]) -> Any:
        return self._rows.builder.build(inputs)

    def has_inputs_up_to(self, count: int) -> bool:
        inputs = 1
        for scale in self._rows.features.scales:  # Most tables are past it within a few columns.
            inputs *= len(scale.marginal.counts)
            if inputs > count:
                return False
        if self._rows.sloped[self._row].any():
            return False
        return math.prod(choices for _, choices in self._own_levels) <= count

    def input_numbers(self, perturbations: Perturbations) -> Ints:
        """Each feature's level is one digit."""
        assert perturbations.quantiles is not None
        numbers = np.zeros(len(perturbations), np.intp)
        for scale, quantiles, (own, choices) in zip(
            self._rows.features.scales, perturbations.quantiles.T, self._own_levels, strict=True
        ):
            ends = scale.marginal.counts.cumsum()
            # NaN, which keeps the row's own value, sorts past the last level.
            levels = ends.searchsorted(quantiles * ends[-1], side="right")
            numbers = numbers * choices + np.where(levels < len(ends), levels, own)
        return numbers

    @cached_property
    def _own_levels(self) -> list[tuple[int, int]]:
        """Each feature's own level, and how many it has. A value that the data lacks adds one."""
        rows, row, found = self._rows, self._row, []
        for j, scale in enumerate(rows.features.scales):
            # That is only the nearest level, where the value is a number.
            level, count = rows.levels.item(row, j), len(scale.marginal.counts)
            is_level = level >= 0 and _key(scale.value_at(level)) == _key(rows.values[j][row])
            found.append((level, count) if is_level else (count, count + 1))
        return found

    def _is_ordinary(self, position: int) -> bool:
        scale, values = self._rows.features.scales[position], self._rows.values[position]
        return isinstance(scale, Group) and scale.is_ordinary(values[self._row])


def _key(value: Any) -> Hashable:
    return tuple(map(exact_key, value)) if isinstance(value, tuple) else exact_key(value)


def _shortened(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:59]}…"
