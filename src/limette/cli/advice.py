"""The library's advice, spelled as flags."""

import re
from collections.abc import Iterable
from dataclasses import fields

from limette.cli import flags

_PANELS = (
    *(flags.ModelFlags, flags.RemoteFlags, flags.MethodFlags),
    *(flags.TableFlags, flags.TextFlags, flags.PromptFlags, flags.ImageFlags, flags.SeriesFlags),
)
_NAMES = [option.name for panel in _PANELS for option in fields(panel)]
# Without a value, only a name with an underscore cannot be a plain word.
_OPTION = re.compile(
    rf"\b(?P<set>{'|'.join(_NAMES)})=(?P<quote>['\"]?)(?P<value>[a-z_]+|\d+(?:\.\d+)?)(?P=quote)"
    rf"|\b(?P<named>{'|'.join(name for name in _NAMES if '_' in name)})\b"
)


def as_flags(sentence: str) -> str:
    """With `--link logit` for `link="logit"`."""
    return _OPTION.sub(_spelled, sentence)


def advised_flags(warnings: Iterable[str]) -> list[str]:
    """Those that the warnings say to try. The warnings are data, and so stay as they are."""
    advice = (warning.partition("Try ")[2] for warning in warnings)
    return list(dict.fromkeys(_spelled(found) for own in advice for found in _OPTION.finditer(own)))


def _spelled(found: re.Match[str]) -> str:
    if found["named"]:
        return flags.flag(found["named"])
    return f"{flags.flag(found['set'])} {found['value']}"
