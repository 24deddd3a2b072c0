import numpy as np
import pandas as pd
import pytest

from limette import LimetteError, TabularExplainer
from tests.tables.tabletools import (
    Spy,
    cells,
    descriptions,
    every_library,
    every_neighborhood,
    explain,
    numbers,
    people,
    row_of,
    score,
    unseen_warnings,
    weights,
)

COLORS = ["color_blue", "color_green", "color_red", "color_white"]


def one_hot():
    colors = pd.DataFrame({"color": ["red", "green", "blue", "white"] * 50})
    return pd.get_dummies(colors, dtype=int).assign(size=np.arange(200))


@every_library
@pytest.mark.parametrize(("neighborhood", "weight"), [("values", 3), ("bins", 4), ("slopes", 4)])
def test_one_hot_columns_are_one_feature(convert, neighborhood, weight):
    data, model = convert(one_hot()), Spy(lambda table: 4 * numbers(table, 2))
    options = {"groups": {"color": COLORS}, "feature_names": one_hot().columns}
    found = explain(model, data, row_of(data, 0), neighborhood=neighborhood, **options)
    assert found.instance.names == ("color", "size")
    assert found.as_list()[0] == ("color = red", pytest.approx(weight, abs=0.1))
    assert set(np.sum([model.seen(j) for j in range(4)], axis=0)) == {1}


def test_a_group_is_sent_only_the_datas_combinations_and_the_rows():
    frame = pd.DataFrame({"lat": [1.5, 2.5, None], "x": 0, "town": ["a", "b", "c"]})
    model = Spy(lambda table: (table.lat == 1.5) & (table.town == "b"))
    found = explain(model, frame, [1.5, 0, "b"], groups={"place": ["lat", "town"]})
    sent = set(zip(map(str, model.seen(0)), model.seen(2), strict=True))
    assert sent == {("1.5", "a"), ("2.5", "b"), ("nan", "c"), ("1.5", "b")}
    assert found.as_list()[0] == ("place = (lat = 1.5, town = b)", pytest.approx(1))
    assert unseen_warnings(found)


@every_neighborhood
@pytest.mark.parametrize("names", [["female", "male", "other"], {0: "f", 1: "male", 2: "o"}])
def test_codes_are_shown_by_name_and_sent_as_codes(neighborhood, names):
    data, model = np.array([[0.0], [1.0], [2.0]]), Spy()
    options = {"feature_names": ["Sex"], "categorical": {"Sex": names}, "num_samples": 64}
    found = explain(model, data, [1], neighborhood=neighborhood, **options)
    assert (descriptions(found), found.attributions[0].value) == (["Sex = male"], "male")
    assert set(model.seen(0)) == {0, 1, 2}


@pytest.mark.parametrize("column", ["code", "Code", 0])
def test_a_categorical_column_is_not_cut(column):
    frame = pd.DataFrame({"code": range(10)})
    options = {"categorical": [column], "feature_names": ["Code"], "neighborhood": "bins"}
    found = explain(lambda table: table.code == 4, frame, [4], **options)
    assert found.as_list() == [("Code = 4", pytest.approx(1))]


def test_a_list_of_mixed_rows_keeps_its_numbers():
    data = [[1, "a"], [3, "b"]]
    found = explain(lambda table: [n + 0.0 for n in cells(table, 0)], data, data[1])
    assert weights(found) == pytest.approx([1, 0], abs=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"neighborhood": "bin"}, "Did you mean 'bins'"),
        ({"bins": "quartiles"}, "Did you mean 'quartile'"),
        ({"bins": 1}, "2 or more"),
        ({"bins": [18, 65]}, "edges by column"),
        ({"bins": {"Age": [18]}}, "Did you mean 'age'"),
        ({"bins": {"age": [65, 18]}}, "that increase"),
        ({"bins": {"age": []}}, "one or more"),
        ({"bins": {"age": ["old"]}}, "cannot take 'old'"),
        ({"bins": {"city": [1]}}, "is a category"),
        ({"categorical": "age"}, "must be a list"),
        ({"categorical": [7]}, "positions from 0 to 6"),
        ({"categorical": [True] * 7}, "not a column"),
        ({"categorical": {"visits": ["none", "one"]}}, "no name for the value 2 of 'visits'"),
        ({"feature_names": ["a"]}, "1 names, but the data has 7"),
        ({"groups": [["age"]]}, "must be a dict"),
        ({"groups": {"a": ["age"], "b": ["age"]}}, "'age' twice"),
        ({"groups": {"a": []}}, "has no columns"),
        ({"groups": {"city": ["age"]}}, "another column's name"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(options, message):
    with pytest.raises(LimetteError, match=message):
        TabularExplainer(score, people(), **options)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (people().iloc[:0], "data is empty"),
        (people()[[]], "data is empty"),
        (people().age, "not Series"),
        (np.ones((2, 2, 2)), r"shape \(2, 2, 2\)"),
        ([[1, 2], [3]], "rows and columns"),
        ("train.csv", "not str"),
        (np.ones((2, 20_001)), "limit is 20,000"),
    ],
)
def test_bad_data_is_refused_with_its_cause(data, message):
    with pytest.raises(LimetteError, match=message):
        TabularExplainer(score, data)


def test_the_options_tell_other_data_and_other_edges_apart():
    def options(frame, **given):
        return explain(score, frame, people().iloc[0], num_samples=64, **given).options

    assert options(people()) == options(people().iloc[::-1])
    assert options(people()) != options(people().assign(age=lambda frame: frame.age + 1))
    assert options(people(), bins={"age": [30]}) != options(people(), bins={"age": [40]})


def test_masked_entries_are_missing():
    data = np.ma.masked_equal([[1], [2], [-999], [3]], -999)
    found = explain(lambda x: np.isnan(x[:, 0]), data, data[2])
    assert found.as_list() == [("x0 is missing", pytest.approx(0.75, abs=0.02))]


def test_batches_stop_shrinking_as_a_table_widens():
    data, model = np.random.default_rng(0).integers(2, size=(4, 1500)), Spy()
    TabularExplainer(model, data).explain(data[0], num_samples=4000)
    assert max(len(batch) for batch in model.batches) == 1024
