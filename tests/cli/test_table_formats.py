import gzip

import pandas as pd
import pytest
from openpyxl import Workbook
from sklearn.datasets import load_iris

CLEAN = "size,city,open\n1.5,東京,true\n1234.25,大阪,false\n3,東京,true\n"
COLUMNS = ["size", "city", "open"]
SECOND = {"size": 1234.25, "city": "大阪", "open": False}

SAME = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace("1234.25", '"1,234.25"'),
    "title": "Shops, 2024\n\n" + CLEAN,
    "padded title": "Shops,,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "case and spaces": CLEAN.replace("size,city", " Size ,CITY"),
    "order, id and label": "open,id,city,y,size\ntrue,1,東京,a,1.5\nFALSE,2,大阪,b,1234.25\n",
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_file_saved_another_way_gives_the_same_row(run, content):
    assert run.row("--table", run.write("t.csv", content), "--row", 1, columns=COLUMNS) == SECOND


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (CLEAN.encode("cp932"), ["--encoding", "cp932"]),
        ("Shops,,\n" + CLEAN, ["--skip-rows", 1]),
        (CLEAN.replace(",東", ", 東").replace(",大", ", 大"), ["--strip"]),
    ],
)
def test_an_ambiguous_file_names_the_flag_that_reads_it(run, content, flags):
    table = ["--table", run.write("t.csv", content), "--row", 1]
    assert flags[0] in run.table_refused(*table)
    assert run.row(*table, *flags) == SECOND


@pytest.mark.parametrize("delimiter", [";", "\t", "|", ","])
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("flags", [[], ["--decimal", ","]])
def test_decimal_commas_give_the_clean_files_result(run, delimiter, header, flags):
    iris = load_iris(as_frame=True).data
    iris.to_csv("clean.csv", index=False, header=header)
    iris.to_csv("t.csv", index=False, header=header, sep=delimiter, decimal=",")
    layout = [] if header else ["--no-header"]
    pd.testing.assert_frame_equal(
        run.sent("--table", "t.csv", *layout, *flags), run.sent("--table", "clean.csv", *layout)
    )


@pytest.mark.parametrize(
    ("content", "row"),
    [
        ("n,tags\n1,a;b;c\n2,d;e;f\n", {"n": 1, "tags": "a;b;c"}),
        ("size, cm;mass, kg\n1,5;2,5\n3,5;4,5\n", {"size, cm": 1.5, "mass, kg": 2.5}),
        ("n\tsaid\n1\tone, two, three\n2\tno, no, no\n", {"n": 1, "said": "one, two, three"}),
        ("said\na|b\nc\nd\n", {"said": "a|b"}),
        ("said\nc\nd\na;b\n", {"said": "c"}),
        ("size\n1,5\n2,5\n3,25\n", {"size": 1.5}),
    ],
)
def test_another_delimiter_inside_cells_splits_none(run, content, row):
    assert run.row("--table", run.write("t.csv", content)) == row


def save(rows, name):
    """Rows of any widths, as a spreadsheet saves them."""
    frame = pd.DataFrame([dict(enumerate(row)) for row in rows], dtype=object)
    (frame.to_excel if name.endswith("xlsx") else frame.to_csv)(name, index=False, header=False)
    return ["--table", name]


SHOPS = [["city", "size", "staff"], ["Oslo", 2, 1], ["Rome", 3, 4], ["Lima", 6, 2]]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
@pytest.mark.parametrize(
    "notes",
    [
        [["Shops"], ["Made in May"]],
        [[None, None, "Shops"], []],
        [["Author:", "sales"], ["Year:", 2024], []],
        [["Place", "Figures"]],
    ],
)
def test_notes_above_the_header_are_never_taken_for_it(run, notes, name):
    table, row = save(notes + SHOPS, name), dict(zip(*SHOPS[:2], strict=True))
    assert f"--skip-rows {len(notes)}" in run.table_refused(*table)
    assert run.row(*table, "--skip-rows", len(notes)) == row
    assert run.row(*table, columns=SHOPS[0]) == row


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (["Total", 11, 7], "totals"),
        (["Average:", 3.7, 2.3], "totals"),
        (["Yhteensä", 11, 7], "totals"),
        ([None, 11, 7], "totals"),
        (["Source: our survey"], "a note"),
    ],
)
def test_a_last_row_that_is_no_data_is_never_read_as_data(run, last, cause, name):
    table = save([*SHOPS, last], name)
    message = run.table_refused(*table)
    assert cause in message
    assert "--skip-footer 1" in message
    assert set(run.sent(*table, "--skip-footer", 1)["city"]) == {"Oslo", "Rome", "Lima"}
    assert run.row(*table, "--skip-footer", 0, "--row", 3)["city"] == last[0]


