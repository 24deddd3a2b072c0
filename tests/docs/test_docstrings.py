import doctest
import importlib
import inspect
import pkgutil
import re

import pytest

import limette
from limette import compat
from tests.docs.pages import ROOT

SOURCE = ROOT / "src"
WITH_EXAMPLES = sorted(
    ".".join(path.relative_to(SOURCE).with_suffix("").parts)
    for path in SOURCE.rglob("*.py")
    if ">>> " in path.read_text(encoding="utf-8")
)


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_a_docstring_example_runs_as_it_stands(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # With no globals, so that an example has to import what it uses.
    outcome = doctest.testmod(importlib.import_module(name), globs={})
    assert outcome.attempted
    assert not outcome.failed


def test_every_class_in_the_reference_has_an_example():
    page = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    named = [pkgutil.resolve_name(name) for name in re.findall(r"^::: (\S+)", page, re.MULTILINE)]
    classes = [value for value in named if inspect.isclass(value)]
    assert limette.TabularExplainer in classes
    assert not [value for value in classes if ">>> " not in value.__doc__]


def test_every_public_class_of_compat_has_an_example():
    names = [found.name for found in pkgutil.walk_packages(compat.__path__, "limette.compat.")]
    classes = {
        value
        for module in (importlib.import_module(name) for name in names if "._" not in name)
        for name, value in inspect.getmembers(module, inspect.isclass)
        if name in getattr(module, "__all__", ())
        or (value.__module__ == module.__name__ and not name.startswith("_"))
    }
    assert {"IndexedCharacters", "LimeError"} <= {value.__name__ for value in classes}
    assert not [value for value in classes if ">>> " not in value.__doc__]
