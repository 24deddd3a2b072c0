"""Calling a function in a fresh process, whose threads and peak memory are its own."""

import os
import pickle
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_THREAD_ENDINGS = ("_NUM_THREADS", "_MAX_THREADS", "_MAXIMUM_THREADS", "_THREAD_LIMIT")


def in_child(function, *arguments, one_thread):
    """What a function returns in a new process: on one thread, or with no thread variable set."""
    unset = {name: text for name, text in os.environ.items() if not name.endswith(_THREAD_ENDINGS)}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "call.pickle"
        path.write_bytes(pickle.dumps((function, arguments)))
        command = [sys.executable, "-m", __name__, path, str(one_thread)]
        subprocess.run(
            command, cwd=ROOT, env=unset | ONE_THREAD if one_thread else unset, check=True
        )
        return pickle.loads(path.read_bytes())


def peak_megabytes():
    """The most memory that this process has held, or its parent before it began."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def _answer(path, one_thread):
    # CatBoost and LightGBM count the cores themselves, whatever the variables say.
    if one_thread and hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    function, arguments = pickle.loads(path.read_bytes())
    path.write_bytes(pickle.dumps(function(*arguments)))


if __name__ == "__main__":
    _answer(Path(sys.argv[1]), sys.argv[2] == "True")
