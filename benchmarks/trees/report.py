"""The study of trees in words and tables."""

import numpy as np
from scipy.stats import gmean

from benchmarks.tables import markdown_table
from benchmarks.trees.bulk import BACKGROUND, FIXED_SHARE, Pace


def _figure(number):
    """Three significant digits, with no exponent."""
    rounded = float(f"{number:.3g}")
    return f"{rounded:,.{max(0, 2 - int(np.floor(np.log10(rounded))))}f}"


def _ms(seconds):
    return _figure(1000 * seconds)


def _mean(ratios):
    """In bold. A mean over fewer models would not be the same figure, so a gap leaves none."""
    return "" if None in ratios else f"**{_figure(gmean(ratios))}**"


def _weights(exact_share):
    return {0: "sampled", 1: "exact"}.get(exact_share, f"{exact_share:.0%} exact")


def _bulk_table(study):
    rows = []
    for threads, timings in study.timings.items():
        all_ratios = []
        for model, paces in timings.many.items():
            ours, *peers = paces.values()
            cells, ratios = [_ms(ours.seconds)], []
            for peer in peers:
                if isinstance(peer, Pace):
                    ratios.append(peer.seconds / ours.seconds)
                    cells += f"{_ms(peer.seconds)} ({peer.rows:,})", _figure(ratios[-1])
                else:
                    ratios.append(None)
                    cells += "refuses", ""
            rows.append((f"{model}, {threads}", *cells))
            all_ratios.append(ratios)
        means = [cell for ratios in zip(*all_ratios, strict=True) for cell in ("", _mean(ratios))]
        rows.append((f"**Geometric mean, {threads}**", "", *means))
    ours, *peers = paces
    header = [title for peer in peers for title in (f"{peer}, ms", f"Times faster than {peer}")]
    return markdown_table(("Model", f"{ours}, ms", *header), rows)


def _refusals(study):
    lines = dict.fromkeys(
        f"- {tool}, refuses {model}: {outcome}\n"
        for timings in study.timings.values()
        for model, paces in timings.many.items()
        for tool, outcome in paces.items()
        if not isinstance(outcome, Pace)
    )
    return "".join(("\n", *lines)) if lines else ""


def _bulk(study):
    size = study.size
    return f"""\
### Many rows, exact

`explain_many` with `exact=True` on {size.bulk_rows:,} distinct rows, with `link="logit"` for the
two boosted classifiers. Where a data set has fewer test rows, each further one takes its cells from
two of them at random. The time includes reading every `Explanation`, with its fidelity and each
attribution. Each explainer is made beforehand and has answered once.

`lime` runs in a loop at its defaults. shap's `TreeExplainer` has {BACKGROUND} background rows, or
none, and its check of additivity is off. It gives bare numbers, which are Shapley values: no
surrogate, fidelity or descriptions. The peers are timed on the first rows, whose number is in
brackets. shap gets enough that its cost for a call is about {FIXED_SHARE:.0%} of its time or less.
For CatBoost with no background it gets all, since many rows share its work there. Times are for one
row, and are medians of {size.bulk_rounds} turns. A ratio under 1 is a loss.

{_bulk_table(study)}{_refusals(study)}"""


def _single_table(study):
    rows = []
    for threads, timings in study.timings.items():
        all_ratios = []
        for model, times in timings.one.items():
            all_ratios.append((times.lime / times.default, times.lime / times.sampled))
            default, sampled = map(_figure, all_ratios[-1])
            cells = _ms(times.lime), _ms(times.default), default, _ms(times.sampled), sampled
            rows.append((f"{model}, {threads}", *cells))
        default, sampled = map(_mean, zip(*all_ratios, strict=True))
        rows.append((f"**Geometric mean, {threads}**", "", "", default, "", sampled))
    header = (
        *("Model", "`lime`, ms", "Default, ms", "Default, times faster"),
        *("`exact=False`, ms", "`exact=False`, times faster"),
    )
    return markdown_table(header, rows)


def _single(study):
    size = study.size
    rows = [
        (
            model,
            _weights(pair[0].exact),
            *(cell for each in pair for cell in (f"{each.calls:,.0f}", f"{each.error:.2%}")),
        )
        for model, pair in study.qualities.items()
    ]
    header = "Model", "Default", "Its calls", "Its error", "`exact=False`, calls", "Its error"
    return f"""\
### One row, at every default

`explain` beside `lime`, which makes 5,000 calls. A classifier is explained in probability, which
for a booster has no closed form. Each explainer is made beforehand and has answered once. The tools
take turns on each row, and a time is the median of {size.rounds} means of {size.rows_a_round} rows.

{_single_table(study)}
Error is the distance of the weights shown from the true ones, relative to their size: the root
mean square over {size.judged_rows} rows and {size.seeds} seeds. The true weights are the exact ones
where the default gives those, so that its own error is then zero by definition. Otherwise they come
from a run of {size.long_run:,} samples, whose own noise is left in. Calls are means.

{markdown_table(header, rows)}"""


def _first(study):
    rows = [
        (
            f"{model}, {threads}",
            *(_weights(answer.exact), _ms(answer.default), _ms(answer.sampled)),
            _figure(answer.default / answer.sampled),
        )
        for threads, timings in study.timings.items()
        for model, answer in timings.first_answers.items()
    ]
    header = "Model", "Default", "Default, ms", "`exact=False`, ms", "Times as long"
    return f"""\
### The first answer

Making an explainer for a new copy of the model, and one `explain` at every default. Imports are
not timed. The deep forest has {study.size.forest_trees} trees of unlimited depth. Times are medians
over {study.size.rounds} rows, taken in turns.

{markdown_table(header, rows)}"""


def _parquet(study):
    rows = [
        (
            *(f"{each.rows:,}", _figure(each.seconds), _ms(each.seconds / each.rows)),
            *(f"{each.peak_megabytes:,.0f}", _figure(each.file_megabytes)),
        )
        for each in study.exports
    ]
    return f"""\
### To Parquet

`explain_many(rows, link="logit").save("weights.parquet")` for Adult's XGBoost, on distinct rows
that are made as above. Each figure is one run in a fresh process, on one thread. Peak memory is the
whole process's, with the libraries, the model and the rows.

{markdown_table(("Rows", "Seconds", "ms a row", "Peak memory, MB", "File, MB"), rows)}"""


def section(study):
    """The whole section."""
    size = study.size
    introduction = f"""\
## Tree models

Adult has an XGBoost classifier of 300 trees of depth 5, and a CatBoost classifier at its defaults,
with {size.catboost_trees or 1000:,} trees. Ames has a LightGBM regressor of 200 trees. All
tools get these two tables as numbers and codes, with the gaps filled.

Titanic has a `Pipeline` that imputes, one-hot encodes and ends in a random forest of
{size.forest_trees} trees. Limette gets it with the frame, strings and gaps included. `lime` gets
codes with the gaps filled, and a function that turns them back into a frame. shap gets the forest
alone and the transformed columns, so its values are for those.

*One thread* is a process that has `OMP_NUM_THREADS` and its like at 1 and, on Linux, is held to one
core. *Nothing set* is a process without those variables. Models keep their default `n_jobs`.
"""
    return "\n".join([introduction, _bulk(study), _single(study), _first(study), _parquet(study)])
