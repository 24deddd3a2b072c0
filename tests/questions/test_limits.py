"""`change`, `fixed`, `ranges` and groups hold for every input that the model is sent."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import limette
from tests.questions.customers import CONTRACTS, ROW, Counting, churn, deciding, explainer, table

DATA = table(300)
NAMES = st.lists(st.sampled_from(list(ROW)), unique=True)
RANGES = st.fixed_dictionaries(
    {},
    optional={
        "tenure": st.sampled_from(["up", "down", (3, 30), (40, None), {1, 36, 60}]),
        "charges": st.sampled_from(["up", "down", (60.5, 100), (None, 30)]),
        "contract": st.lists(st.sampled_from(CONTRACTS), unique=True),
        "paperless": st.sampled_from(["up", "down", [True]]),
    },
)


def within(values, own, limit):
    if limit in ("up", "down"):
        return values >= own if limit == "up" else values <= own
    if isinstance(limit, tuple):
        return values.between(limit[0] or -np.inf, limit[1] or np.inf)
    return values.isin(limit)


@given(st.none() | NAMES, NAMES, RANGES)
def test_no_input_breaks_a_limit_or_has_a_value_that_the_data_lacks(change, fixed, ranges):
    model = Counting(churn)
    found = explainer(model, DATA).what_if(ROW, change=change, fixed=fixed, ranges=ranges)
    sent = pd.concat([*model.batches, *(own.instance for own in found)])
    for name, own in ROW.items():
        changed = sent[name][sent[name] != own]
        assert changed.isin(DATA[name]).all()
        if name in fixed or (change is not None and name not in change):
            assert changed.empty
        elif name in ranges:
            assert within(changed, own, ranges[name]).all()


def test_a_row_outside_its_range_may_stay_there_and_is_told():
    found = explainer().what_if(ROW, ranges={"age": (50, 60)})
    assert found[0].changes == {"contract": "two years"}
    assert "age from 50 up to 60" in found.warnings[0]


def test_what_the_explainer_holds_still_stays():
    found = explainer(fixed=["contract"]).what_if(ROW, change=["contract", "tenure"])
    assert [own.changes for own in found] == [{"tenure": 34}]
    assert "holds contract still" in found.warnings[0]


def one_hot():
    data = pd.get_dummies(DATA, columns=["contract"], dtype=int)
    flags = [f"contract_{name}" for name in CONTRACTS]

    def model(rows):
        assert (rows[flags].sum(axis=1) == 1).all()
        return churn(rows.assign(contract=np.array(CONTRACTS)[rows[flags].to_numpy().argmax(1)]))

    row = {name: ROW.get(name, int(name == flags[0])) for name in data}
    return explainer(model, data, groups={"contract": flags}), row


def test_a_one_hot_group_is_one_change():
    subject, row = one_hot()
    best = subject.what_if(row)[0]
    assert best.changes == {"contract_monthly": 0, "contract_two years": 1}
    assert (best.distance, best.steps[0].values) == (1, ("monthly", "two years"))


@pytest.mark.parametrize(
    "limits",
    [
        {"fixed": ["contract"]},
        {"fixed": ["contract_two years"]},
        {"ranges": {"contract": ["monthly", "one year"]}},
        {"ranges": {"contract_two years": "down"}},
    ],
    ids=str,
)
def test_a_limit_on_a_group_or_one_of_its_columns_holds(limits):
    subject, row = one_hot()
    found = subject.what_if(row, **limits)
    assert len(found) == 2
    assert not any("contract_two years" in own.changes for own in found)


def test_a_code_and_its_name_move_together():
    data = DATA.assign(code=DATA["contract"].map(CONTRACTS.index))
    subject = explainer(data=data, groups="auto")
    found = subject.what_if(ROW | {"code": 0}, change=["contract", "code"])
    assert [own.changes for own in found] == [{"contract": "two years", "code": 2}]


def test_a_name_that_a_group_shares_with_a_column_frees_only_that_column():
    data = DATA.assign(code=DATA["contract"].map(CONTRACTS.index))
    subject = explainer(data=data, groups={"contract": ["contract", "code"]})
    found = subject.what_if(ROW | {"code": 0}, change=["contract"])
    assert (len(found), found.model_calls) == (0, 1)
    assert "contract cannot change without code" in found.warnings[0]


@pytest.mark.parametrize(
    ("row", "limits", "warning"),
    [
        (ROW, {"ranges": {"tenure": (200, None)}}, "no value within its limits (tenure from 200)"),
        (ROW | {"charges": np.nan}, {"ranges": {"charges": "up"}}, "the row's own is missing"),
        (ROW, {"change": ["age"], "fixed": ["age"]}, "leave nothing that may change"),
    ],
)
def test_a_limit_that_leaves_no_value_is_named(row, limits, warning):
    found = explainer(lambda rows: churn(rows.fillna(90))).what_if(row, **limits)
    assert any(warning in own for own in found.warnings)


def test_a_list_of_other_values_needs_no_warning():
    assert not explainer().what_if(ROW, ranges={"contract": ["two years"]}).warnings


def garages():
    """A year is missing where there is no garage, and once by mishap."""
    rows = [("attached", 1990.0), ("detached", 1960.0), ("none", np.nan)] * 20
    return pd.DataFrame([*rows, ("attached", np.nan)], columns=["kind", "year"])


def test_in_a_group_a_value_goes_missing_only_where_another_says_why():
    model = deciding(lambda rows: rows["year"].notna())
    subject = explainer(model, garages(), groups={"garage": ["kind", "year"]})
    row = garages().iloc[[0]]
    assert subject.what_if(row)[0].changes["kind"] == "none"
    assert not subject.what_if(row, ranges={"kind": ["attached", "detached"]})
    assert list(subject.what_if(row, ranges={"year": {None}})[0].changes) == ["year"]


@pytest.mark.parametrize(("limit", "expected"), [((2**60 + 7, None), [7]), ((0, 2**60 + 2), [])])
def test_limits_hold_among_integers_that_floats_cannot_tell_apart(limit, expected):
    data = pd.DataFrame({"number": [0, 5, *range(2**60, 2**60 + 9)]})
    subject = explainer(deciding(lambda rows: rows["number"] < 2**60 + 3), data)
    found = subject.what_if(data.iloc[[0]], ranges={"number": limit})
    assert [own.changes["number"] - 2**60 for own in found] == expected


def test_an_end_without_the_columns_time_zone_is_told_so():
    data = pd.DataFrame({"at": pd.date_range("2024-01-01", periods=9, tz="Europe/Paris")})
    subject = explainer(deciding(lambda rows: rows["at"].dt.day < 5), data)
    with pytest.raises(limette.LimetteError, match="with its time zone"):
        subject.what_if(data.iloc[[0]], ranges={"at": ("2024-01-03", None)})


def as_enum(frame):
    return pl.from_pandas(frame.astype(str)).cast(pl.Enum(list(frame["grade"].cat.categories)))


@pytest.mark.parametrize("convert", [pd.DataFrame, as_enum, pa.Table.from_pandas])
@pytest.mark.parametrize(
    ("limit", "expected"),
    [("up", ["high"]), ("down", []), (("low", "top"), ["high"]), (("top", None), ["top"])],
)
def test_an_ordered_category_has_a_direction_and_ends(convert, limit, expected):
    order = ["low", "middle", "high", "top"]
    data = pd.DataFrame({"grade": pd.Categorical([*order, "high"], order, ordered=True)})
    model = deciding(lambda rows: np.isin(list(map(str, rows["grade"])), order[:2]))
    found = explainer(model, convert(data)).what_if({"grade": "middle"}, ranges={"grade": limit})
    assert [own.changes["grade"] for own in found] == expected


@pytest.mark.parametrize("ends", [("2024-03-01", None), (date(2024, 3, 1), date(2024, 12, 1))])
def test_dates_have_ranges(ends):
    data = pd.DataFrame({"joined": pd.date_range("2024-01-01", periods=200)})
    subject = explainer(deciding(lambda rows: rows["joined"] < "2024-02-01"), data)
    (found,) = subject.what_if(data.iloc[[0]], ranges={"joined": ends})
    assert found.changes == {"joined": pd.Timestamp("2024-03-01")}


def test_an_end_is_rounded_as_the_column_was():
    data = np.array([[0], [0.1], [0.2], [0.3]], np.float32)
    subject = explainer(deciding(lambda rows: rows[:, 0] < 0.25), data)
    assert subject.what_if(data[0], ranges={0: (0, 0.3)})[0].instance == data[3]


def test_a_value_goes_missing_only_where_that_is_listed():
    data = pd.DataFrame({"job": ["clerk", "cook", None], "pay": [1, 2, np.nan]})
    subject = explainer(deciding(lambda rows: rows.notna().all(axis=1)), data)
    assert not subject.what_if(data.iloc[[0]])
    (found,) = subject.what_if(data.iloc[[0]], ranges={"job": ["cook", None]})
    assert found.instance["job"].isna().all()
    assert len(subject.what_if(data.iloc[[2]])[0].changes) == 2


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_polars_and_arrow_give_the_answer_of_pandas(convert):
    data, limits = convert(DATA), {"ranges": {"charges": (40, None), "contract": ["one year"]}}
    found = explainer(lambda rows: churn(rows.to_pandas()), data).what_if(ROW, **limits)
    expected = explainer(data=DATA).what_if(ROW, **limits)
    assert [own.changes for own in found] == [own.changes for own in expected]
    assert found[0].instance.schema == data.schema


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"change": ["tenur"]}, "Did you mean 'tenure'"),
        ({"fixed": ["Age"]}, "Did you mean 'age'"),
        ({"ranges": {"years": "up"}}, "'years'"),
        ({"ranges": ["age"]}, "must be a dict"),
        ({"ranges": {"age": "upwards"}}, 'Give "up"'),
        ({"ranges": {"age": 50}}, 'Give "up"'),
        ({"ranges": {"age": (60, 50)}}, "Swap them"),
        ({"ranges": {"age": (1, 2, 3)}}, "gives 3 values"),
        ({"ranges": {"age": ("old", None)}}, "the end 'old'"),
        ({"ranges": {"contract": "up"}}, "no order"),
        ({"ranges": {"contract": ("monthly", None)}}, "no order"),
        ({"ranges": {"contract": ["two year"]}}, "Did you mean 'two years'"),
    ],
    ids=str,
)
def test_a_limit_that_cannot_be_kept_is_refused_before_any_call(limits, message):
    model = Counting(churn)
    with pytest.raises(limette.LimetteError, match=message):
        explainer(model).what_if(ROW, **limits)
    assert not model.calls


def test_a_text_has_no_ranges_and_its_words_are_checked():
    subject = limette.TextExplainer(lambda texts: [0.9] * len(texts), task="classification")
    with pytest.raises(limette.LimetteError, match="columns of a table"):
        subject.what_if("soggy chips", ranges={"soggy": "up"})
    with pytest.raises(limette.LimetteError, match="Did you mean 'soggy'"):
        subject.what_if("soggy chips", fixed=["sogy"])
