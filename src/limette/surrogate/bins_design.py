"""Sampling for tables, where a feature is on when its draw falls in the row's bin."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from limette.surrogate.coding import Coding, Shapes, States
from limette.surrogate.draws import Bools, Draws, Floats, Ints
from limette.surrogate.laws import ProductLaw
from limette.surrogate.marginal import OWN_CELL, Marginal
from limette.surrogate.sample import Sample, Series, Shared, Training, once
from limette.surrogate.stream import Drawn, Stream

# A level with less than this share of its column gets samples of its own.
_RARE = 0.01
# An unseen level's weight is the limit of a rare one's.
_UNSEEN_SHARE = 1e-8
# Each rare level gets this part of the budget, until together they take half.
_FORCED_PART = 16
# This share of the shifts is made wider, to meet steps and steep growth that lie far out.
_WIDE_SHARE = 0.15
# In this share one number is put further still, evenly between so many standard deviations.
_FAR_SHARE, _NEAREST, _FURTHEST = 0.075, 2.5, 5.0


@dataclass(frozen=True, eq=False)
class BinsDesign:
    """The `"bins"` neighborhood of one row. All rows of a table share its stream.

    Attributes:
        marginals: The features' distributions.
        stream: Draws rows from them.
        shapes: Their shapes.
        decay: The kernel is exp(−decay × number off).
        bins: The row's bin of each feature; -1 where no value of the data is in it.
        unseen: The row's value, for those features.
        family: Tells this table's shared work from another's.
        numeric: Features that `SlopesDesign` shifts, which are always on here.
    """

    marginals: Sequence[Marginal]
    stream: Stream
    shapes: Shapes
    decay: float
    bins: Ints
    unseen: Mapping[int, Hashable]
    family: Hashable
    numeric: Bools | None = None
    distinct_inputs: None = None

    @property
    def features(self) -> int:
        return len(self.marginals)

    @property
    def rarest_share(self) -> float:
        return min(marginal.rarest_share for marginal in self.marginals)

    def sample(self, calls: int, seed: int, shared: Shared) -> Sample:
        starts, ends, states = self._locate(shared)
        share = np.maximum((ends - starts) / self.stream.totals, _UNSEEN_SHARE)
        rare = np.flatnonzero(share < _RARE)
        each = (calls - 1) // max(_FORCED_PART, 2 * len(rare))
        forced = rare.tolist() if each else []
        # Few lengths of stream, so that rows can share what is learned from it.
        length = calls - 1 - min(len(forced), _FORCED_PART // 2) * ((calls - 1) // _FORCED_PART)
        length = min(length, calls - 1 - each * len(forced))

        name = (self.family, "stream")
        stream, draws = once(
            shared, (name, length), lambda: self._sent(self.stream.draw(length, seed))
        )
        parts, series = [stream], [Series(name, draws, shared=True)]
        for feature in forced:
            start, end = int(starts[feature]), int(ends[feature])
            level = (self.family, feature, int(self.bins[feature]), self.unseen.get(feature))
            extra, draws = self._sent(self.stream.force(each, seed, feature, start, end))
            parts.append(extra)
            series.append(Series(level, draws, shared=True))

        rows = 1 + length + each * len(forced)
        off = np.zeros((rows, self.features), dtype=bool, order="F")
        row, pieces = 1, []
        for part in parts:
            drawn, outside = part.observations, off[row : row + len(part)]
            np.logical_or(drawn < starts, drawn >= ends, out=outside)
            outside[:, drawn[0] < 0] = False
            pieces.append((part, outside))
            row += len(part)
        # Every row counts as a draw from the blend of the stream and the forced series.
        density = length * np.concatenate([part.density for part in parts])
        for feature in forced:
            on = np.concatenate([part.observations[~some[:, feature]] for part, some in pieces])
            likelier = self.stream.forced_density(on, feature) / share[feature]
            density[~off[1:, feature]] += each * likelier
        counts = off[1:].view(np.uint8).sum(axis=1, dtype=np.int16)
        weights = np.concatenate([[0], np.exp(-self.decay * (counts - counts.min())) / density])

        zeros, alone, unsure = np.zeros(rows, dtype=np.intp), np.arange(rows), np.ones(rows)
        training = Training(
            1,
            Coding(stream.codes, zeros[:length]),
            self.shapes,
            # Rows that were pushed count for little, but their misses pull hardest on a weight.
            1 / np.sqrt(stream.density),
            alone[:length],
            unsure[:length],
            key=(name, length),
        )
        later = [part.codes for part in parts[1:]]
        unchanged = (share < 1) & (off[1:].all(axis=0) | ~off.any(axis=0))
        # A narrow kernel may put its weight on rows that are never drawn, so none can show it.
        kept = np.exp(-self.decay)
        usable = (share + (1 - share) * kept) ** 2 / (share + (1 - share) * kept**2)
        return Sample(
            series=tuple(series),
            off=off,
            weights=weights / weights.sum(),
            partners=alone,
            chance=unsure,
            law=ProductLaw.of_coins(share, (1 - share) * kept),
            states=states,
            training=training,
            later=Coding(np.concatenate(later), zeros[1 + length :]) if later else None,
            forced=tuple(forced),
            unmet=int((unchanged | (stream.hits.unmet & (share < 1))).sum()),
            missed=float((stream.hits.missed * (share < 1)).max()),
            outliers={
                j: (1 + met, chance / (1 - share[j] if off[1 + met[0], j] else share[j]))
                for j, (met, chance) in stream.hits.outliers.items()
                if share[j] < 1
            },
            worth=rows * float(usable.prod()),
        )

    def _sent(self, drawn: Drawn) -> tuple[Drawn, Draws]:
        return drawn, Draws(quantiles=self.stream.quantiles(drawn))

    def _locate(self, shared: Shared) -> tuple[Ints, Ints, States]:
        """The observations in each of the row's bins, and the cells inside and outside them."""
        bins = self.bins.tolist()
        if self.numeric is not None:
            bins = [None if whole else b for b, whole in zip(bins, self.numeric, strict=True)]
        known = shared.setdefault((self.family, "bins"), {})
        for key in enumerate(bins):
            if key not in known:
                known[key] = _locate_bin(self.marginals[key[0]], key[1])
        located = np.array([known[key] for key in enumerate(bins)])
        starts, ends = located[:, :2].T.astype(np.int32)
        return starts, ends, States(*np.split(located[:, 2:], 2, axis=1))


