"""A warning in two parts: what is so, for any reader, and what to do in code, for the analyst."""

import re

_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")
_ADVICE = re.compile(r"Try |\w=")


def split_warning(warning: str) -> tuple[str, str]:
    """Its plain fact, and its advice. The advice may be empty."""
    sentences = _SENTENCE_END.split(warning)
    cut = next((at for at, own in enumerate(sentences) if at and _ADVICE.search(own)), None)
    return (warning, "") if cut is None else (" ".join(sentences[:cut]), " ".join(sentences[cut:]))
