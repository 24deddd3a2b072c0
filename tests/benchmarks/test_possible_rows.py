"""The study of possible rows: its judge, and a tiny run."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import possible_rows
from benchmarks.possible_rows.correlated import correlated_table, joined_shares
from benchmarks.possible_rows.rules import PATTERNS
from benchmarks.tables import read_cell


def test_a_row_that_breaks_two_rules_counts_once():
    rows = pd.DataFrame(
        {
            "Fireplaces": [0, 1, 0, 2],
            "Fireplace Qu": [None, "Gd", "Gd", None],
            "Pool Area": [0, 9, 9, 0],
            "Pool QC": [None, "Ex", None, None],
        }
    )
    fireplace, pool = PATTERNS["Ames"]["No fireplace"], PATTERNS["Ames"]["No pool"]
    assert possible_rows.broken_share(rows, [pool]) == 0.25
    assert possible_rows.broken_share(rows, [fireplace, pool]) == 0.5


def test_a_joined_pair_is_counted_under_its_kind():
    table = correlated_table(500, 0, np.random.default_rng(0))
    assert joined_shares([table]) == (0, 0)
    assert joined_shares([table.assign(rounded=2 * table["measure"])]) == (1 / 15, 0)


@pytest.mark.usefixtures("data_dir")
def test_with_groups_under_two_percent_of_samples_break_a_pattern():
    section = possible_rows.run(quick=True)
    for name in PATTERNS:
        before, after = (
            float(read_cell(section, f"{name}, any pattern", title).removesuffix("%"))
            for title in ("Samples, by default", 'With `groups="auto"`')
        )
        assert before > 50
        assert after < 2
