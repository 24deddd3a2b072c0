"""Where each study's result is kept, and the page of the manual that is made from them."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks" / "results"
PAGE = ROOT / "docs" / "benchmarks.md"
# In the order of the page.
STUDIES = (
    *("wall_time", "calls", "coverage", "calibration", "faithfulness", "own_time"),
    *("compat_time", "growth", "many", "neural_text", "neural_image", "paper"),
)
PACKAGES = (
    *("limette", "lime", "captum", "shap", "numpy", "scipy", "scikit-learn", "scikit-image"),
    *("xgboost", "lightgbm", "torch", "transformers"),
)


def kept(study, quick=False):
    """The file of a study's result. Quick results are kept apart, and never reach the page."""
    return (RESULTS / "quick" if quick else RESULTS) / f"{study}.md"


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
    if package == "xgboost":  # which is distributed under two names
        import xgboost

        return xgboost.__version__
    return version(package)


def assemble():
    """The page, from every study's kept result."""
    sections = "\n\n".join(kept(study).read_text(encoding="utf-8").strip() for study in STUDIES)
    packages = ", ".join(f"{package} {_version(package)}" for package in PACKAGES)
    return f"""# Benchmarks

Limette beside the `lime` package, and beside Captum's `Lime` and shap's `KernelExplainer` where
they apply. Each section gives its method. Tools that are compared run in the same study on the same
machine, so the ratios carry over to other machines better than the times do.

```sh
export LIMETTE_DATA=path/to/data    # the folder of data sets
make bench                          # every study, then this page
python -m benchmarks growth many    # some studies again; --help lists them
```

- **Hardware:** {_hardware()}.
  A study that holds no times may be kept from another machine.
- **Threads:** one for every tool and model, so that the times are the work done.
- **Software:** Python {platform.python_version()}, {packages}.

{sections}
"""
