"""A model behind a real HTTP server on 127.0.0.1, with the faults of a real one."""

import json
import math
import threading
import time
import urllib.request
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WORDS = {"great": 2.0, "soggy": -1.5, "fresh": 0.8, "late": -0.4}
REVIEW = "great fish but soggy chips came late with fresh peas and one cold tea for us all"


def score(text):
    words = text.split()
    total = sum(weight for word, weight in WORDS.items() if word in words)
    return 1 / (1 + math.exp(-total - 0.01 * len(words)))


def scores(texts):
    return [score(text) for text in texts]


def post(url, text):
    request = urllib.request.Request(url, json.dumps({"text": text}).encode())
    with urllib.request.urlopen(request) as reply:
        return json.load(reply)["score"]


class Server(ThreadingHTTPServer):
    """`script` maps a request's number, from 1, to a (status, headers) pair, "hang" or "drop"."""

    request_queue_size = 256

    def __init__(self, latency=0.0, script=lambda number: None, per_window=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.latency, self.script, self.per_window = latency, script, per_window
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.arrivals, self.answered, self.outcomes = [], [], Counter()
        self.busy = self.most_busy = 0
        self._windows = Counter()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    @property
    def requests(self):
        return len(self.arrivals)

    def admit(self):
        """The fault of the request that has just come, if it has one."""
        with self.lock:
            self.arrivals.append(now := time.time())
            fault = self.script(self.requests)
            if self.per_window is not None:
                most, seconds = self.per_window
                self._windows[now // seconds] += 1
                if fault is None and self._windows[now // seconds] > most:
                    fault = 429, {"Retry-After": f"{seconds - now % seconds:.3f}"}
            self.outcomes[fault[0] if isinstance(fault, tuple) else fault or 200] += 1
            return fault


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"]
        fault = server.admit()
        if fault == "hang":
            server.closing.wait()
        elif isinstance(fault, tuple):
            self._reply(*fault, {"error": {"message": "no"}})
        elif fault is None:
            with server.lock:
                server.busy += 1
                server.most_busy = max(server.most_busy, server.busy)
            time.sleep(server.latency)
            with server.lock:
                server.busy -= 1
                server.answered.append(text)
            self._reply(200, {}, {"score": score(text)})

    def _reply(self, status, headers, content):
        body = json.dumps(content).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            fixed = {"Content-Type": "application/json", "Content-Length": len(body)}
            for name, value in (headers | fixed).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
