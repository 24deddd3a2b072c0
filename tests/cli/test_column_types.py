"""No column changes its type without a word."""

import pandas as pd
import pytest


def column(run, *cells, name="t.csv"):
    lines = [f'{number},"{cell}"' for number, cell in enumerate(cells)]
    return run.write(name, "\n".join(["n,x", *lines]))


@pytest.mark.parametrize(
    ("cells", "bad", "cure", "first"),
    [
        (["?", "1", "2"], "?", ["--missing", "?"], None),
        (["3+", "1", "2"], "3+", ["--as-text", "x"], "3+"),
        (["1,234", "1", "2"], "1,234", ["--decimal", ","], 1.234),
        (["1,234", "1", "2"], "1,234", ["--thousands", ","], 1234),
        (["1,5", "1.5", "2.5"], "1,5", ["--as-text", "x"], "1,5"),
        (["4e492493924924", "1", "2"], "4e492493924924", ["--as-text", "x"], "4e492493924924"),
        (["10²", "1", "2"], "10²", ["--as-text", "x"], "10²"),
        (["００７", "1", "2"], "００７", ["--as-number", "x"], 7),
        (["007", "120", "300"], "007", ["--as-text", "x"], "007"),
        (["007", "120", "300"], "007", ["--as-number", "x"], 7),
        (["$5", "$6", "$7"], "$5", ["--as-text", "x"], "$5"),
        (["NA", "EU", "AS"], "NA", ["--as-text", "x"], "NA"),
        (["NA", "EU", "AS"], "NA", ["--missing", "NA"], None),
        (["maybe", "true", "false"], "maybe", ["--missing", "maybe"], None),
        (["red ", "red", "blue"], "red ", ["--strip"], "red"),
        ([" red", " blue", "green"], " red", ["--strip"], "red"),
        (["9" * 20, "1", "2"], "9" * 20, ["--as-text", "x"], "9" * 20),
        (["9" * 17, "", "2"], "9" * 17, ["--as-text", "x"], "9" * 17),
    ],
)
def test_a_doubtful_cell_is_named_with_its_line_and_a_flag(run, cells, bad, cure, first):
    table = ["--table", column(run, *cells)]
    message = run.table_refused(*table)
    assert f"line 2, has '{bad}' in column 'x'" in message
    assert cure[0] in message
    assert run.row(*table, *cure)["x"] == first


def test_several_stray_words_do_not_outvote_many_numbers(run):
    cells = ["0", "1"] * 5 + ["?", "-", "n.a."]
    assert "line 12" in run.table_refused("--table", column(run, *cells))


def test_a_usual_marker_among_numbers_is_missing_with_a_note(run):
    sent = run.sent("--table", column(run, "n/a", "1.5", "2"))["x"]
    assert (sent.dtype, set(sent.dropna()), sent.isna().any()) == (float, {1.5, 2}, True)
    assert "'n/a' is read as a missing value" in run.err


def test_a_dot_between_semicolons_may_mark_thousands(run):
    table = ["--table", run.write("t.csv", "n;x\n1;1.234\n2;950\n")]
    assert "--thousands" in run.table_refused(*table)
    assert run.row(*table, "--decimal", ".")["x"] == 1.234
    assert run.row(*table, "--decimal", ",", "--thousands", ".")["x"] == 1234
    run.write("t.csv", "n;x\n1;1.5\n2;950\n")
    assert "'1.5'" in run.table_refused(*table, "--decimal", ",", "--thousands", ".")


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,5", "1,234", "2"], [1.5, 1.234, 2]),
        (["0,125", "1,234", "2,345"], [0.125, 1.234, 2.345]),
        (["1,234", "12.5"], [1234, 12.5]),
        (["1,234", "1,234,567", "2,345"], [1234, 1234567, 2345]),
        (["1.234,5", "1.234", "-1,5e3"], [1234.5, 1234, -1500]),
        (["1\u202f234,5", "12 000"], [1234.5, 12000]),
        (["1'234.5", "7"], [1234.5, 7]),
        (["２２．０", "−３", "٤"], [22, -3, 4]),
        (["0.30000000000000004", "0.000123456789012345"], [0.1 + 0.2, 0.000123456789012345]),
    ],
)
def test_numbers_with_one_reading_need_no_flag(run, cells, numbers):
    assert set(run.sent("--table", column(run, *cells))["x"]) == set(numbers)


