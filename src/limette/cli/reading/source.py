"""One input file, with the flags that describe it. Nothing here needs pandas."""

import gzip
import io
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from limette import LimetteError
from limette.cli.flags import FileFlags, flag
from limette.cli.messages import first_line

JSON_LINES = (".jsonl", ".ndjson")
TABLES = (".csv", ".tsv", ".parquet", *JSON_LINES, ".xlsx")
LAYOUT_FLAGS = ("delimiter", "skip_rows", "skip_footer", "no_header", "sheet")


@dataclass(frozen=True, slots=True)
class Source:
    """A file. The background has flags of its own, since it may be written another way."""

    path: Path
    flags: FileFlags
    prefix: str = ""

    def __str__(self) -> str:
        return repr(str(self.path))

    @property
    def suffix(self) -> str:
        """The ending that names its format, in lower case: `.csv` for `rows.csv.gz` too."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    def flag(self, name: str) -> str:
        """This file's flag for a field of `FileFlags`."""
        return flag(self.prefix + name)

    def error(self, number: int, cause: str) -> LimetteError:
        """An error about a line or row. `cause` ends the sentence, and gives the cure."""
        unit = "row" if self.suffix in (".parquet", ".xlsx") else "line"
        return LimetteError(f"{self}, {unit} {number}, {cause}")

    def refuse_flags(self, *names: str) -> None:
        """Refuse these fields of `FileFlags`, which the file's reader would ignore."""
        for name in names:
            if getattr(self.flags, name) != getattr(FileFlags, name):
                raise LimetteError(f"{self.flag(name)} does not apply to {self}. Leave it out.")

    def read(self, parse: Callable[[io.BytesIO], Any]) -> Any:
        """What `parse` makes of the file, unpacked if its name ends in `.gz`."""
        packed = self.path.suffix.lower() == ".gz"
        try:
            data = self.path.read_bytes()
            return parse(io.BytesIO(gzip.decompress(data) if packed else data))
        except Exception as error:  # A damaged file can raise anything.
            cure = f"Check the path, and that it is a whole {self.path.suffix} file."
            raise LimetteError(f"Cannot read {self}: {first_line(error)}. {cure}") from error

    def read_lines(self) -> list[str]:
        """The whole file. A legacy encoding must be named, since guesses are often wrong."""
        data = self.read(io.BytesIO.getvalue)
        try:
            text = data.decode(self.flags.encoding or json.detect_encoding(data))
        except (LookupError, UnicodeError) as error:
            cure = f"Give {self.flag('encoding')}, such as cp1252 (Western) or cp932 (Shift-JIS)."
            raise LimetteError(f"Cannot read {self}: {first_line(error)}. {cure}") from error
        return list(io.StringIO(text.removeprefix("\ufeff"), newline=None))

    def read_records(self) -> dict[int, dict[str, Any]]:
        """JSON objects by line. `pd.read_json` names no line, and rounds integers beside a gap."""
        self.refuse_flags(*LAYOUT_FLAGS)
        records, cure = {}, 'Write one object a line, such as {"name": 1}.'
        for number, line in enumerate(self.read_lines(), 1):
            if not line.strip():
                continue
            try:
                records[number] = json.loads(line)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", first_line(error))
                raise self.error(number, f"is not JSON: {cause}. {cure}") from error
            if not isinstance(records[number], dict):
                raise self.error(number, f"is not an object. {cure}")
        return records
