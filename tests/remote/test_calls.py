"""Concurrency, rates, retries and caps, against a real server."""

import asyncio
import email.utils
import itertools
import multiprocessing
import pickle
import signal
import socket
import threading
import time
import urllib.error
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from limette import LimetteError, Remote, TextExplainer
from limette.models.caller import Caller
from tests.remote.server import REVIEW, Server, post, score, scores

TEXTS = [f"great fish number{n} soggy" for n in range(200)]


def remote(server, **options):
    return Remote(partial(post, server.url), **options)


def explain(model, **options):
    return TextExplainer(model).explain(REVIEW, **{"num_samples": 128} | options)


def same_weights(one, other):
    return one.as_list() == other.as_list()


def test_a_slow_limited_failing_and_hanging_server_gives_the_plain_answer():
    def script(number):
        return "hang" if number == 50 else (500, {}) if number % 20 == 0 else None

    with Server(0.02, script, per_window=(40, 0.25)) as server:
        model = remote(server, concurrency=16, timeout=1)
        found = explain(model, num_samples=256)
    assert same_weights(found, explain(scores, num_samples=256))
    assert server.outcomes["hang"] == 1
    assert server.outcomes[429]
    assert server.outcomes[500] >= 12
    assert server.outcomes[200] == found.model_calls
    assert model.calls == server.requests
    assert 1 < server.most_busy <= 16


def test_all_connections_are_used_at_once():
    together = threading.Barrier(16, timeout=20)
    model = Remote(lambda _: together.wait(), concurrency=16, retries=0)
    assert sorted(model(range(16))) == list(range(16))


def test_concurrency_holds_across_threads():
    with Server(0.01) as server, ThreadPoolExecutor(4) as pool:
        TextExplainer(remote(server, concurrency=3)).explain_many(TEXTS[:4], executor=pool)
    assert server.most_busy <= 3


def test_the_caller_hears_the_width_and_the_progress():
    heard, go_on = [], threading.Event()

    def hear(count):
        heard.append(count)
        if count == 3:
            go_on.set()

    with (caller := Caller(note_answers=hear)).calling():
        Remote(lambda n: n < 3 or go_on.wait(20), concurrency=5)(range(4))
    assert caller.width == 5
    assert 3 in heard


def _urllib(url):
    return partial(post, url)


def _requests(url):
    import requests

    def ask(text):
        reply = requests.post(url, json={"text": text})
        reply.raise_for_status()
        return reply.json()["score"]

    return ask


def _httpx(url):
    import httpx

    client = httpx.AsyncClient(base_url=url)

    async def ask(text):
        return (await client.post("/", json={"text": text})).raise_for_status().json()["score"]

    return ask


def _aiohttp(url):
    import aiohttp

    async def ask(text):
        async with aiohttp.request("POST", url, json={"text": text}, raise_for_status=True) as got:
            return (await got.json())["score"]

    return ask


def _openai(url):
    import openai

    client = openai.OpenAI(base_url=url, api_key="none", max_retries=0)
    return lambda text: client.post("/", body={"text": text}, cast_to=object)["score"]


@pytest.mark.parametrize("client", [_urllib, _requests, _httpx, _aiohttp, _openai])
def test_each_client_is_retried_after_the_wait_asked_for_and_not_for_a_401(client, tmp_path):
    script = {1: "drop", 2: (503, {}), 3: (429, {"Retry-After": "0.2"}), 6: (401, {})}
    with Server(script=script.get) as server:
        model = Remote(client(server.url), cache=tmp_path / "cache")
        assert model(["great"]) + model(["soggy"]) == scores(["great", "soggy"])
        with pytest.raises(Exception, match="401"):
            model(["late"])
        # Use has not changed what the cache knows the client by, but another address does.
        assert model(["great"]) == [score("great")]
    assert server.requests == 6
    assert server.arrivals[3] - server.arrivals[2] >= 0.2
    with Server() as other:
        Remote(client(other.url), cache=tmp_path / "cache")(["great"])
    assert other.requests == 1


def test_retry_after_may_be_a_date():
    moment = int(time.time()) + 1
    header = {"Retry-After": email.utils.formatdate(moment, usegmt=True)}
    with Server(script={1: (503, header)}.get) as server:
        remote(server)(["great"])
    assert server.arrivals[1] >= moment


