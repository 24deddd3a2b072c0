"""`lime`'s neighborhood of one row: bins and categories are drawn, and numbers get noise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, final

import numpy as np

from limette.arrays import Bools, Floats, Ints
from limette.compat._frames import Row
from limette.compat._sources import UNUSED, Source
from limette.explanation.instances import TableInstance
from limette.neighborhoods.base import Feature, Neighborhood
from limette.neighborhoods.tabular.methods import METHODS
from limette.render.formats import short
from limette.sampling.design import Design
from limette.sampling.kernels import Kernel
from limette.sampling.perturbations import Perturbations
from limette.sampling.table.designs import TableDesigns
from limette.surrogate.fit import Fit


@final
@dataclass(frozen=True, eq=False, kw_only=True)
class LimeRowNeighborhood(Neighborhood):
    """Its arrays have an entry a feature.

    Attributes:
        row: The instance.
        ids: Each feature's column. The other columns of a sparse row stay zero.
        sources: What each is drawn from; `UNUSED` for a number that gets noise.
        bins: The row's bin in its source, or -1.
        means: With `scales`, the standard units of those numbers.
        around_row: Whether the noise is centred on the row, and not on the means.
        kernel: None where the engine's designs are not used.
        designs: Made from the sources.
        undiscretize: The user's own way from bin numbers to values, if there is one.
        names: Each feature's description.
    """

    row: Row
    ids: Ints
    sources: Sequence[Source]
    bins: Ints
    means: Floats
    scales: Floats
    around_row: bool
    kernel: Kernel | None
    designs: TableDesigns
    undiscretize: Callable[[Floats], Any] | None
    names: Sequence[str]

    batch_key = "rows"
    poor_fit_cures = METHODS["bins"].poor_fit_cures
    # The domain mapper has the row, under names that programs may yet change.
    instance = TableInstance((), ())
    constant_output_cure = "Check that training_data varies in the columns that the model uses."

    @cached_property
    def numeric(self) -> Bools:
        """Which features get noise."""
        return np.array([source is UNUSED for source in self.sources])

    @cached_property
    def scaled_row(self) -> Floats:
        """The instance as the surrogate sees it."""
        return np.where(self.numeric, (self.row.numbers[self.ids] - self.means) / self.scales, 1)

    @cached_property
    def _centres(self) -> Floats:
        """Where the shifts start from, in standard units."""
        pull = 1.0 if self.around_row else 0.0
        if self.kernel and not self.around_row:
            # Normal noise about the mean, under a normal kernel about the row, is a normal too.
            decay = self.kernel.euclidean_decay(len(self.ids))
            pull = 2 * decay / (1 + 2 * decay)
        return pull * self.scaled_row * self.numeric

    @cached_property
    def design(self) -> Design:  # type: ignore[override]
        unseen = dict.fromkeys(np.flatnonzero(self.bins < 0).tolist())
        make = self.designs.slopes_design if self.numeric.any() else self.designs.bins_design
        return make(self.bins, unseen, self.numeric)

    @property
    def warnings(self) -> tuple[str, ...]:  # type: ignore[override]
        unseen = "; ".join(short(self.names[j], 60) for j in np.flatnonzero(self.bins < 0)[:3])
        warning = (
            f"The draws from training_data never match this row ({unseen}), so it lies where "
            "they say little of the model. If that is a surprise, check the row."
        )
        return (warning,) if unseen else ()

    @property
    def input_bytes(self) -> int:  # type: ignore[override]
        return 8 * len(self.ids)

    def feature(self, position: int) -> Feature:
        return Feature(self.names[position], self.names[position], self.names[position])

    def original(self) -> Floats:
        return self.row.numbers[None, self.ids]

    def perturb(self, perturbations: Perturbations) -> Floats:
        assert perturbations.quantiles is not None
        quantiles, own = perturbations.quantiles, np.isnan(perturbations.quantiles) & ~self.numeric
        if forced := own.any():
            quantiles = np.where(own, 0, quantiles)
        values = np.empty(quantiles.shape, order="F")
        for j in np.flatnonzero(~self.numeric).tolist():
            source = self.sources[j]
            source.values.take(source.positions(quantiles[:, j]), out=values[:, j], mode="clip")
        if perturbations.shifts is not None:
            shifted = self.means + self.scales * (self._centres + perturbations.shifts)
            np.copyto(values, shifted, where=self.numeric)
        if self.undiscretize is not None:
            values = np.array(self.undiscretize(values), dtype=float)
        return np.where(own, self.original(), values) if forced else values

    def collate(self, inputs: Sequence[Floats]) -> Any:
        values = np.ascontiguousarray(np.concatenate(inputs) if len(inputs) > 1 else inputs[0])
        if self.row.stored is None:
            return self.row.wrap(values)
        rows, width = values.shape
        layout = values.ravel(), np.tile(self.ids, rows), np.arange(rows + 1) * width
        matrix = self.row.wrap(layout, shape=(rows, len(self.row.numbers)))
        # Some libraries would take a stored zero for another value than an absent one.
        matrix.eliminate_zeros()
        return matrix

    def plain_sample(self, rows: int, seed: int) -> tuple[Perturbations, Floats]:
        """Independent draws, and what the surrogate sees of the instance and of them."""
        rng, shape = np.random.default_rng(seed), (rows, len(self.ids))
        quantiles = rng.random(shape)
        shifts = rng.standard_normal(shape) if self.numeric.any() else None
        data = np.empty(shape) if shifts is None else self._centres + shifts
        for j in np.flatnonzero(~self.numeric).tolist():
            source = self.sources[j]
            data[:, j] = source.marginal.bins[source.positions(quantiles[:, j])] == self.bins[j]
        return Perturbations(quantiles=quantiles, shifts=shifts), np.vstack([self.scaled_row, data])

    def in_standard_units(self, fit: Fit) -> Fit:
        """The engine measures shifts from their centre, and `lime` from each column's mean."""
        shown = [term[0] for term in fit.terms]
        slopes = fit.weights * self.numeric[shown]
        at_centre = float(slopes @ self._centres[shown])
        at_instance = fit.at_instance - at_centre + float(slopes @ self.scaled_row[shown])
        return replace(fit, intercept=fit.intercept - at_centre, at_instance=at_instance)
