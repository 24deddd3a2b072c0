"""Peak memory and time beside `lime`, as the input grows by tens."""

import contextlib
import io
import multiprocessing
import pickle
import tempfile
import threading
import time
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

import limette
from benchmarks.data import data_file, records
from benchmarks.lime_error import BUDGETS
from benchmarks.own_time import image_model, table_model, text_model
from benchmarks.processes import peak_megabytes
from benchmarks.tables import markdown_table

LIME_SECONDS = 30


@dataclass(frozen=True)
class Usage:
    """What a run took, or had taken when it was stopped."""

    seconds: float
    megabytes: float
    stopped: bool


def _text(words):
    posts = " ".join(post["text"] for post in records("newsgroups_atheism_christian")[:300])
    return " ".join(posts.split()[:words])


def _table(rows, columns):
    return np.random.default_rng(0).standard_normal((rows, columns))


def _photo(width, height):
    return np.asarray(Image.open(data_file("images/chelsea.png")).resize((width, height)))


# The kind of data, its maker, its caption, and sizes of which each is ten times the last.
LADDERS = (
    ("text", _text, "Text, {:,} words", [(200,), (2000,), (20_000,)]),
    ("table", _table, "Table, {1:,} columns", [(1000, 20), (1000, 200), (1000, 2000)]),
    ("table", _table, "`data`, {:,} rows", [(10_000, 20), (100_000, 20), (1_000_000, 20)]),
    ("image", _photo, "Photograph, {} × {}", [(400, 300), (1265, 949), (4000, 3000)]),
)


def _limette(kind, given, samples):
    if kind == "table":
        explainer = limette.TabularExplainer(table_model, given, exact=False)
        explainer.explain(given[0], num_samples=samples)
    elif kind == "text":
        limette.TextExplainer(text_model).explain(given, num_samples=samples)
    else:
        limette.ImageExplainer(image_model).explain(given, num_samples=samples)


def _lime(kind, given, samples):
    from lime import lime_image, lime_tabular, lime_text

    if kind == "table":
        explainer = lime_tabular.LimeTabularExplainer(given, random_state=0)
        explainer.explain_instance(given[0], table_model, num_samples=samples)
    elif kind == "text":
        explainer = lime_text.LimeTextExplainer(random_state=0)
        explainer.explain_instance(given, text_model, num_samples=samples)
    else:
        explainer = lime_image.LimeImageExplainer(random_state=0)
        explainer.explain_instance(given, image_model, top_labels=1, num_samples=samples)


def _within(limit, job, *arguments):
    """Whether a job ends in time. If not, it runs on until the process ends."""
    outcome = Future()

    def work():
        try:
            outcome.set_result(job(*arguments))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    with contextlib.suppress(TimeoutError):
        outcome.result(limit)
    return outcome.done()


def _use(tool, kind, path, samples, limit):
    with path.open("rb") as file:
        given = pickle.load(file)
    small = given[:200] if kind == "text" else given[:64, :64]
    with contextlib.redirect_stderr(io.StringIO()):  # for the progress bars
        tool(kind, small, 128)  # for the imports
        baseline, start = peak_megabytes(), time.perf_counter()
        ended = _within(limit, tool, kind, given, samples)
        return Usage(time.perf_counter() - start, peak_megabytes() - baseline, not ended)


def usage(tool, kind, given, samples, limit=None):
    """One explanation's time and peak memory, in a process of its own."""
    # A child of the fork server does not inherit this process's peak. The input goes by file, with
    # the protocol that loads an array in place, since a passing copy would raise the baseline.
    context = multiprocessing.get_context("forkserver")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, context) as pool:
        path = Path(folder) / "input.pickle"
        path.write_bytes(pickle.dumps(given, protocol=5))
        return pool.submit(_use, tool, kind, path, samples, limit).result()


def _cells(now, before):
    """Time and memory, each with its factor over the size before."""
    if now.stopped:
        return f"stopped at {now.seconds:.0f}", f"at least {now.megabytes:,.0f}"
    seconds, megabytes = f"{now.seconds:.2f}", f"{now.megabytes:,.0f}"
    if before and not before.stopped:
        seconds += f" (×{now.seconds / before.seconds:.1f})"
        if before.megabytes >= 1:
            megabytes += f" (×{now.megabytes / before.megabytes:.1f})"
    return seconds, megabytes


def _rows(kind, make, caption, sizes):
    before = None, None
    for size in sizes:
        case = kind, make(*size), BUDGETS[kind]
        now = usage(_lime, *case, LIME_SECONDS), usage(_limette, *case)
        times, memories = zip(*map(_cells, now, before), strict=True)
        yield caption.format(*size), *times, *memories
        before = now


def run(quick=False):
    ladders = [(*LADDERS[0][:3], [(50,), (500,)])] if quick else LADDERS
    header = "Input", "`lime`, s", "Limette, s", "`lime`, MB", "Limette, MB"
    return f"""## Memory, and growth with the input

Each figure is one run in a fresh process, with a model that costs next to nothing. Memory is the
peak above the imports and the input. Each size is ten times the one before, and the factor by which
the cost grew is in brackets. Both tools take 5,000 samples, or 1,000 for images, at their default
settings otherwise. Making the explainer and segmenting both count. `lime` is stopped after
{LIME_SECONDS} s.

The texts are newsgroup posts, joined. The tables hold normal numbers, in 1,000 rows where the
columns grow and 20 columns where the rows do. The photograph is one of 451 × 300, rescaled.

{markdown_table(header, [row for ladder in ladders for row in _rows(*ladder)])}"""


if __name__ == "__main__":
    print(run())
