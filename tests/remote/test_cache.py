"""Nothing is paid for twice."""

import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

from limette import LimetteError, Remote, TabularExplainer, TextExplainer
from tests.remote.server import REVIEW, Server, post, score, scores

ROOT = Path(__file__).parents[2]
PROGRAM = """
import functools, sys
import limette
from tests.remote.server import REVIEW, post
model = limette.Remote(functools.partial(post, sys.argv[1]), concurrency=4, cache=sys.argv[2])
try:
    limette.TextExplainer(model).explain(REVIEW, num_samples=128, seed=int(sys.argv[3]))
except KeyboardInterrupt as error:
    print(error.explanation.model_calls)
"""
# What tests/fixtures/version-1-cache.sqlite holds, under the name "fixture".
STORED = [
    ("soggy chips", 0.25),
    ("soggy chips", 0.5),
    ("最高", "a reply"),
    ({"size": 3, "price": 1.5, "town": None}, {"good": 0.75, 1: [True, None]}),
    (np.arange(6, dtype="<f8").reshape(2, 3), [0.1, 0.9]),
    (scipy.sparse.csr_array([[0.0, 2.0]]), -3),
]


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "answers.db"


def start(server, cache, seed=0):
    command = [sys.executable, "-c", PROGRAM, server.url, cache, str(seed)]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)


def wait_until(is_so):
    end = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < end
        time.sleep(0.01)


def test_another_link_or_a_tighter_tolerance_pays_only_for_what_is_new(cache):
    def paid(**options):
        model = Remote(score, cache=cache)
        found = TextExplainer(model, task="classification").explain(REVIEW, **options)
        assert found == TextExplainer(scores, task="classification").explain(REVIEW, **options)
        return model.calls, found.model_calls

    first, calls = paid(tolerance="ranking")
    assert first == calls
    assert paid(tolerance="ranking")[0] == 0
    second, calls = paid(num_samples=256)
    assert first + second <= calls + 8  # A larger first round checks other inputs for noise.
    assert paid(num_samples=256, link="logit")[0] == 0


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_process_that_is_stopped_amid_hung_calls_exits_and_loses_no_answer(how, cache):
    with Server(script=lambda number: "hang" if 60 < number <= 64 else None) as server:
        with start(server, cache) as process:
            wait_until(lambda: server.requests == 64)
            process.send_signal(how)
            printed = process.communicate(timeout=60)[0]
        model = Remote(partial(post, server.url), cache=cache)
        found = TextExplainer(model).explain(REVIEW, num_samples=128)
    assert len(server.answered) == found.model_calls == 60 + model.calls
    assert how == signal.SIGKILL or 50 < int(printed) <= 60


def test_processes_can_make_and_fill_one_cache_together(cache):
    with Server(0.005) as server:
        for process in [start(server, cache, seed) for seed in (1, 2)]:
            process.communicate(timeout=60)
            assert process.returncode == 0
        model = Remote(partial(post, server.url), cache=cache)
        for seed in (1, 2):
            TextExplainer(model).explain(REVIEW, num_samples=128, seed=seed)
    assert model.calls == 0


def test_threads_pay_once_for_the_same_input(cache):
    with Server(0.02) as server, ThreadPoolExecutor(3) as pool:
        model = Remote(partial(post, server.url), cache=cache)
        assert list(pool.map(model, [["great", "soggy"]] * 3)) == [scores(["great", "soggy"])] * 3
    assert server.requests == 2


def test_a_call_that_outlasts_the_deadline_is_not_made_again(cache):
    release, asked = threading.Event(), []

    def ask(text):
        asked.append(text)
        if len(asked) == 45:
            release.wait(30)
        return score(text)

    explainer = TextExplainer(Remote(ask, cache=cache))
    assert not explainer.explain(REVIEW, num_samples=64, max_seconds=1).converged
    threading.Timer(0.1, release.set).start()
    assert explainer.explain(REVIEW, num_samples=64).model_calls == len(asked)


