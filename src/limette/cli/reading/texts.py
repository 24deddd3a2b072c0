"""The texts in a file."""

from limette import LimetteError
from limette.cli.flags import TextFlags
from limette.cli.messages import listed, note, quoted
from limette.cli.reading.formats import LAYOUT_FLAGS, READERS, read_sheet
from limette.cli.reading.names import Names, named
from limette.cli.reading.source import Source


def read_texts(source: Source, flags: TextFlags) -> list[str]:
    """A table's column; or a plain file, whole or by line."""
    if flags.lines or source.suffix not in READERS:
        if flags.column is not None:
            raise LimetteError(
                f"{source} is read as plain text, which has no --column. A table's name must end "
                f"in one of {', '.join(READERS)}."
            )
        return _plain(source, flags.lines)
    sheet = read_sheet(source, [flags.column or "text"])
    if flags.column is not None:
        position = sheet.names.index(named("--column", [flags.column], sheet.names)[0])
    elif (usual := Names(sheet.names).find("text", str(source))) is not None:
        position = usual
    elif len(sheet.names) == 1:
        position = 0
        note(f"The texts are the only column of {source}, headed {quoted(sheet.names[0])}.")
    else:
        raise LimetteError(
            f"{source} has the columns {listed(sheet.names)}. Name the texts' one with --column."
        )
    # A gap is an empty text in any format, so that it stops no other text from being explained.
    cells = sheet.columns[position]
    gaps = (
        cells.isna() if hasattr(cells, "isna") else [cell is None or cell != cell for cell in cells]
    )
    texts = ["" if is_gap else cell for cell, is_gap in zip(cells, gaps, strict=True)]
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise LimetteError(
                f"{sheet.place(row)}, has {quoted(text)} where a text should be. "
                "Mend or remove it, or choose another --column."
            )
    return texts


def _plain(source: Source, by_line: bool) -> list[str]:
    source.refuse_flags(*LAYOUT_FLAGS)
    text = "".join(source.read_lines())
    if not text.strip():
        raise LimetteError(f"{source} is empty, so there is nothing to explain. Check the file.")
    return [line for line in text.split("\n") if line.strip()] if by_line else [text.rstrip("\n")]