def test_a_429_pauses_every_worker():
    with Server(0.15, {1: (429, {"Retry-After": "0.6"})}.get) as server:
        remote(server, concurrency=4)(TEXTS[:8])
    assert min(server.arrivals[4:]) - server.arrivals[0] >= 0.6


def test_losing_races_for_a_quota_uses_up_no_retries():
    with Server(per_window=(2, 0.1)) as server:
        assert remote(server, concurrency=8, retries=3)(TEXTS[:16]) == scores(TEXTS[:16])
    assert server.outcomes[429] > 3


def test_a_wait_of_hours_is_an_error():
    with (
        Server(script=lambda _: (429, {"Retry-After": "86400"})) as server,
        pytest.raises(urllib.error.HTTPError) as caught,
    ):
        explain(remote(server))
    assert server.requests == 1
    assert "86,400 s" in caught.value.__notes__[0]


def test_retries_run_out_and_are_not_multiplied():
    with (
        Server(script=lambda _: (503, {})) as server,
        pytest.raises(urllib.error.HTTPError) as caught,
    ):
        TextExplainer(remote(server, retries=2)).explain_many(TEXTS)
    assert server.requests == 3
    assert "failed 3 time(s)" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    "options", [{}, {"on_error": "skip"}, {"max_seconds": 60}, {"link": "auto"}]
)
def test_a_401_ends_many_instances_at_one_call(options):
    with Server(script=lambda _: (401, {})) as server, pytest.raises(urllib.error.HTTPError):
        TextExplainer(remote(server)).explain_many(TEXTS, **options)
    assert server.requests == 1


def test_a_401_halfway_keeps_what_was_finished():
    with (
        Server(script=lambda number: (401, {}) if number > 150 else None) as server,
        pytest.raises(urllib.error.HTTPError) as caught,
    ):
        TextExplainer(remote(server, concurrency=4)).explain_many(TEXTS, on_error="skip")
    assert server.outcomes[401] <= 4
    assert len(caught.value.finished) >= 1
    assert not caught.value.finished.skipped


@pytest.mark.parametrize(("on_error", "most"), [("raise", 1), ("skip", 50)])
def test_a_bug_is_not_retried(on_error, most):
    model = Remote(lambda text: text + 1)
    with pytest.raises(TypeError):
        TextExplainer(model).explain_many(TEXTS * 10, on_error=on_error)
    assert model.calls <= most


def test_one_bad_instance_is_skipped_and_costs_the_others_nothing():
    def ask(text):
        if text.strip() == "number5":
            refused.append(text)
            raise ValueError("filtered")
        return score(text)

    refused, model = [], Remote(ask)
    found = TextExplainer(model).explain_many(TEXTS[:8], on_error="skip")
    assert list(found.skipped) == [5]
    assert len(refused) == 1
    assert model.calls <= TextExplainer(scores).explain_many(TEXTS[:8]).model_calls


def test_answers_that_are_refused_later_are_not_paid_for_again():
    model = Remote(lambda text: 0.5 if "fish" in text else 7)
    with pytest.raises(LimetteError, match="probability"):
        TextExplainer(model, task="classification").explain_many(TEXTS)
    assert model.calls <= 16


@pytest.mark.parametrize("is_async", [False, True])
def test_a_call_that_always_hangs_is_a_timeout(is_async):
    never = threading.Event()

    async def sleep(_):
        await asyncio.sleep(60)

    model = Remote(sleep if is_async else lambda _: never.wait(60), timeout=0.05, retries=1)
    with pytest.raises(TimeoutError, match="raise timeout"):
        model(["a"])
    never.set()
    assert model.calls == 2


def test_a_deadline_does_not_wait_for_a_call_that_hangs():
    with Server(script={45: "hang"}.get) as server:
        found = explain(remote(server, concurrency=4, timeout=30), max_seconds=1)
    assert not found.converged
    assert 8 <= found.model_calls <= 44 + 3  # Three other connections may have been overtaken.
    assert any("Time ran out" in warning for warning in found.warnings)


def test_an_async_function_works_inside_a_running_loop_and_keeps_to_one():
    loops = set()

    async def ask(text):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return score(text)

    async def cell():
        return explain(Remote(ask)), explain(Remote(lambda text: ask(text)))

    assert all(same_weights(found, explain(scores)) for found in asyncio.run(cell()))
    assert len(loops) == 1


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit, asyncio.CancelledError])
def test_a_function_cannot_stop_the_loop(error):
    async def ask(text):
        raise error

    with pytest.raises(error):
        Remote(ask)(["a"])
    assert Remote(len)(["abc"]) == [3]


