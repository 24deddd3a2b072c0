import json

import pandas as pd
import pytest

import limette
from tests.prompts.toys import SOURCE, answer, case, reader

CASES = [case(8, 2), case(9, 5, answer="Lyon")]
LINES = "".join(f"{json.dumps(own)}\n" for own in CASES)


def test_the_defaults_are_those_of_the_library(run):
    arguments = "explain", run.give(reader), "--prompt-file", run.write("cases.jsonl", LINES)
    explainer = limette.PromptExplainer(reader)
    assert run.json(*arguments) == explainer.explain(CASES[0]).to_dict()
    assert run.json(*arguments, "--row", 1) == explainer.explain(CASES[1]).to_dict()
    stated = run.json(*arguments, "--unit", "word", "--tolerance", "0.05", "--target", "Lyon")
    assert (stated["options"]["unit"], stated["options"]["tolerance"]) == ("word", 0.05)


TABLE = pd.DataFrame(CASES).rename(columns=str.title)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "cases.JSONL",
            "\ufeff\r\n" + LINES.replace('"question"', '"Question"').replace("\n", "\r\n"),
        ),
        ("cases.jsonl", LINES.encode("utf-16")),
        ("cases.json", json.dumps(CASES, indent=2)),
        ("cases.csv", TABLE.to_csv(index=False)),
        ("cases.csv", "Our log\n\n" + TABLE.to_csv(index=False, sep=";")),
    ],
    ids=["marks and case", "utf-16", "json", "csv", "title row"],
)
def test_a_file_as_people_save_it_gives_the_clean_result(run, name, content):
    arguments = "--prompt-file", run.write(name, content), "--out", "all.jsonl", "all.html"
    assert run("report", run.give(reader), *arguments, "--checkpoint", "work.jsonl") == 0, run.err
    assert limette.load("all.jsonl") == limette.PromptExplainer(reader).explain_many(CASES)


def test_a_plain_file_is_one_prompt_and_a_function_of_one_is_remote(run):
    file = run.write("prompt.txt", f"We sell tea. {SOURCE}\nWhere is it?\n")
    form = run.json("explain", run.give(answer), "--remote", "--prompt-file", file)
    assert form["attributions"][0]["name"] == SOURCE


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ('{"q": "Why?", "c": "So."}', (), "'q', 'c'"),
        ("", (), "no prompts"),
        (LINES + "{", (), "line 3"),
        (LINES, ("--mask", "x"), "--mask applies only"),
        (LINES, ("--class-names", "a", "b"), "--class-names applies only"),
        (LINES, ("--base-url", "http://127.0.0.1:1/v1"), "chat:NAME"),
        (LINES, ("--unit", "character"), "unit must be"),
        (LINES, ("--text", "Hello"), "exactly one"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_and_flags_are_refused(run, content, flags, cause):
    file = run.write("cases.jsonl", content)
    assert cause in run.refuses("explain", run.give(reader), "--prompt-file", file, *flags)


def test_the_flags_of_prompts_are_not_ignored_elsewhere(run):
    line = run.refuses("explain", run.give(len), "--text", "Hello", "--max-new-tokens", 5)
    assert "--prompt-file" in line
