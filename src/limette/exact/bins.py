"""Exact weights under `"bins"`, where the features are independent and one set of coins serves."""

from functools import lru_cache
from typing import final

import numpy as np

from limette.arrays import Bools, Floats, Ints
from limette.exact.clipping import Reach
from limette.exact.fits import Fits
from limette.exact.fitter import Fitter, Rows
from limette.exact.model import TableModel
from limette.sampling.covariance import Covariance
from limette.sampling.kernels import Kernel
from limette.sampling.laws import ProductLaw
from limette.sampling.table.bins import UNSEEN_SHARE, usable_share

_BLOCK_NUMBERS = 1 << 18
_KEPT_BINS = 1 << 14
# Fidelity is judged on draws that all rows share, unless they are worth fewer than this to a row.
_DRAWS, _ENOUGH_DRAWS = 2048, 256


@final
class BinsFitter(Fitter):
    """A row's places are its bins."""

    def __init__(self, model: TableModel, kernel: Kernel) -> None:
        super().__init__(model)
        self._total = model.marginals[0].total
        self._decay = kernel.euclidean_decay(len(model.marginals))
        # Bin -1, which the data lacks, takes the empty one at the end.
        self._sizes = [np.append(np.diff(m.bin_ends), 0) for m in model.marginals]
        self._totals = lru_cache(_KEPT_BINS)(
            lambda feature, bin_: model.factors.totals(feature, self._levels(feature, bin_))
        )

    def inside(self, places: Ints) -> list[slice]:
        return [self._levels(*pair) for pair in enumerate(places.tolist())]

    def states(self, rows: Rows) -> tuple[Floats, Floats]:
        factors = self.model.factors
        by_row = [
            np.concatenate([np.zeros(1), *(self._totals(*pair) for pair in enumerate(bins))])
            for bins in rows.places.tolist()
        ]
        totals, sizes = np.array(by_row).T, self._bin_sizes(rows.places).T[factors.owners]
        sizes[0] = 0
        on = np.where(sizes > 0, totals / np.maximum(sizes, 1), rows.tested[: len(totals)])
        others = factors.means[:, None] * self._total - totals
        return on, np.where(sizes < self._total, others / np.maximum(self._total - sizes, 1), on)

    def coins(self, places: Ints, degree: int) -> tuple[Floats, Floats]:
        return self._law(places)[0].mean[:, None], np.ones(1)

    def _chances(self, places: Ints) -> Floats:
        return self._law(places)[0].mean

    def _law(self, places: Ints) -> tuple[ProductLaw, Covariance]:
        """Of many rows at once too, if `places` has many."""
        shares = self._shares(places)
        law = ProductLaw.of_coins(shares, (1 - shares) * np.exp(-self._decay))
        return law, law.covariance

    def _every_feature(self, column: int, rows: Rows) -> Fits:
        own, law = self.model.sum(column), self._law(rows.places)[0]
        mean, slopes = np.empty(len(rows.places)), np.empty(rows.places.shape)
        size = 1 + _BLOCK_NUMBERS // len(self.model.factors.owners)
        for some in np.array_split(np.arange(len(mean)), -(-len(mean) // size)):
            states = self.states(rows.take(some))
            mean[some], found = own.slopes(*states, law.mean[some].T, some - some[0])
            slopes[some] = found.T
        singles, when_on = slopes * law.covariance.diagonal, mean[:, None] - slopes * law.mean
        given = np.hstack([when_on, when_on + slopes])
        return Fits(
            own=own.at(rows.tested),
            mean=mean,
            singles=singles,
            slopes=slopes,
            at_instance=mean - (slopes * law.mean).sum(axis=1),
            explained=(slopes * singles).sum(axis=1),
            probes=np.column_stack([given.min(axis=1), given.max(axis=1)]),
        )

    def reach(self, fits: Fits) -> Reach:
        """A weight rests on the outputs within a bin and outside it, however rare either is."""
        return Reach(fits.probes, np.ones(2), np.ones(2))

    def _unexplained(self, column: int, rows: Rows, fits: Fits) -> tuple[Floats, Floats]:
        model, kept = self.model, np.exp(-self._decay)
        draws, offset = model.draws(_DRAWS), model.offsets[column]
        bins = np.array([m.bins[own] for m, own in zip(model.marginals, draws.levels, strict=True)])
        sums, rounding = draws.sums[:, column] - offset, fits.rounding()
        worths = _DRAWS * usable_share(self._shares(rows.places), kept)
        by_count = kept ** np.arange(len(bins) + 1)
        found = np.empty((2, len(worths)))
        for row, worth in enumerate(worths.tolist()):
            if worth >= _ENOUGH_DRAWS:
                off, values = bins != rows.places[row, :, None], sums
                weights = draws.weights * by_count[off.sum(axis=0)]
            else:
                off, inputs = self._own_draws(rows, row)
                values = model.sum(column).at(model.factors.at(inputs))
                weights = np.ones(len(values))
            misses = values - fits.at_instance[row] - fits.slopes[row] @ off
            misses -= fits.paired(row, off.T)
            squares = misses**2 * (np.abs(misses) > rounding[row] + 1e-15 * abs(offset))
            weights /= weights.sum()
            found[0, row] = weights @ squares
            found[1, row] = np.linalg.norm(weights * (squares - found[0, row]))
        return found[0], found[1]

    def _share_drawn_from(self, rows: Rows, feature: int, level: int) -> Floats:
        bins = rows.places[:, feature]
        inside = self._sizes[feature][bins] / self._total
        is_inside = bins == self.model.marginals[feature].bins[level]
        return np.asarray(np.where(is_inside, inside, 1 - inside))

    def _own_draws(self, rows: Rows, row: int) -> tuple[Bools, Floats]:
        """From one row's neighborhood: (features, draws) of which are off, and their inputs."""
        places, designs = rows.places[row], self.model.table.features.designs
        off = (
            np.random.default_rng(0).random((_DRAWS // 4, len(places))) < self._law(places)[0].mean
        )
        design = designs.bins_design(places, {}, np.zeros(len(places), bool))
        quantiles = design.perturbations(~off, seed=1).quantiles
        assert quantiles is not None
        return off.T, self.model.inputs_at(
            self.model.table.levels_at(quantiles), rows.inputs[:, row]
        )

    def _levels(self, feature: int, bin_: int) -> slice:
        return self.model.marginals[feature].levels_in(bin_)

    def _bin_sizes(self, places: Ints) -> Ints:
        pairs = zip(self._sizes, places.T, strict=True)
        return np.transpose([sizes[own] for sizes, own in pairs])

    def _shares(self, places: Ints) -> Floats:
        return np.asarray(np.maximum(self._bin_sizes(places) / self._total, UNSEEN_SHARE))
