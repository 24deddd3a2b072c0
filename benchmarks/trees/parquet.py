"""The time and memory in which exact weights for very many rows reach a Parquet file."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.processes import peak_megabytes
from benchmarks.timing import timed


@dataclass(frozen=True)
class Export:
    rows: int
    seconds: float
    peak_megabytes: float
    file_megabytes: float


def measure(subject):
    """Explain and save all the subject's rows. The peak is theirs only in a fresh process."""
    from pyarrow import parquet

    explainer = subject.explainer(exact=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "weights.parquet"

        def export(rows):
            explainer.explain_many(rows, link=subject.link, progress=False).save(path)

        export(subject.data[:1])  # for the imports
        _, seconds = timed(export, subject.rows)
        peak = peak_megabytes()
        written = len(parquet.read_table(path, columns=["index"])["index"].unique())
        return Export(written, seconds, peak, path.stat().st_size / 1e6)
