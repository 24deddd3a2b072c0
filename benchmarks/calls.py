"""How many model calls Limette needs to be as close to its converged weights as `lime` is."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.stats import gmean

from benchmarks import workloads
from benchmarks.converged import converged, explain, instances, shown
from benchmarks.lime_error import BUDGETS, LEADING, POOLS, lime_error, relative_error
from benchmarks.tables import markdown_table

SEEDS = 10
TABLES = (workloads.adult, workloads.cancer_forest, workloads.cancer_mlp, workloads.ames)
TEXTS = (workloads.news_forest, workloads.news_logistic, workloads.distilbert)
IMAGES = (workloads.resnet,)


@dataclass(frozen=True)
class Match:
    """The error to match, the calls that match it, and our weights' scale against a plain fit."""

    error: float
    calls: float
    scale: float


def _our_error(workload, neighborhood, selection, budget, quick):
    """The error, and the runs' mean weight over the plain fit's for the leading features."""
    errors, scales = [], []
    for position in instances(workload, quick):
        truth = converged(workload, position, neighborhood, quick)
        leading = np.argsort(-np.abs(truth.weights))[:LEADING]
        squares = []
        for seed in range(2 if quick else SEEDS):
            options = {"neighborhood": neighborhood, "num_samples": budget, "seed": seed}
            features, weights, _ = shown(
                explain(workload, position, selection=selection, **options)
            )
            expected = truth.on(features) if selection else truth.weights[features]
            # The long run's own sampling variance is no error of ours.
            excused = np.sum((truth.widths[features] / 1.96) ** 2) / (expected @ expected)
            squares.append(relative_error(weights, expected) ** 2 - excused)
            features, weights, _ = shown(explain(workload, position, num_features=None, **options))
            plain = truth.plain[leading]
            scales.append(weights[np.argsort(features)][leading] @ plain / (plain @ plain))
        errors.append(np.sqrt(np.mean(squares)))
    return float(gmean(errors)), float(np.mean(scales))


def _match(workload, neighborhood, selection, error, quick):
    """Double the budget until the error is met, then interpolate on log scales."""
    budget, before = BUDGETS[workload.kind] / (8 if workload.kind == "image" else 32), None
    while True:
        ours, scale = _our_error(workload, neighborhood, selection, round(budget), quick)
        if ours <= error:
            share = 0 if before is None else np.log(error / ours) / np.log(before / ours)
            return Match(error, budget / 2**share, scale)
        budget, before = 2 * budget, ours


@cache
def against_lime(load, quick=False):
    """The calls that match `lime` at its default budget, for one of the workloads."""
    workload = load()
    # Resampling a pool is free, so a slow model gets more runs of `lime`, not fewer.
    seeds = 3 if quick else 3 * SEEDS if workload.expensive else SEEDS
    errors = [
        lime_error(workload, workload.instances[i], seeds) for i in instances(workload, quick)
    ]
    neighborhood = "bins" if workload.kind == "table" else None
    return _match(workload, neighborhood, "highest_weights", float(gmean(errors)), quick)


def plain_values(workload, row, seed, count=5000):
    """The `"values"` weights by plain random sampling and a weighted least-squares fit."""
    rng, (rows, d) = np.random.default_rng(seed), workload.data.shape
    removed = rng.integers(0, d + 1, count)
    masks = rng.random((count, d)).argsort(axis=1) >= removed[:, None]
    drawn = workload.data[rng.integers(0, rows, (count, d)), np.arange(d)]
    outputs = workload.predict(np.where(masks, row, drawn)).reshape(count, -1)
    roots = np.exp(-removed / (4 * 0.75**2 * d))
    design = np.column_stack([np.ones(count), masks]) * roots[:, None]
    return np.linalg.lstsq(design, outputs[:, workload.target(row)] * roots)[0][1:]


def against_plain(load, quick=False):
    """The calls that match 5,000 plain samples of the `"values"` neighborhood."""
    workload, errors = load(), []
    for position in instances(workload, quick):
        truth, squares = converged(workload, position, "values", quick).weights, []
        for seed in range(2 if quick else SEEDS):
            weights = plain_values(workload, workload.instances[position], seed)
            leading = np.argsort(-np.abs(weights))[:LEADING]
            squares.append(relative_error(weights[leading], truth[leading]) ** 2)
        errors.append(np.sqrt(np.mean(squares)))
    return _match(workload, "values", None, float(gmean(errors)), quick)


def _rows(title, loads, study, quick):
    ratios = []
    for load in loads:
        match = study(load, quick)
        ratios.append(BUDGETS[load().kind] / match.calls)
        numbers = f"{match.error:.1%}", f"{match.calls:,.0f}", f"{ratios[-1]:.1f}"
        yield load().name, *numbers, f"{match.scale:.2f}"
    if len(ratios) > 1:
        yield f"**{title}, geometric mean**", "", "", f"**{gmean(ratios):.1f}**", ""


def run(quick=False):
    groups = {"Tables": TABLES, "Text": TEXTS, "Images": IMAGES}
    if quick:
        groups = {"Tables": (workloads.cancer_mlp,)}
    header = ("Limette's calls to match", "Times fewer", "Scale")
    beside_lime = [row for item in groups.items() for row in _rows(*item, against_lime, quick)]
    beside_plain = _rows("Tables", groups["Tables"], against_plain, quick)
    precision = "float32" if quick else workloads.precision()
    return f"""## Model calls for the same error

A run's error is the distance of its {LEADING} leading weights from the same method's converged
weights on those features, relative to their size: the RMS over {SEEDS} seeds, then the geometric
mean over {workloads.INSTANCES} instances.
`lime` has its default budget, 5,000 calls or 1,000 for images.
Both tools use the same tokens or segments and `"highest_weights"`, and Limette uses `"bins"` and
`exact=False`.
Limette's budget starts at 156 (images: 125) and doubles until it matches, and the figure is
interpolated. Its converged weights come from one long run, whose own variance is subtracted
for both tools. An instance is passed over if even that run cannot tell its weights from noise.
The two networks run in {precision}, the ResNet at 112 × 112; for them, `lime`'s runs are resampled
from one pool of {POOLS["text"]:,} or {POOLS["image"]:,} of its samples.

Scale shows that precision is not bought by shrinking. It is the leading weights of the short runs
over those of a plain least-squares fit to the long run, and should be 1.

{markdown_table(("Model", "`lime`'s error", *header), beside_lime)}
The default `"values"` neighborhood has no peer, so here it is beside 5,000 plain random samples
of the same neighborhood:

{markdown_table(("Model", "Plain sampling's error", *header), beside_plain)}"""


if __name__ == "__main__":
    print(run())
