"""The JSON form of each kind of finding, which docs/file-format.md specifies."""

import json
import reprlib
from typing import Any

from limette.explanation.finding import Finding
from limette.explanation.groups import SuggestedGroups
from limette.explanation.json_writing import FORMAT_VERSION
from limette.explanation.rule import Rule
from limette.explanation.what_ifs import WhatIfs

# The table of kinds.
_KINDS: tuple[type[Finding], ...] = (SuggestedGroups, WhatIfs, Rule)


def to_dict(finding: Finding) -> dict[str, Any]:
    """As plain dicts, lists, strings and numbers."""
    fields = json.loads(json.dumps(finding._to_fields()))  # Tuples become lists.
    return {"format_version": FORMAT_VERSION, "kind": finding.kind, **fields}


def from_dict(form: dict[str, Any]) -> Finding:
    """The finding that `to_dict` described."""
    for own in _KINDS:
        if own.kind == form["kind"]:
            return own._from_fields(form)
    raise ValueError(f"'kind' cannot hold {reprlib.repr(form['kind'])}")