def test_a_random_model_shows_its_noise_and_is_replayed_exactly(cache):
    noise = random.Random(0)

    def coin(text):
        return float(noise.random() < 0.3 + 0.4 * ("good" in text))

    def explain():
        model = Remote(coin, cache=cache, concurrency=1)
        return TextExplainer(model).explain("good fish and chips", num_samples=400), model.calls

    (first, paid), (second, paid_again) = explain(), explain()
    assert (paid, paid_again) == (400, 0)
    assert first == second
    assert any("random" in warning for warning in first.warnings)
    assert first.attributions[0].low < 0.4 < first.attributions[0].high


def test_no_row_of_a_table_gets_one_draw_twice(cache):
    data = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 5, dtype=float)
    noise = random.Random(0)

    def explain(name, rows):
        model = Remote(lambda row: row[0] + noise.gauss(0, 1), cache=cache, name=name)
        return TabularExplainer(model, data).explain_many(rows, num_samples=200), model.calls

    (first, paid), (second, paid_again) = explain("a", data[:3]), explain("a", data[:3])
    assert (list(first), paid_again) == (list(second), 0)
    assert paid >= 200
    assert all(any("random" in warning for warning in each.warnings) for each in first)
    model = Remote(lambda _: noise.random(), cache=cache, name="a")
    seen = TabularExplainer(model, data).explain(data[0], num_samples=200).samples.outputs
    assert len(np.unique(seen)) == len(seen)


def test_a_name_decides_alone(cache):
    assert Remote(lambda _: 1, cache=cache, name="v1")(["a"]) == [1]
    assert Remote(lambda _: 2, cache=cache, name="v1")(["a"]) == [1]
    assert Remote(lambda _: 2, cache=cache, name="v2")(["a"]) == [2]
    assert Remote(lambda _: 3, cache=cache)(["a"]) == [3]


def test_a_setting_that_changes_between_explanations_is_noticed(cache):
    settings = {"word": "great"}
    explainer = TextExplainer(Remote(lambda text: settings["word"] in text, cache=cache))
    assert explainer.explain("great chips").attributions[0].name == "great"
    settings["word"] = "chips"
    assert explainer.explain("great chips").attributions[0].name == "chips"


def test_a_cache_of_version_1_is_read(cache):
    shutil.copy(ROOT / "tests/fixtures/version-1-cache.sqlite", cache)
    model = Remote(len, cache=cache, name="fixture", max_calls=0)
    assert model([item for item, _ in STORED]) == [answer for _, answer in STORED]


def change(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


@pytest.mark.parametrize("damage", ["'[0.5'", "x'80049503'", """'{"a": 1}'"""])
def test_a_damaged_answer_is_asked_for_again(damage, cache):
    model = Remote(len, cache=cache)
    model(["abc"])
    change(cache, f"UPDATE answers SET answer = {damage}")
    assert model(["abc"]) == model(["abc"]) == [3]
    assert model.calls == 2


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("id,text\n" * 100), "not a database"),
        (lambda path: change(path, "CREATE TABLE customers (name)"), "another program's"),
        (
            lambda path: (Remote(len, cache=path), change(path, "PRAGMA user_version = 2")),
            "Upgrade Limette",
        ),
    ],
)
def test_another_file_is_refused_and_left_alone(make, message, cache):
    make(cache)
    before = cache.read_bytes()
    with pytest.raises(LimetteError, match=message):
        Remote(len, cache=cache)
    assert cache.read_bytes() == before


def test_a_missing_folder_is_refused_and_a_deleted_cache_starts_afresh(cache):
    with pytest.raises(LimetteError, match="folder that exists"):
        Remote(len, cache=cache / "inner")
    model = Remote(len, cache=cache)
    model(["a"])
    cache.unlink()
    assert (model(["a"]), model.calls) == ([1], 2)