def test_totals_are_found_by_a_column_that_the_model_does_not_take(run):
    table = save([*SHOPS, ["Total", 11, 7]], "t.csv")
    assert "line 5, starts with 'Total'" in run.table_refused(*table, columns=["size"])


@pytest.mark.parametrize(
    "rows",
    [
        [["a", 1, 1], ["b", 2, 1], ["c", 3, 2]],
        [["total", 1, 5], ["part", 2, 3], ["total", 4, 1]],
        [["a", 1, -1], ["b", -1, 1]] * 4 + [["c", 1, 1]] * 2,
        [["a", 1, 2], ["b", None, None]],
    ],
)
def test_a_last_row_of_data_needs_no_flag(run, rows):
    assert run.row(*save([SHOPS[0], *rows], "t.csv"), "--row", len(rows) - 1)["city"] == rows[-1][0]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_file_of_one_row_is_explained_against_a_background(run, name):
    background, row = ["--background", save(SHOPS, "b.csv")[1]], ["Kyiv", 5, 9]
    assert list(run.row(*save([SHOPS[0], row], name), *background).values()) == row
    assert list(run.row(*save([row], name), *background, "--no-header").values()) == row


def test_the_background_has_flags_of_its_own(run):
    table = ["--table", run.write("t.csv", CLEAN), "--row", 1, "--background"]
    table.append(run.write("b.csv", CLEAN.encode("cp932")))
    assert "--background-encoding" in run.table_refused(*table)
    assert set(run.sent(*table, "--background-encoding", "cp932")["city"]) == {"東京", "大阪"}


@pytest.mark.parametrize("suffix", ["parquet", "jsonl", "xlsx", "tsv"])
def test_every_format_gives_the_same_frame(run, suffix):
    expected = run.sent("--table", run.write("t.csv", CLEAN))
    frame, name = pd.read_csv("t.csv"), f"t.{suffix}"
    {
        "parquet": lambda: frame.to_parquet(name),
        "jsonl": lambda: frame.to_json(name, orient="records", lines=True),
        "xlsx": lambda: frame.to_excel(name, index=False),
        "tsv": lambda: frame.to_csv(name, sep="\t"),
    }[suffix]()
    pd.testing.assert_frame_equal(run.sent("--table", name), expected)


def test_excels_line_that_names_the_delimiter_is_no_title(run):
    table = run.write("t.csv", "sep=;\r\n" + CLEAN.replace(",", ";"))
    assert run.row("--table", table, "--row", 1) == SECOND


