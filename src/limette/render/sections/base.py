"""What every view of a finding shows."""

from collections.abc import Sequence
from typing import NamedTuple

from limette.render.wording import Phrase


class Section(NamedTuple):
    """Plain text throughout. Users' words in it must have been through `short` or `visible`.

    Attributes:
        title: Its heading on an explanation's page.
        lead: The opening sentence.
        head: The headings of a table, if it has one.
        rows: That table's cells. A line break in one is kept.
        figures: How many of the last columns hold figures, and stand to the right.
        pictures: Each with its caption, as a `data:` address. Only a page shows them.
        notes: Sentences on how to read it.
        warnings: Sentences on what to be careful of.
    """

    title: str
    lead: Sequence[Phrase]
    head: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    figures: int = 0
    pictures: Sequence[tuple[str, str]] = ()
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
