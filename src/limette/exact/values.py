"""Exact weights under `"values"`, with either kernel."""

from functools import cache, partial
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Bools, Floats, Ints
from limette.exact.clipping import Reach
from limette.exact.coins import Coins, kernel_coins, shapley_coins
from limette.exact.fits import Fits
from limette.exact.fitter import Fitter, Rows
from limette.exact.model import TableModel
from limette.exact.points import Points, drawn_points, every_mask
from limette.sampling.covariance import Covariance
from limette.sampling.kernels import Kernel
from limette.sampling.laws import CountLaw
from limette.sampling.shapley import ContrastCovariance
from limette.surrogate.constrained import meet_ends
from limette.surrogate.selection import Selection

# Fidelity is judged at every mask for so few features, and otherwise at a few points.
_FEW_FEATURES, _FEW_POINTS = 6, 32
# Where those leave it a larger standard error than this, it is judged again at many.
_DOUBTFUL, _MANY_POINTS = 0.03, 128
# The squared gap's degree in the coin's chance has next to nothing beyond this.
_DEGREE_OF_GAPS = 15


class ValuesFitter(Fitter):
    """Under the exponential kernel."""

    def __init__(self, model: TableModel, kernel: Kernel) -> None:
        super().__init__(model)
        self._features = d = len(model.marginals)
        self._kernel, self._count_law = kernel, kernel.euclidean_law(d)
        self._one_level = np.array([len(marginal.counts) == 1 for marginal in model.marginals])
        self._coins = cache(lambda degree: self._coins_for(min(degree, d)))
        points = partial(drawn_points, self._coins(_DEGREE_OF_GAPS), d)
        self._first = every_mask(self._count_law) if d <= _FEW_FEATURES else points(_FEW_POINTS)
        is_few = 1 << d <= _MANY_POINTS
        self._second = every_mask(self._count_law) if is_few else points(_MANY_POINTS)

    def inside(self, places: Ints) -> list[slice]:
        return [slice(0)] * self._features

    def states(self, rows: Rows) -> tuple[NDArray[Any], Floats]:
        means = self.model.factors.means
        return rows.tested[: len(means)], means[:, None]

    def coins(self, places: Ints, degree: int) -> tuple[Floats, Floats]:
        chances, weights = self._coins(degree)
        return np.tile(chances, (self._features, 1)), weights

    def _coins_for(self, degree: int) -> Coins:
        return kernel_coins(self._features, self._kernel.euclidean_decay(self._features), degree)

    def _chances(self, places: Ints) -> Floats:
        return np.broadcast_to(self._count_law.mean, places.shape)

    def _law(self, places: Ints) -> tuple[CountLaw, Covariance]:
        varying = np.flatnonzero(~self._constant(places))
        return self._count_law, self._count_law.covariance.restrict(varying)

    def _constant(self, places: Ints) -> Bools:
        """Where the data has one value, and the row has it too."""
        return np.asarray(self._one_level & (places == 0))

    def _every_feature(self, column: int, rows: Rows) -> Fits:
        own = self.model.sum(column)
        mean, singles, probes = own.around_rows(rows.tested, self._coins, self._first.off)
        fits = Fits(
            own=probes[:, 0],
            mean=mean,
            singles=singles,
            slopes=np.empty(singles.shape),
            at_instance=np.empty(len(mean)),
            explained=np.empty(len(mean)),
            probes=probes,
        )
        constant = self._constant(rows.places)
        kinds = np.unique(constant[:, self._one_level], axis=0, return_inverse=True)[1].ravel()
        for kind in range(kinds.max() + 1):
            some = np.flatnonzero(kinds == kind)
            self._solve(fits, some, np.flatnonzero(~constant[some[0]]), column)
        return fits

    def _solve(self, fits: Fits, rows: Ints, features: Ints, column: int) -> None:
        law, singles = self._count_law, fits.singles[rows]
        fits.slopes[rows] = slopes = law.covariance.restrict(features).solve(singles)
        fits.at_instance[rows] = fits.mean[rows] - slopes @ law.mean
        fits.explained[rows] = (slopes * singles).sum(axis=1)

    def _unexplained(self, column: int, rows: Rows, fits: Fits) -> tuple[Floats, Floats]:
        squares, errors = _mean_squares(fits, np.arange(len(fits.mean)), self._first, fits.probes)
        totals = fits.explained + squares
        doubtful = np.flatnonzero(errors * np.abs(fits.explained) > _DOUBTFUL * totals**2)
        if len(doubtful):
            tested, points = rows.take(doubtful).tested, self._second
            means = self.model.sum(column).around_rows(tested, None, points.off)[2]
            squares[doubtful], errors[doubtful] = _mean_squares(fits, doubtful, points, means)
        return squares, errors

    def reach(self, fits: Fits) -> Reach:
        law, points, d = self._count_law, self._first, self._features
        variance = law.covariance.diagonal[0]
        # A narrow kernel's weights rest on the masks with one feature off, far from every point.
        alone = fits.at_instance[:, None] + fits.slopes
        ends = np.column_stack([fits.own, alone.min(axis=1), alone.max(axis=1)])
        of_ends = np.array([law.count_weights[0] * law.mean[0], *[law.count_weights[1] / d] * 2])
        gains = np.abs(points.off - law.mean).mean(axis=1) / variance
        return Reach(
            np.hstack([fits.probes, ends]),
            np.append(points.off.mean(axis=1).clip(0), [0, 1 / d, 1 / d]),
            np.append(np.minimum(points.weights * gains, 1), of_ends / variance),
        )


@final
class ShapleyFitter(ValuesFitter):
    """The surrogate meets the model at the row, and at its mean over independent draws."""

    def _coins_for(self, degree: int) -> Coins:
        return shapley_coins(self._count_law.covariance.diagonal[0], degree)

    def _solve(self, fits: Fits, rows: Ints, features: Ints, column: int) -> None:
        fits.intercept = self.model.sum(column).mean
        self._meet_ends(fits, rows, features)

    def _select(
        self, rows: Rows, row: int, fits: Fits, count: int, how: Selection | None, doubles: Floats
    ) -> None:
        """The largest, by any method: no feature here can stand in for another."""
        shown = np.array(fits.shown[row])
        self._meet_ends(fits, np.array([row]), shown[~self._constant(rows.places[row])[shown]])

    def _meet_ends(self, fits: Fits, rows: Ints, features: Ints) -> None:
        law, own = self._count_law, fits.own[rows]
        fits.slopes[rows], fits.explained[rows], fits.at_instance[rows] = 0, 0, own
        assert fits.intercept is not None
        if len(features):
            contrasts = ContrastCovariance(law.covariance.diagonal).restrict(features)
            moments = fits.mean[rows], fits.singles[rows]
            found = meet_ends(law, contrasts, moments, own, fits.intercept)
            fits.slopes[rows], fits.explained[rows] = found


def _mean_squares(fits: Fits, rows: Ints, points: Points, means: Floats) -> tuple[Floats, Floats]:
    """Of some rows' misses of the means at these points; and their standard errors."""
    misses = means - fits.at_instance[rows, None] - fits.slopes[rows] @ points.off.T
    for place, row in enumerate(rows.tolist() if fits.pairs else ()):
        misses[place] -= fits.paired(row, points.off)
    misses[np.abs(misses) <= fits.rounding()[rows, None]] = 0
    return points.mean_squares(misses)
