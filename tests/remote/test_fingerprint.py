"""Each program defines `ask` from a SETTING. Its fingerprint follows that, and nothing else."""

import collections
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from textwrap import dedent

import pytest

from limette import LimetteError, Remote, TextExplainer
from limette.models.remote.fingerprint import fingerprint
from limette.models.remote.identity import Identity

PROGRAMS = {
    "constant": "def ask(text): return text + 'SETTING'",
    "global": "URL = 'SETTING'\ndef ask(text): return [URL + word for word in text]",
    "default": "def ask(text, *, url='SETTING'): return url",
    "closure": "ask = (lambda url: lambda text: url)('SETTING')",
    "filled in": """
        class Lexicon:
            def __init__(self, words): self.words = words
            def __call__(self, text):
                if text not in self.words:
                    self.words[text] = 0
                return self.words[text]
        ask = Lexicon({'good': 'SETTING'})
    """,
    "number": "HEAT = ord('SETTING') / 100\nask = lambda text: HEAT",
    "set": "WORDS = {'SETTING', 'x', 'y', 'z'}\nask = lambda t: t in WORDS or t in {'p', 'q', 'r'}",
    "partial": "from functools import partial\nask = partial(lambda t, **k: k, url='SETTING')",
    "builtin": "ask = 'SETTING'.count",
    "pattern": "import re\nFIND = re.compile('SETTING')\nask = lambda text: FIND.match(text)",
    "environment": "import os\nos.environ['SHOP'] = 'SETTING'\nask = lambda t: os.getenv('SHOP')",
    "locals": "def ask(text, url='SETTING'): return '{url}'.format(**locals())",
    "helpers": """
        import functools, threading
        URL, calls, lock = 'SETTING', 0, threading.Lock()
        def count():
            global calls
            with lock:
                calls += 1
        @functools.lru_cache
        def address(): return URL
        def ask(text):
            if calls < 100:
                count()
            return address() if not text else ask(text[1:])
    """,
    "bookkeeping": """
        import collections, itertools, logging, random, time
        import numpy as np
        def make(url):
            total = peak = 0
            sent, box, stats, tries = [], [0], {'calls': 0, 'url': url}, collections.Counter()
            memo, ids, rng = {}, itertools.count(), np.random.default_rng()
            def ask(text):
                nonlocal total, peak
                total += 1
                peak = max(peak, total)
                sent.append(time.time())
                box[0] += 1
                stats['calls'] += 1
                tries[text] += 1
                memo[text] = memo.get(text, 0) + 1
                logging.getLogger().debug('%s', (len(sent), box[0], tries[text], text in memo))
                return stats['url'], next(ids), rng.random(), random.random(), stats['calls']
            return ask
        ask = make('SETTING')
    """,
    "payload": """
        import json
        BODY = {'model': 'SETTING'}
        def ask(text):
            BODY['text'] = text
            return json.dumps(BODY)
    """,
    "history": """
        import json
        MESSAGES = ['SETTING']
        def ask(text):
            MESSAGES.append(text)
            body = json.dumps(MESSAGES)
            MESSAGES.pop()
            return body
    """,
    "made on demand": """
        import urllib.request
        URL, opener = 'SETTING', None
        def ask(text):
            global opener
            if opener is None:
                opener = urllib.request.build_opener()
            return URL
    """,
    "given or made on demand": """
        class Api:
            def __init__(self, client=None): self.client = client
            def ask(self, text):
                self.client = self.client or ['default']
                return self.client
        ask = Api(['SETTING']).ask
    """,
    "object": """
        import dataclasses, threading
        @dataclasses.dataclass
        class Api:
            heat: int
            calls: int = 0
            sent: list = dataclasses.field(default_factory=list)
            lock: object = dataclasses.field(default_factory=threading.Lock)
            def warm(self): self.heat += 1
            def note(self, text):
                self.calls += 1
                self.last = text
                self.sent.append(text)
            @property
            def setting(self): return self.heat
            def __call__(self, text):
                self.note(text)
                return self.setting
        api = Api(ord('SETTING'))
        def send(through, text): return through(text)
        def ask(text): return send(api, text)
    """,
    "slots and super": """
        class Base:
            __slots__ = ('url',)
            def __call__(self, text): return self.url
        class Api(Base):
            def __call__(self, text): return super().__call__(text)
        ask = Api()
        ask.url = 'SETTING'
    """,
    "class attribute": """
        import enum
        class Model(enum.Enum):
            BEST = 'SETTING'
        class Api:
            model = Model.BEST
            def ask(self, text): return self.model.value
        def ask(text): return Api().ask(text)
    """,
    "thread": """
        import threading, time
        class Server(threading.Thread):
            pass
        server = Server()
        server.url, server.began = 'SETTING', time.time()
        def ask(text): return server.url
    """,
    "namespace": """
        import argparse
        options = argparse.Namespace(url='SETTING')
        def ask(text): return vars(options)
    """,
    "connection": """
        import http.client
        connection = http.client.HTTPConnection('127.0.0.1', ord('SETTING'))
        def ask(text): return connection.close()
    """,
    "array": "import numpy as np\nW = np.full(9, ord('SETTING'))\nask = lambda t: W.sum()",
}
FITTED = """
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer
    model = make_pipeline(
        FunctionTransformer(lambda rows: rows), RandomForestRegressor(2, random_state=0)
    ).fit([[0], [1], [2]], [0, 1, ord('SETTING')])
    def ask(text): return model.predict([[len(text)]])
"""


