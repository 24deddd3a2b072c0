"""Each study still runs, at its tiny size."""

import importlib
import re

import pytest

from benchmarks.studies import STUDIES, module

pytestmark = pytest.mark.slow

TABLE_WITH_A_NUMBER = re.compile(r"^\|[-:| ]+\|\n\|[^|\n]+\|.*\d", re.MULTILINE)


@pytest.mark.usefixtures("data_dir")
@pytest.mark.parametrize("study", STUDIES)
def test_a_quick_run_gives_a_section_with_a_table(study):
    # Peers that need an environment of their own are not installed here.
    options = {"methods": ["Limette"]} if STUDIES[study].apart else {}
    section = importlib.import_module(module(study)).run(quick=True, **options)
    assert section.startswith("## ")
    assert TABLE_WITH_A_NUMBER.search(section)
    assert not re.search(r"\b(nan|inf)\b", section)
