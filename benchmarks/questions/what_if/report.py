"""The study's tables, and what they mean."""

import numpy as np

from benchmarks.questions.subjects import MODELS
from benchmarks.questions.what_if.limits import HOURS
from benchmarks.questions.what_if.methods import COUNT, SECONDS
from benchmarks.questions.wording import figure, filled
from benchmarks.tables import markdown_table


def _per(own, part, whole):
    return own[part].sum() / own[whole].sum() if own[whole].any() else np.nan


def _outcomes(own):
    endings = own["ending"].value_counts()
    return {
        "Solved": f"{(own['good'] > 0).sum()} of {len(own)}",
        "Raised": endings.get("raised", 0),
        "Timed out": endings.get("timed out", 0),
        "Results": own["results"].sum(),
        "Valid": figure(_per(own, "valid", "results"), ".1%"),
        "Within limits": figure(_per(own, "kept", "results"), ".1%"),
        "Mean ms": f"{own['seconds'].mean() * 1000:,.0f}",
        "Median ms": f"{own['seconds'].median() * 1000:,.0f}",
        "Model inputs": f"{own['inputs'].mean():,.0f}",
        "Batches": f"{own['batches'].mean():,.1f}",
    }


def _changes(own):
    return {
        "Columns": figure(_per(own, "columns", "good"), ".2f"),
        "Columns, best": figure(own["best columns"].mean(), ".2f"),
        "Different": figure(own["different"][own["good"] > 0].mean(), ".1f"),
        "Needless": figure(_per(own, "needless", "good"), ".0%"),
        "Distance": figure(_per(own, "distance", "good"), ".2f"),
        "Distance, best": figure(own["best distance"].mean(), ".2f"),
        "Nearest": f"{own['nearest'].sum()} of {own['one suffices'].sum()}",
        "Overshot": f"{own['overshot'].sum()} of {own['alone'].sum()}",
    }


def _table(rows):
    return markdown_table(("Case", *rows[0][1]), [(label, *own.values()) for label, own in rows])


def _against_peers(runs):
    rows = []
    for (case, method), theirs in runs.items():
        if method == "Limette" or (case, "Limette") not in runs:
            continue
        both = (runs[case, "Limette"]["good"] > 0) & (theirs["good"] > 0)
        ours, peer = runs[case, "Limette"][both], theirs[both]
        cells = {
            "Both solved": both.sum(),
            "Only the peer": ((theirs["good"] > 0) & ~both).sum(),
            "Columns, Limette": figure(_per(ours, "columns", "good"), ".2f"),
            "Columns, peer": figure(_per(peer, "columns", "good"), ".2f"),
            "Best, Limette": figure(ours["best columns"].mean(), ".2f"),
            "Best, peer": figure(peer["best columns"].mean(), ".2f"),
            "Times faster": figure(peer["seconds"].mean() / ours["seconds"].mean(), ".1f"),
        }
        rows.append((f"{case}, against {method}", cells))
    if not rows:
        return ""
    return f"""On the rows that both solved, so that no time limit adds to a ratio:

{_table(rows)}"""


def section(trials):
    runs = dict(list(trials.set_index("row").groupby(["case", "method"], sort=False)))
    outcomes, changes = (
        _table([(", ".join(key), cells(own)) for key, own in runs.items()])
        for cells in (_outcomes, _changes)
    )
    return filled(f"""## What would change a prediction

`what_if` beside dice-ml's random and genetic methods, all at their defaults. Each is asked for
{COUNT} ways to get a refused test row predicted as over 50K. {MODELS} `make peers` sets up the
environment in which the study runs.

All get the same limits. Race, sex, country, relationship and marital status are fixed. Age and
education only rise. Hours stay within {HOURS[0]} to {HOURS[1]}, widened to hold the row's own. Work
class and occupation may become any that is known and paid. A capital gain alone gets nearly anyone
accepted, so a harder case fixes capital gain and loss too. Some of its rows may have no solution.

One judge puts every result to the model. A row is *solved* by a valid result within the limits.
dice-ml raises an error when it finds nothing, and its genetic method can search without end. So a
row has {SECONDS} seconds, and is unsolved after that. Times are the processor's for one row, on one
thread. Each explainer is made beforehand and has answered once. To call a pipeline on one row takes
{trials["one call"].median() * 1000:.0f} ms, which is the least that any batch costs.

{outcomes}

The next table is of the valid results within the limits. A row's *best* changes the fewest columns,
and is the nearest of those. *Different* counts the sets of columns among a row's results: Limette
never repeats one, so its later results often need more columns than its first. A result has a
*needless* change if a part of it would do. *Distance* adds up each number's step, in standard
deviations of its column, and 1 for each category. Limette aims at this distance, and
dice-ml does not.

Brute force tries each value of the training data, within the limits, in each column alone.
*Nearest* counts the rows that it solves, and where the method's best is one change that is no
further. *Overshot* counts the results of one change for which it finds a smaller in that column.

{changes}

{_against_peers(runs)}""")
