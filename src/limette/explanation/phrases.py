"""A phrase of an answer: where it stands, and which sources it rests on."""

import re
from collections.abc import Sequence

from limette.explanation.result import Attribution, Span, Unit

# Of the leading source's weight.
_SHARE = 0.25


def locate(phrase: str, answer: str) -> Span | None:
    """Its first place, as whole words if it has such a place. Later ones tend to be echoes."""
    if not (pattern := re.escape(phrase.strip())):
        return None
    found = re.search(rf"(?<!\w){pattern}(?!\w)", answer) or re.search(pattern, answer)
    return found.span() if found else None


def supporters(attributions: Sequence[Attribution], unit: Unit) -> list[Attribution]:
    """The sources that clearly speak for a phrase, and are not dwarfed by another that does."""
    clear = [item for item in attributions if len(item.features) == 1 and item.low > 0]
    least = max([slight_weight(unit == "log-odds"), *(_SHARE * item.weight for item in clear)])
    return [item for item in clear if item.weight >= least]


def slight_weight(in_log_odds: bool) -> float:
    """Less than this matters to nobody: half as much again in odds, or a few points of a share."""
    return 0.4 if in_log_odds else 0.03
