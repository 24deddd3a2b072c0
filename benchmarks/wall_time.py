"""The wall time from call to answer, beside `lime`, at equal or lower error."""

import contextlib
import io
import math
import re
import time
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import gmean

import limette
from benchmarks import calls, page, studies, workloads
from benchmarks.lime_error import LEADING
from benchmarks.processes import ROOT
from benchmarks.tables import markdown_table

PLOT = page.PAGE.parent / "images" / "benchmarks.png"
# Each workload, with how many of its instances are timed, and how many times each.
PLAN = {
    workloads.news_forest: (workloads.INSTANCES, 1),
    workloads.titanic: (workloads.INSTANCES, 5),
    workloads.adult: (workloads.INSTANCES, 5),
    workloads.distilbert: (1, 1),
    workloads.resnet: (1, 1),
}


@dataclass(frozen=True)
class Cost:
    """Of one explanation: its seconds, those of them spent in the model, and its model calls."""

    seconds: float
    in_model: float
    calls: float


@dataclass(frozen=True)
class Comparison:
    """One model's mean costs: `lime`'s, Limette's at the same error, and at its defaults.

    A table has no cost at the defaults here, as the study of trees measures that.
    """

    name: str
    lime: Cost
    matched: Cost
    defaults: Cost | None = None


class _Meter:
    """Keeps count of a model's time and its inputs."""

    def __init__(self):
        self._seconds, self._calls = 0.0, 0

    def around(self, predict):
        def metered(inputs):
            self._seconds -= time.perf_counter()
            outputs = predict(inputs)
            self._seconds += time.perf_counter()
            self._calls += len(inputs)
            return outputs

        return metered

    def watch(self, network):
        def before(*_):
            self._seconds -= time.perf_counter()

        def after(_network, _inputs, outputs):
            self._seconds += time.perf_counter()
            self._calls += len(outputs.logits)

        network.register_forward_pre_hook(before)
        network.register_forward_hook(after)

    def cost(self, job):
        self._seconds, self._calls = 0.0, 0
        with contextlib.redirect_stderr(io.StringIO()):  # for the progress bars
            start = time.perf_counter()
            job()
            return time.perf_counter() - start, self._seconds, self._calls


def matching_budget(load, name, quick):
    """The calls that match `lime`'s error, rounded up to a multiple of ten."""
    # Finding them takes minutes, so take the study of calls' own, if no code has changed since.
    study, found = studies.kept("calls", quick), None
    sources = (*ROOT.glob("src/**/*.py"), *ROOT.glob("benchmarks/*.py"))
    if study.exists() and study.stat().st_mtime > max(file.stat().st_mtime for file in sources):
        beside_lime = study.read_text(encoding="utf-8").split("Plain sampling")[0]
        found = re.search(rf"\| {re.escape(name)} \| [\d.]+% \| ([\d,]+) \|", beside_lime)
    needed = (
        int(found[1].replace(",", "")) + 0.5 if found else calls.against_lime(load, quick).calls
    )
    return 10 * math.ceil(needed / 10)


def _jobs(workload, for_limette, instance, budget, seed):
    """The calls to time. Whatever they are given is made here."""
    target = workload.target(instance)
    theirs = {"labels": (target,), "num_features": LEADING}
    ours = {"target": target, "seed": seed}
    if workload.kind == "image":
        segments = workload.segments(instance)
        theirs |= {"top_labels": None, "segmentation_fn": lambda _: segments}
        alike, default = workload.explainer(segments=segments), workload.explainer()
    elif workload.kind == "table":
        alike, default = workload.explainer(neighborhood="bins"), None
    else:
        alike, default = for_limette.explainer(), limette.TextExplainer(for_limette.predict)
    return (
        partial(
            workload.lime_explainer(seed).explain_instance, instance, workload.predict, **theirs
        ),
        partial(alike.explain, instance, selection="highest_weights", num_samples=budget, **ours),
        *([partial(default.explain, instance, **ours)] if default else []),
    )


@cache
def _pipeline():
    import torch

    return limette.from_pretrained(workloads.SST2, device="cpu", dtype=torch.float32)


def _metered(load, meter):
    """The workload with `lime`'s function, and with Limette's model. Neither remembers outputs."""
    if load is workloads.distilbert:
        meter.watch(_pipeline().model)
        padded = workloads.in_padded_batches(_pipeline(), by_length=False)
        return replace(load(), predict=padded), replace(load(), predict=_pipeline())
    fresh = load() if load in (workloads.titanic, workloads.adult) else load(remember=False)
    workload = replace(fresh, predict=meter.around(fresh.predict))
    return workload, workload


def compare(load, count, repeats, quick=False):
    """Time a workload's first instances."""
    meter, costs = _Meter(), []
    workload, for_limette = _metered(load, meter)
    budget = matching_budget(load, workload.name, quick)
    for position, instance in enumerate(workload.instances[:count]):
        jobs = _jobs(workload, for_limette, instance, budget, position)
        if position == 0:  # Imports and the model's first batches are not timed.
            for job in jobs:
                meter.cost(partial(job, num_samples=64 if workload.expensive else 512))
        rounds = [[meter.cost(job) for job in jobs] for _ in range(repeats)]
        costs.append(np.median(rounds, axis=0))
    return Comparison(workload.name, *(Cost(*mean) for mean in np.mean(costs, axis=0)))


