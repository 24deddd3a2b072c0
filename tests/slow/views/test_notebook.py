import re

import pytest

pytestmark = pytest.mark.slow

SET_UP = """
import limette

def model(texts):
    return [[0.1, 0.9] if "soggy" in text else [0.9, 0.1] for text in texts]

exp = limette.TextExplainer(model, class_names=["fine", "poor"]).explain("« <b> soggy & chips")
"""


def test_a_real_kernel_shows_each_view_once(show, tmp_path, monkeypatch):
    nbclient = pytest.importorskip("nbclient")
    from nbformat import v4

    monkeypatch.delenv("MPLBACKEND")  # The kernel then picks its own, as it does for a user.
    sources = (SET_UP, "exp", "exp.plot()", "figure = exp.plot()", "print(exp)")
    book = v4.new_notebook(cells=[v4.new_code_cell(source) for source in sources])
    nbclient.NotebookClient(book, timeout=120, kernel_name="python3").execute(cwd=tmp_path)
    quiet, (view,), (returned,), (assigned,), printed = (cell.outputs for cell in book.cells)

    assert quiet == []
    assert "image/png" in returned.data
    assert "image/png" in assigned.data
    assert "[+soggy]" in "".join(output.text for output in printed)
    page = show(f'<!DOCTYPE html><meta charset="utf-8">{view.data["text/html"]}')
    assert page.inner_text(".lm-text") == "« <b> soggy & chips"
    assert page.locator(".lm-text mark").all_inner_texts() == ["soggy"]


WATCHED = """
import time
import limette

def model(texts):
    time.sleep(len(texts) / 250)
    return [0.1 + 0.6 * ("soggy" in text) + 0.2 * ("<b>" in text) for text in texts]

text = "soggy [red] <b> " + " ".join(f"w{i}" for i in range(20))
exp = limette.TextExplainer(model, tokenizer=r"\\S+").explain(text, num_samples=600)
"""


def test_a_real_kernel_shows_the_leaders_on_one_line_that_it_redraws(tmp_path):
    nbclient = pytest.importorskip("nbclient")
    from nbformat import v4

    book = v4.new_notebook(cells=[v4.new_code_cell(WATCHED)])
    nbclient.NotebookClient(book, timeout=120, kernel_name="python3").execute(cwd=tmp_path)
    drawn = "".join(output.text for output in book.cells[0].outputs)
    assert re.search(r"/600 calls, 0:\d\d left +soggy \+0.60+ · <b> \+0.20", drawn)
    assert "\r" in drawn
    assert "\n" not in drawn.rsplit("left", 1)[0]
