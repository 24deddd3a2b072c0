from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import LogisticRegression

import limette

ROWS = pd.DataFrame({"a": [1.5, 2, 3, 4, 7], "b": [1, 0, 0, 1, 2], "c": [5, 3, 4, 1, 1]})


def soggy(texts):
    return [[0.1, 0.9] if "soggy" in text else [0.9, 0.1] for text in texts]


def test_a_row_is_explained_as_the_library_does_it(run):
    model = LogisticRegression().fit(ROWS, [0, 0, 1, 1, 1])
    ROWS.to_csv("train.csv", index=False)
    ROWS[3:].to_csv("rows.csv", index=False)
    flags = (
        "--neighborhood bins --bins 3 --categorical B --group ac=a,c --kernel-width 2 --target 0"
    )
    flags += " --num-features all --link logit --seed 3 --num-samples 200 --row 1 --no-exact"
    form = run.json(
        "explain",
        run.give(model),
        "--table",
        "rows.csv",
        "--background",
        "train.csv",
        *flags.split(),
    )
    explainer = limette.TabularExplainer(
        model,
        ROWS,
        neighborhood="bins",
        bins=3,
        categorical=["b"],
        groups={"ac": ["a", "c"]},
        kernel_width=2,
        exact=False,
    )
    expected = explainer.explain(
        ROWS[4:], target=0, num_features=None, link="logit", seed=3, num_samples=200
    )
    assert form == expected.to_dict()


@pytest.mark.parametrize("form", ["estimator", "method", "function"])
@pytest.mark.parametrize(
    ("labels", "spelling", "target"),
    [([3, 7], 7, 7), (["1", "2"], 1, "1"), ([False, True], True, True), (["a", "b"], 1, "b")],
)
def test_a_target_is_found_by_its_spelling(run, form, labels, spelling, target):
    ROWS.to_csv("t.csv", index=False)
    fitted = LogisticRegression().fit(ROWS, [*labels, *labels, labels[0]])
    model = {
        "estimator": fitted,
        "method": fitted.predict_proba,
        "function": lambda rows: pd.DataFrame(fitted.predict_proba(rows), columns=labels),
    }[form]
    flags = [run.give(model), "--table", "t.csv", "--target", spelling, "--num-samples", 64]
    assert run.json("explain", *flags)["target"] == target
    assert run("report", *flags, "--out", "m.jsonl") == 0
    assert {item.target for item in limette.load("m.jsonl")} == {target}


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("t.txt", "\ufeffsoggy chips\r\n", []),
        ("t.txt", "fine\n\nsoggy chips\n", ["--lines", "--row", 1]),
        ("t.txt", "soggy chips".encode("utf-16"), []),
        ("t.jsonl", '{"id": 1, "Text": "soggy chips"}\n', []),
        ("t.csv", "Reviews\nid;body\n1;NA\n2;soggy chips\n", ["--column", "body", "--row", 1]),
    ],
)
def test_a_text_comes_from_any_kind_of_file(run, name, content, flags):
    form = run.json("explain", run.give(soggy), "--text-file", run.write(name, content), *flags)
    assert form["instance"]["text"] == "soggy chips"
    assert form["attributions"][0]["weight"] == pytest.approx(0.8)


@pytest.mark.parametrize("name", ["t.jsonl", "t.parquet", "t.xlsx"])
def test_a_gap_among_texts_is_an_empty_text(run, name):
    posts = pd.DataFrame({"id": [1, 2], "text": [None, "soggy chips"]}).convert_dtypes()
    posts.to_json("t.jsonl", orient="records", lines=True)
    posts.to_parquet("t.parquet")
    posts.to_excel("t.xlsx")
    command = ["explain", run.give(soggy), "--text-file", name, "--row"]
    assert run.json(*command, 1)["instance"]["text"] == "soggy chips"
    assert "nothing to explain" in run.refuses(*command, 0)


