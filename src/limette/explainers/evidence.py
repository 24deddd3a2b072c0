"""Turn the model's outputs around one instance into an `Explanation`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from limette.explainers.advice import LOGIT_MARGIN, advise
from limette.explainers.doubts import doubts, notes_on_evidence
from limette.explainers.options import Options, find_target
from limette.explainers.randomness import NO_REPEATS, NOISY, Repeats
from limette.explainers.refits import Refits, leading_columns, not_kept
from limette.explanation.instances import Cell
from limette.explanation.result import Attribution, Explanation, Label, Samples
from limette.models.protocol import Decision, Meaning
from limette.neighborhoods.protocol import Feature, Neighborhood
from limette.older_pickles import reads_older_pickles
from limette.surrogate.draws import Floats, Ints
from limette.surrogate.fit import Fit, Request, fit_surrogate
from limette.surrogate.links import logit, sigmoid
from limette.surrogate.noise import average
from limette.surrogate.sample import Sample, Shared


def predicted_labels(meaning: Meaning, decision: Decision | None) -> tuple[Label, ...] | None:
    """The labels of the model's own decision, if it has one."""
    return None if decision is None else tuple(meaning.labels[c] for c in decision.columns)


@reads_older_pickles
@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    """All that is needed to explain any of the model's outputs, without the model.

    Attributes:
        neighborhood: Names the features.
        sample: The rows, the instance first.
        outputs: (n, k), the model's first answer at each row.
        meaning: What those are.
        options: The call's.
        settings: The call's and the explainer's, as plain data.
        model_calls: What it all cost.
        decision: The model's own for the instance, if it has one.
        repeats: The answers at the rows that were asked about again.
        kept: Where `outputs` has only some columns: which, and the instance's outputs in full.
    """

    neighborhood: Neighborhood
    sample: Sample
    outputs: Floats
    meaning: Meaning
    options: Options
    settings: dict[str, Cell]
    model_calls: int
    decision: Decision | None = None
    repeats: Repeats = NO_REPEATS
    kept: tuple[Ints, Floats] | None = None

    @property
    def prediction(self) -> Floats:
        """Every output at the instance: a random model's means."""
        own: Floats = self.outputs[0]
        if self.repeats.verdict in NOISY:
            own = np.vstack([own, self.repeats.outputs[self.repeats.rows == 0]]).mean(axis=0)
        if self.kept is None:
            return own
        columns, whole = self.kept[0], self.kept[1].copy()
        whole[columns] = own
        return whole

    @property
    def predicted_labels(self) -> tuple[Label, ...] | None:
        """The labels of the decision. A random model's is that of its mean."""
        decision = self.decision
        if decision is not None and self.repeats.verdict in NOISY:
            if decision.threshold is None or np.isnan(decision.threshold):
                return None
            decision = Decision((int(self.prediction[1] >= decision.threshold),))
        return predicted_labels(self.meaning, decision)

    def fit(self, column: int, shared: Shared) -> Fit:
        """The surrogate of one output."""
        options, place, noise = self.options, self._place(column), None
        values, again = self.outputs[:, place], self.repeats.outputs[:, place : place + 1].ravel()
        probabilities = self.meaning.unit == "probability"
        if options.link == "logit":
            values, again = logit(values, LOGIT_MARGIN), logit(again, LOGIT_MARGIN)
            probabilities = False
        if self.repeats.verdict in NOISY:
            values, noise = average(values, self.repeats.rows, again)
        return fit_surrogate(
            self.sample,
            values,
            Request(options.num_features, options.selection, options.interactions),
            probabilities=probabilities,
            shared=shared,
            name=column,
            noise=noise,
        )

    def explanation(self, column: int, fit: Fit) -> Explanation:
        """The result alone, as `explain_many` keeps it."""
        logits, sample = self.options.link == "logit", self.sample
        outputs, values = self.prediction.tolist(), self.outputs[:, self._place(column)]
        unsettling = list(doubts(fit, sample, self.repeats.verdict, self.options))
        # An output that has not moved yet may still do so.
        unmoved = fit.solution is None and sample.training is not None
        fidelity, fidelity_stderr = fit.fidelity()
        effective = min(sample.effective, len(values))
        result = Explanation(
            target=self.meaning.labels[column],
            prediction=outputs[column],
            outputs=dict(zip(self.meaning.labels, outputs, strict=True)),
            attributions=_attributions(fit, self.neighborhood.feature),
            unit="log-odds" if logits else self.meaning.unit,
            intercept=fit.intercept,
            rest=fit.rest,
            local_prediction=float(sigmoid(fit.at_instance)) if logits else fit.at_instance,
            fidelity=fidelity,
            model_calls=self.model_calls,
            converged=fit.relative_width() <= self.options.tolerance
            and not (unsettling or unmoved),
            warnings=(),
            instance=self.neighborhood.instance,
            feature_count=sample.law.features,
            options=self.settings,
            predicted_labels=self.predicted_labels,
            fidelity_stderr=fidelity_stderr,
            effective_samples=None if sample.training is None else max(round(effective), 1),
        )
        warnings = advise(
            result,
            fit,
            sample,
            values,
            self.options,
            self.neighborhood.constant_output_cure,
            self.decision.threshold if self.decision else None,
        )
        notes = notes_on_evidence(fit, self.repeats, self.neighborhood)
        return replace(
            result, warnings=(*self.neighborhood.warnings, *notes, *unsettling, *warnings)
        )

    def with_samples(self, result: Explanation) -> Explanation:
        """The result, able to show its samples and to refit them."""
        return replace(result, samples=self._samples(), _refit=_Refit(self, result))

    def for_target(self, label: Label) -> Explanation:
        """Explain another output. It has the same samples, which the caller gives it."""
        column = find_target(label, self.meaning.labels)
        result = self.explanation(column, self.fit(column, {}))
        return replace(result, _refit=_Refit(self, result))

    def _place(self, column: int) -> int:
        """Where an output stands in `outputs`."""
        if self.kept is None:
            return column
        columns, labels = self.kept[0], self.meaning.labels
        if column not in columns:
            raise not_kept(labels[column], len(columns), len(labels))
        return int(columns.searchsorted(column))

    def _samples(self) -> Samples | None:
        """A row for each call. Repeats share their row's weight if they count, or have none."""
        if self.kept is not None:
            return None
        weights, again = self.sample.weights, self.repeats.rows
        rows = np.concatenate([np.arange(len(weights)), again])
        if self.repeats.verdict in NOISY:
            weights = (weights / np.bincount(rows))[rows]
        else:
            weights = np.append(weights, np.zeros(len(again)))
        masks, more = self.sample.masks(), self.repeats.outputs.reshape(-1, self.outputs.shape[1])
        arrays = np.vstack([masks, masks[again]]), np.vstack([self.outputs, more]), weights
        for array in arrays:
            array.flags.writeable = False
        return Samples(*arrays)