def test_a_cell_that_only_its_column_settles_gets_a_note(run):
    assert run.row("--table", column(run, "1.234", "2.345", "1,5"))["x"] == 1234
    assert "'1.234' is read as 1234" in run.err


def test_a_comma_in_a_column_of_texts_casts_no_doubt(run):
    table = run.write("t.csv", 'x,tags\n1.234,"1,2"\n2.345,3\n')
    assert run.row("--table", table, "--as-text", "tags") == {"x": 1.234, "tags": "1,2"}


def test_a_dot_beside_another_columns_decimal_commas_may_mark_thousands(run):
    table = ["--table", run.write("t.tsv", "x\ty\n1.234\t0,5\n950\t2\n")]
    assert "'1.234' in column 'x'" in run.table_refused(*table)
    assert run.row(*table, "--decimal", ",") == {"x": 1234, "y": 0.5}


def test_a_workbooks_own_numbers_keep_their_value_beside_typed_ones(run):
    pd.DataFrame({"x": [1.234, "2,5"]}).to_excel("t.xlsx", index=False)
    assert set(run.sent("--table", "t.xlsx")["x"]) == {1.234, 2.5}


@pytest.mark.parametrize(
    "spelling",
    [
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%Y/%m/%d",
        "%Y/%m/%d %H:%M:%S.%f",
        "%d %b %Y",
        "%d-%b-%Y",
        "%B %d, %Y",
        "%a, %d %b %Y %H:%M:%S",
        "%Y年%m月%d日",
    ],
)
def test_dates_with_one_reading_need_no_flag(run, spelling):
    hour = 15 if "%M" in spelling else 0
    days = [pd.Timestamp(2024, month, day, hour) for month, day in [(2, 1), (5, 4), (12, 25)]]
    table = ["--table", column(run, *(day.strftime(spelling) for day in days))]
    assert set(run.sent(*table)["x"]) == set(days)
    assert set(run.sent(*table, "--date-format", spelling)["x"]) == set(days)


@pytest.mark.parametrize(
    "cells",
    [
        ["12/25/2024", "25/12/2024", "26/12/2024"],
        ["25/12/24", "26/12/24"],
        ["01-Feb-24", "02-Feb-24"],
        ["31/02/2024", "25/12/2024"],
        ["2024/13/01", "2024/12/01"],
        ["32 Feb 2024", "1 Feb 2024"],
        ["1 Feb 2024 10:00 EST", "2 Feb 2024 10:00 EST"],
        ["1 Feb 2024 10:00 UTC+2", "2 Feb 2024 10:00 UTC+2"],
        ["1 Feb 2024 10:00 GMT+0200", "2 Feb 2024 10:00 GMT+0200"],
        ["1 Feb 2024 10:00:00 -0500", "2 Feb 2024 10:00:00 -0500"],
        ["Feb 2024", "1 Feb 2024"],
    ],
)
def test_no_part_of_a_date_is_guessed(run, cells):
    message = run.table_refused("--table", column(run, *cells))
    assert f"line 2, has '{cells[0]}'" in message
    assert "--date-format" in message


