"""The sources of a language model's answer, beside ContextCite, leave-one-out and Captum."""

import tempfile
from dataclasses import replace
from pathlib import Path


def run(quick=False):
    """The results as a section of Markdown."""
    from benchmarks.prompts.report import section
    from benchmarks.prompts.study import SMOL, T5

    if not quick:
        return section([SMOL, T5])
    with tempfile.TemporaryDirectory() as folder:
        return section([replace(T5, questions=2, hard=0, sentences=3, folder=Path(folder))])
