"""A text cut into plain and shaded pieces; a long one, down to the sentences that matter."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from limette.explanation.result import Span
from limette.render.chart import Bar
from limette.render.formats import visible
from limette.render.prose import sentence_starts, wrapping_breaks

GAP = " […] "
_CONTEXT = 40
_LONGEST_MARK = 400
# Markup costs far more than the word inside it, so shaded words have a limit of their own.
_MAX_MARKS = 1500
_MOST_PASSAGES = 200


@dataclass(frozen=True, slots=True)
class Piece:
    """A stretch of text that is safe to show, with the bar that shades it, if one does.

    A gap holds the pieces that it stands for, if they were asked for.
    """

    text: str
    bar: Bar | None = None
    is_gap: bool = False
    folded: tuple["Piece", ...] = ()


@dataclass(frozen=True, slots=True)
class Excerpt:
    """The pieces in reading order, and a sentence on what is left out, if anything is."""

    pieces: list[Piece]
    note: str

    @property
    def unfolds(self) -> bool:
        """Whether its gaps hold the rest of the text."""
        return any(piece.folded for piece in self.pieces)


def excerpt(text: str, drawn: Sequence[Bar], limit: int, *, folding: bool = False) -> Excerpt:
    """About `limit` characters of the text at most. With `folding`, the gaps hold the others."""
    shading = [bar for bar in drawn if not bar.is_pair and bar.item.weight]
    if sum(len(bar.item.spans) for bar in shading) > _MAX_MARKS:
        limit = min(limit, _MAX_MARKS)
    windows, is_cut = [(0, len(text))], False
    if len(text) > limit:
        windows, is_cut = _windows(text, shading, limit)
    cutter, pieces, done = _Cutter(text, shading), list[Piece](), 0
    for start, end in [*windows, (len(text), len(text))]:
        if start > done:
            folded = tuple(cutter.pieces(done, start, is_folded=True)) if folding else ()
            pieces.append(Piece(GAP, is_gap=True, folded=folded))
        pieces += cutter.pieces(start, end)
        done = end
    shown = sum(end - start for start, end in windows)
    note = f"Excerpts: {shown:,} of {len(text):,} characters." if shown < len(text) else ""
    return Excerpt(pieces, note + " A sentence too long to show is cut." * is_cut)


class _Cutter:
    """Makes the pieces of one text, with its hard-wrapped lines joined."""

    def __init__(self, text: str, shading: Sequence[Bar]) -> None:
        marks = ((span, bar) for bar in shading for span in bar.item.spans)
        self._text, self._marks = text, sorted(marks, key=lambda mark: mark[0])
        self._breaks = wrapping_breaks(text)
        self._folded_marks = _MAX_MARKS

    def pieces(self, start: int, end: int, *, is_folded: bool = False) -> list[Piece]:
        # One mark back, since a window may open inside a long one.
        first = max(0, bisect_left(self._marks, start, key=lambda mark: mark[0][0]) - 1)
        last = bisect_left(self._marks, end, key=lambda mark: mark[0][0])
        if is_folded:
            last = min(last, first + self._folded_marks)
            self._folded_marks -= last - first
        pieces, done = [], start
        for (left, right), bar in self._marks[first:last]:
            left, right = max(left, done), min(right, end)
            if left < right:
                pieces += [self._piece(done, left), self._piece(left, right, bar)]
                done = right
        return [piece for piece in [*pieces, self._piece(done, end)] if piece.text]

    def _piece(self, start: int, end: int, bar: Bar | None = None) -> Piece:
        lines = []
        for at in range(bisect_left(self._breaks, (start, start)), len(self._breaks)):
            left, right = self._breaks[at]
            if right > end:
                break
            lines.append(self._text[start:left])
            start = right
        joined = " ".join([*lines, self._text[start:end]])
        return Piece(visible(joined.replace("\r\n", "\n"), keep="\n\t"), bar)


def _windows(text: str, shading: Sequence[Bar], limit: int) -> tuple[list[Span], bool]:
    """The sentences with the features and then their neighbours, while room lasts.

    Only a sentence that is longer than all the room is cut. The flag says whether one was.
    """
    starts, spans = sentence_starts(text), list(islice(_in_turn(shading), _MOST_PASSAGES))
    if not spans:
        end = starts[bisect_right(starts, limit) - 1]
        return [(0, end or limit)], not end

    def sentences(span: Span, neighbours: int) -> Span:
        first = bisect_right(starts, span[0]) - 1 - neighbours
        last = bisect_left(starts, span[1]) + neighbours
        return starts[max(first, 0)], starts[min(last, len(starts) - 1)]

    context = max(_CONTEXT, min(5 * _CONTEXT, limit // (3 * len(spans))))
    chosen: list[Span] = []
    for neighbours in (0, 1):
        for span in spans:
            left, right = window = sentences(span, neighbours)
            if right - left > limit and not neighbours:
                near = _between_words(text, *span, context)
                window = max(left, near[0]), min(right, near[1])
            wider = _merged([*chosen, window])
            if not chosen or sum(end - start for start, end in wider) <= limit:
                chosen = wider
    return chosen, not {edge for window in chosen for edge in window} <= set(starts)


def _in_turn(shading: Sequence[Bar]) -> Iterator[Span]:
    """Each feature's first occurrence, then each one's second, and so on."""
    for turn in range(max((len(bar.item.spans) for bar in shading), default=0)):
        for start, end in (bar.item.spans[turn] for bar in shading if turn < len(bar.item.spans)):
            yield start, min(end, start + _LONGEST_MARK)


def _between_words(text: str, start: int, end: int, context: int) -> Span:
    """The span with its context, cut at spaces where the script has them."""
    left, right = max(0, start - context), min(len(text), end + context)
    if left > 0:
        left = max(left, text.find(" ", left, start) + 1)
    if right < len(text) and (space := text.rfind(" ", end, right)) > 0:
        right = space
    return left, right


def _merged(spans: Sequence[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1] + len(GAP):
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