def _locate_bin(marginal: Marginal, bin_number: int | None) -> Floats:
    """A bin's first observation and its end, then its cells' shares when on and when off."""
    everything = marginal.cell_counts
    if bin_number is None:
        ends, on, off = [0, marginal.total], everything, everything
    elif bin_number < 0:
        ends, on, off = [0, 0], (np.arange(OWN_CELL + 1) == OWN_CELL) * 1.0, everything
    else:
        ends = marginal.bin_ends[bin_number : bin_number + 2].tolist()
        on = marginal.cell_counts_in(bin_number)
        off = everything - on
    return np.concatenate([ends, on / on.sum(), off / max(off.sum(), 1)])


@dataclass(frozen=True, eq=False)
class SlopesDesign:
    """The `"slopes"` neighborhood of one row: normal noise on numbers, and bins for the rest."""

    categories: BinsDesign
    numeric: Bools
    distinct_inputs: None = None

    @property
    def features(self) -> int:
        return self.categories.features

    @property
    def rarest_share(self) -> float:
        return self.categories.rarest_share

    def sample(self, calls: int, seed: int, shared: Shared) -> Sample:
        # Nothing is shared: each row's draws are its own to overwrite, and are freed with it.
        sample = self.categories.sample(calls, seed, {})
        # Unit noise under a normal kernel is narrower noise under none.
        variance = 1 / (1 + 2 * self.categories.decay)
        series, off, row = [], sample.off.astype(float), 1
        density = np.ones(len(off))
        for number, part in enumerate(sample.series):
            quantiles = part.draws.quantiles
            assert quantiles is not None
            quantiles[:, self.numeric] = np.nan
            shifts, likelier = self._shifts(len(quantiles), [seed, 4, number])
            shifts *= np.sqrt(variance)
            density[row : row + len(shifts)] = likelier
            off[row : row + len(shifts)] -= shifts
            row += len(shifts)
            series.append(Series(part.key, Draws(quantiles=quantiles, shifts=shifts)))

        variances = np.where(self.numeric, variance, sample.law.covariance.diagonal)
        assert sample.training is not None
        end = 1 + len(series[0].draws)
        zeros = np.zeros(len(off), dtype=np.intp)
        training = replace(
            sample.training,
            coding=Coding(off[1:end], zeros[1:end]),
            shapes=Shapes.switches(self.features),
            weights=sample.training.weights / density[1:end],
            key=None,
        )
        return replace(
            sample,
            series=tuple(series),
            off=off,
            weights=sample.weights / density / (sample.weights @ (1 / density)),
            law=ProductLaw(sample.law.mean, variances, normal=self.numeric),
            states=States.switches(self.features),
            training=training,
            later=Coding(off[end:], zeros[end:]) if sample.forced else None,
            shifts=self.numeric,
        )

    def _shifts(self, rows: int, seed: list[int]) -> tuple[Floats, Floats]:
        """Standard normal shifts, some of them wider, and how much likelier that made each row."""
        rng, count = np.random.default_rng(seed), int(self.numeric.sum())
        shifts = rng.standard_normal((rows, self.features))
        if not count:
            return 0 * shifts, np.ones(rows)
        # With many numbers, rows that were much wider would all have next to no weight.
        variance = 1 + 4 / np.sqrt(count)
        shifts *= self.numeric
        choices, which, places = rng.spawn(1)[0].random((rows, 3)).T
        shifts[choices < _WIDE_SHARE] *= np.sqrt(variance)
        moved = np.flatnonzero(choices >= 1 - _FAR_SHARE)
        cells = moved, np.flatnonzero(self.numeric)[(which[moved] * count).astype(np.intp)]
        shifts[cells] = np.copysign(
            _NEAREST + (_FURTHEST - _NEAREST) * places[moved], shifts[cells]
        )

        out = np.nonzero((shifts > _NEAREST) | (shifts < -_NEAREST))
        sizes = np.abs(shifts[out])
        normal = np.exp(-(np.minimum(sizes, _FURTHEST) ** 2) / 2) / np.sqrt(2 * np.pi)
        even = (sizes < _FURTHEST) / (2 * (_FURTHEST - _NEAREST))
        far = np.bincount(out[0], even / normal, rows) / count
        squares = np.einsum("ij,ij->i", shifts, shifts)
        wide = np.exp((squares * (1 - 1 / variance) - count * np.log(variance)) / 2)
        return shifts, 1 - _WIDE_SHARE - _FAR_SHARE + _WIDE_SHARE * wide + _FAR_SHARE * far
