import subprocess
import sys

import pytest

import limette
from tests.sets import toys
from tests.sets.test_checkpoints import run


def test_a_second_call_is_refused_while_the_first_is_at_work(tmp_path):
    path = tmp_path / "work.jsonl"
    (link := path.with_name("link.jsonl")).symlink_to(path)

    def model(batch):
        for name in (path, link):
            with pytest.raises(limette.LimetteError, match="in use by another call"):
                run(name)
        return toys.sentiment(batch)

    assert run(path, model) == limette.load(path) == run(path)


def test_another_process_is_refused_and_a_killed_one_leaves_no_lock(tmp_path):
    path = tmp_path / "work.jsonl"
    # The forked child stands for a pool's worker, which outlives a killed parent.
    script = (
        "import os, sys, limette\n"
        "def model(batch):\n"
        "    if not os.fork(): print(flush=True)\n"
        "    sys.stdin.read(); os._exit(0)\n"
        "limette.TextExplainer(model).explain_many(['a'], checkpoint=sys.argv[1])"
    )
    command = [sys.executable, "-c", script, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        with pytest.raises(limette.LimetteError, match="in use by another call"):
            run(path)
        first.kill()
        first.wait()
        assert len(run(path)) == 12
