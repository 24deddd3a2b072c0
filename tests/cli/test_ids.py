import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import limette
from tests.sets import pages

ROWS = pd.DataFrame({"Customer": [f"0{n}7" for n in range(6)], "a": range(6), "b": [1, 5, 2] * 2})


def report(run, model, *arguments, out="m.jsonl"):
    assert run("report", run.give(model), *arguments, "--out", out) == 0, run.err
    return limette.load(out)


def total(rows):
    assert list(rows) == ["a", "b"]
    return 2 * rows["a"] + rows["b"]


@pytest.mark.parametrize("ids", [ROWS["Customer"].tolist(), [30, 10, 20, 7, -1, 0]])
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl"])
def test_every_format_gives_the_same_ids_and_the_model_never_sees_them(run, suffix, ids):
    rows, path = ROWS.assign(Customer=ids), f"t.{suffix}"
    if suffix == "jsonl":
        rows.to_json(path, orient="records", lines=True)
    else:
        getattr(rows, f"to_{suffix.replace('xlsx', 'excel')}")(path, index=False)
    many = report(run, total, "--table", path, "--id", "customer", "--limit", 5)
    assert many.ids == tuple(ids[:5])
    assert many.by_id(ids[4]).prediction == 13
    assert "Left out" not in run.err
    assert run.json("show", "m.jsonl", "--id", ids[4])["prediction"] == 13
    assert "has no id 'x'" in run.refuses("show", "m.jsonl", "--id", "x")


def test_ids_stay_with_their_rows_among_titles_and_empty_rows(run):
    run.write("t.csv", "Loans\n\nb;a;Customer\n1;0; K9 \n\n5;1;\n2;2;K9\n1;3;K1\n")
    run.write("back.csv", ROWS[["a", "b"]].to_csv(index=False))
    many = report(run, total, "--table", "t.csv", "--background", "back.csv", "--id", "Customer")
    assert [e.prediction for e in many] == [1, 7, 6, 7]
    assert many.ids == ("K9", None, "K9", "K1")
    assert "1 of the rows have no id" in run.err
    assert "Several rows have the id 'K9': 0, 2" in run.refuses("show", "m.jsonl", "--id", "K9")


def test_the_index_that_pandas_wrote_can_be_the_id(run):
    ROWS[["a", "b"]].iloc[[4, 1, 3]].to_csv("t.csv")
    assert report(run, total, "--table", "t.csv", "--id", "").ids == (4, 1, 3)


def test_texts_prompts_series_and_pictures_have_ids(run):
    run.write("t.csv", "ticket,body\nT2,soggy chips\nT1,warm bun\n")
    texts = report(
        run, lambda batch: list(map(len, batch)), "--text-file", "t.csv", "--id", "ticket"
    )
    assert texts["T1"].instance.text == "warm bun"
    run.write("p.jsonl", json.dumps({"Case": "P4", "question": "Why?", "context": "So. Yes."}))
    prompts = report(run, lambda batch: batch, "--prompt-file", "p.jsonl", "--id", "case")
    assert prompts.ids == ("P4",)
    run.write("s.csv", "unit,v\n" + "".join(f"{u},{n}\n" for n in range(8) for u in "ZA"))
    arguments = "--series", "s.csv", "--series-id", "unit", "--windows", 2
    assert report(run, lambda batch: [own["v"].max() for own in batch], *arguments).ids == (
        "Z",
        "A",
    )
    Image.fromarray(np.eye(16, dtype=np.uint8) * 255).save("cat.png")
    arguments = "--image", "cat.png", "--segments", 4, "--num-samples", 16
    assert report(run, lambda batch: [np.mean(own) for own in batch], *arguments).ids == (
        "cat.png",
    )


def test_a_wrong_id_flag_is_refused(run):
    ROWS.to_csv("t.csv", index=False)
    command = "report", run.give(total), "--out", "m.html", "--id"
    assert "Did you mean 'Customer'" in run.refuses(*command, "costumer", "--table", "t.csv")
    assert "plain text" in run.refuses(*command, "a", "--text-file", run.write("t.txt", "Hi"))
    assert "--series-id" in run.refuses(*command, "a", "--series", "t.csv")


def test_two_reports_are_compared(run):
    ROWS.to_csv("t.csv", index=False)
    rows = "--table", "t.csv", "--id", "Customer"
    old = report(run, total, *rows, out="old.jsonl")
    new = report(run, lambda batch: total(batch) + 9 * batch["b"], *rows, out="new.jsonl")
    assert run("compare", "old.jsonl", "new.jsonl", "--out", "c.html", "c.csv") == 0, run.err
    assert run.out.startswith("On the same 6 rows, b gained influence.")
    page = Path("c.html").read_text(encoding="utf-8")
    assert "Rows before: old.jsonl" in pages.words(page)
    assert set(pages.picked(page)[:2]) == {"017", "047"}
    pd.testing.assert_frame_equal(pd.read_csv("c.csv", index_col=0), old.compare(new).to_frame())
    assert "no .jsonl file" in run.refuses("compare", "old.jsonl", "t.csv")
    assert "must end in" in run.refuses("compare", "old.jsonl", "new.jsonl", "--out", "c.png")


def test_the_instance_can_be_left_out_of_all_that_is_written(run):
    model = run.give(lambda texts: [float("soggy" in text) for text in texts])
    command = "explain", model, "--text", "soggy chips, says room 237", "--num-features", 1
    assert run(*command, "--out", "whole.json") == 0
    for source in (command, ("show", "whole.json")):
        assert run(*source, "--no-instance", "--out", "a.html", "a.json") == 0, run.err
        for written in (
            run.out,
            Path("a.html").read_text("utf-8"),
            Path("a.json").read_text("utf-8"),
        ):
            assert "soggy" in written
            assert "chips" not in written


def test_one_row_is_named_by_its_id(run):
    ROWS.to_csv("t.csv", index=False)
    found = run.json("explain", run.give(total), "--table", "t.csv", "--id", "Customer", "--row", 4)
    assert (found["id"], found["prediction"]) == ("047", 13)


def test_a_report_can_leave_its_rows_out(run):
    ROWS.to_csv("t.csv", index=False)
    arguments = "--table", "t.csv", "--id", "Customer", "--num-features", 1, "--no-instance"
    many = report(run, total, *arguments)
    assert many["047"].instance.is_withheld
