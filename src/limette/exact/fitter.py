"""From one of a model's sums to the surrogates of many rows, whatever the neighborhood."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Bools, Floats, Ints
from limette.exact.model import TableModel
from limette.exact.pairs import joint_effects
from limette.sampling.covariance import Covariance
from limette.sampling.laws import ClosedFormLaw
from limette.surrogate.pairs import add_pairs, candidates_for
from limette.surrogate.selection import Selection, along_path
from limette.surrogate.solver import NO_PAIRS, Surrogate, least_squares

# Numbers below this share of the size of the model's sums are rounding error.
_ROUNDING = 2e-14
# Weights that are closer than so many times that are tied.
_GRID = 1e4


class Rows(NamedTuple):
    """Some rows to explain.

    Attributes:
        inputs: (inputs, rows), as the model's first steps give them.
        tested: What `Factors.at` makes of those.
        places: (rows, features), their levels or their bins.
    """

    inputs: Floats
    tested: NDArray[Any]
    places: Ints

    def take(self, some: Ints) -> "Rows":
        """Those at some positions, which ascend."""
        if len(some) == len(self.places):
            return self
        return Rows(self.inputs.take(some, 1), self.tested.take(some, 1), self.places[some])


@dataclass(eq=False, kw_only=True)
class Fits:
    """The surrogates of some rows, in terms of `off`, without the sum's offset. A row for each.

    Attributes:
        own: The sum at the row itself.
        mean: Its mean over the neighborhood.
        singles: Its covariance with each feature.
        slopes: The surrogate's.
        at_instance: The surrogate where nothing is off.
        explained: The sum's variance, less the surrogate's mean squared miss.
        probes: (rows, k), the sum's mean in some parts of the neighborhood.
        probe_shares: (k,), how much each part counts.
        probe_spreads: (k,), the share of the sum's variance over the data that each part has.
        intercept: The surrogate where all is off, if that is the same for every row.
        pairs: For the rows that have any: the pairs, and their weights.
        total: The sum's variance. Only this is estimated.
        total_error: Its standard error.
        shown: The features of each row that are to be shown.
        led_by_outliers: For the rows that have any: as in `Fit.led_by_outliers`.
    """

    own: Floats
    mean: Floats
    singles: Floats
    slopes: Floats
    at_instance: Floats
    explained: Floats
    probes: Floats
    probe_shares: Floats
    probe_spreads: Floats
    intercept: float | None = None
    pairs: dict[int, tuple[Ints, Floats]] = field(default_factory=dict)
    total: Floats = field(init=False)
    total_error: Floats = field(init=False)
    shown: list[list[int]] = field(init=False)
    led_by_outliers: dict[int, list[int]] = field(default_factory=dict)

    def fidelities(self) -> tuple[list[float | None], list[float | None]]:
        """Each row's, and their standard errors. None where the sum never changes."""
        varies = self.total > 0
        total = np.where(varies, self.total, 1)
        # Rounded, so that an exact fit scores exactly 1.
        fidelity = np.round(np.minimum(self.explained / total, 1), 9)
        error = np.round(np.minimum(np.abs(fidelity) * self.total_error / total, 1), 9)
        return np.where(varies, fidelity, np.array(None)).tolist(), np.where(
            varies, error, np.array(None)
        ).tolist()

    def rounding(self) -> Floats:
        """For each row, the size below which a weight or a miss is no more than that."""
        sizes = np.maximum(np.abs(self.probes).max(axis=1), np.abs(self.slopes).sum(axis=1))
        return np.asarray(_ROUNDING * self.slopes.shape[1] ** 0.5 * sizes)

    def paired(self, row: int, off: Bools) -> Floats | float:
        """What one row's pairs add to its surrogate at some masks."""
        if row not in self.pairs:
            return 0.0
        pairs, strengths = self.pairs[row]
        return np.asarray((off[:, pairs[:, 0]] & off[:, pairs[:, 1]]) @ strengths)

    def put(self, row: int, surrogate: Surrogate) -> None:
        """Replace one row's surrogate."""
        self.slopes[row], self.explained[row] = surrogate.slopes, surrogate.explained
        self.at_instance[row] = surrogate.at_instance
        if len(surrogate.pairs):
            self.pairs[row] = surrogate.pairs, surrogate.strengths


