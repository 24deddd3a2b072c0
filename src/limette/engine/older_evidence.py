"""The evidence in an explanation that the first release pickled, so that it can be refitted."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from limette.engine.evidence import Evidence
from limette.engine.faults import Changes
from limette.engine.options import RECORDED, Options
from limette.explanation.result import Explanation, Label
from limette.neighborhoods.tabular.methods import METHODS
from limette.neighborhoods.tabular.neighborhood import RowNeighborhood
from limette.sampling.cells import BasisFunctions, CellShares, Coding, TrainingSet
from limette.sampling.laws import ClosedFormLaw, CountLaw, ProductLaw
from limette.sampling.sample import WeightedSample


class PickledState:
    """The state of an object whose class is gone: its fields in order, or its attributes."""

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __getstate__(self) -> Any:
        return self.state


class OlderEvidence(PickledState):
    """It is converted only when it is asked for a refit."""

    def for_target(self, label: Label) -> Explanation:
        """See `Evidence.for_target`."""
        return self._converted().for_target(label)

    def refit(self, label: Label, changes: Changes) -> Explanation:
        """See `Evidence.refit`."""
        return self._converted().refit(label, changes)

    def _converted(self) -> Evidence:
        neighborhood, sample, outputs, meaning, _, settings, calls = self.state
        if isinstance(neighborhood, RowNeighborhood):
            older = vars(neighborhood)
            rows = copy(older["_located"])
            rows.features = replace(rows.features, method=METHODS[rows.features.method])
            neighborhood = RowNeighborhood(rows, older["_row"])
        options = Options(settings=settings, **{name: settings[name] for name in RECORDED})
        return Evidence(neighborhood, _sample(sample), outputs, meaning, options, calls)


def _sample(older: PickledState) -> WeightedSample:
    _, off, weights, partners, exclusion, law, shares, training, later = older.state[:9]
    forced, unsampled, replicated, constant, shifts = older.state[9:]
    law = _law(law.state)
    if training is not None:
        start, coding, basis, own_weights, own_partners, own_exclusion, _ = training.state
        training = TrainingSet(
            law=law,
            shares=CellShares(*shares.state),
            basis=BasisFunctions(*basis.state),
            coding=Coding(*coding.state),
            weights=own_weights,
            partners=own_partners,
            exclusion=own_exclusion,
            start=start,
            later=later and Coding(*later.state),
            curved=shifts is None,
        )
    return WeightedSample(
        off=off,
        weights=weights,
        partners=partners,
        exclusion=exclusion,
        law=law,
        exhaustive=training is None,
        training=training,
        shifts=shifts,
        constant=constant,
        replicate_weights=weights * (partners != np.arange(len(off))) if replicated else None,
        forced=forced,
        unsampled=unsampled,
    )


def _law(state: dict[str, Any]) -> ClosedFormLaw:
    if "weights" not in state:
        variances = state["covariance"].state["diagonal"]
        return ProductLaw(state["mean"], variances, normal=state["_normal"])
    with np.errstate(divide="ignore"):
        return CountLaw(np.log(state["weights"]))