def test_a_cap_counts_retries_and_every_use_and_leaves_the_explanation():
    with Server(script=lambda number: (500, {}) if number % 20 == 0 else None) as server:
        model = remote(server, max_calls=100)
        model(["great"])
        with pytest.raises(LimetteError, match="all 100 calls") as caught:
            explain(model)
        with pytest.raises(LimetteError, match="all 100 calls"):
            TextExplainer(model).explain_many(TEXTS, on_error="skip")
    assert server.requests == model.calls == 100
    assert caught.value.explanation.model_calls > 70
    assert caught.value.explanation.attributions[0].name == "great"


def _processes(method):
    return lambda: ProcessPoolExecutor(2, multiprocessing.get_context(method))


def _dask():
    import distributed

    place = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    return distributed.Client(processes=False, n_workers=2, threads_per_worker=1, **place)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "executor",
    [partial(ThreadPoolExecutor, 3), _processes("fork"), _processes("spawn"), _dask],
    ids=["threads", "fork", "spawn", "dask"],
)
def test_the_cap_the_rate_and_the_cache_hold_across_workers(executor, tmp_path):
    texts = [f"great{n} soggy{n} fish{n} late" for n in range(8)]
    with Server() as server, executor() as pool:
        model = remote(server, max_calls=90, per_minute=12_000, cache=tmp_path / "cache")
        model(["before any fork"])
        began = time.time()
        with pytest.raises(LimetteError, match="all 90 calls"):
            TextExplainer(model).explain_many(texts, executor=pool, on_error="skip")
        assert server.requests == model.calls == 90
        assert all(at >= began + n * 0.005 for n, at in enumerate(server.arrivals[1:]))
        again = remote(server, cache=tmp_path / "cache")
        found = TextExplainer(again).explain_many(texts, executor=pool)
        paid = again.calls
        TextExplainer(again).explain_many(texts[::-1])
    assert again.calls == paid <= found.model_calls - 89
    expected = TextExplainer(scores).explain_many(texts)
    assert all(map(same_weights, found, expected))


def test_ctrl_c_stops_the_calls_of_worker_threads():
    def ask(text):
        if next(numbers) == 20:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.02)
        return score(text)

    numbers, model = itertools.count(), Remote(ask, concurrency=2)
    with pytest.raises(KeyboardInterrupt), ThreadPoolExecutor(2) as pool:
        TextExplainer(model).explain_many([REVIEW] * 4, executor=pool, num_samples=500)
    assert model.calls < 250


def test_a_worker_that_cannot_reach_the_count_refuses(monkeypatch):
    model = Remote(len, max_calls=5)
    copy = pickle.loads(pickle.dumps(model))
    monkeypatch.setattr(socket, "gethostname", lambda: "another-machine")
    monkeypatch.setattr("pathlib.Path.is_dir", lambda _: False)
    with pytest.raises(LimetteError, match="TMPDIR"):
        copy(["a"])


def test_a_retry_gets_the_input_as_it_was():
    attempts = itertools.count()

    def ask(row):
        total = row.sum()
        row[:] = 0
        if not next(attempts):
            raise ConnectionError
        return total

    assert Remote(ask)(np.ones((1, 3))) == [3]


@pytest.mark.parametrize(
    "options",
    [
        {"concurrency": 0},
        {"retries": -1},
        {"per_minute": 0},
        {"max_calls": 1.5},
        {"timeout": -1},
        {"cache": True},
        {"name": ""},
    ],
    ids=str,
)
def test_a_bad_option_is_named(options):
    with pytest.raises(LimetteError, match=f"^{next(iter(options))} must be"):
        Remote(len, **options)


def test_other_slips_get_their_cure():
    inner = Remote(len)

    async def nested(text):
        return inner([text])[0]

    with pytest.raises(LimetteError, match="function of one input"):
        Remote("a model")
    with pytest.raises(LimetteError, match="list of one"):
        inner("one text")
    with pytest.raises(LimetteError, match=r"limette\.Remote"):
        TextExplainer(nested)
    with pytest.raises(LimetteError, match="Await the inner"):
        Remote(nested)(["a"])
