"""The line under a section that says where it was measured."""

import os
import platform
import re
import textwrap
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from benchmarks.studies import STUDIES

_ALWAYS = "limette", "numpy", "scipy", "scikit-learn"


def _hardware():
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", listing.read_text()) if listing.exists() else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return (
        f"{named[1] if named else platform.processor()}, {cores} logical cores, "
        f"{memory / 2**30:.0f} GiB of memory, {platform.system()} on {platform.machine()}"
    )


def _version(package):
    try:
        return version(package)
    except PackageNotFoundError:  # XGBoost is distributed under two names.
        return version(f"{package}-cpu")


def stamp(name):
    """A study's name, its packages' versions and, if it holds times, the hardware."""
    study = STUDIES[name]
    packages = ", ".join(f"{each} {_version(each)}" for each in (*_ALWAYS, *study.packages))
    where = f" on {_hardware()}," if study.timed else ""
    line = f"*Study `{name}`, run{where} with Python {platform.python_version()}, {packages}.*"
    return textwrap.fill(line, 100, break_on_hyphens=False)