@dataclass(frozen=True, slots=True, eq=False)
class _Refit:
    """`for_target`, in a form that can be pickled without the explainer's `data`."""

    evidence: Evidence
    result: Explanation

    def __call__(self, label: Label) -> Explanation:
        return self.evidence.for_target(label)

    def __deepcopy__(self, memo: object) -> "_Refit":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        evidence, labels = self.evidence, self.evidence.meaning.labels
        if "data" not in evidence.settings:
            return _Refit, (evidence, self.result)
        # The neighborhood holds the data's values, and the sample sums them up. Neither may leave.
        own = labels.index(self.result.target)
        columns = evidence.kept[0] if evidence.kept else leading_columns(evidence.prediction, own)
        results = {
            column: evidence.explanation(column, evidence.fit(column, {}))
            for column in columns.tolist()
            if column != own
        }
        return Refits, (labels, {own: self.result} | results)


def _attributions(fit: Fit, describe: Callable[[int], Feature]) -> tuple[Attribution, ...]:
    numbers = zip(fit.weights.tolist(), fit.errors.tolist(), fit.widths.tolist(), strict=True)
    attributions = []
    for term, (weight, error, width) in zip(fit.terms, numbers, strict=True):
        feature = describe(term[0]) if len(term) == 1 else _pair(*map(describe, term))
        attributions.append(
            Attribution(
                term,
                feature.name,
                feature.description,
                feature.concept,
                weight,
                error,
                weight - width,
                weight + width,
                feature.value,
                feature.spans,
            )
        )
    return tuple(sorted(attributions, key=lambda item: -abs(item.weight)))


def _pair(first: Feature, second: Feature) -> Feature:
    concepts = sorted(feature.concept or "" for feature in (first, second))
    return Feature(
        name=f"{first.name} & {second.name}",
        description=f"{first.description} & {second.description}",
        concept=None if first.concept is None else " & ".join(concepts),
        spans=tuple(sorted(first.spans + second.spans)),
    )
