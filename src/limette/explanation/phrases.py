"""A phrase of an answer: where it stands, and which sources it rests on."""

import re
from collections.abc import Sequence

from limette.explanation.instances import PromptInstance
from limette.explanation.result import Attribution, Explanation, Span, Unit

# Of the leading source's weight.
_SHARE = 0.25


def locate(phrase: str, answer: str) -> Span | None:
    """Its first place, as whole words if it has such a place. Later ones tend to be echoes."""
    if not (pattern := re.escape(phrase.strip())):
        return None
    found = re.search(rf"(?<!\w){pattern}(?!\w)", answer) or re.search(pattern, answer)
    return found.span() if found else None


def matters(item: Attribution, unit: Unit) -> bool:
    """Whether a single source's weight is well clear of zero, and more than slight."""
    slight, size = slight_weight(unit == "log-odds"), abs(item.weight)
    clearance = max(item.low, -item.high)
    # Only log-odds have a scale. One fact is a small part of a long answer's similarity.
    is_beyond_doubt = unit != "log-odds" and clearance > size / 2
    is_clear = is_beyond_doubt or (size >= slight and clearance >= slight / 2)
    return is_clear and len(item.features) == 1


def supporters(attributions: Sequence[Attribution], unit: Unit) -> list[Attribution]:
    """The sources that clearly speak for a phrase, and are not dwarfed by another that does."""
    clear = [item for item in attributions if item.weight > 0 and matters(item, unit)]
    return [item for item in clear if item.weight >= _SHARE * clear[0].weight]


def slight_weight(in_log_odds: bool) -> float:
    """Less than this matters to nobody: half as much again in odds, or a few points of a share."""
    return 0.4 if in_log_odds else 0.03


def origin_without_sources(result: Explanation) -> str:
    """Where a target came from that is `from_memory`, as the end of a sentence."""
    instance = result.instance
    assert isinstance(instance, PromptInstance)
    origin = "the model answered from memory"
    if not instance.is_question_apart:
        origin += " or from the part that is never removed"
    # A network reads the answer up to a phrase, and may be repeating that.
    if result.unit != "score" and not instance.answer.strip().startswith(str(result.target)):
        origin += ", or went on from what it had said"
    return f"if it is the model's own, {origin}" if instance.is_given else origin
