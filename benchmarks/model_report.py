"""How large the model report is, and how soon a browser has its list ready."""

import shutil
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import limette
from benchmarks.data import data_file
from benchmarks.tables import markdown_table
from benchmarks.timing import timed

ROWS, TURNS = 10_000, 5
# Without names, none of Firefox's background requests finds its host.
_OFFLINE = {"network.dns.disabled": True, "network.trr.mode": 5, "network.proxy.type": 0}
_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def _table(file, outcome, count):
    import xgboost

    rows = pd.read_csv(data_file(file))
    wanted = rows.pop(outcome)
    rows = rows.astype(dict.fromkeys(rows.select_dtypes(exclude="number"), "category"))
    is_number = wanted.dtype.kind in "if"
    kind = xgboost.XGBRegressor if is_number else xgboost.XGBClassifier
    model = kind(n_estimators=50, max_depth=4, enable_categorical=True)
    model.fit(rows, wanted if is_number else pd.factorize(wanted)[0])
    # Where there are too few rows, each cell is drawn from its column, so that no row repeats.
    if count > len(rows):
        draws = (
            own.sample(count, replace=True, random_state=j)
            for j, (_, own) in enumerate(rows.items())
        )
        explained = pd.concat([own.reset_index(drop=True) for own in draws], axis=1)
    else:
        explained = rows.sample(count, random_state=0)
    return limette.TabularExplainer(model, rows).explain_many(
        explained, link="auto", progress=False
    )


def _reviews(count):
    reviews = pd.read_csv(data_file("clothing_reviews.csv.gz")).dropna(subset="Review Text")
    texts = reviews["Review Text"][:count]
    model = make_pipeline(TfidfVectorizer(), LogisticRegression())
    model.fit(texts, reviews["Recommended IND"][:count])
    return limette.TextExplainer(model).explain_many(texts, num_samples=64, progress=False)


def _browsers(driver):
    yield "Chromium", driver.chromium.launch(executable_path=shutil.which("chromium"))
    if firefox := shutil.which("firefox-esr") or shutil.which("firefox"):
        options = {"channel": "moz-firefox", "firefox_user_prefs": _OFFLINE}
        yield "Firefox", driver.firefox.launch(executable_path=firefox, **options)


def _seconds(browser, path, last_id):
    """To open the page, and then to find its last row."""
    page = browser.new_page()
    page.evaluate(_PAINTED)  # for the start of the tab's process
    start = time.perf_counter()
    page.goto(path.as_uri())
    page.wait_for_function("() => document.querySelector('.lr-all details')")
    page.evaluate(_PAINTED)
    opened = time.perf_counter()
    page.locator("[name=find]").fill(last_id)
    page.evaluate(_PAINTED)
    found = time.perf_counter()
    assert page.locator(".lr-all .lr-id").first.text_content() == last_id
    page.close()
    return opened - start, found - opened


def run(quick=False):
    from playwright.sync_api import sync_playwright

    count, turns = (20, 1) if quick else (ROWS, TURNS)
    cases = {"Adult": lambda: _table("adult.csv.gz", "income", count)}
    if not quick:
        cases["Ames"] = lambda: _table("ames_housing.csv.gz", "SalePrice", count)
        cases["Clothing reviews"] = lambda: _reviews(count)
    rows = []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver, ExitStack() as stack:
        path, launched = Path(folder) / "model.html", _browsers(driver)
        browsers = {
            name: stack.enter_context(own)
            for name, own in ([next(launched)] if quick else launched)
        }
        for name, explain in cases.items():
            many = explain()
            _, written = timed(many.save, path)
            row = [name, f"{len(many):,}", f"{path.stat().st_size / 1e6:.1f}", f"{written:.1f}"]
            for browser in browsers.values():
                times = [_seconds(browser, path, str(many.ids[-1])) for _ in range(turns)]
                row += [f"{statistics.median(own):.2f}" for own in zip(*times, strict=True)]
            rows.append(row)
    timings = [f"{name}: {job}, s" for name in browsers for job in ("opens", "finds")]
    return f"""## The model report

The page of `save("model.html")`. The tables have exact weights from XGBoost. Ames has too few rows,
so each of its cells is drawn from its column. The reviews have 64 samples each of a linear model.
*Opens* is from asking a running, headless browser for the file until the list is ready and painted.
*Finds* is from entering the last row's id until that row is. Both are medians of {turns} turns.

{markdown_table(("Data", "Rows", "Page, MB", "Written in, s", *timings), rows)}"""


if __name__ == "__main__":
    print(run())
