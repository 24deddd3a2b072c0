import sys
from pathlib import Path

import pytest

import limette

ROWS = "a,b\n" + "".join(f"{n},{n * n % 5}\n" for n in range(8))
REPORT = ["report", "sums.py:model", "--table", "t.csv", "--num-samples", 64]


@pytest.fixture(autouse=True)
def _files(run):
    run.write("t.csv", ROWS)
    run.write("sums.py", "model = lambda rows: 2 * rows['a'] + rows['b']\n")


def test_the_page_has_the_picks_and_the_data_has_every_row(run):
    assert run(*REPORT, "--pick", 2, "--out", "m.html", "m.jsonl") == 0, run.err
    many = limette.load("m.jsonl")
    assert [item.prediction for item in many] == [2 * n + n * n % 5 for n in range(8)]
    assert Path("m.html").read_text(encoding="utf-8") == many.pick(2).to_html()
    assert next(iter(many.importance())) in run.out
    printed = run.out
    assert run("show", "m.jsonl", "--pick", 2) == 0
    assert run.out == printed
    assert run.json("show", "m.jsonl", "--row", 3) == many[3].to_dict()
    assert "rows 0 to 7" in run.refuses("show", "m.jsonl", "--row", 8)


def test_texts_are_reported_by_word(run):
    model = run.give(lambda texts: [float("soggy" in text) for text in texts])
    texts = run.write("t.txt", "soggy chips\nfine fish\nsoggy bun\nnot read\n")
    assert (
        run("report", model, "--text-file", texts, "--lines", "--limit", 3, "--out", "m.jsonl") == 0
    )
    many = limette.load("m.jsonl")
    assert len(many) == 3
    assert many.importance()["soggy"] == pytest.approx(2**0.5)


def test_rows_that_fail_can_be_skipped_and_are_listed_with_the_reason(run):
    def model(rows):
        if (rows["a"] == 99).any():
            raise RuntimeError("too large")
        return rows["a"]

    rows = ["--table", run.write("new.csv", "a,b\n1,2\n99,0\n3,4\n"), "--background", "t.csv"]
    command = ["report", run.give(model), *rows, "--num-samples", 64, "--out", "m.jsonl"]
    assert run(*command) == 1
    assert run(*command, "--on-error", "skip") == 0, run.err
    assert limette.load("m.jsonl").indices == (0, 2)
    assert "Skipped: 1" in run.out
    assert "too large" in run.out
    assert "was skipped: RuntimeError: too large" in run.refuses("show", "m.jsonl", "--row", 1)


def test_processes_give_the_serial_result(run):
    assert run(*REPORT, "--out", "one.jsonl") == 0
    assert run(*REPORT, "--out", "two.jsonl", "--jobs", 2) == 0, run.err
    for one, two in zip(limette.load("one.jsonl"), limette.load("two.jsonl"), strict=True):
        assert dict(two.as_list()) == pytest.approx(dict(one.as_list()))


def test_a_checkpoint_spares_finished_work(run):
    sizes = []
    model = run.give(lambda rows: sizes.append(len(rows)) or rows["a"])
    command = ["report", model, *REPORT[2:], "--checkpoint", "kept", "--out"]
    assert run(*command, "first.jsonl") == 0
    first = sum(sizes)
    assert run(*command, "second.jsonl") == 0
    assert sum(sizes) - first < first / 2
    assert limette.load("second.jsonl") == limette.load("first.jsonl")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "--out"),
        ("--out t.csv", "would overwrite"),
        ("--out m.json", ".jsonl"),
        ("--out m.html --pick 0", "--pick"),
        ("--out m.html --jobs 0", "--jobs"),
        ("--out m.html --jobs 2 --scheduler unused", "not both"),
        ("--out m.html --checkpoint t.csv", "checkpoint"),
    ],
)
def test_bad_flags_are_refused_and_harm_no_file(run, flags, cause):
    assert cause in run.refuses(*REPORT, *flags.split())
    assert Path("t.csv").read_text() == ROWS


def test_the_data_is_saved_even_where_no_summary_can_be_made(run):
    # Probabilities for one text and plain numbers for the other, which cannot be added up.
    model = run.give(lambda texts: [[2, 1] if "odd" in text else [0.3, 0.7] for text in texts])
    texts = run.write("t.txt", "fine fish\nodd bun\n")
    assert run("report", model, "--text-file", texts, "--lines", "--out", "m.html", "m.jsonl") == 2
    assert len(limette.load("m.jsonl")) == 2


def test_a_format_that_cannot_be_written_is_refused_before_the_work(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    model = run.give(lambda texts: pytest.fail("the model was called"))
    texts = run.write("t.txt", "fine fish")
    assert "[files]" in run.refuses("report", model, "--text-file", texts, "--out", "m.parquet")


def test_the_summary_keeps_joiners_and_spells_out_controls(run):
    word = "می\u200cخواهم\u3000"
    model = run.give(lambda texts: [len(text) for text in texts])
    texts = run.write("t.txt", f"{word} \x1b[31m")
    assert run("report", model, "--text-file", texts, "--tokenizer=[^ ]+", "--out", "m.csv") == 0
    assert word in run.out
    assert "\x1b" not in run.out


def test_a_model_of_columns_is_not_sent_images(run):
    def model(rows):
        pytest.fail("the model was called")

    model.feature_names_in_ = ["a", "b"]
    refusal = run.refuses("report", run.give(model), "--image", "cat.png", "--out", "m.html")
    assert "not images. Use --table" in refusal


def test_the_summary_neither_cuts_a_value_short_nor_rounds_to_certainty(run):
    table = run.write("t.csv", f"{'a' * 35}\n123456\n654321\n")
    model = run.give(lambda rows: 1 - rows.iloc[:, 0] / 1e10)
    assert run("report", model, "--table", table, "--task=classification", "--out", "m.csv") == 0
    assert "class 1 at >0.999" in run.out
    assert "= 123456 (" in run.out
