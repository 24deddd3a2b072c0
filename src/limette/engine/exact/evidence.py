"""Turn some rows' exact surrogates into `Explanation`s."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from limette.arrays import Floats
from limette.engine import budget
from limette.engine.advice import LOGIT_MARGIN, advise_exact
from limette.engine.doubts import notes_on_outliers
from limette.engine.evidence import pair_of
from limette.engine.exact.outputs import Outputs
from limette.engine.options import Options
from limette.engine.refits import Refits, leading_columns
from limette.engine.targets import choose_target, find_target, predicted_labels
from limette.exact.clipping import is_clipped
from limette.exact.fitter import Fits, Fitter, Rows
from limette.exact.model import CHECKED_ROWS
from limette.exact.structure import NotExactError
from limette.explanation.result import Attribution, Explanation, Label, LazySamples, Samples
from limette.models.protocol import Decision
from limette.neighborhoods.base import Feature
from limette.neighborhoods.tabular.neighborhood import RowNeighborhood
from limette.sampling.cache import Cache
from limette.surrogate.links import sigmoid
from limette.threads import one_blas_thread

_BOUND = float(np.log(1 / LOGIT_MARGIN - 1))
_SAMPLES = 2048
_CLIPPED = (
    f"Near this row the model's probabilities come within {LOGIT_MARGIN:g} of 0 or 1. These "
    "weights are of its true log-odds, which sampling would clip. To compare with sampled ones, "
    "leave out exact."
)


@dataclass(frozen=True, eq=False)
class ExactEvidence:
    """All that is needed to explain any output for some rows, without the model.

    Attributes:
        fitter: The closed forms.
        reading: How its sums become the model's outputs.
        options: The call's, with the link decided.
        forced: Whether `exact=True`.
        neighborhoods: The rows.
        rows: The same, as the fitter takes them.
        outputs: The model's own, at each.
        decisions: Likewise.
    """

    fitter: Fitter
    reading: Outputs
    options: Options
    forced: bool
    neighborhoods: Sequence[RowNeighborhood]
    rows: Rows
    outputs: Floats
    decisions: Sequence[Decision | None]

    def explanations(self) -> list[Explanation | NotExactError]:
        """Of the target that the options ask for."""
        options, meaning = self.options, self.reading.meaning
        by_column: dict[int, list[int]] = defaultdict(list)
        for row, labels in enumerate(self._predicted):
            by_column[choose_target(options, meaning, self.outputs[row], labels).columns[0]].append(
                row
            )
        found: dict[int, Explanation | NotExactError] = {}
        for column, some in by_column.items():
            found |= zip(some, self._of_column(column, some), strict=True)
        return [found[row] for row in range(len(found))]

    def whole(self) -> Explanation | NotExactError:
        """The only row's explanation, able to draw its samples and to explain other targets."""
        (result,) = self.explanations()
        if isinstance(result, NotExactError):
            return result
        return replace(result, samples=LazySamples(self._samples), _refit=_Refit(self, result))

    def for_target(self, label: Label) -> Explanation:
        """The only row's explanation of another target."""
        with one_blas_thread():
            (result,) = self._of_column(find_target(label, self.reading.meaning).columns[0], [0])
        if isinstance(result, NotExactError):
            raise AssertionError(result)
        return replace(result, _refit=_Refit(self, result))

    @cached_property
    def _predicted(self) -> list[tuple[Label, ...] | None]:
        labels = {own: predicted_labels(self.reading.meaning, own) for own in set(self.decisions)}
        return [labels[own] for own in self.decisions]

    def _of_column(self, column: int, some: list[int]) -> Iterator[Explanation | NotExactError]:
        options, model, rows = self.options, self.fitter.model, self.rows.take(np.array(some))
        source, sign, shift = self.reading.source(column)
        d, offset = rows.places.shape[1], float(model.structure.offsets[source])
        count = min(options.num_features or d, d)
        fits = self.fitter.fit(source, rows, count, options.selection, options.interactions)
        sums = (
            fits.own[:, None] + offset
            if len(model.structure.offsets) == 1
            else model.sums(rows.tested)
        )
        agrees = self.reading.agree(sums, self.outputs[some]).tolist()
        clipped = np.zeros(len(some), bool)
        if options.link == "logit":
            draws = model.draws(CHECKED_ROWS)
            clipped = is_clipped(fits, offset, draws.sums[:, source], draws.weights, _BOUND)
        results = self._results(column, some, fits, sign, sign * offset + shift)
        for result, agreed, is_cut in zip(results, agrees, clipped.tolist(), strict=True):
            if not agreed:
                yield NotExactError("the model's output for this row is not what was read", True)
            elif is_cut and not self.forced:
                yield NotExactError('link="logit" clips the log-odds near this row')
            else:
                yield replace(result, warnings=(*result.warnings, _CLIPPED)) if is_cut else result

    def _results(
        self, column: int, some: list[int], fits: Fits, sign: int, shift: float
    ) -> Iterator[Explanation]:
        """The target is sign × the fits' sum + shift."""
        options, meaning = self.options, self.reading.meaning
        weights, at_instance = 0.0 - sign * fits.slopes, sign * fits.at_instance + shift
        intercepts = at_instance - weights.sum(axis=1)
        if fits.intercept is not None:  # To the last digit.
            intercepts[:] = sign * fits.intercept + shift
        totals = zip(
            some,
            intercepts.tolist(),
            (sigmoid(at_instance) if options.logits else at_instance).tolist(),
            *fits.fidelities(),
            self.outputs[some].tolist(),
            strict=True,
        )
        features: dict[Hashable, Feature] = {}
        for place, (row, intercept, local, fidelity, error, outputs) in enumerate(totals):
            neighborhood, decision = self.neighborhoods[row], self.decisions[row]
            own, cells = weights[place].tolist(), neighborhood.instance.values
            places, items = neighborhood.places.tolist(), []
            for j in fits.shown[place]:
                # Most rows have values that others had, and words for them are dear.
                if (feature := features.get(key := (j, places[j], cells[j]))) is None:
                    feature = features[key] = neighborhood.feature(j)
                items.append(_attribution((j,), feature, own[j]))
                own[j] = 0.0
            if place in fits.pairs:
                for pair, strength in zip(
                    *(part.tolist() for part in fits.pairs[place]), strict=True
                ):
                    feature = pair_of(*map(neighborhood.feature, pair))
                    items.append(_attribution(tuple(pair), feature, sign * strength))
            if place in fits.pairs or options.selection:
                items.sort(key=lambda item: -abs(item.weight))
            result = Explanation(
                target=meaning.labels[column],
                prediction=outputs[column],
                outputs=dict(zip(meaning.labels, outputs, strict=True)),
                attributions=tuple(items),
                unit="log-odds" if options.logits else meaning.unit,
                intercept=intercept,
                rest=sum(own),
                local_prediction=local,
                fidelity=fidelity,
                model_calls=1,
                converged=True,
                warnings=(),
                instance=neighborhood.instance,
                feature_count=len(own),
                options=options.settings,
                predicted_labels=self._predicted[row],
                fidelity_stderr=error,
                exact=True,
            )
            warnings = (
                *neighborhood.warnings,
                *notes_on_outliers(fits.led_by_outliers.get(place, ()), neighborhood),
                *advise_exact(
                    result, options, neighborhood, decision.threshold if decision else None
                ),
            )
            yield replace(result, warnings=warnings) if warnings else result

    def _samples(self) -> Samples:
        """The outputs come from what was read, so a later refit does not change them."""
        options, model = self.options, self.fitter.model
        design = budget.planned(self.neighborhoods[0].design, options)
        calls = options.num_samples or budget.round_up(
            _SAMPLES + budget.baseline_calls(design), options.budget
        )
        sample = design.sample(calls, options.seed, Cache())
        sums = model.sums_at(
            model.inputs_at(model.levels_of(sample)[:, 1:], self.rows.inputs[:, 0])
        )
        outputs = np.vstack([self.outputs, self.reading.of(sums)])
        arrays = sample.masks(), outputs, sample.weights.copy()
        for array in arrays:
            array.flags.writeable = False
        return Samples(*arrays)


@dataclass(frozen=True, slots=True, eq=False)
class _Refit:
    """`for_target`, in a form that is pickled without the model or the explainer's `data`."""

    evidence: ExactEvidence
    result: Explanation

    def __call__(self, label: Label) -> Explanation:
        return self.evidence.for_target(label)

    def __deepcopy__(self, memo: object) -> "_Refit":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        labels, own = self.evidence.reading.meaning.labels, self.result.target
        columns = leading_columns(self.evidence.outputs[0], (labels.index(own),)).tolist()
        results = {labels[c]: replace(self(labels[c]), _refit=None) for c in columns}
        return Refits, (labels, results)


def _attribution(term: tuple[int, ...], feature: Feature, weight: float) -> Attribution:
    return Attribution(
        term,
        feature.name,
        feature.description,
        feature.concept,
        weight,
        0.0,
        weight,
        weight,
        feature.value,
    )
