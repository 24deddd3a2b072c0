"""Follow the user's columns through the steps before an estimator."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from limette.exact.reading import tables
from limette.exact.reading.kinds import kind_of
from limette.exact.reading.request import Sources, merged
from limette.exact.reading.steps import columns_of_outputs
from limette.exact.structure import NotExactError
from limette.neighborhoods.tabular.storage.frames import is_sparse


def active_steps(steps: Sequence[tuple[str, Any]]) -> list[Any]:
    return [step for _, step in steps if not (step is None or isinstance(step, str))]


def transform(steps: Sequence[Any], table: Any) -> Any:
    for step in steps:
        table = step.transform(table)
    return table


def own_copy(table: Any) -> Any:
    """For steps that write in place, as under `copy=False`."""
    return copy.copy(table) if isinstance(table, np.ndarray) or tables.is_pandas(table) else table


@dataclass(slots=True)
class Tracer:
    """Works out `sources` from the steps' structure. The example only tells widths and names.

    Attributes:
        opaque: Whether some step was unknown.
        mixers: Each step that joined columns, by the sources that it made.
    """

    opaque: bool = False
    mixers: dict[frozenset[int], str] = field(default_factory=dict)

    def chain(self, steps: Sequence[Any], table: Any, sources: Sources) -> tuple[Any, Sources]:
        """What the steps make of a table, and the sources of its columns."""
        for step in steps:
            output = step.transform(own_copy(table))
            table, sources = output, self._step(step, table, sources, _width(output))
        return table, sources

    def mixed_by(self, sources: Sources) -> str | None:
        used = [own for own in set(sources) if len(own) > 1]
        names = (name for made, name in self.mixers.items() if any(made <= own for own in used))
        return next((f"the pipeline's {name}" for name in names), None)

    def _step(self, step: Any, table: Any, sources: Sources, width: int) -> Sources:
        kind = kind_of(step)
        found: Sources | None = None
        if kind == "sklearn.FrozenEstimator":
            found = self._step(step.estimator, table, sources, width)
        elif isinstance(step, str):  # "passthrough"
            found = sources
        elif kind == "sklearn.Pipeline":
            steps = active_steps(step.steps)
            table, found = self.chain(steps[:-1], table, sources)
            found = self._step(steps[-1], table, found, width) if steps else found
        elif kind == "sklearn.ColumnTransformer":
            found = self._by_columns(step, table, sources)
        elif kind == "sklearn.FeatureUnion":
            found = ()
            for _, part in step.transformer_list:
                if not (isinstance(part, str) and part == "drop"):
                    found += self.chain(active_steps([("", part)]), table, sources)[1]
        elif (columns := columns_of_outputs(step, len(sources), width)) is not None:
            found = tuple(self._join(step, [sources[column] for column in own]) for own in columns)
        if found is not None and len(found) == width:
            return found
        self.opaque = True
        return (self._join(step, sources),) * width

    def _join(self, step: Any, sources: Sequence[frozenset[int]]) -> frozenset[int]:
        if len(sources) == 1:
            return sources[0]
        joined = merged(sources)
        if joined not in sources:
            self.mixers.setdefault(joined, type(step).__name__)
        return joined

    def _by_columns(self, transformer: Any, table: Any, sources: Sources) -> Sources:
        from sklearn.utils import _safe_indexing  # Documented as public, in spite of its name.

        names = getattr(transformer, "feature_names_in_", None)
        given = tables.positions_by_name(table, names)
        found: Sources = ()
        for name, step, selection in transformer.transformers_:
            outputs = transformer.output_indices_[name]
            if not (width := outputs.stop - outputs.start):
                continue
            if outputs.start != len(found):
                raise NotExactError("a ColumnTransformer's outputs are in an unknown order")
            positions = given[_positions(selection, names, transformer.n_features_in_)].tolist()
            own = tuple(sources[position] for position in positions)
            if np.isscalar(selection):  # The step gets a vector, as a text's vectorizer does.
                self.opaque = True
                found += own * width
            else:
                found += self._step(step, _safe_indexing(table, positions, axis=1), own, width)
        return found


def check_rows_are_independent(steps: Sequence[Any], example: Any) -> None:
    """An unknown step might rank or centre its batch, and then a row has no output of its own."""
    together = _dense(transform(steps, own_copy(example)))[-1:]
    alone = _dense(transform(steps, own_copy(tables.take_rows(example, [example.shape[0] - 1]))))
    if together.shape != alone.shape or not all(map(_agree, together.flat, alone.flat)):
        raise NotExactError("what a step makes of a row depends on the other rows, or on chance")


def _agree(first: Any, second: Any) -> bool:
    if isinstance(first, float | np.floating) and isinstance(second, float | np.floating):
        return bool(np.isclose(first, second, rtol=1e-4, atol=1e-6, equal_nan=True))
    return str(first) == str(second)


def _dense(table: Any) -> Any:
    return table.toarray() if is_sparse(table) else np.asarray(table)


def _width(table: Any) -> int:
    if len(getattr(table, "shape", ())) == 1:
        return 1
    return int(table.shape[1] if hasattr(table, "shape") else np.shape(table)[1])


def _positions(selection: Any, names: Any, count: int) -> Any:
    """A ColumnTransformer's selection, among the columns that it was fitted on."""
    position = {name: place for place, name in enumerate(() if names is None else names)}
    if isinstance(selection, slice):
        start, stop = selection.start, selection.stop
        if isinstance(start, str) or isinstance(stop, str):  # A slice of names includes its end.
            selection = slice(position.get(start), position[stop] + 1 if stop else None)
        return np.arange(count)[selection]
    keys: list[Any] = [selection] if np.isscalar(selection) else list(selection)
    return np.arange(count)[[position[key] if isinstance(key, str) else key for key in keys]]
