"""Many explanations as JSON Lines, which docs/file-format.md specifies."""

import warnings
import zlib
from collections import Counter
from collections.abc import Hashable
from typing import Any, BinaryIO, NamedTuple

from limette.errors import LimetteError
from limette.explanation.ids import plain_id, read_id
from limette.explanation.json_reading import from_dict, parse_line
from limette.explanation.json_writing import FORMAT_VERSION, to_line
from limette.explanation.many import Explanations
from limette.explanation.packed import Packer
from limette.explanation.result import Explanation

CHECKPOINT_START = b'{"checkpoint":'
_CHECKSUM = b',"crc32":'


class Record(NamedTuple):
    """One line: an explanation, its position in the input, and what the set had cost by then."""

    position: int
    explanation: Explanation
    total_model_calls: int

    def to_dict(self) -> dict[str, Any]:
        """The line as plain data."""
        own = {"index": self.position, "total_model_calls": self.total_model_calls}
        return own | self.explanation.to_dict()

    @classmethod
    def from_dict(cls, form: Any, source: str) -> "Record":
        """The record that a line describes. `source` names the line in an error."""
        explanation = from_dict(form, source)
        index, calls = _count(form, "index", source), _count(form, "total_model_calls", source)
        return cls(index, explanation, calls)


def with_checksum(line: bytes) -> bytes:
    """The line with a last field that tells damage, even where that leaves valid JSON."""
    body = line.removesuffix(b"}\n")
    return b"%s%s%d}\n" % (body, _CHECKSUM, zlib.crc32(body))


def has_checksum(line: bytes) -> bool:
    """The first release wrote none."""
    return _CHECKSUM in line


def fails_checksum(line: bytes) -> bool:
    """Whether the line has a checksum that does not fit it."""
    body, found, checksum = line.rpartition(_CHECKSUM)
    return bool(found) and checksum.rstrip() != b"%d}" % zlib.crc32(body)


def write_lines(explanations: Explanations, file: BinaryIO) -> None:
    """Write a line for each explanation. The first also lists the skips."""
    calls = explanations.model_calls
    ids = {position: {"id": plain_id(own)} for position, own in explanations._skipped_ids.items()}
    skipped = [
        {"index": position, **ids.get(position, {}), "reason": reason}
        for position, reason in explanations.skipped.items()
    ]
    first = {"skipped": skipped} if skipped else {}
    for position, explanation in zip(explanations.indices, explanations, strict=True):
        form = Record(position, explanation, calls).to_dict()
        file.write(to_line(form | {"lines": len(explanations)} | first))
        first = {}
    if first:
        form = {"format_version": FORMAT_VERSION, "total_model_calls": calls, "lines": 1}
        file.write(to_line(form | first))


def read_lines(file: BinaryIO, source: str) -> Explanations:
    """Read what `write_lines` or a checkpoint wrote. `source` names the file in an error."""
    explanations = Packer()
    positions: list[int] = []
    skipped_ids: dict[int, Hashable] = {}
    checkpointed: set[int] = set()
    skipped: dict[int, str] = {}
    stated: Counter[int] = Counter()
    calls = 0
    for number, line in enumerate(file, 1):
        if not line.strip():
            continue
        place = f"{source}, line {number}"
        try:
            form, record = _read_line(line, place)
        except LimetteError as error:
            if not (checkpointed or line.startswith(CHECKPOINT_START)):
                raise
            if not line.endswith(b"\n"):  # It is being written, or a kill cut it short.
                break
            error.add_note("Repeat the call that wrote this checkpoint to redo a damaged line.")
            raise
        calls = max(calls, _count(form, "total_model_calls", place))
        skipped |= _skips(form.get("skipped", []), place)
        for skip in form.get("skipped", []):
            if "id" in skip:
                skipped_ids[skip["index"]] = read_id(skip["id"])
        if "lines" in form:
            stated[_count(form, "lines", place, least=1)] += 1
        if record is not None and record.position not in checkpointed:
            explanations.append(record.explanation)
            positions.append(record.position)
            if "checkpoint" in form:  # The first release let two processes write the same row.
                checkpointed.add(record.position)
    _check_whole(stated, source)
    many = Explanations(
        explanations.at(range(len(positions))),
        indices=positions,
        model_calls=calls,
        skipped=skipped,
    )
    if skipped_ids:
        many._skipped_ids = {position: skipped_ids.get(position) for position in skipped}
    if not (stated or checkpointed):
        _warn_if_partial(many, source)
    return many


def _read_line(line: bytes, place: str) -> tuple[Any, Record | None]:
    form = parse_line(line, place)
    if isinstance(form, dict) and "skipped" in form and not form.keys() & {"index", "instance"}:
        return form, None
    record = Record.from_dict(form, place)
    if fails_checksum(line):
        raise LimetteError(f"{place} is damaged: it has changed since it was written.")
    return form, record


def _count(form: dict[str, Any], field: str, source: str, least: int = 0) -> int:
    count = form.get(field)
    if type(count) is not int or count < least:
        raise LimetteError(
            f"{source} has no valid {field!r}. Use a file written by Explanations.save(), "
            "or for a single explanation end the name with .json."
        )
    return count


def _skips(listed: object, source: str) -> dict[int, str]:
    if not isinstance(listed, list) or not all(
        isinstance(skip, dict) and type(skip.get("reason")) is str for skip in listed
    ):
        raise LimetteError(
            f"{source} has no valid 'skipped'. Use a file written by Explanations.save()."
        )
    return {_count(skip, "index", source): skip["reason"] for skip in listed}


def _check_whole(stated: Counter[int], source: str) -> None:
    """`stated` counts the lines that give each length. Whole files may have been joined."""
    for length, found in stated.items():
        if found % length:
            raise LimetteError(
                f"{source} is incomplete or was edited: it has {found:,} lines of a set that was "
                f"saved with {length:,}. Copy or save it again. To keep only some explanations, "
                "save a slice of them."
            )


def _warn_if_partial(many: Explanations, source: str) -> None:
    """The first release gave no length, so its cut file is byte for byte its saved slice."""
    own = list(many._values("model_calls"))
    if own and many.indices == tuple(range(len(own))) and many.model_calls >= sum(own) + min(own):
        warnings.warn(
            f"{source} may have been cut short: its {len(own):,} explanations account for "
            f"{sum(own):,} of {many.model_calls:,} model calls. It is whole if it was saved from "
            "a slice or a resumed call.",
            stacklevel=4,
        )
