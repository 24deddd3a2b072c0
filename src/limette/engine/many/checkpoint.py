"""A file of finished explanations, from which a killed call resumes."""

import hashlib
import os
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any, NoReturn, final

import numpy as np
from filelock import FileLock, Timeout

from limette.engine.batching import Sender
from limette.engine.many.backlog import Backlog
from limette.engine.many.done import Done
from limette.engine.many.job import Job
from limette.engine.many.same_model import ROUNDING, Comparison
from limette.engine.queries import Query
from limette.engine.targets import choose_target, predicted_labels
from limette.errors import LimetteError
from limette.explanation.files import NO_ROOM, FilePath, as_path, no_room, replacing, writing_to
from limette.explanation.instances import Instance
from limette.explanation.json_lines import (
    CHECKPOINT_START,
    Record,
    fails_checksum,
    has_checksum,
    with_checksum,
)
from limette.explanation.json_reading import parse_line
from limette.explanation.json_writing import FORMAT_VERSION, to_line
from limette.explanation.packed import values_of
from limette.explanation.result import Explanation
from limette.neighborhoods.base import Neighborhood

_SYNC_SECONDS = 1.0
# The model is asked again about this many saved instances, to see that it is the same model.
_PROBES = 64


@final
class Checkpoint:
    """JSON Lines that one call at a time adds to. Each also says which instance it is about."""

    def __init__(self, path: FilePath, count: int) -> None:
        """Open the file for a call on `count` instances, and change nothing in it yet."""
        self._path, self._location = path, as_path(path).resolve()
        self._name, self._count = f"The checkpoint {os.fspath(path)!r}", count
        self._held = ExitStack()
        cure = "Name a file in a folder that exists and that you may write to."
        if self._location.exists() and not self._location.is_file():
            raise LimetteError(f"{self._name} cannot be opened: it is not a plain file. {cure}")
        try:
            self._location.open("ab").close()  # The lock would make a missing folder.
            # The system frees this lock when its process ends, however that happens.
            self._held.enter_context(FileLock(f"{self._location}.lock", timeout=0))
        except Timeout:
            raise LimetteError(
                f"{self._name} is in use by another call. Wait for that to end, or name another "
                "file. To share out the work of one call, give it an executor (--jobs)."
            ) from None
        except OSError as error:
            if error.errno in NO_ROOM:
                raise no_room(path, error) from None
            raise LimetteError(
                f"{self._name} cannot be opened: {error.strerror}. {cure}"
            ) from error
        self._file = self._location.open("a+b")
        self._synced = time.monotonic()

    def __enter__(self) -> "Checkpoint":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Put the last lines on the disk, and let other calls have the file."""
        # A failure to do so must not hide the error that is ending the call.
        tolerated = () if kind is None else (OSError, ValueError)
        with self._held, suppress(*tolerated), writing_to(self._path), self._file:
            os.fsync(self._file.fileno())

    def append(self, record: Record) -> None:
        """Save one explanation. It survives a kill at once, and a power cut within a second."""
        mark = {"instances": self._count, "digest": _digest(record.explanation.instance)}
        with writing_to(self._path):
            self._file.write(with_checksum(to_line({"checkpoint": mark} | record.to_dict())))
            self._file.flush()
            if time.monotonic() - self._synced > _SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()

    def resume(self, job: Job, instances: Any) -> tuple[Done, int]:
        """The saved explanations by position, and their model calls, if they fit this call."""
        saved = Done()
        digests: dict[int, object] = {}
        sound: dict[int, tuple[int, int]] = {}  # each good line's offset and length
        older: set[int] = set()
        calls = end = 0
        recognised = False
        self._file.seek(0)
        for number, whole in enumerate(self._file, 1):
            end += len(whole)
            # A damaged line may have lost its line end, and so run into the next.
            line = whole[max(whole.rfind(CHECKPOINT_START), 0) :]
            if number == 1:
                recognised = CHECKPOINT_START.startswith(whole[: len(CHECKPOINT_START)])
            if found := self._read(line, f"{self._name}, line {number},", job):
                record, digest = found
                recognised, calls = True, max(calls, record.total_model_calls)
                if record.position not in saved:
                    saved[record.position], digests[record.position] = record.explanation, digest
                    sound[record.position] = end - len(line), len(line)
                    if not has_checksum(line) and job.options.settings.get("unit") == "sentence":
                        older.add(record.position)
        if end and not recognised:
            self._refuse("is some other file")
        calls += self._check(job, instances, saved, digests, older)
        self._keep_only([place for position, place in sound.items() if position in saved])
        return saved, calls

    def _read(self, line: bytes, source: str, job: Job) -> tuple[Record, object] | None:
        """A line's record and its instance's digest. None if it is damaged or was cut short."""
        if not line.endswith(b"\n") or fails_checksum(line):
            return None
        form = None
        try:
            form = parse_line(line, source)
            record = Record.from_dict(form, source)
        except LimetteError:
            version = form.get("format_version") if isinstance(form, dict) else None
            if type(version) is int and version > FORMAT_VERSION:
                raise
            return None
        mark = form.get("checkpoint")
        if not isinstance(mark, dict) or type(mark.get("instances")) is not int:
            self._refuse("holds lines from some other file")
        # Unfinished instances may be mended or removed: one of them may be why the call stopped.
        if not record.position < self._count <= mark["instances"]:
            self._refuse(f"is from other inputs: {mark['instances']:,}, not {self._count:,}")
        before, now = record.explanation.options, job.options.settings
        if before != now:
            changes = [
                f"{name} was {before.get(name)!r} and is {now.get(name)!r}"
                for name in before | now
                if before.get(name) != now.get(name)
            ]
            self._refuse(f"is from other options: {'; '.join(changes)}")
        return record, mark.get("digest")

    def _check(
        self,
        job: Job,
        instances: Any,
        saved: Done,
        digests: dict[int, object],
        older: set[int],
    ) -> int:
        """Refuse what this call would not have given. Returns the model calls that it took.

        The first release cut sentences at abbreviations. Where that spoilt one of its `older`
        explanations, it is dropped from `saved`, to be made again.
        """
        positions, explanations = saved.in_order()
        probed = set(positions[:: 1 + len(positions) // _PROBES])
        probed |= _nearest_the_border(positions, explanations)
        sender = Sender(job.batch_size)
        comparison = Comparison(sender)
        backlog = Backlog(instances, positions)
        while backlog:
            chunk, first = backlog.take()
            for position, neighborhood in enumerate(job.neighborhoods(chunk), first):
                if _digest(neighborhood.instance) != digests[position]:
                    self._refuse(f"is from other inputs: instance {position} differs")
                if job.preparation is not None and position in probed:
                    neighborhood = job.preparation.restore(neighborhood, saved[position])
                if position in older and not _has_features(neighborhood, saved[position]):
                    del saved[position]
                elif position in probed:
                    self._probe(job, comparison, neighborhood, position, saved[position])
        if found := comparison.difference():
            self._refuse(
                f"is from another model: it gave {found.saved:.7g} for instance {found.position}, "
                f"where this one gives {found.now:.7g}"
            )
        return sender.sent

    def _probe(
        self,
        job: Job,
        comparison: Comparison,
        neighborhood: Neighborhood,
        position: int,
        saved: Explanation,
    ) -> None:
        if not _has_features(neighborhood, saved):
            self._refuse(f"is from other options: instance {position} had other features")
        model = job.model_for(neighborhood)
        (now,), decision = comparison.ask(model, [Query(neighborhood, decides=True)]).answers()
        meaning = model.meaning(now)
        # A reduction that was explained stands after the model's own labels.
        own = meaning.labels + ((saved.target,) if meaning.reduction else ())
        if tuple(saved.outputs) not in (meaning.labels, own) or saved.unit not in (
            meaning.unit,
            "log-odds",
        ):
            self._refuse("is from another model, or other class_names or task: its labels differ")
        before = np.array([saved.outputs[label] for label in meaning.labels])
        target = choose_target(job.options, meaning, before, saved.predicted_labels).label
        if target != saved.target:
            self._refuse(f"is from other options: target was {saved.target!r} and is {target!r}")
        labels = predicted_labels(meaning, decision)
        # Where the outputs differ too, the comparison tells noise from another model.
        same_outputs = np.allclose(now[0], before, rtol=ROUNDING, atol=0)
        if same_outputs and saved.predicted_labels not in (None, labels):
            self._refuse(
                f"is from another model or threshold: it decided otherwise on instance {position}"
            )
        comparison.add(position, model, neighborhood, saved, now[0])

    def _keep_only(self, sound: list[tuple[int, int]]) -> None:
        """Drop every other line, so that the file loads."""
        size = sum(length for _, length in sound)
        if not sound or sum(sound[-1]) == size:
            self._file.seek(size)
            self._file.truncate()
            return
        with replacing(self._path) as mended, self._file:
            for offset, length in sound:
                self._file.seek(offset)
                mended.write(self._file.read(length))
        self._file = self._location.open("a+b")

    def _refuse(self, fault: str) -> NoReturn:
        raise LimetteError(
            f"{self._name} {fault}. It is left as it was. Repeat the call that wrote it, or name "
            "another file to start afresh."
        )


def _nearest_the_border(positions: Sequence[int], saved: Sequence[Explanation]) -> set[int]:
    """Of each decision between two classes, the instance that a moved threshold changes first."""
    weakest: dict[object, tuple[float, int]] = {}
    fields = values_of(saved, "outputs"), values_of(saved, "predicted_labels")
    for position, outputs, labels in zip(positions, *fields, strict=True):
        if len(outputs) == 2 and labels:
            support = outputs[labels[0]], position
            weakest[labels] = min(weakest.get(labels, support), support)
    return {position for _, position in weakest.values()}


def _has_features(neighborhood: Neighborhood, saved: Explanation) -> bool:
    """The options know a tokenizer only by its name, and so would miss a change to its code."""
    if neighborhood.design.features != saved.feature_count:
        return False
    singles = [item for item in saved.attributions if len(item.features) == 1]
    features = [neighborhood.feature(item.features[0]) for item in singles]
    return [(f.description, f.spans) for f in features] == [
        (item.description, item.spans) for item in singles
    ]


def _digest(instance: Instance) -> str:
    return hashlib.sha256(instance.fingerprint()).hexdigest()[:16]
