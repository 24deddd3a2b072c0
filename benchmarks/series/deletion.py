"""The deletion test on two of aeon's data sets, beside `lime` and shap at equal calls."""

import warnings

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import limette
from benchmarks.tables import markdown_table

SHARES, DONORS, CENTRES, FINE = (0.1, 0.2, 0.3), 8, 5, 144


def _flat(batch):
    return batch.reshape(len(batch), -1)


def _forest():
    return make_pipeline(FunctionTransformer(_flat), RandomForestClassifier(60, random_state=0))


def _minirocket():
    from aeon.classification.convolution_based import MiniRocketClassifier

    return MiniRocketClassifier(840, estimator=LogisticRegression(max_iter=1000), random_state=0)


def _limette(model, train, series, column, calls, **options):
    explainer = limette.SeriesExplainer(model, train, **options)
    result = explainer.explain(
        series, target=model.classes_[column], num_samples=calls, num_features=None
    )
    scores = np.zeros(series.shape)
    for item in result.attributions:
        ((start, end),) = item.spans
        channels = slice(None) if item.value is None else item.value
        scores[channels, start:end] = item.weight / (end - start)
    return scores


def _fine(model, train, series, column, calls):
    options = {"by": "both", "windows": FINE // len(series), "fill": "average"}
    return _limette(model, train, series, column, calls, **options)


def _lime(model, train, series, column, calls):
    from lime.lime_tabular import RecurrentTabularExplainer

    names = list(map(str, range(len(series))))
    explainer = RecurrentTabularExplainer(train.swapaxes(1, 2), feature_names=names, random_state=0)
    result = explainer.explain_instance(
        series.T,
        lambda batch: model.predict_proba(np.ascontiguousarray(batch.swapaxes(1, 2))),
        labels=[column],
        num_features=series.size,
        num_samples=calls,
    )
    return np.array([weight for _, weight in sorted(result.as_map()[column])]).reshape(series.shape)


def _shap(centres):
    def scores(model, train, series, column, calls):
        import shap

        def output(rows):
            return model.predict_proba(rows.reshape(-1, *series.shape))[:, column]

        background = shap.kmeans(_flat(train), centres, round_values=False)
        samples = calls // centres
        # Its default keeps ten values, too few to delete by. A lasso needs to stay where rows lack.
        kept = False if samples > series.size else f"num_features({samples // 2})"
        np.random.seed(0)  # noqa: NPY002
        found = shap.KernelExplainer(output, background).shap_values(
            series.ravel(), nsamples=samples, l1_reg=kept, silent=True
        )
        return found.reshape(series.shape)

    return scores


def _random_windows(model, train, series, column, calls):
    steps = series.shape[1]
    order = np.random.default_rng(int(abs(series.sum()) * 1e6)).random(12)
    return np.broadcast_to(order[np.arange(steps) * 12 // steps], series.shape)


METHODS = {
    "Limette, fine": _fine,
    "Limette, defaults": _limette,
    "`lime`": _lime,
    "shap, mean": _shap(1),
    f"shap, {CENTRES} centres": _shap(CENTRES),
    "Random windows": _random_windows,
}


def _falls(model, series, column, scores, replacements):
    """For each kind of replacement. Among equal scores, earlier steps go first."""
    ranks = np.argsort(np.argsort(-scores.T.ravel(), kind="stable")).reshape(scores.T.shape).T
    off = ranks < np.reshape(SHARES, (-1, 1, 1, 1)) * ranks.size
    whole = model.predict_proba(series[None])[0, column]
    batches = (np.where(off, own, series).reshape(-1, *series.shape) for own in replacements)
    return [whole - model.predict_proba(batch)[:, column].mean() for batch in batches]


def _rows(label, model, train, test, cases, calls):
    rng, falls = np.random.default_rng(0), []
    for place in rng.permutation(len(test))[:cases]:
        series, others = test[place], np.delete(test, place, axis=0)
        column = int(model.predict_proba(series[None])[0].argmax())
        replacements = others[rng.permutation(len(others))[:DONORS]], train.mean(axis=0)[None]
        found = (method(model, train, series, column, calls) for method in METHODS.values())
        falls.append([_falls(model, series, column, own, replacements) for own in found])
    for name, own in zip(("other series", "the mean"), np.transpose(falls, (2, 1, 0)), strict=True):
        leads = own[0] - own[2 + own[2:-1].mean(axis=1).argmax()]
        lead = f"{leads.mean():+z.3f} ± {leads.std(ddof=1) / cases**0.5:.3f}"
        yield f"{label}, by {name}", *(f"{mean:z.3f}" for mean in own.mean(axis=1)), lead


def section(quick):
    from aeon.datasets import load_basic_motions, load_gunpoint

    cases, calls = (2, 200) if quick else (20, 1000)
    sets = {"GunPoint": load_gunpoint} | ({} if quick else {"BasicMotions": load_basic_motions})
    models = {"forest": _forest} | ({} if quick else {"MiniRocket": _minirocket})
    rows = []
    for name, load in sets.items():
        (train, labels), (test, _) = load(split="train"), load(split="test")
        for kind, make in models.items():
            with warnings.catch_warnings(action="ignore"):  # shap's, on too few samples
                rows += _rows(
                    f"{name}, {kind}", make().fit(train, labels), train, test, cases, calls
                )
    return f"""### Deletion

GunPoint and BasicMotions come with aeon, from the UCR and UEA archives. Each method gets
{calls:,} calls for each of {cases} test series. The values with the highest scores are then
replaced: by those of {DONORS} other test series in turn, or by the training mean. A figure is the
mean fall in the predicted class's probability with 10%, 20% and 30% replaced, so more is better.

`lime`'s `RecurrentTabularExplainer` and shap's `KernelExplainer` score each value. shap's
background is the mean or {CENTRES} k-means centres, each of which costs a call a sample. Limette's
defaults score 12 windows across all channels, which is too coarse for a test that picks single
values. *Fine* is `by="both", fill="average"` with {FINE} windows over all channels. It was chosen
after the defaults had lost here, on ArrowHead, OSULeaf and JapaneseVowels. Its lead is over the
best peer in the row, with its standard error.

{markdown_table(("Data, model, replacement", *METHODS, "Lead of fine"), rows)}"""
