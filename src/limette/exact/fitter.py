"""From one of a model's sums to the surrogates of many rows, whatever the neighborhood."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.exact.clipping import Reach
from limette.exact.fits import Fits
from limette.exact.model import TableModel
from limette.exact.pairs import joint_effects, joint_variances
from limette.sampling.covariance import Covariance
from limette.sampling.laws import ClosedFormLaw
from limette.surrogate.fit import leads
from limette.surrogate.pairs import add_pairs, candidates_for
from limette.surrogate.selection import Selection, along_path
from limette.surrogate.solver import NO_PAIRS, Surrogate, least_squares

# A joint effect must be so many times the rounding error.
_CLEAR = 1e3
_BLOCK_NUMBERS = 1 << 18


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
        fits.round_slopes()
        varies = fits.slopes.any(axis=1) | (unexplained > 0)
        varies[list(fits.pairs)] = True
        fits.total = (fits.explained + unexplained) * varies

        fits.shown = np.argsort(-np.abs(fits.slopes), axis=1, kind="stable")[:, :count].tolist()
        for row, (pairs, _) in fits.pairs.items():
            fits.shown[row] = np.union1d(fits.shown[row], pairs).tolist()
        for row in range(len(rows.places) if selection else 0):
            self._select(rows, row, fits, count, selection, doubles.get(row, np.zeros(0)))
        fits.round_slopes()
        self._find_outliers(column, rows, fits)
        return fits

    def glance_at_pairs(
        self, column: int, rows: Rows, fits: Fits, count: int, least: Floats
    ) -> list[int]:
        """Put the likeliest pairs in the fits, where they may explain the `least` variance.

        It takes a small part of the time of `fit`, which may find better. Returns the rows changed.
        """
        if (own := self.model.sum(column)).degree < 2:
            return []
        changed = []
        blocks = 1 + len(least) * len(self.model.factors.owners) // _BLOCK_NUMBERS
        for some in np.array_split(np.arange(len(least)), min(blocks, len(least))):
            block = rows.take(some)
            variances = joint_variances(own, self.states(block), self._chances(block.places).T).T
            members = np.argsort(-variances, axis=1, kind="stable")[:, : 2 * count]
            # Each pair counts for both of its members.
            hopes = np.take_along_axis(variances, members, 1).sum(axis=1) / 2
            for place in np.flatnonzero(hopes >= least[some]).tolist():
                row = int(some[place])
                self._add_pairs(column, rows, row, fits, count, np.sort(members[place])[:-1])
                changed.append(row)
        return changed

    @abstractmethod
    def reach(self, fits: Fits) -> Reach:
        """The parts of the rows' neighborhoods on which their weights rest."""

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
    def _chances(self, places: Ints) -> Floats:
        """(rows, features): each feature's chance of being off."""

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
            led = leads(moved, sizes, feature)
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
            chosen = along_path(covariance, moments[1], count, how)
            fits.shown[row] = np.union1d(chosen, pairs).tolist()
        covariance = covariance.restrict(np.array(fits.shown[row], np.intp))
        fits.put(row, least_squares(law, covariance, moments, pairs))

    def _add_pairs(
        self, column: int, rows: Rows, row: int, fits: Fits, count: int, among: Ints | None = None
    ) -> Floats:
        """Fit one row again with its best pairs. Returns the sum's covariance with each.

        With `among`, it takes the strongest that begin with those features, and weighs no others.
        """
        own, places = self.model.sum(column), rows.places[row]
        law, covariance = self._law(places)
        states, coins = self.states(rows.take(np.array([row]))), self.coins(places, own.degree + 2)
        rounding, most = (
            _CLEAR * fits.rounding()[row],
            candidates_for(count) if among is None else count,
        )
        candidates, products = joint_effects(own, states, coins, rounding, most, among)
        doubles = products - fits.mean[row] * law.moment(candidates)

        def fit(chosen: list[int]) -> Surrogate:
            moments = fits.mean[row], fits.singles[row], doubles[chosen]
            return least_squares(law, covariance, moments, candidates[chosen])

        chosen = list(range(len(candidates)))
        if among is None:
            chosen = add_pairs(fit, len(candidates), count, rounding**2, lambda _: True)
        fits.put(row, fit(chosen))
        return np.asarray(doubles[chosen])
