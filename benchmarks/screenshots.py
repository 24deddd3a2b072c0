"""Remake the screenshots in docs/images from real explanations.

Run as `python -m benchmarks.screenshots [NAME ...]`. It needs Chromium, Playwright and the `torch`
extra.
"""

import io
import runpy
import shutil
import sys
from pathlib import Path
from unittest import mock

import pandas as pd
from PIL import Image
from playwright.sync_api import Browser, sync_playwright
from sklearn.ensemble import HistGradientBoostingClassifier

import limette
from benchmarks.data import data_file

FOLDER = Path(__file__).parents[1] / "docs" / "images"
REVIEW = (
    "The first hour is slow and the jokes fall flat, but the cast is superb and the ending is "
    "beautiful."
)
LEFT_OUT = ["fnlwgt", "education-num", "relationship", "race", "sex", "native-country"]
# Of a model report, only the ranking is shown, with one column open.
OPENING = """() => {
    document.querySelectorAll(".lr-browser, .lr-card > .lr-columns ~ .lr-columns").forEach(
        part => part.remove());
    document.querySelectorAll(".lr-column")[1]?.toggleAttribute("open");
}"""
CREDIT = '<p style="margin:10px 0 -12px;font:11px sans-serif;color:#7a8494;text-align:center">{}'


def _adult() -> tuple[limette.TabularExplainer, pd.DataFrame]:
    people = pd.read_csv(data_file("adult.csv.gz"), na_values="?")
    income = people.pop("income")
    people = people.drop(columns=LEFT_OUT)
    people = people.astype(dict.fromkeys(people.select_dtypes(exclude="number"), "category"))
    model = HistGradientBoostingClassifier(random_state=0).fit(people[100:], income[100:])
    return limette.TabularExplainer(model, people[100:]), people


def table() -> limette.Explanation:
    explainer, people = _adult()
    return explainer.explain(people.iloc[25])


def whole_model() -> limette.Explanations:
    explainer, people = _adult()
    return explainer.explain_many(people[:2000], link="auto")


def text() -> limette.Explanation:
    model = limette.from_pretrained("distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    return limette.TextExplainer(model).explain(REVIEW, link="logit", num_features=8)


def image() -> limette.Explanation:
    explainer = limette.ImageExplainer(limette.from_pretrained("microsoft/resnet-50"), segments=24)
    return explainer.explain(data_file("images/coffee.png"), link="logit", num_samples=384)


def answer() -> limette.Explanation:
    with mock.patch("sys.argv", ["wrong_answer.py"]):
        return runpy.run_path(str(FOLDER.parents[1] / "examples" / "wrong_answer.py"))[
            "explanation"
        ]


SHOTS = {
    "report": (
        table,
        "light",
        "Data: Adult, by Barry Becker and Ronny Kohavi (doi:10.24432/C5XW20), CC BY 4.0; "
        "one row, with six columns left out.",
    ),
    "model-report": (
        whole_model,
        "light",
        "Data: Adult, by Barry Becker and Ronny Kohavi (doi:10.24432/C5XW20), CC BY 4.0; "
        "2,000 rows, with six columns left out. The report goes on below.",
    ),
    "report-text": (text, "dark", "A made-up review, and DistilBERT fine-tuned on SST-2."),
    "report-image": (image, "light", "Photograph by Rachel Michetti, CC0. Model: ResNet-50."),
    "report-answer": (answer, "light", "A made-up shop. Model: SmolLM2-135M-Instruct."),
}


def shoot(browser: Browser, html: str, theme: str) -> Image.Image:
    page = browser.new_page(
        viewport={"width": 1060, "height": 400}, color_scheme=theme, device_scale_factor=1.5
    )
    page.set_content(html)
    page.evaluate(OPENING)
    return Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("RGB")


def main() -> None:
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-lcd-text"]
        )
        for name in sys.argv[1:] or SHOTS:
            explain, theme, credit = SHOTS[name]
            html = explain().to_html().replace("</body>", CREDIT.format(credit))
            # A palette keeps each file under 300 KB.
            shot = shoot(browser, html, theme).quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2)
            shot.save(FOLDER / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
