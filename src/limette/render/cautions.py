"""A warning in two parts: what is so, for any reader, and what to do in code, for the analyst.

Warnings are plain strings, in old files too, so the parts are told apart by their wording.
"""

import re
from itertools import pairwise

# A user's values and names stand in brackets or quotes, where a full stop ends no sentence.
_QUOTED = re.compile(r"""(?<=data )\(.*\)|\([^()]*\)|(?<!\w)'[^']*'(?!\w)|"[^"]*\"""", re.DOTALL)
_SENTENCE_START = re.compile(r"(?<=\. )[A-Z]")
_ADVICE = re.compile(
    r"(?:Try|Check|Call|Ask|Raise|Put|Use|Make|Let|Pass|To|For|If|About \d\S*|No clear gain"
    r"|Probabilities fit worse) |.*\w=\S",
    re.DOTALL,
)
# Of several named inputs, which one a warning is about.
_ABOUT_A_PART = "This concerns "
# The few facts that name an option themselves, in plain words.
_PLAINLY = {
    r', where link="logit" clips them, so': ", so",
    r"at max_new_tokens=\d+ or": "at the limit set for its length or",
    r"The explainer's own fixed= holds (.*) still, despite change=": r"The search never changes \1",
    r"The draws from training_data": "The samples",
}


def split_warning(warning: str) -> tuple[str, str]:
    """Its plain fact, and its advice, which may be empty.

    Where the fact had to be put in other words, the advice begins with its own.
    """
    first, *others = _sentences(warning)
    cut = next((at for at, own in enumerate(others) if _ADVICE.match(own)), len(others))
    part = [own for own in others[cut:] if own.startswith(_ABOUT_A_PART)]
    plain = first
    for coded, words in _PLAINLY.items():
        plain = re.sub(coded, words, plain)
    advice = [first] * (plain != first) + [own for own in others[cut:] if own not in part]
    return " ".join([plain, *others[:cut], *part]), " ".join(advice)


def _sentences(warning: str) -> list[str]:
    masked = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), warning)
    starts = [0, *(found.start() for found in _SENTENCE_START.finditer(masked)), len(warning) + 1]
    return [warning[start : end - 1] for start, end in pairwise(starts)]
