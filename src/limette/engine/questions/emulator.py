"""A stand-in for the model, learnt from its answers, on which many rules can be tried for free.

A ridge regression finds what adds up, and a forest then finds the rest. It only proposes: no figure
that a user sees comes from it.
"""

from collections.abc import Sequence
from typing import final

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import RidgeCV

from limette.arrays import Bools, Floats, Ints
from limette.neighborhoods.space import Attribute, Levels

_MOST_ATTRIBUTES = 32
_TREES = 24
_PENALTIES = (0.01, 0.1, 1.0, 10.0)
# Scores are cut off this many typical deviations out, where a probability of 0 would put them.
_FARTHEST = 6


@final
class Emulator:
    """The chance that the goal is met at an input.

    Attributes:
        places: Those of the attributes that it reads, the most telling first.
    """

    def __init__(
        self, attributes: Sequence[Attribute], levels: Levels, scores: Floats, met: Bools, seed: int
    ) -> None:
        self._attributes, scores = attributes, _standardised(scores)
        self.places = _screened(attributes, levels, scores)
        bins = self._bins(levels)
        self._effects, held_out = _ridge([attributes[at] for at in self.places], bins, scores)
        inputs = self._inputs(bins)
        inputs[:, 0] = held_out  # Or the forest would trust the sum as far as it fits by chance.
        forest = RandomForestRegressor(_TREES, max_features=0.6, random_state=seed)
        forest.fit(inputs, np.column_stack([scores / 2, _standardised(met.astype(float))]))
        self._trees = forest.estimators_
        # A leaf's chance is counted on all the answers, also those that its tree was not grown on.
        leaves = [tree.apply(inputs) for tree in self._trees]
        self._chances = [np.bincount(own, met) / np.bincount(own).clip(min=1) for own in leaves]
        sizes = [np.var(effect[own]) for effect, own in zip(self._effects, bins, strict=True)]
        self.ranking: list[int] = [self.places[at] for at in np.argsort(sizes)[::-1]]

    def __call__(self, levels: Levels) -> Floats:
        inputs = self._inputs(self._bins(levels))
        pairs = zip(self._trees, self._chances, strict=True)
        total = sum(chances[tree.apply(inputs, check_input=False)] for tree, chances in pairs)
        return np.asarray(total / _TREES)

    def _bins(self, levels: Levels) -> list[Ints]:
        read = map(self._attributes.__getitem__, self.places)
        return [own.bins[levels[:, own.feature]].astype(np.intp) for own in read]

    def _inputs(self, bins: list[Ints]) -> np.ndarray[tuple[int, ...], np.dtype[np.float32]]:
        effects = [effect[own] for effect, own in zip(self._effects, bins, strict=True)]
        # A category's bins are numbered so that one split parts the instance's from the others.
        return np.column_stack([np.sum(effects, axis=0), *bins]).astype(np.float32)


def _standardised(values: Floats) -> Floats:
    centred = values - np.median(values)
    if typical := np.median(np.abs(centred)):
        centred = np.arcsinh(centred / typical / _FARTHEST)
    return np.asarray((centred - centred.mean()) / (centred.std() or 1))


def _screened(attributes: Sequence[Attribute], levels: Levels, scores: Floats) -> list[int]:
    """Those whose best single cut explains the most."""
    if len(attributes) <= _MOST_ATTRIBUTES:
        return list(range(len(attributes)))

    def gain(attribute: Attribute) -> float:
        bins = attribute.bins[levels[:, attribute.feature]]
        sums, counts = np.bincount(bins, scores), np.bincount(bins)
        if attribute.ordered:
            sums, counts = sums.cumsum(), counts.cumsum()
        return float((sums**2 / (counts * (1 - counts / len(bins)) + 1)).max())

    places: list[int] = np.argsort(list(map(gain, attributes)))[::-1][:_MOST_ATTRIBUTES].tolist()
    return places


def _ridge(
    attributes: list[Attribute], bins: list[Ints], scores: Floats
) -> tuple[list[Floats], Floats]:
    """Each bin's effect, and each answer's fit without itself. Ordered bins take a random walk."""
    bases = list(map(_basis, attributes))
    design = np.hstack([basis[own] for basis, own in zip(bases, bins, strict=True)])
    means = design.mean(axis=0)
    design -= means
    # With a criterion named, it keeps the predictions and not their errors.
    ridge = RidgeCV(
        _PENALTIES, fit_intercept=False, scoring="neg_mean_squared_error", store_cv_results=True
    ).fit(design, scores)
    ends = np.cumsum([basis.shape[1] for basis in bases])[:-1]
    parts = zip(bases, np.split(ridge.coef_, ends), np.split(means, ends), strict=True)
    effects = [(basis - mean) @ weights for basis, weights, mean in parts]
    return effects, ridge.cv_results_[:, _PENALTIES.index(ridge.alpha_)]


def _basis(attribute: Attribute) -> Floats:
    count, ordered = int(attribute.bins.max()) + 1, attribute.ordered
    steps = np.arange(count)[:, np.newaxis] >= np.arange(1, ordered)
    steps[ordered:] = False
    alone = np.eye(count)[:, ordered:] / 2
    return np.hstack([steps * (2 / max(ordered, 2)) ** 0.5, alone])
