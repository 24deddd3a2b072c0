"""Text columns and time series on the command line."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

ORDERS = 'Stars,Review,Id\n5,"soggy chips, great tea",a\n1,,b\n3,2024,c\n'
LOAD = "when,load,mode\n" + "".join(
    f"2024-03-0{day},{load},{mode}\n"
    for day, load, mode in zip("1234", [1, 2, 8, 4], "aabb", strict=True)
)


def weights(form):
    return {item["description"]: item["weight"] for item in form["attributions"] if item["weight"]}


def test_the_words_of_a_column_are_features(run):
    model = run.give(lambda rows: rows.Stars - 3 * rows.Review.str.contains("soggy", na=False))
    flags = "--table", run.write("orders.csv", ORDERS), "--text-columns", "review", "--fixed", "id"
    expected = {"“soggy” in Review": -3, "Stars = 5": 2}
    assert weights(run.json("explain", model, *flags)) == pytest.approx(expected, abs=1e-4)
    assert run("report", model, *flags, "--out", "all.html") == 0
    assert "“soggy” in Review" in run.out


def total(frames):
    return [frame.load.sum() for frame in frames]


@pytest.mark.parametrize(
    "content",
    [
        LOAD,
        LOAD.replace(",", ";").replace(";8;", ";8,0;"),
        LOAD.replace("\n", "\n\n")
        .replace("2024-03-01", "1 Mar 2024")
        .replace("2024-03-02", "2 Mar 2024"),
        "".join(LOAD.splitlines(True)[i] for i in (0, 4, 3, 2, 1)),
    ],
    ids=["clean", "semicolons", "empty rows and other dates", "newest first"],
)
def test_a_series_is_explained_by_its_dates(run, content):
    flags = "--series", run.write("load.csv", content), "--windows", "2024-03-03", "--fill", 0
    expected = {"2024-03-03 to 2024-03-04": 12, "2024-03-01 to 2024-03-02": 3}
    assert weights(run.json("explain", run.give(total), *flags)) == pytest.approx(expected)


def test_many_series_are_reported_by_channel_and_position(run):
    rows = [
        f"{shop},{day},{day * 2},1\n" for shop, days in (("a", 4), ("b", 6)) for day in range(days)
    ]
    flags = (
        "--series",
        run.write("shops.csv", "shop,day,load,heat\n" + "".join(rows)),
        "--time",
        "day",
    )
    assert "--series-id" in run.refuses("explain", run.give(total), *flags)
    more = "--series-id", "shop", "--by", "both", "--windows", 2, "--fill", 0, "--out", "all.jsonl"
    assert run("report", run.give(total), *flags, *more) == 0
    assert "100%  load" in run.out
    assert "By position" in run.out
    assert weights(run.json("show", "all.jsonl", "--row", 1)) == pytest.approx(
        {"load (steps 3–5)": 24, "load (steps 0–2)": 6}
    )


def test_an_estimator_gets_arrays_from_a_series_a_row(run):
    data = np.random.default_rng(0).normal(size=(9, 3))
    model = run.give(LinearRegression().fit(data, data @ [1, 0, 2]))
    run.write("new.csv", "label,t0,t1,t2\nx,0,0,0\ny,5,5,5\n")
    flags = "--series", "new.csv", "--wide", "--row", 1
    assert "--drop" in run.refuses("explain", model, *flags)
    more = "--background", run.write("usual.csv", "t0,t1,t2\n1,1,1\n"), "--fill", "data"
    assert weights(run.json("explain", model, *flags, *more)) == pytest.approx(
        {"step 2": 8, "step 0": 4}
    )


@pytest.mark.parametrize(("flag", "shape"), [("--as-array", (3, 2)), ("--channels-first", (2, 3))])
def test_a_flag_chooses_the_arrays_layout(run, flag, shape):
    def model(batch):
        assert batch.shape[1:] == shape
        return batch[:, 0, 0]

    series = run.write("s.csv", "a,b\n7,2\n3,4\n5,6\n")
    form = run.json("explain", run.give(model), "--series", series, flag, "--fill", 0)
    assert weights(form) == pytest.approx({"step 0": 7})


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--table", "load.csv", "--windows", 3), "--windows applies only with --series"),
        (("--series", "load.csv", "--bins", 3), "--bins applies only with --table"),
        (("--series", "load.csv", "--wide", "--time", "when"), "--wide takes no"),
        (("--series", "load.csv", "--fill", "blur"), "must be one of"),
    ],
)
def test_flags_that_do_not_fit_are_refused(run, flags, message):
    run.write("load.csv", LOAD)
    assert message in run.refuses("explain", run.give(total), *flags)


def test_a_series_a_row_follows_the_models_own_columns(run):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 2)), columns=["lag2", "lag1"])
    model = run.give(LinearRegression().fit(table, table @ [1, 10]))
    flags = "--series", run.write("new.csv", "lag1,label,lag2\n2,x,3\n"), "--wide"
    assert run.json("explain", model, *flags)["prediction"] == pytest.approx(23)


def test_months_are_put_in_order(run):
    flags = (
        "--series",
        run.write("m.csv", "t,load\n2024-03,3\n2024-01,1\n2024-02,2\n"),
        "--time",
        "t",
    )
    assert run.json("explain", run.give(total), *flags)["instance"]["lines"] == [[1, 2, 3]]
