"""The prompts in a file. Plain ones and JSON need no extra."""

import json
from collections.abc import Hashable
from typing import Any

from limette import LimetteError
from limette.cli.extras import require
from limette.cli.flags import TextFlags
from limette.cli.messages import listed
from limette.cli.reading.ids import ids_in_records
from limette.cli.reading.names import Names
from limette.cli.reading.source import JSON_LINES, LAYOUT_FLAGS, TABLES, Source
from limette.cli.reading.texts import read_texts
from limette.neighborhoods.prompt.reading import KEYS

_NEEDED = 'Each needs "question" with "context", or "messages", or "prompt".'


def read_prompts(source: Source, ids: str | None = None) -> tuple[list[Any], list[Hashable] | None]:
    """The records of JSON or of a table, with their keys in any letter case; or one plain text.

    They come with the values of the key `ids`, if one is named.
    """
    if source.suffix in JSON_LINES:
        records = list(source.read_records().values())
    elif source.suffix == ".json":
        records = _json(source)
    elif source.suffix in TABLES:
        records = _rows(source)
    else:
        return read_texts(source, TextFlags(), ids)
    if not records:
        raise LimetteError(f"{source} has no prompts. {_NEEDED}")
    names = list(dict.fromkeys(name for record in records for name in record))
    keys = {
        names[at]: key for key in KEYS if (at := Names(names).find(key, str(source))) is not None
    }
    if not set(keys.values()) & {"context", "messages", "prompt"}:
        raise LimetteError(f"The records of {source} have {listed(names)}. {_NEEDED}")
    prompts = [{keys.get(name, name): value for name, value in own.items()} for own in records]
    return prompts, ids_in_records(ids, records)


def _json(source: Source) -> list[dict[str, Any]]:
    source.refuse_flags(*LAYOUT_FLAGS)
    text = "".join(source.read_lines())
    try:
        found = json.loads(text)
    except (ValueError, RecursionError) as error:
        cure = "With one object a line, name it .jsonl."
        raise LimetteError(f"{source} is not JSON: {error}. {cure}") from error
    records = found if isinstance(found, list) else [found]
    if not all(isinstance(record, dict) for record in records):
        raise LimetteError(f"{source} must hold an object or a list of objects. {_NEEDED}")
    return [{"messages": records}] if records and "role" in records[0] else records


def _rows(source: Source) -> list[dict[str, Any]]:
    require("Reading a table", "files", "pandas")
    from limette.cli.reading.formats import read_sheet

    cells = read_sheet(source, KEYS).cells
    rows: list[dict[str, Any]] = cells.astype(object).where(cells.notna(), None).to_dict("records")
    # An empty cell gives no answer.
    return [{name: value for name, value in row.items() if not _is_blank(value)} for row in rows]


def _is_blank(value: object) -> bool:
    return isinstance(value, str) and not value.strip()
