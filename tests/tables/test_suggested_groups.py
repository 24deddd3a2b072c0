"""What `suggest_groups` finds, and what it must not."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from limette import LimetteError
from tests.tables.patterntools import EXTRAS, customers, partition, suggest
from tests.tables.tabletools import every_library

COUNT = 2000
seeds = st.integers(0, 2**32 - 1)
EXPECTED = {
    "internet etc.": ["internet", *EXTRAS],
    "plan": ["plan", "plan_code"],
    "total etc.": ["months", "monthly", "total"],
    "pay": ["pay_card", "pay_bank", "pay_cash"],
}


def beside_noise(**columns):
    random = np.random.default_rng(1)
    noise = {"x": random.normal(size=COUNT), "y": random.choice(list("abc"), COUNT)}
    return pd.DataFrame(columns | noise)


@every_library
def test_each_pattern_of_a_customer_table_is_a_group_in_any_library(convert):
    data = customers()
    found = suggest(convert(data), feature_names=list(data))
    assert found == EXPECTED
    kinds = [group.evidence[0].kind for group in found.groups]
    assert kinds == ["shared absence", "one-to-one", "product", "one-hot"]


def test_columns_without_names_are_given_by_position():
    data = customers()[["age", "months", "monthly", "total"]]
    assert suggest(data.to_numpy()) == {"x3 etc.": [1, 2, 3]}


def test_the_evidence_counts_the_rows_that_keep_a_pattern():
    data = customers()
    data.loc[:2, "plan_code"] = data["plan_code"][:3] % 40 + 10
    sentence = suggest(data).groups[1].evidence[0].sentence
    assert sentence == "In 1,997 of 2,000 rows, each of the 4 values of plan has its own plan_code."


def test_the_share_is_that_of_independent_draws_which_break_it():
    data = customers()
    agreeing = data["plan"].value_counts(normalize=True).pow(2).sum()
    assert suggest(data).groups[1].share == pytest.approx(1 - agreeing, abs=0.015)


def _planted():
    random = np.random.default_rng(0)
    a, b, c = random.integers(1, 500, (3, COUNT))
    kind, level = random.integers(0, 12, COUNT), random.integers(0, 4, COUNT)
    start = pd.Timestamp("2020") + pd.to_timedelta(a, "D")
    has = random.random(COUNT) < 0.8
    role = random.choice(["husband", "wife", "child", "lodger"], COUNT)
    sex = np.select([role == "husband", role == "wife"], ["m", "f"], np.where(has, "m", "f"))
    return {
        "sum": ("sum", {"a": a, "b": b, "c": c, "all": a + b - c}),
        "two units": ("sum", {"celsius": a + b / 500, "fahrenheit": (a + b / 500) * 1.8 + 32}),
        "ratio": ("product", {"kg": a + 40.0, "m": b + 99.0, "bmi": (a + 40) / (b + 99) ** 2}),
        "hierarchy": ("many-to-one", {"city": kind.astype(str), "land": (kind // 4).astype(str)}),
        "band": ("many-to-one", {"size": a + b / 500, "band": np.where(a < 200, "low", "high")}),
        "dropped level": ("one-hot", {f"k_{j}": level == j for j in (1, 2, 3)}),
        "scaled flags": ("one-hot", {f"f{j}": (level == j) * 2.3 - 0.5 for j in range(4)}),
        "gap and zero": (
            "shared absence",
            {"area": a * has, "year": np.where(has, 1500 + b, np.nan)},
        ),
        "roles": ("exclusion", {"role": role, "sex": sex}),
        "dates": ("order", {"start": start, "end": start + pd.to_timedelta(b // 2, "D")}),
    }


@pytest.mark.parametrize(("kind", "columns"), _planted().values(), ids=list(_planted()))
def test_a_planted_pattern_is_found_and_nothing_else(kind, columns):
    (group,) = suggest(beside_noise(**columns)).groups
    assert (group.columns, group.evidence[0].kind) == (tuple(columns), kind)


@given(seeds, st.sampled_from([30, 300, 3000]), st.sampled_from([0.8, 0.95, 0.99]))
def test_correlated_numbers_stay_apart(seed, count, correlation):
    random = np.random.default_rng(seed)
    own = random.normal(size=(5, count)) * np.sqrt(1 - correlation)
    z = random.normal(size=count) * np.sqrt(correlation) + own
    columns = z[0], z[1], np.exp(z[2]), (10 * z[3]).round(), (2 * z[4]).round()
    assert suggest(np.column_stack(columns)) == {}


@pytest.mark.parametrize("correlation", [0.9, 0.95])
def test_correlated_categories_stay_apart_though_their_corners_are_empty(correlation):
    covariance = [[1, correlation], [correlation, 1]]
    z = np.random.default_rng(0).multivariate_normal([0, 0], covariance, 5000).T
    grade = np.array(["poor", "fair", "good", "best"])[np.digitize(z[0], [-1.2, 0, 1.2])]
    passed = z[1] > 0
    assert passed[grade == "poor"].mean() < 0.005
    assert suggest(pd.DataFrame({"grade": grade, "passed": passed})) == {}


@given(seeds, st.sampled_from([1, 2, 5, 40, 1000]), st.sampled_from([1, 4]))
def test_identifiers_rare_levels_and_constants_join_nothing_even_in_copied_rows(seed, rows, copies):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "number": np.arange(rows),
            "name": [f"n{row}" for row in range(rows)],
            "day": pd.date_range("2020", periods=rows),
            "nearly unique": random.integers(0, rows, rows).astype(str),
            **{f"tail {j}": random.zipf(1.5 + j, rows).astype(str) for j in range(2)},
            **{f"rare {j}": random.random(rows) < 0.005 for j in range(4)},
            "constant": 1,
            "empty": np.nan,
            "huge": np.where(random.random(rows) < 0.1, np.inf, random.normal(size=rows) * 1e300),
        }
    )
    assert suggest(pd.concat([data] * copies)) == {}


def test_a_customers_key_does_not_join_all_that_is_known_of_them():
    people = customers(200)[["id", "age", "internet", "plan", "months"]]
    orders = people.sample(COUNT, replace=True, random_state=0).assign(price=np.arange(COUNT) % 97)
    assert suggest(orders) == {}


@given(seeds, st.lists(st.integers(2, 6), min_size=1, max_size=4))
def test_one_hot_blocks_are_found_without_names_and_in_any_order(seed, sizes):
    random = np.random.default_rng(seed)
    flags = np.hstack([np.eye(size)[random.integers(0, size, 600)] for size in sizes])
    order = random.permutation(sum(sizes))
    owners = np.repeat(range(len(sizes)), sizes)[order]
    expected = {frozenset(np.flatnonzero(owners == own).tolist()) for own in range(len(sizes))}
    assert partition(suggest(flags[:, order])) == expected


def test_the_order_of_the_rows_changes_nothing():
    data = customers()
    assert suggest(data.sort_values("total")).to_dict() == suggest(data).to_dict()


def test_the_explainers_own_groups_do_not_hide_a_pattern():
    assert suggest(customers(), groups={"mine": ["age", "plan"]}) == EXPECTED


def test_a_pattern_that_an_option_rules_out_is_reported():
    found = suggest(customers(), bins={"months": [12, 24]})
    assert "total etc." not in found
    (left_out,) = found.left_out
    assert left_out.left_out == "bins gives edges for months, and a group has no bins"


def test_sparse_and_very_wide_data_are_refused_with_a_cure():
    with pytest.raises(LimetteError, match=r"needs dense data.*toarray"):
        suggest(sparse.eye_array(9, format="csr"))
    with pytest.raises(LimetteError, match=r"2,001 columns.*some of the columns"):
        suggest(np.zeros((2, 2001)))


def test_adult_has_its_code_its_gaps_and_its_families(data_dir):
    data = pd.read_csv(data_dir / "adult.csv.gz")
    assert suggest(data) == {
        "workclass etc.": ["workclass", "occupation"],
        "education": ["education", "education-num"],
        "relationship etc.": ["marital-status", "relationship", "sex"],
    }


def test_ames_has_its_garage_and_leaves_its_identifiers_and_price_alone(data_dir):
    data = pd.read_csv(data_dir / "ames_housing.csv.gz")
    found = suggest(data)
    assert found["Garage"] == [name for name in data if name.startswith("Garage")]
    grouped = set().union(*found.values())
    assert grouped.isdisjoint({"Order", "PID", "SalePrice", "Overall Qual", "TotRms AbvGrd"})


@pytest.mark.parametrize("name", ["titanic.csv", "california_housing.csv.gz"])
def test_tables_with_identifiers_or_correlation_alone_have_no_groups(data_dir, name):
    assert suggest(pd.read_csv(data_dir / name)) == {}