def test_the_background_does_not_settle_the_tables_order_of_day_and_month(run):
    background = column(run, "25/12/2024", "01/02/2024", name="b.csv")
    table = ["--table", column(run, "03/04/2024"), "--background", background]
    assert "'t.csv', line 2" in run.table_refused(*table)


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y"])
def test_dates_with_two_readings_need_their_format(run, spelling):
    days = [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-03-04")]
    table = ["--table", column(run, *(day.strftime(spelling) for day in days))]
    assert "--date-format" in run.table_refused(*table)
    assert set(run.sent(*table, "--date-format", spelling)["x"]) == set(days)


@pytest.mark.skipif(int(pd.__version__[0]) > 2, reason="pandas 3 holds any year")
def test_a_date_that_pandas_cannot_hold_is_named(run):
    table = ["--table", column(run, "2024-02-01", "9999-12-31")]
    assert "line 3, has '9999-12-31'" in run.table_refused(*table)
    assert run.row(*table, "--row", 1, "--missing", "9999-12-31")["x"] is None


def test_iso_dates_are_dates_with_a_note(run):
    table = ["--table", column(run, "2024-02-01", "2024-03-04 10:00")]
    assert run.sent(*table)["x"].dtype.kind == "M"
    assert "read as dates" in run.err
    mixed = column(run, "2024-02-01", "2024-03-04T10:00+01:00")
    assert "line 3" in run.table_refused("--table", mixed)


def test_the_table_and_the_background_get_one_type(run):
    table = ["--table", column(run, "12"), "--background", "b.csv"]
    column(run, "A1", "B2", "C3", "12", name="b.csv")
    assert set(run.sent(*table)["x"]) == {"A1", "B2", "C3", "12"}
    column(run, "1.5", "", name="b.csv")
    assert run.sent(*table)["x"].dtype == float
    column(run, "twelve")
    assert "'t.csv', line 2" in run.table_refused(*table)


@pytest.mark.parametrize("table", ["t.csv", "b.parquet"])
def test_a_parquet_background_sets_the_types(run, table):
    background = pd.DataFrame(
        {
            "zip": ["01234", "99999"],
            "size": pd.Categorical([30, 10], categories=[30, 20, 10], ordered=True),
            "count": pd.array([1, None], dtype="Int64"),
            "share": pd.array([0.1, 0.2], dtype="float32").to_numpy(),
        }
    )
    background.to_parquet("b.parquet")
    run.write("t.csv", "zip,size,count,share\n01234,10,3,0.3\n")
    sent = run.sent("--table", table, "--background", "b.parquet")
    assert sent.dtypes.to_dict() == pd.read_parquet("b.parquet").dtypes.to_dict()
    assert set(sent["zip"]) == {"01234", "99999"}


def test_json_strings_stay_strings(run):
    table = run.write("t.jsonl", '{"x": "007", "y": "NA"}\n{"x": "12", "y": ""}\n')
    assert run.row("--table", table) == {"x": "007", "y": "NA"}


def test_json_strings_that_are_all_numbers_need_a_word(run):
    table = ["--table", run.write("t.jsonl", '{"x": "1.5"}\n{"x": "12"}\n')]
    assert "--as-number" in run.table_refused(*table)
    assert run.row(*table, "--as-number", "x") == {"x": 1.5}


@pytest.mark.parametrize(
    ("cell", "flags", "read"),
    [
        ("-999.0", "-999", None),
        ("-999", "-999.0", None),
        ("-99.90", "-99.9", None),
        ("-999,00", "-999 --decimal ,", None),
        ("-999,00", "-999", None),
        ("-9990", "-999", -9990),
        ("-999.01", "-999", -999.01),
        ("9,000", "9 --thousands ,", 9000),
    ],
)
def test_a_number_that_marks_a_gap_does_so_with_any_zeros_after_its_point(run, cell, flags, read):
    assert run.row("--table", column(run, cell, "1", "2"), "--missing", *flags.split())["x"] == read


def test_a_number_that_marks_a_gap_is_found_among_stored_floats(run):
    pd.DataFrame({"x": [-999, 1.5, 2]}).to_parquet("t.parquet")
    assert run.row("--table", "t.parquet", "--missing", -999) == {"x": None}


def test_dates_may_be_written_as_they_are_spoken(run):
    sent = run.sent("--table", column(run, "1st Feb 2024", "Sept 3, 2024", "22nd September 2024"))
    assert set(sent["x"]) == set(pd.to_datetime(["2024-02-01", "2024-09-03", "2024-09-22"]))


def test_a_run_of_years_names_columns(run):
    table = run.write("t.csv", "region,2022,2023\nnorth,5,6\nsouth,7,9\neast,2,4")
    assert list(run.sent("--table", table).columns) == ["region", "2022", "2023"]
