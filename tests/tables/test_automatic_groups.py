"""Explaining with `groups="auto"`, the labels that it gives, and the warning that leads to it."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from limette import LimetteError, TabularExplainer
from tests.tables.patterntools import EXTRAS, customers, suggest
from tests.tables.tabletools import Spy, every_neighborhood, explain, people, score

DATA = customers().drop(columns="id")
ONLINE = DATA[DATA["internet"] == "Fibre"].iloc[0]


def bill(rows):
    return rows["total"] / 1000 + rows["plan_code"] / 10 + (rows["internet"] == "Fibre")


def impossible(rows):
    return (
        ((rows[EXTRAS] == "No internet service").ne(rows["internet"] == "No", axis=0)).any(axis=1)
        | (rows["plan"].map(dict(DATA[["plan", "plan_code"]].values)) != rows["plan_code"])
        | ((rows["months"] * rows["monthly"] - rows["total"]).abs() > 0.01)
        | (rows.filter(like="pay_").sum(axis=1) != 1)
    )


def labels(data, row, **options):
    result = explain(Spy(), data, row, num_samples=64, **options)
    return {own.name: own for own in result.attributions}


def hints(result):
    return [warning for warning in result.warnings if 'groups="auto"' in warning]


@every_neighborhood
def test_the_model_gets_only_rows_that_can_exist(neighborhood):
    shares = []
    for groups in (None, "auto"):
        spy = Spy(bill)
        explain(spy, DATA, ONLINE, groups=groups, neighborhood=neighborhood)
        shares.append(impossible(pd.concat(spy.batches, ignore_index=True)).mean())
    assert shares[0] > 0.7
    assert shares[1] == 0


@pytest.mark.parametrize("options", [{}, {"categorical": ["plan_code"]}, {"fixed": ["age"]}])
def test_auto_is_the_suggestion_passed_back(options):
    found = suggest(DATA, **options)
    auto, passed = (explain(bill, DATA, ONLINE, groups=own, **options) for own in ("auto", found))
    assert auto.to_dict() == passed.to_dict()
    assert suggest(DATA, groups="auto", **options).to_dict() == found.to_dict()


def test_a_groups_exact_weight_is_what_its_columns_add_together():
    data = DATA[["age", "months", "monthly", "total"]]
    model = LinearRegression().fit(data, data @ [1, 2, 3, 0.5])
    result = explain(model, data, data.iloc[0], groups="auto", exact=True)
    expected = (data.iloc[0] - data.mean())[1:] @ [2, 3, 0.5]
    assert {a.name: a.weight for a in result.attributions}["total etc."] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["plan_code", "plan", "total etc."])
def test_fixed_holds_a_group_by_its_name_or_by_a_column_that_determines_it(name):
    spy = Spy(bill)
    explain(spy, DATA, ONLINE, groups="auto", fixed=iter([name]))
    sent = pd.concat(spy.batches, ignore_index=True)
    assert sent[name.removesuffix(" etc.")].nunique() == 1
    assert not impossible(sent).any()


def test_a_fixed_part_of_a_total_is_never_moved_and_the_broken_pattern_is_told():
    spy = Spy(bill)
    result = explain(spy, DATA, ONLINE, groups="auto", fixed=["months"])
    assert set(pd.concat(spy.batches)["months"]) == {ONLINE["months"]}
    assert any("months is fixed" in warning for warning in result.warnings)


def test_another_word_than_auto_is_refused():
    with pytest.raises(LimetteError, match="or 'auto', not 'all'"):
        TabularExplainer(bill, DATA, groups="all")


def test_a_pickled_explainer_still_suggests():
    assert pickle.loads(pickle.dumps(TabularExplainer(bill, DATA))).suggest_groups() == suggest(
        DATA
    )


def test_by_default_a_warning_names_columns_and_the_cure():
    (warning,) = hints(explain(bill, DATA, ONLINE))
    assert "'plan' with 'plan_code'" in warning
    assert hints(TabularExplainer(bill, DATA).explain_many(DATA[:2])[1]) == [warning]


@pytest.mark.parametrize("groups", ["auto", {}])
def test_a_choice_of_groups_silences_the_warning(groups):
    assert not hints(explain(bill, DATA, ONLINE, groups=groups))


def test_independent_columns_get_no_warning():
    assert not hints(explain(score, people(), people().iloc[0]))


@pytest.mark.parametrize("encode", [pd.DataFrame, pd.get_dummies])
def test_a_label_is_the_value_of_the_leading_column(encode):
    data = encode(DATA)
    row = data.loc[DATA.query("internet == 'No' and plan == 'plus' and pay_cash").index[0]]
    shown = {own.description for own in labels(data, row, groups="auto").values()}
    assert {"plan = plus", "pay = cash", "internet etc. = No"} < shown
    assert max(map(len, shown)) <= 40


def test_many_combinations_are_counted_by_their_lead_and_spelled_out_in_the_row():
    explainer = TabularExplainer(bill, DATA, groups="auto")
    many = explainer.explain_many(DATA[:40], num_samples=64, num_features=None)
    concepts = {a.concept for one in many for a in one.attributions if a.name == "internet etc."}
    assert concepts == {f"internet etc. = {kind}" for kind in ("DSL", "Fibre", "No")}
    row = ONLINE.to_dict() | dict(zip(EXTRAS, ["No", "Yes", "No", "Yes"], strict=True))
    assert labels(DATA, row, groups="auto")["internet etc."].value == "Fibre, support, films"


def test_a_shared_word_names_the_group_and_an_absence_reads_none():
    random = np.random.default_rng(0)
    has = np.arange(900) % 5 > 0
    data = pd.DataFrame(
        {
            "Garage Type": np.where(has, random.choice(["attached", "detached"], 900), None),
            "Garage Area": has * random.integers(10, 500, 900),
        }
    )
    assert labels(data, data.iloc[0], groups="auto")["Garage"].description == "Garage = none"


def test_a_named_group_keeps_the_words_that_its_old_checkpoints_hold():
    row = DATA[DATA["plan"] == "plus"].iloc[0]
    own = labels(DATA, row, groups={"plan": ["plan", "plan_code"]})["plan"]
    assert own.value == "(plan = plus, plan_code = 20)"
    assert own.description == own.concept == f"plan = {own.value}"


def test_a_suggestion_with_a_group_left_out_keeps_its_labels():
    found, row = suggest(DATA), DATA[DATA["plan"] == "plus"].iloc[0]
    shown = labels(DATA, row, groups=replace(found, groups=found.groups[1:]))
    assert shown["plan"].description == "plan = plus"
    assert "backup" in shown
