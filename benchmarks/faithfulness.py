"""Agreement between seeds, and a deletion test, beside `lime`, Captum and shap at equal calls."""

from functools import partial
from itertools import combinations

import numpy as np
from scipy.stats import sem

from benchmarks import workloads
from benchmarks.lime_error import LEADING
from benchmarks.rivals import BACKGROUND, EVERYWHERE, FOR_TABLES, Case
from benchmarks.tables import markdown_table

CALLS = 1000
SEEDS = 3
TOP = 5
REDRAWS = 200
TOOLS = EVERYWHERE | FOR_TABLES
# Each workload, with how many of its instances are explained.
PLAN = {
    workloads.adult: 20,
    workloads.cancer_forest: 20,
    workloads.cancer_mlp: 20,
    partial(workloads.news_forest, remember=False): 10,
    partial(workloads.news_logistic, remember=False): 10,
    workloads.digits: 20,
}


def leading(weights, count):
    """The features of largest absolute weight, in order, without any whose weight is zero."""
    order = np.argsort(-np.abs(weights), kind="stable")[:count]
    return order[weights[order] != 0]


def agreement(runs):
    """The mean share of their top features that two runs have in common."""
    tops = [set(leading(weights, TOP)) for weights in runs]
    return np.mean(
        [len(a & b) / max(len(a), len(b)) if a or b else 1 for a, b in combinations(tops, 2)]
    )


def deletions(weights):
    """Masks without the one, two and more shown features that most support the prediction."""
    shown = leading(weights, LEADING)
    masks = np.ones((TOP, len(weights)), dtype=bool)
    for step, feature in enumerate(shown[weights[shown] > 0][:TOP]):
        masks[step:, feature] = False
    return masks


def _redrawn(case, masks):
    """A table's outputs where columns that are off take values drawn from the training rows."""
    data, rng = case.workload.data, np.random.default_rng(0)
    drawn = np.column_stack([rng.choice(column, REDRAWS) for column in data.T])
    return case.output(np.where(masks[:, None], case.instance, drawn).reshape(-1, data.shape[1]))


def _fall(case, runs, remove):
    masks = np.concatenate([deletions(weights) for weights in runs])
    return case.masked(np.ones_like(masks[:1]))[0] - remove(case, masks).mean()


def _row(name, scores):
    """Each tool's mean over the instances, the best in bold, and our lead over the best peer."""
    means = {tool: f"{np.mean(values):.3f}" for tool, values in scores.items()}
    best = max(means.values(), key=float)
    cells = (means.get(tool, "") for tool in TOOLS)
    peer = max((t for t in scores if not t.startswith("Limette")), key=lambda t: np.mean(scores[t]))
    leads = np.subtract(scores["Limette"], scores[peer])
    lead = f"{leads.mean():+.3f} ± {sem(leads):.3f}".replace("-", "−")
    return name, *(f"**{cell}**" if cell == best else cell for cell in cells), lead


def study(workload, count, calls, seeds):
    """A workload's row of agreement, and its rows of the deletion test."""
    cases = [Case(workload, instance) for instance in workload.instances[:count]]
    tools, removals = EVERYWHERE, {"": Case.masked}
    if workload.kind == "table":
        tools, removals = TOOLS, {": redrawn": _redrawn, ": typical": Case.masked}
    runs = {
        name: [
            [tool(case, calls, position * seeds + seed) for seed in range(seeds)]
            for position, case in enumerate(cases)
        ]
        for name, tool in tools.items()
    }

    def row(suffix, score):
        scores = {tool: list(map(score, cases, runs[tool])) for tool in tools}
        return _row(workload.name + suffix, scores)

    falls = [row(suffix, partial(_fall, remove=remove)) for suffix, remove in removals.items()]
    return row("", lambda _, some: agreement(some)), falls


def run(quick=False):
    plan = {workloads.cancer_mlp: 2, workloads.digits: 2} if quick else PLAN
    calls, seeds = (300, 2) if quick else (CALLS, SEEDS)
    results = [study(load(), count, calls, seeds) for load, count in plan.items()]
    header = "Model", *TOOLS, "Limette's lead"
    return f"""## Stability and faithfulness at equal calls

Each tool gets {calls:,} model calls and the same columns, words or segments. It explains the
predicted class of the first {min(plan.values())} texts, or {max(plan.values())} rows or images,
with {seeds} seeds. A hidden word is deleted and a hidden segment is black.

- Limette has `exact=False`. It and `lime` are at their defaults otherwise.
- Captum's `Lime` runs on the masks with its default sampling and kernel. It fits
  `SkLearnLinearRegression`, since its default lasso would zero most weights of a probability. A
  table's baseline is the typical row: the median, or the commonest level, of each column.
- shap's `KernelExplainer` runs at its defaults, where a lasso picks ten features, and without the
  lasso. A table's background is the typical row. It also runs against a sample of {BACKGROUND}
  rows, where each of its samples costs {BACKGROUND} calls.

Higher is better, and the best of each row is bold. The last column is Limette at its defaults less
the best peer, with the standard error over instances. Where it is negative, Limette loses.

### Agreement between seeds

The share of the top {TOP} features that two seeds have in common. A tool with one fixed baseline
has an easier task here than one that averages over the training rows.

{markdown_table(header, [agreed for agreed, _ in results])}
### Deletion test

Of the {LEADING} leading features, those that support the prediction are removed one by one,
strongest first. The figure is the fall in the predicted probability, averaged over the first {TOP}
steps. A column has no neutral value, so it is removed in two ways: redrawn from the training rows
{REDRAWS} times, which is Limette's own question, and set to its typical value, which is that of
Captum and of shap with the typical row.

{markdown_table(header, [row for _, falls in results for row in falls])}"""


if __name__ == "__main__":
    print(run())