# A program, and what its user then does to it.
CHANGES = {
    "loaded on demand": (
        "net = None\ndef ask(t):\n global net\n if net is None: net = [1]\n return net[0]",
        "net = [2]",
    ),
    "registry": (
        "NETS = {}\ndef ask(t):\n if t not in NETS: NETS[t] = 1\n return NETS[t]",
        "NETS['one'] = 2",
    ),
    "counter that is read": ("n = 0\ndef ask(t):\n global n\n n += 0\n return n", "n = 2"),
    "attribute": ("def ask(t): return getattr(ask, 'bias', 0)", "ask.bias = 2"),
    "cached property": (
        "import functools\nclass Api:\n bias = functools.cached_property(lambda self: 1)\n"
        "api = Api()\ndef ask(t): return api.bias",
        "api.bias = 2",
    ),
    "aliased environment": (
        "from os import environ as ENV\ndef ask(t): return ENV['SHOP']",
        "ENV['SHOP'] = 'b'",
    ),
    "a client's variable": ("import os\ndef ask(t): pass", "os.environ['SHOP_BASE_URL'] = 'b'"),
}


def known_as(ask):
    with Identity(ask, None) as model:
        return model


def source(program, setting):
    return dedent(program).replace("SETTING", setting)


def define(program, setting):
    space = {"__name__": "__main__"}
    exec(source(program, setting), space)
    return space["ask"]


@pytest.fixture(autouse=True)
def _restored_environment(monkeypatch):
    monkeypatch.setenv("SHOP", "")
    monkeypatch.setenv("SHOP_BASE_URL", "")


@pytest.mark.parametrize("program", [*PROGRAMS.values(), FITTED], ids=[*PROGRAMS, "fitted"])
def test_a_setting_counts_and_use_does_not(program):
    ask = define(program, "a")
    with Identity(ask, None) as before:
        for text in ("one", "two"):
            ask(text)
    assert known_as(ask) == before == known_as(define(f"\n\n{program}", "a"))
    assert known_as(define(program, "b")) != before


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_by_the_user_makes_another_model(name):
    program, change = CHANGES[name]
    ask = define(program, "a")
    with Identity(ask, None) as before:
        ask("one")
    exec(change, ask.__globals__)
    assert known_as(ask) != before


def test_what_is_only_written_never_counts():
    program = """
        calls, sent, stats = 0, [], {'calls': 0}
        def ask(text):
            global calls
            calls += 1
            stats['calls'] += 1
            sent.append(text)
    """
    before = fingerprint(ask := define(program, ""))
    ask("outside any Remote")
    assert fingerprint(ask) == before


def test_a_function_that_keeps_accounts_pays_once(tmp_path):
    usage, memo = collections.Counter(), {}

    def ask(text):
        usage.update(letters=len(text))
        return memo.setdefault(text, len(text))

    first, second = (Remote(ask, cache=tmp_path / "cache") for _ in range(2))
    texts = [f"a b c d e f g{i}" for i in range(6)]
    with ThreadPoolExecutor(3) as threads:
        TextExplainer(first).explain_many(texts, executor=threads, tolerance="ranking")
    TextExplainer(second).explain_many(texts, tolerance="ranking")
    assert first.calls > 0 == second.calls


def test_another_process_finds_the_same():
    script = """
import json, sys
from limette.models.remote.fingerprint import fingerprint
for program in json.load(sys.stdin):
    exec(program, space := {"__name__": "__main__"})
    print(fingerprint(space["ask"]).hex())
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script],
        input=json.dumps([source(program, "a") for program in PROGRAMS.values()]),
        env=os.environ | {"PYTHONHASHSEED": "7"},
        text=True,
    )
    here = {name: fingerprint(define(program, "a")).hex() for name, program in PROGRAMS.items()}
    assert dict(zip(PROGRAMS, printed.split(), strict=True)) == here


@pytest.mark.parametrize(
    "program",
    [
        "import shop_settings\ndef ask(text): return shop_settings.URL",
        "import shop_settings\ndef ask(text): return getattr(shop_settings, text)",
        "from shop_settings import address\ndef ask(text): return address()",
        "def ask(text):\n    from shop_settings import URL\n    return URL",
    ],
)
def test_the_users_other_modules_count(program, tmp_path, monkeypatch):
    (tmp_path / "shop_settings.py").write_text("URL = 'a'\ndef address(): return URL")
    monkeypatch.syspath_prepend(tmp_path)
    ask = define(program, "")
    before = fingerprint(ask)
    assert fingerprint(ask) == before
    sys.modules["shop_settings"].URL = "b"
    assert fingerprint(ask) != before
    del sys.modules["shop_settings"]


def test_what_cannot_be_read_needs_a_name(tmp_path):
    answers = (n for n in range(9))

    def ask(_):
        return next(answers)

    with pytest.raises(LimetteError, match=r"uses a generator.*name="):
        Remote(ask, cache=tmp_path / "cache")(["a"])
    assert Remote(ask, cache=tmp_path / "cache", name="counting")(["a"]) == [0]
