"""The column that `--id` names."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from limette.cli.messages import note, quoted
from limette.cli.reading.names import named
from limette.explanation.ids import id_text, plain_id

# Without leading zeros, which are part of an id, and short enough for any reader of JSON.
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")


def id_column(wanted: str, names: Sequence[str]) -> str:
    """Its name as the file spells it."""
    return named("--id", [wanted], names)[0]


def read_ids(cells: Iterable[Any]) -> list[Hashable]:
    """Texts as typed, or integers if they all are, so that every format gives the same ids."""
    texts = ["" if plain_id(cell) is None else id_text(cell).strip() for cell in cells]
    if blank := texts.count(""):
        note(f"{blank:,} of the rows have no id.")
    for text, times in Counter(filter(None, texts)).most_common(1):
        if times > 1:
            note(f"Some rows share an id: {times:,} have {quoted(text)}.")
    are_integers = all(map(_INTEGER.fullmatch, filter(None, texts)))
    return [None if not text else int(text) if are_integers else text for text in texts]


def ids_in_records(wanted: str | None, records: Sequence[dict[str, Any]]) -> list[Hashable] | None:
    """From one key of each, if one is wanted."""
    if wanted is None:
        return None
    key = id_column(wanted, list(dict.fromkeys(name for own in records for name in own)))
    return read_ids(own.get(key) for own in records)
