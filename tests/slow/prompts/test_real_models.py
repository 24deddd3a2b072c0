"""Trained models: through the command, the example, and a real chat server on 127.0.0.1."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import limette
from limette.cli import main
from tests.docs.examples import printed_by

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.slow

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SOURCE = "The warehouse is in Lyon."
CASE = {
    "question": "In which city is the warehouse?",
    "context": f"We sell tea. Orders leave daily. {SOURCE} Refunds take a week. We close at six.",
}


def test_the_example_traces_a_wrong_answer_to_its_source(tmp_path):
    printed_by("wrong_answer.py", "--out", tmp_path / "why.json")
    exp = limette.load(tmp_path / "why.json")
    assert "30 days" in exp.target
    assert exp.attributions[0].name == "Unopened boxes can be returned for 30 days."


def test_a_chat_template_is_used_as_the_pipeline_uses_it():
    pipeline = limette.from_pretrained(CHAT_MODEL)
    assert pipeline.model.dtype == torch.float32 or pipeline.device.type != "cpu"
    messages = [
        {"role": "system", "content": "We sell tea."},
        {"role": "user", "content": "What is the capital of France?"},
        {"role": "assistant", "content": "The capital of France is Paris."},
    ]
    exp = limette.PromptExplainer(pipeline).explain(messages)
    ids = pipeline.tokenizer.apply_chat_template(messages, return_tensors="pt")["input_ids"]
    with torch.no_grad():
        chances = pipeline.model(ids.to(pipeline.device)).logits[0, :-1].softmax(-1).cpu()
    # The template ends the answer with two tokens of its own.
    expected = chances.gather(-1, ids[0, 1:, None])[-9:-2].prod().item()
    assert exp.prediction == pytest.approx(expected, rel=1e-3)
    assert exp.from_memory


def test_the_command_explains_an_encoder_decoder(tmp_path, capsys):
    (file := tmp_path / "cases.jsonl").write_text(json.dumps(CASE))
    assert main(["explain", "hf:google/flan-t5-small", "--prompt-file", str(file), "--json"]) == 0
    form = json.loads(capsys.readouterr().out)
    assert (form["target"], form["attributions"][0]["name"]) == ("Lyon", SOURCE)


def test_the_tokens_that_were_generated_are_scored_though_the_text_hides_some(tmp_path):
    model, tokenizer = pair = limette.from_pretrained("google/flan-t5-small")
    explainer = limette.PromptExplainer(pair, template="{context} {question}")
    asked = {"question": "Where is the shop?", "context": "We sell tea. The shop is in Łódź."}
    (exp,) = many = explainer.explain_many([asked], checkpoint=tmp_path / "work.jsonl")
    ids = tokenizer("{context} {question}".format(**asked), return_tensors="pt").to(model.device)
    made = model.generate(
        **ids, max_new_tokens=20, output_logits=True, return_dict_in_generate=True
    )
    chances = torch.cat(made.logits).softmax(-1).max(-1).values[:-1]
    assert exp.prediction == pytest.approx(chances.prod().item(), rel=1e-3)
    assert "<unk>" in exp.target
    assert any("lacks some of the answer's" in warning for warning in exp.warnings)
    assert explainer.explain_many([asked], checkpoint=tmp_path / "work.jsonl") == many


@pytest.fixture
def served(tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", CHAT_MODEL]
    command += "--host", "127.0.0.1", "--port", str(port), "--dtype", "float32"
    log = tmp_path / "server.log"
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as server:
        try:
            deadline = time.monotonic() + 300
            while not _is_listening(port):
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_chat_explains_a_served_model(served, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    chat = limette.Chat(CHAT_MODEL, base_url=served, parameters={"max_tokens": 9}, concurrency=2)
    exp = limette.PromptExplainer(chat).explain(CASE, num_samples=14)
    assert exp.for_target("Lyon").attributions[0].name == SOURCE
    assert chat.calls == exp.model_calls == 14
