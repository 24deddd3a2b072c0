"""Each study still runs, at its tiny size."""

import importlib
import re

import pytest

from benchmarks import own_time
from benchmarks.studies import STUDIES, module

pytestmark = pytest.mark.slow

TABLE_WITH_A_NUMBER = re.compile(r"^\|[-:| ]+\|\n\|[^|\n]+\|.*\d", re.MULTILINE)


def few_words(text=own_time.text):
    return " ".join(text().split()[:20])


def small_photo(photo=own_time.photo):
    return photo()[::3, ::3]


# No figure is judged here, so what only makes a timing steady or typical is cut further.
SMALLER = {
    "own_time": {"text": few_words, "photo": small_photo},
    "compat_time": {"text": few_words, "photo": small_photo},
    "neural_image": {"ROUNDS": 1},
    "neural_text": {"BATCH": 8},
}


@pytest.mark.usefixtures("data_dir")
@pytest.mark.parametrize("study", STUDIES)
def test_a_quick_run_gives_a_section_with_a_table(study, monkeypatch):
    for name, value in SMALLER.get(study, {}).items():
        monkeypatch.setattr(f"{module(study)}.{name}", value)
    # Peers that need an environment of their own are not installed here.
    options = {"methods": ["Limette"]} if STUDIES[study].apart else {}
    section = importlib.import_module(module(study)).run(quick=True, **options)
    assert section.startswith("## ")
    assert TABLE_WITH_A_NUMBER.search(section)
    assert not re.search(r"\b(nan|inf)\b", section)