def test_a_row_of_data_is_not_taken_for_the_header(run):
    table = ["--table", run.write("t.csv", "5.1,3\n4.9,2\n4.7,1\n")]
    assert "--no-header" in run.table_refused(*table)
    assert run.row(*table, "--no-header", columns=["a", "b"]) == {"a": 5.1, "b": 3}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "a,b\n1,2\n3,4,5\n6,7\n", "line 3, has 3 cells"),
        ("t.csv", "a,b\n1,2\n3\n6,7\n", "line 3, has 1 cell"),
        ("t.csv", 'a,b\n1,2\n3,"4\n6,7\n', "line 3, has a quote"),
        ("t.csv", "a,b,a\n1,2,3\n4,5,6\n", "could be any of"),
        ("t.csv", "a,b\n", "no rows"),
        ("t.csv", "", "no rows"),
        ("t.csv", "a,b\n1,2\n", "--background"),
        ("t.jsonl", '{"a": 1}\n{"a": \n', "line 2, is not JSON"),
        ("t.jsonl", '{"a": 1}\n[2]\n', "line 2, is not an object"),
        ("t.jsonl", '{"a": 1}\n{"a": [2]}\n', "not one value"),
        ("t.parquet", "a,b\n", "whole .parquet file"),
        ("t.xlsx", "a,b\n", "whole .xlsx file"),
        ("t.xls", "a,b\n", ".xlsx"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(run, name, content, cause):
    assert cause in run.table_refused("--table", run.write(name, content))


def test_a_workbook_needs_its_sheet_named_and_its_formulas_calculated(run):
    book = Workbook()
    for title, last in (("values", 4), ("formulas", "=1+3")):
        page = book.create_sheet(title)
        for row in (["a", "b"], [1, 2], [3, last]):
            page.append(row)
    book.save("t.xlsx")
    assert "--sheet" in run.table_refused("--table", "t.xlsx")
    assert run.row("--table", "t.xlsx", "--sheet", "values", "--row", 1) == {"a": 3, "b": 4}
    assert "B3" in run.table_refused("--table", "t.xlsx", "--sheet", "formulas")


def test_a_workbooks_errors_and_merged_cells_are_no_gaps(run):
    book = Workbook()
    for row in (["city", "size"], ["Oslo", 1], [None, "#DIV/0!"], ["Rome", 4]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save("t.xlsx")
    table = ["--table", "t.xlsx", "--row", 1]
    assert "row 3, has '#DIV/0!'" in run.table_refused(*table)
    assert run.row(*table, "--missing", "#DIV/0!") == {"city": "Oslo", "size": None}


def test_a_message_counts_the_lines_inside_cells(run):
    table = run.write("t.csv", '\nn,said\n1,"two\nlines"\n2,b\n?,c\n')
    assert "line 6, has '?'" in run.table_refused("--table", table)


def test_the_one_sheet_that_has_the_models_columns_is_read(run):
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"about": ["made up"]}).to_excel(book, sheet_name="notes")
        pd.DataFrame({"a": [5, 6]}).to_excel(book, sheet_name="rows")
    assert run.row("--table", "t.xlsx", columns=["a"]) == {"a": 5}


def test_other_columns_are_left_out_with_a_note_and_lacking_ones_named(run):
    table = ["--table", run.write("t.csv", "id,agee,fare,label\n1,30,2,a\n2,40,3,b\n")]
    assert run.row(*table, columns=["fare"]) == {"fare": 2}
    assert "'id', 'agee', 'label'" in run.err
    assert "lacks 'age'" in run.table_refused(*table, columns=["age", "fare"])
    assert "called 'agee'" in run.err
    assert run.row(*table, "--drop", "ID", "label") == {"agee": 30, "fare": 2}


def test_an_exact_name_wins_and_two_loose_ones_are_refused(run):
    table = ["--table", run.write("t.csv", "AGE,age\n1,2\n3,4\n")]
    assert run.row(*table, columns=["age"]) == {"age": 2}
    assert "'AGE', 'age'" in run.table_refused(*table, columns=["Age"])


def test_gzipped_files_are_read_by_the_ending_before(run):
    packed = gzip.compress(CLEAN.encode())
    assert run.row("--table", run.write("t.csv.gz", packed), "--row", 1) == SECOND
    assert "whole .gz file" in run.table_refused("--table", run.write("t.csv.gz", packed[:-9]))
    posts = run.write("posts.jsonl.gz", gzip.compress(b'{"text": "soggy chips"}\n'))
    model = run.give(lambda texts: [len(text) for text in texts])
    assert run.json("explain", model, "--text-file", posts)["instance"]["text"] == "soggy chips"


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("t.jsonl", ["--skip-rows", 1]),
        ("t.parquet", ["--no-header"]),
        ("t.xlsx", ["--delimiter", ";"]),
        ("t.csv", ["--sheet", "rows"]),
    ],
)
def test_a_flag_that_the_format_would_ignore_is_refused(run, name, flags):
    assert f"{flags[0]} does not apply" in run.table_refused("--table", name, *flags)
