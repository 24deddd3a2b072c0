"""How each kind of finding is worded."""

from collections.abc import Callable
from typing import Any

from limette.explanation.finding import Finding
from limette.render.sections.base import Section
from limette.render.sections.groups import groups_section
from limette.render.sections.rule import rule_section
from limette.render.sections.what_ifs import what_ifs_section

# The table of kinds.
_SECTIONS: dict[str, Callable[[Any], Section]] = {
    "groups": groups_section,
    "what_if": what_ifs_section,
    "rule": rule_section,
}


def section_of(finding: Finding) -> Section:
    """What its views show."""
    return _SECTIONS[finding.kind](finding)
