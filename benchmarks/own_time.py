"""The explainer's own time beside `lime`'s, with a model that costs next to nothing."""

import contextlib
import io
import statistics
import subprocess
import sys
import time

import numpy as np
from PIL import Image, ImageOps

import limette
from benchmarks.data import data_file, records
from benchmarks.tables import markdown_table


def _two_classes(scores):
    second = 1 / (1 + np.exp(-scores))
    return np.column_stack([1 - second, second])


# None of these is linear, so the estimator takes none of its short cuts.
def text_model(texts):
    return _two_classes(np.sin(np.fromiter(map(len, texts), float) / 300))


def table_model(rows):
    return _two_classes(rows[:, 0] * rows[:, 1] + rows[:, 2:8].sum(axis=1))


def image_model(images):
    return _two_classes(np.asarray(images)[:, ::32, ::32, 0].std(axis=(1, 2)) / 4 - 8)


def text():
    """The first 300 words of the first post that has as many."""
    posts = (post["text"].split() for post in records("newsgroups_atheism_christian"))
    return " ".join(next(words for words in posts if len(words) >= 300)[:300])


def table():
    """1,000 rows of 30 normal columns."""
    return np.random.default_rng(0).standard_normal((1000, 30))


def photo():
    """The cat, at 224 × 224."""
    return np.asarray(ImageOps.fit(Image.open(data_file("images/chelsea.png")), (224, 224)))


def seconds(*calls, repeats):
    """Each call's median time, taken in turns after one round to warm up."""
    times = [[] for _ in calls]
    for _ in range(repeats + 1):
        for call, taken in zip(calls, times, strict=True):
            with contextlib.redirect_stderr(io.StringIO()):
                start = time.perf_counter()
                call()
                taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]


def _cases():
    from lime import lime_image, lime_tabular, lime_text

    words, rows, picture = text(), table(), photo()
    for count in (10, 6):
        yield (
            f"Text of 300 words, {count} features",
            lambda k=count: lime_text.LimeTextExplainer().explain_instance(
                words, text_model, num_features=k
            ),
            lambda k=count: limette.TextExplainer(text_model).explain(
                words, num_features=k, num_samples=5000
            ),
        )
    theirs = lime_tabular.LimeTabularExplainer(rows)
    for neighborhood in ("values", "bins"):
        ours = limette.TabularExplainer(table_model, rows, neighborhood=neighborhood, exact=False)
        for count in (10, 5):
            yield (
                f'Table of 30 columns, `"{neighborhood}"`, {count} features',
                lambda k=count: theirs.explain_instance(rows[0], table_model, num_features=k),
                lambda k=count, ours=ours: ours.explain(rows[0], num_features=k, num_samples=5000),
            )
    yield (
        "Photograph of 224 × 224, with segmentation",
        lambda: lime_image.LimeImageExplainer().explain_instance(
            picture, image_model, top_labels=1
        ),
        lambda: limette.ImageExplainer(image_model).explain(picture, num_samples=1000),
    )
    yield "Import, less Python's own start", _importer("lime.lime_tabular"), _importer("limette")


def _importer(module):
    return lambda: subprocess.run([sys.executable, "-c", f"import {module}"], check=True)


def run(quick=False):
    repeats = 1 if quick else 7
    (start,) = seconds(_importer("sys"), repeats=repeats)
    lines = []
    for name, theirs, ours in _cases():
        offset = start if name.startswith("Import") else 0
        slow, fast = (time - offset for time in seconds(theirs, ours, repeats=repeats))
        lines.append((name, f"{slow * 1e3:,.0f}", f"{fast * 1e3:,.1f}", f"{slow / fast:.1f}"))
    return (
        "## The explainer's own time\n\n"
        "The models cost next to nothing and are not linear. Both tools take 5,000 samples "
        "(1,000 for the photograph), at their default settings otherwise. A table's explainer is "
        f"made beforehand. Times are medians of {repeats} runs, taken in turns.\n\n"
        + markdown_table(("Case", "`lime`, ms", "Limette, ms", "Times faster"), lines)
    )


if __name__ == "__main__":
    print(run())
