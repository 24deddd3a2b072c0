"""Exact surrogates as `Explanation`s, quickly enough for a million rows."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from limette.arrays import Floats
from limette.engine.doubts import notes_on_outliers
from limette.engine.evidence import pair_of
from limette.engine.options import Options
from limette.exact.fits import Fits
from limette.explanation.result import Attribution, Explanation, Label
from limette.models.protocol import Meaning
from limette.neighborhoods.base import Feature
from limette.neighborhoods.tabular.neighborhood import RowNeighborhood
from limette.surrogate.links import sigmoid


class Answered(NamedTuple):
    """A row, with what the model itself says of it.

    Attributes:
        threshold: As in `Decision`.
    """

    neighborhood: RowNeighborhood
    outputs: Floats
    predicted_labels: tuple[Label, ...] | None
    threshold: float | None


def results(
    rows: Sequence[Answered],
    fits: Fits,
    column: int,
    scale: tuple[int, float],
    meaning: Meaning,
    options: Options,
) -> Iterator[Explanation]:
    """Of one output, which is sign × the fits' sum + shift. `scale` has those two.

    Their warnings lack those on the fit.
    """
    sign, shift = scale
    # Subtracted from zero, so that no weight is −0.
    weights, at_instance = 0.0 - sign * fits.slopes, sign * fits.at_instance + shift
    intercepts = at_instance - weights.sum(axis=1)
    if fits.intercept is not None:  # To the last digit.
        intercepts[:] = sign * fits.intercept + shift
    local = sigmoid(at_instance) if options.logits else at_instance
    totals = zip(rows, intercepts.tolist(), local.tolist(), *fits.fidelities(), strict=True)
    known: dict[Hashable, Feature] = {}
    for place, (row, intercept, local_prediction, fidelity, error) in enumerate(totals):
        neighborhood, own, outputs = row.neighborhood, weights[place].tolist(), row.outputs.tolist()
        items, every = [], tuple(own)
        for j, feature in _features(neighborhood, fits.shown[place], known):
            items.append(_attribution((j,), feature, own[j]))
            own[j] = 0.0
        if place in fits.pairs:
            pairs, strengths = fits.pairs[place]
            for pair, weight in zip(pairs.tolist(), (sign * strengths).tolist(), strict=True):
                both = pair_of(*map(neighborhood.feature, pair))
                items.append(_attribution(tuple(pair), both, weight))
        if place in fits.pairs or options.selection:
            items.sort(key=lambda item: -abs(item.weight))
        yield Explanation(
            target=meaning.labels[column],
            prediction=outputs[column],
            outputs=dict(zip(meaning.labels, outputs, strict=True)),
            attributions=tuple(items),
            unit="log-odds" if options.logits else meaning.unit,
            intercept=intercept,
            rest=sum(own),
            local_prediction=local_prediction,
            fidelity=fidelity,
            model_calls=1,
            converged=True,
            warnings=(
                *neighborhood.warnings,
                *notes_on_outliers(fits.led_by_outliers.get(place, ()), neighborhood),
            ),
            instance=neighborhood.instance,
            feature_count=len(own),
            options=options.settings,
            predicted_labels=row.predicted_labels,
            fidelity_stderr=error,
            exact=True,
            _feature_names=neighborhood.instance.names,
            _feature_weights=every,
            _coded=neighborhood.coded(),
        )


def _features(
    neighborhood: RowNeighborhood, positions: list[int], known: dict[Hashable, Feature]
) -> Iterator[tuple[int, Feature]]:
    """Most rows have values that others had, and words for them are dear."""
    places, cells = neighborhood.places.tolist(), neighborhood.instance.values
    for j in positions:
        if (feature := known.get(key := (j, places[j], cells[j]))) is None:
            feature = known[key] = neighborhood.feature(j)
        yield j, feature


def _attribution(term: tuple[int, ...], feature: Feature, weight: float) -> Attribution:
    name, description, concept = feature.name, feature.description, feature.concept
    return Attribution(term, name, description, concept, weight, 0.0, weight, weight, feature.value)
