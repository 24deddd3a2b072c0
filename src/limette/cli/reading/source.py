"""One input file, with the flags that describe it."""

import gzip
import io
import json
import zlib
from dataclasses import dataclass
from pathlib import Path

from limette import LimetteError
from limette.cli.flags import FileFlags, flag
from limette.cli.messages import first_line, quoted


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

    def refuse_flags(self, *names: str) -> None:
        """Refuse these fields of `FileFlags`, which the file's reader would ignore."""
        for name in names:
            if getattr(self.flags, name) != getattr(FileFlags, name):
                raise LimetteError(
                    f"{self.flag(name)} does not apply to the format of {self}. Leave it out."
                )

    def read_bytes(self) -> bytes:
        """The whole file, unpacked if its name ends in `.gz`."""
        try:
            data = self.path.read_bytes()
            return gzip.decompress(data) if self.path.suffix.lower() == ".gz" else data
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise LimetteError(
                f"Cannot unpack {self}: {first_line(error)}. Check that it is a whole .gz file."
            ) from error
        except OSError as error:
            raise LimetteError(f"Cannot read {self}: {error.strerror}. Check the path.") from error

    def read_lines(self) -> list[str]:
        """The whole file. A legacy encoding must be named, since guesses are often wrong."""
        data = self.read_bytes()
        encoding = self.flags.encoding or json.detect_encoding(data)
        try:
            return list(io.StringIO(data.decode(encoding).removeprefix("\ufeff"), newline=None))
        except LookupError as error:
            raise LimetteError(
                f"{self.flag('encoding')} {quoted(encoding)} is unknown. Give a name such as "
                "utf-8, cp1252 or cp932."
            ) from error
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise LimetteError(
                f"{self}, line {line}, is not in {encoding}. Name its encoding with "
                f"{self.flag('encoding')}, such as cp1252 (Western Windows) or cp932 (Shift-JIS)."
            ) from error
