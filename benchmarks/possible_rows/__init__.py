"""How many samples are rows that cannot exist, with and without `groups="auto"`?"""

import numpy as np
import pandas as pd

import limette
from benchmarks.data import data_file
from benchmarks.possible_rows.correlated import correlated_table, joined_shares
from benchmarks.possible_rows.rules import BOUNDS, PATTERNS
from benchmarks.studies import ADULT, AMES
from benchmarks.tables import markdown_table
from benchmarks.timing import timed

_FILES = {"Adult": (ADULT, ["income"]), "Ames": (AMES, ["Order", "PID", "SalePrice"])}
_CORRELATIONS, _SIZES = (0.8, 0.9, 0.95, 0.99), (40, 300, 3000, 30_000)
_SAMPLES = 1024


def sent_to_model(data, rows, groups):
    """Every input that a model gets while these rows are explained."""
    batches = []

    def model(batch):
        batches.append(batch)
        return batch.select_dtypes("number").sum(axis=1).to_numpy()

    explainer = limette.TabularExplainer(model, data, groups=groups)
    for seed in range(len(rows)):
        explainer.explain(rows.iloc[[seed]], num_samples=_SAMPLES, seed=seed)
    return pd.concat(batches, ignore_index=True)


def broken_share(rows, rules):
    """Of the rows, those that break any of the rules."""
    return np.any([rule(rows) for rule in rules], axis=0).mean()


def _broken(name, data, count):
    """The lines of the summary, and one for each rule."""
    rows = data.sample(count, random_state=0)
    tables = data, sent_to_model(data, rows, None), sent_to_model(data, rows, "auto")

    def line(label, rules):
        return label, *(f"{broken_share(table, rules):.1%}" for table in tables)

    rules = PATTERNS[name] | BOUNDS[name]
    summary = [line(f"{name}, any pattern", PATTERNS[name].values())]
    if BOUNDS[name]:
        summary.append(line(f"{name}, any pattern or bound", rules.values()))
    marked = {label: label + " (bound)" * (label in BOUNDS[name]) for label in rules}
    return summary, [line(f"{name}: {marked[label]}", [rule]) for label, rule in rules.items()]


def _times(name, data, count):
    """One number is made new in every row, or the search would set the copies aside."""
    large = data.sample(count, replace=True, random_state=0, ignore_index=True)
    large["noise"] = np.random.default_rng(0).random(count)
    explainer, making = timed(limette.TabularExplainer, len, large)
    found, searching = timed(explainer.suggest_groups)
    del explainer
    _, both = timed(limette.TabularExplainer, len, large, groups="auto")
    return name, large.shape[1], len(found), *(f"{own:.1f}" for own in (making, searching, both))


def _false_groups(correlation, sizes):
    rng = np.random.default_rng(0)
    shares = joined_shares(correlated_table(rows, correlation, rng) for rows in sizes)
    return correlation, *(f"{share:.1%}" for share in shares)


def run(quick=False):
    """The results as a section of Markdown."""
    count, large, sizes = (2, 5000, _SIZES[:2]) if quick else (100, 1_000_000, _SIZES * 25)
    summary, each, times = [], [], []
    for name, (file, unused) in _FILES.items():
        data = pd.read_csv(data_file(file)).drop(columns=unused)
        lines = _broken(name, data, count)
        summary += lines[0]
        each += lines[1]
        times.append(_times(name, data, large))
    shares = "In the data", "Samples, by default", 'With `groups="auto"`'
    seconds = "Default explainer, s", "Then `suggest_groups()`, s", 'With `groups="auto"`, s'
    pairs = "Pairs with a number", "Pairs of grades, words and flags"
    false = [_false_groups(correlation, sizes) for correlation in _CORRELATIONS]
    return f"""## Possible rows

The share of rows that break a rule, among all that the model gets while {count} random rows are
explained with {_SAMPLES:,} samples each. The rules in `benchmarks/possible_rows/rules.py` are
model-written, from what the columns mean, and share no code with the search. But the search was
developed with both data sets in view, so they are no held-out test of it. A *pattern* is a code
with its name, a shared absence, a total, or values that exclude each other. A *bound* limits a
number by other columns, and the search finds only one sort of those. Some real rows break a rule,
and samples inherit that.

{markdown_table(("Rules", *shares), summary)}
{markdown_table(("Rule", *shares), each)}
The times are for {large:,} rows, drawn with replacement into a pandas frame with its strings, and
given a column of noise so that no two are equal. The last is for making the explainer, search
included.

{markdown_table(("Table", "Columns", "Groups", *seconds), times)}
Mere correlation should join nothing. Each line has {len(sizes)} made-up tables of {min(sizes)} to
{max(sizes):,} rows. Their seven normal scores are written as a measurement, a rounded number, a
count, a grade, two words and a flag. These are the shares of pairs that end up in one group.

{markdown_table(("Correlation", *pairs), false)}"""
