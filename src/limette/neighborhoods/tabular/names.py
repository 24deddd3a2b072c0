"""What names say: `color` and `red` in `color_red`, and nothing in `No garage`."""

import re
from collections.abc import Sequence

_SEPARATORS = "_=:.- "
_LONGEST_ABSENCE = 32
_ABSENCE = re.compile(r"\W*|0|false|n|n/?a|nan|null|unknown|missing|(no|none|not)([ _].*)?")


def prefixes(name: str) -> list[str]:
    """Each start of a name that a separator follows, the shortest first."""
    ends = (end for end in range(1, min(len(name), 200)) if name[end] in _SEPARATORS)
    return [name[:end] for end in ends if name[end - 1] not in _SEPARATORS]


def without_prefix(name: str, prefix: str) -> str:
    """What follows the prefix and a separator, or else the whole name."""
    rest = name.removeprefix(prefix)
    return rest[1:] if len(rest) > 1 and rest != name and rest[0] in _SEPARATORS else name


def shared_prefix(names: Sequence[str]) -> str | None:
    """The longest one of them all, if there is any."""
    return max(set.intersection(*(set(prefixes(name)) for name in names)), key=len, default=None)


def common_name(names: Sequence[str]) -> str:
    """For one-hot columns: the start that they share, or else their own names."""
    if shared := shared_prefix(names):
        return shared
    return " / ".join(names) if len(names) <= 3 else f"{names[0]} etc."


def lead_of(group: str, names: Sequence[str]) -> str | None:
    """The one that a group is called after: `sex`, `sex etc.` or `sex and age`."""
    for name in names:
        is_first = group.startswith(f"{name} and ") and group[len(name) + 5 :] in names
        if is_first or group in (name, f"{name} etc."):
            return name
    return None


def is_yes(text: str) -> bool:
    """Whether a value, as it is written, is a flag that is on."""
    return text.casefold() in ("1", "true", "yes", "y")


def is_no(text: str) -> bool:
    """Or one that is off."""
    return text.casefold() in ("0", "false", "no", "n")


def is_absence(text: str) -> bool:
    """Whether a value, as it is written, says that there is nothing."""
    return len(text) <= _LONGEST_ABSENCE and bool(_ABSENCE.fullmatch(text.casefold()))
