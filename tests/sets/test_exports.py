import csv
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import limette
from tests.sets import pages, toys
from tests.views import made_up

FIXTURE = Path(__file__).parents[1] / "fixtures" / "version-1-many.jsonl"
FORMULAS = ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"]


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("kind", made_up.KINDS)
def test_json_lines_load_back_equal(kind, tmp_path):
    items = [made_up.KINDS[kind](), made_up.KINDS[kind](fidelity=None, warnings=("a\u2028\nb",))]
    many = limette.Explanations(items, indices=[7, 3], model_calls=1500)
    many.save(tmp_path / "many.JSONL")
    loaded = limette.load(tmp_path / "many.JSONL")
    assert (list(loaded), loaded.indices, loaded.model_calls) == (items, (7, 3), 1500)
    assert (tmp_path / "many.JSONL").read_bytes().count(b"\n") == 2


def test_version_1_still_opens():
    many = limette.load(FIXTURE)
    assert (many.indices, many.model_calls) == ((2, 0), 16)
    assert [item.instance.text for item in many] == ["crisp 魚 chips", "soggy chips"]
    assert many[1].as_list()[0] == ("soggy", pytest.approx(0.8))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"index": -1}, "line 2 has no valid 'index'"),
        ({"total_model_calls": None}, "line 2 has no valid 'total_model_calls'"),
        ({"unit": "furlongs"}, "line 2 is damaged"),
        ({"format_version": 2}, "newer Limette"),
    ],
)
def test_a_bad_line_is_named(change, message, tmp_path):
    first, second = map(json.loads, FIXTURE.read_bytes().splitlines())
    (tmp_path / "bad.jsonl").write_text(f"{json.dumps(first)}\n{json.dumps(second | change)}\n")
    with pytest.raises(limette.LimetteError, match=message):
        limette.load(tmp_path / "bad.jsonl")


def test_a_file_that_has_lost_lines_is_refused(tmp_path):
    many, path = toys.of_weights([{"a": 1.0}, {"b": 2.0}, {"c": 3.0}]), tmp_path / "many.jsonl"
    many.save(path)
    lines = path.read_bytes().splitlines(keepends=True)
    for kept in (lines[:1], lines[:2], lines[1:], lines[::2], lines + lines[:2]):
        path.write_bytes(b"".join(kept))
        with pytest.raises(limette.LimetteError, match=f"has {len(kept)} lines .* saved with 3"):
            limette.load(path)
    path.write_bytes(b"".join(lines + lines[::-1]).rstrip())
    assert limette.load(path).indices == (0, 1, 2, 2, 1, 0)


def test_a_file_of_the_first_release_that_may_have_been_cut_opens_with_a_warning(tmp_path):
    path = tmp_path / "many.jsonl"
    path.write_bytes(FIXTURE.read_bytes().splitlines(keepends=True)[1])
    with pytest.warns(UserWarning, match="may have been cut short"):
        assert limette.load(path).indices == (0,)


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet", ".html", ".png", ".svg", ".pdf"])
def test_a_full_disk_is_one_line_and_harms_no_file(suffix, tmp_path):
    many, path = toys.of_weights([{"a": 1.0}] * 99), tmp_path / f"many{suffix}"
    many.save(path)
    content = path.read_bytes()
    with toys.room_for(999), pytest.raises(limette.LimetteError, match="Free some space") as caught:
        many.save(path)
    assert isinstance(caught.value, OSError)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], content)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(path := tmp_path / "many.jsonl")
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        toys.of_weights([{"a": 1.0}]).save(path)
        assert json.loads(reader.read())["lines"] == 1
    assert path.is_fifo()


def test_the_table_has_a_row_for_each_attribution():
    table = toys.of_weights([{"a": 1.0}, {"b": 2.0, "c": -3.0}]).pick(2).to_frame()
    assert table[["index", "name", "weight"]].to_numpy().tolist() == [
        [1, "c", -3.0],
        [1, "b", 2.0],
        [0, "a", 1.0],
    ]
    assert (set(table["target"]), set(table["fidelity"])) == ({"good"}, {0.93})