def test_a_threshold_sets_the_predicted_class(run):
    command = ["explain", run.give(lambda texts: [[0.65, 0.35]] * len(texts)), "--text", "a b"]
    assert run.json(*command)["target"] == 0
    assert run.json(*command, "--threshold", 0.3)["target"] == 1


def test_an_image_is_explained_with_its_segments_and_fill(run):
    pixels = np.zeros((32, 32, 3), np.uint8)
    pixels[:4, :4] = 200
    Image.fromarray(pixels).save("i.png")
    model = run.give(lambda images: images[:, 0, 0, 0])
    assert (
        run(
            "explain",
            model,
            "--image",
            "i.png",
            "--segments",
            "grid",
            "--fill",
            50,
            "--out",
            "i.json",
        )
        == 0
    )
    explanation = limette.load("i.json")
    assert explanation.attributions[0].name == explanation.segments[0, 0]
    assert explanation.attributions[0].weight == pytest.approx(150)


def test_show_repeats_what_explain_printed_and_wrote(run):
    assert (
        run("explain", run.give(soggy), "--text", "-soggy chips", "--out", "a.json", "a.html") == 0
    )
    printed = run.out
    assert run("show", "a.json", "--out", "b.html") == 0
    assert run.out == printed
    assert Path("a.html").read_bytes() == Path("b.html").read_bytes()


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_control_characters_are_shown_not_obeyed(run, form):
    hostile = "\x1b[2J\x9b\x7f\u202e"
    table = run.write("t.csv", f"a,{hostile}\n1,x\n2,y\n")
    assert run("explain", run.give(soggy), "--text", f"soggy {hostile}", *form) == 0
    shown = run.out
    assert (
        run("explain", run.give(lambda rows: rows["a"]), "--table", table, "--drop", hostile) == 0
    )
    shown += run.err + run.refuses("explain", "given:model", f"--{hostile}")
    shown += run.refuses("explain", f"{hostile}\n:model", "--text", "a")
    assert not set(shown) & set("\x1b\x9b\x7f\u202e")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "exactly one of"),
        ("--text a --image i.png", "exactly one of"),
        ("--text a --segments 5", "--segments applies only with --image"),
        ("--text a --column b", "--column applies only with --text-file"),
        ("--text a --background-decimal ,", "--background-decimal applies only"),
        ("--text a --threshold 2", "threshold"),
        ("--text a --seed x", "--seed"),
        ("--text a --link logot", "logit"),
        ("--text a --num-features few", "'few'"),
        ("--text a --target 5", "labels: 0, 1"),
        ("--text a --out why.doc", ".html"),
        ("--text a --out nowhere/why.html", "folder"),
        ("--text ?!", "nothing to explain"),
        ("--text-file absent.txt", "Cannot read"),
        ("--text-file t.csv", "--column"),
        ("--text-file t.csv --column a --row 2", "from 0 to 1"),
        ("--text-file t.csv --column a --row -1", "from 0 to 1"),
        ("--text-file t.csv --encoding klingon", "unknown"),
        ("--text-file t.csv --lines --skip-rows 1", "--skip-rows does not apply"),
        ("--table t.csv --group g=a g=b", "'g' twice"),
        ("--image t.csv", "t.csv"),
    ],
)
def test_bad_input_gets_code_2_and_one_line(run, flags, cause):
    run.write("t.csv", "a,b\nsoggy,x\nfine,y\n")
    assert cause in run.refuses("explain", run.give(soggy), *flags.split())


@pytest.mark.parametrize("command", ["explain", "report", "show", "demo"])
def test_every_command_has_help(run, command):
    assert run(command, "--help") == 0
    assert "--out" in run.out


def test_version(run):
    assert run("--version") == 0
    assert run.out.split() == ["limette", version("limette")]


def test_a_lone_column_of_texts_is_named_as_its_header_may_be_a_text(run):
    texts = run.write("t.csv", "fine fish\nsoggy chips\n")
    form = run.json("explain", run.give(soggy), "--text-file", texts)
    assert form["instance"]["text"] == "soggy chips"
    assert "headed 'fine fish'" in run.err
