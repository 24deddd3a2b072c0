"""Where the benchmarks find the real data sets."""

import gzip
import json
import os
from pathlib import Path


def _folder():
    """The folder named by LIMETTE_DATA, or the shared one beside the checkout."""
    return Path(os.environ.get("LIMETTE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def lack(names) -> str | None:
    """What to tell someone who lacks any of these files."""
    missing = [name for name in names if not (_folder() / name).is_file()]
    if not missing:
        return None
    return (
        f"{_folder()} lacks {', '.join(missing)}. Set LIMETTE_DATA to the folder of data sets. "
        '"Data sets" in docs/benchmarks.md says where to get each file.'
    )


def data_file(name: str) -> Path:
    """The path of a file that must be there."""
    if message := lack([name]):
        raise SystemExit(message)
    return _folder() / name


def records(name: str) -> list[dict]:
    """The objects of a compressed JSON Lines data set."""
    with gzip.open(data_file(f"{name}.jsonl.gz"), "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
