"""Turn the model's outputs around one instance into an `Explanation`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from limette.arrays import Floats, Ints
from limette.engine import advice
from limette.engine.doubts import doubts, notes_on_evidence
from limette.engine.faults import Changes, Faults, Trials, has_weights
from limette.engine.links import fit_with_link
from limette.engine.options import Options
from limette.engine.randomness import NO_REPEATS, NOISY, Repeats
from limette.engine.refits import Refit, Refits, leading_columns, not_kept
from limette.engine.shortcut import Guide
from limette.engine.stopping import is_precise, on_budget, stopping_rule
from limette.engine.targets import check_link, choose_target, find_target, predicted_labels
from limette.engine.trials import Trier
from limette.explanation.result import Attribution, Explanation, Label, Samples
from limette.models.protocol import Decision, Meaning, Target
from limette.neighborhoods.base import Feature, Neighborhood
from limette.older_pickles import reads_older_pickles
from limette.sampling.cache import Cache
from limette.sampling.sample import WeightedSample
from limette.surrogate.fit import Fit, fit_surrogate
from limette.surrogate.links import logit, sigmoid
from limette.surrogate.noise import Noise, average
from limette.threads import one_blas_thread


@runtime_checkable
class Annotator(Protocol):
    """A `Meaning.reduction` that has more to tell of a target than its fit does."""

    def annotate(self, evidence: "Evidence", target: Target, result: Explanation) -> Explanation:
        """The result with that added."""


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
        model_calls: What it all cost.
        decision: The model's own for the instance, if it has one.
        repeats: The answers at the rows that were asked about again.
        kept: Where `outputs` has only some columns: which, and the instance's outputs in full.
        guide: Offers the control variate of an output, where the model's insides are known.
    """

    neighborhood: Neighborhood
    sample: WeightedSample
    outputs: Floats
    meaning: Meaning
    options: Options
    model_calls: int
    decision: Decision | None = None
    repeats: Repeats = NO_REPEATS
    kept: tuple[Ints, Floats] | None = None
    guide: Guide | None = None

    @property
    def prediction(self) -> Floats:
        """Every output at the instance: a random model's means."""
        answers = self._at_instance()
        own: Floats = answers[0] if len(answers) == 1 else answers.mean(axis=0)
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

    def target(self) -> Target:
        """The one that the options ask for."""
        return choose_target(self.options, self.meaning, self.prediction, self.predicted_labels)

    def values(self, target: Target) -> Floats:
        """A target's at each row."""
        return self._values(target, self.outputs)

    def linked(self, target: Target, logits: bool) -> tuple[Floats, Noise | None]:
        """What a surrogate is fitted to, and a random model's noise in that."""

        def through_link(outputs: Floats) -> Floats:
            if logits and target.log_odds is not None:
                return self._values(replace(target, reduce=target.log_odds), outputs)
            values = self._values(target, outputs)
            return logit(values, advice.LOGIT_MARGIN) if logits else values

        values = through_link(self.outputs)
        if self.repeats.verdict not in NOISY:
            return values, None
        return average(values, self.repeats.rows, through_link(self.repeats.outputs))

    def under(self, changes: Changes) -> "Evidence":
        """With other options for the fit, which are checked."""
        options = self.options.changed(changes)
        check_link(options, self.meaning)
        return replace(self, options=options)

    def fit(self, target: Target, cache: Cache | None = None) -> Fit:
        """The surrogate of one target."""
        options = self.options
        values, noise = self.linked(target, options.logits)
        known = None
        if self.guide is not None and not options.logits:
            known = partial(self.guide.control, self.sample, self.outputs, target.columns[0])
        return fit_surrogate(
            self.sample,
            values,
            num_features=options.num_features,
            selection=options.selection,
            interactions=options.interactions,
            probabilities=self.meaning.unit == "probability" and not options.logits,
            noise=noise,
            widening=stopping_rule(options).widening,
            known_control=known,
            cache=cache,
            key=(target.label, target.columns, options.logits, options.interactions > 0),
        )

    def explanation(
        self, target: Target, fit: Fit, cache: Cache | None = None, *, tries: bool = True
    ) -> Explanation:
        """The result alone, as `explain_many` keeps it.

        If the fit has a fault, it `tries` other options for its warnings, sharing work by `cache`.
        """
        options, sample, neighborhood = self.options, self.sample, self.neighborhood
        logits, values = options.logits, self.values(target)
        outputs = dict(zip(self.meaning.labels, self.prediction.tolist(), strict=True))
        if target.reduce is not None:
            outputs[target.label] = float(self._values(target, self._at_instance()).mean())
        unsettling = list(doubts(fit, sample, self.repeats.verdict, options))
        # An output that has not moved yet may still do so.
        unmoved = fit.solution is None and not (sample.exhaustive or stopping_rule(options).slight)
        fidelity, fidelity_stderr = fit.fidelity()
        effective = min(sample.effective, len(values))
        instance, vocabulary = neighborhood.instance, neighborhood.vocabulary
        if vocabulary == instance.default_vocabulary(options.settings):
            vocabulary = None
        names, weights = neighborhood.feature_names(), fit.all_weights
        if names is None or weights is None:
            names, weights = (), np.empty(0)
        result = Explanation(
            target=target.label,
            prediction=outputs[target.label],
            outputs=outputs,
            attributions=attributions_of(fit, neighborhood.feature),
            unit="log-odds" if logits else self.meaning.unit,
            intercept=fit.intercept,
            rest=fit.rest,
            local_prediction=float(sigmoid(fit.at_instance)) if logits else fit.at_instance,
            fidelity=fidelity,
            model_calls=self.model_calls,
            converged=is_precise(fit, options) and not (unsettling or unmoved),
            warnings=(),
            instance=instance,
            feature_count=sample.law.features,
            options=options.settings,
            predicted_labels=self.predicted_labels,
            fidelity_stderr=fidelity_stderr,
            effective_samples=None if sample.exhaustive else max(round(effective), 1),
            _vocabulary=vocabulary,
            _coded=neighborhood.coded(),
            _feature_names=names,
            _feature_weights=tuple(weights.tolist()),
        )
        advised = self._advice(result, target, fit, Trier(self, target, cache) if tries else None)
        notes = notes_on_evidence(fit, self.repeats, neighborhood)
        spent = on_budget(result, fit, len(values), options)
        warnings = (*self._on_instance(), *notes, *unsettling, *advised, *spent)
        result = replace(result, warnings=warnings)
        if isinstance(self.meaning.reduction, Annotator):
            return self.meaning.reduction.annotate(self, target, result)
        return result

    def with_samples(self, result: Explanation) -> Explanation:
        """The result, able to show its samples and to refit them."""
        return replace(result, samples=self._samples(), _refit=Refit(self, result))

    def for_target(self, label: Label) -> Explanation:
        """Explain another target. It has the same samples, which the caller gives it."""
        target = find_target(label, self.meaning)
        with one_blas_thread():
            result = self.explanation(target, self.fit(target))
        return replace(result, _refit=Refit(self, result))

    def refit(self, label: Label, changes: Changes) -> Explanation:
        """See `Refittable`."""
        target = find_target(label, self.meaning)
        with one_blas_thread():
            evidence, fit = fit_with_link(self.under(changes), target, None)
            result = evidence.explanation(target, fit)
        return replace(result, _refit=Refit(evidence, result))

    def without_data(self, result: Explanation) -> Refits | None:
        """See `Refittable`."""
        if not self.neighborhood.holds_data:
            return None
        # The neighborhood holds the data's values, and the sample sums them up. Neither may leave.
        columns = leading_columns(self.prediction, find_target(result.target, self.meaning).columns)
        targets = list(map(self.meaning.target, self.kept[0] if self.kept else columns))
        if self.kept is None:
            targets += [find_target(label, self.meaning) for label in self.meaning.reduced]
        results = {
            target.label: self.explanation(target, self.fit(target))
            for target in targets
            if target.label != result.target
        }
        return Refits(self.meaning.labels, {result.target: result} | results)

    def _on_instance(self) -> Iterator[str]:
        """The neighborhood's warnings, but for any that a refit has made untrue."""
        for warning in self.neighborhood.warnings:
            if warning != advice.SAMPLED_FOR_CLIPPING or self.options.link == "logit":
                yield warning

    def _advice(
        self, result: Explanation, target: Target, fit: Fit, trier: Trier | None
    ) -> Iterator[str]:
        options, sample, values = self.options, self.sample, self.values(target)
        slight = stopping_rule(options).slight
        if np.abs(fit.weights).max(initial=0) < slight:  # No fit could make more of so little.
            return
        if options.logits and target.log_odds is None:
            yield from advice.on_clipping(
                result, values, lambda: trier.outcome({"link": "identity"}) if trier else None
            )
        if result.fidelity is None:
            yield from advice.on_constant(sample, values, options, self.neighborhood)
            return
        if not (slight and result.converged):
            yield from advice.on_screening(sample, options)
        threshold = self.decision.threshold if self.decision else None
        if target.reduce is not None:  # It is no class, and so has no border with another.
            threshold = np.nan
        if faults := Faults.of(result, has_weights(fit, result.feature_count), threshold):
            untested = advice.guesses(faults, options, self.neighborhood, (sample, fit))
            trials = trier.trials(faults, result) if trier else Trials()
            yield from advice.on_faults(faults, trials, untested)

    def _at_instance(self) -> Floats:
        """The answers about the instance that count."""
        if self.repeats.verdict not in NOISY:
            return self.outputs[:1]
        return np.vstack([self.outputs[0], self.repeats.outputs[self.repeats.rows == 0]])

    def _values(self, target: Target, outputs: Floats) -> Floats:
        if self.kept is None:
            return target.values(outputs)
        columns = self.kept[0]
        if not np.isin(target.columns, columns).all():
            raise not_kept(target.label, len(columns), len(self.meaning.labels))
        return target.values(outputs, columns)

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
        outputs = np.vstack([self.outputs, more])
        return read_only_samples(np.vstack([masks, masks[again]]), outputs, weights)


_Refit = Refit  # Its name in the pickles of the first release.


def read_only_samples(masks: NDArray[Any], outputs: Floats, weights: Floats) -> Samples:
    """It takes over the arrays."""
    for array in (masks, outputs, weights):
        array.flags.writeable = False
    return Samples(masks, outputs, weights)


def attributions_of(fit: Fit, describe: Callable[[int], Feature]) -> tuple[Attribution, ...]:
    """Largest first."""
    numbers = zip(fit.weights.tolist(), fit.errors.tolist(), fit.widths.tolist(), strict=True)
    attributions = []
    for term, (weight, error, width) in zip(fit.terms, numbers, strict=True):
        feature = describe(term[0]) if len(term) == 1 else pair_of(*map(describe, term))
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


def pair_of(first: Feature, second: Feature) -> Feature:
    """Two features as one."""
    concepts = sorted(feature.concept or "" for feature in (first, second))
    return Feature(
        name=f"{first.name} & {second.name}",
        description=f"{first.description} & {second.description}",
        concept=None if None in (first.concept, second.concept) else " & ".join(concepts),
        spans=tuple(sorted(first.spans + second.spans)),
    )
