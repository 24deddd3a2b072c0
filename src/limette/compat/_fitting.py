"""The two ways to a sample for the engine's fit: its own designs, or plain draws."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from limette.arrays import Floats
from limette.compat._call import Call, Found
from limette.compat.lime_base import _Answer, _regress, _select
from limette.engine.batching import Sender
from limette.engine.budget import most_calls
from limette.engine.evidence import Evidence
from limette.engine.options import Options
from limette.engine.progress import Progress
from limette.engine.queries import Query
from limette.engine.run import Run
from limette.explanation.result import Explanation
from limette.neighborhoods.base import Neighborhood
from limette.sampling.perturbations import Perturbations
from limette.sampling.sample import WeightedSample
from limette.surrogate.fit import Fit

# `lime` has no tolerance, so `converged` is judged by the native default.
_TOLERANCE = 0.05
NO_INTERVALS = "These weights were not fitted by Limette itself, so their error is unknown."


def by_design(
    call: Call,
    neighborhood: Neighborhood,
    *,
    adjust: Callable[[Fit], Fit] = lambda fit: fit,
    batch_size: int | None = None,
    progress: bool | None = False,
) -> Found:
    """Explain through a run. Further labels are refits of the same evidence."""
    # The instance's outputs say which labels are meant, and so which to fit first.
    prediction = Sender().ask(call.model, [Query(neighborhood)]).outputs()
    columns = call.columns(prediction[0])
    leading = call.model.meaning(prediction).labels[columns[-1]]
    run = Run(call.model, neighborhood, replace(_options(call), target=leading))
    run.record([prediction])
    # `lime`'s users expect the batches that they asked for, so these are not paced.
    with Progress(
        "model calls at most", most_calls(neighborhood.design, run.options), progress
    ) as bar:
        sender = Sender(batch_size, bar.advance)
        while run.pending():
            run.record(*sender.ask(call.model, run.pending()).answers())

    evidence, results = run.evidence, {}
    for column in columns:
        target = evidence.meaning.target(column)
        fit = run.fit if target.label == leading else evidence.fit(target, run.cache)
        results[column] = _told(call, evidence.explanation(target, adjust(fit), tries=False))
    return Found(results, evidence.outputs)


def outputs_at(call: Call, neighborhood: Neighborhood, perturbations: Perturbations) -> Floats:
    """The model's outputs at the instance, and then at the perturbations."""
    queries = [Query(neighborhood), Query(neighborhood, perturbations)]
    return Sender().ask(call.model, queries).outputs()


def by_samples(
    call: Call, neighborhood: Neighborhood, data: Floats, outputs: Floats, unit: float = 1
) -> Found:
    """Explain from these samples, the instance first. Distances are multiplied by `unit`."""
    from sklearn.metrics import pairwise_distances

    distances = unit * pairwise_distances(data, data[:1], metric=call.metric).ravel()
    weights, meaning = call.base._weights(distances), call.model.meaning(outputs)
    sample = WeightedSample.of(data, weights)
    evidence = Evidence(neighborhood, sample, outputs, meaning, _options(call), len(outputs))
    results = {}
    for column in call.columns(outputs[0]):
        target = meaning.target(column)
        if not call.has_stock_base:
            answer = call.base.explain_instance_with_data(
                data,
                outputs,
                distances,
                column,
                call.num_features,
                model_regressor=call.regressor,
                feature_selection=call.method,
            )
            results[column] = _as_given(evidence, column, answer[:4])
        elif call.regressor is not None:
            values = outputs[:, column]
            features = _select(sample, values, call.num_features, call.selection)
            answer = _regress(call.regressor, data, values, weights, features)
            results[column] = _told(call, _as_given(evidence, column, answer))
        else:
            fit = evidence.fit(target)
            # `lime`'s intercept is where the data is 0, and a number is not 1 at the instance.
            own = data[0, [feature for (feature,) in fit.terms]]
            fit = replace(fit, intercept=fit.at_instance - float(fit.weights @ own))
            results[column] = _told(call, evidence.explanation(target, fit, tries=False))
    return Found(results, outputs)


def _options(call: Call) -> Options:
    return Options(
        settings=call.settings,
        num_features=None if call.selection is None else int(call.num_features),
        selection=call.selection,
        num_samples=call.num_samples,
        tolerance=_TOLERANCE,
        max_samples=call.num_samples,
        seed=call.seed,
        keeps_every_output=True,
    )


def _as_given(evidence: Evidence, column: int, answer: _Answer) -> Explanation:
    """The result of weights that the user's own code has fitted."""
    intercept, pairs, score, local = answer
    fit = Fit(
        terms=tuple((int(feature),) for feature, _ in pairs),
        weights=np.array([weight for _, weight in pairs], float),
        errors=np.full(len(pairs), np.inf),
        widths=np.zeros(len(pairs)),
        rest=0.0,
        intercept=float(intercept),
        at_instance=float(np.ravel(local)[0]),
        solution=None,
        score=float(score) if np.ptp(evidence.outputs[:, column]) else None,
    )
    result = evidence.explanation(evidence.meaning.target(column), fit, tries=False)
    return replace(result, warnings=(*result.warnings, NO_INTERVALS))


def _told(call: Call, result: Explanation) -> Explanation:
    call.base._tell(result.intercept, result.local_prediction, result.prediction)
    return result
