"""The two ways to an answer: the engine's own loop, or a fit on plainly drawn samples."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from limette.compat._call import Call, Found
from limette.compat.lime_base import _regress
from limette.explainers.batching import Sender
from limette.explainers.loop import Job, explain_loop
from limette.explainers.options import Options
from limette.explainers.orders import Ledger, Order
from limette.explainers.progress import Progress
from limette.explanation.result import Attribution, Explanation
from limette.neighborhoods.protocol import Neighborhood
from limette.surrogate.draws import Draws, Floats
from limette.surrogate.fit import Fit
from limette.surrogate.least_squares import LeastSquares
from limette.surrogate.sample import Shared

# `lime` has no tolerance, so `converged` is judged by the native default.
_TOLERANCE = 0.05
_Z = 1.959964
_FEW_SAMPLES = 30
NO_INTERVALS = "These weights were not fitted by Limette itself, so their error is unknown."


def by_design(
    call: Call,
    neighborhood: Neighborhood,
    *,
    adjust: Callable[[Fit], Fit] = lambda fit: fit,
    batch_size: int | None = None,
    progress: bool | None = False,
) -> Found:
    """Explain through the loop. Further labels are refits of the same evidence."""
    options = Options(
        num_features=None if call.selection is None else int(call.num_features),
        selection=call.selection,
        num_samples=call.num_samples,
        tolerance=_TOLERANCE,
        max_samples=call.num_samples,
        link="identity",
        interactions=0,
        seed=call.seed,
    )
    settings = {**call.settings, **options.as_dict()}
    shared: Shared = {}
    with Progress("model calls at most", call.num_samples, progress) as bar:
        sender = Sender(call.model, batch_size, bar.advance)
        # The instance's outputs say which labels are meant, and so which to fit first.
        instance = Ledger()
        sender.fill([(Order(neighborhood, None), instance)])
        prediction = instance.first(1)
        columns = call.columns(prediction[0])
        target = call.model.meaning(prediction).labels[columns[-1]]
        job = Job(call.model, options, settings, target, keeps_every_output=True)
        loop = explain_loop(job, neighborhood, shared)
        ((_, ledger),) = next(loop)
        ledger.outputs.append(prediction)
        try:
            while True:
                sender.fill(next(loop))
        except StopIteration as end:
            outcome = end.value

    evidence, results = outcome.evidence, {}
    for column in columns:
        fit = outcome.fit if column == outcome.column else evidence.fit(column, shared)
        result = results[column] = evidence.explanation(column, adjust(fit))
        call.base._tell(result.intercept, result.local_prediction, result.prediction)
    return Found(results, evidence.outputs)


def outputs_at(call: Call, neighborhood: Neighborhood, draws: Draws) -> Floats:
    """The model's outputs at the instance, and then at the draws."""
    ledger = Ledger()
    orders = [(Order(neighborhood, part), ledger) for part in (None, draws)]
    Sender(call.model, None, lambda _: None).fill(orders)
    return ledger.first(1 + len(draws))


def by_samples(
    call: Call, neighborhood: Neighborhood, data: Floats, outputs: Floats, unit: float = 1
) -> Found:
    """Explain from these samples, the instance first. Distances are multiplied by `unit`."""
    from sklearn.metrics import pairwise_distances

    distances = unit * pairwise_distances(data, data[:1], metric=call.metric).ravel()
    weights = call.base._weights(distances)
    problem, meaning = LeastSquares(data, weights), call.model.meaning(outputs)
    results = {}
    for column in call.columns(outputs[0]):
        values, errors = outputs[:, column], None
        if not call.has_stock_base:
            intercept, pairs, score, local = call.base.explain_instance_with_data(
                data,
                outputs,
                distances,
                column,
                call.num_features,
                model_regressor=call.regressor,
                feature_selection=call.method,
            )[:4]
        else:
            features = np.arange(data.shape[1])
            if call.selection is not None:
                features = problem.select(values, call.num_features, call.selection)
            if call.regressor is not None:
                answer = _regress(call.regressor, data, values, weights, features)
                intercept, pairs, score, local = answer
            else:
                fit = problem.fit(values, features, 0)
                pairs = list(zip(features.tolist(), fit.coefficients.tolist(), strict=True))
                intercept, score, errors = fit.intercept, fit.fidelity, fit.errors.tolist()
                local = intercept + data[:1, features] @ fit.coefficients
            call.base._tell(intercept, local[0], values[0])

        attributions = _attributions(neighborhood, pairs, errors)
        reach = _TOLERANCE * max((abs(item.weight) for item in attributions), default=0)
        warnings = _warnings(neighborhood, values, weights, len(pairs))
        warnings += [NO_INTERVALS] if errors is None else []
        results[column] = Explanation(
            target=meaning.labels[column],
            prediction=float(values[0]),
            outputs=dict(zip(meaning.labels, outputs[0].tolist(), strict=True)),
            attributions=attributions,
            unit=meaning.unit,
            intercept=float(intercept),
            rest=0.0,
            local_prediction=float(np.ravel(local)[0]),
            fidelity=float(score) if np.ptp(values) else None,
            model_calls=len(outputs),
            converged=not warnings and all(_Z * item.stderr <= reach for item in attributions),
            warnings=(*neighborhood.warnings, *warnings),
            instance=neighborhood.instance,
            feature_count=data.shape[1],
            options={**call.settings, "selection": call.selection, "num_samples": len(outputs)},
        )
    return Found(results, outputs)


def _attributions(
    neighborhood: Neighborhood, pairs: Sequence[tuple[int, float]], errors: Sequence[float] | None
) -> tuple[Attribution, ...]:
    attributions = []
    for (position, weight), error in zip(pairs, errors or [math.inf] * len(pairs), strict=True):
        feature, weight = neighborhood.feature(position), float(weight)
        width = 0.0 if errors is None else _Z * error
        names = feature.name, feature.description, feature.concept
        attributions.append(
            Attribution((int(position),), *names, weight, error, weight - width, weight + width)
        )
    return tuple(sorted(attributions, key=lambda item: -abs(item.weight)))


def _warnings(neighborhood: Neighborhood, values: Floats, weights: Floats, count: int) -> list[str]:
    if not np.ptp(values):
        return [f"The model gave one output throughout. {neighborhood.constant_output_cure}"]
    effective = weights.sum() ** 2 / (weights @ weights)
    if effective >= max(_FEW_SAMPLES, 2 * count):
        return []
    return [
        f"The samples count for only about {effective:.0f}, which is too few for {count} weights. "
        "Raise num_samples, or widen the kernel."
    ]
