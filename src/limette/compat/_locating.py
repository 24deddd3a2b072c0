"""Place a row among a tabular explainer's public attributes, as they stand at the call."""

import math
from collections.abc import Hashable
from typing import Any, final

import numpy as np

from limette.arrays import Floats, Ints
from limette.compat._call import is_stock
from limette.compat._frames import Row
from limette.compat._rows import LimeRowNeighborhood
from limette.compat._sources import UNUSED, Source, normals_of
from limette.compat._table_mapper import TableDomainMapper
from limette.compat.discretize import BaseDiscretizer
from limette.errors import LimetteError, check_feature_count
from limette.explanation.instances import Cell
from limette.neighborhoods.tabular.cells import plain, to_cell
from limette.sampling.kernels import Kernel
from limette.sampling.table.designs import TableDesigns


@final
class Locator:
    """Keeps what rows share, for as long as the attributes that it came from stay the same."""

    def __init__(self) -> None:
        self._sources: dict[int, tuple[Hashable, Source]] = {}
        self._designs: tuple[Hashable, TableDesigns] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Locator, ()

    def locate(
        self, explainer: Any, row: Row, kernel: Kernel | None
    ) -> tuple[LimeRowNeighborhood, TableDomainMapper]:
        """The row's neighborhood, and its names."""
        discretizer, scaler = explainer.discretizer, explainer.scaler
        switches = set(explainer.categorical_features)
        ids = np.arange(len(row.numbers))
        if row.stored is not None:
            ids = np.array(sorted(switches.union(row.stored.tolist())), dtype=np.intp)
        if not len(ids):
            raise LimetteError("There is nothing to explain: the sparse row is all zeros.")
        check_feature_count(len(ids), "Explain a model of fewer columns.")

        levels = row.numbers if discretizer is None else discretizer.discretize(row.numbers.copy())
        drawing = "undiscretize", "get_undiscretize_values"
        own_draws = discretizer is not None and not is_stock(discretizer, BaseDiscretizer, *drawing)
        sources, bins = [], []
        for j in ids.tolist():
            if j in switches:
                source = self._drawn(explainer, j, own_draws)
            else:
                source = _undrawn(row.numbers[j], scaler.mean_[j], scaler.scale_[j], scaler.var_[j])
            sources.append(source)
            bins.append(0 if source is UNUSED else source.bin_of(levels[j]))

        key = kernel, *sources
        designs = self._designs
        if designs is None or designs[0] != key:
            marginals = [source.marginal for source in sources]
            designs = self._designs = key, TableDesigns(marginals, kernel or Kernel())
        mapper = _mapper(explainer, row, ids, levels)
        neighborhood = LimeRowNeighborhood(
            row=row,
            ids=ids,
            sources=sources,
            bins=np.array(bins),
            means=np.asarray(scaler.mean_, dtype=float)[ids],
            scales=np.asarray(scaler.scale_, dtype=float)[ids],
            around_row=bool(explainer.sample_around_instance),
            kernel=kernel,
            designs=designs[1],
            undiscretize=discretizer.undiscretize if own_draws else None,
            names=[name for name, _ in mapper.map_exp_ids((j, 0) for j in ids.tolist())],
        )
        mapper.scaled_row = neighborhood.scaled_row
        if row.stored is not None:
            layout = neighborhood.scaled_row, ids, [0, len(ids)]
            mapper.scaled_row = row.wrap(layout, shape=(1, len(row.numbers)))
            mapper.all_categorical = False
        return neighborhood, mapper

    def _drawn(self, explainer: Any, column: int, own_draws: bool) -> Source:
        lists = [explainer.feature_values[column], explainer.feature_frequencies[column]]
        discretizer = explainer.discretizer
        if discretizer is not None and not own_draws and column in discretizer.lambdas:
            lists += discretizer._statistics(column)
        key = tuple(map(tuple, lists))
        if column not in self._sources or self._sources[column][0] != key:
            self._sources[column] = key, _source(column, *lists)
        return self._sources[column][1]


def _source(column: int, values: Any, frequencies: Any, *statistics: Any) -> Source:
    levels, shares = np.asarray(values, dtype=float), np.asarray(frequencies, dtype=float)
    if levels.shape != shares.shape or not (shares.sum() > 0 and shares.min() >= 0):
        raise LimetteError(
            f"Column {column} needs a frequency of 0 or more for each of its feature_values."
        )
    order = np.argsort(levels)
    order = order[shares[order] > 0]
    levels, shares = levels[order], shares[order]
    if not statistics:
        return Source.of_categories(levels, shares)
    return Source.of_normals(levels, shares, normals_of(statistics, levels[~np.isnan(levels)]))


def _undrawn(value: float, mean: float, scale: float, variance: float) -> Source:
    """A number gets noise, unless it is missing or its column has no spread to go by."""
    constant = scale == 1 and variance < 1e-12 and math.isclose(value, mean)
    if constant or math.isnan(mean):
        return Source.of_categories(np.array([value]), np.ones(1))
    if math.isnan(value):
        return Source.of_normals(
            np.zeros(1), np.ones(1), np.array([[-np.inf, np.inf, mean, scale]])
        )
    return UNUSED


def _mapper(explainer: Any, row: Row, ids: Ints, levels: Floats) -> TableDomainMapper:
    discretizer, switches = explainer.discretizer, set(explainer.categorical_features)
    binned = () if discretizer is None else discretizer.lambdas
    names, texts = list(explainer.feature_names), explainer.convert_and_round(row.numbers[ids])
    rules, cells = {}, {}
    for position, j in enumerate(ids.tolist()):
        name, cell = str(names[j]), to_cell(row.originals.get(j, row.numbers.item(j)))
        if cell is None:
            names[j], texts[position] = f"{name} is missing", "True"
        elif j in binned:
            rules[j] = discretizer.names[j][int(levels[j])]
        elif j in switches:
            if j not in row.originals:
                cell = _level_name(explainer.categorical_names, j, row.numbers.item(j))
            names[j], texts[position] = f"{name}={cell}", "True"
        cells[position, str(names[j]), str(texts[position])] = name, cell

    if discretizer is None:
        categorical, all_rules = explainer.categorical_features, None
    else:
        categorical, all_rules = range(len(names)), [rules.get(j, n) for j, n in enumerate(names)]
    indexes = None if row.stored is None else ids
    mapper = TableDomainMapper(names, texts, row.numbers, categorical, all_rules, indexes)
    mapper._cells = cells
    return mapper


def _level_name(categorical_names: Any, column: int, value: float) -> Cell:
    code = int(value) if value.is_integer() else value
    try:
        return to_cell(plain(categorical_names[column][code]))
    except (LookupError, TypeError):
        return code
