"""Time series: the fills on planted shapes, the deletion test, and memory."""

import itertools

import numpy as np

import limette
from benchmarks.processes import in_child, peak_megabytes
from benchmarks.series import deletion, planted
from benchmarks.tables import markdown_table

FILLS = {f'`"{name}"`': name for name in ("blend", "interpolate", "data", "average", "mean")} | {
    "0": 0
}
CALLS = 512


def finds_shape(task, fill):
    """For each series: whether the largest weight is positive and overlaps the shape."""
    explainer = limette.SeriesExplainer(task.model, task.data, fill=fill)
    many = explainer.explain_many(task.series, num_samples=CALLS)
    leading = [(own.attributions[0].weight, *own.attributions[0].spans[0]) for own in many]
    return [
        weight > 0 and first < start + planted.WIDTH and start < end
        for (weight, first, end), start in zip(leading, task.starts, strict=True)
    ]


def _fills(quick):
    kinds = list(itertools.product(planted.SHAPES, planted.MODELS))[: 1 if quick else None]
    hits = {}
    for background in list(planted.BACKGROUNDS)[: 1 if quick else None]:
        tasks = [planted.task(background, *kind, 2 if quick else 10, 0) for kind in kinds]
        hits[background] = np.array(
            [np.concatenate([finds_shape(task, fill) for task in tasks]) for fill in FILLS.values()]
        )
    hits["All"] = np.hstack(list(hits.values()))
    rows = [
        (name, own.shape[1], *(f"{share:.0%}" for share in own.mean(axis=1)))
        for name, own in hits.items()
    ]
    return f"""### Fills

A bump, a burst or a plateau of {planted.WIDTH} steps is planted anywhere in a series of
{planted.STEPS}. Two classifiers learn to find each: a logistic regression on random filters, and a
forest on the sizes of changes. A cell is how often the largest weight, from {CALLS} calls, is
positive and its window overlaps the shape. Only series count in which the model found it.

{markdown_table(("Background", "Series", *FILLS), rows)}"""


def _memory(steps):
    walks = np.random.default_rng(0).normal(size=(21, steps)).cumsum(axis=1)
    explainer = limette.SeriesExplainer(lambda batch: np.ptp(batch, axis=1), walks[1:])
    result = explainer.explain(walks[0])
    result.to_html()
    return result.model_calls, peak_megabytes()


def run(quick=False):
    """The results as a section of Markdown."""
    steps = 1000 if quick else 100_000
    calls, peak = in_child(_memory, steps, one_thread=True)  # First, while this process is small.
    return f"""## Time series

{_fills(quick)}
{deletion.section(quick)}
### Memory

A series of {steps:,} steps, with 20 more as `data` and every default, took {calls:,} calls.
With its page, the whole process held {peak:,.0f} MB at most.
"""
