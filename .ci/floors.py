"""Print the oldest allowed version of each dependency, and of each in the `files` extra."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["files"]:
    if ">=" not in requirement:
        sys.exit(f"{requirement} has no floor. Give it one in pyproject.toml.")
    print(requirement.replace(">=", "=="))
