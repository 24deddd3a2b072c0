"""Run studies, each in a process of its own, and rewrite their sections of docs/benchmarks.md."""

import argparse
import os
import shutil
import subprocess
import sys

from benchmarks import page
from benchmarks.data import lack
from benchmarks.processes import ONE_THREAD, ROOT
from benchmarks.studies import STUDIES, kept, named
from benchmarks.timing import timed

_PEERS_PYTHON = ROOT / os.environ.get("PEERS_VENV", ".venv-peers") / "bin" / "python"
# The study's own process stamps the section, since the versions are those of its environment.
_STUDY = r"""
import importlib, pathlib, sys
from benchmarks import machine, studies
name, quick, path = sys.argv[1:]
section = importlib.import_module(studies.module(name)).run(quick=quick == "True")
pathlib.Path(path).write_text(f"{section.strip()}\n\n{machine.stamp(name)}", encoding="utf-8")
"""


def _arguments(given):
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    default, long = (", ".join(named(long=flag)) for flag in (False, True))
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"by default {default}")
    parser.add_argument("--long", action="store_true", help=f"also {long}")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="tiny sizes; the page stays as it is")
    mode.add_argument(
        "--assemble", action="store_true", help="run nothing; remake the page around its sections"
    )
    arguments = parser.parse_args(given)
    if unknown := sorted(set(arguments.names) - set(STUDIES)):
        parser.error(f"no study is named {', '.join(unknown)}. Choose from {', '.join(STUDIES)}.")
    if arguments.assemble and (arguments.names or arguments.long):
        parser.error("--assemble runs nothing, so it takes no NAME and no --long.")
    return arguments


def _chosen(arguments):
    names = [*(arguments.names or named(long=False)), *(named(long=True) if arguments.long else ())]
    # Wall time is measured at the budgets that the study of calls finds.
    return sorted(dict.fromkeys(names), key=lambda name: name == "wall_time")


def _section(name, quick):
    """Run one study and show its result. None if it fails."""
    python = _PEERS_PYTHON if STUDIES[name].apart else sys.executable
    if not shutil.which(python):
        print(f"Skipping {name}: {python} is missing. Run `make peers`.", file=sys.stderr)
        return None
    path = kept(name, quick)
    path.parent.mkdir(parents=True, exist_ok=True)
    print(f"Running {name}", file=sys.stderr)
    command = [python, "-c", _STUDY, name, str(quick), path]
    process, seconds = timed(subprocess.run, command, cwd=ROOT, env=os.environ | ONE_THREAD)
    if process.returncode:
        return None
    section = path.read_text(encoding="utf-8")
    print(section, end="\n\n", flush=True)
    print(f"{name} took {seconds:.0f} s", file=sys.stderr)
    return section


def main(given=None):
    arguments = _arguments(given)
    if arguments.assemble:
        page.update({}, page.PAGE)
        return
    names, unmeasured = _chosen(arguments), []
    for name in names:  # Said first, so that nobody waits an hour to learn of it.
        if message := lack(STUDIES[name].files):
            print(f"Skipping {name}: {message}", file=sys.stderr)
            unmeasured.append(name)
    for name in [name for name in names if name not in unmeasured]:
        section = _section(name, arguments.quick)
        if section is None:
            unmeasured.append(name)
        elif not arguments.quick:
            page.update({name: section}, page.PAGE)
            print(f"Rewrote its section of {page.PAGE}", file=sys.stderr)
    if unmeasured:
        sys.exit(f"Not measured, and unchanged on the page: {', '.join(unmeasured)}. See above.")


if __name__ == "__main__":
    main()
