"""The study's tables, and what they mean."""

from benchmarks.questions.rules.methods import PRECISION
from benchmarks.questions.subjects import MODELS
from benchmarks.questions.wording import figure, filled
from benchmarks.tables import markdown_table

_CLASSES = "up to 50K", "over 50K"


def _holds(own):
    return figure((own["precision"] >= PRECISION).mean(), ".0%")


def _cells(own):
    return {
        "Not found": f"{(~own['found']).sum()} of {len(own)}",
        "Holds": _holds(own),
        "Holds, of those found": _holds(own[own["found"]]),
        "Stated precision": f"{own['stated'].mean():.1%}",
        "Precision": f"{own['precision'].mean():.1%}",
        "Coverage": f"{own['coverage'].mean():.1%}",
        "Precision, real rows": figure(own["real precision"].mean(), ".1%"),
        "Conditions": f"{own['conditions'].mean():.1f}",
        "Model inputs": f"{own['inputs'].mean():,.0f}",
        "ms": f"{own['seconds'].mean() * 1000:,.0f}",
    }


def _table(trials, keys, titles=None):
    rows = {", ".join(key): _cells(own) for key, own in trials.groupby(keys, sort=False)}
    titles = titles or list(_cells(trials))
    return markdown_table(
        ("Case", *titles), [(label, *map(own.get, titles)) for label, own in rows.items()]
    )


def _with_error(gaps):
    return f"{figure(100 * gaps.mean(), '+z.1f')} ± {figure(100 * gaps.sem(), '.1f')}"


def _ratios(model, trials):
    by_row = trials.set_index("row")
    ours, theirs = (by_row[by_row["method"] == name] for name in ("Limette", "anchor-exp"))
    gaps = ours["coverage"] - theirs["coverage"]
    both = (ours["precision"] >= PRECISION) & (theirs["precision"] >= PRECISION)
    return (
        model,
        _with_error(gaps),
        f"{_with_error(gaps[both])} ({both.sum()})",
        f"{ours['inputs'].sum() / theirs['inputs'].sum():.0%}",
        f"{theirs['seconds'].sum() / ours['seconds'].sum():.1f}",
    )


def _against_anchor(trials):
    if trials["method"].nunique() < 2:
        return ""
    titles = "Model", "Coverage, points", "Where both hold", "Share of the inputs", "Times faster"
    rows = [_ratios(*group) for group in trials.groupby("model", sort=False)]
    return f"""Limette against anchor-exp, row by row. Gaps in coverage have their standard errors.
A rule that falls short of the precision can cover more, so the second gap is for the rows where
both rules hold, whose number is in brackets.

{markdown_table(titles, rows)}"""


def section(trials):
    by_class = trials.sort_values("class", kind="stable")
    by_class["class"] = [_CLASSES[label] for label in by_class["class"]]
    titles = "Not found", "Holds", "Precision", "Coverage", "Conditions", "Model inputs"
    return filled(f"""## Rules that hold a prediction

`rule` beside anchor-exp's `AnchorTabularExplainer`, both at their defaults, and asked for a
precision of {PRECISION} on the same test rows. {MODELS} anchor-exp gets codes, and a function that
turns them back into a frame. `make peers` sets up the environment in which the study runs.

One judge tries every rule on the other test rows, of which neither method saw any. In each, a value
that fails the rule is redrawn from those of its column that meet it. This is how anchor-exp samples
from the training rows. *Precision* is the share of these rows that get the same prediction, and a
rule *holds* if that is at least {PRECISION}. The judge's own standard error there is 0.3 points.
By default anchor-exp accepts a rule whose estimate reaches the threshold, with a lower bound up to
5 points under it, so it does not promise that a rule holds in this sense.

*Coverage* is the share of the real rows that meet the rule as they are. *Not found* counts the
rules that the method itself says fall short, and they stay in every mean. Times are the processor's
for one row, on one thread. Each explainer is made beforehand and has answered once.

{_table(trials, ["model", "method"])}

By the class that is predicted:

{_table(by_class, ["model", "class", "method"], titles)}

{_against_anchor(trials)}""")
