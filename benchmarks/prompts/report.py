"""The study's tables, and what they mean."""

import numpy as np
import pandas as pd

from benchmarks.prompts.study import UNSEEN
from benchmarks.tables import markdown_table

_NAMES = {"limette": "Limette", "context_cite": "ContextCite", "leave_one_out": "Leave-one-out"}
_MEASURES = {
    "top 1": ("Fall, top 1", ".2f"),
    "top 3": ("Fall, top 3", ".2f"),
    "unseen": ("Rank correlation", ".2f"),
    "known": ("Holds the answer", ".0%"),
}
_HARD = {"twice": "Stated twice", "planted": "Planted"}


def _runs(subject, cases, **options):
    return {
        method: pd.DataFrame([subject.scores(case, method, **options) for case in cases])
        for method in _NAMES
    }


def _with_error(values, form, sign=""):
    values = values.astype(float)
    return f"{values.mean():{sign}z{form}} ± {values.sem():{form}}"


def _means(runs):
    return [
        (
            _NAMES[method],
            *(_with_error(own[name], form) for name, (_, form) in _MEASURES.items()),
            f"{own['calls'].mean():.0f}",
            f"{own['seconds'].mean():.1f}",
        )
        for method, own in runs.items()
    ]


def _against_context_cite(subject, runs):
    columns = [*_MEASURES, "seconds"]
    ours, theirs = (runs[method][columns].astype(float) for method in ("limette", "context_cite"))
    gaps = (_with_error(ours[n] - theirs[n], form, "+") for n, (_, form) in _MEASURES.items())
    share = ours["seconds"].sum() / theirs["seconds"].sum()
    return subject.label, *gaps, f"{share:.0%}", f"{runs['limette']['settled'].mean():.0%}"


def _captum(subject, runs):
    cases = subject.ordinary()[: subject.with_captum]
    if not cases:
        return ""
    found = pd.DataFrame([subject.found(case, "captum") for case in cases])
    pairs = zip(found["weights"], runs["leave_one_out"]["weights"], strict=False)
    gap = max(np.abs(np.subtract(*pair)).max() for pair in pairs)
    ours = runs["limette"]["seconds"][: len(cases)].mean()
    return f"""
Captum's `LLMAttribution` with `FeatureAblation` is leave-one-out, and takes only causal models. On
the first {len(cases)} questions its weights were within {gap:.4f} of that row's, and it took
{found["seconds"].mean():.1f} seconds to Limette's {ours:.1f}.
"""


def _model(subject, runs):
    cases = subject.ordinary()
    articles = "all 32" if subject.shortest is None else f"the {subject.shortest} shortest"
    sentences = [len(case.spans) for case in cases]
    titles = "Method", *(title for title, _ in _MEASURES.values()), "Calls", "Seconds"
    return f"""
**{subject.label}**: {len(cases)} questions on {articles} articles,
of {min(sentences)} to {max(sentences)} sentences.

{markdown_table(titles, _means(runs))}{_captum(subject, runs)}"""


def _hard(subjects):
    rows = [
        (
            f"{_HARD[kind]}, {subject.label}",
            *(
                f"{own['known'].sum()} of {len(own)}; {own['top 3'].mean():.1f}"
                for own in _runs(subject, cases, on_unseen=False).values()
            ),
        )
        for subject in subjects
        for kind, cases in subject.hard_cases().items()
        if cases
    ]
    return f"""
Two harder kinds, on the 8 shortest articles. *Stated twice*: the answer's sentence is repeated as a
paragraph, and both copies must lead. *Planted*: a copy with another answer is added at the end, and
must lead. Only cases count in which the model gives that answer. A cell has the cases that were got
right, and the mean fall without the top 3.

{markdown_table(("Cases", *_NAMES.values()), rows)}"""


def section(subjects):
    runs = [_runs(subject, subject.ordinary()) for subject in subjects]
    titles = "Model", *(title for title, _ in _MEASURES.values()), "Share of the time", "Settled"
    return f"""## The sources of an answer

Each XQuAD question is asked with its whole article, and every method weighs the same sentences for
the same greedy answer. Limette has its defaults. ContextCite is the `context-cite` package at its
default of 64 samples. The package takes only causal models, so flan-t5 gets its method, written
anew: a lasso on 64 fair coins.

A *fall* is that in the answer's log-probability without the sources of the largest weights, by a
plain forward pass. The *rank correlation* is between the weights' sums and the log-probabilities on
{UNSEEN} unseen masks. *Holds the answer* is how often the top source has XQuAD's answer, which the
model need not have given. Figures are means with their standard errors.

Times include the answer, of up to 40 tokens or for flan-t5 24. They are processor seconds on one
thread in float32, which is the wall time on an idle core. The study takes about four hours, and
keeps each measurement in `benchmarks/results/prompts`: delete that folder to measure afresh.
{"".join(map(_model, subjects, runs))}
Limette less ContextCite, question by question:

{markdown_table(titles, list(map(_against_context_cite, subjects, runs)))}{_hard(subjects)}"""
