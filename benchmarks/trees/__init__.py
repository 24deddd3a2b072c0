"""Tree models, whose insides Limette reads, beside `lime` and shap's `TreeExplainer`."""

from benchmarks.data import lack
from benchmarks.studies import STUDIES
from benchmarks.trees.report import section
from benchmarks.trees.size import FULL, QUICK
from benchmarks.trees.study import conduct


def run(quick=False):
    """The results as a section of Markdown."""
    if message := lack(STUDIES["trees"].files):
        raise SystemExit(message)
    return section(conduct(QUICK if quick else FULL))
