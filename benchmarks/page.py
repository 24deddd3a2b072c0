"""The page of the manual, which is also the store of every study's latest result."""

import re

from benchmarks import data_sets, headlines
from benchmarks.processes import ROOT
from benchmarks.studies import STUDIES, named

PAGE = ROOT / "docs" / "benchmarks.md"
_SECTION = re.compile(r"^<!-- study (\w+) -->$(.*?)^<!-- end -->$", re.MULTILINE | re.DOTALL)


def sections(text):
    """Each study's part of a page."""
    return {name: body.strip() for name, body in _SECTION.findall(text)}


def assemble(results):
    """The page around these studies' sections."""
    default, long = (", ".join(f"`{name}`" for name in named(long=flag)) for flag in (False, True))
    body = "".join(
        f"<!-- study {name} -->\n\n{results[name]}\n\n<!-- end -->\n"
        for name in STUDIES
        if name in results
    )
    return f"""# Benchmarks

{headlines.table(results)}
Limette beside the `lime` package, and beside Captum and shap where they apply. Tools that are
compared run in the same study on the same machine, so the ratios carry over to other machines
better than the times do. Every tool and model has one thread, unless a row says otherwise. Only
the study `trees` lets Limette read a model's insides. The others measure sampling, which is what
a model gets that it cannot read.

## Running them

Get the [data sets](#data-sets), and name their folder in `LIMETTE_DATA`.

| Command | Runs | Takes |
| --- | --- | --- |
| `make bench` | {default} | Under 30 minutes on 2 cores, with no torch and no model to download |
| `make bench-long` | Those, and {long} | Hours, with torch and four networks |
| `.venv/bin/python -m benchmarks growth many` | The studies named | |

Each study rewrites its own section of this page when it ends, and the table above follows. The last
lines of a section name its study, its software and, where it holds times, its hardware. `--quick`
runs tiny sizes and leaves the page alone.

{body}
{data_sets.section()}"""


def update(results, path=PAGE):
    """Put these studies' sections on the page, and keep the others as they stand."""
    standing = sections(path.read_text(encoding="utf-8")) if path.exists() else {}
    path.write_text(assemble(standing | results), encoding="utf-8")
