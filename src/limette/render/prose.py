"""The shape of running text: where a mail program broke its lines, and where its sentences end."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from limette.explanation.result import Span

# A line, after the marks that quote it in a reply.
_LINE = re.compile(
    r"^[^\S\n]*(?P<quoting>(?:> ?)*+)[^\S\n]*(?P<words>\S(?:[^\n]*\S)?)?", re.MULTILINE
)
# The columns at which programs wrap text. A line is full if it reaches this share of the longest.
_NARROWEST, _WIDEST, _FULL = 45, 100, 0.85
# A header, a comment or a row of a table, and then the item of a list.
_SET_APART = re.compile(r"[|:#}]|\w+>|[\w-]+: |.*(?:\t|\S {3,}\S)")
_ITEM = re.compile(r"\(?(?:\d{1,2}|[a-z])[.)] |\* |(?!--\s?\w)[^\w\"'“‘(\[*]")

_CLOSERS = r"""["'”’»)\]」』）]*"""
_END = re.compile(
    rf"(?P<stop>[.!?।؟])(?={_CLOSERS}\s){_CLOSERS}\s+|[。！？]+{_CLOSERS}\s*|\n\s*\n\s*"
)
# Mr., Messrs., U.S., e.g., vs. and the first dots of three. In doubt, the sentence goes on.
_ABBREVIATION = re.compile(r"(?:\b[A-Z][a-z]{0,5}|\b[a-z]|\b(?:vs|cf|etc|approx|incl|mrs?|dr)|\.)$")
_NAME = re.compile(r"\b[A-Z][a-z]+$")  # As in Yahoo! Mail.
# A quotation or an aside is part of the sentence around it. A mark with no partner near is not one.
_PAIRS = zip('「『（“«("', '」』）”»)"', strict=True)
_ENCLOSED = re.compile(
    "|".join(rf"[{a}](?=\S)(?:(?!\n\s*\n)[^{a}{b}]){{1,300}}[{b}]" for a, b in _PAIRS)
)
_NO_STOPS = str.maketrans(dict.fromkeys(".!?।؟。！？", "_"))
_LOOK_BACK = 10


def wrapping_breaks(text: str) -> list[Span]:
    """In order, what stands between a line that ends only because it was full, and the next."""
    found: list[Span] = []
    # A paragraph ends at an empty line, or where the depth of quotation changes.
    for _, paragraph in groupby(_LINE.finditer(text), _depth):
        full = list(_full_lines([line for line in paragraph if line["words"]]))
        # Lines that each end a sentence were more likely typed so.
        if any(_runs_on(line["words"], following["words"]) for line, following in full):
            found += [(line.end(), following.start("words")) for line, following in full]
    return found


def _depth(line: re.Match[str]) -> int | None:
    return line["quoting"].count(">") if line["words"] else None


def _full_lines(lines: list[re.Match[str]]) -> Iterator[tuple[re.Match[str], re.Match[str]]]:
    """Each with the line that carries it on."""
    width = max((len(line["words"]) for line in lines if len(line["words"]) <= _WIDEST), default=0)
    for line, following in pairwise(lines):
        own, then = line["words"], following["words"]
        reach = len(own) + 1 + len(then[:_WIDEST].split()[0])
        is_full = len(own) <= _WIDEST and reach >= max(_NARROWEST, _FULL * width)
        if is_full and not (_SET_APART.match(own) or _SET_APART.match(then) or _ITEM.match(then)):
            yield line, following


def _runs_on(line: str, following: str) -> bool:
    is_mid_sentence = line[-1].isalpha() or line[-1] == ","
    return is_mid_sentence and following[0].isalpha() and not following[0].isupper()


def sentence_starts(text: str) -> list[int]:
    """From 0 to the text's length. It errs towards long sentences, as a cut may lose a `not`."""
    has_capitals, starts = not text.islower(), [0]
    # Up to its closing mark, since what follows that may deny it: 「最高！」とは言えません。
    unquoted = _ENCLOSED.sub(lambda own: own[0].translate(_NO_STOPS), text)
    for end in _END.finditer(unquoted):
        before = text[max(end.start() - _LOOK_BACK, 0) : end.start()].rstrip()
        following = text[end.end() : end.end() + _LOOK_BACK].lstrip("> ")[:1]
        goes_on = following.islower()
        if end["stop"] and end[0].count("\n") < 2:
            is_within = (_ABBREVIATION if end["stop"] == "." else _NAME).search(before)
            if (has_capitals and goes_on) or is_within or following.isdigit():
                continue
        elif end[0].isspace() and (goes_on or before.endswith(",")):  # As in a double-spaced text.
            continue
        if end.end() < len(text):
            starts.append(end.end())
    return [*starts, len(text)]
