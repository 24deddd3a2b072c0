"""A model behind a slow server: whole explanations, one call at a time and sixteen at once."""

import http.client
import json
import math
import multiprocessing
import statistics
import tempfile
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import limette
from benchmarks.tables import markdown_table
from benchmarks.timing import timed

LATENCY, CONNECTIONS = 0.05, 16
TEXT = "great fish but the soggy chips came late, with fresh peas and one cold tea for us all"
_WORDS = {"great": 2.0, "soggy": -1.5, "fresh": 0.8, "late": -0.4, "cold": -0.3}
_of_thread = threading.local()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # It keeps a connection open.
    wbufsize = -1  # A reply goes in one packet.

    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        total = sum(weight for word, weight in _WORDS.items() if word in text)
        body = json.dumps(1 / (1 + math.exp(-total))).encode()
        time.sleep(LATENCY)
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


def _serve(pipe):
    server = _Server(("127.0.0.1", 0), _Handler)
    pipe.send(server.server_port)
    server.serve_forever()


@contextmanager
def _port_of_a_server():
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    process.start()
    theirs.close()
    try:
        yield ours.recv()
    finally:
        process.terminate()
        process.join()


def _post(port, text):
    if not hasattr(_of_thread, "connection"):
        _of_thread.connection = http.client.HTTPConnection("127.0.0.1", port)
    _of_thread.connection.request("POST", "/", text.encode())
    return json.load(_of_thread.connection.getresponse())


def _explain(model, options):
    return timed(limette.TextExplainer(model).explain, TEXT, **options)


def _row(ask, options, repeats):
    expected, serial = _explain(lambda texts: [ask(text) for text in texts], options)

    def seconds(**cache):
        found, taken = _explain(limette.Remote(ask, concurrency=CONNECTIONS, **cache), options)
        assert found == expected
        return taken

    with tempfile.TemporaryDirectory() as folder:
        caches = [Path(folder, str(number)) for number in range(repeats)]
        plain = statistics.median(seconds() for _ in caches)
        saving = statistics.median(seconds(cache=cache) for cache in caches)
        cached = statistics.median(seconds(cache=cache) for cache in caches)
    return (
        f"{expected.model_calls:,}",
        *(f"{serial:.1f}", f"{plain:.2f}", f"{serial / plain:.1f}"),
        *(f"{serial / saving:.1f}", f"{cached:.2f}"),
    )


def run(quick=False):
    repeats = 1 if quick else 3
    cases = {"Defaults": {}, '`tolerance="ranking"`': {"tolerance": "ranking"}}
    if quick:
        cases = {"`num_samples=32`": {"num_samples": 32}}
    with _port_of_a_server() as port:
        ask = partial(_post, port)
        rows = [(name, *_row(ask, options, repeats)) for name, options in cases.items()]
    header = "Options", "Calls", "Serial, s", "`Remote`, s", "Times faster"
    return (
        "## A model behind a server\n\n"
        f"An HTTP server in another process, on 127.0.0.1, answers each text after "
        f"{LATENCY * 1e3:.0f} ms and never fails. Each thread keeps its connection open. "
        "The time is that of a whole `explain` on "
        f"{len(TEXT.split())} words. *Serial* is a function that loops over its batch, run once. "
        f"`Remote` has `concurrency={CONNECTIONS}`, and gives the same explanation; its times are "
        f"medians of {repeats} runs. The instance itself and the check for a random model cannot "
        "fill the connections, which counts for more in a short run.\n\n"
        + markdown_table((*header, "Filling a cache, times faster", "From the cache, s"), rows)
    )


if __name__ == "__main__":
    print(run())
