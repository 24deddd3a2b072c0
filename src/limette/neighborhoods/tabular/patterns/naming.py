"""A name for a group, from those of its columns. `names.lead_of` reads it back."""

import re
from collections import Counter
from collections.abc import Sequence

from limette.neighborhoods.tabular.names import shared_prefix
from limette.neighborhoods.tabular.patterns.pattern import Pattern

_LONGEST_PAIR = 18  # It must leave room for two values in a figure's label.
_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
# Words that many names share, and that say nothing of what they are about.
_EMPTY_WORDS = frozenset(
    {"cat", "col", "column", "count", "feat", "feature", "field", "has", "num", "total", "var"}
)


def group_name(patterns: Sequence[Pattern], names: Sequence[str]) -> str:
    """From its patterns and its variables' names, each with the surest pattern's first."""
    lead = names[0]
    if patterns[0].kind == "exclusion":  # It has no leader, so take the one that ties the others.
        uses = Counter(variable.name for pattern in patterns for variable in pattern.variables)
        lead = max(names, key=uses.__getitem__)
    if len(names) == 1:
        return lead
    for pattern in patterns:
        if len(pattern.variables) == len(names):
            if pattern.kind in ("one-to-one", "many-to-one"):  # Its value says it all.
                return pattern.variables[0].name
            if pattern.kind in ("sum", "product"):
                lead = pattern.variables[0].name
    if word := _shared_word(names):
        start = shared_prefix(names) or ""
        return start if start.startswith(word) else word
    pair = " and ".join(names)
    if len(names) == 2 and len(pair) <= _LONGEST_PAIR and " etc." not in pair:
        return pair
    return f"{lead.removesuffix(' etc.')} etc."


def _shared_word(names: Sequence[str]) -> str | None:
    """One that begins some of the names, and is in nearly all: `Garage`."""
    firsts = Counter(word[0] for word in map(_WORD.match, names) if word and len(word[0]) > 2)
    for word, _ in firsts.most_common():
        is_shared = sum(word.casefold() in name.casefold() for name in names) >= 0.8 * len(names)
        if is_shared and word.casefold() not in _EMPTY_WORDS:
            return word
    return None
