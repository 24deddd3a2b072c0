"""How each kind of finding is worded."""

from collections.abc import Callable
from typing import Any

from limette.explanation.finding import Finding
from limette.render.sections.base import Section

# The table of kinds.
_SECTIONS: dict[str, Callable[[Any], Section]] = {}


def section_of(finding: Finding) -> Section:
    """What its views show."""
    return _SECTIONS[finding.kind](finding)