@pytest.mark.parametrize("kind", made_up.KINDS)
@pytest.mark.parametrize(("suffix", "read"), [("csv", pd.read_csv), ("parquet", pd.read_parquet)])
def test_files_hold_the_table(kind, suffix, read, tmp_path):
    many = limette.Explanations([made_up.KINDS[kind](), made_up.KINDS[kind](fidelity=None)])
    many.save(tmp_path / f"many.{suffix}")
    found, expected = read(tmp_path / f"many.{suffix}"), many.to_frame()
    found["concept"] = [None if pd.isna(name) else str(name) for name in found["concept"]]
    found["value"] = [None if pd.isna(value) else str(value) for value in found["value"]]
    expected["value"] = [None if pd.isna(value) else value for value in expected["value"]]
    pd.testing.assert_frame_equal(found, expected)


def test_values_are_numbers_if_all_are_and_the_table_can_always_be_written(tmp_path):
    numbers = limette.Explanations([made_up.table({"a": -2, "b": 0.5, "c": None})])
    assert numbers.to_frame()["value"].tolist() == pytest.approx([-2, 0.5, np.nan], nan_ok=True)
    mixed = limette.Explanations([made_up.table({"a": -2, "b": "=1"}, (2, 1))], ids=[("x", 1)])
    mixed.to_frame().to_parquet(tmp_path / "own.parquet")
    table = pd.read_parquet(tmp_path / "own.parquet")
    assert (table["value"].tolist(), set(table["id"])) == (["-2", "=1"], {"x, 1"})
    assert mixed[0].to_frame()["value"].tolist() == ["-2", "=1"]
    mixed.save(tmp_path / "a.csv")
    assert [row["value"] for row in read_csv(tmp_path / "a.csv")] == ["-2", "'=1"]


def test_a_long_csv_has_every_row_once(tmp_path):
    limette.Explanations([made_up.text(weights={"slow": 1.0})] * 5000).save(tmp_path / "a.csv")
    assert [int(row["index"]) for row in read_csv(tmp_path / "a.csv")] == list(range(5000))


@pytest.mark.parametrize("token", FORMULAS)
def test_a_formula_stays_text_in_csv_and_unchanged_in_parquet(token, tmp_path):
    many = toys.of_weights([{token: -0.5}], target=token, outputs={token: 0.83})
    many = limette.Explanations(many, ids=[token])
    many.save(tmp_path / "a.csv")
    [row] = read_csv(tmp_path / "a.csv")
    assert {row[name] for name in ("name", "description", "concept", "target", "id")} == {
        f"'{token}"
    }
    assert row["weight"] == "-0.5"
    many.save(tmp_path / "a.parquet")
    assert pd.read_parquet(tmp_path / "a.parquet")["name"].tolist() == [token]


def test_mixed_names_and_broken_text_are_written(tmp_path):
    items = [made_up.attribution(0, 3, 0.5), made_up.attribution(1, "a\ud800", 0.1)]
    many = limette.Explanations([made_up.explanation(made_up.text().instance, items)])
    many.save(tmp_path / "a.parquet")
    assert pd.read_parquet(tmp_path / "a.parquet")["name"].tolist() == ["3", "a\\ud800"]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl", "html"])
def test_no_explanations_can_be_saved(suffix, tmp_path):
    limette.Explanations([]).save(tmp_path / f"none.{suffix}")
    assert [path.name for path in tmp_path.iterdir()] == [f"none.{suffix}"]


def test_an_unknown_ending_is_refused(tmp_path):
    with pytest.raises(limette.LimetteError, match=r"Did you mean '\.jsonl'"):
        toys.of_weights([{"a": 1.0}]).save(tmp_path / "many.json")


@pytest.mark.parametrize("suffix", ["html", "jsonl", "csv"])
def test_instances_can_be_left_out_of_a_whole_set(suffix, tmp_path):
    def model(texts):
        if any("pin" in text for text in texts):
            raise KeyError(texts[0])
        return [float("soggy" in text) for text in texts]

    texts = ["soggy quokka", "pin quokka", "quokka is soggy"]
    many = limette.TextExplainer(model).explain_many(
        texts, ids=["A", "B", "C"], num_features=1, on_error="skip"
    )
    many.pick(1).save(tmp_path / f"m.{suffix}", include_instance=False)
    written = (tmp_path / f"m.{suffix}").read_text(encoding="utf-8")
    if suffix == "html":
        rows = pages.listed(written)
        assert list(rows) == ["A", "C"]
        written += str(rows)
    assert "soggy" in written
    assert "quokka" not in written
