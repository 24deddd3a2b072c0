"""The texts in a file. Plain ones and JSON Lines need no extra."""

from collections.abc import Hashable
from typing import Any

from limette import LimetteError
from limette.cli.extras import require
from limette.cli.flags import TextFlags
from limette.cli.messages import listed, note, quoted
from limette.cli.reading.ids import id_column, ids_in_records, read_ids
from limette.cli.reading.names import Names, named
from limette.cli.reading.source import JSON_LINES, LAYOUT_FLAGS, TABLES, Source


def read_texts(
    source: Source, flags: TextFlags, ids: str | None = None
) -> tuple[list[str], list[Hashable] | None]:
    """A table's column, with any column of `ids`; or a plain file, whole or by line."""
    if flags.lines or source.suffix not in TABLES:
        if ids is not None:
            raise LimetteError(f"{source} is read as plain text: --id is for {listed(TABLES)}.")
        return _plain(source, flags), None
    cells: dict[int, Any]
    if source.suffix in JSON_LINES:
        records = source.read_records()
        names = list(dict.fromkeys(name for record in records.values() for name in record))
        known_by = ids_in_records(ids, list(records.values()))
        name = _chosen(source, names, flags.column, ids)
        cells = {number: record.get(name) for number, record in records.items()}
    else:
        require("Reading a table", "files", "pandas")
        from limette.cli.reading.formats import read_sheet

        sheet = read_sheet(source, [flags.column or "text"])
        names = list(sheet.cells.columns)
        known_by = None if ids is None else read_ids(sheet.cells[id_column(ids, names)])
        rows = sheet.cells[_chosen(source, names, flags.column, ids)]
        cells = rows.astype(object).where(rows.notna(), None).to_dict()
    # A gap is an empty text in any format, so that it stops no other text from being explained.
    texts = {number: "" if cell is None or cell != cell else cell for number, cell in cells.items()}
    for number, text in texts.items():
        if not isinstance(text, str):
            cure = "Mend or remove it, or choose another --column."
            raise source.error(number, f"has {quoted(text)} where a text should be. {cure}")
    return list(texts.values()), known_by


def _chosen(source: Source, names: list[str], column: str | None, ids: str | None) -> str:
    if column is not None or Names(names).candidates("text"):
        return named("--column", [column or "text"], names)[0]
    if ids is not None and len(names) == 2:
        return next(name for name in names if name != id_column(ids, names))
    if len(names) != 1:
        raise LimetteError(
            f"{source} has the columns {listed(names)}. Name the texts' one with --column."
        )
    note(f"The texts are the only column of {source}, headed {quoted(names[0])}.")
    return names[0]


def _plain(source: Source, flags: TextFlags) -> list[str]:
    if flags.column is not None:
        raise LimetteError(f"{source} is read as plain text: --column is for {listed(TABLES)}.")
    source.refuse_flags(*LAYOUT_FLAGS)
    text = "".join(source.read_lines())
    if not text.strip():
        raise LimetteError(f"{source} is empty, so there is nothing to explain. Check the file.")
    return (
        [line for line in text.split("\n") if line.strip()] if flags.lines else [text.rstrip("\n")]
    )