class Fitter(ABC):
    """A neighborhood's closed forms."""

    def __init__(self, model: TableModel) -> None:
        self.model = model
        found = ((feature, marginal.outlier) for feature, marginal in enumerate(model.marginals))
        self._outliers = {feature: level for feature, level in found if level is not None}

    def fit(
        self, column: int, rows: Rows, count: int, selection: Selection | None, interactions: int
    ) -> Fits:
        """The surrogates of one of the sums, with `count` features shown. See `explain`."""
        fits, doubles = self._every_feature(column, rows), {}
        for row in range(len(rows.places) if interactions else 0):
            doubles[row] = self._add_pairs(column, rows, row, fits, interactions)
        unexplained, fits.total_error = self._unexplained(column, rows, fits)
        rounding = fits.rounding()[:, None]
        varies = (np.abs(fits.slopes) > rounding).any(axis=1) | (unexplained > 0)
        varies[list(fits.pairs)] = True
        fits.total = (fits.explained + unexplained) * varies

        # Ranks are taken on a grid, so that rounding does not break a tie.
        sizes = np.round(np.abs(fits.slopes) / np.where(rounding, _GRID * rounding, 1))
        fits.shown = np.argsort(-sizes, axis=1, kind="stable")[:, :count].tolist()
        for row, (pairs, _) in fits.pairs.items():
            fits.shown[row] = np.union1d(fits.shown[row], pairs).tolist()
        for row in range(len(rows.places) if selection else 0):
            self._select(rows, row, fits, count, selection, doubles.get(row, np.zeros(0)))
        fits.slopes[np.abs(fits.slopes) <= rounding] = 0
        self._find_outliers(column, rows, fits)
        return fits

    @abstractmethod
    def inside(self, places: Ints) -> list[slice]:
        """For one row: the levels that each feature is drawn from when it is on.

        Where there are none, it keeps the row's value. When off, it is drawn from all the others.
        """

    @abstractmethod
    def states(self, rows: Rows) -> tuple[NDArray[Any], Floats]:
        """(factors, rows): each factor's mean when its feature is on, and when it is off."""

    @abstractmethod
    def coins(self, places: Ints, degree: int) -> tuple[Floats, Floats]:
        """One row's law, exact up to a degree: chances as (features, coins), and their weights."""

    @abstractmethod
    def _law(self, places: Ints) -> tuple[ClosedFormLaw, Covariance]:
        """One row's, and its covariance without the features that cannot change."""

    @abstractmethod
    def _every_feature(self, column: int, rows: Rows) -> Fits:
        """The fits in which every feature takes part."""

    @abstractmethod
    def _unexplained(self, column: int, rows: Rows, fits: Fits) -> tuple[Floats, Floats]:
        """Estimates of the fits' mean squared misses, and their standard errors."""

    def _share_drawn_from(self, rows: Rows, feature: int, level: int) -> Floats | float:
        """For each row, the share of the data from which a level is drawn: on, or off."""
        return 1.0

    def _find_outliers(self, column: int, rows: Rows, fits: Fits) -> None:
        sizes = np.abs(fits.slopes)
        for feature, level in self._outliers.items():
            pull = self.model.sum(column).pull(feature, level)
            moved = abs(pull) / self._share_drawn_from(rows, feature, level)
            led = moved > np.maximum(sizes[:, feature] / 2, sizes.max(axis=1) / 4)
            for row in np.flatnonzero(led & (sizes[:, feature] > 0)).tolist():
                if feature in fits.shown[row]:
                    fits.led_by_outliers.setdefault(row, []).append(feature)

    def _select(
        self, rows: Rows, row: int, fits: Fits, count: int, how: Selection | None, doubles: Floats
    ) -> None:
        """Choose one row's features, and fit again on them alone."""
        law, covariance = self._law(rows.places[row])
        pairs = fits.pairs[row][0] if row in fits.pairs else NO_PAIRS
        moments = fits.mean[row], fits.singles[row], doubles
        if how in ("forward", "lasso_path") and count < law.features:
            chosen = along_path(law.covariance, moments[1], count, how)
            fits.shown[row] = np.union1d(chosen, pairs).tolist()
        covariance = covariance.restrict(np.array(fits.shown[row], np.intp))
        fits.put(row, least_squares(law, covariance, moments, pairs))

    def _add_pairs(self, column: int, rows: Rows, row: int, fits: Fits, count: int) -> Floats:
        """Fit one row again with its best pairs. Returns the sum's covariance with each."""
        own, places = self.model.sum(column), rows.places[row]
        law, covariance = self._law(places)
        states, coins = self.states(rows.take(np.array([row]))), self.coins(places, own.degree + 2)
        rounding, most = _GRID * fits.rounding()[row], candidates_for(count)
        candidates, products = joint_effects(own, states, coins, rounding, most)
        doubles = products - fits.mean[row] * law.moment(candidates)

        def fit(chosen: list[int]) -> Surrogate:
            moments = fits.mean[row], fits.singles[row], doubles[chosen]
            return least_squares(law, covariance, moments, candidates[chosen])

        chosen = add_pairs(fit, len(candidates), count, rounding**2, lambda _: True)
        fits.put(row, fit(chosen))
        return np.asarray(doubles[chosen])
