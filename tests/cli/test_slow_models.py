"""The flags for slow and paid models, and what is left when a command is stopped."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from limette import Remote, TextExplainer, load
from limette.cli.advice import advised_flags
from tests.remote.server import REVIEW, Server, score, scores

CLIENT = """
import json, urllib.request
def ask(text):
    body = json.dumps({{"text": text}}).encode()
    with urllib.request.urlopen(urllib.request.Request({url!r}, body)) as reply:
        return json.load(reply)["score"]
"""


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def client(run, server):
    return run.write("api.py", CLIENT.format(url=server.url)) + ":ask"


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (["--tolerance", "ranking"], {"tolerance": "ranking"}),
        (["--tolerance", "0.2", "--max-seconds", "600"], {"tolerance": 0.2, "max_seconds": 600}),
    ],
)
def test_the_options_are_the_librarys(flags, options, run):
    found = run.json("explain", run.give(scores), "--text", REVIEW, *flags)
    assert found == TextExplainer(scores).explain(REVIEW, **options).to_dict()


def test_a_remote_model_is_retried_and_cached(run):
    with Server(0.01, {5: (503, {})}.get) as server:
        command = ["explain", client(run, server), "--text", REVIEW, "--tolerance", "ranking"]
        command += ["--remote", "--concurrency", 3, "--per-minute", 60_000, "--cache", "answers.db"]
        first, second = run.json(*command), run.json(*command)
    assert first == second == TextExplainer(scores).explain(REVIEW, tolerance="ranking").to_dict()
    assert server.requests == first["model_calls"] + 1
    assert server.most_busy <= 3


def test_retries_timeout_and_name_reach_the_remote(run):
    with Server(script=lambda _: "hang") as server:
        flags = ["--remote", "--retries", 1, "--timeout", 0.2]
        assert run("explain", client(run, server), "--text", REVIEW, *flags) == 1
    assert "no answer in 0.2 s" in run.err
    assert server.requests == 2
    flags = ["--text", "great fish", "--remote", "--cache", "answers.db", "--cache-name", "shop"]
    assert run.json("explain", run.give(score), *flags) == run.json(
        "explain", run.give(len), *flags
    )


def test_an_async_function_gets_a_row_as_a_dict(run):
    async def price(row):
        return 3 * row["size"] + (row["town"] == "Oslo")

    table = run.write("rows.csv", "size,town\n4,Oslo\n2,Lima\n")
    found = run.json("explain", run.give(price), "--table", table, "--remote")
    assert [round(item["weight"], 1) for item in found["attributions"]] == [3, 0.5]
    assert "--remote" in run.refuses("explain", run.give(price), "--table", table)


def test_a_reached_cap_shows_and_saves_the_explanation_so_far(run):
    flags = ["--remote", "--max-calls", 50, "--out", "why.json"]
    assert run("explain", run.give(score), "--text", REVIEW, *flags) == 3
    saved = load("why.json")
    assert (saved.model_calls, saved.converged) == (50, False)
    assert run.out == f"{saved}\n"
    assert "--max-calls allows" in run.err
    assert "--tolerance ranking" in run.err
    assert "sys.last_value" not in run.err


def test_a_cap_too_small_for_an_explanation_leaves_none(run):
    flags = ["--remote", "--max-calls", 3, "--out", "why.json"]
    assert run("explain", run.give(score), "--text", REVIEW, *flags) == 3
    assert (run.out, Path("why.json").exists()) == ("", False)


def test_a_cap_holds_over_a_reports_jobs_and_keeps_what_is_finished(run):
    texts = run.write("texts.txt", "".join(f"great{n} soggy fish late\n" for n in range(40)))
    flags = ["--lines", "--remote", "--max-calls", 150, "--jobs", 2, "--on-error", "skip"]
    with Server() as server:
        code = run("report", client(run, server), "--text-file", texts, "--out", "m.html", *flags)
    assert (code, server.requests) == (3, 150), run.err
    assert len(run.err.splitlines()) == 1
    assert len(load("m.partial.jsonl")) >= 1


@pytest.mark.parametrize(("how", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_shows_and_saves_the_explanation_so_far(how, code, run):
    with Server(script=lambda number: "hang" if number > 40 else None) as server:
        command = [sys.executable, "-m", "limette", "explain", client(run, server), "--remote"]
        command += ["--concurrency", "1", "--text", REVIEW, "--json", "--out", "why.json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            while server.requests <= 40 and process.poll() is None:
                time.sleep(0.01)
            process.send_signal(how)
            out, err = process.communicate(timeout=60)
    assert process.returncode == code, err
    assert json.loads(out) == load("why.json").to_dict()
    assert b"Stopped. This is the explanation so far, from 40 calls." in err


@pytest.mark.parametrize(
    ("model", "flags", "cure"),
    [
        (score, ["--cache", "answers.db"], "--cache applies only with --remote"),
        (score, ["--remote", "--cache-name", "shop"], "applies only with --cache"),
        (score, ["--remote", "--concurrency", 0], "concurrency must be"),
        (score, ["--remote", "--cache", "a.json", "--out", "a.json"], "would overwrite"),
        (Remote(score), ["--remote"], "a Remote already"),
        (scores, ["--tolerance", "rank"], "Did you mean 'ranking'"),
        (scores, ["--max-seconds", 0], "max_seconds must be"),
    ],
)
def test_a_slip_gets_its_cure(model, flags, cure, run):
    assert cure in run.refuses("explain", run.give(model), "--text", REVIEW, *flags)


def test_advice_is_given_as_flags_that_work(run):
    def parity(texts):
        return [float(("not" in text) == ("bad" in text)) for text in texts]

    command = ["explain", run.give(parity), "--text", "the fish was not bad at all, we thought"]
    assert run(*command) == 0
    advised = run.err.rstrip(".\n").partition("suggest is ")[2].replace(",", "").split()
    assert "--interactions" in advised
    assert run.json(*command, *advised)["fidelity"] > 0.95


def test_only_what_a_warning_says_to_try_becomes_a_flag():
    warnings = [
        'It is clipped by link="logit". Try max_samples=20000, or a larger tolerance.',
        "Try a smaller kernel_width or fill='blur', which may help.",
    ]
    assert advised_flags(warnings) == ["--max-samples 20000", "--kernel-width", "--fill blur"]
