"""Limette's converged weights, from one long run that no study's seeds overlap."""

import itertools
from dataclasses import dataclass

import numpy as np

from benchmarks.workloads import INSTANCES

_SEED = 1_000_000
_known = {}


@dataclass(frozen=True)
class Converged:
    """By feature: the weights, their own half-widths, and a plain fit to the same samples."""

    weights: np.ndarray
    widths: np.ndarray
    plain: np.ndarray
    covariance: np.ndarray

    def on(self, features):
        """The weights of a fit to these features alone."""
        among = self.covariance[np.ix_(features, features)]
        return np.linalg.lstsq(among, self.covariance[features] @ self.weights)[0]


def instances(workload, quick):
    """The first instances whose weights the long run resolves, as others have no known answer."""

    def resolved(position):
        truth = converged(workload, position, "bins" if workload.kind == "table" else None, quick)
        return np.median(truth.widths) < np.abs(truth.weights).max() / 4

    positions = filter(resolved, range(len(workload.instances)))
    return list(itertools.islice(positions, 1 if quick else INSTANCES))


def explain(workload, position, *, neighborhood=None, **options):
    """Limette's explanation of an instance's predicted class."""
    instance = workload.instances[position]
    key = ("explainer", workload.name, neighborhood)
    if key not in _known:
        _known[key] = workload.explainer(**({"neighborhood": neighborhood} if neighborhood else {}))
    return _known[key].explain(instance, target=_target(workload, instance), **options)


def _target(workload, instance):
    return None if workload.regression else workload.target(instance)


def shown(explanation):
    """The features shown, their weights and their half-widths."""
    rows = [(a.features[0], a.weight, a.high - a.weight) for a in explanation.attributions]
    features, weights, widths = np.array(rows).T
    return features.astype(int), weights, widths


def long_run(workload, quick=False):
    """How many samples stand for convergence."""
    if quick:
        # A plain fit to 8,192 rows of a table is itself several percent off in scale.
        return 65_536 if workload.kind == "table" else 8192
    if workload.expensive:
        return {"text": 16_384, "image": 6144}[workload.kind]
    return {"table": 200_000, "text": 40_000, "image": 40_000}[workload.kind]


def converged(workload, position, neighborhood=None, quick=False):
    """One instance's converged weights."""
    key = (workload.name, position, neighborhood, quick)
    if key not in _known:
        count = long_run(workload, quick)
        result = explain(
            workload,
            position,
            neighborhood=neighborhood,
            num_samples=count,
            num_features=None,
            seed=_SEED,
        )
        features, weights, widths = shown(result)
        order, samples = np.argsort(features), result.samples
        outputs = samples.outputs[:, list(result.outputs).index(result.target)]
        centred = samples.masks - samples.weights @ samples.masks
        weighted = centred.T * samples.weights
        sampled = weighted @ centred
        plain = np.linalg.lstsq(sampled, weighted @ outputs)[0]
        _known[key] = Converged(
            weights[order], widths[order], plain, _symmetric(sampled, neighborhood)
        )
    return _known[key]


def _symmetric(sampled, neighborhood):
    """The masks' covariance, with the sampling noise that symmetry rules out averaged away."""
    if neighborhood in ("bins", "slopes"):
        return np.diag(np.diagonal(sampled))
    apart = sampled[~np.eye(len(sampled), dtype=bool)].mean()
    return np.eye(len(sampled)) * (np.diagonal(sampled).mean() - apart) + apart
