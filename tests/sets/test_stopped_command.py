import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import limette
from limette.cli import main
from tests.sets import toys

TEXTS = toys.texts(30)
REPORT = ["report", "tests.sets.test_stopped_command:model", "--text-file", "texts.txt", "--lines"]
STUCK_MODEL = """
import os, time

def model(texts):
    if any("n29" in text for text in texts):
        print("stuck", flush=True)
        time.sleep(60)
        os._exit(1)
    return [len(text) for text in texts]
"""

model = toys.sentiment


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("texts.txt").write_text("\n".join(TEXTS))


def report(monkeypatch, model, *flags):
    monkeypatch.setitem(globals(), "model", model)
    return main([*REPORT, *flags])


@pytest.mark.parametrize(("error", "code"), [(KeyError, 1), (limette.LimetteError, 2)])
def test_a_failed_report_keeps_what_it_finished(monkeypatch, capsys, error, code):
    for name in ("m.partial.jsonl", "m.partial-2.jsonl"):
        assert report(monkeypatch, toys.Fragile("n17", error), "--out", "m.html") == code
        assert f"17 explanations finished so far went to '{name}'" in capsys.readouterr().err
        assert limette.load(name).indices == tuple(range(17))


def test_a_checkpoint_needs_no_second_file(monkeypatch, capsys):
    stopped = toys.Fragile("n17", KeyboardInterrupt)
    assert report(monkeypatch, stopped, "--out", "m.html", "--checkpoint", "kept") == 130
    assert capsys.readouterr().err == "Stopped. Run the command again to resume from 'kept'.\n"
    assert not list(Path().glob("*.jsonl"))


@pytest.mark.parametrize("flags", [["m.jsonl"], ["m.html", "--checkpoint", "kept"]])
def test_a_full_disk_is_one_line(monkeypatch, capsys, flags):
    with toys.room_for(8000):
        assert report(monkeypatch, toys.sentiment, "--out", *flags) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith("Error: Cannot write")


def test_a_full_disk_under_standard_output_is_one_line(monkeypatch, capsys):
    def write(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(sys.stdout, "write", write)
        assert report(monkeypatch, toys.sentiment, "--out", "m.jsonl") == 2
    assert capsys.readouterr().err.splitlines()[-1].endswith("Free some space.")


def test_a_worker_that_dies_once_is_replaced(monkeypatch):
    fragile = toys.Fragile("n17", once=Path("died").resolve())
    assert report(monkeypatch, fragile, "--out", "m.jsonl", "--jobs", "2") == 0
    assert fragile.once.exists()
    toys.assert_same(
        limette.load("m.jsonl"), limette.TextExplainer(toys.sentiment).explain_many(TEXTS)
    )


def test_a_worker_that_keeps_dying_is_one_line(monkeypatch, capsys):
    assert report(monkeypatch, toys.Fragile("n29"), "--out", "m.html", "--jobs", "2") == 1
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith("Error: A worker process died")
    assert len(limette.load("m.partial.jsonl")) > 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_workers_end_with_the_command(name):
    Path("stuck.py").write_text(STUCK_MODEL)
    script = "import sys; from limette.cli import main; sys.exit(main())"
    flags = ["report", "stuck.py:model", *REPORT[2:], "--jobs", "2", "--out", "m.html"]
    with subprocess.Popen(
        [sys.executable, "-c", script, *flags], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as command:
        assert command.stdout.readline() == b"stuck\n"
        command.send_signal(getattr(signal, name))
        # The workers hold these pipes too, so they close only when every process has ended.
        _, said = command.communicate(timeout=30)
    if name == "SIGTERM":
        assert (command.returncode, said.count(b"\n")) == (143, 1)
        assert len(limette.load("m.partial.jsonl")) > 0