def _with_sorted_texts(comparisons):
    """A paragraph on how much of the gain on DistilBERT a careful user of `lime` could have too."""
    predict = workloads.in_padded_batches(_pipeline(), by_length=True)
    workload = replace(workloads.distilbert(), predict=predict)
    seconds = _Meter().cost(_jobs(workload, workload, workload.instances[0], None, 0)[0])[0]
    ratios = {item.name: item.lime.seconds / item.matched.seconds for item in comparisons}
    ours = next(item.matched.seconds for item in comparisons if item.name == workload.name)
    ratios[workload.name] = seconds / ours
    return f"""\
Part of the gain on DistilBERT is padding. With a function that sorts texts by length, `lime` takes
{_duration(seconds)}: that row's ratio is then {seconds / ours:.1f}, and the mean \
{gmean(list(ratios.values())):.1f}.

"""


def _factor(ratio, better, worse):
    return f"{ratio:.1f}× {better}" if ratio >= 1 else f"{1 / ratio:.1f}× {worse}"


def plot(comparisons):
    """Each model's calls and wall time as shares of `lime`'s, labelled with the amounts."""
    figure = Figure(figsize=(10, 0.85 * len(comparisons) + 1), layout="constrained", dpi=130)
    panels = {
        "Model calls": ("calls", "{:,.0f}".format, "fewer", "more"),
        "Wall time": ("seconds", _duration, "faster", "slower"),
    }
    rows = np.arange(len(comparisons))
    for axes, title in zip(figure.subplots(1, 2, sharey=True), panels, strict=True):
        field, spell, *words = panels[title]
        theirs = np.array([getattr(item.lime, field) for item in comparisons])
        ours = np.array([getattr(item.matched, field) for item in comparisons])
        bars = axes.barh(rows - 0.19, 1, 0.36, color="#b4bcc8", label="lime, at its default budget")
        axes.bar_label(bars, list(map(spell, theirs)), padding=4, color="#5b6575")
        label = "Limette, at the same error"
        bars = axes.barh(rows + 0.19, ours / theirs, 0.36, color="#2b7bdc", label=label)
        pairs = zip(ours, theirs / ours, strict=True)
        labels = [f"{spell(amount)}  ({_factor(ratio, *words)})" for amount, ratio in pairs]
        axes.bar_label(bars, labels, padding=4, color="#1660b8")
        axes.set_title(title, loc="left", fontweight="bold")
        axes.set(xlim=(0, max(1.2, 1.6 * max(ours / theirs))), xticks=[])
        axes.set_yticks(rows, [item.name for item in comparisons])
        axes.tick_params(length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    axes.invert_yaxis()
    legend = axes.get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=2, frameon=False)
    return figure


def _duration(seconds):
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.{int(seconds < 0.1)}f} ms"


def _row(item, ours):
    times = _duration(item.lime.seconds), _duration(ours.seconds)
    factor = _factor(item.lime.seconds / ours.seconds, "faster", "slower")
    return item.name, *times, factor, f"{ours.calls:,.0f}", f"{ours.in_model / ours.seconds:.0%}"


def section(comparisons, aside):
    """The results as Markdown."""
    header = "Model", "`lime`", "Limette", "Limette is", "Its calls", "Its time in the model"
    ratio = gmean([item.lime.seconds / item.matched.seconds for item in comparisons])
    mean = "**Geometric mean**", "", "", f"**{_factor(ratio, 'faster', 'slower')}**", "", ""
    matched = [*(_row(item, item.matched) for item in comparisons), mean]
    defaults = [_row(item, item.defaults) for item in comparisons if item.defaults]
    return f"""## Wall time for the same error

![Model calls and wall time of Limette and lime, for each model](images/{PLOT.name})

The time from call to answer. `lime` has its default budget, 5,000 calls or 1,000 for images.
Limette has the budget that [matches its error](#model-calls-for-the-same-error), rounded up, with
the same tokens or segments, `"bins"`, `"highest_weights"` and `exact=False`. No output is cached.
Explainers and segments are made beforehand. A time is the mean over a model's first
{workloads.INSTANCES} instances; each network is timed on the first alone, in float32.

Both tools get the same function for a model, but for DistilBERT. Limette takes that pipeline as it
comes. `lime` cannot, and gets a function that runs padded batches of 16.

{markdown_table(header, matched)}
{aside}\
With every option at its default, Limette does another job. It samples until each interval is within
5% of the largest weight or its budget ends, and finds its own words and segments. The errors are
then not equal. The study `trees` has the defaults on tables.

{markdown_table(header, defaults)}"""


def run(quick=False):
    plan = {workloads.titanic: (1, 1)} if quick else PLAN
    comparisons = [compare(load, *sizes, quick) for load, sizes in plan.items()]
    if quick:
        return section(comparisons, "")
    plot(comparisons).savefig(PLOT)
    return section(comparisons, _with_sorted_texts(comparisons))


if __name__ == "__main__":
    print(run())
