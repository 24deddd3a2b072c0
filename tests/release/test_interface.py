"""What programs were written against must stay. Additions are allowed.

The fixture was recorded from commit 9b09abe by `interface.py`. Never remake it.
"""

import json
import pkgutil
from pathlib import Path

import pytest

from tests.release import interface

FIXTURE = Path(__file__).parents[1] / "fixtures" / "release-1-interface.json"
RELEASED = json.loads(FIXTURE.read_text(encoding="utf-8"))


def broken_arguments(before, now):
    """Those that a call written for `before` would miss, or that it would have to add."""
    old, new = ({text.split(":")[0]: text for text in texts} for texts in (before, now))
    broken = [
        text
        for name, text in old.items()
        # One that was required may gain a default.
        if text not in (new.get(name), new.get(name, "").split(" = ")[0])
    ]
    broken += [
        text
        for name, text in new.items()
        if name not in old and "=" not in text
        if ": var_" not in text
    ]
    placed = [name for name, text in old.items() if ": positional" in text]
    return broken + [name for name, found in zip(placed, new, strict=False) if name != found]


@pytest.mark.parametrize(
    ("now", "is_broken"),
    [
        (["a: positional_or_keyword", "b: keyword_only = 1", "c: keyword_only = 2"], False),
        (["a: positional_or_keyword = 0", "b: keyword_only = 1"], False),
        (["a: positional_or_keyword"], True),
        (["a: positional_or_keyword", "b: keyword_only = 2"], True),
        (["a: keyword_only", "b: keyword_only = 1"], True),
        (["a: positional_or_keyword", "b: keyword_only = 1", "c: keyword_only"], True),
        (["c: positional_or_keyword = 0", "a: positional_or_keyword", "b: keyword_only = 1"], True),
    ],
)
def test_a_break_is_told_from_an_addition(now, is_broken):
    before = ["a: positional_or_keyword", "b: keyword_only = 1"]
    assert bool(broken_arguments(before, now)) == is_broken


@pytest.mark.parametrize("path", RELEASED["names"])
def test_a_released_name_is_as_it_was(path):
    before, now = RELEASED["names"][path], interface.describe(pkgutil.resolve_name(path))
    for part in ("bases", "members"):
        assert set(before.get(part, ())) <= set(now.get(part, ()))
    fields = before.get("fields", [])
    assert now.get("fields", [])[: len(fields)] == fields
    assert not broken_arguments(before.get("arguments", ()), now.get("arguments", ()))


def test_objects_have_their_released_attributes():
    now = interface.attributes()
    lost = {name: set(before) - set(now[name]) for name, before in RELEASED["attributes"].items()}
    assert not any(lost.values()), lost


def test_commands_have_their_released_flags():
    now = interface.commands()
    for line, before in RELEASED["commands"].items():
        command, _, flag = line.partition(" ")
        assert command in now
        if flag:
            assert flag in now[command], line
            found = now[command][flag]
            # A flag that no longer lists its choices takes any.
            choices = before.get("choices", ())
            assert set(choices) <= set(found.get("choices", choices)), line
            assert found | {"choices": None} == before | {"choices": None}, line
    for command, flags in now.items():
        required = {flag for flag, about in flags.items() if about["default"] == "required"}
        if command in RELEASED["commands"]:
            assert {f"{command} {flag}" for flag in required} <= set(RELEASED["commands"])
