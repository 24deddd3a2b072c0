"""Explaining a whole table from shared samples: beside a loop over `lime`, and at 100,000 rows."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks.lime_error import lime_error, relative_error
from benchmarks.processes import peak_megabytes
from benchmarks.tables import markdown_table
from benchmarks.timing import timed
from benchmarks.workloads import adult

BUDGETS = (256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192)
CONVERGED = 2**17
PICKS = 20


def root_mean_square(values):
    return float(np.sqrt(np.mean(np.square(values))))


def error_meter(explainer, rows, seeds):
    """A function from options to the RMS relative error of the weights shown."""
    converged = [
        {item.features: item.weight for item in explanation.attributions}
        for explanation in explainer.explain_many(
            rows, num_samples=CONVERGED, num_features=None, seed=seeds
        )
    ]

    def error(**options):
        return root_mean_square(
            [
                relative_error(
                    np.array([item.weight for item in explanation.attributions]),
                    np.array([truth[item.features] for item in explanation.attributions]),
                )
                for seed in range(seeds)
                for explanation, truth in zip(
                    explainer.explain_many(rows, seed=seed, **options), converged, strict=True
                )
            ]
        )

    return error


def beside_lime(quick):
    """The Markdown, and the least budget at which `"bins"` errs no more than `lime`."""
    workload = adult()
    count, looped, judged, seeds = (200, 10, 4, 3) if quick else (1000, 100, 20, 8)
    rows = np.array(workload.instances[:count])
    bins = workload.explainer(neighborhood="bins")

    their_error = root_mean_square([lime_error(workload, row, seeds) for row in rows[:judged]])
    error = error_meter(bins, rows[:judged], seeds)
    budget = next((n for n in BUDGETS if error(num_samples=n) <= their_error), BUDGETS[-1])

    lime = workload.lime_explainer(0)
    _, seconds = timed(lambda: [lime.explain_instance(r, workload.predict) for r in rows[:looped]])
    theirs = seconds / looped
    lines = [
        ("`lime`, in a loop", looped, f"{1000 * theirs:.1f}", "1", "5,000", f"{their_error:.1%}")
    ]
    for name, options in (
        (f'`"bins"`, `num_samples={budget}`', {"num_samples": budget}),
        ('`"bins"`, default budget', {}),
    ):
        many, seconds = timed(bins.explain_many, rows, progress=False, **options)
        ours = seconds / count
        lines.append(
            (
                name,
                f"{count:,}",
                f"{1000 * ours:.2f}",
                f"{theirs / ours:.3g}",
                f"{many.model_calls / count:,.1f}",
                f"{error(**options):.1%}",
            )
        )
    method = (
        'Under `"bins"`, rows share their samples, whatever the model. This is Adult, with XGBoost '
        "and `exact=False`. `lime` is timed on the first rows only, since its "
        "time per row does not depend on the number of rows. Error is the distance of the ten "
        "weights shown from the method's own converged ones, relative to their size: the root mean "
        f"square over {judged} rows and {seeds} seeds. The fixed budget is the least, of 256, 384, "
        "512, 768 and so on, that errs no more than `lime` at its default.\n\n"
    )
    header = "Method", "Rows timed", "ms a row", "Times faster", "Calls a row", "Error"
    return method + markdown_table(header, lines), budget


def at_scale(count, budget):
    """One line of the table. It runs in a process of its own, whose peak memory is then its own."""
    workload = adult()
    rows = np.random.default_rng(0).choice(np.array(workload.instances), count)
    explainer = workload.explainer(neighborhood="bins")
    explainer.explain_many(rows[:10], num_samples=budget).pick(1).to_html()  # For the imports.
    many, explaining = timed(explainer.explain_many, rows, num_samples=budget, progress=False)
    picks, picking = timed(many.pick, PICKS)
    page, reporting = timed(picks.to_html)
    return (
        f"{count:,}",
        f"{explaining:.1f}",
        f"{1000 * explaining / count:.2f}",
        f"{many.model_calls:,}",
        f"{peak_megabytes():,.0f}",
        f"{picking:.2f}",
        f"{reporting:.2f}",
        f"{len(page.encode()) / 1e6:.2f}",
    )


def run(quick: bool = False) -> str:
    """The results as a Markdown section."""
    comparison, budget = beside_lime(quick)
    counts = (300, 3000) if quick else (10_000, 100_000)
    # A child of the fork server does not inherit this process's peak.
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        lines = list(pool.map(at_scale, counts, [budget] * len(counts)))
    header = (
        *("Rows", "Explain, s", "ms a row", "Model calls", "Peak memory, MB"),
        *(f"Pick {PICKS}, s", "Report, s", "Report, MB"),
    )
    return (
        f"## Many rows from shared samples\n\n{comparison}\n"
        f'Next, `"bins"` with `num_samples={budget}` on rows drawn with replacement from the test '
        "rows. Each is fitted afresh. Peak memory is the whole process's, with the model and the "
        f"libraries.\n\n{markdown_table(header, lines)}"
    )


if __name__ == "__main__":
    print(run(quick="--quick" in sys.argv))
