"""Suggested groups, each with its columns and its evidence."""

from limette.explanation.groups import Evidence, SuggestedGroup, SuggestedGroups
from limette.render.formats import counted, short
from limette.render.sections.base import Section
from limette.render.wording import Phrase

_TITLE = "Columns that move together"
_LONGEST_SENTENCE = 600
_MOST_COLUMNS = 12


def groups_section(found: SuggestedGroups) -> Section:
    """A line for each group. The patterns that were left out are its warnings."""
    warnings = [
        f"{_sentence(own)} {_percent(own.share)} of mixed rows break this, but it is left out: "
        f"{short(own.left_out, _LONGEST_SENTENCE)}."
        for own in found.left_out
    ]
    searched = f"{counted(found.column_count, 'column')} and {counted(found.row_count, 'row')}"
    if not found:
        return Section(_TITLE, [Phrase(f"No groups to suggest in {searched}.")], warnings=warnings)
    lead = [
        Phrase(counted(len(found), "group"), "number"),
        Phrase(f" in {searched}. Without {'them' if len(found) > 1 else 'it'}, "),
        Phrase(_percent(found.share), "number"),
        Phrase(" of mixed rows break a pattern of the data."),
    ]
    notes = [
        "A mixed row has each column drawn on its own. Samples keep some of the row's values, and "
        'so break a pattern less often. Pass this as groups=, or use groups="auto".'
    ]
    head, rows = ("Group", "Evidence", "Broken"), list(map(_line, found.groups))
    return Section(_TITLE, lead, head, rows, 1, notes=notes, warnings=warnings)


def _line(group: SuggestedGroup) -> tuple[str, str, str]:
    names = [short(column, 40) for column in group.columns[:_MOST_COLUMNS]]
    if more := len(group.columns) - len(names):
        names.append(f"and {more:,} more")
    evidence = [f"{short(own.kind).capitalize()}. {_sentence(own)}" for own in group.evidence]
    text = "\n".join([f"Columns: {', '.join(names)}", *evidence])
    return short(group.name, 40), text, _percent(group.share)


def _sentence(evidence: Evidence) -> str:
    return short(evidence.sentence, _LONGEST_SENTENCE)


def _percent(share: float) -> str:
    """With no rounding to all or none."""
    return ">99%" if share > 0.99 else f"{share:.1%}" if share < 0.095 else f"{share:.0%}"
