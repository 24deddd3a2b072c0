"""Whether the intervals hold, how often the default budget is enough, and what improves the fit."""

import numpy as np

from benchmarks import workloads
from benchmarks.calls import IMAGES, SEEDS, TABLES, TEXTS
from benchmarks.converged import converged, explain, instances, shown
from benchmarks.tables import markdown_table

_ROWS = 20


def _hits(result, truth, counted):
    """Whether each counted weight's interval holds the converged weight."""
    features, weights, widths = shown(result)
    # The long run has an error of its own, small but not nothing.
    reach = np.hypot(widths, truth.widths[features])
    return (np.abs(weights - truth.weights[features]) <= reach)[counted[features]]


def coverage(load, neighborhood, seeds, quick=False, **options):
    """How many runs there were, and whether each interval held, for the weights that matter."""
    workload, runs = load(), []
    for position in instances(workload, quick):
        truth = converged(workload, position, neighborhood, quick)
        counted = np.abs(truth.weights) >= 0.1 * np.abs(truth.weights).max()
        for seed in range(seeds):
            # Rows of a table share their draws for one seed, so give each its own.
            own = seed + (position * seeds if workload.kind == "table" else 0)
            result = explain(workload, position, neighborhood=neighborhood, seed=own, **options)
            runs.append(_hits(result, truth, counted))
    return len(runs), np.concatenate(runs)


def rare_coverage(seeds):
    """The same for Adult's levels of under 1%, whatever their weight."""
    workload, runs = workloads.adult(), []
    columns = list(workload.categorical)
    for position, row in enumerate(workload.instances):
        rare = np.zeros(len(row), dtype=bool)
        rare[columns] = (workload.data[:, columns] == row[columns]).mean(axis=0) < 0.01
        if rare.any():
            truth = converged(workload, position, "bins")
            for seed in range(seeds):
                options = {"num_features": None, "seed": position * seeds + seed}
                result = explain(workload, position, neighborhood="bins", **options)
                runs.append(_hits(result, truth, rare))
        if len(runs) >= 200:
            break
    return len(runs), np.concatenate(runs)


def _coverage_rows(quick):
    def pooled(name, studies):
        runs, hits = zip(*studies, strict=True)
        hits = np.concatenate(hits)
        return name, sum(runs), f"{len(hits):,}", f"{hits.mean():.1%}"

    if quick:
        return [pooled("Digits, MLP", [coverage(workloads.digits, None, 4, quick)])]
    return [
        *(
            pooled(f'Tables, `"{name}"`', [coverage(load, name, SEEDS) for load in TABLES])
            for name in ("values", "bins", "slopes")
        ),
        pooled('Adult, `"bins"`, levels under 1%', [rare_coverage(20)]),
        pooled("Newsgroups, both models", [coverage(load, None, 20) for load in TEXTS[:2]]),
        pooled("DistilBERT, 1,250 calls", [coverage(TEXTS[2], None, SEEDS, num_samples=1250)]),
        pooled("Digits, MLP", [coverage(workloads.digits, None, 40)]),
        pooled("ResNet-50, 500 calls", [coverage(IMAGES[0], None, SEEDS, num_samples=500)]),
    ]


def _default_rows(loads, quick):
    shares = []
    for load in loads:
        workload = load()
        positions = range(min(len(workload.instances), 2 if quick else _ROWS))
        results = [explain(workload, position) for position in positions]
        calls = np.median([result.model_calls for result in results])
        shares.append(np.mean([result.converged for result in results]))
        yield workload.name, len(results), f"{calls:,.0f}", f"{shares[-1]:.0%}"
    yield "**Mean over the models**", "", "", f"**{np.mean(shares):.0%}**"


def _fidelity_rows(loads, quick):
    for load in loads:
        workload = load()
        budget = 1000 if workload.kind == "image" else 2500

        def mean_fidelity(workload=workload, budget=budget, **options):
            if workload.regression and "link" in options:
                return ""
            positions = instances(workload, quick)
            results = (explain(workload, i, num_samples=budget, **options) for i in positions)
            return f"{np.mean([result.fidelity for result in results]):.2f}"

        options = ({}, {"link": "logit"}, {"interactions": 5}, {"link": "logit", "interactions": 5})
        yield workload.name, *(mean_fidelity(**chosen) for chosen in options)


def run(quick=False):
    loads = (workloads.cancer_mlp,) if quick else (*TABLES, *TEXTS)
    with_images = loads if quick else (*loads, *IMAGES)
    fits = ("Model", "Default", '`link="logit"`', "`interactions=5`", "Both")
    return f"""## Coverage of the 95% intervals

How often an interval holds the converged weight, over seeded runs on
{workloads.INSTANCES} instances of each model.
Budgets adapt and stop early as they do by default, unless a row gives one. Weights
count when they are at least a tenth of the largest. The converged weights come from one long run,
whose own, much smaller, half-width is added in quadrature.

{markdown_table(("Models", "Runs", "Intervals", "Covered"), _coverage_rows(quick))}
## The default budget

Each model's first test instances, with `exact=False` and every other option at its default.

{markdown_table(("Model", "Instances", "Median calls", "Converged"), _default_rows(loads, quick))}
## What log-odds and pairs add to fidelity

The mean over {workloads.INSTANCES} instances at 2,500 calls, or 1,000 for images.
Tables use `"values"`. Under `link="logit"`, fidelity is to the log-odds.

{markdown_table(fits, _fidelity_rows(with_images, quick))}"""


if __name__ == "__main__":
    print(run())
