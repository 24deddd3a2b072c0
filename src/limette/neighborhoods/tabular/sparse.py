"""A sparse matrix as the data. A row's features are its non-zero entries."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Ints
from limette.errors import MAX_FEATURES, LimetteError, check_feature_count
from limette.neighborhoods.tabular.cells import loose_key
from limette.neighborhoods.tabular.conform import held
from limette.neighborhoods.tabular.digest import digest
from limette.neighborhoods.tabular.methods import Method
from limette.neighborhoods.tabular.neighborhood import (
    BinnedRows,
    Features,
    RowInputs,
    RowNeighborhood,
)
from limette.neighborhoods.tabular.options import TableOptions
from limette.neighborhoods.tabular.rows import Rows, check_width, one_row
from limette.neighborhoods.tabular.scale import Scale
from limette.neighborhoods.tabular.storage.frames import is_sparse
from limette.neighborhoods.tabular.storage.numpy_column import NumpyColumn
from limette.neighborhoods.tabular.tally import tally
from limette.sampling.kernels import Kernel

_BYTES_PER_ENTRY = 48


@final
class SparseTable:
    """The data by column. A column is counted only when a row has an entry in it."""

    def __init__(self, data: Any, options: TableOptions, method: Method, kernel: Kernel) -> None:
        if options.groups:
            raise LimetteError(
                "groups needs dense data, since a sparse row's features are its non-zero entries. "
                "Pass data.toarray(), or leave groups out."
            )
        self.header = options.header
        self._options, self._method, self._kernel = options, method, kernel
        self._type, self._shape = type(data), data.shape
        by_column = _canonical(data.tocsc(copy=True))
        self._stored, self._starts = by_column.data, by_column.indptr
        self._scales: dict[int, Scale] = {}
        for position in options.mentioned():  # So that a bad option is refused at once.
            self._scale(position)
        stored = self._stored, self._starts
        self.digest = digest([*stored, data.shape, self.header.labels, options.contents()])

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_scales": {}}

    def neighborhoods(self, rows: Rows) -> list[RowNeighborhood]:
        """One neighborhood a row, each with features of its own."""
        return [self._neighborhood(*entries) for entries in self._entries(rows)]

    def _entries(self, rows: Rows) -> list[tuple[Ints, list[Any]]]:
        """Each row's non-zero columns, and their values."""
        from scipy import sparse

        source = rows.source
        if type(source) is np.ndarray and source.dtype.kind in "biuf":
            source = sparse.csr_array(source.astype(float) if source.dtype.kind == "f" else source)
        if is_sparse(source):
            check_width(self.header, source.shape[1])
            matrix = _canonical(source.copy())
            spans = map(slice, matrix.indptr[:-1], matrix.indptr[1:])
            return [(matrix.indices[span], matrix.data[span].tolist()) for span in spans]
        if isinstance(source, list) and len(source) > 1:
            return [entries for row in source for entries in self._entries(one_row(row))]
        if isinstance(source, list) and source and is_sparse(source[0]):
            return self._entries(one_row(source[0]))
        columns = [c if isinstance(c, list) else c.values() for c in rows.columns(self.header)]
        found = []
        for record in zip(*columns, strict=True):
            at = [j for j, value in enumerate(record) if loose_key(value) != 0]
            found.append((np.array(at, np.intp), [record[j] for j in at]))
        return found

    def _neighborhood(self, columns: Ints, given: list[Any]) -> RowNeighborhood:
        if not len(columns):
            raise LimetteError(
                "This row is all zeros, so it has no features to explain: with sparse data they "
                "are its non-zero entries. Leave it out, or pass data.toarray() as the data."
            )
        check_feature_count(len(columns), "Drop some of the row's non-zero entries.")
        scales = [self._scale(j) for j in columns.tolist()]
        own = self._fitted(scales, list(map(Scale.accept, scales, given)))
        features = Features.of(self._method, scales, self._kernel)
        sloping = self._method.shifts and own.dtype.kind in "iu"
        builder = _Builder(
            self._type, self._shape, columns, own.astype(float) if sloping else own, scales
        )
        return RowNeighborhood(BinnedRows(features, [[v] for v in own.tolist()], builder), 0)

    def _fitted(self, scales: list[Scale], values: list[Any]) -> NDArray[Any]:
        """The values in the data's dtype, or as floats if it cannot hold them."""
        like = NumpyColumn(np.zeros(1, self._stored.dtype))
        floats = NumpyColumn(np.zeros(1))
        column = held(like, values) or held(floats, values)
        if column is None:
            raise next(
                s.refusal(v) for s, v in zip(scales, values, strict=True) if not held(floats, [v])
            )
        return np.asarray(column.native)

    def _scale(self, position: int) -> Scale:
        if (scale := self._scales.get(position)) is None:
            start, stop = self._starts[position : position + 2]
            zeros = self._shape[0] - (stop - start)
            # One zero stands for them all.
            stored = self._stored[start:stop]
            values = np.append(stored, np.zeros(min(zeros, 1), stored.dtype))
            options = self._options.column(position)
            counted = tally(NumpyColumn(values), options.categorical)
            counts = np.bincount(counted.codes)
            counts[counted.codes[-1]] += max(zeros - 1, 0)
            if len(self._scales) >= MAX_FEATURES:
                self._scales = {}
            scale = self._scales[position] = Scale(options, counted, counts)
        return scale


@final
@dataclass(frozen=True, slots=True, eq=False)
class _Builder:
    """Redraws one row's entries, and joins them with other rows' into one matrix."""

    matrix_type: Any
    data_shape: tuple[int, int]
    columns: Ints
    own: NDArray[Any]
    scales: list[Scale]

    @property
    def input_bytes(self) -> int:
        return _BYTES_PER_ENTRY * len(self.columns)

    @property
    def batch_key(self) -> Hashable:
        return self.own.dtype

    def build(self, inputs: Sequence[RowInputs]) -> Any:
        from scipy import sparse

        entries, columns, widths = [], [], []
        for some in inputs:
            builder = some.rows.builder
            assert isinstance(builder, _Builder)
            block = builder._block(some)
            kept = block != 0
            entries.append(block[kept])
            columns.append(np.broadcast_to(builder.columns, block.shape)[kept])
            widths.append(kept.sum(axis=1))
        starts = np.concatenate([[0], *widths]).cumsum()
        # csr_matrix picks 32-bit indices where they do, and scikit-learn's trees take no others.
        stored = np.concatenate(entries), np.concatenate(columns), starts
        return self.matrix_type(sparse.csr_matrix(stored, (len(starts) - 1, self.data_shape[1])))

    def _block(self, some: RowInputs) -> NDArray[Any]:
        """Input by feature, dense."""
        if some.perturbations is None:
            return self.own[np.newaxis]
        block = np.tile(self.own, (len(some.perturbations), 1))
        if some.perturbations.quantiles is not None:
            for j, (scale, quantiles) in enumerate(
                zip(self.scales, some.perturbations.quantiles.T, strict=True)
            ):
                drawn = np.flatnonzero(~np.isnan(quantiles))
                ranks = quantiles[drawn] * self.data_shape[0]
                levels = scale.marginal.counts.cumsum().searchsorted(ranks, side="right")
                block[drawn, j] = scale.levels.native[levels]
        if some.perturbations.shifts is not None and block.dtype.kind == "f":
            block += some.amounts()
        return block


def _canonical(matrix: Any) -> Any:
    """A compressed matrix of our own, with each entry stored once and no zero stored."""
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix
