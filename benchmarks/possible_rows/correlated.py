"""Tables whose columns are merely correlated, so that any group in them is a false one."""

from itertools import combinations

import numpy as np
import pandas as pd

import limette

NUMBERS = "measure", "rounded", "count"
LEVELS = "grade", "word", "other word", "flag"


def correlated_table(rows, correlation, rng):
    """Normal scores of one correlation, each written down in another way."""
    shared, own = rng.normal(size=rows), rng.normal(size=(len(NUMBERS + LEVELS), rows))
    scores = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own
    grades = [np.digitize(z, np.sort(rng.normal(size=rng.integers(2, 6)))) for z in scores[3:6]]
    columns = (
        *(scores[0], (10 * scores[1]).round(), rng.poisson(np.exp(scores[2])), grades[0]),
        *(rng.permutation(list("abcdef"))[grade] for grade in grades[1:]),
        scores[6] > rng.normal(0, 0.6),
    )
    return pd.DataFrame(dict(zip(NUMBERS + LEVELS, columns, strict=True)))


def joined_shares(tables):
    """The share of pairs of columns in one group: those with a number, and those without."""
    joined = {True: [], False: []}
    for table in tables:
        groups = limette.TabularExplainer(len, table).suggest_groups().values()
        for pair in map(set, combinations(table, 2)):
            joined[pair.isdisjoint(NUMBERS)].append(any(pair <= set(own) for own in groups))
    return np.mean(joined[False]), np.mean(joined[True])
