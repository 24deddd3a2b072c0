"""Kinds of data that the package does not have, built from its parts as docs/code.md says."""

from dataclasses import dataclass

import numpy as np

from limette.explainers.base import Explainer
from limette.explanation.instances import TableInstance
from limette.explanation.vocabulary import Vocabulary
from limette.models.adapt import adapt
from limette.models.protocol import Meaning, Target
from limette.neighborhoods.base import Feature, Neighborhood
from limette.sampling.masks import image_design
from limette.sampling.perturbations import Perturbations
from limette.sampling.sample import WeightedSample

WORDS = Vocabulary(instance="chord", feature="note", off="muted")


class Chord(Neighborhood):
    """An input is the loudness of each note, with zero for those that are off."""

    def __init__(self, notes, design, vocabulary, instance):
        self.notes, self.design, self.vocabulary = notes, design, vocabulary
        self._names = tuple(f"n{position}" for position in range(len(notes)))
        self.instance = instance or TableInstance(self._names, tuple(notes.tolist()))
        self.input_bytes, self.batch_key = notes.nbytes, len(notes)

    def feature(self, position):
        return Feature(*[self._names[position]] * 3)

    def original(self):
        return self.notes[None]

    def perturb(self, perturbations):
        return self.notes * perturbations.masks

    def collate(self, inputs):
        return np.concatenate(inputs)


class ChordExplainer(Explainer):
    def __init__(self, model, design=None, vocabulary=WORDS, instance=None):
        super().__init__(adapt(model), None, None)
        self._design, self._vocabulary, self._instance = design, vocabulary, instance

    def _settings(self):
        return {}

    def _neighborhood(self, instance):
        design = self._design or image_design(len(instance), self._kernel)
        return Chord(np.asarray(instance, float), design, self._vocabulary, self._instance)

    def _collect(self, instances):
        return list(instances)


@dataclass
class BiasedCoins:
    """A design that offers no closed form: masks and their weights alone."""

    features: int
    distinct_inputs = None
    rarest_share = 1.0

    def sample(self, calls, seed, cache):
        masks = np.random.default_rng(seed).random((calls, self.features)) < 0.7
        masks[0] = True
        return WeightedSample.of(masks, np.ones(calls))

    def perturbations(self, masks, seed):
        return Perturbations(masks=masks != 0)


def _total(outputs):
    return outputs.sum(axis=1)


@dataclass(frozen=True)
class _Total:
    count: int

    def __call__(self, label):
        return Target("all", tuple(range(self.count)), _total) if label in (None, "all") else None


@dataclass
class Echo:
    """Bound to a chord: an output for each of its notes, which is that note times the first."""

    notes: np.ndarray

    def __call__(self, inputs, count):
        return inputs * self.notes[0]

    def meaning(self, outputs):
        labels = tuple(f"echo {position}" for position in range(len(self.notes)))
        return Meaning(labels, "value", False, _Total(len(labels)))


class EchoExplainer(ChordExplainer):
    def __init__(self):
        super().__init__(len)

    def _model_for(self, neighborhood):
        return Echo(neighborhood.notes)
