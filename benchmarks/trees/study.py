"""Every measurement of the study of trees, each in a process with the threads that it needs."""

import pickle
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.processes import in_child
from benchmarks.timing import timed
from benchmarks.trees import bulk, first, parquet, single, subjects
from benchmarks.trees.rows import distinct_rows
from benchmarks.trees.size import Size

THREADS = {"one thread": True, "nothing set": False}


@dataclass(frozen=True)
class Timings:
    """What is timed under each setting of threads, by the model's name."""

    many: dict[str, dict[str, bulk.Pace | str]]
    one: dict[str, single.Times]
    first_answers: dict[str, first.FirstAnswer]


@dataclass(frozen=True)
class Study:
    size: Size
    timings: dict[str, Timings]
    qualities: dict[str, list[single.Quality]]
    exports: list[parquet.Export]


def _prepare(folder, size):
    """Fit each model once, and leave it with its rows for the other processes."""
    adult = subjects.adult()
    kept = {"compared": subjects.fitted(size), "deep": subjects.deep_forest(size.forest_trees)}
    for count in size.parquet_rows:
        kept[str(count)] = replace(adult, rows=distinct_rows(adult.rows, count))
    for name, value in kept.items():
        (folder / name).write_bytes(pickle.dumps(value, protocol=5))


def _load(path):
    with path.open("rb") as file:
        return pickle.load(file)


def _time(folder, size):
    compared = _load(folder / "compared")
    return Timings(
        {each.name: bulk.measure(each, size) for each in compared},
        {each.name: single.times(each, size) for each in compared},
        {each.name: first.measure(each, size) for each in (*compared, _load(folder / "deep"))},
    )


def _judge(folder, size):
    return {each.name: single.qualities(each, size) for each in _load(folder / "compared")}


def _export(folder, count):
    return parquet.measure(_load(folder / str(count)))


def _step(title, function, *arguments, one_thread):
    result, seconds = timed(in_child, function, *arguments, one_thread=one_thread)
    print(f"  {title}: {seconds:.0f} s", file=sys.stderr)
    return result


def conduct(size):
    # This process holds no model, since a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _step("Fitting", _prepare, folder, size, one_thread=False)
        timings = {
            threads: _step(f"Times, {threads}", _time, folder, size, one_thread=one_thread)
            for threads, one_thread in THREADS.items()
        }
        qualities = _step("Errors", _judge, folder, size, one_thread=False)
        exports = [
            _step(f"{count:,} rows to Parquet", _export, folder, count, one_thread=True)
            for count in size.parquet_rows
        ]
    return Study(size, timings, qualities, exports)
