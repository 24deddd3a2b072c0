"""Whether an answer that is called settled is right, on ground that is chosen to break it."""

from dataclasses import dataclass

import numpy as np

from benchmarks.calibration.cases import CASES, Case
from benchmarks.tables import markdown_table

RUNS = 200
# Each has data of its own, and an equal share of a cell's runs.
_VARIANTS = 4
_NARROW = {"text": 2, "image": 0.02, "values": 0.15, "bins": 0.45, "slopes": 0.15}
SETTINGS = {
    "defaults": {},
    "8 calls": {"num_samples": 8},
    "100 calls": {"num_samples": 100},
    "1,000 calls": {"num_samples": 1000},
    "narrow": {"max_samples": 4096},
    "wide": {"max_samples": 4096},
}


@dataclass(frozen=True)
class Cell:
    """The shares of the runs that covered the leading weight, were settled, and were honest."""

    case: Case
    kind: str
    setting: str
    covered: float
    settled: float
    honest: float
    calls: float


def measure(case, kind, setting, runs=RUNS):
    width = {"narrow": _NARROW[kind], "wide": 1000}.get(setting)
    options = {"num_features": None, "link": case.link, **SETTINGS[setting]}
    if case.link == "logit":
        options["target"] = 1
    found = []
    for variant in range(_VARIANTS):
        explainer, instance, truth = case.set_up(kind, width, variant)
        leading = int(np.abs(truth.weights).argmax())
        doubt = np.broadcast_to(truth.widths, len(truth.weights))[leading]
        for seed in range(variant, runs, _VARIANTS):
            result = explainer.explain(instance, seed=seed, **options)
            item = next(item for item in result.attributions if item.features == (leading,))
            reach = np.hypot(item.high - item.weight, doubt) + 1e-9 * abs(item.weight)
            covers = abs(item.weight - truth.weights[leading]) <= reach
            found.append((covers, result.converged, result.model_calls))
    covered, settled, calls = np.array(found).T
    honest = np.maximum(covered, 1 - settled)
    return Cell(
        case, kind, setting, covered.mean(), settled.mean(), honest.mean(), np.median(calls)
    )


def _row(case, runs, settings):
    cells = [measure(case, kind, setting, runs) for kind in case.kinds for setting in settings]
    usual = [cell for cell in cells if cell.setting == "defaults"]
    worst = min(cells, key=lambda cell: cell.honest)
    return (
        case.name,
        len(cells),
        f"{worst.honest:.1%}",
        f"{worst.kind}, {worst.setting}",
        f"{min(cell.covered for cell in usual):.1%}",
        f"{np.mean([cell.settled for cell in usual]):.0%}",
    )


def run(quick=False):
    runs = 4 if quick else RUNS
    rows = [
        _row(case, runs, ["defaults"] if quick else SETTINGS)
        for case in (CASES[:1] if quick else CASES)
    ]
    header = ("Model", "Cells", "Least honest", "In", "Least covered", "Settled")
    return f"""## Honesty on hard ground

Made-up models and data, chosen to break the intervals. A cell is one model, one neighborhood and
one setting: the defaults; a fixed budget of 8, 100 or 1,000 calls; or a very narrow or very wide
kernel, with at most 4,096 calls. It has {runs} seeded runs, over {_VARIANTS} data sets of
5,000 rows. True weights come from closed forms, from listing every mask, or from a million plain
draws, whose own half-width is added in quadrature. None of them uses Limette's code.

A run is *honest* if its interval holds the true leading weight, or if `converged` is false. Every
cell should reach 90%. The last two columns are at the defaults: the least share of runs that hold
the weight, settled or not, and the mean share that are settled.

{markdown_table(header, rows)}"""
