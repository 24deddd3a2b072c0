"""Run the Python blocks of a page as a reader would."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
NEURAL_PAGES = [ROOT / "docs" / name for name in ("neural.md", "pairs.md", "prompts.md")]
OTHER_PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - set(NEURAL_PAGES))]

_BLOCK = re.compile(r"^ *```python\b.*\n((?:.*\n)*?) *```$", re.MULTILINE)


def program(markdown):
    """The blocks as one program, each at its own line, so that a traceback points into the page."""
    code = ""
    for block in _BLOCK.finditer(markdown):
        code += "\n" * (markdown.count("\n", 0, block.start(1)) - code.count("\n"))
        code += textwrap.dedent(block[1])
    return code


def with_code(pages):
    return [page for page in pages if program(page.read_text(encoding="utf-8"))]


def run(page, tmp_path):
    """In a process of its own, since a page may change what `import lime` gives."""
    script, empty = tmp_path / f"{page.stem}_md.py", tmp_path / "empty"
    script.write_text(program(page.read_text(encoding="utf-8")), encoding="utf-8")
    empty.mkdir()
    return subprocess.run(
        [sys.executable, script],
        cwd=empty,
        env={**os.environ, "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )
