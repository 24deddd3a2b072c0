"""Turn the model's outputs around one instance into an `Explanation`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from limette.explainers.advice import LOGIT_MARGIN, advise
from limette.explainers.options import Options, find_target
from limette.explanation.instances import Cell
from limette.explanation.older_pickles import reads_older_pickles
from limette.explanation.result import Attribution, Explanation, Label, Samples
from limette.models.protocol import Decision, Meaning
from limette.neighborhoods.protocol import Feature, Neighborhood
from limette.surrogate.draws import Floats
from limette.surrogate.fit import Fit, Request, fit_surrogate
from limette.surrogate.links import logit, sigmoid
from limette.surrogate.sample import Sample, Shared


@reads_older_pickles
@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    """All that is needed to explain any of the model's outputs, without the model.

    Attributes:
        neighborhood: Names the features.
        sample: The rows, the instance first.
        outputs: (n, k), the model's at each row.
        meaning: What those are.
        options: The call's.
        settings: The call's and the explainer's, as plain data.
        model_calls: What it all cost.
        decision: The model's own for the instance, if it has one.
    """

    neighborhood: Neighborhood
    sample: Sample
    outputs: Floats
    meaning: Meaning
    options: Options
    settings: dict[str, Cell]
    model_calls: int
    decision: Decision | None = None

    @property
    def predicted_labels(self) -> tuple[Label, ...] | None:
        """The labels of the decision."""
        if self.decision is None:
            return None
        return tuple(self.meaning.labels[column] for column in self.decision.columns)

    def fit(self, column: int, shared: Shared) -> Fit:
        """The surrogate of one output."""
        options, values = self.options, self.outputs[:, column]
        probabilities = self.meaning.unit == "probability"
        if options.link == "logit":
            values, probabilities = logit(values, LOGIT_MARGIN), False
        request = Request(options.num_features, options.selection, options.interactions)
        return fit_surrogate(
            self.sample, values, request, probabilities=probabilities, shared=shared, name=column
        )

    def explanation(self, column: int, fit: Fit) -> Explanation:
        """The result alone, as `explain_many` keeps it."""
        logits = self.options.link == "logit"
        outputs = self.outputs[0].tolist()
        result = Explanation(
            target=self.meaning.labels[column],
            prediction=outputs[column],
            outputs=dict(zip(self.meaning.labels, outputs, strict=True)),
            attributions=_attributions(fit, self.neighborhood.feature),
            unit="log-odds" if logits else self.meaning.unit,
            intercept=fit.intercept,
            rest=fit.rest,
            local_prediction=float(sigmoid(fit.at_instance)) if logits else fit.at_instance,
            fidelity=fit.fidelity(),
            model_calls=self.model_calls,
            converged=fit.relative_width() <= self.options.tolerance and not self.sample.unmet,
            warnings=(),
            instance=self.neighborhood.instance,
            feature_count=self.sample.law.features,
            options=self.settings,
            predicted_labels=self.predicted_labels,
        )
        warnings = advise(
            result,
            fit,
            self.sample,
            self.outputs[:, column],
            self.options,
            self.neighborhood.constant_output_cure,
            self.decision.threshold if self.decision else None,
        )
        return replace(result, warnings=(*self.neighborhood.warnings, *warnings))

    def with_samples(self, result: Explanation) -> Explanation:
        """The result, able to show its samples and to refit them."""
        arrays = self.sample.masks(), self.outputs.view(), self.sample.weights.view()
        for array in arrays:
            array.flags.writeable = False
        return replace(result, samples=Samples(*arrays), _refit=self.for_target)

    def for_target(self, label: Label) -> Explanation:
        """Explain another output."""
        column = find_target(label, self.meaning.labels)
        return self.with_samples(self.explanation(column, self.fit(column, {})))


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
