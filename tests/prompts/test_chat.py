"""`Chat` against a server of the test's own, on 127.0.0.1."""

import json
import pickle
import socket
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import limette
from limette.cli import main
from tests.prompts.toys import SOURCE, answer, case

KEY = "sk-test/0123456789abcdef"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        message = {"role": "assistant", "content": answer(body["messages"])}
        status, reply = next(self.server.script, (200, {"choices": [{"message": message}]}))
        content = json.dumps(reply).replace("/", r"\/").encode()
        self.send_response(status)
        for header in {"Content-Type": "application/json", "Retry-After": "0.01"}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as own:
        own.requests, own.script = [], iter(())
        own.url = f"http://127.0.0.1:{own.server_port}/v1"
        threading.Thread(target=own.serve_forever, args=(0.01,), daemon=True).start()
        yield own
        own.shutdown()


def test_the_key_goes_to_the_server_and_nowhere_else(server, tmp_path):
    options = {"base_url": server.url, "cache": tmp_path / "answers.db"}
    chat = limette.Chat("small", parameters={"max_tokens": 9}, **options)
    explainer = limette.PromptExplainer(chat)
    exp = explainer.explain(case(12, 4))
    assert (exp.attributions[0].name, chat.calls) == (SOURCE, exp.model_calls)
    path, authorization, body = server.requests[0]
    assert (path, authorization) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert (body["model"], body["temperature"], body["max_tokens"]) == ("small", 0, 9)
    kept = [
        pickle.dumps(explainer),
        pickle.dumps(exp),
        *(f.read_bytes() for f in tmp_path.iterdir()),
    ]
    assert not any(KEY.encode() in data for data in kept)

    again = limette.Chat("small", parameters={"max_tokens": 9}, **options)
    assert (limette.PromptExplainer(again).explain(case(12, 4)), again.calls) == (exp, 0)
    other = limette.Chat("small", parameters={"temperature": None}, **options)
    assert (other(["In Lyon."]), other.calls) == (["Lyon"], 1)
    assert "temperature" not in server.requests[-1][2]


@pytest.mark.parametrize(
    ("status", "cure"), [(401, "OPENAI_API_KEY"), (404, "base_url"), (200, "no chat completion")]
)
def test_an_error_that_quotes_the_key_is_told_without_it_and_not_repeated(server, status, cure):
    server.script = iter([(status, {"error": {"message": f"No such key: {KEY}", "code": KEY}})])
    with pytest.raises(limette.LimetteError, match=cure) as raised:
        limette.PromptExplainer(limette.Chat("small", base_url=server.url)).explain(case(5, 1))
    error = raised.value
    assert KEY[-16:] not in "".join(traceback.format_exception(error)) + repr(vars(error))
    assert (error.__context__, error.__cause__, len(server.requests)) == (None, None, 1)


def test_a_busy_server_is_asked_again_but_not_one_that_is_out_of_credit(server):
    chat = limette.Chat("small", base_url=server.url)
    server.script = iter([(429, {}), (503, {})])
    assert (chat([[{"role": "user", "content": "Lyon?"}]]), chat.calls) == (["Lyon"], 3)
    server.script = iter([(429, {"error": {"code": "insufficient_quota"}})])
    with pytest.raises(limette.LimetteError, match="429"):
        chat(["Lyon?"])
    assert chat.calls == 4


def test_parts_are_joined_and_an_answer_that_never_began_is_not_scored(server):
    chat = limette.Chat("small", base_url=server.url)
    choices = [
        {"message": {"content": [{"type": "text", "text": "Lyon"}]}},
        {"message": {"content": None}, "finish_reason": "length"},
    ]
    server.script = iter([(200, {"choices": [choice]}) for choice in choices])
    assert chat(["Half a character: \ud83d"]) == ["Lyon"]
    with pytest.raises(limette.LimetteError, match="used up its tokens"):
        chat(["Think hard."])


def test_a_checkpoint_knows_the_models_name(server, tmp_path):
    def run(name):
        explainer = limette.PromptExplainer(limette.Chat(name, base_url=server.url))
        return explainer.explain_many([case(8, 1)], checkpoint=tmp_path / "work.jsonl")

    assert run("small") == run("small")
    with pytest.raises(limette.LimetteError, match="model was 'small"):
        run("large")


def test_a_server_that_is_not_running_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        with pytest.raises(ConnectionError, match="server is running"):
            limette.Chat("small", base_url=url, retries=0)(["Hello"])


@pytest.mark.parametrize(
    "options",
    [
        {"base_url": f"http://me:{KEY}@127.0.0.1:1/v1"},
        {"base_url": f"http://127.0.0.1:1/v1?key={KEY}"},
        {"base_url": "127.0.0.1:1"},
        {"key_variable": KEY},
        {"parameters": {"api_key": KEY}},
        {"parameters": {"stream": True}},
    ],
)
def test_bad_options_are_refused_without_quoting_a_key(options):
    with pytest.raises(limette.LimetteError) as raised:
        limette.Chat("small", **{"base_url": "http://127.0.0.1:1/v1"} | options)
    assert KEY not in str(raised.value)


def test_another_explainer_names_the_right_one(server):
    with pytest.raises(limette.LimetteError, match="PromptExplainer"):
        limette.TextExplainer(limette.Chat("small", base_url=server.url))


def test_the_command_asks_a_chat_model(server, tmp_path, capsys):
    (file := tmp_path / "cases.jsonl").write_text(json.dumps(case(12, 4)))
    flags = "--base-url", server.url, "--max-new-tokens", "7", "--cache", str(tmp_path / "a.db")
    assert main(["explain", "chat:org/small:v2", "--prompt-file", str(file), *flags]) == 0
    assert SOURCE in capsys.readouterr().out
    body = server.requests[0][2]
    assert (body["model"], body["max_tokens"]) == ("org/small:v2", 7)
