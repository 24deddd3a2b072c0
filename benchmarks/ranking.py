"""`tolerance="ranking"` beside `lime`: how well each finds the three leaders, and at what cost."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import workloads
from benchmarks.converged import shown
from benchmarks.data import data_file
from benchmarks.lime_error import BUDGETS, LEADING, samples
from benchmarks.studies import CLOTHING
from benchmarks.tables import markdown_table
from benchmarks.timing import timed

POSTS, REVIEWS, SEEDS = 20, 5, 4
LONG_RUN, _LONG_SEED = 3072, 1_000_000
# Its runs on a text hardly differ, and each costs as much as many of ours.
LIME_RUNS = {"text": 1, "image": 2}


def sentences():
    """The made-up ones, and the openings of the first real reviews that are as long."""
    reviews = pd.read_csv(data_file(CLOTHING))["Review Text"].dropna()
    openings = (re.split(r"(?<=[.!?])\s", review)[0] for review in reviews)
    real = [text for text in openings if 15 <= len(text.split()) <= 30][:REVIEWS]
    workload = workloads.distilbert()
    return replace(workload, instances=[*workload.instances, *real])


def posts(count=POSTS):
    workload = workloads.news_forest()
    return replace(workload, instances=workload.instances[:count])


def true_weights(workload, instance, calls=LONG_RUN):
    """Every feature's weight and half-width, by position."""
    options = {"num_samples": calls, "num_features": None, "seed": _LONG_SEED}
    result = workload.explainer().explain(instance, target=workload.target(instance), **options)
    features, weights, widths = shown(result)
    return weights[np.argsort(features)], widths[np.argsort(features)]


def share(features, weights, truth):
    """Of the true top three's weight, what the three largest hold. A wrong sign counts against."""
    first = np.argsort(-np.abs(weights))[:3]
    return np.sign(weights[first]) @ truth[features[first]] / np.sort(np.abs(truth))[-3:].sum()


def _lime(workload, instance, truth, seed):
    budget = BUDGETS[workload.kind]
    ((masks, outputs, distances), solver, _), seconds = timed(
        samples, workload, instance, seed, budget
    )
    found = {"calls": budget, "seconds": seconds}
    for selection in ("auto", "none"):
        fitted = solver(masks, outputs[:, None], distances, 0, LEADING, selection)[1]
        found[selection] = share(*map(np.array, zip(*fitted, strict=True)), truth)
    return found


def _ours(workload, instance, truth, truth_widths, seed):
    options = {"target": workload.target(instance), "tolerance": "ranking", "seed": seed}
    result, seconds = timed(workload.explainer().explain, instance, **options)
    features, weights, widths = shown(result)
    held = np.abs(weights - truth[features]) <= np.hypot(widths, truth_widths[features])
    return {
        "calls": result.model_calls,
        "seconds": seconds,
        "share": share(features, weights, truth),
        "settled": result.converged,
        "leaders held": held[:3].mean(),
        "held": held.mean(),
    }


def _rows(workload, quick):
    afresh, ours, theirs = replace(workload, predict=workload.predict.__wrapped__), [], []
    for instance in workload.instances:
        truth, widths = true_weights(workload, instance, 1024 if quick else LONG_RUN)
        theirs += [_lime(afresh, instance, truth, s) for s in range(LIME_RUNS[workload.kind])]
        ours += [_ours(afresh, instance, truth, widths, seed) for seed in range(SEEDS)]
    runs, lime = pd.DataFrame(ours), pd.DataFrame(theirs).mean()
    mean = runs.mean()
    cost = (
        workload.name,
        f"{mean['share']:.1%}",
        f"{max(lime['auto'], lime['none']):.1%}",
        f"{mean['calls']:,.0f}",
        f"{lime['calls'] / mean['calls']:.1f}",
        f"{mean['seconds']:.2f}",
        f"{lime['seconds'] / mean['seconds']:.1f}",
    )
    spread = (
        workload.name,
        f"{runs['calls'].min():,} to {runs['calls'].max():,}",
        f"{runs['share'].min():.0%}",
        *(f"{mean[name]:.1%}" for name in ("settled", "leaders held", "held")),
    )
    return cost, spread


def run(quick=False):
    chosen = [partial(posts, 1)] if quick else [sentences, posts, workloads.resnet]
    costs, spreads = zip(*(_rows(make(), quick) for make in chosen), strict=True)
    precision = "float32" if quick else workloads.precision()
    on_cost = "Share", "`lime`'s share", "Calls", "Times fewer", "Seconds", "Times faster"
    on_spread = "Range of calls", "Worst share", "Settled", "Covered, top three", "Covered, ten"
    return f"""## The three leading features

Limette has `tolerance="ranking"`, and `lime` its default budget: 5,000 calls, or 1,000 for a
photograph. *Share* is how much of the true top three's weight the three shown hold, where a wrong
sign counts against. The true weights are from another run of {LONG_RUN:,} calls. `lime`'s
samples are fitted with its default selection and with none, and it gets the better mean.

The figures are means over {len(workloads.SENTENCES) + REVIEWS} sentences, {POSTS} posts and 6
photographs, with {SEEDS} seeds for Limette, and for `lime` {LIME_RUNS["text"]} on a text and
{LIME_RUNS["image"]} on a photograph. The stopping rule was set on other instances. Both tools call
the same function, on the same tokens or segments. The networks run in {precision}, the ResNet at
112 × 112. `lime`'s time leaves out its fit.

{markdown_table(("Model", *on_cost), costs)}
Single runs of Limette, and how often the 95% intervals shown at its stop hold the true weight,
whose own interval is allowed for:

{markdown_table(("Model", *on_spread), spreads)}"""


if __name__ == "__main__":
    print(run())
